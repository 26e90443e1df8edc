//! Which three frames a block of the network sees, in training and in use.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::linalg::rows::row;

/// The frames that a block sees at once.
pub(super) const TAPS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Taps {
    /// The frames from one tap to the next.
    dilation: usize,
    /// The tap that is the present frame: the middle one, or the last if the network is causal.
    present: usize,
}

impl Taps {
    pub fn new(dilation: usize, causal: bool) -> Self {
        Self { dilation, present: if causal { TAPS - 1 } else { TAPS / 2 } }
    }

    /// The frames from the first tap to the present.
    pub fn behind(self) -> usize {
        self.present * self.dilation
    }

    /// The frames from the present to the last tap.
    pub fn ahead(self) -> usize {
        (TAPS - 1 - self.present) * self.dilation
    }

    /// The frame that one tap of `frame` sees, if that is `within` the same stretch of sound.
    #[inline(always)]
    pub fn seen(self, frame: usize, tap: usize, within: &Range<usize>) -> Option<usize> {
        (frame + tap * self.dilation).checked_sub(self.behind()).filter(|seen| within.contains(seen))
    }

    /// Writes the rows that `frame` sees side by side. A tap that falls outside `within` sees zeros.
    #[inline(always)]
    pub fn gather(self, rows: ArrayView2<'_, f32>, frame: usize, within: &Range<usize>, out: &mut [f32]) {
        for (tap, out) in out.chunks_exact_mut(rows.ncols()).enumerate() {
            match self.seen(frame, tap, within) {
                Some(seen) => out.copy_from_slice(row(rows, seen)),
                None => out.fill(0.0),
            }
        }
    }
}
