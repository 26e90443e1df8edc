//! Penalties on the size of components. Each is bounded, where it stands, by an L1 and an L2 term for the sweeps.

use separate_simd::{math, vectorized};

use super::{Pair, flat};

/// `l1·Σx + l2·Σx²/2`: an exponential prior and a half-normal one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shrink {
    pub l1: f64,
    pub l2: f64,
}

/// What is added to the misfit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    /// On D, and on H.
    Each([Shrink; 2]),
    /// On one side, as it would be if the other side's components had unit length. Without that, growing the other
    /// side would undo the penalty.
    Normalised { side: usize, shrink: Shrink },
    /// `strength·ln(1 + (|d|² + |h|²)/2·floor)` for each component, which drives the needless ones to zero: half-normal
    /// priors whose widths are estimated too (Tan and Févotte 2013).
    Relevance { strength: f64, floor: f64 },
}

/// The sum, and the sum of squares, of one component on one side.
#[derive(Clone, Copy)]
pub(super) struct Size {
    sum: f64,
    squares: f64,
}

/// The sizes of each component of `factors · scale`.
pub(super) fn sizes(factors: &Pair<f32>, scale: f64) -> Vec<[Size; 2]> {
    let size = |k: usize, side: usize| {
        let row = &flat(&factors[side])[k * factors[side].ncols()..][..factors[side].ncols()];
        let (sum, squares) = vectorized(
            #[inline(always)]
            || (math::sum(row), math::dot(row, row)),
        );
        Size { sum: f64::from(sum) * scale, squares: f64::from(squares) * scale * scale }
    };
    (0..factors[0].nrows()).map(|k| [size(k, 0), size(k, 1)]).collect()
}

impl Shrink {
    fn of(self, size: Size) -> f64 {
        self.l1 * size.sum + 0.5 * self.l2 * size.squares
    }

    fn times(self, other: Size) -> Self {
        Self { l1: self.l1 * other.squares.sqrt(), l2: self.l2 * other.squares }
    }
}

impl Penalty {
    pub const NONE: Self = Self::Each([Shrink { l1: 0.0, l2: 0.0 }; 2]);

    pub(super) fn value(self, sizes: &[[Size; 2]]) -> f64 {
        let one = |size: &[Size; 2]| match self {
            Self::Each(shrinks) => shrinks[0].of(size[0]) + shrinks[1].of(size[1]),
            Self::Normalised { side, shrink } => shrink.times(size[1 - side]).of(size[side]),
            Self::Relevance { strength, floor } => strength * (energy(size) / floor).ln_1p(),
        };
        sizes.iter().map(one).sum()
    }

    /// For each component, a bound on the penalty as a function of side `updated`, that touches it at `sizes`.
    pub(super) fn weights(self, updated: usize, sizes: &[[Size; 2]]) -> Vec<Shrink> {
        let one = |size: &[Size; 2]| match self {
            Self::Each(shrinks) => shrinks[updated],
            Self::Normalised { side, shrink } if side == updated => shrink.times(size[1 - side]),
            Self::Normalised { side, shrink } => {
                let length = size[updated].squares.sqrt();
                let from_l1 = if length > 0.0 { shrink.l1 * size[side].sum / length } else { 0.0 };
                Shrink { l1: 0.0, l2: from_l1 + shrink.l2 * size[side].squares }
            }
            Self::Relevance { strength, floor } => Shrink { l1: 0.0, l2: strength / (floor + energy(size)) },
        };
        sizes.iter().map(one).collect()
    }
}

fn energy(size: &[Size; 2]) -> f64 {
    0.5 * (size[0].squares + size[1].squares)
}
