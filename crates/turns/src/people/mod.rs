//! The second stage: who the people are, and which moments of solo speech are whose.

mod blocks;
mod cluster;
mod count;
mod graph;
mod local;
mod neighbours;
mod partition;
mod recognise;
mod sides;
mod spectral;
mod timbre;

use ndarray::Array2;
use separate_audio::Reader;
use separate_base::{Progress, Result, ensure};

use self::cluster::Clustering;
use crate::cues::{Annotations, Cues, Estimator, Others, model_odds};
use crate::evidence::{Evidence, Segments};
use crate::speaker_set::{MOST_FOUND, MOST_SPEAKERS};
use crate::spectra::frames;

pub(super) use self::blocks::Blocks;
pub(super) use self::count::Pair;
pub(super) use self::partition::{Affinities, Partition};

pub(super) struct People {
    pub affinities: Affinities,
    /// Its first speakers are the voices of the cues. One who is not in the recording has no blocks.
    pub partition: Partition,
    pub pairs: Vec<Pair>,
    /// The frames that seem to be one more person's, for whom the cues left no room.
    pub stranger: Vec<usize>,
    /// Whether any of them was found or recognised by the sound, and not just taken from the cues.
    pub are_heard: bool,
}

/// What the people are looked for in.
pub(super) struct Search<'a> {
    pub recording: &'a Reader,
    pub cues: &'a Cues<'a>,
    pub evidence: &'a Evidence,
    pub annotations: &'a Annotations,
    pub seed: u64,
    pub progress: Progress<'a>,
}

impl Search<'_> {
    pub fn run(&self, estimator: Option<Estimator<'_>>) -> Result<People> {
        let cues = self.cues;
        let affinities = Affinities::new(self.evidence, self.evidence.solo_speech(&self.annotations.excluded));
        let (blocks, voices) = (&affinities.blocks, cues.voices.len());
        if blocks.len() == 0 {
            let are_heard = cues.others.is_some() && estimator.is_none();
            let partition = Partition { chances: Array2::zeros((0, voices.max(1))), score: 0.0 };
            return Ok(People { affinities, partition, pairs: vec![], stranger: vec![], are_heard });
        }

        let clustering = Clustering::new(self.evidence, &affinities, self.seed);
        // Sources that mostly sound at once would be found as one stranger.
        let is_din = voices > 1
            && estimator.is_some()
            && self.evidence.segments.as_ref().is_some_and(Segments::is_mostly_overlap);
        let found = cues.others.filter(|_| !is_din).map(|others| self.find(&clustering, blocks, others)).transpose()?;
        let are_heard = found.is_some();
        let (partition, guide) = match found {
            Some(found) if found.count() > voices || voices == 1 || estimator.is_none() => (found, None),
            // With nobody else there, models tell similar voices apart better than the recording alone does.
            _ => {
                let mut guide = self.annotations.block_odds(blocks, voices);
                if let Some(estimator) = estimator {
                    guide += &model_odds(estimator, voices, self.evidence, blocks)?;
                }
                (clustering.guided(&guide), Some(guide))
            }
        };
        let is_closed = cues.others.is_none_or(|others| others.count.is_some() && voices == 0);
        let mut stranger = if is_closed { clustering.stranger(&partition, guide.as_ref()) } else { Vec::new() };
        // The user has heard what they marked. A cluster with some seconds of that is a known voice in another manner.
        if stranger.iter().filter(|frame| self.annotations.marked[**frame].alone().is_some()).count() > frames(3.0) {
            stranger.clear();
        }
        let pairs = count::pairs(self.evidence, &affinities, &partition);
        Ok(People { affinities, partition, pairs, stranger, are_heard })
    }

    /// Finds the people with no help, and gives each who is a known voice that voice's number.
    fn find(&self, clustering: &Clustering<'_>, blocks: &Blocks, others: Others<'_>) -> Result<Partition> {
        let voices = self.cues.voices.len();
        let most = others.count.unwrap_or(MOST_FOUND.max(voices));
        let found = clustering.counted(most, others.count.is_some(), self.progress)?;
        if voices == 0 {
            return Ok(found);
        }
        let examples: Vec<&Reader> = self.cues.voices.iter().filter_map(|voice| voice.examples.as_ref()).collect();
        let likenesses = recognise::likenesses(self.recording, &found.frames(blocks), &examples)?;
        let (mut heirs, mut count) = (Vec::new(), voices);
        for voice in recognise::recognise(&likenesses, others.count.is_some()) {
            count += usize::from(voice.is_none());
            heirs.push(voice.unwrap_or(count - 1));
        }
        let cause = "the known voices and the strangers are more than";
        ensure!(count <= MOST_SPEAKERS, OverLimit => "{}: {cause} {MOST_SPEAKERS}", self.recording.path().display());
        Ok(found.renumbered(&heirs, count))
    }
}

impl People {
    /// The speaker of each of the recording's `length` frames, where the partition is sure of it.
    pub fn owners(&self, length: usize) -> Vec<Option<usize>> {
        let (blocks, speakers, mut owners) = (&self.affinities.blocks, self.partition.speakers(), vec![None; length]);
        // Where the speaker changes with no pause, both may be heard.
        let is_abrupt =
            |block: usize| block > 0 && speakers[block - 1] != speakers[block] && !blocks.after_pause[block];
        for (block, speaker) in speakers.iter().enumerate() {
            if self.partition.chances[(block, *speaker)] > 0.6 && !(block..speakers.len().min(block + 2)).any(is_abrupt)
            {
                blocks.frames(block).iter().for_each(|frame| owners[*frame] = Some(*speaker));
            }
        }
        owners
    }

    /// How readily these people talk over each other, from 0 to 1. Those who wait for a pause before they answer
    /// seldom overlap elsewhere either.
    pub fn crowding(&self, evidence: &Evidence) -> f32 {
        let (blocks, speakers) = (&self.affinities.blocks, self.partition.speakers());
        let changes: Vec<usize> = (1..speakers.len()).filter(|block| speakers[block - 1] != speakers[*block]).collect();
        let is_abrupt = |block: &&usize| {
            let between = blocks.start(**block - 1)..blocks.start(**block);
            !blocks.after_pause[**block]
                || evidence.segments.as_ref().is_some_and(|segments| segments.overlap_within(between) > 0)
        };
        let share = (changes.iter().filter(is_abrupt).count() + 1) as f32 / (changes.len() + 4) as f32;
        ((share - 0.15) / 0.35).clamp(0.0, 1.0)
    }
}
