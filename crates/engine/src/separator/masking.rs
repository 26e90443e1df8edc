//! The stage that turns each source's score in each band into masks that add up to one.

use ndarray::{Array2, s};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::linalg::tiles::{Tiles, Workers};
use separate_simd::{math, vectorized};

use super::analysis::Analysis;
use super::background::Role;
use super::by_channels::ByChannels;
use super::by_turns::ByTurns;
use super::fitting::Fitting;
use super::guide::Guide;
use super::layout::Layout;
use super::recipe::Recipe;
use super::room_tone::RoomTone;
use super::settings::Strength;
use crate::refiner::Filter;

pub(super) struct Masking {
    /// A row for each delayed frame, with one stem after another, for each channel that has masks of its own.
    pub masks: Array2<f32>,
    /// The same for each source's coefficients in the refiner's filter.
    coefficients: Array2<f32>,
    rules: Rules,
    workers: Workers<Scratch>,
}

#[derive(Clone)]
struct Scratch {
    /// A value for each band.
    bands: Vec<f32>,
    /// The sources' masks, before anything else has had its share.
    shares: Vec<f32>,
    room_tone: Option<RoomTone>,
    by_channels: Option<ByChannels>,
}

struct Rules {
    /// The power that the sources' estimates are raised to.
    exponent: f32,
    /// The power that masks are then raised to.
    strength: f32,
    role: Option<Role>,
    guide: Guide,
    by_turns: Option<ByTurns>,
    filter: Filter,
}

/// What one frame's masks are made from.
struct Frame<'a> {
    /// Counted from the start of the stream.
    number: i64,
    seconds: f64,
    amplitudes: &'a [f32],
    scores: &'a [f32],
    foreground: &'a [f32],
}

impl Masking {
    pub(super) fn new(
        layout: &Layout,
        Recipe { refiner, turns, settings, .. }: Recipe<'_>,
        role: Option<Role>,
        guide: Guide,
        by_turns: Option<ByTurns>,
        by_channels: Option<ByChannels>,
    ) -> Self {
        let (capacity, bands) = (layout.capacity(), layout.bands.len());
        let exponent = if refiner.is_some() { 1.0 } else { settings.exponent };
        // A rest that was asked for takes the background.
        let room_tone = turns.filter(|_| !settings.rest).and_then(|turns| RoomTone::new(&turns.room_tone, layout));
        let scratch =
            Scratch { bands: vec![0.0; bands], shares: vec![0.0; layout.sources * bands], room_tone, by_channels };
        Self {
            masks: Array2::zeros((capacity.frames, layout.masked_channels * layout.stems * bands)),
            coefficients: Array2::zeros((
                capacity.frames,
                layout.masked_channels * layout.sources * layout.filter.terms(),
            )),
            rules: Rules {
                exponent,
                strength: settings.strength.power(),
                role,
                guide,
                by_turns,
                filter: layout.filter,
            },
            workers: Workers::new(capacity.threads, || scratch.clone()),
        }
    }

    pub(super) fn set_strength(&mut self, strength: Strength) {
        self.rules.strength = strength.power();
    }

    /// The masks and the coefficients of one channel in a delayed frame.
    pub(super) fn of(&self, layout: &Layout, frame: usize, channel: usize) -> [&[f32]; 2] {
        [&self.masks, &self.coefficients].map(|rows| &row(rows.view(), frame)[layout.part_of(channel, rows.ncols())])
    }

    /// `origin` is the sample at which the first delayed frame's span starts.
    pub(super) fn run(&mut self, layout: &Layout, analysis: &Analysis, fitting: &Fitting, origin: i64, frames: usize) {
        let (scores, foreground) = (fitting.scores.delayed(), fitting.foreground.delayed());
        let rows = s![..frames, ..];
        let tiles = Tiles::new(self.masks.slice_mut(rows)).zip(Tiles::new(self.coefficients.slice_mut(rows)));
        self.workers.run(tiles, |scratch, (mut tile, mut coefficients)| {
            vectorized(
                #[inline(always)]
                || {
                    for (index, frame) in tile.frames.enumerate() {
                        let (weights, scores) = row(scores, frame).split_at(layout.filter.weights());
                        let channels = analysis.input.frame(frame);
                        let frame = Frame {
                            number: origin.div_euclid(layout.framing.hop() as i64) + frame as i64,
                            seconds: layout.framing.centre(origin, frame),
                            amplitudes: row(analysis.amplitudes.delayed(), frame),
                            scores,
                            foreground: row(foreground, frame),
                        };
                        self.rules.share(&frame, scratch);
                        if let Some(by_channels) = &mut scratch.by_channels {
                            by_channels.hear(layout, frame.seconds, channels, &scratch.shares);
                        }
                        let masks = row_mut(tile.rows.view_mut(), index);
                        let coefficients = row_mut(coefficients.rows.view_mut(), index);
                        for channel in 0..layout.masked_channels {
                            let [own_masks, terms] =
                                [masks.len(), coefficients.len()].map(|length| layout.part_of(channel, length));
                            self.rules.apply(&frame, channel, &mut masks[own_masks.clone()], scratch);
                            self.rules.filter(weights, &masks[own_masks], scratch, &mut coefficients[terms]);
                        }
                    }
                },
            );
        });
    }
}

impl Rules {
    /// Writes the sources' shares, of all channels together.
    #[inline(always)]
    fn share(&self, frame: &Frame<'_>, Scratch { bands: scratch, shares, .. }: &mut Scratch) {
        shares.copy_from_slice(frame.scores);
        if let Some(by_turns) = &self.by_turns {
            by_turns.mask(frame.seconds, self.exponent, self.strength, shares, scratch);
        } else {
            math::softmax(shares, self.exponent * self.strength, scratch);
        }
    }

    /// Makes one channel's `masks` from the shares.
    #[inline(always)]
    fn apply(&self, frame: &Frame<'_>, channel: usize, masks: &mut [f32], scratch: &mut Scratch) {
        let Scratch { bands: scratch, shares, room_tone, by_channels } = scratch;
        let (bands, known) = (scratch.len(), shares.len());
        masks[..known].copy_from_slice(shares);
        // Someone who owns a channel keeps its room tone too.
        let is_owned = by_channels.as_ref().is_some_and(|by_channels| by_channels.mask(channel, &mut masks[..known]));
        if let Some(room_tone) = room_tone.as_mut().filter(|_| !is_owned) {
            room_tone.share(frame.number, frame.amplitudes, &mut masks[..known]);
        }

        // Noise that was asked to go to the rest goes there under a guide too.
        let guided = self.guide.at(frame.seconds);
        let before_rest = guided.filter(|(stem, _)| stem * bands < known && masks.len() > known);
        if let Some((stem, hold)) = before_rest {
            hand_over(&mut masks[..known], bands, stem, hold);
        }
        if let Some(role) = self.role {
            share_background(masks, role, frame.foreground, self.strength, scratch);
        }
        if self.by_turns.is_some() && masks.len() > known {
            let (sources, rest) = masks.split_at_mut(known);
            rest.fill(1.0);
            sources.chunks_exact(bands).for_each(|mask| math::add_scaled(rest, -1.0, mask));
        }
        if let (Some((stem, hold)), None) = (guided, before_rest) {
            hand_over(masks, bands, stem, hold);
        }
    }

    /// Writes the filter's `coefficients`. It acts only as far as every source has kept its share of a bin.
    #[inline(always)]
    fn filter(&self, weights: &[f32], masks: &[f32], scratch: &mut Scratch, coefficients: &mut [f32]) {
        self.filter.write_coefficients(weights, &scratch.shares, coefficients);
        let (bands, kept) = (scratch.bands.len(), &mut scratch.bands[..self.filter.bins]);
        kept.fill(1.0);
        for (masks, shares) in masks.chunks_exact(bands).zip(scratch.shares.chunks_exact(bands)) {
            for ((kept, mask), share) in kept.iter_mut().zip(masks).zip(shares) {
                *kept = if mask < share { kept.min(mask / share).max(0.0) } else { *kept };
            }
        }
        for term in coefficients.chunks_exact_mut(kept.len().max(1)) {
            // Nothing bounds the network's output, and no sound or file may make a stem blare.
            for (coefficient, kept) in term.iter_mut().zip(&*kept) {
                *coefficient = coefficient.clamp(-1.0, 1.0) * kept;
            }
        }
    }
}

/// Takes the background's share out of the known sources' masks, and gives it to whom `role` says.
///
/// Unless the role is room tone, `masks` ends with room for the rest.
#[inline(always)]
fn share_background(masks: &mut [f32], role: Role, foreground: &[f32], power: f32, known: &mut [f32]) {
    let (bands, stems) = (known.len(), masks.len() / known.len());
    for (known, share) in known.iter_mut().zip(foreground) {
        let odds = math::exp(power * math::ln((1.0 - share + 1e-7) / (share + 1e-7)));
        *known = if role == Role::KnownNoise { odds } else { 1.0 } / (1.0 + odds);
    }
    for (stem, mask) in masks.chunks_exact_mut(bands).enumerate() {
        let pairs = mask.iter_mut().zip(&*known);
        match role {
            Role::RoomTone => pairs.for_each(|(mask, known)| *mask = *mask * known + (1.0 - known) / stems as f32),
            _ if stem + 1 < stems => pairs.for_each(|(mask, known)| *mask *= known),
            _ => pairs.for_each(|(mask, known)| *mask = 1.0 - known),
        }
    }
}

/// Moves the share `hold` of every mask to one stem.
fn hand_over(masks: &mut [f32], bands: usize, stem: usize, hold: f32) {
    for (index, mask) in masks.chunks_exact_mut(bands).enumerate() {
        let gift = if index == stem { hold } else { 0.0 };
        mask.iter_mut().for_each(|mask| *mask = *mask * (1.0 - hold) + gift);
    }
}
