//! Whether two clusters are two people.

use ndarray::Array2;

use super::partition::{Affinities, Partition};
use crate::evidence::Evidence;
use crate::parameters::PARAMETERS;
use crate::spectra::{FRAME_RATE, frames};

/// Two speakers of a partition.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub speakers: [usize; 2],
    /// The log-odds that they are two people.
    pub distinctness: f64,
    /// In how many blocks the segmenter tells them apart.
    pub apart: f64,
}

/// Each two speakers. One with too little speech is as unlike a person as can be.
///
/// They are more likely two people if the segmenter tells them apart, if it hears overlaps between their turns, if
/// they have few links, if their timbres differ, and if they are on opposite sides. A difference in level explains
/// some of that away.
pub fn pairs(evidence: &Evidence, affinities: &Affinities, partition: &Partition) -> Vec<Pair> {
    let (chances, speech) = (&partition.chances, partition.frames(&affinities.blocks));
    let (likeness, distances) = (affinities.graph.likeness(chances), affinities.timbre.distances(chances));
    let overlaps = overlaps(evidence, affinities, partition);
    let mean_level = |frames: &Vec<usize>| {
        frames.iter().map(|frame| f64::from(evidence.levels[*frame])).sum::<f64>() / frames.len() as f64
    };
    let levels: Vec<f64> = speech.iter().map(mean_level).collect();
    let weights = evidence.counting();

    let mut pairs = Vec::new();
    for other in 1..speech.len() {
        for one in 0..other {
            let fewest = speech[one].len().min(speech[other].len());
            if fewest < PARAMETERS.counting.least_speech {
                pairs.push(Pair { speakers: [one, other], distinctness: f64::MIN, apart: 0.0 });
                continue;
            }
            let overlap = (overlaps[(one, other)] + overlaps[(other, one)]) / (fewest as f64 / FRAME_RATE + 1.0);
            let [apart, met] = affinities.local.told_apart(chances, [one, other]);
            let distinctness = weights.bias
                + weights.told_apart * (apart / met).sqrt()
                + weights.overlap * (overlap + 0.01).ln()
                + weights.links * likeness[(one, other)].ln()
                + weights.timbre * distances[(one, other)].min(0.6)
                + affinities.sides.distinctness(chances)
                + weights.level * (levels[one] - levels[other]).abs().min(15.0)
                - PARAMETERS.counting.brevity * (frames(8.0) as f64 / fewest as f64).ln().max(0.0);
            pairs.push(Pair { speakers: [one, other], distinctness, apart });
        }
    }
    pairs
}

/// The seconds of overlap that lie between a block of each speaker and the next block of each.
fn overlaps(evidence: &Evidence, Affinities { blocks, .. }: &Affinities, partition: &Partition) -> Array2<f64> {
    let (speakers, mut seconds) = (partition.speakers(), Array2::zeros((partition.count(), partition.count())));
    let Some(segments) = &evidence.segments else { return seconds };
    for block in 1..blocks.len() {
        let frames = segments.overlap_within(blocks.start(block - 1)..blocks.start(block));
        seconds[(speakers[block - 1], speakers[block])] += frames as f64 / FRAME_RATE;
    }
    seconds
}
