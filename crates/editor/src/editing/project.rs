//! All that has been decided about a recording. `docs/stored-files.md` describes how it is stored.

use separate_base::{Result, Span, check_distinct, check_name, ensure};
use separate_turns::{MOST_SPEAKERS, REST, SpeakerSet, Turns};
use serde::{Deserialize, Serialize};

use super::stretches::Stretches;

/// It has no speakers until the first search has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// Whether each speaker has a microphone. There are then no models and no detector, and the speakers stay as they are.
    #[serde(default)]
    pub microphones: bool,
    pub speakers: Vec<NamedModel>,
    /// The detector's number for each speaker. One whom it does not know has a number past its last.
    pub detected: Vec<usize>,
    /// A noise that is known by its model.
    pub noise: Option<NamedModel>,
    /// Whether the steady background gets a stem instead, with no model.
    pub rest: bool,
    /// The hash of the file that the turns were found with.
    #[serde(rename = "hearing")]
    pub detector: Option<String>,
    /// Who has the floor, by the last search that was not told so. Where nobody has, the sound goes to the noise or the rest.
    pub found: Stretches<SpeakerSet>,
    pub doubtful: Stretches<()>,
    pub warnings: Vec<Warning>,
    /// Who has the floor, by the user. No search overrules it.
    pub corrections: Stretches<SpeakerSet>,
    pub marks: Stretches<Mark>,
    /// Whether there are corrections that were not yet used for training.
    #[serde(rename = "untaught")]
    pub needs_learning: bool,
    /// Whether the refiner is used, if there is one for these models.
    pub refined: bool,
    /// Whether a stem is silent between its turns, and not filled with room tone.
    pub gate: bool,
}

/// A speaker, or the noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedModel {
    pub name: String,
    /// The id of its model.
    pub model: String,
    /// The name in the store that the model was taken from. Such a model is never learned again.
    pub saved_as: Option<String>,
}

impl NamedModel {
    /// Whether it has a name of its own, and not just one like `speaker3`.
    pub fn is_named(&self) -> bool {
        self.name.strip_prefix("speaker").is_none_or(|number| number.parse::<usize>().is_err())
    }

    /// Whether the user gave it that name here, so that it did not come from the store.
    pub fn has_typed_name(&self) -> bool {
        self.is_named() && self.saved_as.as_ref() != Some(&self.name)
    }
}

/// What the user says of a stretch as something to learn from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Example,
    Excluded,
}

/// A [`Doubt`](crate::workflow::Doubt) about the whole result. It has the speakers' numbers, since names change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Warning {
    Alike { speakers: [usize; 2] },
    TwoPeople { speaker: usize },
    Unheard { speaker: usize },
    Absent { speaker: usize },
    Fewer,
    UnknownVoice,
    LittleSpeech,
    NotTalk,
    NoTurns,
}

impl Warning {
    pub fn speakers(&self) -> &[usize] {
        match self {
            Self::Alike { speakers } => speakers,
            Self::TwoPeople { speaker } | Self::Unheard { speaker } | Self::Absent { speaker } => {
                std::slice::from_ref(speaker)
            }
            _ => &[],
        }
    }
}

impl Project {
    /// The project that a microphone for each speaker starts with.
    pub fn of_microphones(turns: &Turns) -> Self {
        let speaker = |name: &String| NamedModel { name: name.clone(), model: String::new(), saved_as: None };
        Self {
            microphones: true,
            speakers: turns.names.iter().map(speaker).collect(),
            detected: turns.detected.clone(),
            found: turns.floor().into_iter().collect(),
            ..Self::default()
        }
    }

    /// The speakers, and then the noise: the order of the stems.
    pub fn sources(&self) -> impl Iterator<Item = &NamedModel> {
        self.speakers.iter().chain(&self.noise)
    }

    /// Whether both projects are separated with the same detector and the same models.
    pub fn has_voices_of(&self, other: &Self) -> bool {
        self.detector == other.detector
            && self.sources().map(|source| &source.model).eq(other.sources().map(|source| &source.model))
    }

    /// Whether the user has named anyone, or corrected anything.
    pub fn has_decisions(&self) -> bool {
        self.speakers.iter().any(NamedModel::is_named) || !self.corrections.is_empty() || !self.marks.is_empty()
    }

    /// Who has the floor, with the corrections.
    pub fn floor(&self) -> Stretches<SpeakerSet> {
        self.found.iter().chain(self.corrections.iter()).collect()
    }

    /// Whether there is a stem `rest`: for the steady background, or for stretches in which nobody has the floor.
    pub fn has_rest(&self) -> bool {
        self.rest || (self.noise.is_none() && self.floor().iter().any(|(_, speaking)| speaking == SpeakerSet::NOBODY))
    }

    /// The doubtful stretches that the user has not settled.
    pub fn doubts(&self) -> Vec<Span> {
        // What is left beside a selection that was made by eye is not worth another visit.
        const SLIVER: f64 = 0.1;
        let mut open = self.doubtful.clone();
        for (span, _) in self.corrections.iter() {
            open.set(span, None);
        }
        open.iter().map(|(span, ())| span).filter(|span| span.end - span.start > SLIVER).collect()
    }

    pub fn marked(&self, wanted: Mark) -> Vec<Span> {
        self.marks.spans(|mark| mark == wanted)
    }

    /// Where the user has marked an example of `speaker`.
    pub fn examples(&self, speaker: usize) -> Vec<Span> {
        let parts = self.marked(Mark::Example).into_iter().flat_map(|example| self.corrections.within(example));
        parts.filter(|(_, speaking)| speaking.alone() == Some(speaker)).map(|(span, _)| span).collect()
    }

    /// Fails unless the parts agree with one another.
    pub fn check(&self) -> Result<()> {
        let count = self.speakers.len();
        ensure!(count <= MOST_SPEAKERS, OverLimit => "there can be at most {MOST_SPEAKERS} speakers");
        self.sources().try_for_each(|source| check_name(&source.name))?;
        check_distinct(self.sources().map(|source| source.name.as_str()).chain(self.has_rest().then_some(REST)))?;
        ensure!(!self.rest || self.noise.is_none(), "there are two stems of noise");

        let is_hash = |text: &String| text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let mut hashes = self.sources().map(|source| &source.model).chain(&self.detector);
        ensure!(self.microphones || hashes.all(is_hash), "a model's id is wrong");
        let is_whole = self.detected.len() == count
            && self.detector.is_some() == (count > 0 && !self.microphones)
            && self.found.is_empty() == (count == 0);
        ensure!(is_whole, "the speakers do not match their turns");

        let is_ordered = self.found.are_ordered()
            && self.corrections.are_ordered()
            && self.doubtful.are_ordered()
            && self.marks.are_ordered();
        ensure!(is_ordered, "the stretches are out of order");
        for (span, speaking) in self.found.iter().chain(self.corrections.iter()) {
            ensure!(
                speaking.speakers().all(|speaker| speaker < count),
                "{span} is given to a speaker who is not there"
            );
        }
        let mut warned = self.warnings.iter().flat_map(Warning::speakers);
        ensure!(warned.all(|speaker| *speaker < count), "a warning is about a speaker who is not there");
        Ok(())
    }
}
