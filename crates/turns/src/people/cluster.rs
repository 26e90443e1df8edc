//! The search for the best partition: with no help, or from what is known of the speakers.

use ndarray::{Array2, Axis, s};
use rayon::prelude::*;
use separate_base::{Progress, Result};
use separate_math::nmf::solve::{best_match, greatest};

use super::count::{Pair, pairs};
use super::partition::{Affinities, Partition};
use super::spectral::Embedding;
use crate::MOST_SPEAKERS;
use crate::evidence::Evidence;
use crate::parameters::PARAMETERS;

pub(super) struct Clustering<'a> {
    evidence: &'a Evidence,
    affinities: &'a Affinities,
    /// The graph's alone, and one with the local speakers. Each leads astray on other recordings.
    embeddings: Vec<Embedding>,
    seed: u64,
}

impl<'a> Clustering<'a> {
    /// There must be some blocks.
    pub fn new(evidence: &'a Evidence, affinities: &'a Affinities, seed: u64) -> Self {
        let embeddings = [0.0, 0.6].into_par_iter().map(|local| Embedding::new(affinities, local, seed)).collect();
        Self { evidence, affinities, embeddings, seed }
    }

    /// The partition into as many people as can be told apart, up to `most`. If the user has `told` that there are so
    /// many, it has fewer only where more would plainly cut a person in two.
    ///
    /// A brief guest adds less to the score than cutting a long speaker in two does, and so gets a cluster only when
    /// there are some to spare. So the recording is cut into more and more clusters, and those of one person are merged.
    pub fn counted(&self, most: usize, told: bool, progress: Progress<'_>) -> Result<Partition> {
        let counting = self.evidence.counting();
        let least = |count: usize| match (told, count) {
            (true, 2) => f64::MIN,
            (true, _) => counting.told,
            (false, 2) => counting.second,
            (false, _) => counting.further,
        };
        let clear = counting.further + PARAMETERS.counting.after_merging;
        let is_clear = |partition: &Partition| self.weakest(partition).is_some_and(|pair| pair.distinctness > clear);
        // Of two that are clear, the segmenter knows better which parts the people, and which only their microphones.
        let rank = |partition: &Partition| {
            let apart: f64 = pairs(self.evidence, self.affinities, partition).iter().map(|pair| pair.apart).sum();
            (partition.count(), is_clear(partition).then_some(apart), partition.score)
        };
        let mut kept = Partition::single(&self.affinities.blocks);
        for count in (2..=MOST_SPEAKERS).filter(|_| most > 1) {
            if count > kept.count() + 3 || (count > most + 1 && kept.count() == most && is_clear(&kept)) {
                break;
            }
            progress.report("finding the speakers", 0, 0)?;
            let mut next = self.with_count(count);
            while let Some(pair) = self.next_merge(&next, least(next.count()), most) {
                next = self.merged(&next, pair);
            }
            if (next.count() == count || is_clear(&next)) && rank(&next) > rank(&kept) {
                kept = next;
            }
        }
        Ok(kept)
    }

    /// The best partition that heeds `cues`: log-odds with a row for each block and a column for each speaker.
    pub fn guided(&self, cues: &Array2<f64>) -> Partition {
        let count = cues.ncols();
        // With few cues, the recording's own clusters are a better start, each named by those cues.
        let named = |mut clusters: Vec<usize>| {
            let mut support = Array2::zeros((count, count));
            for (cluster, cues) in clusters.iter().zip(cues.rows()) {
                support.row_mut(*cluster).scaled_add(1.0, &cues);
            }
            let names = best_match(&support);
            clusters.iter_mut().for_each(|cluster| *cluster = names[*cluster]);
            self.affinities.fit_clusters(&clusters, cues, 0)
        };
        let mut partitions: Vec<Partition> = self.guesses(count).map(named).collect();
        partitions.push(self.affinities.fit(self.spread(cues), cues, 0));
        partitions.swap_remove(greatest(partitions.iter().map(|partition| partition.score)))
    }

    /// The frames of one more person than the partition has, if there seems to be one. The others are matched with its
    /// speakers by the `cues` if there are any, and otherwise by their speech.
    pub fn stranger(&self, partition: &Partition, cues: Option<&Array2<f64>>) -> Vec<usize> {
        let (count, more) = (partition.count(), self.with_count(partition.count() + 1));
        if self.weakest(&more).is_none_or(|pair| pair.distinctness <= self.evidence.counting().further) {
            return Vec::new();
        }
        let mut shared = Array2::zeros((count + 1, count + 1));
        shared.slice_mut(s![..count, ..]).assign(&match cues {
            Some(cues) => {
                let relative = cues - &(cues.sum_axis(Axis(1)) / count as f64).insert_axis(Axis(1));
                relative.t().dot(&more.chances) / (more.chances.sum_axis(Axis(0)) + 1.0)
            }
            None => partition.chances.t().dot(&more.chances),
        });
        more.frames(&self.affinities.blocks).swap_remove(best_match(&shared)[count])
    }

    /// The best partition into `count` speakers.
    fn with_count(&self, count: usize) -> Partition {
        let (none, least) = (Array2::zeros((self.affinities.blocks.len(), count)), PARAMETERS.counting.least_speech);
        let mut partitions: Vec<Partition> =
            self.guesses(count).map(|clusters| self.affinities.fit_clusters(&clusters, &none, least)).collect();
        let has_everyone = |partition: &Partition| partition.least_speech(&self.affinities.blocks) >= least;
        let score = |partition: &Partition| if has_everyone(partition) { partition.score } else { f64::MIN };
        partitions.swap_remove(greatest(partitions.iter().map(score)))
    }

    /// The two speakers to merge: any that are not more distinct than `least`, and then any beyond the `most`.
    fn next_merge(&self, partition: &Partition, least: f64, most: usize) -> Option<Pair> {
        let weakest = self.weakest(partition)?;
        if weakest.distinctness <= least || partition.count() <= most {
            return (weakest.distinctness <= least).then_some(weakest);
        }
        // Someone on another line or microphone sounds like a new person, but is hardly ever heard beside themselves.
        let pairs = pairs(self.evidence, self.affinities, partition).into_iter();
        pairs.min_by(|a, b| a.apart.total_cmp(&b.apart).then(a.distinctness.total_cmp(&b.distinctness)))
    }

    fn merged(&self, partition: &Partition, Pair { speakers: [kept, gone], .. }: Pair) -> Partition {
        let heir = |speaker: usize| if speaker == gone { kept } else { speaker - usize::from(speaker > gone) };
        let merged = partition.renumbered(&(0..partition.count()).map(heir).collect::<Vec<_>>(), partition.count() - 1);
        let none = Array2::zeros(merged.chances.raw_dim());
        self.affinities.fit(merged.chances, &none, PARAMETERS.counting.least_speech)
    }

    fn guesses(&self, count: usize) -> impl ParallelIterator<Item = Vec<usize>> {
        (0..6).into_par_iter().map(move |guess| self.embeddings[guess % 2].guess(count, guess / 2, self.seed))
    }

    /// The two speakers who are likeliest to be one person.
    fn weakest(&self, partition: &Partition) -> Option<Pair> {
        pairs(self.evidence, self.affinities, partition)
            .into_iter()
            .min_by(|a, b| a.distinctness.total_cmp(&b.distinctness))
    }

    /// Chances for every block, from those that the cues speak of and their neighbours.
    fn spread(&self, cues: &Array2<f64>) -> Array2<f64> {
        let mut favoured = cues.clone();
        for mut row in favoured.rows_mut() {
            let mean = row.sum() / row.len() as f64;
            row.mapv_inplace(|value| (value - mean).max(0.0));
        }
        // Each speaker gets the same say, however much of them was marked.
        favoured /= &(favoured.sum_axis(Axis(0)) + 1e-9);
        let chances = self.affinities.graph.0.times(&favoured) + 20.0 * &favoured + 0.5 / favoured.nrows() as f64;
        &chances / &chances.sum_axis(Axis(1)).insert_axis(Axis(1))
    }
}
