//! What changes in the course of a training, and when it ends.

use std::ops::Range;

use separate_math::network::learning_rate;

/// The most steps over which the learning rate falls to zero after an early stop.
const SETTLING_STEPS: usize = 80;
/// Steps between trials on what was kept out.
pub(super) const TRIAL_STEPS: usize = 50;
/// The trials that are averaged, since each strays by more than a few steps gain.
const TRIALS_AVERAGED: usize = 4;

pub(super) struct Schedule {
    steps: usize,
    /// The last steps of a training that was stopped early. Weights are noisy until the learning rate has fallen.
    settling: Option<Range<usize>>,
    trial_losses: Vec<f32>,
}

impl Schedule {
    pub fn new(steps: usize) -> Self {
        Self { steps, settling: None, trial_losses: Vec::new() }
    }

    pub fn end(&self) -> usize {
        self.settling.as_ref().map_or(self.steps, |settling| settling.end)
    }

    /// Brings the end forward, the first time that it is called.
    pub fn settle(&mut self, step: usize) {
        self.settling.get_or_insert(step..self.steps.min(step + SETTLING_STEPS.min(step)));
    }

    /// Takes the `loss` of a trial, and settles if the last few were no better than the few before them.
    pub fn judge(&mut self, step: usize, loss: f32) {
        self.trial_losses.push(loss);
        let mut sums = self.trial_losses.rchunks_exact(TRIALS_AVERAGED).map(|losses| losses.iter().sum::<f32>());
        if sums.next().zip(sums.next()).is_some_and(|(latest, before)| latest >= before) {
            self.settle(step);
        }
    }

    pub fn learning_rate(&self, step: usize) -> f32 {
        match &self.settling {
            Some(settling) => {
                learning_rate(settling.start, self.steps) * (settling.end - step) as f32 / settling.len() as f32
            }
            None => learning_rate(step, self.steps),
        }
    }

    /// Telling the sources apart is learned slowly, and faster on clean mixtures. Rooms and noise are learned quickly.
    pub fn augmentation(&self, step: usize) -> f64 {
        (5.0 * (step as f64 / self.steps as f64 - 0.3)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end(loss: impl Fn(usize) -> f32) -> usize {
        let mut schedule = Schedule::new(2000);
        (1..=40).for_each(|trial| schedule.judge(trial * TRIAL_STEPS, loss(trial)));
        schedule.end()
    }

    #[test]
    fn training_ends_soon_after_the_trials_stop_improving_and_not_for_one_bad_trial() {
        assert_eq!(end(|trial| -(trial as f32) + if trial == 12 { 5.0 } else { 0.0 }), 2000);
        assert_eq!(end(|trial| -(trial.min(10) as f32)), 17 * TRIAL_STEPS + SETTLING_STEPS);
    }
}
