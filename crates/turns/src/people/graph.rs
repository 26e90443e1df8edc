//! Links between moments of a recording that sound alike.
//!
//! A frame's nearest neighbours, some seconds away or more, are mostly the same person making the same sound. Summed
//! over blocks, those links are a graph in which each person is a community. It is modelled as a degree-corrected
//! stochastic block model (Karrer and Newman 2011).

use std::collections::BTreeMap;

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use separate_base::quantile;
use separate_math::linalg::sparse::Compressed;
use separate_simd::{Packed, Precision, math};

use super::blocks::Blocks;
use super::neighbours::nearest;
use crate::evidence::Voiceprints;
use crate::parameters::PARAMETERS;
use crate::spectra::frames;

pub(super) struct Graph(pub Compressed<f64>);

impl Graph {
    pub fn new(voiceprints: &Voiceprints<'_>, blocks: &Blocks) -> Self {
        // Time stays linear: neighbours are sought among four minutes' worth of frames, and then for every third frame.
        let (speech, weights) = (&blocks.speech, liveliness(voiceprints, &blocks.speech));
        let step = speech.len().div_ceil(frames(240.0)).max(1);
        let candidates = Packed::new(voiceprints.of(speech.iter().copied().step_by(step)).t(), Precision::Full);
        let queries: Vec<usize> = (0..speech.len()).step_by(step.min(3)).collect();
        let search = |queries: &[usize]| {
            let is_apart = |row: usize, column: usize| {
                speech[queries[row]].abs_diff(speech[column * step]) >= PARAMETERS.speech.apart
            };
            nearest(voiceprints.of(queries.iter().map(|query| speech[*query])).view(), &candidates, is_apart)
        };
        let found: Vec<_> = queries.par_chunks(192).flat_map_iter(search).collect();

        let mut sums = vec![BTreeMap::new(); blocks.len()];
        for (query, neighbours) in queries.into_iter().zip(found) {
            for neighbour in neighbours.candidates().map(|candidate| candidate * step) {
                let (one, other) = (blocks.holding(query), blocks.holding(neighbour));
                let weight = f64::from(weights[query] * weights[neighbour]);
                *sums[one].entry(other).or_insert(0.0) += weight;
                *sums[other].entry(one).or_insert(0.0) += weight;
            }
        }
        // Several links between two blocks are mostly one likeness, counted in neighbouring frames.
        let links = |sums: BTreeMap<usize, f64>| sums.into_iter().map(|(block, sum)| (block, sum.sqrt()));
        Self(Compressed::from_rows(blocks.len(), sums.into_iter().map(links)))
    }

    /// What each block's links say of each speaker, as a log-likelihood, given the `chances` of the other blocks.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        let votes = self.0.times(chances);
        let links = chances.t().dot(&votes) + 1.0;
        // The logarithm of how much more often two speakers are linked than they would be by chance.
        let (degrees, total) = (links.sum_axis(Axis(0)), links.sum());
        let attraction =
            |(one, other): (usize, usize)| (links[(one, other)] * total / (degrees[one] * degrees[other])).ln();
        votes.dot(&Array2::from_shape_fn(links.raw_dim(), attraction)) * PARAMETERS.clustering.links
    }

    /// How much each two speakers link to each other, against how much to themselves.
    pub fn likeness(&self, chances: &Array2<f64>) -> Array2<f64> {
        let links = chances.t().dot(&self.0.times(chances)) + 1.0;
        let likeness =
            |(one, other): (usize, usize)| links[(one, other)] / (links[(one, one)] * links[(other, other)]).sqrt();
        Array2::from_shape_fn(links.raw_dim(), likeness)
    }
}

/// A weight for each frame, which is low in a held sound. Otherwise all of someone's "um"s pass for another person.
fn liveliness(voiceprints: &Voiceprints<'_>, speech: &[usize]) -> Vec<f32> {
    let (reach, indices): (_, Vec<usize>) = (frames(0.1), (0..speech.len()).collect());
    let ahead = |indices: &[usize]| {
        let prints = voiceprints.of(indices.iter().map(|index| speech[*index]));
        voiceprints.likeness(&prints, indices.iter().map(|index| speech[(index + reach).min(speech.len() - 1)]))
    };
    let ahead: Vec<f32> = indices.par_chunks(512).flat_map_iter(ahead).collect();
    let changes: Vec<f32> =
        indices.iter().map(|index| 2.0 - ahead[*index] - ahead[index.saturating_sub(reach)]).collect();

    let usual = quantile(&mut changes.clone(), 0.5).map_or(1.0, |median| median.max(1e-6));
    let weights: Vec<f32> = changes.iter().map(|change| (change / usual).min(1.0).powi(2) + 1e-3).collect();
    let scale = (weights.len() as f32 / math::sum(&weights)).sqrt();
    weights.into_iter().map(|weight| weight * scale).collect()
}
