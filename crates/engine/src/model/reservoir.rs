//! A sample of bounded size from any amount of examples, whatever order the clips arrive in.

use std::collections::BTreeMap;
use std::sync::Mutex;

use rand::RngExt;
use rayon::prelude::*;
use separate_audio::resample;
use separate_base::{Error, ErrorKind, Result, ensure};
use separate_math::random::seeded;
use separate_simd::math;

use super::Recording;

const MOST_SECONDS: f64 = 900.0;
const LEAST_SECONDS: f64 = 0.25;
const HIGHEST_RATE: u32 = 48_000;
/// With this much, a tenth is held out.
const ENOUGH_TO_HOLD_OUT: f64 = 120.0;
const MOST_HELD_OUT: f64 = 30.0;
/// A clip gives at most this many seconds of that, so that training loses no passage whole.
const PIECE_SECONDS: usize = 2;
/// A clip or a file with less than this share of the usual power is silence.
const SILENT: f64 = 1e-4;

/// An example's number, and the clip's within it.
type Place = (usize, usize);

struct Clip {
    samples: Vec<i16>,
    /// What one unit of `samples` is worth.
    unit: f64,
    rate: u32,
    power: f64,
    /// A second draw, which chooses what is held out.
    lot: u64,
    /// The number of the example that it is from.
    example: usize,
}

impl Clip {
    fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate)
    }
}

/// Weighted reservoir sampling (Efraimidis and Spirakis 2006). Loud clips are favoured, so silence takes no room.
pub(super) struct Reservoir {
    seed: u64,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// By priority.
    clips: BTreeMap<(u64, Place), Clip>,
    /// Their length in microseconds, which adds up the same in any order.
    total: u64,
}

impl Reservoir {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, kept: Mutex::default() }
    }

    pub(super) fn offer(&self, place: Place, samples: Vec<f32>, rate: u32) -> Result<()> {
        let samples = resample(samples, rate, rate.min(HIGHEST_RATE))?;
        let peak = samples.iter().fold(0.0_f32, |peak, sample| peak.max(sample.abs()));
        if peak < 1e-15 {
            return Ok(());
        }
        let power = f64::from(math::dot(&samples, &samples)) / samples.len() as f64;
        let mut random = seeded(self.seed, ((place.0 as u64) << 32) + place.1 as u64);
        let priority = -(1.0 - random.random::<f64>()).ln() / power.sqrt();
        let (samples, unit) = (to_integers(&samples, 32_767.0 / peak), f64::from(peak) / 32_767.0);
        let clip = Clip { samples, unit, rate: rate.min(HIGHEST_RATE), power, lot: random.random(), example: place.0 };

        let length = |clip: &Clip| (clip.seconds() * 1e6) as u64;
        let Kept { clips, total } = &mut *self.kept.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *total += length(&clip);
        clips.insert((priority.abs().to_bits(), place), clip);
        while let Some(last) =
            clips.last_entry().filter(|last| *total - length(last.get()) >= (MOST_SECONDS * 1e6) as u64)
        {
            *total -= length(&last.remove());
        }
        Ok(())
    }

    /// Joins the clips in their own order, at the highest of their rates, with every example at one level.
    ///
    /// The example numbered `kept_out` is held out. Without one, random pieces are, if there is enough.
    pub(super) fn into_recording(self, kept_out: Option<usize>) -> Result<Recording> {
        let Kept { clips, .. } = self.kept.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut clips = levelled(clips.into_iter().map(|((_, place), clip)| (place, clip)).collect());
        let rate = clips.iter().map(|clip| clip.rate).max();
        let rate = rate.ok_or_else(|| Error::new(ErrorKind::TooFewExamples, "the examples are silent"))?;
        let seconds: f64 = clips.iter().map(Clip::seconds).sum();
        ensure!(
            seconds >= LEAST_SECONDS,
            TooFewExamples => "the examples are too short: {seconds:.2} s, and {LEAST_SECONDS} s is the least"
        );

        let largest = clips.iter().fold(0.0_f64, |largest, clip| largest.max(clip.unit));
        clips.par_iter_mut().try_for_each(|clip| {
            let samples = resample(clip.samples.iter().map(|sample| f32::from(*sample)).collect(), clip.rate, rate)?;
            (clip.samples, clip.rate) = (to_integers(&samples, (clip.unit / largest) as f32), rate);
            Ok::<(), Error>(())
        })?;
        let mut held_out = Vec::new();
        if let Some(example) = kept_out {
            for clip in clips.extract_if(.., |clip| clip.example == example) {
                held_out.extend(clip.samples);
            }
        } else if seconds > ENOUGH_TO_HOLD_OUT - 1e-6 {
            held_out =
                take_pieces(&mut clips, ((seconds / 10.0).min(MOST_HELD_OUT) * f64::from(rate)).round() as usize);
        }
        let mut training = Vec::with_capacity(clips.iter().map(|clip| clip.samples.len()).sum());
        clips.into_iter().for_each(|clip| training.extend(clip.samples));
        Ok(Recording { rate, training, held_out })
    }
}

/// Takes `wanted` samples out of random clips, from their starts or their ends.
fn take_pieces(clips: &mut [Clip], wanted: usize) -> Vec<i16> {
    let (mut by_lot, mut taken): (Vec<&mut Clip>, Vec<i16>) = (clips.iter_mut().collect(), Vec::new());
    by_lot.sort_by_key(|clip| clip.lot);
    for clip in by_lot {
        let length = clip.samples.len().min(PIECE_SECONDS * clip.rate as usize).min(wanted - taken.len());
        let start = if clip.lot % 2 == 0 { 0 } else { clip.samples.len() - length };
        taken.extend(clip.samples.drain(start..start + length));
    }
    taken
}

/// The clips that are not silent, in order, with each example brought to a power of one.
fn levelled(clips: BTreeMap<Place, Clip>) -> Vec<Clip> {
    // Weighted by itself, so that pauses do not lower it.
    let mut moments: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
    for ((example, _), clip) in &clips {
        let (squares, sum) = moments.entry(*example).or_default();
        *squares += clip.seconds() * clip.power * clip.power;
        *sum += clip.seconds() * clip.power;
    }
    let loudest = moments.values().fold(0.0_f64, |loudest, (squares, sum)| loudest.max(squares / sum));
    let level = |((example, _), mut clip): (Place, Clip)| {
        let usual = moments[&example].0 / moments[&example].1;
        clip.unit /= usual.sqrt();
        (clip.power > SILENT * usual && usual > SILENT * loudest / 10.0).then_some(clip)
    };
    clips.into_iter().filter_map(level).collect()
}

fn to_integers(samples: &[f32], scale: f32) -> Vec<i16> {
    samples.iter().map(|sample| (sample * scale + 0.5_f32.copysign(*sample)) as i16).collect()
}
