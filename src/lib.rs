//! Split a one-microphone recording into named sources, learned from your own examples.

pub mod decompose;
mod error;
pub mod factor;
mod gp;
mod input;
mod linalg;
mod nmf;
mod output;
mod progress;
mod random;
pub mod report;
pub mod table;

pub use error::{Error, Result};
pub use nmf::Divergence;
pub use output::Existing;
pub use progress::{Progress, Step};
