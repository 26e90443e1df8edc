//! The sound of the room, measured in the pauses.

use std::ops::Range;

use separate_audio::{Analyser, Framing, Reader, SlidingWindow};
use separate_base::{Result, quantile, runs};

use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;
use crate::timeline::Turns;

/// Pauses that are measured, and how much of each.
const PAUSES: usize = 48;
const MEASURED: usize = frames(0.3);

impl Turns {
    /// Sets [`Self::room_tone`], for a separator with windows of `window_ms`.
    pub fn measure_room(&mut self, recording: &Reader, window_ms: f32) -> Result<()> {
        let (format, mut reader) = (recording.format(), recording.reopen());
        let framing = Framing::new(window_ms, format.rate);
        let (mut analyser, mut block) = (Analyser::new(framing), Vec::new());
        let (mut spectra, pauses) = (Vec::new(), self.pauses());
        for pause in pauses.iter().step_by(pauses.len().div_ceil(PAUSES).max(1)) {
            reader.seek(pause.start as u64 * self.grid.step() as u64);
            let count = reader.read(pause.len() * self.grid.step(), &mut block)? / framing.hop();
            let mut window = SlidingWindow::new(framing, format.channels, 0, count);
            window.push(&block);
            // The first frames reach back before the pause.
            let whole = framing.overlap().div_ceil(framing.hop())..count;
            let mut power = vec![0.0; framing.bins()];
            for samples in whole.clone().flat_map(|frame| window.frame(frame)) {
                analyser.add_power(samples, &mut power);
            }
            if !whole.is_empty() {
                spectra.push(power.iter().map(|power| power / whole.len() as f32).collect::<Vec<_>>());
            }
        }

        // The median, so that a pause with a breath or a click in it does not count.
        self.room_tone.clear();
        for bin in (0..framing.bins()).filter(|_| !spectra.is_empty()) {
            let mut powers: Vec<f32> = spectra.iter().map(|spectrum| spectrum[bin]).collect();
            self.room_tone.extend(quantile(&mut powers, 0.5));
        }
        Ok(())
    }

    /// The middle of each stretch in which there is only the room, or digital silence.
    fn pauses(&self) -> Vec<Range<usize>> {
        // A louder frame holds more than the room: a breath, or the echo of a word.
        let ceiling = (self.loudness.floor + 8.0).min(self.loudness.speech);
        let mut pauses = Vec::new();
        for quiet in runs(0..self.path.len(), |frame| {
            self.detections.levels[frame] < ceiling && self.path[frame] != SpeakerSet::NOBODY
        }) {
            if quiet.len() >= MEASURED / 2 {
                let start = quiet.start + quiet.len().saturating_sub(MEASURED) / 2;
                pauses.push(start..quiet.end.min(start + MEASURED));
            }
        }
        pauses
    }
}
