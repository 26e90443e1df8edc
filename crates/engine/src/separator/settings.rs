//! The choices of a separation.

use std::str::FromStr;

use separate_audio::check_delay;
use separate_audio::labels::Labels;
use separate_base::{Error, Result, ensure};
use separate_math::nmf;

/// How a [`Separator`](super::Separator) works.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Adds a last stem, `rest`, for what the models do not explain.
    pub rest: bool,
    /// Trades artefacts against leakage.
    pub strength: Strength,
    /// Updates of the activations in each frame, from 1 to 10,000. A refiner has its own.
    pub iterations: usize,
    /// The power that each source's estimate is raised to for its mask, from 0.1 to 20. A refiner has its own.
    pub exponent: f32,
    /// Where these labels name one source alone, it gets the sound whole.
    pub guide: Option<Labels>,
    /// Keeps all work on the calling thread, with no allocation once the [`Stems`](super::Stems) have grown.
    pub real_time: bool,
    /// The most milliseconds by which the output may lag, from 5 to 512. Less than the models' window costs some
    /// quality, and more work. A refiner must be a causal one for this delay. `None` means the delay that a refiner was
    /// trained for, or else one window.
    pub delay_ms: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        let (strength, iterations) = (Strength::NORMAL, nmf::ITERATIONS);
        Self { rest: false, strength, iterations, exponent: 2.0, guide: None, real_time: false, delay_ms: None }
    }
}

impl Settings {
    /// Fails if a setting is outside its limits.
    pub fn check(&self) -> Result<()> {
        let Self { iterations, exponent, .. } = self;
        ensure!((1..=10_000).contains(iterations), OverLimit => "{iterations} iterations is outside the limits of 1 to 10000");
        ensure!((0.1..=20.0).contains(exponent), OverLimit => "a mask exponent of {exponent} is outside the limits of 0.1 to 20");
        check_delay(self.delay_ms)
    }
}

/// How sharply masks choose. Reads `gentle`, `normal`, `hard`, or a number from 0 (gentle) to 1 (hard).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strength(f32);

impl Strength {
    /// Fewer artefacts, and more of the other sources.
    pub const GENTLE: Self = Self(0.0);
    /// The least error.
    pub const NORMAL: Self = Self(0.5);
    /// Less of the other sources, for transcription.
    pub const HARD: Self = Self(1.0);

    const NAMED: [(&str, Self); 3] = [("gentle", Self::GENTLE), ("normal", Self::NORMAL), ("hard", Self::HARD)];

    /// The nearest to a number. What is not a number is normal.
    #[doc(hidden)]
    pub fn nearest(value: f32) -> Self {
        if value.is_nan() { Self::NORMAL } else { Self(value.clamp(0.0, 1.0)) }
    }

    /// The power that masks are raised to before they are made to add up again.
    #[doc(hidden)]
    pub fn power(self) -> f32 {
        (if self.0 < 0.5 { 4.0_f32 } else { 9.0 }).powf(self.0 - 0.5)
    }
}

impl FromStr for Strength {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = Self::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|named| named.1);
        let number = text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).map(Self);
        named.or(number).ok_or_else(|| Error::invalid(format!("{text:?} is not gentle, normal, hard or from 0 to 1")))
    }
}

impl std::fmt::Display for Strength {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Self::NAMED.iter().find(|named| named.1 == *self) {
            Some((name, _)) => formatter.pad(name),
            None => self.0.fmt(formatter),
        }
    }
}
