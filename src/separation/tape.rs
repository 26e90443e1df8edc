//! Rows of per-frame values, with some kept from the batch before.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

pub(super) struct Tape {
    rows: Array2<f32>,
    history: usize,
}

impl Tape {
    pub(super) fn new(history: usize, batch: usize, width: usize) -> Self {
        Self { rows: Array2::zeros((history + batch, width)), history }
    }

    /// Room for the next `frames` frames.
    pub(super) fn fresh(&mut self, frames: usize) -> ArrayViewMut2<'_, f32> {
        self.rows.slice_mut(s![self.history..self.history + frames, ..])
    }

    /// The history, then the fresh frames.
    pub(super) fn all(&self) -> ArrayView2<'_, f32> {
        self.rows.view()
    }

    /// The frames that lie a whole history before the fresh ones.
    pub(super) fn delayed(&mut self, frames: usize) -> ArrayViewMut2<'_, f32> {
        self.rows.slice_mut(s![..frames, ..])
    }

    /// Moves `frames` fresh frames into the history.
    pub(super) fn advance(&mut self, frames: usize) {
        let width = self.rows.ncols();
        self.rows.as_slice_mut().unwrap_or_default().copy_within(frames * width..(frames + self.history) * width, 0);
    }

    pub(super) fn clear(&mut self) {
        self.rows.fill(0.0);
    }
}
