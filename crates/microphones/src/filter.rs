//! The paths from the other people's microphones to one person's, in one band, and how they follow a change.
//!
//! Each bin of a path is a filter along the frames. A Kalman filter with a diagonal covariance learns it, and so takes
//! large steps while the person is silent, and hardly any while they talk.

use crate::band::{Band, Lanes};
use crate::bleed::Bleed;

/// The taps that look at later frames. Windows overlap, so even a path with no delay needs them.
const AHEAD: usize = 2;
/// The share of a bleed's power that is expected in the direct tap, and its fall with each tap before and after that.
const DIRECT: f32 = 0.3;
const FALL_BEFORE: f32 = 0.3;
const FALL_AFTER: f32 = 0.7;
/// The share of a tap's power by which it may change in a frame. More follows movement faster, and settles less well.
const DRIFT: f32 = 1e-3;
/// A tap that is empty may change as if it had this share of its expected power.
const LEAST_POWER: f32 = 0.01;

#[derive(Clone, Copy)]
struct Tap {
    weight: Band,
    variance: Lanes,
    /// The variance before anything is known.
    prior: f32,
}

pub(super) struct Filter {
    /// The taps of each path, from the latest frame back.
    paths: Vec<Vec<Tap>>,
}

impl Filter {
    pub fn new(bleeds: &[Bleed], taps: usize) -> Self {
        let tap = |bleed: &Bleed, tap: usize| {
            let fall = if tap < AHEAD { FALL_BEFORE } else { FALL_AFTER };
            let prior = bleed.ratio * DIRECT * fall.powi(tap.abs_diff(AHEAD) as i32);
            Tap { weight: Band::default(), variance: Lanes::all(prior), prior }
        };
        Self { paths: bleeds.iter().map(|bleed| (0..taps).map(|index| tap(bleed, index)).collect()).collect() }
    }

    /// What is `heard` in a frame, less the `voices` of the others. It then learns from that, as far as the power of
    /// the microphone's `own` person allows.
    #[inline(always)]
    pub fn cancel(&mut self, frame: usize, heard: Band, voices: &[&[Band]], own: Lanes) -> Band {
        if heard.is_off() {
            return heard;
        }
        let seen = voices[0].len().min(frame + AHEAD + 1);
        let (mut left, mut unsure, past_end) = (heard, Lanes::default(), frame + AHEAD + 1 - seen);
        for (path, voice) in self.paths.iter().zip(voices) {
            for (tap, voice) in path[past_end..].iter().zip(voice[..seen].iter().rev()) {
                left = left.minus(tap.weight.times(*voice));
                unsure = unsure + tap.variance * voice.dot(*voice);
            }
        }
        // Neighbouring taps see much the same, which the diagonal leaves out. So each is trusted with half its step.
        let trust = Lanes::all(1.0) / (unsure * 2.0 + own + left.power().blurred() * 0.5);
        for (path, voice) in self.paths.iter_mut().zip(voices) {
            for (tap, voice) in path[past_end..].iter_mut().zip(voice[..seen].iter().rev()) {
                let (voice, step, prior) = (*voice, tap.variance * trust, tap.prior);
                let weight = tap.weight.plus(left.times_conjugate(voice).scaled(step));
                let learned = tap.variance * (step * voice.dot(voice));
                let drift = (weight.dot(weight) + LEAST_POWER * prior) * DRIFT;
                (tap.weight, tap.variance) = (weight, (tap.variance - learned + drift).min(Lanes::all(prior)));
            }
        }
        left
    }
}
