//! The levels that tell speech from pauses.

use separate_audio::Reader;
use separate_base::{Result, around, ensure, quantile};
use serde::{Deserialize, Serialize};

use crate::spectra::frames;

/// In decibels.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Loudness {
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
        ensure!(!heard.is_empty(), NoSpeech => "{path}: it is silent, so there is nobody to find");
        let [floor, peak] = [0.05, 0.995].map(|share| quantile(&mut heard, share).unwrap_or(0.0));
        // Taken among the frames that are not far below the loudest, so that long pauses do not lower it.
        heard.retain(|level| *level >= peak - 35.0);
        let loud = quantile(&mut heard, 0.93).unwrap_or(peak);
        ensure!(peak - floor >= 4.0, NoSpeech => "{path}: it holds only a steady sound, and no speech");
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
