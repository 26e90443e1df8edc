//! Playing to a sound card, and listening to one.

mod controls;
mod convert;
mod device;
mod listen;
mod monitor;
mod pace;
mod play;
mod session;
mod stream;

pub use controls::Status;
pub use device::{Device, DeviceChoice, devices};
pub use session::Session;
pub use stream::{Microphone, Playback};
