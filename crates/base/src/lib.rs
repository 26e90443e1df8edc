//! What every other crate needs: errors, progress, times, names, and reading and writing files safely.

pub mod archive;
mod error;
mod feed;
pub mod input;
pub mod memory;
mod name;
pub mod output;
mod progress;
mod quantile;
mod ranges;
pub mod records;
pub mod results;
pub mod shell;
mod time;

pub use error::{Error, ErrorKind, Result};
pub use feed::Feed;
pub use name::{check_distinct, check_name, file_name, file_stem, name_key, nearest_name};
pub use output::{Draft, Existing, check_writable, is_same_file};
pub use progress::{EarlyStop, Progress, Step};
pub use quantile::quantile;
pub use ranges::{around, has, join, meets, pieces, runs};
pub use time::{Clock, Span};
