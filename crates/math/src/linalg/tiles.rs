//! Sharing tiles of frames among threads, each with scratch memory of its own.

use std::ops::Range;
use std::sync::Mutex;

use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

/// Frames in a tile. With the dictionary, a tile's work stays in the second cache.
pub const TILE: usize = 8 * separate_simd::TILE_ROWS;

/// The sizes that a stream is worked on at.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// The most frames in a batch.
    pub frames: usize,
    pub threads: usize,
}

/// Some frames of a batch, and their rows of a matrix that is being written.
pub struct Tile<'a> {
    pub frames: Range<usize>,
    pub rows: ArrayViewMut2<'a, f32>,
}

/// Cuts a matrix that has a row for each frame into tiles.
pub struct Tiles<'a> {
    rest: Option<ArrayViewMut2<'a, f32>>,
    start: usize,
    height: usize,
}

impl<'a> Tiles<'a> {
    pub fn new(matrix: ArrayViewMut2<'a, f32>) -> Self {
        Self::of_height(TILE, matrix)
    }

    pub fn of_height(height: usize, matrix: ArrayViewMut2<'a, f32>) -> Self {
        Self { rest: Some(matrix), start: 0, height }
    }
}

impl<'a> Iterator for Tiles<'a> {
    type Item = Tile<'a>;

    fn next(&mut self) -> Option<Tile<'a>> {
        let rest = self.rest.take().filter(|rest| rest.nrows() > 0)?;
        let frames = self.start..self.start + self.height.min(rest.nrows());
        let (rows, after) = rest.split_at(Axis(0), frames.len());
        (self.rest, self.start) = (Some(after), frames.end);
        Some(Tile { frames, rows })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.rest.as_ref().map_or(0, |rest| rest.nrows().div_ceil(self.height));
        (count, Some(count))
    }
}

/// Scratch memory for each thread that takes part.
pub struct Workers<Scratch>(Vec<Scratch>);

impl<Scratch: Send> Workers<Scratch> {
    pub fn new(threads: usize, scratch: impl FnMut() -> Scratch) -> Self {
        Self(std::iter::repeat_with(scratch).take(threads).collect())
    }

    /// Does every job. A single worker stays on this thread and allocates nothing.
    pub fn run<Jobs>(&mut self, jobs: Jobs, work: impl Fn(&mut Scratch, Jobs::Item) + Sync)
    where
        Jobs: Iterator + Send,
    {
        if self.0.len() == 1 || jobs.size_hint().1.is_some_and(|count| count <= 1) {
            return jobs.for_each(|job| work(&mut self.0[0], job));
        }
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().ok()?.next();
        self.0.par_iter_mut().for_each(|scratch| {
            while let Some(job) = next() {
                work(scratch, job);
            }
        });
    }
}
