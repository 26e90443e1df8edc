//! Frames of amplitudes in, masks out.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::background::{Background, Role};
use super::crew::{Capacity, Crew, TILE, tiles};
use super::guide::Guide;
use super::level::Level;
use super::refiner::{Refiner, Stream, describe};
use super::rows::{row, row_mut};
use super::stack::Stack;
use super::tape::Tape;
use super::{Settings, mask};
use crate::linalg::{math, vectorized};
use crate::model::Model;
use crate::nmf::Fit;

/// How loud a frame is, and how badly the models fit it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Misfit {
    pub weight: f32,
    pub value: f32,
}

pub(super) struct Masker {
    pub stack: Stack,
    /// Frames by which the masks lag.
    pub delay: usize,
    pub amplitudes: Tape,
    /// A frame's masks, one stem after another. Until the last step they hold the known sources' scores.
    pub masks: Tape,
    /// The two parts of a [`Misfit`].
    pub misfits: Tape,
    foreground: Tape,
    noise: Array2<f32>,
    gains: Vec<f32>,
    /// The refiner's input.
    features: Array2<f32>,
    level: Level,
    background: Option<Background>,
    refiner: Option<Stream>,
    guide: Guide,
    iterations: usize,
    exponent: f32,
    strength: f32,
    fitters: Crew<Fit>,
    shapers: Crew<Vec<f32>>,
}

impl Masker {
    pub(super) fn new(
        models: &[&Model],
        stack: Stack,
        refiner: Option<&Refiner>,
        guide: Guide,
        settings: &Settings,
        capacity: Capacity,
    ) -> Self {
        let (bands, Capacity { frames, threads }) = (stack.bands.len(), capacity);
        let delay = refiner.map_or(0, |refiner| refiner.shape().look_ahead());
        let tape = |width: usize| Tape::new(delay, frames, width);
        Self {
            delay,
            amplitudes: tape(bands),
            masks: tape((models.len() + usize::from(settings.rest)) * bands),
            misfits: tape(2),
            foreground: tape(bands),
            noise: Array2::zeros((frames, bands)),
            gains: vec![0.0; frames],
            features: Array2::zeros((frames, refiner.map_or(1, |refiner| refiner.shape().inputs()))),
            level: Level::new(models[0].info.training.window_ms),
            background: Role::of(models, settings.rest).map(|role| Background::new(role, models, &stack.bands)),
            refiner: refiner.map(|refiner| Stream::new(refiner, capacity)),
            guide,
            iterations: refiner.map_or(settings.iterations, |refiner| refiner.shape().iterations),
            exponent: if refiner.is_some() { 1.0 } else { settings.exponent },
            strength: settings.strength.power(),
            fitters: Crew::new(threads, || stack.dictionary.room(TILE.min(frames))),
            shapers: Crew::new(threads, || vec![0.0; bands]),
            stack,
        }
    }

    /// Turns the fresh amplitudes into the delayed masks. `time` gives a delayed frame's time in seconds.
    pub(super) fn run(&mut self, frames: usize, time: impl Fn(usize) -> f64 + Sync) {
        self.follow(frames);
        self.fit(frames);
        if let Some(refiner) = &mut self.refiner {
            let known = self.stack.sources() * self.stack.bands.len();
            refiner.run(self.features.slice(s![..frames, ..]), self.masks.delayed(frames).slice_mut(s![.., ..known]));
        }
        self.shape(frames, time);
    }

    pub(super) fn advance(&mut self, frames: usize) {
        self.tapes().into_iter().for_each(|tape| tape.advance(frames));
    }

    pub(super) fn clear(&mut self) {
        self.tapes().into_iter().for_each(Tape::clear);
        self.level.restart(0, 0.0);
        self.background.iter_mut().for_each(Background::clear);
        self.refiner.iter_mut().for_each(Stream::clear);
    }

    fn tapes(&mut self) -> [&mut Tape; 4] {
        [&mut self.amplitudes, &mut self.masks, &mut self.misfits, &mut self.foreground]
    }

    /// The steps in which a frame depends on the one before.
    fn follow(&mut self, frames: usize) {
        let (amplitudes, mut foreground) = (self.amplitudes.fresh(frames), self.foreground.fresh(frames));
        vectorized(
            #[inline(always)]
            || {
                for frame in 0..frames {
                    let amplitudes = row(amplitudes.view(), frame);
                    self.gains[frame] = self.level.gain(amplitudes);
                    if let Some(background) = &mut self.background {
                        let noise = row_mut(self.noise.view_mut(), frame);
                        background.follow(amplitudes, noise, row_mut(foreground.view_mut(), frame));
                    }
                }
            },
        );
    }

    fn fit(&mut self, frames: usize) {
        let Self { stack, iterations, noise, gains, .. } = self;
        let (amplitudes, refined) = (self.amplitudes.fresh(frames), self.refiner.is_some());
        let with_floor = self.background.as_ref().is_some_and(|background| background.role == Role::UnknownNoise);
        let outputs = tiles(self.masks.fresh(frames).slice_move(s![.., ..stack.sources() * stack.bands.len()]))
            .zip(tiles(self.foreground.fresh(frames)))
            .zip(tiles(self.misfits.fresh(frames)).zip(tiles(self.features.slice_mut(s![..frames, ..]))));
        self.fitters.run(outputs.enumerate(), |fit, (tile, ((mut scores, foreground), (mut misfits, features)))| {
            let range = tile * TILE..tile * TILE + scores.nrows();
            let (amplitudes, noise) = (amplitudes.slice(s![range.clone(), ..]), noise.slice(s![range.clone(), ..]));
            // Every update leaves silence as it is.
            let iterations = if amplitudes.iter().any(|amplitude| *amplitude > 0.0) { *iterations } else { 0 };
            stack.dictionary.fit(amplitudes, with_floor.then_some(noise), iterations, fit);
            stack.dictionary.measure(fit);
            stack.parts(fit, scores.view_mut());
            for frame in 0..range.len() {
                row_mut(misfits.view_mut(), frame).copy_from_slice(&[fit.mean(frame), fit.misfit(frame)]);
            }
            if with_floor {
                weigh_floor(fit, scores.view(), foreground);
            }
            if !refined {
                return take_logs(fit, scores);
            }
            if with_floor {
                // The refiner learned from fits without the floor.
                stack.dictionary.fit(amplitudes, None, iterations, fit);
                stack.parts(fit, scores.view_mut());
            }
            describe(amplitudes, &gains[range], fit, scores, features);
        });
    }

    fn shape(&mut self, frames: usize, time: impl Fn(usize) -> f64 + Sync) {
        let (bands, known) = (self.stack.bands.len(), self.stack.sources());
        let (role, foreground) = (self.background.as_ref().map(|background| background.role), self.foreground.all());
        self.shapers.run(tiles(self.masks.delayed(frames)).enumerate(), |scratch, (tile, mut masks)| {
            vectorized(
                #[inline(always)]
                || {
                    for (index, frame) in (0..masks.nrows()).zip(tile * TILE..) {
                        let masks = row_mut(masks.view_mut(), index);
                        mask::softmax(&mut masks[..known * bands], self.exponent * self.strength, scratch);
                        // Noise that was asked to go to the rest goes there under a guide too.
                        let guided = self.guide.at(time(frame));
                        let before_rest = guided.filter(|(stem, _)| *stem < known && masks.len() > known * bands);
                        if let Some((stem, hold)) = before_rest {
                            mask::hand_over(&mut masks[..known * bands], bands, stem, hold);
                        }
                        if let Some(role) = role {
                            mask::share_background(masks, role, row(foreground, frame), self.strength, scratch);
                        }
                        if let (Some((stem, hold)), None) = (guided, before_rest) {
                            mask::hand_over(masks, bands, stem, hold);
                        }
                    }
                },
            );
        });
    }
}

/// Turns the sources' parts into scores. A silent frame favours none.
fn take_logs(fit: &Fit, mut parts: ArrayViewMut2<'_, f32>) {
    vectorized(
        #[inline(always)]
        || {
            for frame in 0..parts.nrows() {
                let audible = f32::from(fit.mean(frame) > 0.0);
                for part in row_mut(parts.view_mut(), frame) {
                    *part = math::ln(*part * audible + 1e-9);
                }
            }
        },
    );
}

/// Joins the foreground's share by the floor alone with its share by the fit, in which the floor was one more atom.
fn weigh_floor(fit: &Fit, parts: ArrayView2<'_, f32>, mut foreground: ArrayViewMut2<'_, f32>) {
    for frame in (0..parts.nrows()).filter(|frame| fit.mean(*frame) > 0.0) {
        let ((atom, gain), parts) = (fit.background(frame), row(parts, frame));
        for (band, share) in row_mut(foreground.view_mut(), frame).iter_mut().enumerate() {
            let (known, noise) = (parts[band..].iter().step_by(atom.len()).sum::<f32>(), gain * atom[band]);
            let by_fit = known * known / (known * known + noise * noise + 1e-20);
            // A geometric mean, in which the fit counts three times as much.
            *share = ((*share * by_fit).sqrt() * by_fit).sqrt();
        }
    }
}
