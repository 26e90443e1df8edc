//! Improving a guess at who speaks in each block, and scoring the result.
//!
//! Four kinds of evidence are weighed together: the graph, the timbre, the segmenter's local speakers and the channels.
//! The speakers follow one another as a Markov chain, and the whole is fitted by mean-field updates.

use ndarray::{Array2, Axis};
use separate_math::nmf::solve::greatest;

use super::blocks::Blocks;
use super::graph::Graph;
use super::local::LocalSpeakers;
use super::sides::Sides;
use super::timbre::Timbre;
use crate::evidence::{Evidence, Voiceprints};
use crate::parameters::PARAMETERS;

/// All that says which blocks belong together.
pub struct Affinities {
    pub blocks: Blocks,
    pub(super) graph: Graph,
    pub(super) timbre: Timbre,
    pub(super) local: LocalSpeakers,
    pub(super) sides: Sides,
}

#[derive(Clone)]
pub struct Partition {
    /// The chance of each speaker, in a row for each block.
    pub chances: Array2<f64>,
    /// The log-likelihood, which compares partitions into the same number of speakers.
    pub score: f64,
}

impl Affinities {
    /// For some frames of `speech`.
    pub fn new(evidence: &Evidence, speech: Vec<usize>) -> Self {
        let blocks = Blocks::new(speech);
        let graph = Graph::new(&Voiceprints::new(&evidence.cepstra, &blocks.speech), &blocks);
        let (timbre, local) =
            (Timbre::new(&evidence.cepstra, &blocks), LocalSpeakers::new(evidence.segments.as_ref(), &blocks));
        let sides = evidence.balance.as_ref().map(|balance| Sides::new(balance, &blocks)).unwrap_or_default();
        Self { blocks, graph, timbre, local, sides }
    }

    /// The log-likelihood of each speaker in each block, given the `chances` of the other blocks.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        self.graph.support(chances)
            + self.timbre.support(chances)
            + self.local.support(chances)
            + self.sides.support(chances)
    }

    /// Starts from a cluster for each block. The rest is as for [`Self::fit`].
    pub(super) fn fit_clusters(&self, clusters: &[usize], cues: &Array2<f64>, least: usize) -> Partition {
        let chance = |(block, speaker)| 0.1 / cues.ncols() as f64 + if clusters[block] == speaker { 0.9 } else { 0.0 };
        self.fit(Array2::from_shape_fn(cues.raw_dim(), chance), cues, least)
    }

    /// Starts from `chances`. `cues` holds the log-odds that come from outside the sound, such as a user's marks.
    /// It stops before a speaker would be left with fewer than the `least` frames.
    pub(super) fn fit(&self, mut chances: Array2<f64>, cues: &Array2<f64>, least: usize) -> Partition {
        let mut partition = Partition { chances: chances.clone(), score: 0.0 };
        for _ in 0..10 {
            let next = Partition { chances: follow_in_time(&self.blocks, self.support(&chances) + cues), score: 0.0 };
            if next.least_speech(&self.blocks) < least.min(partition.least_speech(&self.blocks)) {
                break;
            }
            partition = next;
            // Half a step, or blocks that are linked would swap speakers for ever.
            chances = (chances + &partition.chances) / 2.0;
        }
        // Each tie between two blocks is in the support of both.
        partition.score = ((self.support(&partition.chances) / 2.0 + cues) * &partition.chances).sum();
        let speakers = partition.speakers();
        for block in (1..speakers.len()).filter(|block| speakers[block - 1] != speakers[*block]) {
            partition.score += (change(&self.blocks, block) / cues.ncols() as f64).ln();
        }
        partition
    }
}

impl Partition {
    /// All blocks belong to one speaker.
    pub fn single(blocks: &Blocks) -> Self {
        Self { chances: Array2::ones((blocks.len(), 1)), score: 0.0 }
    }

    pub fn count(&self) -> usize {
        self.chances.ncols()
    }

    /// The likeliest speaker of each block.
    pub fn speakers(&self) -> Vec<usize> {
        self.chances.rows().into_iter().map(|row| greatest(row.iter().copied())).collect()
    }

    /// The frames that are likeliest to be each speaker's.
    pub fn frames(&self, blocks: &Blocks) -> Vec<Vec<usize>> {
        let mut frames = vec![Vec::new(); self.count()];
        for (block, speaker) in self.speakers().into_iter().enumerate() {
            frames[speaker].extend(blocks.frames(block));
        }
        frames
    }

    /// The number of those frames for the speaker who has fewest.
    pub fn least_speech(&self, blocks: &Blocks) -> usize {
        let mut counts = vec![0; self.count()];
        self.speakers()
            .into_iter()
            .enumerate()
            .for_each(|(block, speaker)| counts[speaker] += blocks.frames(block).len());
        counts.into_iter().min().unwrap_or(0)
    }

    /// The partition into `count` speakers in which each speaker `n` has become `heirs[n]`.
    pub fn renumbered(&self, heirs: &[usize], count: usize) -> Self {
        let mut chances = Array2::zeros((self.chances.nrows(), count));
        for (own, heir) in self.chances.axis_iter(Axis(1)).zip(heirs) {
            chances.column_mut(*heir).scaled_add(1.0, &own);
        }
        Self { chances, score: self.score }
    }
}

fn change(blocks: &Blocks, block: usize) -> f64 {
    if blocks.after_pause[block] { PARAMETERS.clustering.change_after_pause } else { PARAMETERS.clustering.change }
}

/// The forward–backward algorithm: from each block's log-likelihoods to its chances, given all the blocks.
fn follow_in_time(blocks: &Blocks, logarithms: Array2<f64>) -> Array2<f64> {
    let (count, mut likelihoods): (_, Vec<f64>) = (logarithms.ncols(), logarithms.iter().copied().collect());
    for row in likelihoods.chunks_exact_mut(count) {
        let most = row.iter().fold(f64::MIN, |most, value| most.max(*value));
        row.iter_mut().for_each(|value| *value = (*value - most).exp());
    }
    let step = |belief: &mut [f64], block: usize| {
        let (change, sum) = (change(blocks, block), belief.iter().sum::<f64>());
        belief.iter_mut().for_each(|chance| *chance = *chance / sum * (1.0 - change) + change / count as f64);
    };
    let multiply =
        |row: &mut [f64], other: &[f64]| row.iter_mut().zip(other).for_each(|(value, other)| *value *= other);
    let (mut chances, mut belief) = (Vec::with_capacity(likelihoods.len()), vec![1.0; count]);
    for (block, likelihoods) in likelihoods.chunks_exact(count).enumerate() {
        step(&mut belief, block);
        multiply(&mut belief, likelihoods);
        chances.extend(&belief);
    }
    belief.fill(1.0);
    for (block, (row, likelihoods)) in
        chances.chunks_exact_mut(count).zip(likelihoods.chunks_exact(count)).enumerate().rev()
    {
        multiply(row, &belief);
        let sum: f64 = row.iter().sum();
        row.iter_mut().for_each(|chance| *chance /= sum);
        multiply(&mut belief, likelihoods);
        step(&mut belief, block);
    }
    Array2::from_shape_vec(logarithms.dim(), chances).expect("there is a chance for each likelihood")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_with_no_evidence_follows_its_neighbours_but_not_across_a_pause() {
        let blocks = Blocks::new((0..30).chain(100..130).collect());
        let odds = [9.0, 9.0, 0.0, 0.0, -9.0, -9.0];
        let chances =
            follow_in_time(&blocks, Array2::from_shape_fn((6, 2), |(block, speaker)| odds[block] * speaker as f64));
        assert!(chances[(2, 1)] > 0.95 && chances[(3, 0)] > 0.95, "{chances}");
        assert!(chances.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-12));
    }
}
