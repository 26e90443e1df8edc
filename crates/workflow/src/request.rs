//! What a user asks for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use separate_audio::labels::Labels;
use separate_audio::{Format, Opening, Reader};
use separate_base::{Error, Progress, Result, Span};
use separate_engine::{Effort, Job, Model, Refiner, Settings, Store, Training};
use separate_math::nmf::Divergence;
use separate_turns::MOST_SPEAKERS;
use separate_turns::segmenter::SegmenterSource;

use crate::conversation::Wanted;
use crate::label_files::{fitted, open_labels};
use crate::notice::Notify;

/// Recordings to separate, the sources to separate them into, and what to write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// Recordings, folders of them, or `-` for standard input.
    pub inputs: Vec<PathBuf>,
    /// Which audio track of a video to use, counting from 1. `None` means the file's default track.
    pub track: Option<usize>,
    /// Takes each file, or each channel of a single one, for one person's microphone, and gives each a mono track
    /// without the others. The files are one recording, and so is each folder. `names` are in their order.
    pub microphones: bool,
    /// How many people there are, with any whose voices are among the sources. The others are found with no examples.
    /// A request that names no source means [`Speakers::Auto`], and one with `names` means one more person for each.
    pub speakers: Option<Speakers>,
    /// What to call the people who are found, in order of first speech. Any others are `speaker3` and so on. Of several
    /// recordings they are given in the first, and follow the voices through the others.
    pub names: Vec<String>,
    /// Whether to work out who speaks when, and give each solo turn whole to its speaker. `None` means to do so when
    /// sources are learned from the recording itself.
    pub turns: Option<bool>,
    /// Where to get the pretrained network that helps with that.
    pub segmenter: SegmenterSource,
    /// Sources that were learned before: names in the store, or files.
    pub models: Vec<String>,
    /// More such sources, and anything else that is in memory already.
    pub loaded: Loaded,
    /// Sources to learn now. A name that comes twice has the examples of both.
    pub sources: Vec<Source>,
    /// A label file. Each name in it that is not a model's is learned where it is alone.
    pub labels: Option<PathBuf>,
    /// A label file. Where it names one source alone, that source gets the sound whole.
    pub guide: Option<PathBuf>,
    /// The frames a second of any timecode in those two files, such as 25 or 29.97.
    pub frame_rate: Option<f64>,
    /// Keeps what is learned in the store.
    pub save: bool,
    /// Where models and refiners are kept. `None` means [`Store::of_user`].
    pub store: Option<Store>,
    /// `None` means a refiner for sources that are learned now, and otherwise one only if it is stored. In a conversation
    /// it then trains for as long as the overlaps are worth, unless it is saved or `effort` is changed.
    pub quality: Option<Quality>,
    /// How long a refiner trains, if one is needed.
    pub effort: Effort,
    /// How dictionaries are learned.
    pub learning: Learning,
    /// How the sound is separated.
    pub settings: Settings,
    /// What to write, and where.
    pub job: Job,
    /// Gives each recording a folder of its name inside the job's folder. [`Request::new`] sets it.
    pub folder_for_each: bool,
    /// Leaves alone the recordings that the same request has finished, unless they have changed since. The unchanged
    /// results of the others are replaced.
    pub resume: bool,
}

impl Request {
    /// Separates `inputs` into the folder `separated`.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            job: Job::new("separated"),
            folder_for_each: true,
            ..Self::default()
        }
    }

    /// Whether it names several recordings, or a folder of them.
    pub fn is_batch(&self) -> bool {
        let has_folder = self.inputs.iter().any(|input| input.is_dir());
        if self.microphones { self.inputs.len() > 1 && has_folder } else { self.inputs.len() > 1 || has_folder }
    }

    /// Whether it asks for people to be found.
    pub(super) fn finds_people(&self) -> bool {
        !self.microphones && (self.wanted().asks() || !self.names_sources())
    }

    pub(super) fn wanted(&self) -> Wanted<'_> {
        Wanted { speakers: self.speakers, names: &self.names }
    }

    /// Whether the stems follow turns.
    pub(super) fn follows_turns(&self) -> bool {
        self.turns.unwrap_or(self.finds_people() || self.has_times() || self.job.no_stems)
    }

    /// Whether it names any source, learned or not.
    pub(super) fn names_sources(&self) -> bool {
        !self.models.is_empty() || !self.loaded.models.is_empty() || self.learns()
    }

    /// Whether it names sources to learn.
    pub(super) fn learns(&self) -> bool {
        !self.sources.is_empty() || self.labels.is_some()
    }

    pub(super) fn open(&self, recording: &Path, progress: Progress<'_>) -> Result<Reader> {
        match &self.loaded.samples {
            Some((samples, format)) => Ok(Reader::from_samples(recording, samples.clone(), *format)),
            None => Reader::open_with(recording, &Opening { track: self.track, ..Opening::default() }, progress),
        }
    }

    pub(super) fn open_labels(&self, path: &Path, recording: &Reader, notify: Notify<'_>) -> Result<Labels> {
        match self.loaded.labels.get(path) {
            Some(labels) => fitted(labels.clone(), path, recording, notify),
            None => open_labels(path, recording, self.frame_rate, notify),
        }
    }

    /// Whether it speaks of times in the recording.
    pub(super) fn has_times(&self) -> bool {
        self.labels.is_some() || self.sources.iter().any(|source| matches!(source.place, Place::Spans(_)))
    }
}

/// What is in memory already, and need not be in any store or file.
#[derive(Clone, Default)]
pub struct Loaded {
    /// Their stems follow those of [`Request::models`].
    pub models: Vec<Model>,
    /// One for all of the request's models, to use in place of a stored one. [`Quality::Fast`] leaves it unused.
    pub refiner: Option<Refiner>,
    /// Interleaved samples to separate. The request's one input is then only their name.
    pub samples: Option<(Arc<[f32]>, Format)>,
    /// Labels that stand in for the label files of these names.
    pub labels: HashMap<PathBuf, Labels>,
}

impl std::fmt::Debug for Loaded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let models: Vec<_> = self.models.iter().map(Model::info).collect();
        let refiner = self.refiner.as_ref().map(Refiner::info);
        formatter.debug_struct("Loaded").field("models", &models).field("refiner", &refiner).finish()
    }
}

/// How many people are in a recording. Reads `auto` or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speakers {
    /// As many as can be told apart, from one to six.
    Auto,
    /// This many, from one to eight.
    Count(usize),
}

impl FromStr for Speakers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        let count = text.trim().parse().ok().filter(|count| (1..=MOST_SPEAKERS).contains(count));
        count
            .map(Self::Count)
            .ok_or_else(|| Error::invalid(format!("{text:?} is not auto or from 1 to {MOST_SPEAKERS}")))
    }
}

/// How well to separate, and so how long to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// The dictionaries and a Wiener mask.
    Fast,
    /// Also the refiner, which is trained first if none is stored.
    Best,
}

/// A source to learn. Reads `anna=0:05-0:50,3:10-3:40` and `anna=recordings/anna`.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// What its stem is called.
    pub name: String,
    /// Where it is heard alone.
    pub place: Place,
}

/// Where a source is heard alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// In a file, or in every audio file of a folder.
    Path(PathBuf),
    /// In stretches of the recording that is being separated.
    Spans(Vec<Span>),
}

impl Source {
    /// A source that is heard alone in `place`.
    pub fn new(name: &str, place: Place) -> Self {
        Self { name: name.trim().to_owned(), place }
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((name, place)) = text.split_once('=') else {
            return Err(Error::invalid("write it as NAME=0:05-0:50 or NAME=PATH"));
        };
        let only_times = place.chars().all(|letter| letter.is_ascii_digit() || ":.,-–— s".contains(letter));
        let mistyped_times = place.contains(':') && !place.contains(['/', '\\']);
        if Path::new(place).exists() || !(only_times || mistyped_times) {
            return Ok(Self::new(name, Place::Path(place.into())));
        }
        let spans = place.trim_end_matches([',', ' ']).split(',').map(str::parse).collect::<Result<_>>()?;
        Ok(Self::new(name, Place::Spans(spans)))
    }
}

/// The settings of new dictionaries. What is `None` follows the models that they will be used with.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    /// As in [`Training`], whose default it has.
    pub atoms: Option<usize>,
    /// As in [`Training`], whose default it has.
    pub sparsity: Option<f32>,
    /// The length of the analysis window in milliseconds.
    pub window_ms: Option<f32>,
    /// The measure of misfit.
    pub divergence: Option<Divergence>,
    /// Seeds every random choice, those of a refiner too.
    pub seed: u64,
}

impl Learning {
    /// The settings for a model that is to work with `partner`.
    pub fn training(&self, partner: Option<&Model>) -> Training {
        let usual = Training::default();
        let partner = partner.map_or(&usual, |model| &model.info.training);
        Training {
            atoms: self.atoms.unwrap_or(usual.atoms),
            sparsity: self.sparsity.unwrap_or(usual.sparsity),
            iterations: partner.iterations.max(usual.iterations),
            window_ms: self.window_ms.unwrap_or(partner.window_ms),
            divergence: self.divergence.unwrap_or(partner.divergence),
            seed: self.seed,
        }
    }
}
