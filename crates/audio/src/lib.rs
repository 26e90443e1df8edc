//! Reading and writing sound, block by block.
//!
//! Samples are `f32`, at full scale from −1 to 1, with the channels interleaved.

mod bands;
pub mod eval;
mod find;
mod format;
mod framing;
pub mod labels;
mod level;
pub mod loudness;
mod mono;
mod read;
mod resample;
mod sliding;
mod stft;
mod timecode;
mod write;

pub use bands::Bands;
pub use find::{Found, find, find_each};
pub use format::{Encoding, Format, Metadata};
pub use format::{LOUDEST, RATES, check_delay};
pub use framing::{Framing, WINDOWS_MS, is_smooth};
pub use level::Level;
pub use mono::Mixdown;
pub use read::{Notice, Opening, Reader};
pub use resample::resample;
pub use sliding::{OverlapAdd, SlidingWindow};
pub use stft::{Analyser, Synthesiser, forward_transform, inverse_transform};
pub use write::{Container, Writer};
