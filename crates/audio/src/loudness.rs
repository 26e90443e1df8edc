//! Loudness and true peak, by ITU-R BS.1770.

use ebur128::{EbuR128, Mode};
use separate_base::{Error, Result};

use crate::Format;

/// The blocks of an [`Envelope`] in a second.
const BLOCKS_A_SECOND: u32 = 100;
/// The blocks in one of the standard's windows, and from one to the next.
const WINDOW: usize = 40;
const HOP: usize = 10;
/// Windows count if they are over this loudness, and then if they are over a tenth of the mean power.
const ABSOLUTE_GATE_LUFS: f64 = -70.0;

/// The power and the peak of each short block of a sound.
pub struct Envelope {
    meter: EbuR128,
    /// The samples of a block that is not full yet.
    waiting: Vec<f32>,
    block_samples: usize,
    /// Weighted as the ear does, so that 1 is 0 LUFS.
    pub powers: Vec<f32>,
    /// The highest that the wave goes between the samples too. All zero unless they were asked for.
    pub peaks: Vec<f32>,
}

impl Envelope {
    pub fn new(format: Format, with_peaks: bool) -> Result<Self> {
        let mode = if with_peaks { Mode::M | Mode::TRUE_PEAK } else { Mode::M };
        let meter = EbuR128::new(format.channels as u32, format.rate, mode).map_err(Error::invalid)?;
        let block_samples = Self::block_frames(format) * format.channels;
        Ok(Self { meter, waiting: Vec::new(), block_samples, powers: Vec::new(), peaks: Vec::new() })
    }

    pub fn block_frames(format: Format) -> usize {
        (format.rate / BLOCKS_A_SECOND) as usize
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.waiting.extend_from_slice(samples);
        for block in self.waiting.chunks_exact(self.block_samples) {
            self.meter.add_frames_f32(block).map_err(Error::invalid)?;
            let lufs = self.meter.loudness_window(1000 / BLOCKS_A_SECOND).map_err(Error::invalid)?;
            self.powers.push(10.0_f64.powf(lufs / 10.0) as f32);
            let peaks = (0..self.meter.channels()).filter_map(|channel| self.meter.prev_true_peak(channel).ok());
            self.peaks.push(peaks.fold(0.0, f64::max) as f32);
        }
        self.waiting.drain(..self.waiting.len() / self.block_samples * self.block_samples);
        Ok(())
    }

    /// Takes in the last samples, and adds a block of silence.
    pub fn finish(&mut self) -> Result<()> {
        self.push(&vec![0.0; 2 * self.block_samples - self.waiting.len()])?;
        // The filter that finds the peaks lags, and may count one to the block after its own.
        for block in 1..self.peaks.len() {
            self.peaks[block - 1] = self.peaks[block - 1].max(self.peaks[block]);
        }
        Ok(())
    }
}

/// The integrated loudness in LUFS of blocks with these `powers`. `None` for silence.
pub fn loudness(powers: &[f32]) -> Option<f64> {
    let mean = |powers: &[f32]| powers.iter().map(|power| f64::from(*power)).sum::<f64>() / powers.len() as f64;
    let windows: Vec<f64> = powers.windows(WINDOW.min(powers.len()).max(1)).step_by(HOP).map(mean).collect();
    let mean_over = |gate: f64| {
        let passed = || windows.iter().filter(|power| **power > gate);
        passed().next().map(|_| passed().sum::<f64>() / passed().count() as f64)
    };
    let absolute = 10.0_f64.powf(ABSOLUTE_GATE_LUFS / 10.0);
    Some(10.0 * mean_over(absolute.max(0.1 * mean_over(absolute)?))?.log10())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_has_the_loudness_that_the_standard_gives_it_whatever_the_silence_around() {
        let mut envelope = Envelope::new(Format::new(48_000, 1).unwrap(), true).unwrap();
        let tone = (0..960_000).map(|frame| (f64::from(frame) * 997.0 / 48_000.0 * std::f64::consts::TAU).sin() as f32);
        let samples: Vec<f32> = tone.chain([0.0; 100_000]).collect();
        samples.chunks(777).for_each(|block| envelope.push(block).unwrap());
        envelope.finish().unwrap();
        assert!((loudness(&envelope.powers).unwrap() + 3.01).abs() < 0.05);
        assert!((envelope.peaks[50] - 1.0).abs() < 0.01 && loudness(&[0.0; 99]).is_none());
    }
}
