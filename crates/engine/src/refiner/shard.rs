//! One share of a training step: from a seed to a gradient.

use ndarray::{Array2, Axis, s};
use separate_math::network::{Architecture, Excerpts, Gradient, Pass, TrainingNet};
use separate_math::nmf::Fit;
use separate_math::random::Random;

use super::excerpt::Excerpt;
use super::features::{Frames, write_fit, write_spectrum};
use super::loss::{Errors, Loss};
use super::material::{FRAMES, Material};
use super::mixer::{Mixed, Mixer, Round};
use super::settings::Purpose;
use super::shape::Shape;
use crate::model::Stack;

/// The excerpts in a shard. One that is cut into patches is about as much work as two that are not.
pub(super) fn excerpts(purpose: Purpose) -> usize {
    if purpose.is_talk() { 1 } else { 2 }
}

/// One thread's memory for working on shards. It keeps nothing from one to the next.
pub(super) struct ShardWorker<'a> {
    stack: &'a Stack,
    shape: &'a Shape,
    mixer: Mixer<'a>,
    excerpts: Vec<Excerpt>,
    amplitudes: Array2<f32>,
    gains: Vec<f32>,
    low_bins: Array2<f32>,
    fit: Fit,
    pass: Pass,
    loss: Loss,
}

impl<'a> ShardWorker<'a> {
    pub fn new(material: &'a Material, stack: &'a Stack, shape: &'a Shape, architecture: &Architecture) -> Self {
        let count = excerpts(material.purpose);
        let (rows, bands) = (count * FRAMES, &material.bands);
        Self {
            stack,
            shape,
            mixer: Mixer::new(material),
            excerpts: (0..count).map(|_| Excerpt::new(FRAMES, shape.sources, bands.bins())).collect(),
            amplitudes: Array2::zeros((rows, bands.len())),
            gains: vec![0.0; rows],
            low_bins: Array2::zeros((rows, 2 * shape.filter().bins_read())),
            fit: stack.dictionary.room(rows),
            pass: Pass::new(architecture, count, Excerpts { frames: FRAMES, looped: true }),
            loss: Loss::new(bands, shape.filter(), material.judged, FRAMES),
        }
    }

    /// Draws mixtures, and shows them to the network as the separator would.
    pub fn prepare(&mut self, random: &mut Random, round: Round) {
        for (index, excerpt) in self.excerpts.iter_mut().enumerate() {
            let frames = index * FRAMES..(index + 1) * FRAMES;
            let out = Mixed {
                excerpt,
                amplitudes: self.amplitudes.slice_mut(s![frames.clone(), ..]),
                low_bins: self.low_bins.slice_mut(s![frames.clone(), ..]),
                gains: &mut self.gains[frames],
            };
            self.mixer.mix(random, round, out);
        }
        let (amplitudes, low_bins) = (self.amplitudes.view(), self.low_bins.view());
        write_spectrum(Frames { amplitudes, gains: &self.gains, low_bins, channels: 1 }, self.pass.features.view_mut());
        if self.shape.sees_fit() {
            self.stack.dictionary.fit(amplitudes, None, self.shape.iterations, &mut self.fit);
            let scores = self.pass.prior.slice_mut(s![.., self.shape.filter().weights()..]);
            write_fit(self.stack, &self.fit, &self.gains, scores, self.pass.features.view_mut());
        }
    }

    /// The network's errors on the mixtures that were prepared.
    pub fn separate(&mut self, learner: &TrainingNet) -> Errors {
        let mut errors = Errors::default();
        self.pass.forward(&learner.net);
        for (excerpt, scores) in self.excerpts.iter().zip(self.pass.scores.axis_chunks_iter_mut(Axis(0), FRAMES)) {
            self.loss.gradient(excerpt, scores, &mut errors);
        }
        errors
    }

    /// Sets the `gradient` of the loss on the mixtures that were separated.
    pub fn learn(&mut self, learner: &TrainingNet, gradient: &mut Gradient) {
        self.pass.backward(learner, gradient);
    }
}
