//! The training loop.

use rayon::prelude::*;
use separate_audio::{Bands, check_delay};
use separate_base::{Progress, Result, Step, ensure};
use separate_math::linalg::tiles::Workers;
use separate_math::network::{BlockKind, Gradient, State, TrainingNet, learning_rate};
use separate_math::random::seeded;
use separate_simd::Precision;

use super::file::{open_checkpoint, save_checkpoint};
use super::loss::Errors;
use super::material::{FRAMES, Material};
use super::pool::Trial;
use super::settings::{Effort, Refining};
use super::shape::Shape;
use super::shard::{EXCERPTS, ShardWorker};
use super::{Refiner, RefinerInfo};
use crate::model::{Model, Stack, in_order};

/// A batch is this many shards, each with its own seed, so that the number of threads changes nothing.
const SHARDS: usize = 16;
const LEARNING_RATE: f32 = 2.5e-3;
/// Steps between checkpoints, besides the one made on cancelling.
const CHECKPOINT_STEPS: usize = 1000;
/// The most steps over which the learning rate falls to zero after an early stop.
const SETTLING_STEPS: usize = 80;
/// The top of the bins whose phase the refiner sees and changes.
const FILTERED_HZ: f32 = 1000.0;
/// The rates that calls are made at.
const CALL_RATES: [u32; 2] = [8000, 16_000];

/// A refiner that has no forecast yet, and sound to make one from.
pub struct Trained {
    pub refiner: Refiner,
    /// For each source, in the refiner's order.
    pub trials: Vec<Trial>,
    /// Their sample rate.
    pub rate: u32,
}

/// Trains a refiner on mixtures of the models' own examples.
pub fn train(models: &[Model], refining: &Refining, progress: Progress<'_>) -> Result<Trained> {
    let ordered = in_order(models)?;
    ensure!(models.len() > 1, "a refiner tells sources apart, so it needs two models or more");
    check_delay(refining.delay_ms)?;
    let (steps, refining) = (refining.total_steps(), &refining.applied_to(models));
    ensure!((1..=1_000_000).contains(&steps), OverLimit => "{steps} steps is outside the limits of 1 to 1000000");

    // A call that was saved at a higher rate has nothing in the higher bands.
    let lowest = ordered.iter().fold(u32::MAX, |rate, model| rate.min(model.info.rate));
    let is_enough = |rate: &u32| *rate < lowest && ordered.iter().all(|model| model.fits_in(*rate));
    let narrowed = CALL_RATES.into_iter().find(is_enough);
    let rate = narrowed.unwrap_or(lowest);
    let stack = Stack::new(&ordered, rate);
    let info = RefinerInfo::new(&ordered, refining);
    progress.report("refining", 0, steps as u64)?;
    let material = Material::new(&ordered, &stack.bands, rate, steps * SHARDS * EXCERPTS * FRAMES, refining)?;
    let shape = Shape { rate: narrowed, ..shape(models.len(), &stack.bands, stack.atoms, material.stride(), refining) };
    let resumed = refining.checkpoint.as_deref().and_then(|path| open_checkpoint(path, &info, &shape));
    let mut state = resumed.unwrap_or_else(|| State::initial(&shape.architecture(), refining.seed));
    let training = Training { shape: &shape, info: &info, stack: &stack, material: &material, refining, progress };
    rayon::scope(|_| training.descend(&mut state))?;

    let info = RefinerInfo { steps: state.step, ..info };
    let trials = material.sources.into_iter().map(|source| source.pool.trial).collect();
    Ok(Trained { refiner: Refiner { info, shape, weights: state.weights }, trials, rate })
}

fn shape(sources: usize, bands: &Bands, atoms: usize, stride: usize, refining: &Refining) -> Shape {
    Shape {
        sources,
        bands: bands.len(),
        atoms,
        // The network makes up for a rough fit.
        iterations: 5,
        width: if refining.effort == Effort::Long { 256 } else { 192 },
        dilations: [1, 2, 4, 1, 2, 1].map(|dilation| dilation * stride).into(),
        causal: refining.causal,
        blocks: BlockKind::Separable,
        filtered: (FILTERED_HZ / bands.hertz(1)).round() as usize,
        rate: None,
    }
}

/// What stays the same from step to step.
struct Training<'a> {
    shape: &'a Shape,
    info: &'a RefinerInfo,
    stack: &'a Stack,
    material: &'a Material,
    refining: &'a Refining,
    progress: Progress<'a>,
}

impl Training<'_> {
    fn descend(&self, state: &mut State) -> Result<()> {
        let mut architecture = self.shape.architecture();
        architecture.dilations.iter_mut().for_each(|dilation| *dilation /= self.material.stride());
        let worker = || ShardWorker::new(self.material, self.stack, self.shape, &architecture);
        let mut workers = Workers::new(rayon::current_num_threads().min(SHARDS), worker);
        let shard = |_| (Gradient::new(&architecture, Precision::Fast), Errors::default());
        let mut shards: Vec<(Gradient, Errors)> = (0..SHARDS).into_par_iter().map(shard).collect();
        let mut learner = TrainingNet::new(&architecture, &state.weights, Precision::Fast);

        let mut schedule = Schedule { steps: self.info.steps, settling: None };
        let (mut separated, mut mixed) = (0.0, 0.0);
        while state.step < schedule.end() {
            let (step, augmentation) = (state.step, schedule.augmentation(state.step));
            workers.run(shards.iter_mut().enumerate(), |worker, (index, (gradient, errors))| {
                worker.prepare(&mut seeded(self.refining.seed, (step * SHARDS + index) as u64), augmentation);
                *errors = worker.learn(&learner, gradient);
            });
            ensure!(shards.iter().all(|shard| shard.1.loss.is_finite()), Diverged => "training failed: the loss is not finite at step {step}");
            let gradients: Vec<&Gradient> = shards.iter().map(|shard| &shard.0).collect();
            state.descend(&self.shape.architecture(), &gradients, LEARNING_RATE * schedule.learning_rate(step));
            learner.set(&state.weights);

            separated = 0.97 * separated + shards.iter().map(|shard| shard.1.separated).sum::<f32>();
            mixed = 0.97 * mixed + shards.iter().map(|shard| shard.1.mixed).sum::<f32>();
            if self.refining.early_stop.is_requested() {
                schedule.settle(state.step);
            }
            self.report(state, schedule.end(), 10.0 * (mixed / separated).log10())?;
        }
        Ok(())
    }

    /// Reports a step, and makes a checkpoint if one is due or the caller cancels.
    fn report(&self, state: &State, end: usize, score: f32) -> Result<()> {
        let step = Step { stage: "refining", done: state.step as u64, total: end as u64, score: Some(score) };
        let going = self.progress.send(step);
        let is_due = going.is_err() || (state.step.is_multiple_of(CHECKPOINT_STEPS) && state.step < end);
        if is_due || state.step == end {
            ensure!(state.weights.is_finite(), Diverged => "training failed: the weights are not finite at step {}", state.step);
        }
        if let Some(path) = self.refining.checkpoint.as_deref().filter(|_| is_due) {
            save_checkpoint(path, state, self.info, self.shape)?;
        }
        going
    }
}

/// What changes with the step.
struct Schedule {
    steps: usize,
    /// The last steps of a training that was stopped early. Weights are noisy until the learning rate has fallen.
    settling: Option<std::ops::Range<usize>>,
}

impl Schedule {
    fn end(&self) -> usize {
        self.settling.as_ref().map_or(self.steps, |settling| settling.end)
    }

    /// Brings the end forward, the first time that it is called.
    fn settle(&mut self, step: usize) {
        self.settling.get_or_insert(step..self.steps.min(step + SETTLING_STEPS.min(step)));
    }

    fn learning_rate(&self, step: usize) -> f32 {
        match &self.settling {
            Some(settling) => {
                learning_rate(settling.start, self.steps) * (settling.end - step) as f32 / settling.len() as f32
            }
            None => learning_rate(step, self.steps),
        }
    }

    /// Telling the sources apart is learned slowly, and faster on clean mixtures. Rooms and noise are learned quickly.
    fn augmentation(&self, step: usize) -> f64 {
        (5.0 * (step as f64 / self.steps as f64 - 0.3)).clamp(0.0, 1.0)
    }
}
