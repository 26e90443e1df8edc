//! From a file to files of stems.

use std::path::{Path, PathBuf};

use super::activity::Meter;
use super::separator::REST;
use super::{Refiner, Separator, Settings, Stems};
use crate::audio::{Container, Format, Reader, Writer};
use crate::error::ensure;
use crate::labels::Labels;
use crate::model::{Model, file_stem};
use crate::output::Draft;
use crate::time::Clock;
use crate::{Error, Existing, Progress, Result};

/// A time is unexplained when its misfit is this many times that of the models on their own examples.
const UNEXPLAINED_MISFIT: f32 = 1.3;
/// The same for a whole recording.
const UNLIKE_MISFIT: f32 = 1.2;

/// Which part of a recording to separate, and what to write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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
    pub for_report: bool,
}

/// What a [`Job`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Separated {
    /// The input's name.
    pub input: PathBuf,
    /// Each stem's name and file.
    pub stems: Vec<(String, PathBuf)>,
    /// The copy of the mixture, if the job was for a report.
    pub mixture: Option<PathBuf>,
    /// The files of activity that were written.
    pub label_files: Vec<PathBuf>,
    /// Who is active when, on the input's time line. Empty unless the job asked for it.
    pub activity: Labels,
    /// Seconds that were skipped.
    pub start: f64,
    /// Seconds that were separated.
    pub seconds: f64,
    /// Samples at which a stem would have clipped, so that its excess went to the others.
    pub clipped: u64,
    /// Whether the models fit the recording much worse than they fit their examples.
    pub unlike_examples: bool,
}

impl Job {
    /// Separates a whole recording into WAV files in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    /// Fails if the job would, for what can be known before any work. `sources` names the models.
    pub fn check(&self, input: &Reader, sources: &[&str], settings: &Settings) -> Result<()> {
        let names: Vec<&str> = sources.iter().copied().chain(settings.rest.then_some(REST)).collect();
        crate::model::check_distinct(names.iter().copied())?;
        for name in &self.only {
            ensure!(names.contains(&name.as_str()), "--only names {name:?}, but the stems are {}", names.join(", "));
        }
        ensure!(
            self.start >= 0.0 && self.duration.is_none_or(|seconds| seconds > 0.0),
            "the start or duration is not positive"
        );
        settings.guide.iter().try_for_each(|labels| super::guide::Guide::new(labels, &names).map(drop))?;
        let stems: Vec<PathBuf> = names.iter().filter_map(|name| self.stem_path(name)).collect();
        let frames = self
            .frames(input.format())
            .min(input.frames().unwrap_or(0).saturating_sub(input.format().frame_at(self.start)));
        self.container.check(input.path(), input.format(), frames)?;
        let own = input.path().canonicalize().ok();
        for path in stems
            .iter()
            .chain(&self.mixture_path())
            .chain(&self.label_paths())
            .chain(&self.for_report.then(|| self.report_path()))
        {
            ensure!(
                own.is_none() || path.canonicalize().ok() != own,
                "{} is the input itself; choose another folder",
                path.display()
            );
            self.existing.check(path)?;
        }
        Ok(())
    }

    /// Where [`stems_page`](crate::report::stems_page) writes the report.
    pub fn report_path(&self) -> PathBuf {
        self.folder.join("report.html")
    }

    /// Does the job. If it fails or is cancelled, it leaves no new file and spoils no old one.
    pub fn run(
        &self,
        input: &mut Reader,
        models: &[Model],
        refiner: Option<&Refiner>,
        settings: &Settings,
        progress: Progress<'_>,
    ) -> Result<Separated> {
        self.check(input, &models.iter().map(Model::name).collect::<Vec<_>>(), settings)?;
        let format = input.format();
        let mut separator = Separator::new(models, refiner, format, settings)?;
        let (names, hop) = (separator.names().to_vec(), separator.hop());
        let usual_misfit = models.iter().fold(0.0_f32, |worst, model| worst.max(model.info.misfit));
        let find_activity = |meter: &Meter| {
            // A noise is always active, and would leave nobody alone.
            let voice = |index: usize| {
                models.get(index).map_or(models.iter().all(Model::is_steady), |model| !model.is_steady())
            };
            let labelled: Vec<_> =
                (0..names.len()).map(|index| voice(index).then_some(names[index].as_str())).collect();
            meter.labels(
                &labelled,
                if settings.rest { f32::INFINITY } else { UNEXPLAINED_MISFIT * usual_misfit },
                self.start,
            )
        };

        let (mut meter, mut activity) = (Meter::new(names.len(), format, hop), None);
        if self.gate {
            self.stream(input, &mut separator, "listening", progress, |stems| {
                meter.add(stems);
                Ok(())
            })?;
            activity = Some(find_activity(&meter));
            separator =
                Separator::new(models, refiner, format, &Settings { guide: activity.clone(), ..settings.clone() })?;
        }
        let metering = !self.gate && (self.activity || self.for_report);
        let paths: Vec<Option<PathBuf>> = names.iter().map(|name| self.stem_path(name)).collect();
        let mut writer = Writer::new(&paths, self.container, format, self.existing)?;
        let copy = self.mixture_path().map(|path| Writer::new(&[Some(path)], self.container, format, self.existing));
        let (mut copy, mut misfit, mut weight) = (copy.transpose()?, 0.0, 0.0);
        let frames = self.stream(input, &mut separator, "separating", progress, |stems| {
            for frame in &stems.misfits {
                (misfit, weight) = (misfit + f64::from(frame.weight * frame.value), weight + f64::from(frame.weight));
            }
            if metering {
                meter.add(stems);
            }
            copy.iter_mut().try_for_each(|copy| copy.write(std::slice::from_ref(&stems.mixture), &stems.mixture))?;
            writer.write(&stems.tracks, &stems.mixture)
        })?;

        let activity = activity.unwrap_or_else(|| find_activity(&meter));
        let texts = [activity.to_audacity(), activity.to_rttm(input.path())];
        let draft = |(path, text): (&PathBuf, String)| Draft::with(path, text.as_bytes(), self.existing);
        let drafts = self.label_paths().iter().zip(texts).map(draft).collect::<Result<Vec<_>>>()?;
        let clipped = writer.clipped();
        copy.map(Writer::finish).transpose()?;
        writer.finish()?;
        Ok(Separated {
            input: input.path().to_owned(),
            stems: names.iter().cloned().zip(paths).filter_map(|(name, path)| Some((name, path?))).collect(),
            mixture: self.mixture_path(),
            label_files: drafts.into_iter().map(Draft::commit).collect::<Result<_>>()?,
            activity,
            start: self.start,
            seconds: format.seconds(frames),
            clipped,
            unlike_examples: !settings.rest && misfit > f64::from(UNLIKE_MISFIT * usual_misfit) * weight,
        })
    }

    /// Hands each block of stems to `take`, which runs beside the next block's separation. Returns their frames.
    fn stream(
        &self,
        input: &mut Reader,
        separator: &mut Separator,
        stage: &str,
        progress: Progress<'_>,
        mut take: impl FnMut(&Stems) -> Result<()> + Send,
    ) -> Result<u64> {
        let (format, block) = (input.format(), separator.block());
        let (first, wanted) = (format.frame_at(self.start), self.frames(format));
        let total = input.frames().map_or(0, |frames| frames.saturating_sub(first).min(wanted));
        input.seek(separator.seek(first))?;
        let (mut samples, mut next, mut done) = (Vec::new(), Vec::new(), 0);
        let (mut stems, mut ready) = (Stems::default(), Stems::default());
        ready.clear(separator.names().len());
        let mut more = input.read(block, &mut samples)? > 0;
        while more && done < wanted {
            progress.report(stage, done, total)?;
            let (pushed, read) = rayon::join(
                || separator.push(&samples, &mut stems),
                || take(&ready).and_then(|()| input.read(block, &mut next)),
            );
            more = pushed.and(read)? > 0;
            done += cut(&mut stems, wanted - done, format);
            (samples, next, stems, ready) = (next, samples, ready, stems);
        }
        take(&ready)?;
        separator.finish(&mut stems);
        done += cut(&mut stems, wanted - done, format);
        if done == 0 {
            let end = Clock(format.seconds(input.position()));
            let cause = if first > 0 {
                format!("the start, {}, is past the end, at {end}", Clock(self.start))
            } else {
                "it holds no samples".into()
            };
            return Err(Error::malformed(input.path(), cause));
        }
        take(&stems).map(|()| done)
    }

    fn frames(&self, format: Format) -> u64 {
        self.duration.map_or(u64::MAX, |seconds| format.frame_at(seconds).max(1))
    }

    fn stem_path(&self, name: &str) -> Option<PathBuf> {
        let wanted = self.only.is_empty() || self.only.iter().any(|only| only == name);
        wanted.then(|| self.audio_path(&self.folder, name))
    }

    fn mixture_path(&self) -> Option<PathBuf> {
        self.for_report.then(|| self.audio_path(&self.folder.join("report"), "mixture"))
    }

    fn audio_path(&self, folder: &Path, name: &str) -> PathBuf {
        folder.join(format!("{}.{}", file_stem(name), self.container.extension()))
    }

    fn label_paths(&self) -> Vec<PathBuf> {
        ["activity.txt", "activity.rttm"].iter().filter(|_| self.activity).map(|name| self.folder.join(name)).collect()
    }
}

/// Cuts `stems` to at most `frames` frames, and returns how many they have.
fn cut(stems: &mut Stems, frames: u64, format: Format) -> u64 {
    let frames = frames.min((stems.mixture.len() / format.channels) as u64);
    stems.truncate(frames as usize * format.channels);
    frames
}
