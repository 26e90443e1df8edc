//! How sound is cut into frames.
//!
//! A window lasts the same time at every sample rate, so a bin is the same frequency and nothing needs resampling.

use std::ops::RangeInclusive;

pub(crate) const WINDOWS_MS: RangeInclusive<f32> = 8.0..=512.0;

/// No other file knows this number.
const HOPS_IN_WINDOW: usize = 4;

/// The window, the hop, and the conversions between frames, samples and seconds, at one sample rate.
///
/// Here a frame is one window of sound, and a sample is one moment of all channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Framing {
    window_ms: f32,
    rate: u32,
    window: usize,
    hop: usize,
}

impl Framing {
    /// The hop is rounded to a size that transforms fast, if there is one within 0.3% (a twentieth of a semitone).
    pub(crate) fn new(window_ms: f32, rate: u32) -> Self {
        let exact = f64::from(window_ms) * f64::from(rate) / (1000 * HOPS_IN_WINDOW) as f64;
        let near = (exact * 0.997).ceil() as usize..=(exact * 1.003) as usize;
        let fast = near.filter(|hop| is_smooth(*hop)).min_by_key(|hop| (*hop as f64 - exact).abs().to_bits());
        let hop = fast.unwrap_or(exact.round() as usize);
        Self { window_ms, rate, window: HOPS_IN_WINDOW * hop, hop }
    }

    /// The same with a window of another even length. A longer one sees sound as if it were faster and higher.
    pub(crate) fn stretched(self, window: usize) -> Self {
        Self { window, hop: window / HOPS_IN_WINDOW, ..self }
    }

    /// The samples in a frame.
    pub(crate) fn window(self) -> usize {
        self.window
    }

    /// The samples from one frame to the next.
    pub(crate) fn hop(self) -> usize {
        self.hop
    }

    /// The samples in some hops. It is exact for a stretched window too, whose hop need not be whole.
    pub(crate) fn hops(self, count: usize) -> usize {
        self.window * count / HOPS_IN_WINDOW
    }

    /// The samples that a frame shares with the next.
    pub(crate) fn overlap(self) -> usize {
        self.window - self.hop
    }

    /// The bins in a frame's spectrum.
    pub(crate) fn bins(self) -> usize {
        self.window / 2 + 1
    }

    /// The most samples by which output lags input, when a mask waits for `look_ahead` more frames.
    pub(crate) fn delay(self, look_ahead: usize) -> usize {
        self.window + look_ahead * self.hop
    }

    /// The whole frames that fit in `samples` when they start `step` apart. A sound shorter than a window has one.
    pub(crate) fn frames_in(self, samples: usize, step: usize) -> usize {
        samples.saturating_sub(self.window) / step + 1
    }

    /// The frames that go by in some milliseconds. It is the same at every rate.
    pub(crate) fn frames_per(self, milliseconds: f32) -> usize {
        (HOPS_IN_WINDOW as f32 * milliseconds / self.window_ms).round() as usize
    }

    /// The seconds that some frames take to go by. It is the same at every rate.
    pub(crate) fn duration(self, frames: usize) -> f32 {
        frames as f32 * self.window_ms / (1000 * HOPS_IN_WINDOW) as f32
    }

    /// The exact seconds from one frame to the next.
    pub(crate) fn hop_seconds(self) -> f64 {
        self.hop as f64 / f64::from(self.rate)
    }

    /// The time in seconds at the middle of a frame, when frame 0 starts at the sample `origin`.
    pub(crate) fn centre(self, origin: i64, frame: usize) -> f64 {
        (origin + (frame * self.hop + self.window / 2) as i64) as f64 / f64::from(self.rate)
    }

    /// The weights of a window before the forward transform: a square-root Hann window, scaled so that a tone's
    /// amplitude does not depend on its length.
    pub(super) fn analysis_weights(self) -> Vec<f32> {
        self.root_hann().map(|weight| (weight / self.window as f64) as f32).collect()
    }

    /// The weights after the inverse transform. With those of analysis they overlap and add up to one.
    pub(super) fn synthesis_weights(self) -> Vec<f32> {
        self.root_hann().map(|weight| (weight / (HOPS_IN_WINDOW / 2) as f64) as f32).collect()
    }

    fn root_hann(self) -> impl Iterator<Item = f64> {
        (0..self.window).map(move |n| (std::f64::consts::PI * n as f64 / self.window as f64).sin())
    }
}

/// Whether a transform of this size is fast: whether it has no prime factor over 11.
pub(crate) fn is_smooth(size: usize) -> bool {
    let mut rest = size;
    for prime in [2, 3, 5, 7, 11] {
        while rest > 1 && rest.is_multiple_of(prime) {
            rest /= prime;
        }
    }
    rest == 1
}
