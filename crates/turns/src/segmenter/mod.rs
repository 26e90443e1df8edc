//! The segmenter: pyannote's pretrained network `segmentation-3.0` (Plaquet and Bredin 2023).
//!
//! For ten seconds at a time it says where there is speech, where two people overlap, and which moments are one
//! person's. It is the only part of the product that is not learned from the user's own audio.

mod download;
mod network;
mod source;
mod weights;

pub use network::{BATCH, CLASSES, RATE, Segmenter, WINDOW, frame_at};
pub use source::Provider;
pub use source::SegmenterSource;
