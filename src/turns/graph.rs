//! Links between moments of a recording that sound alike.
//!
//! A frame's nearest neighbours, some seconds away or more, are mostly the same person making the same sound. Summed
//! over short blocks of speech, those links are a graph in which each person is a community.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::spectra::frames;
use super::survey::Survey;
use super::voiceprints::voiceprints;
use crate::linalg::rows::row;
use crate::linalg::{Packed, Precision, math, multiply};

const NEIGHBOURS: usize = 6;
/// Frames that are closer in time than this may be alike because they are one sound.
const APART: usize = frames(2.0);
/// Neighbours are sought among at most this many frames.
const MOST_CANDIDATES: usize = 14_000;
const BLOCK: usize = frames(0.2);
/// A gap of this length ends a block. After the longer one, a change of speaker is likely.
const GAP: usize = frames(0.2);
const PAUSE: usize = frames(0.3);

pub(super) struct Graph {
    /// The survey's frames that hold speech.
    pub speech: Vec<usize>,
    pub blocks: Vec<Block>,
}

/// A moment of speech, short enough to be one person's.
pub(super) struct Block {
    /// Its part of [`Graph::speech`].
    pub frames: Range<usize>,
    pub after_pause: bool,
    links: Vec<Link>,
}

struct Link {
    block: usize,
    weight: f64,
}

impl Graph {
    pub fn new(survey: &Survey) -> Self {
        let speech: Vec<usize> = (0..survey.len()).filter(|frame| survey.is_speech(*frame)).collect();
        let places: Vec<usize> = speech.iter().map(|frame| survey.places[*frame]).collect();
        let mut blocks = cut_blocks(&places);
        let owners: Vec<usize> =
            blocks.iter().enumerate().flat_map(|(index, block)| block.frames.clone().map(move |_| index)).collect();

        let prints = voiceprints(survey, &speech);
        let weights = liveliness(prints.view());
        let mut sums = vec![BTreeMap::new(); blocks.len()];
        for (frame, neighbours) in nearest(prints.view(), &places).iter().enumerate() {
            for neighbour in neighbours.frames() {
                let (one, other) = (owners[frame], owners[neighbour]);
                let weight = f64::from(weights[frame] * weights[neighbour]);
                *sums[one].entry(other).or_insert(0.0) += weight;
                *sums[other].entry(one).or_insert(0.0) += weight;
            }
        }
        // Several links between two blocks are mostly one likeness, counted in neighbouring frames.
        for (block, sums) in blocks.iter_mut().zip(sums) {
            block.links =
                sums.into_iter().map(|(block, sum): (usize, f64)| Link { block, weight: sum.sqrt() }).collect();
        }
        Self { speech, blocks }
    }

    /// The survey's frames in a block.
    pub fn frames_of(&self, block: usize) -> &[usize] {
        &self.speech[self.blocks[block].frames.clone()]
    }

    /// The graph's matrix times `values`: for each block, the weighted sum of its neighbours' rows.
    pub fn votes(&self, values: &Array2<f64>) -> Array2<f64> {
        let (width, values) = (values.ncols(), values.as_standard_layout());
        let values = values.as_slice().expect("it is in the standard layout");
        let mut votes = Array2::zeros((self.blocks.len(), width));
        for (block, sums) in self.blocks.iter().zip(votes.rows_mut()) {
            let sums = sums.into_slice().expect("it is in the standard layout");
            for link in &block.links {
                for (sum, value) in sums.iter_mut().zip(&values[link.block * width..][..width]) {
                    *sum += link.weight * value;
                }
            }
        }
        votes
    }
}

/// `places` says where in the recording each frame of speech is.
fn cut_blocks(places: &[usize]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for (index, place) in places.iter().enumerate() {
        let gap = if index == 0 { usize::MAX } else { place - places[index - 1] };
        match blocks.last_mut() {
            Some(block) if block.frames.len() < BLOCK && gap <= GAP => block.frames.end += 1,
            _ => blocks.push(Block { frames: index..index + 1, after_pause: gap > PAUSE, links: Vec::new() }),
        }
    }
    blocks
}

/// A weight for each frame, which is low in a held sound. Otherwise all of someone's "um"s pass for another person.
fn liveliness(prints: ArrayView2<'_, f32>) -> Vec<f32> {
    const REACH: usize = frames(0.1);
    let last = prints.nrows().saturating_sub(1);
    let distance = |one: usize, other: usize| 1.0 - math::dot(row(prints, one), row(prints, other));
    let change = |frame: usize| distance(frame, frame.saturating_sub(REACH)) + distance(frame, last.min(frame + REACH));
    let changes: Vec<f32> = (0..prints.nrows()).map(change).collect();

    let mut sorted = changes.clone();
    sorted.sort_by(f32::total_cmp);
    let usual = sorted.get(sorted.len() / 2).map_or(1.0, |median| median.max(1e-6));
    let weights: Vec<f32> = changes.iter().map(|change| (change / usual).min(1.0).powi(2) + 1e-3).collect();
    let scale = (weights.len() as f32 / math::sum(&weights)).sqrt();
    weights.into_iter().map(|weight| weight * scale).collect()
}

/// The best candidates so far, the best first.
#[derive(Clone, Copy)]
struct Neighbours {
    likeness: [f32; NEIGHBOURS],
    frames: [usize; NEIGHBOURS],
}

impl Neighbours {
    const NONE: Self = Self { likeness: [f32::MIN; NEIGHBOURS], frames: [0; NEIGHBOURS] };

    #[inline(always)]
    fn least(&self) -> f32 {
        self.likeness[NEIGHBOURS - 1]
    }

    fn insert(&mut self, frame: usize, likeness: f32) {
        let rank = self.likeness.partition_point(|kept| *kept >= likeness);
        self.likeness.copy_within(rank..NEIGHBOURS - 1, rank + 1);
        self.frames.copy_within(rank..NEIGHBOURS - 1, rank + 1);
        (self.likeness[rank], self.frames[rank]) = (likeness, frame);
    }

    fn frames(&self) -> impl Iterator<Item = usize> {
        self.frames.into_iter().take(self.likeness.partition_point(|likeness| *likeness > f32::MIN))
    }
}

/// For each row of `prints`, the most similar rows that are far enough away in time.
fn nearest(prints: ArrayView2<'_, f32>, places: &[usize]) -> Vec<Neighbours> {
    const BATCH: usize = 192;
    const GLANCE: usize = 32;
    let step = prints.nrows().div_ceil(MOST_CANDIDATES).max(1);
    let candidates = Packed::new(prints.slice(s![..;step, ..]).t(), Precision::Fast);
    let mut found = vec![Neighbours::NONE; prints.nrows()];
    let batches: Vec<_> = prints.axis_chunks_iter(Axis(0), BATCH).collect();
    found.par_chunks_mut(BATCH).zip(batches).zip(places.par_chunks(BATCH)).for_each(|((found, batch), own_places)| {
        multiply(
            batch,
            &candidates,
            #[inline(always)]
            |index, first, likenesses| {
                let best = &mut found[index];
                for (glance, likenesses) in likenesses.chunks(GLANCE).enumerate() {
                    // Hardly any are good enough, and this test of many at once has no branch.
                    if !likenesses.iter().fold(false, |any, likeness| any | (*likeness > best.least())) {
                        continue;
                    }
                    for (column, likeness) in (first + glance * GLANCE..).zip(likenesses) {
                        if *likeness > best.least() && places[column * step].abs_diff(own_places[index]) >= APART {
                            best.insert(column * step, *likeness);
                        }
                    }
                }
            },
        );
    });
    found
}
