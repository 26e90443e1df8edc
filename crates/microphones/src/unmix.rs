//! Taking the others out of every microphone, in one band of some seconds.
//!
//! The filters need each voice by itself, which is what they are to give. So they start from a guess by the levels, and
//! go through the frames a few times. Each round gives better voices to the next.

use separate_base::{around, quantile};

use crate::band::{Band, Lanes, smooth_powers};
use crate::bleed::Bleed;
use crate::filter::Filter;

/// What is left of a voice's power after a frame, in a room that takes 0.9 s to fall by 60 dB.
const ECHO: f32 = 0.6;
/// A sound is half taken for a person's own when it is this many times the bleed that is expected.
const MARGIN: f32 = 4.0;
/// The frames on each side that decide between the two ways through the frames.
const BLEND_REACH: usize = 8;
/// The fewest frames that a leak is measured on.
const LEAST_FRAMES: usize = 10;

/// What is known of one band of one microphone, from the seconds before.
pub(super) struct Canceller {
    filter: Filter,
    /// For each other voice, the share of its power that the filter leaves.
    leaks: Vec<f32>,
}

/// One band of one microphone, after its filter.
#[derive(Default)]
pub(super) struct Cancelled {
    pub frames: Vec<Band>,
    /// The power of the bleed that is thought to be left in each.
    pub residues: Vec<Lanes>,
}

/// One band of what a person is thought to say.
struct Voice {
    frames: Vec<Band>,
    /// Its power, which dies away as it would in a room.
    echoes: Vec<Lanes>,
}

/// `heard` has the frames of each microphone, and `leaders` says whether its person is the loudest in each.
#[inline(always)]
pub(super) fn unmix(
    cancellers: &mut [Canceller],
    bleeds: &[Vec<Bleed>],
    heard: &[Vec<Band>],
    leaders: &[Vec<bool>],
    rounds: usize,
) -> Vec<Cancelled> {
    let (mut raw, mut voices, mut all) = (Vec::new(), Vec::new(), Vec::new());
    for frames in heard {
        raw.push(Voice::new(frames.clone()));
    }
    for (frames, bleeds) in heard.iter().zip(bleeds) {
        let parities: Vec<f32> = bleeds.iter().map(|bleed| bleed.parity).collect();
        all.push(Cancelled { frames: frames.clone(), residues: weighted_echoes(&raw, bleeds, &parities) });
        voices.push(all[voices.len()].voice());
    }
    for _ in 0..rounds {
        for (own, canceller) in cancellers.iter_mut().enumerate().filter(|(own, _)| !bleeds[*own].is_empty()) {
            let others: Vec<&[Band]> = bleeds[own].iter().map(|bleed| &voices[bleed.from].frames[..]).collect();
            let frames = canceller.cancel(&heard[own], &others, &voices[own].frames);
            for (leak, bleed) in canceller.leaks.iter_mut().zip(&bleeds[own]) {
                *leak = measure_leak(&frames, &voices[bleed.from], &leaders[bleed.from]).unwrap_or(*leak);
            }
            all[own] = Cancelled { frames, residues: weighted_echoes(&voices, &bleeds[own], &canceller.leaks) };
            voices[own] = all[own].voice();
        }
    }
    all
}

impl Canceller {
    pub fn new(bleeds: &[Bleed], taps: usize) -> Self {
        Self { filter: Filter::new(bleeds, taps), leaks: bleeds.iter().map(|bleed| bleed.ratio).collect() }
    }

    /// Goes through the frames backwards and then forwards. Where someone moves, one of the two ways knows the new path
    /// already, so each counts by how little it leaves.
    #[inline(always)]
    fn cancel(&mut self, heard: &[Band], others: &[&[Band]], own: &[Band]) -> Vec<Band> {
        let (own, mut backwards, mut forwards) = (smooth_powers(own), heard.to_vec(), heard.to_vec());
        for frame in (0..heard.len()).rev() {
            backwards[frame] = self.filter.cancel(frame, heard[frame], others, own[frame]);
        }
        for frame in 0..heard.len() {
            forwards[frame] = self.filter.cancel(frame, heard[frame], others, own[frame]);
        }
        // The least-squares blend over the frames around, in which quiet bins count as much as loud ones.
        let (mut products, mut squares) = (Vec::new(), Vec::new());
        for (forward, backward) in forwards.iter().zip(&backwards) {
            let (gap, level) = (forward.minus(*backward), (forward.power() + backward.power()).blurred());
            products.push((gap.dot(*forward) / level).sum());
            squares.push((gap.dot(gap) / level).sum());
        }
        for (frame, (forward, backward)) in forwards.iter_mut().zip(&backwards).enumerate() {
            let near = around(frame, BLEND_REACH, heard.len());
            // Where the two agree, it is an even share.
            let share = (products[near.clone()].iter().sum::<f32>() + 0.05) / (squares[near].iter().sum::<f32>() + 0.1);
            *forward = forward.plus(backward.minus(*forward).scaled(Lanes::all(share.clamp(0.0, 1.0))));
        }
        forwards
    }
}

impl Cancelled {
    /// What stands out from the residue.
    #[inline(always)]
    fn voice(&self) -> Voice {
        let (powers, mut frames) = (smooth_powers(&self.frames), self.frames.clone());
        for ((frame, power), residue) in frames.iter_mut().zip(powers).zip(&self.residues) {
            let ratio = (*residue * MARGIN / power).min(Lanes::all(100.0));
            *frame = frame.scaled(Lanes::all(1.0) / (ratio * ratio + 1.0));
        }
        Voice::new(frames)
    }
}

impl Voice {
    #[inline(always)]
    fn new(frames: Vec<Band>) -> Self {
        let (mut echoes, mut before) = (smooth_powers(&frames), Lanes::default());
        for echo in &mut echoes {
            *echo = echo.max(before * ECHO);
            before = *echo;
        }
        Self { frames, echoes }
    }
}

#[inline(always)]
fn weighted_echoes(voices: &[Voice], bleeds: &[Bleed], weights: &[f32]) -> Vec<Lanes> {
    let mut sums = vec![Lanes::default(); voices[0].frames.len()];
    for (bleed, weight) in bleeds.iter().zip(weights) {
        for (sum, echo) in sums.iter_mut().zip(&voices[bleed.from].echoes) {
            *sum = *sum + *echo * *weight;
        }
    }
    sums
}

/// The usual share of a `voice` that is `left` in the louder frames that it `leads`, if there are enough to tell.
#[inline(always)]
fn measure_leak(left: &[Band], voice: &Voice, leads: &[bool]) -> Option<f32> {
    let mut frames = Vec::new();
    for frame in (0..left.len()).filter(|frame| leads[*frame] && !left[*frame].is_off()) {
        frames.push((left[frame].power().sum(), voice.echoes[frame].sum()));
    }
    let loud = quantile(&mut frames.iter().map(|(_, voice)| *voice).collect::<Vec<_>>(), 0.5)?;
    let mut leaks: Vec<f32> =
        frames.iter().filter(|(_, voice)| *voice >= loud).map(|(left, voice)| left / voice).collect();
    quantile(&mut leaks, 0.5).filter(|_| leaks.len() >= LEAST_FRAMES)
}
