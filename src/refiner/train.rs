//! The training loop.

use std::path::{Path, PathBuf};

use ndarray::{Array2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::write_features;
use super::file::{open_checkpoint, save_checkpoint};
use super::loss::{self, Errors, Targets};
use super::material::{FRAMES, Material, STRIDE};
use super::mixer::{Batch, Mixer};
use super::pool::Trial;
use super::shape::Shape;
use super::{Refiner, RefinerInfo};
use crate::error::ensure;
use crate::linalg::Precision;
use crate::linalg::tiles::TILE;
use crate::model::{Model, Stack, in_order};
use crate::network::{Learner, Pass, State, Weights};
use crate::nmf::Fit;
use crate::random::{Random, seeded};
use crate::{EarlyStop, Progress, Result, Step};

/// A batch is this many shards of this many frames.
const SHARDS: usize = 4;
const SHARD_FRAMES: usize = 8 * FRAMES;
const LEARNING_RATE: f32 = 1.5e-3;
/// Steps between checkpoints, besides the one made on cancelling.
const CHECKPOINT_STEPS: usize = 1000;

/// How long a refiner trains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// A fifth of the usual work.
    Quick,
    /// Some minutes on two cores.
    #[default]
    Normal,
    /// Up to eight times the usual work, on a wider network.
    Long,
}

impl std::fmt::Display for Effort {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a refiner is trained.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Refining {
    /// How long it trains.
    pub effort: Effort,
    /// Steps of training, in place of the number that the effort gives.
    pub steps: Option<usize>,
    /// Sees no future frames, for live use.
    pub causal: bool,
    /// Seeds every random choice.
    pub seed: u64,
    /// A file in which training keeps its state when cancelled, and from which the same training resumes.
    pub checkpoint: Option<PathBuf>,
    /// Ends the training early, with a refiner that can be used.
    pub early_stop: EarlyStop,
}

impl Refining {
    pub(super) fn total_steps(&self) -> usize {
        self.steps.unwrap_or(match self.effort {
            Effort::Quick => 700,
            Effort::Normal => 3500,
            Effort::Long => 16_000,
        })
    }
}

/// A fixed share of each batch, with its own seed, so that the number of threads changes nothing.
struct Shard<'a> {
    mixer: Mixer<'a>,
    amplitudes: Array2<f32>,
    gains: Vec<f32>,
    targets: Targets,
    fit: Fit,
    pass: Pass,
}

/// A refiner that has no forecast yet, and sound to make one from.
pub(crate) struct Trained {
    pub refiner: Refiner,
    /// For each source, in the refiner's order.
    pub trials: Vec<Trial>,
    /// Their sample rate.
    pub rate: u32,
}

/// Trains a refiner on mixtures of the models' own examples.
pub(crate) fn train(models: &[Model], refining: &Refining, progress: Progress<'_>) -> Result<Trained> {
    let ordered = in_order(models)?;
    ensure!(models.len() > 1, "a refiner tells sources apart, so it needs two models or more");
    let steps = refining.total_steps();
    ensure!((1..=1_000_000).contains(&steps), OverLimit => "{steps} steps is outside the limits of 1 to 1000000");
    let stack = Stack::new(&ordered, u32::MAX);
    let shape = Shape {
        sources: models.len(),
        bands: stack.bands.len(),
        atoms: stack.atoms,
        // The network makes up for a rough fit.
        iterations: 5,
        width: if refining.effort == Effort::Long { 256 } else { 192 },
        dilations: [1, 2, 4, 1].map(|dilation| dilation * STRIDE).into(),
        causal: refining.causal,
    };
    let info = RefinerInfo::new(&ordered, refining);
    progress.report("refining", 0, steps as u64)?;
    let material = Material::new(&ordered, &stack.bands, steps * SHARDS * SHARD_FRAMES, refining.seed)?;
    let checkpoint = refining.checkpoint.as_deref();
    let resumed = checkpoint.and_then(|path| open_checkpoint(path, &info, &shape));
    let mut state = resumed.unwrap_or_else(|| State::initial(&shape.architecture(), refining.seed));
    let save = |state: &State| checkpoint.map_or(Ok(()), |path: &Path| save_checkpoint(path, state, &info, &shape));
    // On one of the pool's own threads, since a step would otherwise hand over to it and wait several times.
    rayon::scope(|_| descend(&mut state, &shape, &stack, &material, refining, progress, save))?;

    let info = RefinerInfo { steps: state.step, ..info };
    let trials = material.sources.into_iter().map(|source| source.pool.trial).collect();
    Ok(Trained { refiner: Refiner { info, shape, weights: state.weights }, trials, rate: material.rate })
}

fn descend(
    state: &mut State,
    shape: &Shape,
    stack: &Stack,
    material: &Material,
    refining: &Refining,
    progress: Progress<'_>,
    save: impl Fn(&State) -> Result<()>,
) -> Result<()> {
    let steps = refining.total_steps();
    let mut architecture = shape.architecture();
    architecture.dilations.iter_mut().for_each(|dilation| *dilation /= STRIDE);
    let shard = |_| Shard {
        mixer: Mixer::new(material),
        amplitudes: Array2::zeros((SHARD_FRAMES, shape.bands)),
        gains: vec![0.0; SHARD_FRAMES],
        targets: Targets::new(SHARD_FRAMES, shape),
        fit: stack.dictionary.room(TILE),
        pass: Pass::new(&architecture, SHARD_FRAMES / FRAMES, FRAMES, Precision::Fast),
    };
    let mut shards: Vec<Shard<'_>> = (0..SHARDS).map(shard).collect();
    let mut learner = Learner::new(&architecture, &state.weights, Precision::Fast);
    let (mut masked, mut unmasked) = (0.0, 0.0);
    while state.step < steps && !refining.early_stop.is_requested() {
        // Telling the sources apart is learned slowly, and faster on clean mixtures. Rooms and noise are learned quickly.
        let augmentation = (5.0 * (state.step as f64 / steps as f64 - 0.3)).clamp(0.0, 1.0);
        let run = |(index, shard): (usize, &mut Shard<'_>)| {
            let mut random = seeded(refining.seed, (state.step * SHARDS + index) as u64);
            shard.prepare(&mut random, augmentation, stack, shape.iterations);
            shard.learn(&learner)
        };
        let errors: Vec<Errors> = shards.par_iter_mut().enumerate().map(run).collect();
        ensure!(errors.iter().all(|errors| errors.loss.is_finite()), Diverged => "the loss is not finite at step {}", state.step);
        let gradients: Vec<&Weights> = shards.iter().map(|shard| &shard.pass.gradient).collect();
        state.descend(&gradients, LEARNING_RATE, steps);
        learner.set(&state.weights);

        masked = 0.97 * masked + errors.iter().map(|errors| errors.masked).sum::<f32>();
        unmasked = 0.97 * unmasked + errors.iter().map(|errors| errors.unmasked).sum::<f32>();
        let score = Some(10.0 * (unmasked / masked).log10());
        let going = progress.send(Step { stage: "refining", done: state.step as u64, total: steps as u64, score });
        let checkpoint = going.is_err() || (state.step.is_multiple_of(CHECKPOINT_STEPS) && state.step < steps);
        if checkpoint || state.step == steps {
            ensure!(state.weights.is_finite(), Diverged => "the weights are not finite at step {}", state.step);
        }
        if checkpoint {
            save(state)?;
        }
        going?;
    }
    Ok(())
}

impl Shard<'_> {
    /// Sets the gradient on the mixtures that were prepared.
    fn learn(&mut self, learner: &Learner) -> Errors {
        self.pass.forward(&learner.net);
        let errors = loss::gradient(&self.targets, FRAMES, self.pass.scores.view_mut());
        self.pass.backward(learner);
        errors
    }

    /// Draws mixtures, and puts them through the dictionaries as the separator would.
    fn prepare(&mut self, random: &mut Random, augmentation: f64, stack: &Stack, iterations: usize) {
        let Self { amplitudes, gains, targets, fit, pass, .. } = self;
        self.mixer.fill(random, augmentation, &mut Batch { amplitudes, gains, targets });
        for (gains, start) in gains.chunks(TILE).zip((0..).step_by(TILE)) {
            let rows = s![start..start + gains.len(), ..];
            stack.dictionary.fit(amplitudes.slice(rows), None, iterations, fit);
            let (scores, features) = (pass.prior.slice_mut(rows), pass.features.slice_mut(rows));
            write_features(stack, fit, amplitudes.slice(rows), gains, scores, features);
        }
    }
}
