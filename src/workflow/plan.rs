//! A request that has been checked whole, before anything is learned.

use super::batch::{Batch, Task};
use super::inputs::{self, Input};
use super::label_files::open_labels;
use super::learn::{Learned, Learner};
use super::notice::{Notice, Notify};
use super::outputs::check_writable;
use super::request::{Request, Speakers};
use super::sources::{self, Named};
use crate::audio::Reader;
use crate::error::ensure;
use crate::model::{check_compatible, check_name, check_sizes, in_order};
use crate::output::is_same_file;
use crate::turns::{self, MOST_FOUND, MOST_SPEAKERS};
use crate::{Error, Job, Model, Progress, Result, Separated, Store};

/// What [`Request::plan`] found can be done.
pub struct Plan {
    learner: Learner,
    models: Vec<Model>,
    named: Named,
    /// The recording that ranges and labels are about.
    timed: Option<Reader>,
    tasks: Vec<Task>,
    refused: Vec<Error>,
}

impl Request {
    /// Plans, learns and separates. It stops at the first recording that fails; a [`Batch`] can go on past one.
    pub fn run(&self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Vec<Separated>> {
        let mut plan = self.plan(progress, notify)?;
        if !plan.refused.is_empty() {
            return Err(plan.refused.swap_remove(0));
        }
        let mut batch = plan.learn(progress, notify)?;
        std::iter::from_fn(|| batch.separate_next(progress, notify)).collect()
    }

    /// Checks the sources, names, ranges and outputs. A bad recording is set aside, and the others are planned.
    pub fn plan(&self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Plan> {
        self.settings.check()?;
        let store = self.store.clone().map_or_else(Store::of_user, Ok)?;
        let mut models = store.load_all(&self.models)?;
        models.extend_from_slice(&self.loaded.models);
        if let Some(refiner) = &self.loaded.refiner {
            let fits = !self.learns() && !models.is_empty() && refiner.is_for(&in_order(&models)?);
            ensure!(fits, "the refiner was trained for other models");
        }
        let training = self.learning.training(models.first());
        training.check()?;

        let mut refused = Vec::new();
        let inputs = inputs::list(self, &mut refused)?;
        let mut timed = None;
        if let (true, Some(first)) = (self.has_times(), inputs.first()) {
            ensure!(inputs.len() == 1, SeveralRecordings => "ranges and labels are about one recording");
            timed = Some(self.open(&first.path, progress)?);
        }
        let several_saved = self.speakers().is_some() && self.save && inputs.len() > 1;
        ensure!(!several_saved, SeveralRecordings => "the people who are found can be saved from only one recording");
        let named = sources::gather(self, timed.as_ref(), &models, notify)?;
        let mut new_names = self.speaker_names()?;
        new_names.extend(named.new.iter().map(|source| source.name.clone()));
        if self.speakers().is_none() {
            let atoms =
                models.iter().map(|model| model.atoms.nrows()).sum::<usize>() + new_names.len() * training.atoms;
            check_sizes(models.len() + new_names.len(), atoms)?;
            let enough = models.len() + new_names.len() > 1 || self.settings.rest;
            ensure!(enough, TooFewSources => "one source has nothing to be told from");
        }
        if let Some(first) = models.first() {
            in_order(&models)?;
            new_names
                .iter()
                .try_for_each(|name| check_compatible([first.name(), name], [&first.info.training, &training]))?;
        }
        if self.save && !new_names.is_empty() {
            new_names.iter().try_for_each(|name| store.path(name).map(drop))?;
            check_writable(store.folder())?;
        }

        let names: Vec<&str> = models.iter().map(Model::name).chain(new_names.iter().map(String::as_str)).collect();
        let mut tasks = Vec::new();
        let several = inputs.len() > 1;
        for input in inputs {
            let reader = timed.as_ref().map_or_else(|| self.open(&input.path, progress), Reader::reopen);
            match reader.and_then(|reader| self.task(input, reader, &names, notify)) {
                Ok(mut task) => {
                    // Thousands of files cannot all be held open, but a pipe cannot be opened again.
                    task.reader.take_if(|_| several && task.path.is_file());
                    tasks.push(task);
                }
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => refused.push(error),
            }
        }
        Ok(Plan { learner: Learner { request: self.clone(), store, training }, models, named, timed, tasks, refused })
    }

    /// The names that the people who are found may get.
    fn speaker_names(&self) -> Result<Vec<String>> {
        let Some(speakers) = self.speakers() else { return Ok(Vec::new()) };
        ensure!(!self.names_sources(), SpeakersAndSources => "speakers cannot be found beside sources that are named");
        let most = if let Speakers::Count(count) = speakers { count } else { MOST_FOUND };
        ensure!((1..=MOST_SPEAKERS).contains(&most), OverLimit => "{most} speakers is outside the limits of 1 to {MOST_SPEAKERS}");
        ensure!(self.names.len() <= most, "there are {} names for at most {most} speakers", self.names.len());
        let names: Vec<String> = (0..most).map(|speaker| turns::name(speaker, &self.names)).collect();
        names.iter().try_for_each(|name| check_name(name))?;
        Ok(names)
    }

    /// Checks one recording.
    fn task(&self, Input { path, folder }: Input, reader: Reader, names: &[&str], notify: Notify<'_>) -> Result<Task> {
        let (job, mut settings) = (Job { folder, ..self.job.clone() }, self.settings.clone());
        if let Some(guide) = &self.guide {
            settings.guide = Some(open_labels(guide, &reader, self.frame_rate, notify)?);
        }
        job.check(&reader, names, &settings)?;
        check_writable(&job.folder)?;
        if let Some(guide) = &self.guide {
            let overwritten = job.label_paths().iter().any(|written| is_same_file(written, guide));
            ensure!(!overwritten, "{}: the activity would overwrite the guide; move it first", guide.display());
        }
        let told = Notice::about(&reader);
        told.iter().cloned().for_each(notify);
        Ok(Task { reader: Some(reader), path, job, settings, doubts: Vec::new(), told })
    }
}

impl Plan {
    /// Why each recording that will not be separated was set aside.
    pub fn refused(&self) -> &[Error] {
        &self.refused
    }

    /// Learns the new sources, stores them if that was asked for, and gets the refiner.
    ///
    /// It learns nothing if every recording was refused. People who are to be found are learned later, from each
    /// recording in its turn.
    pub fn learn(self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Batch> {
        let Self { learner, models, named, timed, mut tasks, .. } = self;
        let mut learned = Learned::default();
        if let (Some(first), None) = (tasks.first_mut(), learner.request.speakers()) {
            let mut notify = |notice: Notice| notify(notice.keep_doubt(&mut first.doubts));
            learned = learner.named(models, named, timed.as_ref(), progress, &mut notify)?;
        }
        Ok(Batch::new(learner, learned, tasks))
    }
}
