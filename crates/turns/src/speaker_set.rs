//! Who is speaking at one moment.

use serde::{Deserialize, Serialize};

/// The most people whose turns are followed.
pub const MOST_SPEAKERS: usize = 8;
/// The most that are found without being told.
pub const MOST_FOUND: usize = 6;

/// What a speaker who was found is called: one of `names`, or else by their number, as `speaker3`.
pub fn name(speaker: usize, names: &[String]) -> String {
    names.get(speaker).map_or_else(|| format!("speaker{}", speaker + 1), |name| name.trim().to_owned())
}

/// A set of speakers, by their numbers. It is stored as a list of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<usize>", try_from = "Vec<usize>")]
pub struct SpeakerSet(u8);

impl SpeakerSet {
    pub const NOBODY: Self = Self(0);

    pub fn only(speaker: usize) -> Self {
        Self(1 << speaker)
    }

    /// Each of these speakers alone, and then each two.
    pub fn solos_and_pairs(self) -> Vec<Self> {
        let mut states: Vec<Self> = self.speakers().map(Self::only).collect();
        for other in 1..states.len() {
            for one in 0..other {
                states.push(states[one].with(states[other]));
            }
        }
        states
    }

    pub fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn has(self, speaker: usize) -> bool {
        self.0 >> speaker & 1 == 1
    }

    pub fn speakers(self) -> impl Iterator<Item = usize> {
        (0..MOST_SPEAKERS).filter(move |speaker| self.has(*speaker))
    }

    /// The speaker, if there is exactly one.
    pub fn alone(self) -> Option<usize> {
        self.0.is_power_of_two().then_some(self.0.trailing_zeros() as usize)
    }

    pub fn is_overlap(self) -> bool {
        self.0.count_ones() > 1
    }

    /// The speakers that are in one of the sets and not in the other.
    pub fn differences(self, other: Self) -> u32 {
        (self.0 ^ other.0).count_ones()
    }
}

impl FromIterator<usize> for SpeakerSet {
    fn from_iter<I: IntoIterator<Item = usize>>(speakers: I) -> Self {
        speakers.into_iter().fold(Self::NOBODY, |all, speaker| all.with(Self::only(speaker)))
    }
}

impl From<SpeakerSet> for Vec<usize> {
    fn from(speaking: SpeakerSet) -> Self {
        speaking.speakers().collect()
    }
}

impl TryFrom<Vec<usize>> for SpeakerSet {
    type Error = String;

    fn try_from(speakers: Vec<usize>) -> Result<Self, String> {
        match speakers.iter().find(|speaker| **speaker >= MOST_SPEAKERS) {
            Some(speaker) => Err(format!("there is no speaker {speaker}")),
            None => Ok(speakers.into_iter().collect()),
        }
    }
}
