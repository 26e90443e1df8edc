//! Reading and writing sound, block by block.
//!
//! Samples are `f32`, at full scale from −1 to 1, with the channels interleaved.

mod bands;
mod find;
mod format;
mod read;
mod resample;
mod stft;
mod write;

pub(crate) use bands::Bands;
pub use find::find;
pub use format::{Encoding, Format};
pub(crate) use format::{LOUDEST, RATES};
pub use read::Reader;
pub(crate) use resample::resample;
pub(crate) use stft::{Stft, WINDOWS_MS, hop_size, is_smooth};
pub use write::{Container, Writer};
