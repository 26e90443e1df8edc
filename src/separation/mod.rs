//! Splitting a mixture into stems.

mod activity;
mod background;
mod crew;
mod floor;
mod guide;
mod job;
mod level;
mod mask;
mod masker;
mod refiner;
mod rows;
mod separator;
mod settings;
mod stack;
mod tape;

pub use job::{Job, Separated};
pub use refiner::{Effort, Forecast, Refiner, RefinerInfo, Refining};
pub use separator::{Separator, Stems};
pub use settings::{Settings, Strength};
