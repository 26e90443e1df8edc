//! Separating as the sound goes by: from a file or a microphone to a sound card, from pipe to pipe, or inside a host.
//!
//! Everything that touches a sound card needs the feature `live`, which is on by default.

#[cfg(feature = "live")]
mod card;
mod filter;
mod mixer;
mod pipe;
mod record;
mod worker;

#[cfg(feature = "live")]
pub use card::*;
pub use filter::Filter;
pub use mixer::{Mix, Strip};
pub use pipe::pipe;
pub use record::Recorder;
