//! From a file to files of stems.

mod activity;
mod files;
pub mod level;
pub mod pass;
mod separated;
mod sound;
mod split;
mod tracks;

use std::path::{Path, PathBuf};

use separate_audio::labels::Transcript;
use separate_audio::{Container, Format, Reader};
use separate_base::results::{Inputs, Maker, Results};
use separate_base::{
    Draft, Existing, Progress, Result, Span, check_distinct, ensure, file_name, memory, name_key, output,
};

use crate::model::Model;
use crate::separator::{Guide, Recipe};
use crate::{Refiner, Settings};

pub use self::level::Levelled;
pub use self::separated::Separated;
pub use self::split::Split;

const LEVELLED: &str = "levelled";
const LABEL_FILES: [&str; 4] = ["activity.txt", "activity.rttm", "activity.csv", "activity.TextGrid"];

/// Which part of a recording to separate, and what to write.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Where the files go.
    pub folder: PathBuf,
    /// The kind of audio file.
    pub container: Container,
    /// What to do about files that are there already.
    pub existing: Existing,
    /// The stems to write. Empty means all.
    pub only: Vec<String>,
    /// Seconds to skip.
    pub start: f64,
    /// Seconds to separate. `None` means up to the end.
    pub duration: Option<f64>,
    /// Writes who is active when to `activity.txt`, `.rttm`, `.csv` and `.TextGrid`.
    pub activity: bool,
    /// Writes those files, and no sound.
    pub no_stems: bool,
    /// Also writes `levelled.wav`, a mix at this loudness in LUFS in which every voice is equally loud.
    pub level: Option<f64>,
    /// Also writes this transcript with the speakers' names, as `transcript.srt`, `.vtt` or `.json`.
    pub transcript: Option<Transcript>,
    /// Separates twice, the second time guided by the activity that the first finds.
    pub gate: bool,
    /// Keeps what a report needs: the activity, and a copy of the mixture in the folder `report`.
    /// A `Request` then writes the report too.
    pub for_report: bool,
    /// Gives the stems in [`Separated::tracks`], and writes no file.
    pub in_memory: bool,
}

impl Job {
    /// The loudness that podcasts usually have, for [`Job::level`].
    pub const USUAL_LUFS: f64 = -16.0;

    /// Separates a whole recording into WAV files in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    /// The job's use of its folder, if it writes files.
    #[doc(hidden)]
    pub fn results(&self, inputs: Inputs) -> Option<Results> {
        (!self.in_memory).then(|| Results::new(&self.folder, Maker::Stems, self.existing, inputs))
    }

    /// Every file that the job writes for these `stems`.
    #[doc(hidden)]
    pub fn paths(&self, stems: &[&str]) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = stems.iter().filter_map(|name| self.stem_path(name)).collect();
        paths.extend(self.levelled_path());
        paths.extend(self.transcript_path());
        paths.extend(self.label_paths());
        paths.extend(self.mixture_path());
        paths.extend(self.for_report.then(|| self.report_path()));
        paths
    }

    /// Fails if the job would, for what can be known before any work. `stems` names all that it would give.
    #[doc(hidden)]
    pub fn check(&self, input: &Reader, stems: &[&str], settings: &Settings, results: Option<&Results>) -> Result<()> {
        check_distinct(stems.iter().copied().chain(self.level.map(|_| LEVELLED)))?;
        self.level.map_or(Ok(()), level::check)?;
        let needs_sound = self.level.is_some() || self.for_report || !self.only.is_empty();
        ensure!(
            !(self.no_stems && needs_sound),
            "without sound there can be no levelled mix, report or choice of stems"
        );
        for name in &self.only {
            ensure!(stems.iter().any(|stem| name_key(stem) == name_key(name)), NoSuchStem => "{name:?} is wanted, but the stems are {}", stems.join(", "));
        }
        let positive = self.start >= 0.0 && self.duration.is_none_or(|seconds| seconds > 0.0);
        ensure!(positive, "the start or duration is not positive");
        if let Some(labels) = settings.guide.as_ref().filter(|_| !self.no_stems) {
            Guide::new(labels, stems)?;
        }
        let format = input.format();
        let frames = if self.no_stems { 0 } else { self.frames_of(input) };
        if let Some(transcript) = &self.transcript {
            transcript.check_length(input.seconds())?;
        }
        let Some(results) = results else {
            ensure!(!self.for_report, "a report needs an output folder");
            let bytes =
                4.0 * frames as f64 * (format.channels * (stems.len() + usize::from(self.level.is_some()))) as f64;
            return memory::room_for(bytes, || format!("holding the stems of {}", input.path().display()));
        };
        if !self.no_stems {
            self.container.check(input.path(), format, frames)?;
        }
        results.check(&self.paths(stems))
    }

    /// Where the report goes.
    pub fn report_path(&self) -> PathBuf {
        self.folder.join("report.html")
    }

    /// Does the job. If it fails or is cancelled, it leaves no new file and spoils no old one.
    ///
    /// With [`Existing::Replace`] it also deletes the unchanged files of an earlier job that it does not write again.
    pub fn run(
        &self,
        input: &mut Reader,
        models: &[Model],
        refiner: Option<&Refiner>,
        settings: &Settings,
        progress: Progress<'_>,
    ) -> Result<Separated> {
        let (recipe, results) = (
            Recipe { models, refiner, turns: None, settings, microphones: None },
            self.results([input.path()].iter().collect()),
        );
        self.run_recipe(input, recipe, results, progress, |_| Ok(None))
    }

    /// `finish` completes the result once the stems are written, and may make a report of it.
    #[doc(hidden)]
    pub fn run_recipe(
        &self,
        input: &mut Reader,
        recipe: Recipe<'_>,
        results: Option<Results>,
        progress: Progress<'_>,
        finish: impl FnOnce(&mut Separated) -> Result<Option<Draft>>,
    ) -> Result<Separated> {
        self.check(input, &recipe.stems(), recipe.settings, results.as_ref())?;
        let Some(mut results) = results else {
            let (mut separated, _) = self.separate(input, recipe, progress)?;
            return finish(&mut separated).map(|_| separated);
        };
        output::sweep(&self.report_folder());
        let new_folders =
            [self.report_folder(), self.folder.clone()].map(|folder| Some(folder).filter(|folder| !folder.exists()));
        let (mut separated, drafts) = self.separate(input, recipe, progress).inspect_err(|_| {
            // This only succeeds on those that are still empty.
            new_folders.iter().flatten().for_each(|folder| drop(std::fs::remove_dir(folder)));
        })?;
        results.commit(drafts)?;
        if let Some(page) = finish(&mut separated)? {
            separated.report = results.commit(vec![page])?.pop();
        }
        // Stems that were left out on purpose stay.
        results.spared = Self { only: Vec::new(), ..self.clone() }.paths(&recipe.stems());
        separated.earlier = results.tidy()?;
        Ok(separated)
    }

    /// Separates into files that do not have their names yet.
    fn separate(
        &self,
        input: &mut Reader,
        recipe: Recipe<'_>,
        progress: Progress<'_>,
    ) -> Result<(Separated, Vec<Draft>)> {
        let seconds = input.format().seconds(pass::frames(self, input)?);
        let channels = if recipe.microphones.is_some() { 1 } else { input.format().channels };
        let format = Format { channels, ..input.format() };
        let (mut separated, end) = (self.outcome(input.path(), format, seconds), self.start + seconds);
        separated.speakers = recipe.turns.map_or(Vec::new(), |turns| turns.speakers.clone());
        let listens_first = self.gate || self.no_stems || self.level.is_some() || self.transcript.is_some();
        let activity = match recipe.turns {
            Some(turns) => Some(turns.labels(self.start, end)),
            None => listens_first.then(|| self.listen(input, recipe, progress)).transpose()?,
        };
        if let (Some(transcript), Some(activity)) = (&self.transcript, &activity) {
            separated.transcript = Some(transcript.named(activity, Span { start: self.start, end })?);
        }
        let mut drafts = Vec::new();
        match activity {
            Some(activity) if self.no_stems => separated.activity = activity,
            activity => drafts = self.write_sound(input, recipe, activity, &mut separated, progress)?,
        }

        let activity = &separated.activity;
        let texts =
            [activity.to_audacity(), activity.to_rttm(input.path()), activity.to_csv(), activity.to_textgrid(end)];
        let named = separated.transcript_file.iter().zip(&separated.transcript);
        for (path, text) in separated.label_files.iter().zip(&texts).chain(named) {
            drafts.push(Draft::with(path, text.as_bytes(), Existing::Replace)?);
        }
        Ok((separated, drafts))
    }

    /// Whether it writes the files of activity.
    #[doc(hidden)]
    pub fn writes_activity(&self) -> bool {
        (self.activity || self.no_stems) && !self.in_memory
    }

    #[doc(hidden)]
    pub fn levelled_path(&self) -> Option<PathBuf> {
        (self.level.is_some() && !self.in_memory).then(|| self.audio_path(&self.folder, LEVELLED))
    }

    fn transcript_path(&self) -> Option<PathBuf> {
        self.transcript.as_ref().filter(|_| !self.in_memory).map(|transcript| self.folder.join(transcript.file_name()))
    }

    /// The frames of the `input` that it separates.
    fn frames_of(&self, input: &Reader) -> u64 {
        self.frames(input.format()).min(input.frames().saturating_sub(input.format().frame_at(self.start)))
    }

    fn frames(&self, format: Format) -> u64 {
        self.duration.map_or(u64::MAX, |seconds| format.frame_at(seconds).max(1))
    }

    fn stem_path(&self, name: &str) -> Option<PathBuf> {
        let wanted = self.only.is_empty() || self.only.iter().any(|only| name_key(only) == name_key(name));
        (wanted && !self.in_memory && !self.no_stems).then(|| self.audio_path(&self.folder, name))
    }

    fn mixture_path(&self) -> Option<PathBuf> {
        self.for_report.then(|| self.audio_path(&self.report_folder(), "mixture"))
    }

    fn report_folder(&self) -> PathBuf {
        self.folder.join("report")
    }

    fn audio_path(&self, folder: &Path, name: &str) -> PathBuf {
        folder.join(file_name(name, self.container.extension()))
    }

    fn label_paths(&self) -> Vec<PathBuf> {
        LABEL_FILES.iter().filter(|_| self.writes_activity()).map(|name| self.folder.join(name)).collect()
    }
}
