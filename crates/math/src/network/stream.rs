//! Running the network on a stream of frames.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use separate_simd::vectorized;

use super::architecture::Architecture;
use super::net::{Gating, Net, Sight, normalise};
use super::taps::{Excerpts, TAPS};
use crate::linalg::rows::{row, row_mut};
use crate::linalg::tiles::{Capacity, TILE, Tiles, Workers};
use crate::network::DelayLine;

pub struct Stream {
    net: Net,
    /// The input of each block, and then of the last layer.
    inputs: Vec<Input>,
    workers: Workers<Scratch>,
}

/// A layer's input, as far back as it sees.
struct Input {
    hidden: DelayLine,
    tapped: DelayLine,
}

struct Scratch {
    normalised: Array2<f32>,
    gating: Gating,
}

impl Stream {
    pub fn new(net: Net, Capacity { frames, threads }: Capacity) -> Self {
        let architecture = &net.architecture;
        let input = |delay: usize| Input {
            hidden: DelayLine::new(delay, frames, architecture.width),
            tapped: DelayLine::new(delay, frames, architecture.tapped()),
        };
        let mut inputs: Vec<Input> = architecture.taps().map(|taps| input(taps.behind() + taps.ahead())).collect();
        inputs.push(input(0));
        let scratch = || Scratch {
            normalised: Array2::zeros((TILE, architecture.width)),
            gating: Gating::new(architecture, TILE),
        };
        let workers = Workers::new(threads, scratch);
        Self { net, inputs, workers }
    }

    /// About how much memory a stream takes, with its features.
    pub fn bytes(architecture: &Architecture, Capacity { frames, threads }: Capacity) -> f64 {
        let weights: usize = architecture.layers().iter().map(|layer| layer.inputs * layer.outputs).sum();
        let rows: usize = architecture.taps().map(|taps| 3 * (frames + 2 * (taps.behind() + taps.ahead()))).sum();
        let scratch = threads * TILE * (TAPS + 3);
        4.0 * (weights + frames * architecture.inputs + (rows + scratch) * architecture.width) as f64
    }

    pub fn clear(&mut self) {
        for input in &mut self.inputs {
            input.hidden.clear();
            input.tapped.clear();
        }
    }

    /// Takes the features of some frames, and corrects the `scores` of those that lie a look-ahead before them.
    pub fn run(&mut self, features: ArrayView2<'_, f32>, scores: ArrayViewMut2<'_, f32>) {
        let (net, frames) = (&self.net, features.nrows());
        self.inputs[0].fill(net, 0, &mut self.workers, frames, |_, frames, hidden| {
            net.enter(features.slice(s![frames, ..]), hidden);
        });
        for (block, taps) in net.architecture.taps().enumerate() {
            let (before, after) = self.inputs.split_at_mut(block + 1);
            let (residual, tapped) = (before[block].hidden.delayed(), before[block].tapped.delayed());
            let excerpts = Excerpts { frames: tapped.nrows(), looped: false };
            after[0].fill(net, block + 1, &mut self.workers, frames, |gating, frames, mut hidden| {
                let first = frames.start + taps.behind();
                hidden.assign(&residual.slice(s![first..first + frames.len(), ..]));
                net.block(block, Sight { tapped, first, excerpts }, gating, hidden);
            });
        }
        let last = self.inputs[self.inputs.len() - 1].hidden.delayed();
        self.workers.run(Tiles::new(scores), |_, tile| net.leave(last.slice(s![tile.frames, ..]), tile.rows));
        for input in &mut self.inputs {
            input.hidden.advance(frames);
            input.tapped.advance(frames);
        }
    }
}

impl Input {
    /// Has `layer` write the fresh frames, a tile at a time, and prepares them for the block that follows, if one does.
    fn fill(
        &mut self,
        net: &Net,
        block: usize,
        workers: &mut Workers<Scratch>,
        frames: usize,
        layer: impl Fn(&mut Gating, std::ops::Range<usize>, ArrayViewMut2<'_, f32>) + Sync,
    ) {
        let tiles = Tiles::new(self.hidden.fresh_mut(frames)).zip(Tiles::new(self.tapped.fresh_mut(frames)));
        workers.run(tiles, |Scratch { normalised, gating }, (mut hidden, tapped)| {
            layer(gating, hidden.frames, hidden.rows.view_mut());
            if block == net.architecture.dilations.len() {
                return;
            }
            vectorized(
                #[inline(always)]
                || {
                    for index in 0..hidden.rows.nrows() {
                        normalise(row(hidden.rows.view(), index), row_mut(normalised.view_mut(), index));
                    }
                },
            );
            net.prepare(block, normalised.slice(s![..hidden.rows.nrows(), ..]), tapped.rows);
        });
    }
}
