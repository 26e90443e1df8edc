//! One share of a training step: from a seed to a gradient.

use ndarray::{Array2, Axis, s};
use separate_math::network::{Architecture, Excerpts, Gradient, Pass, TrainingNet};
use separate_math::nmf::Fit;
use separate_math::random::Random;

use super::excerpt::Excerpt;
use super::features::{Frames, write_features};
use super::loss::{Errors, Loss};
use super::material::{FRAMES, Material};
use super::mixer::{Mixed, Mixer};
use super::shape::Shape;
use crate::model::Stack;

/// The excerpts in a shard.
pub(super) const EXCERPTS: usize = 2;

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
        let (rows, bands) = (EXCERPTS * FRAMES, &material.bands);
        Self {
            stack,
            shape,
            mixer: Mixer::new(material),
            excerpts: (0..EXCERPTS).map(|_| Excerpt::new(FRAMES, shape.sources, bands.bins())).collect(),
            amplitudes: Array2::zeros((rows, bands.len())),
            gains: vec![0.0; rows],
            low_bins: Array2::zeros((rows, 2 * shape.filter().bins_read())),
            fit: stack.dictionary.room(rows),
            pass: Pass::new(architecture, EXCERPTS, Excerpts { frames: FRAMES, looped: true }),
            loss: Loss::new(bands, shape.filter(), material.judged, FRAMES),
        }
    }

    /// Draws mixtures, and puts them through the dictionaries as the separator would.
    pub fn prepare(&mut self, random: &mut Random, augmentation: f64) {
        for (index, excerpt) in self.excerpts.iter_mut().enumerate() {
            let frames = index * FRAMES..(index + 1) * FRAMES;
            let out = Mixed {
                excerpt,
                amplitudes: self.amplitudes.slice_mut(s![frames.clone(), ..]),
                low_bins: self.low_bins.slice_mut(s![frames.clone(), ..]),
                gains: &mut self.gains[frames],
            };
            self.mixer.mix(random, augmentation, out);
        }
        let (amplitudes, low_bins) = (self.amplitudes.view(), self.low_bins.view());
        self.stack.dictionary.fit(amplitudes, None, self.shape.iterations, &mut self.fit);
        let frames = Frames { amplitudes, gains: &self.gains, low_bins, channels: 1 };
        let scores = self.pass.prior.slice_mut(s![.., self.shape.filter().weights()..]);
        write_features(self.stack, &self.fit, frames, scores, self.pass.features.view_mut());
    }

    /// Sets the `gradient` on the mixtures that were prepared.
    pub fn learn(&mut self, learner: &TrainingNet, gradient: &mut Gradient) -> Errors {
        let mut errors = Errors::default();
        self.pass.forward(&learner.net);
        for (excerpt, scores) in self.excerpts.iter().zip(self.pass.scores.axis_chunks_iter_mut(Axis(0), FRAMES)) {
            self.loss.gradient(excerpt, scores, &mut errors);
        }
        self.pass.backward(learner, gradient);
        errors
    }
}
