//! Separating as the sound goes by: from a file or a microphone to a sound card, from pipe to pipe, or inside a host.
//!
//! Everything that touches a sound card needs the feature `live`, which is on by default.

#[cfg(feature = "live")]
mod controls;
#[cfg(feature = "live")]
mod convert;
#[cfg(feature = "live")]
mod device;
mod filter;
#[cfg(feature = "live")]
mod listen;
mod mixer;
#[cfg(feature = "live")]
mod monitor;
#[cfg(feature = "live")]
mod pace;
mod pipe;
#[cfg(feature = "live")]
mod play;
mod record;
#[cfg(feature = "live")]
mod session;
#[cfg(feature = "live")]
mod stream;
mod worker;

#[cfg(feature = "live")]
pub use controls::Status;
#[cfg(feature = "live")]
pub use device::{Device, DeviceChoice, devices};
pub use filter::Filter;
pub use mixer::{Mix, Strip};
pub use pipe::pipe;
pub use record::Recorder;
#[cfg(feature = "live")]
pub use session::Session;
#[cfg(feature = "live")]
pub use stream::{Microphone, Playback};
