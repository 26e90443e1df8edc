//! From a file to files of stems.

mod activity;
mod files;
pub mod pass;

use std::path::{Path, PathBuf};

use separate_audio::labels::Labels;
use separate_audio::{Container, Format, Reader};
use separate_base::results::{Earlier, Inputs, Maker, Results};
use separate_base::{Draft, Existing, Progress, Result, check_distinct, ensure, file_name, memory, name_key, output};
use separate_turns::{Doubt, REST, Speaker};

use self::activity::Meter;
use self::files::Files;
use crate::model::Model;
use crate::separator::{Guide, Recipe};
use crate::{Refiner, Separator, Settings};

/// A time is unexplained when its misfit is this many times that of the models on their own examples.
const UNEXPLAINED_MISFIT: f32 = 1.3;
/// The same for a whole recording.
const UNLIKE_MISFIT: f32 = 1.2;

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
    /// Writes who is active when to `activity.txt` and `activity.rttm`.
    pub activity: bool,
    /// Separates twice, the second time guided by the activity that the first finds.
    pub gate: bool,
    /// Keeps what a report needs: the activity, and a copy of the mixture in the folder `report`.
    /// A `Request` then writes the report too.
    pub for_report: bool,
    /// Gives the stems in [`Separated::tracks`], and writes no file.
    pub in_memory: bool,
}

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
    /// The input's format, which the stems have too.
    pub format: Format,
    /// The copy of the mixture, if the job was for a report.
    pub mixture: Option<PathBuf>,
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
}

impl Job {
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
        paths.extend(self.label_paths());
        paths.extend(self.mixture_path());
        paths.extend(self.for_report.then(|| self.report_path()));
        paths
    }

    /// Fails if the job would, for what can be known before any work. `stems` names all that it would give.
    #[doc(hidden)]
    pub fn check(&self, input: &Reader, stems: &[&str], settings: &Settings, results: Option<&Results>) -> Result<()> {
        check_distinct(stems.iter().copied())?;
        for name in &self.only {
            ensure!(stems.iter().any(|stem| name_key(stem) == name_key(name)), NoSuchStem => "{name:?} is wanted, but the stems are {}", stems.join(", "));
        }
        let positive = self.start >= 0.0 && self.duration.is_none_or(|seconds| seconds > 0.0);
        ensure!(positive, "the start or duration is not positive");
        if let Some(labels) = &settings.guide {
            Guide::new(labels, stems)?;
        }
        let format = input.format();
        let after_start = input.frames().saturating_sub(format.frame_at(self.start));
        let frames = self.frames(format).min(after_start);
        let Some(results) = results else {
            ensure!(!self.for_report, "a report needs an output folder");
            let bytes = 4.0 * frames as f64 * (format.channels * stems.len()) as f64;
            return memory::room_for(bytes, || format!("holding the stems of {}", input.path().display()));
        };
        self.container.check(input.path(), format, frames)?;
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
        let (recipe, results) =
            (Recipe { models, refiner, turns: None, settings }, self.results([input.path()].iter().collect()));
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
        let Recipe { models, refiner, turns, settings } = recipe;
        let format = input.format();
        let mut separator = Separator::from_recipe(recipe, format)?;
        let (names, framing) = (separator.names().to_vec(), separator.framing());
        let mut meter = Meter::new(names.len(), format.channels, framing);
        if self.gate && turns.is_none() {
            pass::run(self, input, &mut separator, "listening", progress, |stems| {
                meter.add(stems);
                Ok(())
            })?;
            let guide = Some(self.find_activity(&meter, models, settings));
            separator = Separator::new(models, refiner, format, &Settings { guide, ..settings.clone() })?;
        }

        let metering = !self.gate && turns.is_none() && (self.activity || self.for_report);
        let mut files = Files::start(self, &names, input)?;
        let (mut misfit, mut weight) = (0.0, 0.0);
        let frames = pass::run(self, input, &mut separator, "separating", progress, |stems| {
            for frame in &stems.misfits {
                misfit += f64::from(frame.weight * frame.value);
                weight += f64::from(frame.weight);
            }
            if metering {
                meter.add(stems);
            }
            files.write(stems)
        })?;

        let (seconds, clipped, lost) = (format.seconds(frames), files.stems.clipped(), files.stems.lost());
        let tracks = std::mem::take(&mut files.tracks);
        let activity = match turns {
            Some(turns) => turns.labels(self.start, self.start + seconds),
            None => self.find_activity(&meter, models, settings),
        };
        // With turns only the overlaps are fitted, and they say little of the rest.
        let comparable = !settings.rest && turns.is_none();
        let drafts = files.into_drafts(self, &activity, input.path())?;
        let separated = Separated {
            input: input.path().to_owned(),
            stems: names.iter().filter_map(|name| Some((name.clone(), self.stem_path(name)?))).collect(),
            tracks,
            format,
            mixture: self.mixture_path(),
            label_files: self.label_paths(),
            activity,
            start: self.start,
            seconds,
            clipped,
            lost,
            unlike_examples: comparable && misfit > f64::from(UNLIKE_MISFIT * usual_misfit(models)) * weight,
            refined: refiner.is_some(),
            report: None,
            speakers: turns.map_or(Vec::new(), |turns| turns.speakers.clone()),
            doubts: Vec::new(),
            earlier: Earlier::default(),
        };
        Ok((separated, drafts))
    }

    /// Who is active when, by the power of the stems.
    fn find_activity(&self, meter: &Meter, models: &[Model], settings: &Settings) -> Labels {
        // A noise is always active, and would leave nobody alone.
        let mut labelled: Vec<_> = models.iter().map(|model| (!model.is_steady()).then_some(model.name())).collect();
        if settings.rest {
            labelled.push(models.iter().all(Model::is_steady).then_some(REST));
        }
        let tolerated = if settings.rest { f32::INFINITY } else { UNEXPLAINED_MISFIT * usual_misfit(models) };
        meter.labels(&labelled, tolerated, self.start)
    }

    fn frames(&self, format: Format) -> u64 {
        self.duration.map_or(u64::MAX, |seconds| format.frame_at(seconds).max(1))
    }

    fn stem_path(&self, name: &str) -> Option<PathBuf> {
        let wanted = self.only.is_empty() || self.only.iter().any(|only| name_key(only) == name_key(name));
        (wanted && !self.in_memory).then(|| self.audio_path(&self.folder, name))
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
        ["activity.txt", "activity.rttm"]
            .iter()
            .filter(|_| self.activity && !self.in_memory)
            .map(|name| self.folder.join(name))
            .collect()
    }
}

/// The worst misfit of any model on its own examples.
fn usual_misfit(models: &[Model]) -> f32 {
    models.iter().fold(0.0, |worst, model| model.info.misfit.max(worst))
}
