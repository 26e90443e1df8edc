//! The third stage: a small network that learns the voices of one recording, and says of each frame who is heard.

mod detections;
mod features;
mod loss;
mod scenes;
mod shares;
mod survey;
mod train;
mod waveform;

use std::fmt;
use std::ops::Range;

use ndarray::{Array2, s};
use num_complex::Complex32;
use rayon::prelude::*;
use separate_audio::Reader;
use separate_base::{Progress, Result, pieces};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::network::{
    Architecture, Excerpts, Gradient, Layer, Pass, Prior, State, Taps, TrainingNet, learning_rate,
};
use separate_math::random::seeded;
use separate_simd::{Precision, vectorized};

use self::loss::Targets;
use self::scenes::{Player, SCENE, Scenes};
use self::survey::Survey;
use crate::spectra::{self, SpectrumReader, decibels};

pub(super) use self::detections::Detections;
pub(super) use self::features::Features;
pub(super) use self::shares::Shares;
pub(super) use self::train::{DetectorTraining, Trained};

/// A batch is this many shards of this many scenes, each shard with its own seed, whatever the number of threads.
const SHARDS: usize = 4;
const SHARD_SCENES: usize = 3;
const WIDTH: usize = 64;
const LEARNING_RATE: f32 = 0.016;
/// The frames that are listened to in one job, and the jobs that are read at a time.
const STRETCH: usize = 480;
const BATCH: usize = 16;

pub struct Detector {
    pub features: Features,
    pub speakers: usize,
    pub learner: TrainingNet,
    pub state: State,
    seed: u64,
}

impl fmt::Debug for Detector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Detector").field("speakers", &self.speakers).finish_non_exhaustive()
    }
}

struct Shard {
    player: Player,
    pass: Pass,
    gradient: Gradient,
    targets: Targets,
}

impl Detector {
    pub fn new(features: Features, speakers: usize, seed: u64) -> Self {
        let scores = speakers * (1 + features.zones());
        let architecture = Architecture::new(
            features.bands(),
            vec![Layer::affine(features.bands(), WIDTH), Layer::Rectify],
            [1, 3].map(|dilation| Layer::dense_block(WIDTH, Taps::new(dilation, false))).into(),
            vec![Layer::affine(WIDTH, scores)],
            Prior { scores, unguided: 0, trusts: scores },
        );
        let state = State::initial(&architecture, seed);
        // Coarser rounding would give some words to one person on one processor, and to another on the next.
        let learner = TrainingNet::new(&architecture, &state.weights, Precision::Full);
        Self { features, speakers, learner, state, seed }
    }

    /// Trains on, until it has done the share `until` of all its `steps`.
    fn learn(&mut self, material: &Scenes<'_>, until: f32, steps: usize, progress: Progress<'_>) -> Result<()> {
        let shard = |_| Shard {
            player: material.player(self.speakers),
            pass: Pass::new(&self.learner.net.architecture, SHARD_SCENES, Excerpts { frames: SCENE, looped: false }),
            gradient: Gradient::new(&self.learner.net.architecture, Precision::Full),
            targets: Targets::new(SHARD_SCENES * SCENE, self.speakers, self.features.zones()),
        };
        let mut shards: Vec<Shard> = (0..SHARDS).map(shard).collect();
        // On one of the pool's own threads, since a step would otherwise hand over to it and wait several times.
        rayon::scope(|_| {
            while (self.state.step as f32) < until * steps as f32 {
                progress.report("learning the voices", self.state.step as u64, steps as u64)?;
                shards.par_iter_mut().enumerate().for_each(|(index, Shard { player, pass, gradient, targets })| {
                    let mut random = seeded(self.seed, (self.state.step * SHARDS + index) as u64);
                    material.fill(player, &mut random, pass.features.view_mut(), targets);
                    pass.forward(&self.learner.net);
                    targets.gradient(pass.scores.view_mut());
                    pass.backward(&self.learner, gradient);
                });
                let gradients: Vec<&Gradient> = shards.iter().map(|shard| &shard.gradient).collect();
                self.state.descend(
                    &self.learner.net.architecture,
                    &gradients,
                    LEARNING_RATE * learning_rate(self.state.step, steps),
                );
                self.learner.set(&self.state.weights);
            }
            Ok(())
        })
    }

    /// Who is heard in each frame of the survey.
    fn listen_to_survey(&self, survey: &Survey) -> Detections {
        let stretches: Vec<Range<usize>> = pieces(0..survey.len(), STRETCH).collect();
        let score =
            |frames: &Range<usize>| self.score(frames, self.view(frames, survey.len()), |frame| survey.spectrum(frame));
        let mut heard = Detections::new(self.speakers);
        for batch in stretches.chunks(BATCH) {
            for (frames, scores) in batch.iter().zip(batch.par_iter().map(score).collect::<Vec<_>>()) {
                for (index, frame) in frames.clone().enumerate() {
                    heard.push(survey.levels[frame], &row(scores.view(), index)[..self.speakers]);
                }
            }
        }
        heard
    }

    /// Who is heard in each of the `length` frames of a recording.
    pub fn listen(&self, recording: &Reader, length: usize, progress: Progress<'_>) -> Result<Detections> {
        let (mut heard, stretches) = (Detections::new(self.speakers), Vec::from_iter(pieces(0..length, STRETCH)));
        self.run(recording, length, &stretches, "finding the turns", progress, |_, levels, scores| {
            for (index, level) in levels.iter().enumerate() {
                heard.push(*level, &row(scores.view(), index)[..self.speakers]);
            }
        })?;
        Ok(heard)
    }

    /// Each speaker's share of the sound in the `overlaps` of a recording.
    pub fn share(
        &self,
        recording: &Reader,
        length: usize,
        overlaps: Vec<Range<usize>>,
        progress: Progress<'_>,
    ) -> Result<Shares> {
        let stretches: Vec<Range<usize>> = overlaps.into_iter().flat_map(|overlap| pieces(overlap, STRETCH)).collect();
        let mut shares = Shares::new(self.speakers, self.features.zone_tops());
        self.run(recording, length, &stretches, "weighing the overlaps", progress, |frames, _, scores| {
            shares.push(frames.clone(), (0..frames.len()).map(|index| &row(scores.view(), index)[self.speakers..]));
        })?;
        Ok(shares)
    }

    /// Hands `take` the levels and the scores of each of the `stretches`, in order.
    fn run(
        &self,
        recording: &Reader,
        length: usize,
        stretches: &[Range<usize>],
        stage: &str,
        progress: Progress<'_>,
        mut take: impl FnMut(&Range<usize>, &[f32], &Array2<f32>),
    ) -> Result<()> {
        let mut reader = SpectrumReader::new(recording)?;
        for (number, batch) in stretches.chunks(BATCH).enumerate() {
            progress.report(stage, (number * BATCH) as u64, stretches.len() as u64)?;
            let mut spectra = Vec::new();
            for frames in batch {
                spectra.push(reader.read(self.view(frames, length))?);
            }
            let score = |(frames, spectra): (&Range<usize>, &Array2<Complex32>)| {
                let seen = self.view(frames, length);
                let spectrum = |frame: usize| spectra.row(frame - seen.start).to_slice().expect("rows have no gaps");
                let levels: Vec<f32> = frames.clone().map(|frame| decibels(spectra::power(spectrum(frame)))).collect();
                (levels, self.score(frames, seen.clone(), spectrum))
            };
            let scored: Vec<_> = batch.par_iter().zip(&spectra).map(score).collect();
            for (frames, (levels, scores)) in batch.iter().zip(scored) {
                take(frames, &levels, &scores);
            }
        }
        Ok(())
    }

    /// The frames that the scores of `frames` depend on, of `length` in all.
    fn view(&self, frames: &Range<usize>, length: usize) -> Range<usize> {
        let architecture = &self.learner.net.architecture;
        frames.start.saturating_sub(architecture.look_back())..length.min(frames.end + architecture.look_ahead())
    }

    /// A row of scores for each of `frames`, from the spectra of the frames that are `seen`.
    fn score<'a>(
        &self,
        frames: &Range<usize>,
        seen: Range<usize>,
        spectrum: impl Fn(usize) -> &'a [Complex32],
    ) -> Array2<f32> {
        let mut pass = Pass::new(&self.learner.net.architecture, 1, Excerpts { frames: seen.len(), looped: false });
        vectorized(
            #[inline(always)]
            || {
                for (index, frame) in seen.clone().enumerate() {
                    let input = row_mut(pass.features.view_mut(), index);
                    self.features.powers(spectrum(frame), input);
                    self.features.describe(input);
                }
            },
        );
        pass.forward(&self.learner.net);
        pass.scores.slice(s![frames.start - seen.start..frames.end - seen.start, ..]).to_owned()
    }
}
