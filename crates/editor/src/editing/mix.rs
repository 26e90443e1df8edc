//! The sound of a project.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use separate_audio::Reader;
use separate_base::{Progress, Result, Span};
use separate_engine::job::level::Levelling;
use separate_engine::job::pass;
use separate_engine::separator::Recipe;
use separate_engine::{Forecast, Job, Model, Refiner, Refining, Settings, Stems};
use separate_turns::{REST, Speaker, Turns};

use super::folder::Folder;
use super::project::{Mark, Project};

/// Frames that start or end this many seconds outside a stretch can still sound in it.
const REACH: f64 = 0.6;

/// All that a separator needs to follow a project.
pub struct Mix {
    /// The speakers' and then the noise's, under their present names.
    pub(super) models: Vec<Model>,
    pub(super) turns: Turns,
    learned: Arc<Files>,
    refined: bool,
    rest: bool,
    /// As in a [`Recipe`].
    microphones: Option<Vec<Span>>,
    /// The loudness that was last listened at, and the gains for it.
    levelling: Mutex<Option<(f64, Arc<Levelling>)>>,
}

/// The files that a project names, which stay the same through most edits.
struct Files {
    detector: Turns,
    models: Vec<Model>,
    refiner: Option<Refiner>,
}

impl Mix {
    /// `like` is the mix of a project with the same voices, whose files need not be read again.
    pub(super) fn new(project: &Project, folder: &Folder, recording: &Reader, like: Option<&Self>) -> Result<Self> {
        let learned = match like {
            Some(mix) => mix.learned.clone(),
            None => Arc::new(Files::read(project, folder, recording)?),
        };
        let mut models = Vec::new();
        for (model, source) in learned.models.iter().zip(project.sources()) {
            models.push(model.clone().renamed(&source.name)?);
        }
        let mut turns = redrawn(learned.detector.clone(), project);
        if project.gate || project.noise.is_some() {
            turns.room_tone.clear();
        }
        turns.sum_up();
        // A microphone is heard throughout, unless the user says that its person is silent.
        let gated = if project.gate {
            vec![Span { start: 0.0, end: f64::INFINITY }]
        } else {
            project.corrections.spans(|_| true)
        };
        let (microphones, refined, rest) = (project.microphones.then_some(gated), project.refined, project.rest);
        Ok(Self { models, turns, learned, refined, rest, microphones, levelling: Mutex::default() })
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
        let mut separator = self.with_recipe(&recording, seconds, Progress::NONE, |recipe| recipe.splitter(format))?;
        recording.seek(separator.seek(frames.start));
        let mut all = Stems::default();
        all.clear(separator.names().len());
        pass::stream(&mut recording, &mut *separator, frames.end - frames.start, &|_| Ok(()), |stems| {
            all.mixture.extend(&stems.mixture);
            all.tracks.iter_mut().zip(&stems.tracks).for_each(|(all, track)| all.extend(track));
            Ok(())
        })?;
        Ok(all)
    }

    /// The gains that an export would level the stems with. The first call goes through the whole recording.
    pub(super) fn levelling(&self, mut recording: Reader, lufs: f64, progress: Progress<'_>) -> Result<Arc<Levelling>> {
        let mut last = self.levelling.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, levelling)) = last.as_ref().filter(|(known, _)| *known == lufs) {
            return Ok(levelling.clone());
        }
        let format = recording.format();
        let mut separator =
            self.with_recipe(&recording, 0.0..f64::INFINITY, progress, |recipe| recipe.splitter(format))?;
        let activity = self.turns.labels(0.0, recording.seconds());
        let levelling =
            Levelling::measure(lufs, &Job::default(), &mut recording, &mut *separator, &activity, progress)?;
        Ok(last.insert((lufs, Arc::new(levelling))).1.clone())
    }

    /// The names of the stems.
    pub(super) fn stems(&self) -> Vec<&str> {
        let sources = self.turns.names.iter().chain(&self.turns.noises).map(String::as_str);
        sources.chain((self.rest || self.turns.needs_rest()).then_some(REST)).collect()
    }

    pub(super) fn used_refiner(&self) -> Option<&Refiner> {
        self.refiner().filter(|_| self.refined)
    }

    /// Gives `make` what it takes to separate these `seconds`.
    pub(super) fn with_recipe<T>(
        &self,
        recording: &Reader,
        seconds: Range<f64>,
        progress: Progress<'_>,
        make: impl FnOnce(Recipe<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut turns, settings) = (self.turns.clone(), &Settings { rest: self.rest, ..Settings::default() });
        turns.weigh_overlaps(recording, seconds, progress)?;
        make(Recipe {
            models: &self.models,
            refiner: self.used_refiner(),
            turns: Some(&Arc::new(turns)),
            settings,
            microphones: self.microphones.as_deref(),
        })
    }
}

impl Files {
    fn read(project: &Project, folder: &Folder, recording: &Reader) -> Result<Self> {
        if project.microphones {
            let names = project.speakers.iter().map(|speaker| speaker.name.clone()).collect();
            let detector = Turns::of_microphones(recording, names, Progress::NONE)?;
            return Ok(Self { detector, models: Vec::new(), refiner: None });
        }
        let models: Vec<Model> = project.sources().map(|source| folder.model(&source.model)).collect::<Result<_>>()?;
        let mut detector = redrawn(folder.detector(project, recording)?, project);
        detector.measure_room(recording, models[0].info.training.window_ms)?;
        detector.measure_channels(recording)?;
        Ok(Self { refiner: folder.learned.refiner(&models, &Refining::default())?, detector, models })
    }
}

/// The turns that a project has decided on, over what was heard.
pub(super) fn redrawn(mut turns: Turns, project: &Project) -> Turns {
    turns.names = project.speakers.iter().map(|speaker| speaker.name.clone()).collect();
    turns.noises = project.noise.iter().map(|noise| noise.name.clone()).collect();
    turns.detected.clone_from(&project.detected);
    turns.redraw(project.floor().iter(), &project.doubts(), &project.marked(Mark::Excluded));
    turns
}
