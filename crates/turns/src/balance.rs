//! How the sound is spread over a recording's channels, frame by frame.

use ndarray::{Array2, ArrayView1, Axis};
use separate_audio::Reader;
use separate_base::{Progress, Result, quantile};

use crate::spectra::{Grid, decibels};

/// A channel is measured as its change over this many seconds, which weighs speech above hum and rumble.
const LAG: f64 = 0.0005;
/// Two channels that have this share of their power in common hold one sound.
const COHERENT: f32 = 0.8;
/// A channel that is more decibels than this under the loudest counts as only so far under.
const DEEPEST_DB: f32 = 20.0;

#[derive(Debug)]
pub(super) struct Balance {
    /// A row for each frame, and a column for each channel.
    pub powers: Array2<f32>,
    /// Each channel's power in a pause.
    pub floors: Vec<f32>,
    /// Whether each frame's two loudest channels hold one sound, and so not a person each.
    pub is_coherent: Vec<bool>,
}

impl Balance {
    /// `None` if no channel ever differs from another.
    pub fn measure(recording: &Reader, progress: Progress<'_>) -> Result<Option<Self>> {
        if recording.format().channels == 1 {
            return Ok(None);
        }
        let balance = Self::of(recording, progress)?;
        let are_alike = balance.powers.rows().into_iter().all(|row| row.iter().all(|power| *power == row[0]));
        Ok((!are_alike).then_some(balance))
    }

    /// The same of a recording that has several channels, even if they are alike.
    pub fn of(recording: &Reader, progress: Progress<'_>) -> Result<Self> {
        let (format, grid) = (recording.format(), Grid::new(recording.format()));
        let (length, lag) = (grid.frames_in(recording.frames()), format.frame_at(LAG).max(1) as usize);
        let (mut reader, mut block) = (recording.reopen(), Vec::new());
        let (mut powers, mut is_coherent) = (Array2::zeros((length, format.channels)), Vec::new());
        let mut changes = Array2::zeros((format.channels, grid.step() - lag));
        reader.seek(0);
        for (frame, mut powers) in powers.rows_mut().into_iter().enumerate() {
            progress.report("comparing the channels", frame as u64, length as u64)?;
            reader.read(grid.step(), &mut block)?;
            block.resize(grid.step() * format.channels, 0.0);
            for (channel, mut change) in changes.rows_mut().into_iter().enumerate() {
                let samples = block[channel..].iter().step_by(format.channels);
                let pairs = samples.clone().skip(lag).zip(samples);
                change.iter_mut().zip(pairs).for_each(|(change, (now, before))| *change = now - before);
                powers[channel] = change.dot(&change);
            }
            let mut order: Vec<usize> = (0..format.channels).collect();
            order.sort_by(|one, other| f32::total_cmp(&powers[*other], &powers[*one]));
            let common: f32 = changes.row(order[0]).dot(&changes.row(order[1]));
            is_coherent.push(common / powers[order[0]] * (common / powers[order[1]]) > COHERENT);
        }
        let floors = powers.axis_iter(Axis(1)).map(|own| quantile(&mut own.to_vec(), 0.1).unwrap_or(0.0)).collect();
        Ok(Self { powers, floors, is_coherent })
    }

    pub fn channels(&self) -> usize {
        self.floors.len()
    }
}

/// Where a sound is, from its `powers`: the decibels by which each channel is under the loudest.
pub(super) fn depths(powers: ArrayView1<'_, f32>) -> Vec<f32> {
    let loudest = decibels(powers.fold(0.0, |most, power| power.max(most)));
    powers.iter().map(|power| (loudest - decibels(*power)).min(DEEPEST_DB)).collect()
}

/// The decibels by which one sound is less deep than another, in the channel that favours it most.
pub(super) fn lead(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).fold(0.0, |most, (one, other)| (other - one).max(most))
}

/// How far apart two sounds are, by their depths. In stereo it is the difference in their balance.
pub(super) fn distance(one: &[f32], other: &[f32]) -> f32 {
    lead(one, other) + lead(other, one)
}

/// The same, as far as each has a side of its own. A voice in the middle may be either's, or both at once.
pub(super) fn opposition(one: &[f32], other: &[f32]) -> f32 {
    2.0 * lead(one, other).min(lead(other, one))
}
