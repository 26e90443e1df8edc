//! Pages that open offline, and their plots.

mod factors;
mod plot;
mod sound;

pub use factors::*;
pub use sound::{model_page, stems_page};
