//! Split a one-microphone recording into named sources, learned from your own examples.

mod archive;
pub mod audio;
pub mod decompose;
mod error;
pub mod eval;
pub mod factor;
mod gp;
mod input;
mod labels;
mod linalg;
mod memory;
pub mod live;
mod model;
mod nmf;
mod output;
mod progress;
mod random;
pub mod report;
mod separation;
pub mod table;
mod time;

pub use error::{Error, Result};
pub use nmf::Divergence;
pub use output::Existing;
pub use progress::{Progress, Step};
pub use labels::Labels;
pub use model::{Examples, Model, ModelInfo, Store, Training};
pub use separation::{Effort, Forecast, Job, Refiner, RefinerInfo, Refining, Separated, Separator, Settings, Stems, Strength};
pub use time::{Clock, Span};

#[doc(hidden)]
#[macro_export]
macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static V: std::sync::OnceLock<f32> = std::sync::OnceLock::new();
        *V.get_or_init(|| std::env::var($name).ok().and_then(|v| v.parse().ok()).unwrap_or($default))
    }};
}
