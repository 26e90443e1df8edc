//! What a job made.

use std::path::{Path, PathBuf};

use separate_audio::Format;
use separate_audio::labels::Labels;
use separate_base::results::Earlier;
use separate_turns::{Doubt, Speaker};

use super::{Job, Levelled};

/// What a [`Job`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Separated {
    /// The input's name.
    pub input: PathBuf,
    /// Each stem's name and file.
    pub stems: Vec<(String, PathBuf)>,
    /// Each stem's name and interleaved samples, if the job kept them in memory.
    pub tracks: Vec<(String, Vec<f32>)>,
    /// The input's format, which the stems have too. The tracks of a microphone for each person have one channel.
    pub format: Format,
    /// The copy of the mixture, if the job was for a report.
    pub mixture: Option<PathBuf>,
    /// The levelled mix, if one was asked for.
    pub levelled: Option<Levelled>,
    /// The text of the named transcript, if one was given, and its file if that was written.
    pub transcript: Option<String>,
    pub transcript_file: Option<PathBuf>,
    /// The files of activity that were written.
    pub label_files: Vec<PathBuf>,
    /// Who is active when, on the input's time line. Empty unless the job asked for it or followed turns.
    pub activity: Labels,
    /// Seconds that were skipped.
    pub start: f64,
    /// Seconds that were separated.
    pub seconds: f64,
    /// Samples at which a stem would have clipped, so that its excess went to the others.
    pub clipped: u64,
    /// Those of them at which no stem had room for the excess, as when loud floating-point sound is written as FLAC.
    pub lost: u64,
    /// Whether the models fit the recording much worse than they fit their examples.
    pub unlike_examples: bool,
    /// Whether a refiner was used.
    pub refined: bool,
    /// The report, if a `Request` wrote one.
    pub report: Option<PathBuf>,
    /// The people whose turns were followed, if any were.
    pub speakers: Vec<Speaker>,
    /// What is unsure about those turns.
    pub doubts: Vec<Doubt>,
    /// What became of the other files that earlier runs wrote in the folder.
    pub earlier: Earlier,
    /// Whether an earlier run had finished it. Then only its files, its format, its length and its activity are known.
    pub resumed: bool,
}

impl Separated {
    /// Every file that is meant for the user.
    pub fn files(&self) -> Vec<&Path> {
        let (stems, levelled) =
            (self.stems.iter().map(|(_, file)| file), self.levelled.iter().flat_map(|mix| &mix.file));
        let files = stems.chain(levelled).chain(&self.transcript_file).chain(&self.label_files).chain(&self.report);
        files.map(PathBuf::as_path).collect()
    }
}

impl Job {
    /// What is known of its outcome before any sound has been separated.
    #[doc(hidden)]
    pub fn outcome(&self, input: &Path, format: Format, seconds: f64) -> Separated {
        Separated {
            input: input.to_owned(),
            stems: Vec::new(),
            tracks: Vec::new(),
            format,
            mixture: self.mixture_path(),
            levelled: None,
            transcript: None,
            transcript_file: self.transcript_path(),
            label_files: self.label_paths(),
            activity: Labels::default(),
            start: self.start,
            seconds,
            clipped: 0,
            lost: 0,
            unlike_examples: false,
            refined: false,
            report: None,
            speakers: Vec::new(),
            doubts: Vec::new(),
            earlier: Earlier::default(),
            resumed: false,
        }
    }
}
