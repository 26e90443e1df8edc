//! Who speaks when, learned from the recording itself.
//!
//! | Step | Files | Does |
//! |---|---|---|
//! | 1 | `spectra`, `survey` | Reads up to ten minutes from all over the recording |
//! | 2 | `voiceprints`, `graph` | Links the moments that sound alike |
//! | 3 | `spectral`, `partition`, `cluster`, `people` | Finds the people as communities of that graph |
//! | 4 | `teach`, `scenes`, `loss`, `detector` | Trains a small network on their solo speech, and on overlaps made of it |
//! | 5 | `heard`, `decode`, `shares` | Runs it over the whole recording, and joins frames into turns |
//! | 6 | `review`, `examples`, `room` | Says what is unsure, what to learn the dictionaries from, and what the room sounds like |
//!
//! `find` takes these steps, with what `cues` says is known beforehand, and gives a [`Turns`]. For the editor,
//! `correct` redraws those, and `hearing` stores what they were found with.

mod cluster;
#[cfg(feature = "editor")]
mod correct;
mod cues;
mod decode;
mod detector;
mod doubts;
mod examples;
mod features;
mod find;
mod graph;
mod heard;
#[cfg(feature = "editor")]
mod hearing;
mod loss;
mod partition;
mod people;
mod review;
mod room;
mod runs;
mod scenes;
mod shares;
mod speaking;
mod spectra;
mod spectral;
mod survey;
mod teach;
mod timeline;
mod voiceprints;
mod waveform;

pub(crate) use cluster::MOST_FOUND;
pub(crate) use cues::{Cues, Voice};
pub use doubts::Doubt;
pub(crate) use examples::Solos;
pub(crate) use find::{Found, find};
#[cfg(feature = "editor")]
pub(crate) use speaking::Speaking;
pub(crate) use speaking::{MOST_SPEAKERS, name};
pub use timeline::Speaker;
pub(crate) use timeline::{DOUBTFUL, Turns};
