//! Pages about sound: a separation's stems, and a model's atoms.

mod atoms;
mod lane;
mod scale;
mod stems;

pub use atoms::model_page;
pub use stems::stems_page;
