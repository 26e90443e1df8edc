//! What every other crate needs: errors, progress, times, names, and reading and writing files safely.

pub mod archive;
mod error;
pub mod input;
pub mod memory;
pub mod name;
pub mod output;
mod progress;
pub mod quantile;
pub mod ranges;
pub mod records;
pub mod shell;
mod time;

pub use error::{Error, ErrorKind, Result};
pub use output::Existing;
pub use progress::{EarlyStop, Progress, Step};
pub use time::{Clock, Span};
