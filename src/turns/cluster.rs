//! Finding the people in the graph: with no help, or from what the user marked.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::graph::Graph;
use super::partition::Partition;
use super::spectra::frames;
use super::spectral::Embedding;
use crate::nmf::solve::best_match;

/// The most people that are found without being told.
pub(crate) const MOST_FOUND: usize = 6;

const GUESSES: usize = 6;
/// Two clusters that are more alike than this are one person.
const SAME_PERSON: f64 = 0.46;
/// Above this, they may be.
const PERHAPS_SAME_PERSON: f64 = 0.36;
/// One more person must raise the score by this share of it, and by this much besides.
const LEAST_GAIN: (f64, f64) = (0.08, 0.0012);
/// Less speech than this is not counted as a person.
const LEAST_SPEECH: usize = frames(4.0);

pub(super) struct Clustering<'a> {
    graph: &'a Graph,
    embedding: Embedding,
    seed: u64,
}

impl<'a> Clustering<'a> {
    pub fn new(graph: &'a Graph, seed: u64) -> Self {
        Self { graph, embedding: Embedding::new(graph, seed), seed }
    }

    /// The best partition into `count` speakers.
    pub fn with_count(&self, count: usize) -> Partition {
        if count == 1 {
            return Partition::single(self.graph);
        }
        let none = Array2::zeros((self.graph.blocks.len(), count));
        let fit = |guess| Partition::from_clusters(self.graph, &self.embedding.guess(count, guess, self.seed), &none);
        best((0..GUESSES).into_par_iter().map(fit).collect())
    }

    /// The partition into as many speakers as can be told apart.
    pub fn counted(&self) -> Partition {
        let mut kept = self.with_count(1);
        for count in 2..=MOST_FOUND {
            // Three people can be clear where no split into two is, so one count that fails does not end the search.
            if count > kept.count() + 2 {
                break;
            }
            let next = self.with_count(count);
            if self.improves(&kept, &next) {
                kept = next;
            }
        }
        kept
    }

    /// The best partition that heeds `evidence`: log-odds with a row for each block and a column for each speaker.
    pub fn guided(&self, evidence: &Array2<f64>) -> Partition {
        let count = evidence.ncols();
        let fit = |guess: usize| {
            if guess == GUESSES {
                return Partition::fit(self.graph, self.spread(evidence), evidence);
            }
            // With little evidence, the recording's own clusters are a better start, each named by that evidence.
            let mut clusters = self.embedding.guess(count, guess, self.seed);
            let mut support = Array2::zeros((count, count));
            for (cluster, evidence) in clusters.iter().zip(evidence.rows()) {
                support.row_mut(*cluster).scaled_add(1.0, &evidence);
            }
            let names = best_match(&support);
            clusters.iter_mut().for_each(|cluster| *cluster = names[*cluster]);
            Partition::from_clusters(self.graph, &clusters, evidence)
        };
        best((0..=GUESSES).into_par_iter().map(fit).collect())
    }

    /// The partition with one more speaker, if there seems to be one. The others keep their numbers: by the
    /// `evidence` if there is any, and otherwise by their size.
    pub fn with_one_more(&self, partition: &Partition, evidence: Option<&Array2<f64>>) -> Option<Partition> {
        let count = partition.count();
        // Scores are compared without any outside evidence.
        let plain = Partition::fit(self.graph, partition.chances.clone(), &Array2::zeros(partition.chances.raw_dim()));
        let more = Some(self.with_count(count + 1)).filter(|more| self.improves(&plain, more))?;
        let mut shared = match evidence {
            Some(evidence) => {
                let relative = evidence - &(evidence.sum_axis(Axis(1)) / count as f64).insert_axis(Axis(1));
                relative.t().dot(&more.chances) / (more.chances.sum_axis(Axis(0)) + 1.0)
            }
            None => partition.chances.t().dot(&more.chances),
        };
        shared.push_row(ndarray::Array1::zeros(count + 1).view()).ok()?;
        Some(more.reordered(&best_match(&shared)))
    }

    /// Whether two speakers of a partition may be one person.
    pub fn may_be_one(partition: &Partition, one: usize, other: usize) -> bool {
        partition.likeness(one, other) > PERHAPS_SAME_PERSON
    }

    fn improves(&self, fewer: &Partition, more: &Partition) -> bool {
        let mut spoken = vec![0; more.count()];
        for (block, speaker) in self.graph.blocks.iter().zip(more.speakers()) {
            spoken[speaker] += block.frames.len();
        }
        more.score > fewer.score * (1.0 + LEAST_GAIN.0) + LEAST_GAIN.1
            && spoken.iter().all(|frames| *frames >= LEAST_SPEECH)
            && more.pairs().all(|[one, other]| more.likeness(one, other) < SAME_PERSON)
    }

    /// Chances for every block, from those that the evidence speaks of and their neighbours.
    fn spread(&self, evidence: &Array2<f64>) -> Array2<f64> {
        let mut favoured = evidence.clone();
        for mut row in favoured.rows_mut() {
            let mean = row.sum() / row.len() as f64;
            row.mapv_inplace(|value| (value - mean).max(0.0));
        }
        // Each speaker gets the same say, however much of them was marked.
        favoured /= &(favoured.sum_axis(Axis(0)) + 1e-9);
        let chances = self.graph.votes(&favoured) + 20.0 * &favoured + 0.5 / favoured.nrows() as f64;
        &chances / &chances.sum_axis(Axis(1)).insert_axis(Axis(1))
    }
}

fn best(mut partitions: Vec<Partition>) -> Partition {
    partitions.sort_by(|a, b| b.score.total_cmp(&a.score));
    partitions.swap_remove(0)
}
