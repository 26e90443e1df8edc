//! Running the network on a stream of frames.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::Refiner;
use super::net::{Net, normalise};
use crate::linalg::{Precision, vectorized};
use crate::separation::crew::{Capacity, Crew, TILE, tiles};
use crate::separation::rows::{row, row_mut};
use crate::separation::tape::Tape;

pub(in crate::separation) struct Stream {
    net: Net,
    /// The input of each block, as far back as it sees, and then of the last layer.
    hidden: Vec<Tape>,
    /// A block's taps and gates.
    crew: Crew<(Array2<f32>, Array2<f32>)>,
}

impl Stream {
    pub fn new(refiner: &Refiner, Capacity { frames, threads }: Capacity) -> Self {
        let shape = refiner.shape();
        let tape = |dilation: &usize| Tape::new(2 * dilation, frames, shape.width);
        let scratch = || (Array2::zeros((TILE, 3 * shape.width)), Array2::zeros((TILE, 2 * shape.width)));
        Self {
            net: Net::new(shape, &refiner.weights, Precision::Fast),
            hidden: shape.dilations.iter().chain([&0]).map(tape).collect(),
            crew: Crew::new(threads, scratch),
        }
    }

    pub fn clear(&mut self) {
        self.hidden.iter_mut().for_each(Tape::clear);
    }

    /// Takes the features of some frames, and corrects the `scores` of those that lie a look-ahead before them.
    pub fn run(&mut self, features: ArrayView2<'_, f32>, scores: ArrayViewMut2<'_, f32>) {
        let (net, frames) = (&self.net, features.nrows());
        let rows = |tile: usize, count: usize| s![tile * TILE..tile * TILE + count, ..];
        self.crew.run(tiles(self.hidden[0].fresh(frames)).enumerate(), |_, (tile, hidden)| {
            net.enter(features.slice(rows(tile, hidden.nrows())), hidden);
        });
        for (block, dilation) in net.shape.dilations.iter().enumerate() {
            let (before, after) = self.hidden.split_at_mut(block + 1);
            let input = before[block].all();
            self.crew.run(tiles(after[0].fresh(frames)).enumerate(), |(taps, gates), (tile, mut hidden)| {
                let count = hidden.nrows();
                vectorized(
                    #[inline(always)]
                    || {
                        for (index, frame) in (0..count).zip(tile * TILE..) {
                            let outs = row_mut(taps.view_mut(), index).chunks_exact_mut(net.shape.width);
                            for (tap, out) in outs.enumerate() {
                                normalise(row(input, frame + tap * dilation), out);
                            }
                            let present = row(input, frame + net.shape.present() * dilation);
                            row_mut(hidden.view_mut(), index).copy_from_slice(present);
                        }
                    },
                );
                net.block(block, taps.slice(rows(0, count)), gates.slice_mut(rows(0, count)), hidden);
            });
        }
        let last = self.hidden[net.shape.dilations.len()].all();
        self.crew.run(tiles(scores).enumerate(), |_, (tile, scores)| {
            net.leave(last.slice(rows(tile, scores.nrows())), scores);
        });
        self.hidden.iter_mut().for_each(|tape| tape.advance(frames));
    }
}
