//! How sound is cut into frames.
//!
//! A window lasts the same time at every sample rate, so a bin is the same frequency and nothing needs resampling.
//!
//! For a delay of less than a window, the window keeps its length, and so its bins, but is lopsided: it rises slowly and
//! falls quickly, and only a short span near its end is synthesised (Mauler and Martin 2007).

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::{Range, RangeInclusive};

pub const WINDOWS_MS: RangeInclusive<f32> = 8.0..=512.0;

/// No other file knows this number.
const HOPS_IN_WINDOW: usize = 4;
/// The weights that a lopsided frame is judged by rise this many times as slowly as they fall.
const JUDGED_RISE: usize = 3;

/// The window, the hop, and the conversions between frames, samples and seconds, at one sample rate.
///
/// Here a frame is one window of sound, and a sample is one moment of all channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    window_ms: f32,
    /// The same as `window_ms`, unless the window is lopsided.
    delay_ms: f32,
    rate: u32,
    window: usize,
    /// The samples from the first that a frame synthesises to the frame's end.
    delay: usize,
    hop: usize,
}

impl Framing {
    /// The hop is rounded to a size that transforms fast, if there is one within 0.3% (a twentieth of a semitone).
    pub fn new(window_ms: f32, rate: u32) -> Self {
        let exact = f64::from(window_ms) * f64::from(rate) / (1000 * HOPS_IN_WINDOW) as f64;
        let near = (exact * 0.997).ceil() as usize..=(exact * 1.003) as usize;
        let fast = near.filter(|hop| is_smooth(*hop)).min_by_key(|hop| (*hop as f64 - exact).abs().to_bits());
        let hop = fast.unwrap_or(exact.round() as usize);
        let window = HOPS_IN_WINDOW * hop;
        Self { window_ms, delay_ms: window_ms, rate, window, delay: window, hop }
    }

    /// The same bins with at most this delay. The hop shrinks with it. A delay of a window or more changes nothing.
    pub fn with_delay(self, delay_ms: Option<f32>) -> Self {
        let Some(delay_ms) = delay_ms.filter(|delay_ms| *delay_ms < self.window_ms) else { return self };
        let hop = (f64::from(delay_ms) * f64::from(self.rate)) as usize / (1000 * HOPS_IN_WINDOW);
        let hop = hop.min(self.hop);
        Self { delay_ms, delay: HOPS_IN_WINDOW * hop, hop, ..self }
    }

    /// Each window that transforms fast and is within the share `spread` of this one. Training hears a voice through
    /// them, as if it were a little higher or lower.
    pub fn stretches(self, spread: f32) -> impl Iterator<Item = Self> {
        let half = self.window() / 2;
        let reach = (half as f32 * spread) as usize;
        let halves = (half - reach..=half + reach).filter(move |size| is_smooth(*size) || *size == half);
        halves.map(move |half| self.stretched(2 * half))
    }

    /// The same with a window of another even length. A longer one sees sound as if it were faster and higher.
    fn stretched(self, window: usize) -> Self {
        let delay = self.delay * window / self.window;
        Self { window, delay, hop: delay / HOPS_IN_WINDOW, ..self }
    }

    /// The samples in a frame.
    pub fn window(self) -> usize {
        self.window
    }

    /// The samples from one frame to the next.
    pub fn hop(self) -> usize {
        self.hop
    }

    /// The samples in some hops of the even window. It is exact for a stretched one too, whose hop need not be whole.
    pub fn hops(self, count: usize) -> usize {
        self.window * count / HOPS_IN_WINDOW
    }

    /// Whether the delay is less than a window.
    pub fn is_lopsided(self) -> bool {
        self.delay < self.window
    }

    /// The frames that go by in one hop of the even window. It is the same at every rate.
    pub fn density(self) -> f32 {
        self.window_ms / self.delay_ms
    }

    /// The samples of a frame that are synthesised.
    ///
    /// A mask does better the more sound it has after the span, so that is the earlier half of the delay, unless this
    /// would put it before the window's middle.
    pub fn span(self) -> Range<usize> {
        let start = self.window - self.delay;
        start..if 3 * self.delay <= 2 * self.window { start + 2 * self.hop } else { self.window }
    }

    /// The synthesised samples that a frame shares with the next.
    pub fn overlap(self) -> usize {
        self.span().len() - self.hop
    }

    /// The bins in a frame's spectrum.
    pub fn bins(self) -> usize {
        self.window / 2 + 1
    }

    /// The most samples by which output lags input, when a mask waits for `look_ahead` more frames.
    pub fn delay(self, look_ahead: usize) -> usize {
        self.delay + look_ahead * self.hop
    }

    /// The whole frames that fit in `samples` when they start `step` apart. A sound shorter than a window has one.
    pub fn frames_in(self, samples: usize, step: usize) -> usize {
        samples.saturating_sub(self.window) / step + 1
    }

    /// The frames that go by in some milliseconds. It is the same at every rate.
    pub fn frames_per(self, milliseconds: f32) -> usize {
        (HOPS_IN_WINDOW as f32 * milliseconds / self.delay_ms).round() as usize
    }

    /// The seconds that some frames take to go by. It is the same at every rate.
    pub fn duration(self, frames: usize) -> f32 {
        frames as f32 * self.delay_ms / (1000 * HOPS_IN_WINDOW) as f32
    }

    /// The exact seconds from one frame to the next.
    pub fn hop_seconds(self) -> f64 {
        self.hop as f64 / f64::from(self.rate)
    }

    /// The time in seconds at the middle of a frame's span, when that of frame 0 starts at the sample `origin`.
    pub fn centre(self, origin: i64, frame: usize) -> f64 {
        (origin + (frame * self.hop + self.span().len() / 2) as i64) as f64 / f64::from(self.rate)
    }

    /// The weights of a window whose spectrum is measured, scaled so that a tone's amplitude does not depend on its
    /// length. The even window is a square-root Hann window.
    ///
    /// A lopsided one rises late and falls late, to weigh the sound of its span most. It has the even window's power.
    pub(super) fn analysis_weights(self) -> Vec<f32> {
        if !self.is_lopsided() {
            return self.masking_weights();
        }
        let fall = self.delay.min(self.window / 2);
        let weight = |n: usize| self.arch(n, fall).powf(if n + fall < self.window { 2.0 } else { 0.5 });
        let power: f64 = (0..self.window).map(|n| weight(n).powi(2)).sum();
        let scale = (2.0 * power * self.window as f64).sqrt();
        (0..self.window).map(|n| (weight(n) / scale) as f32).collect()
    }

    /// The weights of a window whose spectrum is masked and synthesised. For the even window they are those of analysis.
    pub(super) fn masking_weights(self) -> Vec<f32> {
        (0..self.window).map(|n| (self.masking_weight(n) / self.window as f64) as f32).collect()
    }

    /// The weights of the span after the inverse transform. With those of masking they overlap and add up to one.
    pub(super) fn synthesis_weights(self) -> Vec<f32> {
        let span = self.span();
        let overlapping = (span.len() / self.hop) as f64 / 2.0;
        let weight = |n: usize| {
            let root_hann = (PI * (n - span.start) as f64 / span.len() as f64).sin();
            if self.is_lopsided() { root_hann * root_hann / self.masking_weight(n) } else { root_hann }
        };
        span.clone().map(|n| (weight(n) / overlapping) as f32).collect()
    }

    /// The weights after the inverse transform that give back a whole window's samples, but for its first.
    pub(super) fn unmasking_weights(self) -> Vec<f32> {
        (0..self.window).map(|n| if n == 0 { 0.0 } else { self.masking_weight(n).recip() as f32 }).collect()
    }

    /// The weights after the inverse transform by which a frame's error is judged, over the whole window.
    ///
    /// A lopsided frame's span is too short to learn much from, so some of the sound before it counts too. They are
    /// scaled so that the mean square is the power of a frame's spectrum.
    pub(super) fn judging_weights(self) -> Vec<f32> {
        if !self.is_lopsided() {
            return self.synthesis_weights();
        }
        let (middle, fall) = (self.span().start + self.span().len() / 2, self.span().len() / 2);
        let rise = (JUDGED_RISE * fall).min(middle);
        let hann = |n: usize| {
            let distance = n.abs_diff(middle) as f64 / if n < middle { rise } else { fall } as f64;
            (FRAC_PI_2 * (1.0 - distance).max(0.0)).sin().powi(2)
        };
        let power: f64 = (0..self.window).map(|n| hann(n).powi(2)).sum();
        let scale = (self.window as f64 / (4.0 * power)).sqrt();
        (0..).zip(self.unmasking_weights()).map(|(n, weight)| weight * (scale * hann(n)) as f32).collect()
    }

    /// The shorter the delay, the less of the little sound after the span is given up to the fall.
    fn masking_weight(self, n: usize) -> f64 {
        if self.is_lopsided() {
            self.arch(n, (self.delay * self.delay).div_ceil(2 * self.window))
        } else {
            (PI * n as f64 / self.window as f64).sin()
        }
    }

    /// A quarter of a sine up, and a quarter down over the window's last `fall` samples.
    fn arch(self, n: usize, fall: usize) -> f64 {
        let (up, down) = (n as f64 / (self.window - fall) as f64, (self.window - n) as f64 / fall as f64);
        (FRAC_PI_2 * up.min(down)).sin()
    }
}

/// Whether a transform of this size is fast: whether it has no prime factor over 11.
pub fn is_smooth(size: usize) -> bool {
    let mut rest = size;
    for prime in [2, 3, 5, 7, 11] {
        while rest > 1 && rest.is_multiple_of(prime) {
            rest /= prime;
        }
    }
    rest == 1
}
