//! Sharing tiles of frames among threads, each with scratch memory of its own.

use std::sync::Mutex;

use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

/// Frames in a tile. With the dictionary, a tile's work stays in the second cache.
pub(super) const TILE: usize = 8 * crate::linalg::TILE_ROWS;

/// The sizes that a separator works at.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub frames: usize,
    pub threads: usize,
}

/// Cuts frames into tiles.
pub(super) fn tiles(frames: ArrayViewMut2<'_, f32>) -> impl Iterator<Item = ArrayViewMut2<'_, f32>> + Send {
    let (count, mut rest) = (frames.nrows().div_ceil(TILE), Some(frames));
    (0..count).filter_map(move |_| {
        let length = TILE.min(rest.as_ref()?.nrows());
        let (tile, after) = rest.take()?.split_at(Axis(0), length);
        rest = Some(after);
        Some(tile)
    })
}

pub(super) struct Crew<Scratch>(Vec<Scratch>);

impl<Scratch: Send> Crew<Scratch> {
    pub(super) fn new(threads: usize, scratch: impl FnMut() -> Scratch) -> Self {
        Self(std::iter::repeat_with(scratch).take(threads).collect())
    }

    /// Does every job. A crew of one stays on this thread and allocates nothing.
    pub(super) fn run<Jobs>(&mut self, jobs: Jobs, work: impl Fn(&mut Scratch, Jobs::Item) + Sync)
    where
        Jobs: Iterator + Send,
    {
        if self.0.len() == 1 || jobs.size_hint().1.is_some_and(|count| count <= 1) {
            return jobs.for_each(|job| work(&mut self.0[0], job));
        }
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().ok()?.next();
        self.0.par_iter_mut().for_each(|scratch| std::iter::from_fn(next).for_each(|job| work(scratch, job)));
    }
}
