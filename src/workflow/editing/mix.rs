//! The sound of a work: any few seconds of it at once, or all of it in files.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::folder::Folder;
use super::work::{Mark, Work};
use crate::audio::Reader;
use crate::job::pass;
use crate::turns::{Speaker, Turns};
use crate::workflow::notice::{Notice, Notify};
use crate::workflow::outputs;
use crate::{Forecast, Job, Model, Progress, Refiner, Result, Separator, Settings, Stems};

/// Frames that start or end this many seconds outside a stretch can still sound in it.
const REACH: f64 = 0.6;

/// All that a separator needs to follow a work.
pub(crate) struct Mix {
    /// The speakers' and then the noise's, under their present names.
    pub(super) models: Vec<Model>,
    pub(super) turns: Turns,
    learned: Arc<Learned>,
    refined: bool,
    rest: bool,
}

/// The files that a work names, which stay the same through most edits.
struct Learned {
    hearing: Turns,
    models: Vec<Model>,
    refiner: Option<Refiner>,
}

impl Mix {
    /// `like` is the mix of a work with the same voices, whose files need not be read again.
    pub(super) fn new(work: &Work, folder: &Folder, recording: &Reader, like: Option<&Self>) -> Result<Self> {
        let learned = match like {
            Some(mix) => mix.learned.clone(),
            None => Arc::new(Learned::read(work, folder, recording)?),
        };
        let mut models = Vec::new();
        for (model, source) in learned.models.iter().zip(work.sources()) {
            models.push(model.clone().renamed(&source.name)?);
        }
        let mut turns = redrawn(learned.hearing.clone(), work);
        if work.gate || work.noise.is_some() {
            turns.room_tone.clear();
        }
        turns.sum_up();
        Ok(Self { models, turns, learned, refined: work.refined, rest: work.rest })
    }

    pub fn speakers(&self) -> &[Speaker] {
        &self.turns.speakers
    }

    pub fn overlap_seconds(&self) -> f64 {
        self.turns.overlap_seconds()
    }

    /// The refiner for these models, whether it is used or not.
    pub fn refiner(&self) -> Option<&Refiner> {
        self.learned.refiner.as_ref()
    }

    /// What that refiner is expected to give each source.
    pub fn forecasts(&self) -> Vec<&Forecast> {
        self.models.iter().filter_map(|model| self.refiner()?.info().forecast(model)).collect()
    }

    /// The stems of some frames, as an export would write them.
    pub(super) fn listen(&self, mut recording: Reader, frames: Range<u64>) -> Result<Stems> {
        let format = recording.format();
        let seconds = format.seconds(frames.start) - REACH..format.seconds(frames.end) + REACH;
        let settings = self.settings(&recording, seconds, Progress::NONE)?;
        let mut separator = Separator::new(&self.models, self.used_refiner(), format, &settings)?;
        recording.seek(separator.seek(frames.start))?;
        let mut all = Stems::default();
        all.clear(separator.names().len());
        pass::stream(&mut recording, &mut separator, frames.end - frames.start, &|_| Ok(()), |stems| {
            all.mixture.extend(&stems.mixture);
            all.tracks.iter_mut().zip(&stems.tracks).for_each(|(all, track)| all.extend(track));
            Ok(())
        })?;
        Ok(all)
    }

    /// Does the job, and returns its files.
    pub(super) fn export(
        &self,
        job: &Job,
        mut recording: Reader,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Vec<PathBuf>> {
        job.check(&recording, &self.models.iter().map(Model::name).collect::<Vec<_>>(), &Settings::default())?;
        let settings = self.settings(&recording, 0.0..f64::INFINITY, progress)?;
        let separated = job.run(&mut recording, &self.models, self.used_refiner(), &settings, progress)?;
        Notice::about_clipping(&separated.input, separated.clipped, separated.lost).into_iter().for_each(&mut *notify);

        let files: Vec<PathBuf> = separated.stems.into_iter().map(|stem| stem.1).chain(separated.label_files).collect();
        let is_recording = |file: &std::path::Path| crate::output::is_same_file(file, &separated.input);
        for file in outputs::record(&job.folder, &files.iter().collect::<Vec<_>>(), true, job.existing, is_recording)? {
            notify(Notice::Deleted(file));
        }
        Ok(files)
    }

    pub(super) fn used_refiner(&self) -> Option<&Refiner> {
        self.refiner().filter(|_| self.refined)
    }

    /// The settings with which to separate these `seconds`.
    fn settings(&self, recording: &Reader, seconds: Range<f64>, progress: Progress<'_>) -> Result<Settings> {
        let mut turns = self.turns.clone();
        turns.weigh_overlaps(recording, seconds, progress)?;
        Ok(Settings { turns: Some(Arc::new(turns)), rest: self.rest, ..Settings::default() })
    }
}

impl Learned {
    fn read(work: &Work, folder: &Folder, recording: &Reader) -> Result<Self> {
        let models: Vec<Model> = work.sources().map(|source| folder.model(&source.model)).collect::<Result<_>>()?;
        let mut hearing = redrawn(folder.hearing(work, recording)?, work);
        hearing.measure_room(recording, models[0].info.training.window_ms)?;
        Ok(Self { refiner: folder.learned.refiner(&models, false)?, hearing, models })
    }
}

/// The turns that a work has decided on, over what was heard.
pub(super) fn redrawn(mut turns: Turns, work: &Work) -> Turns {
    turns.names = work.speakers.iter().map(|speaker| speaker.name.clone()).collect();
    turns.noises = work.noise.iter().map(|noise| noise.name.clone()).collect();
    turns.detected.clone_from(&work.detected);
    turns.redraw(work.floor().iter(), &work.doubts(), &work.marked(Mark::Excluded));
    turns
}
