//! Who speaks when.
//!
//! | Stage | In | Gives |
//! |---|---|---|
//! | 1 | `evidence` | Each frame's level and cepstra, what the segmenter hears, and what is nobody's speech |
//! | 2 | `people` | A partition of the solo speech into people, and which of them are known voices |
//! | 3 | `detector` | A small network that is trained on that speech, and who it hears in each frame |
//! | 4 | `decode`, `viterbi` | The turns, from the detector, the segmenter's overlaps and the labels |
//! | 5 | `review` | What is unsure |
//!
//! `find` takes these steps, with what `cues` says is known beforehand, and gives a [`Turns`]. `parameters` holds the
//! numbers that were tuned. From the turns, `examples` says what to learn the dictionaries from, and `room` what the room
//! sounds like. For the editor, `correct` redraws them, and `detector_file` stores what they were found with.
//! Where channels differ, `balance` measures them, and `places` says how loud each speaker is in each. Where each
//! channel holds one person alone, `microphones` needs only their levels.

mod balance;
mod correct;
mod cues;
mod decode;
mod detector;
mod detector_file;
mod doubts;
mod evidence;
mod examples;
mod find;
mod loudness;
mod microphones;
mod parameters;
mod people;
mod places;
mod review;
mod room;
pub mod segmenter;
mod speaker_set;
mod spectra;
mod timeline;
mod viterbi;

pub use cues::{Cues, Estimator, Others, Voice};
pub use doubts::Doubt;
pub use examples::Solos;
pub use find::{Found, find, is_voice};
pub use places::Places;
pub use speaker_set::SpeakerSet;
pub use speaker_set::{MOST_FOUND, MOST_SPEAKERS, name};
pub use timeline::Speaker;
pub use timeline::{NOBODY, REST, Turns};
