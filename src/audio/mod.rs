//! Reading and writing sound, block by block.
//!
//! Samples are `f32`, at full scale from −1 to 1, with the channels interleaved.

mod bands;
mod delay;
mod find;
mod format;
mod framing;
mod level;
mod mono;
mod read;
mod resample;
mod sliding;
mod stft;
mod write;

pub(crate) use bands::Bands;
pub(crate) use delay::DelayLine;
pub use find::{Found, find, find_each};
pub use format::{Encoding, Format, Metadata};
pub(crate) use format::{LOUDEST, RATES, check_delay};
pub(crate) use framing::{Framing, WINDOWS_MS, is_smooth};
pub(crate) use level::Level;
pub(crate) use mono::mono;
pub use read::{Notice, Opening, Reader};
pub(crate) use resample::resample;
pub(crate) use sliding::{OverlapAdd, SlidingWindow};
pub(crate) use stft::{Analyser, Synthesiser};
pub use write::{Container, Writer};
