//! The kinds of layer that a network is made of.
//!
//! A layer turns a frame's values into other values. Most take them in *rows* of a given width, and treat every row alike.
//! So if a row holds one patch of the spectrum, what is learned at one frequency serves at all.

use super::taps::{TAPS, Taps};

#[derive(Clone, Debug)]
pub enum Layer {
    /// Each row times a matrix, plus a bias. The `biases` repeat along a frame: one row's worth, or more.
    Affine { inputs: usize, outputs: usize, biases: usize },
    /// Negative values become zero.
    Rectify,
    /// Each row gets a mean of zero and a variance of one.
    Normalise { width: usize },
    /// Each `width` values are multiplied by the sigmoids of the next `width`.
    Gate { width: usize },
    /// The values at these places in the frame, and zero for a place past its end.
    Pick(Vec<usize>),
    /// Each row between the two beside it in its frame. Past the ends there are zeros.
    Neighbours { width: usize },
    /// Each row as it is in three frames, side by side.
    Frames { width: usize, taps: Taps },
    /// Each value's weighted sum over three frames. After a matrix, that is a third of the work of `Frames` before one.
    Weigh { taps: Taps },
}

impl Layer {
    /// An affine layer with the same bias for every row.
    pub fn affine(inputs: usize, outputs: usize) -> Self {
        Self::Affine { inputs, outputs, biases: outputs }
    }

    /// A gated block whose matrix takes each row in three frames.
    pub fn dense_block(width: usize, taps: Taps) -> Vec<Self> {
        Self::gated(width, Self::Frames { width, taps })
    }

    /// A gated block whose matrix takes each row with its neighbours.
    pub fn neighbour_block(width: usize) -> Vec<Self> {
        Self::gated(width, Self::Neighbours { width })
    }

    /// A gated block whose matrix takes each frame alone.
    pub fn separable_block(width: usize, taps: Taps) -> Vec<Self> {
        vec![Self::Normalise { width }, Self::affine(width, 2 * width), Self::Weigh { taps }, Self::Gate { width }]
    }

    fn gated(width: usize, gather: Self) -> Vec<Self> {
        vec![Self::Normalise { width }, gather, Self::affine(TAPS * width, 2 * width), Self::Gate { width }]
    }

    /// The values that it makes of a frame of `size` values.
    pub(super) fn size_after(&self, size: usize) -> usize {
        match self {
            Self::Affine { inputs, outputs, .. } => size / inputs * outputs,
            Self::Rectify | Self::Normalise { .. } | Self::Weigh { .. } => size,
            Self::Gate { .. } => size / 2,
            Self::Pick(places) => places.len(),
            Self::Neighbours { .. } | Self::Frames { .. } => TAPS * size,
        }
    }

    /// The frames that it sees, if they are more than the present one.
    pub(super) fn taps(&self) -> Option<Taps> {
        match self {
            Self::Frames { taps, .. } | Self::Weigh { taps } => Some(*taps),
            _ => None,
        }
    }
}
