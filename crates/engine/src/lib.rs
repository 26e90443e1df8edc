//! Learning sources, and separating sound into them.
//!
//! A [`Model`] is the dictionary of one source. A [`Refiner`] improves the masks of a set of models. A [`Separator`] turns
//! samples into stems with both, and a [`Job`] takes a whole recording through one.

pub mod job;
pub mod model;
mod refiner;
pub mod separator;

pub use job::{Job, Levelled, Separated};
pub use model::{Examples, Model, ModelInfo, Store, Training};
pub use refiner::{Effort, Forecast, Purpose, Refiner, RefinerInfo, Refining};
pub use separator::{Separator, Settings, Stems, Strength};
