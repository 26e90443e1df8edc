//! One person's microphone, read by the clock that all of them share.

use std::f64::consts::PI;
use std::sync::LazyLock;

use separate_audio::{Mixdown, Reader};
use separate_base::Result;
use separate_simd::vectorized;

/// The samples that one is interpolated from, and the places between two samples that have weights of their own.
const TAPS: usize = 64;
const PHASES: usize = 4096;

/// A sinc under a Blackman window, for each phase.
static SINC: LazyLock<Vec<[f32; TAPS]>> = LazyLock::new(|| {
    let weight = |phase: usize, tap: usize| {
        let angle = PI * (tap as f64 + 1.0 - (TAPS / 2) as f64 - phase as f64 / PHASES as f64);
        let along = angle / (TAPS / 2) as f64;
        let window = 0.42 + 0.5 * along.cos() + 0.08 * (2.0 * along).cos();
        if angle == 0.0 { 1.0 } else { (angle.sin() / angle * window) as f32 }
    };
    (0..PHASES).map(|phase| std::array::from_fn(|tap| weight(phase, tap))).collect()
});

/// Where a microphone's file lies in the recording.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The seconds from the recording's start to the file's.
    pub start: f64,
    /// The share by which the file's clock is faster than the recording's.
    pub drift: f64,
}

pub(super) struct Microphone {
    pub file: Reader,
    pub placement: Placement,
    channels: Channels,
}

#[derive(Clone)]
enum Channels {
    One(usize),
    All(Mixdown),
}

impl Microphone {
    pub fn of_file(file: &Reader) -> Result<Self> {
        Ok(Self { file: file.reopen(), placement: Placement::default(), channels: Channels::All(file.mixdown()?) })
    }

    pub fn of_channel(file: &Reader, channel: usize) -> Self {
        Self { file: file.reopen(), placement: Placement::default(), channels: Channels::One(channel) }
    }

    /// The same microphone in another place.
    pub fn at(&self, placement: Placement) -> Self {
        Self { file: self.file.reopen(), placement, channels: self.channels.clone() }
    }

    /// The time in the recording at which the file ends.
    pub fn end(&self) -> f64 {
        self.placement.start + self.file.seconds() / (1.0 + self.placement.drift)
    }

    /// Some samples of the recording at `rate`, which is no lower than the file's. Outside the file they are silent.
    pub fn read(&mut self, rate: u32, first: i64, length: usize) -> Result<Vec<f32>> {
        let step = f64::from(self.file.format().rate) / f64::from(rate) * (1.0 + self.placement.drift);
        let from_start = first - (self.placement.start * f64::from(rate)).round() as i64;
        if step == 1.0 {
            return self.stored(from_start, length);
        }
        let place = from_start as f64 * step;
        let stored =
            self.stored(place.floor() as i64 + 1 - TAPS as i64 / 2, (length as f64 * step) as usize + TAPS + 2)?;
        Ok(vectorized(
            #[inline(always)]
            || interpolate(&stored, place - place.floor(), step, length),
        ))
    }

    /// Some of the file's own samples.
    pub fn stored(&mut self, first: i64, length: usize) -> Result<Vec<f32>> {
        let (mut samples, mut block) = (vec![0.0; length.min(first.min(0).unsigned_abs() as usize)], Vec::new());
        self.file.seek(first.max(0) as u64);
        while samples.len() < length && self.file.read((length - samples.len()).min(1 << 16), &mut block)? > 0 {
            match &self.channels {
                Channels::One(channel) => samples.extend(block[*channel..].iter().step_by(self.file.format().channels)),
                Channels::All(mixdown) => samples.extend(mixdown.mono(&block)),
            }
        }
        samples.resize(length, 0.0);
        Ok(samples)
    }
}

#[inline(always)]
fn interpolate(stored: &[f32], first: f64, step: f64, length: usize) -> Vec<f32> {
    let (sinc, mut samples) = (&*SINC, vec![0.0; length]);
    for (index, sample) in samples.iter_mut().enumerate() {
        let place = ((first + index as f64 * step) * PHASES as f64 + 0.5) as usize;
        let (near, mut sums) = (&stored[place / PHASES..][..TAPS], [0.0; 8]);
        for (near, weights) in near.chunks_exact(8).zip(sinc[place % PHASES].chunks_exact(8)) {
            for lane in 0..8 {
                sums[lane] += near[lane] * weights[lane];
            }
        }
        *sample = sums.iter().sum();
    }
    samples
}
