//! The levels that tell speech from pauses.

use serde::{Deserialize, Serialize};

use super::runs::around;
use super::spectra::frames;
use crate::Result;
use crate::audio::Reader;
use crate::error::ensure;

/// In decibels.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Loudness {
    /// That of loud speech.
    pub loud: f32,
    /// A frame above this holds speech.
    pub speech: f32,
    /// That of a pause.
    pub floor: f32,
}

impl Loudness {
    /// From the `levels` of frames of a recording. Fails if they hold nothing like speech.
    pub fn of(levels: impl Iterator<Item = f32>, recording: &Reader) -> Result<Self> {
        let path = recording.path().display();
        // Digital silence says nothing of the room or of the voices.
        let mut heard: Vec<f32> = levels.filter(|level| *level > -250.0).collect();
        heard.sort_by(f32::total_cmp);
        ensure!(!heard.is_empty(), NoSpeech => "{path}: it is silent");
        let floor = heard[heard.len() / 20];
        // Taken among the frames that are not far below the loudest, so that long pauses do not lower it.
        let peak = heard[heard.len() * 199 / 200];
        let sounding = &heard[heard.partition_point(|level| *level < peak - 35.0)..];
        let loud = sounding[sounding.len() * 93 / 100];
        ensure!(peak - floor >= 4.0, NoSpeech => "{path}: it holds only a steady sound");
        Ok(Self { loud, speech: f32::MAX, floor }.down_to(loud - 32.0))
    }

    /// The same with speech reaching down to `level`, as far as that is clear of the room.
    pub fn down_to(self, level: f32) -> Self {
        Self { speech: self.speech.min(level.max(self.above_room())), ..self }
    }

    /// A frame under this level holds only the room.
    pub fn above_room(self) -> f32 {
        self.floor + 0.3 * (self.loud - self.floor).min(30.0)
    }
}

/// The highest of the `levels` within half a second of a frame.
pub(super) fn peak_near(levels: &[f32], frame: usize) -> f32 {
    levels[around(frame, frames(0.5), levels.len())].iter().fold(f32::MIN, |most, level| most.max(*level))
}
