//! The training loop.

use rayon::prelude::*;
use separate_audio::{Bands, check_delay};
use separate_base::{Progress, Result, Step, ensure};
use separate_math::linalg::tiles::Workers;
use separate_math::network::{Gradient, State, TrainingNet};
use separate_math::random::seeded;
use separate_simd::Precision;

use super::file::{open_checkpoint, save_checkpoint};
use super::loss::Errors;
use super::material::{FRAMES, Material};
use super::mixer::Round;
use super::schedule::{Schedule, TRIAL_STEPS};
use super::settings::{Effort, Refining};
use super::shape::{BlockKind, Shape};
use super::shard::{ShardWorker, excerpts};
use super::{Refiner, RefinerInfo};
use crate::model::{Model, Stack, in_order};

/// The shards of a trial on what was kept out. They are the same each time.
const TRIAL_SHARDS: usize = 32;
/// Steps between checkpoints, besides the one made on cancelling.
const CHECKPOINT_STEPS: usize = 1000;
/// The rates that calls are made at.
const CALL_RATES: [u32; 2] = [8000, 16_000];
/// Above this rate, talk has too little sound to be worth the work.
const TALK_RATE: u32 = 16_000;

/// A refiner that has no forecast yet, and sound to make one from.
pub struct Trained {
    pub refiner: Refiner,
    /// For each source, in the refiner's order.
    pub trials: Vec<Vec<f32>>,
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
    let is_enough = |rate: u32| {
        (refining.purpose.is_talk() && rate >= TALK_RATE) || ordered.iter().all(|model| model.fits_in(rate))
    };
    let narrowed = CALL_RATES.into_iter().find(|rate| *rate < lowest && is_enough(*rate));
    let rate = narrowed.unwrap_or(lowest);
    let stack = Stack::new(&ordered, rate);
    let info = RefinerInfo::new(&ordered, refining);
    progress.report("refining", 0, steps as u64)?;
    let frames = steps * shards(refining) * excerpts(refining.purpose) * FRAMES;
    let material = Material::new(&ordered, &stack.bands, rate, frames, refining)?;
    let shape = Shape { rate: narrowed, ..shape(models.len(), &stack.bands, stack.atoms, material.stride(), refining) };
    let resumed = refining.checkpoint.as_deref().and_then(|path| open_checkpoint(path, &info, &shape));
    let mut state = resumed.unwrap_or_else(|| State::initial(&shape.architecture(), refining.seed));
    let training = Training { shape: &shape, info: &info, stack: &stack, material: &material, refining, progress };
    rayon::scope(|_| training.descend(&mut state))?;

    let info = RefinerInfo { steps: state.step, optimistic: !material.has_held_out(), ..info };
    let trials = material.sources.iter().map(|source| source.trial(rate)).collect();
    Ok(Trained { refiner: Refiner { info, shape, weights: state.weights }, trials, rate })
}

fn shape(sources: usize, bands: &Bands, atoms: usize, stride: usize, refining: &Refining) -> Shape {
    let is_long = refining.effort == Effort::Long;
    let (blocks, width, dilations, filtered_hz) = if refining.purpose.is_talk() {
        (BlockKind::Patches, if is_long { 48 } else { 32 }, vec![1, 2, 2, 2], 4000.0)
    } else {
        (BlockKind::Separable, if is_long { 256 } else { 192 }, vec![1, 2, 4, 1, 2, 1], 1000.0)
    };
    Shape {
        sources,
        bands: bands.len(),
        atoms,
        // The network makes up for a rough fit.
        iterations: 5,
        width,
        dilations: dilations.into_iter().map(|dilation| dilation * stride).collect(),
        causal: refining.causal,
        blocks,
        filtered: ((filtered_hz / bands.hertz(1)).round() as usize).min(bands.len() - 1),
        rate: None,
    }
}

/// The shards in a batch. Each has its own seed, so that the number of threads changes nothing.
fn shards(refining: &Refining) -> usize {
    if refining.purpose.is_talk() && refining.effort == Effort::Quick { 8 } else { 16 }
}

/// The peak of the learning rate.
fn learning_rate(refining: &Refining) -> f32 {
    if refining.purpose.is_talk() { 0.01 } else { 0.0025 }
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
        let dilations = self.shape.dilations.iter().map(|dilation| dilation / self.material.stride()).collect();
        let (architecture, count) = (Shape { dilations, ..self.shape.clone() }.architecture(), shards(self.refining));
        let worker = || ShardWorker::new(self.material, self.stack, self.shape, &architecture);
        let mut workers = Workers::new(rayon::current_num_threads().min(count), worker);
        let shard = |_| (Gradient::new(&architecture, Precision::Fast), Errors::default());
        let mut shards: Vec<(Gradient, Errors)> = (0..count).into_par_iter().map(shard).collect();
        let mut learner = TrainingNet::new(&architecture, &state.weights, Precision::Fast);

        let mut schedule = Schedule::new(self.info.steps);
        let (mut separated, mut mixed) = (0.0, 0.0);
        while state.step < schedule.end() {
            let (step, round) = (state.step, Round::Training { augmentation: schedule.augmentation(state.step) });
            workers.run(shards.iter_mut().enumerate(), |worker, (index, (gradient, errors))| {
                worker.prepare(&mut seeded(self.refining.seed, (step * count + index) as u64), round);
                *errors = worker.separate(&learner);
                worker.learn(&learner, gradient);
            });
            ensure!(shards.iter().all(|shard| shard.1.loss.is_finite()), Diverged => "training failed: the loss is not finite at step {step}");
            let gradients: Vec<&Gradient> = shards.iter().map(|shard| &shard.0).collect();
            state.descend(&architecture, &gradients, learning_rate(self.refining) * schedule.learning_rate(step));
            learner.set(&state.weights);

            if self.refining.while_gaining && self.material.has_held_out() && state.step.is_multiple_of(TRIAL_STEPS) {
                schedule.judge(state.step, self.trial(&mut workers, &learner));
            }
            separated = 0.97 * separated + shards.iter().map(|shard| shard.1.separated).sum::<f32>();
            mixed = 0.97 * mixed + shards.iter().map(|shard| shard.1.mixed).sum::<f32>();
            if self.refining.early_stop.is_requested() {
                schedule.settle(state.step);
            }
            self.report(state, schedule.end(), 10.0 * (mixed / separated).log10())?;
        }
        Ok(())
    }

    /// The loss on mixtures of what was kept out.
    fn trial(&self, workers: &mut Workers<ShardWorker<'_>>, learner: &TrainingNet) -> f32 {
        let mut losses = [0.0; TRIAL_SHARDS];
        workers.run(losses.iter_mut().enumerate(), |worker, (index, loss)| {
            worker.prepare(&mut seeded(self.refining.seed, index as u64), Round::Trial);
            *loss = worker.separate(learner).loss;
        });
        losses.iter().sum()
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
