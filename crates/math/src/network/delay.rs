//! A delay line for rows of per-frame values.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use crate::linalg::rows::flat_mut;

/// Room for a batch of frames, after `delay` frames that are kept from the batches before.
pub struct DelayLine {
    /// It has room for a second delay, so that a long one is not moved up after every short batch.
    rows: Array2<f32>,
    /// The row of the oldest frame.
    start: usize,
    delay: usize,
}

impl DelayLine {
    pub fn new(delay: usize, batch: usize, width: usize) -> Self {
        Self { rows: Array2::zeros((2 * delay + batch, width)), start: 0, delay }
    }

    /// The newest `frames` frames.
    pub fn fresh(&self, frames: usize) -> ArrayView2<'_, f32> {
        let first = self.start + self.delay;
        self.rows.slice(s![first..first + frames, ..])
    }

    /// Room for the newest `frames` frames.
    pub fn fresh_mut(&mut self, frames: usize) -> ArrayViewMut2<'_, f32> {
        let first = self.start + self.delay;
        self.rows.slice_mut(s![first..first + frames, ..])
    }

    /// The frames that were kept, then the fresh ones. Row 0 lies a whole delay before the first fresh frame.
    pub fn delayed(&self) -> ArrayView2<'_, f32> {
        self.rows.slice(s![self.start..self.start + self.rows.nrows() - self.delay, ..])
    }

    /// The first `frames` rows of [`Self::delayed`].
    pub fn delayed_mut(&mut self, frames: usize) -> ArrayViewMut2<'_, f32> {
        self.rows.slice_mut(s![self.start..self.start + frames, ..])
    }

    /// Drops the oldest `frames` frames, to make room for the next batch.
    pub fn advance(&mut self, frames: usize) {
        self.start += frames;
        if self.start > self.delay {
            let width = self.rows.ncols();
            flat_mut(&mut self.rows).copy_within(self.start * width..(self.start + self.delay) * width, 0);
            self.start = 0;
        }
    }

    pub fn clear(&mut self) {
        self.rows.fill(0.0);
    }
}
