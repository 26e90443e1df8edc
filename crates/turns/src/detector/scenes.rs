//! What the detector trains on: stretches of the recording, with other stretches of it laid over them.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2};
use num_complex::Complex32;
use rand::RngExt;
use separate_audio::Analyser;
use separate_math::linalg::rows::row_mut;
use separate_math::random::Random;
use separate_simd::{math, vectorized};

use super::features::Features;
use super::loss::Targets;
use super::survey::Survey;
use crate::spectra::frames;

/// Frames in a scene.
pub(super) const SCENE: usize = frames(1.28);
/// The share by which a take may be higher or lower.
const PITCH_SPREAD: f32 = 0.06;
/// The share of the scenes that have a second voice.
const OVERLAPPED: f64 = 0.65;

/// What is known of a frame of the survey.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Known {
    /// Only this speaker is heard, or pauses within a turn.
    Alone(usize),
    /// Nobody speaks.
    Pause,
    Nothing,
}

/// The frames that scenes are made of.
pub(super) struct Scenes<'a> {
    survey: &'a Survey,
    features: &'a Features,
    known: Vec<Known>,
    /// The frames in which each speaker is speaking alone. Only speakers that have any are listed.
    solos: Vec<Solo>,
    pauses: Vec<usize>,
    /// For each speaker, one over the mean power of their speech.
    boosts: Vec<f32>,
}

struct Solo {
    speaker: usize,
    frames: Vec<usize>,
}

/// A stretch of the survey as it is played in a scene.
///
/// Made-up overlaps never repeat. So solo speech is varied too, or the detector would learn it by heart and take
/// whatever is new for an overlap.
struct Take {
    /// The survey's frame for each frame of the scene.
    frames: [usize; SCENE],
    /// Which analyser it goes through, and so how high it sounds.
    pitch: usize,
    /// Samples by which the windows are moved.
    shift: isize,
    gain: f32,
}

/// A take that is laid over another.
struct Layer {
    take: Take,
    /// `None` for room tone, which is added as often as a voice, so that more noise does not pass for an overlap.
    speaker: Option<usize>,
    heard: Range<usize>,
}

/// One thread's memory for playing scenes.
pub(super) struct Player {
    analysers: Vec<Analyser>,
    spectrum: Vec<Complex32>,
    mixture: Vec<Complex32>,
    powers: Vec<f32>,
    /// Each speaker's power in each zone.
    parts: Array2<f32>,
}

impl<'a> Scenes<'a> {
    /// `None` if fewer than two speakers are ever alone.
    pub fn new(survey: &'a Survey, features: &'a Features, known: Vec<Known>, speakers: usize) -> Option<Self> {
        let mut solos: Vec<Solo> = (0..speakers).map(|speaker| Solo { speaker, frames: Vec::new() }).collect();
        let mut pauses = Vec::new();
        for (frame, known) in known.iter().enumerate() {
            match known {
                Known::Alone(speaker) if survey.is_speech(frame) => solos[*speaker].frames.push(frame),
                _ if survey.levels[frame] < survey.loudness.speech - 4.0 => pauses.push(frame),
                _ => {}
            }
        }
        let power = |frame: &usize| 10.0_f32.powf((survey.levels[*frame] - survey.loudness.loud) / 10.0);
        let boosts = solos
            .iter()
            .map(|solo| solo.frames.len() as f32 / (solo.frames.iter().map(power).sum::<f32>() + 1e-9))
            .collect();
        solos.retain(|solo| !solo.frames.is_empty());
        (solos.len() > 1).then_some(Self { survey, features, known, solos, pauses, boosts })
    }

    pub fn player(&self, speakers: usize) -> Player {
        let bins = vec![Complex32::ZERO; self.survey.grid.bins()];
        Player {
            analysers: self.survey.waveform.analysers(PITCH_SPREAD),
            spectrum: bins.clone(),
            mixture: bins,
            powers: vec![0.0; self.features.bands()],
            parts: Array2::zeros((speakers, self.features.zones())),
        }
    }

    /// Fills every row of `inputs` and `targets` with scenes.
    pub fn fill(
        &self,
        player: &mut Player,
        random: &mut Random,
        mut inputs: ArrayViewMut2<'_, f32>,
        targets: &mut Targets,
    ) {
        let (loudness, pitches) = (self.survey.loudness, player.analysers.len());
        for start in (0..inputs.nrows()).step_by(SCENE) {
            let first = random.random_range(0..self.solos.len());
            let frames = self.stretch(random, &self.solos[first].frames);
            let gain = amplitude(random.random_range(-6.0..4.0));
            let base = self.take(random, frames, pitches, gain);
            let layer = self.layer(random, first, pitches, gain);
            let colour = colour(random, self.features.bands());
            let least_heard = gain * gain * 10.0_f32.powf((loudness.speech - loudness.loud) / 10.0);
            vectorized(
                #[inline(always)]
                || {
                    for (index, frame) in frames.into_iter().enumerate() {
                        player.parts.fill(0.0);
                        player.mixture.fill(Complex32::ZERO);
                        let owner = if let Known::Alone(speaker) = self.known[frame] { Some(speaker) } else { None };
                        self.play(player, &base, index, 1.0, owner);
                        if let Some(layer) = layer.as_ref().filter(|layer| self.sounds(layer, index, owner)) {
                            self.play(player, &layer.take, index, layer.fade(index), layer.speaker);
                        }

                        let input = row_mut(inputs.view_mut(), start + index);
                        self.features.powers(&player.mixture, input);
                        self.features.describe(input);
                        math::add_scaled(input, 1.0, &colour);
                        if self.known[frame] == Known::Nothing {
                            targets.ignore(start + index);
                        } else {
                            targets.set(start + index, player.parts.view(), least_heard, &self.boosts);
                        }
                    }
                },
            );
        }
    }

    /// Adds one frame of a take to the player's mixture, as the part of `speaker`.
    #[inline(always)]
    fn play(&self, player: &mut Player, take: &Take, index: usize, fade: f32, speaker: Option<usize>) {
        let analyser = &mut player.analysers[take.pitch];
        let samples = self.survey.waveform.window(take.frames[index], analyser.framing().window(), take.shift);
        // A shorter window may have fewer bins.
        player.spectrum.fill(Complex32::ZERO);
        let analysed = bytemuck::cast_slice(analyser.analyse(samples));
        math::add_scaled(bytemuck::cast_slice_mut(&mut player.spectrum), take.gain * fade, analysed);
        math::add_scaled(bytemuck::cast_slice_mut(&mut player.mixture), 1.0, bytemuck::cast_slice(&player.spectrum));
        if let Some(speaker) = speaker {
            self.features.powers(&player.spectrum, &mut player.powers);
            self.features.zone_powers(&player.powers, row_mut(player.parts.view_mut(), speaker));
        }
    }

    /// Whether a layer is heard in one frame of its scene, over the speech of `owner`.
    #[inline(always)]
    fn sounds(&self, layer: &Layer, index: usize, owner: Option<usize>) -> bool {
        let known = self.known[layer.take.frames[index]];
        layer.heard.contains(&index) && layer.speaker.is_none_or(|own| owner != Some(own) && known == Known::Alone(own))
    }

    /// The survey's frames around one of `centres`.
    fn stretch(&self, random: &mut Random, centres: &[usize]) -> [usize; SCENE] {
        let centre = centres[random.random_range(0..centres.len())];
        let start = centre.saturating_sub(random.random_range(SCENE / 4..3 * SCENE / 4));
        std::array::from_fn(|index| (start + index).min(self.survey.len() - 1))
    }

    fn take(&self, random: &mut Random, frames: [usize; SCENE], pitches: usize, gain: f32) -> Take {
        let hop = self.survey.waveform.framing().hop() as i32;
        Take { frames, pitch: random.random_range(0..pitches), shift: random.random_range(-hop..hop) as isize, gain }
    }

    /// What is laid over a stretch of the solo `first`: a reply that comes early, a word thrown in, or nothing.
    fn layer(&self, random: &mut Random, first: usize, pitches: usize, gain: f32) -> Option<Layer> {
        let heard = match random.random_range(0..4) {
            0 => 0..random.random_range(SCENE / 4..SCENE),
            1 => random.random_range(0..3 * SCENE / 4)..SCENE,
            2 => {
                let start = random.random_range(0..SCENE / 2);
                start..SCENE.min(start + random.random_range(frames(0.2)..frames(0.8)))
            }
            _ => 0..SCENE,
        };
        let gain = gain * amplitude(random.random_range(-10.0..4.0));
        if random.random_bool(OVERLAPPED) {
            let solo = &self.solos[(first + random.random_range(1..self.solos.len())) % self.solos.len()];
            let frames = self.stretch(random, &solo.frames);
            Some(Layer { take: self.take(random, frames, pitches, gain), speaker: Some(solo.speaker), heard })
        } else if !self.pauses.is_empty() && random.random_bool(0.6) {
            let start = random.random_range(0..self.pauses.len());
            let frames = std::array::from_fn(|index| self.pauses[(start + index) % self.pauses.len()]);
            Some(Layer { take: self.take(random, frames, pitches, gain), speaker: None, heard })
        } else {
            None
        }
    }
}

impl Layer {
    /// It fades in and out over three frames, as a voice does.
    #[inline(always)]
    fn fade(&self, index: usize) -> f32 {
        let from_edge = (index - self.heard.start).min(self.heard.end - 1 - index);
        ((from_edge + 1) as f32 / 3.0).min(1.0)
    }
}

fn amplitude(decibels: f32) -> f32 {
    10.0_f32.powf(decibels / 20.0)
}

/// A smooth random change to the network's input, as when someone turns their head.
fn colour(random: &mut Random, bands: usize) -> Vec<f32> {
    const DEPTH: f32 = 0.12;
    let [tilt, bow, wave] = [(); 3].map(|()| DEPTH * random.random_range(-1.0_f32..1.0));
    let change = |band: usize| {
        // Three Chebyshev polynomials.
        let x = 2.0 * band as f32 / bands as f32 - 1.0;
        tilt * x + bow * (2.0 * x * x - 1.0) + wave * x * (4.0 * x * x - 3.0)
    };
    (0..bands).map(change).collect()
}
