//! The stage that fits the stacked dictionaries to each frame, and scores each source in each band.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::linalg::tiles::{TILE, Tiles, Workers};
use separate_math::network::DelayLine;
use separate_math::nmf::Fit;
use separate_simd::{math, vectorized};

use super::background::Role;
use super::layout::Layout;
use super::stems::Misfit;
use super::tracking::Tracking;
use crate::model::Stack;
use crate::refiner::{self, Frames, Refiner};

pub(super) struct Fitting {
    /// The logarithm of each source's estimate, one source after another along a row. Only differences count.
    /// Before them comes room for the weights of the refiner's filter.
    pub scores: DelayLine,
    /// The share of each band that is not background.
    pub foreground: DelayLine,
    /// The refiner's input.
    pub features: Array2<f32>,
    first_score: usize,
    /// The two parts of a [`Misfit`].
    misfits: DelayLine,
    fitter: Fitter,
    workers: Workers<Fit>,
}

/// What the threads share.
struct Fitter {
    stack: Stack,
    iterations: usize,
    role: Option<Role>,
    refined: bool,
    /// Whether a refiner is shown the fit.
    shows_fit: bool,
}

/// One tile's rows of all that the stage writes.
struct Outputs<'a> {
    frames: Range<usize>,
    scores: ArrayViewMut2<'a, f32>,
    foreground: ArrayViewMut2<'a, f32>,
    features: ArrayViewMut2<'a, f32>,
    misfits: ArrayViewMut2<'a, f32>,
}

impl Fitting {
    /// A refiner brings its own number of `iterations`.
    pub(super) fn new(
        layout: &Layout,
        stack: Stack,
        refiner: Option<&Refiner>,
        iterations: usize,
        role: Option<Role>,
    ) -> Self {
        let (capacity, shape) = (layout.capacity(), refiner.map(Refiner::shape));
        let delay_line = |width: usize| DelayLine::new(layout.look_ahead, capacity.frames, width);
        let iterations = shape.map_or(iterations, |shape| shape.iterations);
        Self {
            scores: delay_line(layout.filter.weights() + layout.sources * layout.bands.len()),
            foreground: delay_line(layout.bands.len()),
            features: Array2::zeros((capacity.frames, shape.map_or(1, |shape| shape.architecture().inputs))),
            first_score: layout.filter.weights(),
            misfits: delay_line(2),
            workers: Workers::new(capacity.threads, || stack.dictionary.room(TILE.min(capacity.frames))),
            fitter: Fitter {
                stack,
                iterations,
                role,
                refined: refiner.is_some(),
                shows_fit: shape.is_some_and(|shape| shape.sees_fit()),
            },
        }
    }

    /// Frames that are not needed get zeros throughout.
    pub(super) fn run(
        &mut self,
        fresh: Frames<'_>,
        tracking: &Tracking,
        is_needed: impl Fn(&Range<usize>) -> bool + Sync,
    ) {
        let frames = fresh.gains.len();
        let mut foreground = Tiles::new(self.foreground.fresh_mut(frames));
        let mut features = Tiles::new(self.features.slice_mut(s![..frames, ..]));
        let mut misfits = Tiles::new(self.misfits.fresh_mut(frames));
        let tiles =
            Tiles::new(self.scores.fresh_mut(frames).slice_move(s![.., self.first_score..])).map_while(|scores| {
                Some(Outputs {
                    frames: scores.frames,
                    scores: scores.rows,
                    foreground: foreground.next()?.rows,
                    features: features.next()?.rows,
                    misfits: misfits.next()?.rows,
                })
            });
        self.workers.run(tiles, |fit, mut outputs| {
            if is_needed(&outputs.frames) {
                return self.fitter.fit(fresh, tracking, fit, outputs);
            }
            outputs.scores.fill(0.0);
            outputs.features.fill(0.0);
            outputs.misfits.fill(0.0);
        });
    }

    /// The misfit of a delayed frame.
    pub(super) fn misfit(&self, frame: usize) -> Misfit {
        let parts = row(self.misfits.delayed(), frame);
        Misfit { weight: parts[0], value: parts[1] }
    }

    pub(super) fn advance(&mut self, frames: usize) {
        self.scores.advance(frames);
        self.foreground.advance(frames);
        self.misfits.advance(frames);
    }

    pub(super) fn clear(&mut self) {
        self.scores.clear();
        self.foreground.clear();
        self.misfits.clear();
    }
}

impl Fitter {
    fn fit(&self, fresh: Frames<'_>, tracking: &Tracking, fit: &mut Fit, mut out: Outputs<'_>) {
        let (rows, dictionary) = (s![out.frames.clone(), ..], &self.stack.dictionary);
        let amplitudes = fresh.amplitudes.slice(rows);
        let floor = (self.role == Some(Role::UnknownNoise)).then(|| tracking.noise.slice(rows));
        // Every update leaves silence as it is.
        let iterations = if amplitudes.iter().any(|amplitude| *amplitude > 0.0) { self.iterations } else { 0 };
        dictionary.fit(amplitudes, floor, iterations, fit);
        dictionary.measure(fit);
        for frame in 0..out.frames.len() {
            row_mut(out.misfits.view_mut(), frame).copy_from_slice(&[fit.mean(frame), fit.misfit(frame)]);
        }

        if self.role.is_some() {
            out.foreground.assign(&tracking.foreground.slice(rows));
        }
        if floor.is_some() || !self.refined {
            self.stack.parts(fit, out.scores.view_mut());
        }
        if floor.is_some() {
            weigh_floor(fit, out.scores.view(), out.foreground);
        }
        if !self.refined {
            return take_logs(fit, out.scores);
        }

        let (gains, low_bins) = (&fresh.gains[out.frames], fresh.low_bins.slice(rows));
        let frames = Frames { amplitudes, gains, low_bins, channels: fresh.channels };
        refiner::write_spectrum(frames, out.features.view_mut());
        if self.shows_fit {
            if floor.is_some() {
                // The refiner learned from fits without the floor.
                dictionary.fit(amplitudes, None, iterations, fit);
            }
            refiner::write_fit(&self.stack, fit, gains, out.scores, out.features);
        }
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
        let (atom, gain) = fit.background(frame);
        let parts = row(parts, frame);
        for (band, share) in row_mut(foreground.view_mut(), frame).iter_mut().enumerate() {
            let known: f32 = parts[band..].iter().step_by(atom.len()).sum();
            let noise = gain * atom[band];
            let by_fit = known * known / (known * known + noise * noise + 1e-20);
            // A geometric mean, in which the fit counts three times as much.
            *share = ((*share * by_fit).sqrt() * by_fit).sqrt();
        }
    }
}
