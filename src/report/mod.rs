//! Pages that open offline, and their plots.

mod assets;
mod decomposition;
mod factors;
mod plot;
mod sound;

pub use decomposition::decomposition_page;
pub use factors::FactorFolder;
pub use sound::model_page;
pub(crate) use sound::stems_page;
