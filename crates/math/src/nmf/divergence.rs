//! The measures of misfit.

use std::fmt;
use std::str::FromStr;

use separate_base::Error;
use serde::{Deserialize, Serialize};

/// How the misfit between data `x` and a model `y` is measured. Written `kl`, `squares` or `is`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Divergence {
    /// Kullback–Leibler, `x ln(x/y) − x + y`: Poisson noise.
    #[serde(rename = "kl")]
    Kl,
    /// `(x − y)²/2`: Gaussian noise.
    #[serde(rename = "squares")]
    Squares,
    /// Itakura–Saito, `x/y − ln(x/y) − 1`: multiplicative noise, so small entries count as much as large ones.
    #[serde(rename = "is")]
    ItakuraSaito,
}

impl Divergence {
    /// Keeps a model that has underflowed from being divided by.
    #[doc(hidden)]
    pub const TINY: f64 = 1e-100;

    /// The misfit of `y` to `x`, and its slope in `y`.
    #[doc(hidden)]
    pub fn between(self, x: f64, y: f64) -> (f64, f64) {
        let ratio = x / (y + Self::TINY);
        match self {
            Self::Squares => (0.5 * (y - x).powi(2), y - x),
            Self::Kl if x == 0.0 => (y, 1.0),
            Self::Kl => (x * ratio.ln() - x + y, 1.0 - ratio),
            Self::ItakuraSaito => (ratio - ratio.ln() - 1.0, (1.0 - ratio) / (y + Self::TINY)),
        }
    }

    /// Splits the slope in `y` as `down − up`, both positive, and returns `(up, down)` (Févotte and Idier 2011).
    #[inline(always)]
    pub(crate) fn slope(self, x: f32, y: f32) -> (f32, f32) {
        match self {
            Self::Kl => (x / y, 1.0),
            Self::Squares => (x, y),
            Self::ItakuraSaito => (x / y / y, 1.0 / y),
        }
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Kl => "kl",
            Self::Squares => "squares",
            Self::ItakuraSaito => "is",
        })
    }
}

impl FromStr for Divergence {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        [Self::Kl, Self::Squares, Self::ItakuraSaito]
            .into_iter()
            .find(|divergence| divergence.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| Error::invalid(format!("{text:?} is not kl, squares or is")))
    }
}
