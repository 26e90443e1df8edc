//! Running the network on a stream of frames.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::architecture::Architecture;
use super::delay::DelayLine;
use super::net::{Net, Sight};
use super::pass::add;
use super::taps::Excerpts;
use crate::linalg::rows::{values, values_mut};
use crate::linalg::tiles::{Capacity, TILE, Tiles, Workers};

/// The hidden values that one thread takes at a time, unless a tile has more.
const THREAD_VALUES: usize = 1 << 17;

pub struct Stream {
    net: Net,
    /// The most frames that go through the layers together.
    batch: usize,
    /// The input of each block, and then of the exit.
    inputs: Vec<Input>,
    workers: Workers<Scratch>,
}

/// A block's input, as far back as the block sees.
struct Input {
    hidden: DelayLine,
    /// The layers before the one that sees other frames, and their output.
    early: Range<usize>,
    tapped: DelayLine,
    /// The frames from the oldest that the block sees to the present one.
    behind: usize,
}

/// Room for a tile's values before a layer and after it.
struct Scratch([Vec<f32>; 2]);

impl Stream {
    pub fn new(net: Net, capacity: Capacity) -> Self {
        let (architecture, batch) = (&net.architecture, batch(&net.architecture, capacity));
        let mut inputs = Vec::new();
        for block in architecture.blocks.iter().chain([&(architecture.exit.start..architecture.exit.start)]) {
            let taps = block.clone().find_map(|layer| Some((layer, architecture.layers[layer].layer.taps()?)));
            let (end, behind, ahead) = taps.map_or((block.start, 0, 0), |(at, taps)| (at, taps.behind(), taps.ahead()));
            inputs.push(Input {
                hidden: DelayLine::new(behind + ahead, batch, architecture.hidden()),
                early: block.start..end,
                tapped: DelayLine::new(behind + ahead, batch, architecture.layers[end].inputs),
                behind,
            });
        }
        let scratch = || Scratch([(); 2].map(|()| vec![0.0; TILE * architecture.widest()]));
        let workers = Workers::new(capacity.threads, scratch);
        Self { net, batch, inputs, workers }
    }

    /// About how much memory a stream takes, with its features.
    pub fn bytes(architecture: &Architecture, capacity: Capacity) -> f64 {
        let weights: usize = architecture.matrices().iter().map(|matrix| matrix.inputs * matrix.outputs).sum();
        let delays = 2 * (architecture.look_back() + architecture.look_ahead());
        let rows = 3 * (delays + (architecture.blocks.len() + 1) * batch(architecture, capacity));
        let scratch = capacity.threads * 2 * TILE * architecture.widest();
        4.0 * (weights + capacity.frames * architecture.inputs + rows * architecture.hidden() + scratch) as f64
    }

    pub fn clear(&mut self) {
        for input in &mut self.inputs {
            input.hidden.clear();
            input.tapped.clear();
        }
    }

    /// Takes the features of some frames, and corrects the `scores` of those that lie a look-ahead before them.
    pub fn run(&mut self, features: ArrayView2<'_, f32>, mut scores: ArrayViewMut2<'_, f32>) {
        let batches = features.axis_chunks_iter(Axis(0), self.batch);
        for (features, scores) in batches.zip(scores.axis_chunks_iter_mut(Axis(0), self.batch)) {
            self.run_batch(values(features), scores);
        }
    }

    fn run_batch(&mut self, features: &[f32], scores: ArrayViewMut2<'_, f32>) {
        let (net, architecture, frames) = (&self.net, &self.net.architecture, scores.nrows());
        self.inputs[0].fill(net, &mut self.workers, frames, |scratch, frames, hidden| {
            hidden.copy_from_slice(scratch.run(net, architecture.entry.clone(), features, frames));
        });
        for (index, block) in architecture.blocks.iter().enumerate() {
            let (before, after) = self.inputs.split_at_mut(index + 1);
            let Input { hidden: residual, early, tapped, behind } = &before[index];
            after[0].fill(net, &mut self.workers, frames, |scratch, frames, hidden| {
                let frames = frames.start + behind..frames.end + behind;
                let residual = &values(residual.delayed())[frames.start * architecture.hidden()..];
                hidden.copy_from_slice(scratch.run(net, early.end..block.end, values(tapped.delayed()), frames));
                add(hidden, residual);
            });
        }
        let last = values(self.inputs[self.inputs.len() - 1].hidden.delayed());
        self.workers.run(Tiles::new(scores), |scratch, tile| {
            net.correct(scratch.run(net, architecture.exit.clone(), last, tile.frames), values_mut(tile.rows));
        });
        for input in &mut self.inputs {
            input.hidden.advance(frames);
            input.tapped.advance(frames);
        }
    }
}

fn batch(architecture: &Architecture, Capacity { frames, threads }: Capacity) -> usize {
    frames.min(threads * TILE * (THREAD_VALUES / (TILE * architecture.hidden())).max(1))
}

impl Input {
    /// Has `write` set the fresh frames, a tile at a time, and takes them through the early layers.
    fn fill(
        &mut self,
        net: &Net,
        workers: &mut Workers<Scratch>,
        frames: usize,
        write: impl Fn(&mut Scratch, Range<usize>, &mut [f32]) + Sync,
    ) {
        let tiles = Tiles::new(self.hidden.fresh_mut(frames)).zip(Tiles::new(self.tapped.fresh_mut(frames)));
        workers.run(tiles, |scratch, (tile, tapped)| {
            let (length, hidden) = (tile.frames.len(), values_mut(tile.rows));
            write(scratch, tile.frames, hidden);
            values_mut(tapped.rows).copy_from_slice(scratch.run(net, self.early.clone(), hidden, 0..length));
        });
    }
}

impl Scratch {
    /// The output of some `layers`, for some `frames` of their `input`. Only the first may see other frames.
    fn run<'a>(&'a mut self, net: &Net, layers: Range<usize>, input: &'a [f32], frames: Range<usize>) -> &'a [f32] {
        let [before, after] = &mut self.0;
        let placed = &net.architecture.layers;
        let excerpts = Excerpts { frames: input.len() / placed[layers.start].inputs, looped: false };
        for layer in layers.clone() {
            let (values, first) = if layer == layers.start { (input, frames.start) } else { (&before[..], 0) };
            net.run(layer, Sight { values, first, excerpts }, &mut after[..frames.len() * placed[layer].outputs]);
            std::mem::swap(before, after);
        }
        if layers.is_empty() { input } else { &before[..frames.len() * placed[layers.end - 1].outputs] }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use rand::RngExt;
    use separate_simd::Precision;

    use super::super::{Layer, Pass, Prior, Taps, Weights};
    use super::*;

    #[test]
    fn the_stream_gives_the_scores_of_the_training_pass() {
        const FRAMES: usize = 150;
        for (causal, batch) in [(false, 1), (false, 100), (true, 7)] {
            let entry = vec![Layer::Pick((0..15).rev().collect()), Layer::affine(5, 6), Layer::Rectify];
            let blocks = vec![
                Layer::dense_block(6, Taps::new(1, causal)),
                Layer::neighbour_block(6),
                Layer::separable_block(18, Taps::new(4, causal)),
                Layer::dense_block(18, Taps::new(2, causal)),
            ];
            let prior = Prior { scores: 18, unguided: 3, trusts: 5 };
            let architecture = Architecture::new(14, entry, blocks, vec![Layer::affine(18, 13)], prior);
            let mut random = crate::random::seeded(batch as u64, 0);
            let (mut pass, mut weights) =
                (Pass::new(&architecture, 1, Excerpts { frames: FRAMES, looped: true }), Weights::zeros(&architecture));
            for matrix in weights.matrices.iter_mut().chain([&mut pass.features, &mut pass.prior]) {
                matrix.mapv_inplace(|_| random.random_range(-0.5..0.5));
            }
            weights.vectors.iter_mut().for_each(|vector| vector.mapv_inplace(|_| random.random_range(-0.5..0.5)));
            pass.forward(&Net::new(&architecture, &weights, Precision::Full));

            let net = Net::new(&architecture, &weights, Precision::Full);
            let (mut stream, ahead) =
                (Stream::new(net, Capacity { frames: batch, threads: 2 }), architecture.look_ahead());
            let mut late = Array2::zeros((ahead + FRAMES, pass.prior.ncols()));
            late.slice_mut(s![ahead.., ..]).assign(&pass.prior);
            for start in (0..FRAMES).step_by(batch) {
                let rows = s![start..FRAMES.min(start + batch), ..];
                stream.run(pass.features.slice(rows), late.slice_mut(rows));
            }
            // Near the ends, training sees the other end where the stream sees other frames.
            let behind = architecture.look_back();
            assert_eq!(late.slice(s![behind + ahead..FRAMES, ..]), pass.scores.slice(s![behind..FRAMES - ahead, ..]));
            assert_ne!(pass.scores, pass.prior);
        }
    }
}
