//! Kernels and links as the user names them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use separate_base::{Error, Result};

use crate::gp::{self, Covariance};

/// How alike a component's values are at nearby points. Written `white`, `rbf:L` or `matern32:L`, where L is one
/// length, or one for each axis of a grid: `rbf:2,2,auto`.
#[derive(Clone, Debug, PartialEq)]
pub enum Kernel {
    /// Not at all.
    White,
    /// exp(−d²/2L²), for very smooth components.
    Rbf(Vec<Length>),
    /// (1 + √3·d/L)·exp(−√3·d/L), for rougher ones such as images.
    Matern32(Vec<Length>),
}

/// A kernel's length scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// In grid steps, or in the units of the coordinates.
    Fixed(f64),
    /// Learned from the data.
    Auto,
}

/// The distribution of a component's values. Written `exponential`, `half-normal`, `weibull:SHAPE` or `auto`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    /// Mostly small, and sometimes large.
    #[default]
    Exponential,
    /// With a lighter tail: the paper's rectified Gaussian.
    HalfNormal,
    /// With this shape. 1 is the exponential, less is sparser, and more keeps away from zero.
    Weibull(f64),
    /// Whichever of these suits the data.
    Auto,
}

impl Kernel {
    pub(super) fn parts(&self) -> (Covariance, &[Length]) {
        match self {
            Self::White => (Covariance::White, &[Length::Fixed(1.0)]),
            Self::Rbf(lengths) => (Covariance::Rbf, lengths),
            Self::Matern32(lengths) => (Covariance::Matern32, lengths),
        }
    }

    /// The length along one of a geometry's spacings.
    pub(super) fn length(&self, axis: usize) -> Length {
        let lengths = self.parts().1;
        lengths[axis.min(lengths.len() - 1)]
    }

    /// The same family with these lengths.
    pub(super) fn with_lengths(&self, lengths: &[f64]) -> Self {
        let lengths = lengths.iter().copied().map(Length::Fixed).collect();
        match self {
            Self::White => Self::White,
            Self::Rbf(_) => Self::Rbf(lengths),
            Self::Matern32(_) => Self::Matern32(lengths),
        }
    }
}

impl Link {
    /// The Weibull shapes that stay within the range of the arithmetic.
    pub(super) const SHAPES: std::ops::RangeInclusive<f64> = 0.2..=10.0;

    pub(super) fn function(self) -> Arc<dyn gp::Link> {
        match self {
            Self::Exponential | Self::Auto => Arc::new(gp::Exponential),
            Self::HalfNormal => Arc::new(gp::HalfNormal),
            Self::Weibull(shape) => Arc::new(gp::Weibull::new(shape)),
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, lengths) = match self {
            Self::White => return formatter.write_str("white"),
            Self::Rbf(lengths) => ("rbf", lengths),
            Self::Matern32(lengths) => ("matern32", lengths),
        };
        write!(formatter, "{name}:{}", lengths.iter().map(Length::to_string).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let (name, lengths) = lower.split_once(':').unwrap_or((&lower, "auto"));
        let length = |word: &str| word.parse().ok();
        match (name, lengths.split([',', 'x']).map(length).collect()) {
            _ if lower == "white" => Ok(Self::White),
            ("rbf", Some(lengths)) => Ok(Self::Rbf(lengths)),
            ("matern32", Some(lengths)) => Ok(Self::Matern32(lengths)),
            _ => Err(Error::invalid(format!("{text:?} is not white, rbf:L or matern32:L, with L above 0 or auto"))),
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(length) => write!(formatter, "{length}"),
            Self::Auto => formatter.write_str("auto"),
        }
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse::<f64>() {
            Ok(length) if length.is_normal() && length > 0.0 => Ok(Self::Fixed(length)),
            _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(Error::invalid(format!("{text:?} is not auto or a length above 0"))),
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exponential => formatter.write_str("exponential"),
            Self::HalfNormal => formatter.write_str("half-normal"),
            Self::Weibull(shape) => write!(formatter, "weibull:{shape}"),
            Self::Auto => formatter.write_str("auto"),
        }
    }
}

impl FromStr for Link {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let shape = lower.strip_prefix("weibull:").and_then(|shape| shape.parse().ok());
        let weibull = shape.filter(|shape| Self::SHAPES.contains(shape)).map(Self::Weibull);
        let named =
            [Self::Exponential, Self::HalfNormal, Self::Auto].into_iter().find(|link| link.to_string() == lower);
        named.or(weibull).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not exponential, half-normal, auto, or weibull:SHAPE from 0.2 to 10"))
        })
    }
}
