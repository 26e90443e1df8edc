//! Running the network on a stream of frames.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::architecture::Architecture;
use super::net::{Net, normalise};
use super::taps::{TAPS, Taps};
use crate::audio::DelayLine;
use crate::linalg::rows::{row, row_mut};
use crate::linalg::tiles::{Capacity, TILE, Tiles, Workers};
use crate::linalg::vectorized;

pub(crate) struct Stream {
    net: Net,
    /// The input of each block, and then of the last layer.
    inputs: Vec<Input>,
    workers: Workers<Scratch>,
}

/// A layer's input, as far back as it sees.
struct Input {
    hidden: DelayLine,
    normalised: DelayLine,
}

struct Scratch {
    taps: Array2<f32>,
    gates: Array2<f32>,
}

impl Stream {
    pub fn new(net: Net, Capacity { frames, threads }: Capacity) -> Self {
        let width = net.architecture.width;
        let input = |delay: usize| Input {
            hidden: DelayLine::new(delay, frames, width),
            normalised: DelayLine::new(delay, frames, width),
        };
        let mut inputs: Vec<Input> = net.architecture.taps().map(|taps| input(taps.behind() + taps.ahead())).collect();
        inputs.push(input(0));
        let scratch = || Scratch { taps: Array2::zeros((TILE, TAPS * width)), gates: Array2::zeros((TILE, 2 * width)) };
        Self { net, inputs, workers: Workers::new(threads, scratch) }
    }

    /// About how much memory a stream takes, with its features.
    pub fn bytes(architecture: &Architecture, Capacity { frames, threads }: Capacity) -> f64 {
        let weights: usize = architecture.layers().iter().map(|layer| layer.inputs * layer.outputs).sum();
        let rows: usize = architecture.taps().map(|taps| 2 * (frames + taps.behind() + taps.ahead())).sum();
        let scratch = threads * TILE * (TAPS + 2);
        4.0 * (weights + frames * architecture.inputs + (rows + scratch) * architecture.width) as f64
    }

    pub fn clear(&mut self) {
        for input in &mut self.inputs {
            input.hidden.clear();
            input.normalised.clear();
        }
    }

    /// Takes the features of some frames, and corrects the `scores` of those that lie a look-ahead before them.
    pub fn run(&mut self, features: ArrayView2<'_, f32>, scores: ArrayViewMut2<'_, f32>) {
        let (net, frames) = (&self.net, features.nrows());
        self.inputs[0].fill(&mut self.workers, frames, |_, frames, hidden| {
            net.enter(features.slice(s![frames, ..]), hidden);
        });
        for (block, taps) in net.architecture.taps().enumerate() {
            let (before, after) = self.inputs.split_at_mut(block + 1);
            after[0].fill(&mut self.workers, frames, |scratch, frames, mut hidden| {
                let rows = s![..frames.len(), ..];
                before[block].gather(taps, frames.start, scratch.taps.view_mut(), hidden.view_mut());
                net.block(block, scratch.taps.slice(rows), scratch.gates.slice_mut(rows), hidden);
            });
        }
        let last = self.inputs[self.inputs.len() - 1].hidden.delayed();
        self.workers.run(Tiles::new(scores), |_, tile| net.leave(last.slice(s![tile.frames, ..]), tile.rows));
        for input in &mut self.inputs {
            input.hidden.advance(frames);
            input.normalised.advance(frames);
        }
    }
}

impl Input {
    /// Has `layer` write the fresh frames, a tile at a time, and normalises them.
    fn fill(
        &mut self,
        workers: &mut Workers<Scratch>,
        frames: usize,
        layer: impl Fn(&mut Scratch, std::ops::Range<usize>, ArrayViewMut2<'_, f32>) + Sync,
    ) {
        let tiles = Tiles::new(self.hidden.fresh_mut(frames)).zip(Tiles::new(self.normalised.fresh_mut(frames)));
        workers.run(tiles, |scratch, (mut hidden, mut normalised)| {
            layer(scratch, hidden.frames, hidden.rows.view_mut());
            vectorized(
                #[inline(always)]
                || {
                    for index in 0..hidden.rows.nrows() {
                        normalise(row(hidden.rows.view(), index), row_mut(normalised.rows.view_mut(), index));
                    }
                },
            );
        });
    }

    /// For each row of `residual`, from the delayed frame `first` on, writes what a block sees and what it adds to.
    fn gather(&self, taps: Taps, first: usize, mut seen: ArrayViewMut2<'_, f32>, mut residual: ArrayViewMut2<'_, f32>) {
        let (hidden, normalised) = (self.hidden.delayed(), self.normalised.delayed());
        for index in 0..residual.nrows() {
            let present = first + index + taps.behind();
            taps.gather(normalised, present, &(0..normalised.nrows()), row_mut(seen.view_mut(), index));
            row_mut(residual.view_mut(), index).copy_from_slice(row(hidden, present));
        }
    }
}
