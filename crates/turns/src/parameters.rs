//! The numbers that were chosen by trial. `docs/performance.md` says on which recordings.

use crate::spectra::frames;

pub(super) struct Parameters {
    pub speech: Speech,
    pub clustering: Clustering,
    pub counting: Counting,
    pub recognition: Recognition,
    pub decoding: Decoding,
    pub channels: Channels,
    pub review: Review,
}

/// What counts as someone's speech.
pub(super) struct Speech {
    /// Speech is within this many decibels of the peak nearby.
    pub range_db: f32,
    /// Above this steadiness of its harmonics, a sound is music and no voice.
    pub steadiness: f32,
    /// The frames of other sound that earn a place in the rest.
    pub least_rest: usize,
    /// Half a second whose voiceprints are this like those of an earlier one is a copy of it.
    pub copy_likeness: f32,
    /// Frames that are closer in time than this may be alike because they are one sound.
    pub apart: usize,
}

/// What each kind of evidence is worth in a partition. Blocks are far from independent, so none can be derived.
pub(super) struct Clustering {
    pub links: f64,
    pub timbre: f64,
    /// The segmenter's word that two blocks are different people's, and its much weaker word that they are one's.
    pub different: f64,
    pub same: f64,
    /// A mark is worth less than the sound, so that one on the wrong person does not spread. A correction is worth more.
    pub mark: f64,
    pub correction: f64,
    /// The chance that the speaker is drawn anew at a block: in running speech, and after a pause.
    pub change: f64,
    pub change_after_pause: f64,
}

/// When a cluster is a person.
pub(super) struct Counting {
    pub with_segmenter: Distinctness,
    pub without_segmenter: Distinctness,
    /// What is taken off the log-odds for each neper by which a cluster is shorter than eight seconds.
    pub brevity: f64,
    /// What they must be above the usual, for a partition that is left of merging and so has had many tries.
    pub after_merging: f64,
    /// The frames of speech that make a person.
    pub least_speech: usize,
}

/// The log-odds that two clusters are two people, by logistic regression. `people/count.rs` says what is weighed.
pub(super) struct Distinctness {
    pub bias: f64,
    pub told_apart: f64,
    pub overlap: f64,
    pub links: f64,
    pub timbre: f64,
    pub level: f64,
    /// What the log-odds must exceed for a second person, who is likely where someone wants a recording separated.
    pub second: f64,
    pub further: f64,
    /// The same for a third or later person, if the user has given their number.
    pub told: f64,
}

/// How like a known voice a person must be, where a voice is 1 like itself and most strangers are under 0.35.
pub(super) struct Recognition {
    pub likeness: f64,
    /// The same if everyone pairs off with a known voice about as well, as they do in another room.
    pub likeness_of_all: f64,
}

/// Costs and weights in nepers, for each frame unless they are of a change.
pub(super) struct Decoding {
    /// For one speaker to start or stop.
    pub change_in_pause: f32,
    pub change_in_speech: f32,
    /// An overlap where the segmenter gives it even odds, and what each neper of those odds takes off.
    pub overlap: f32,
    pub overlap_odds: f32,
    /// What it costs besides, among people who always wait for a pause.
    pub politeness: f32,
    /// To differ from a transcript by a word thrown in, and to overrule it.
    pub interjection: f32,
    pub overruling: f32,
    /// To differ from exact labels or from a correction.
    pub exact: f32,
}

/// What the channels' levels are worth. Weights are in nepers.
pub(super) struct Channels {
    /// How far a block may be from its speaker's place: so many decibels, and so many of the usual steps between blocks.
    pub spread_db: f32,
    pub steps: f32,
    /// What each such distance counts against the speaker.
    pub block: f64,
    /// Speakers who are further apart than this have places of their own.
    pub apart_db: f32,
    /// Someone who only turns or leans stays within this of their place.
    pub far_db: f32,
    /// What the square of the decibels beyond that adds to the log-odds of two people.
    pub distinctness: f64,
    /// The share of a voice's power that puts it near a channel.
    pub near: f32,
    /// The share of the power of a channel's loudest voice that is too little for speech.
    pub faint: f32,
    /// How much louder a channel may be than the speakers explain, what each decibel more costs, and the most.
    pub tolerated_db: f32,
    pub excess: f32,
    pub most: f32,
    /// What an overlap costs where one of the two explains every channel to within so many decibels.
    pub needless: f32,
    pub needless_db: f32,
}

pub(super) struct Review {
    /// The nepers by which the owner of a stretch must lead.
    pub least_lead: f64,
    /// Seconds of speech for each person under which voices are often confused.
    pub little_speech: f64,
}

pub(super) const PARAMETERS: Parameters = Parameters {
    speech: Speech {
        range_db: 28.0,
        steadiness: 0.48,
        least_rest: frames(2.5),
        copy_likeness: 0.9,
        apart: frames(2.0),
    },
    clustering: Clustering {
        links: 0.28,
        timbre: 10.0,
        different: 1.5,
        same: 0.15,
        mark: 1.0,
        correction: 20.0,
        change: 0.01,
        change_after_pause: 0.6,
    },
    counting: Counting {
        with_segmenter: Distinctness {
            bias: -4.6,
            told_apart: 6.0,
            overlap: 0.25,
            links: -1.3,
            timbre: 9.0,
            level: -0.08,
            second: -1.2,
            further: 0.7,
            told: -2.0,
        },
        without_segmenter: Distinctness {
            bias: -1.6,
            told_apart: 0.0,
            overlap: 0.0,
            links: -1.0,
            timbre: 5.1,
            level: -0.02,
            second: 0.3,
            further: 1.3,
            told: -1.5,
        },
        brevity: 1.0,
        after_merging: 0.5,
        least_speech: frames(2.0),
    },
    recognition: Recognition { likeness: 0.45, likeness_of_all: 0.3 },
    decoding: Decoding {
        change_in_pause: 2.0,
        change_in_speech: 9.0,
        overlap: -1.25,
        overlap_odds: 0.3,
        politeness: 1.5,
        interjection: 0.4,
        overruling: 2.5,
        exact: 10.0,
    },
    channels: Channels {
        spread_db: 4.0,
        steps: 2.0,
        block: 1.5,
        apart_db: 6.0,
        far_db: 12.0,
        distinctness: 0.01,
        near: 0.05,
        faint: 2e-4,
        tolerated_db: 10.0,
        excess: 0.6,
        most: 6.0,
        needless: 1.0,
        needless_db: 3.0,
    },
    review: Review { least_lead: 15.0, little_speech: 12.0 },
};
