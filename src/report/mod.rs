//! Pages that open offline, and their plots.

mod factors;
mod plot;

pub use factors::*;
