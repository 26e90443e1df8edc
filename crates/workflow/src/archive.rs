//! What a folder of results remembers of a finished recording, for resuming a batch and for its table of speakers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use separate_audio::Format;
use separate_audio::labels::{Labels, Totals};
use separate_base::records::csv_line;
use separate_base::results::{self, Inputs, Maker, Results};
use separate_base::{Draft, Error, Existing, Result};
use separate_engine::{Job, Levelled, Model, Separated};
use serde::{Deserialize, Serialize};

use crate::request::{Place, Request};

const TABLE: &str = "speakers.csv";

/// `docs/stored-files.md` describes it. Files are named inside their folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    recording: String,
    /// A hash of all that decided the results. A pipe and samples in memory have none.
    identity: Option<String>,
    /// Whether the names were given in it, by the order of first speech.
    pub gave_names: bool,
    files: Vec<String>,
    stems: Vec<(String, String)>,
    rate: u32,
    channels: usize,
    seconds: f64,
    refined: bool,
    speakers: Vec<Totals>,
}

impl Record {
    pub(super) fn new(separated: &Separated, identity: Option<String>, gave_names: bool) -> Self {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self {
            recording: separated.input.to_string_lossy().into_owned(),
            identity,
            gave_names,
            files: separated.files().into_iter().map(name).collect(),
            stems: separated.stems.iter().map(|(stem, file)| (stem.clone(), name(file))).collect(),
            rate: separated.format.rate(),
            channels: separated.format.channels(),
            seconds: separated.seconds,
            refined: separated.refined,
            speakers: separated.activity.totals(),
        }
    }

    /// The record of a `job`, if that has been done under this `identity` and its files are all there.
    pub(super) fn finished(job: &Job, identity: &str) -> Option<Self> {
        let record: Self = results::finished(&job.folder)?;
        let is_whole = record.files.iter().all(|file| job.folder.join(file).is_file());
        (is_whole && record.identity.as_deref() == Some(identity)).then_some(record)
    }

    /// What the `job` made of `input`.
    pub(super) fn outcome(self, job: &Job, input: &Path) -> Result<Separated> {
        let mut separated = job.outcome(input, Format::new(self.rate, self.channels)?, self.seconds);
        separated.stems = self.stems.into_iter().map(|(stem, file)| (stem, job.folder.join(file))).collect();
        let labels = separated.label_files.first().and_then(|file| Labels::open(file, input, None).ok());
        separated.activity = labels.unwrap_or_default();
        separated.levelled = job.levelled_path().map(|file| {
            let mut levelled = Levelled::default();
            levelled.file = Some(file);
            levelled
        });
        separated.report = job.for_report.then(|| job.report_path());
        (separated.refined, separated.resumed) = (self.refined, true);
        Ok(separated)
    }
}

impl Request {
    /// All that decides a recording's results, but for the recording.
    pub(super) fn decisive(&self, models: &[Model]) -> String {
        let Self { track, speakers, names, turns, loaded, sources, frame_rate, save, quality, effort, .. } = self;
        let models: Vec<_> = models.iter().map(Model::info).collect();
        let examples = sources.iter().filter_map(|source| match &source.place {
            Place::Path(path) => Some(separate_audio::find_each(path).files),
            Place::Spans(_) => None,
        });
        let files = examples.flatten().chain([&self.labels, &self.guide].into_iter().flatten().cloned());
        let stamps: Vec<_> = files.map(|file| stamp(&file)).collect();
        let labels: BTreeMap<_, _> = loaded.labels.iter().collect();
        let job = Job { folder: PathBuf::new(), existing: Existing::Keep, ..self.job.clone() };
        let learned = (track, speakers, names, turns, models, loaded, labels, sources, stamps, frame_rate, save);
        blake3::hash(
            format!("{:?}", (learned, self.microphones, quality, effort, &self.learning, &self.settings, job))
                .as_bytes(),
        )
        .to_string()
    }

    /// Whether it writes a table of the speakers in all its recordings.
    pub(super) fn has_table(&self) -> bool {
        self.is_batch() && self.folder_for_each && self.job.writes_activity()
    }
}

/// The identity of a recording's results. Reading all of an archive for that would take too long.
pub(super) fn identity(decisive: &str, files: &[PathBuf]) -> Option<String> {
    let stamps: Vec<String> = files.iter().map(|file| stamp(file)).collect::<Option<_>>()?;
    Some(blake3::hash(format!("{decisive} {stamps:?}").as_bytes()).to_string())
}

/// A file's size, and when it was last changed.
fn stamp(file: &Path) -> Option<String> {
    let about = file.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some(format!("{} {:?}", about.len(), about.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()))
}

/// The table of the speakers of every finished recording in a folder of results.
pub(super) struct SpeakerTable {
    root: PathBuf,
    results: Results,
}

impl SpeakerTable {
    /// Fails if a file of the user's is in its way. An earlier table may always go, since the new one has all its rows.
    pub(super) fn check(root: &Path, inputs: Inputs) -> Result<Self> {
        let results = Results::new(root, Maker::Speakers, Existing::Replace, inputs);
        results.check(&[root.join(TABLE)])?;
        Ok(Self { root: root.to_owned(), results })
    }

    /// `None` if every recording failed, so that there is no folder.
    pub(super) fn write(mut self) -> Result<Option<PathBuf>> {
        if !self.root.exists() {
            return Ok(None);
        }
        let entries = std::fs::read_dir(&self.root).map_err(Error::io(&self.root))?;
        let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        let mut text = csv_line(&["recording", "speaker", "seconds", "turns", "overlap_seconds", "doubtful_seconds"]);
        for record in folders.iter().filter_map(|folder| results::finished::<Record>(folder)) {
            for Totals { speaker, seconds, turns, overlap_seconds, doubtful_seconds, .. } in &record.speakers {
                let [seconds, overlap, doubtful] =
                    [seconds, overlap_seconds, doubtful_seconds].map(|time| format!("{time:.3}"));
                text += &csv_line(&[&record.recording, speaker, &seconds, &turns.to_string(), &overlap, &doubtful]);
            }
        }
        let draft = Draft::with(&self.root.join(TABLE), text.as_bytes(), Existing::Replace)?;
        Ok(self.results.commit(vec![draft])?.pop())
    }
}
