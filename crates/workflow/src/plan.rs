//! A request that has been checked whole, before anything is learned.

use std::path::PathBuf;

use separate_audio::Reader;
use separate_audio::labels::Transcript;
use separate_base::results::Inputs;
use separate_base::{Error, ErrorKind, Existing, Progress, Result, check_name, ensure, name_key};
use separate_engine::model::{check_compatible, check_sizes, in_order};
use separate_engine::{Job, Model, Separated, Store};
use separate_microphones::Microphones;
use separate_turns::segmenter::Provider;
use separate_turns::{MOST_FOUND, MOST_SPEAKERS, REST};

use crate::archive::{self, Record, SpeakerTable};
use crate::batch::{Archive, Batch, Planned};
use crate::inputs::{self, Input};
use crate::learn::{Learned, Learner};
use crate::notice::{Notice, Notify};
use crate::request::Request;
use crate::sources::{self, Named};

/// What [`Request::plan`] found can be done.
pub struct Plan {
    learner: Learner,
    models: Vec<Model>,
    named: Named,
    /// The recording that ranges and labels are about.
    timed: Option<Reader>,
    tasks: Vec<Planned>,
    refused: Vec<Error>,
    archive: Archive,
}

impl Request {
    /// Plans, learns and separates. It stops at the first recording that fails; a [`Batch`] can go on past one.
    pub fn run(&self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Vec<Separated>> {
        let mut plan = self.plan(progress, notify)?;
        if !plan.refused.is_empty() {
            return Err(plan.refused.swap_remove(0));
        }
        let mut batch = plan.learn(progress, notify)?;
        let all = std::iter::from_fn(|| batch.separate_next(progress, notify)).collect::<Result<_>>()?;
        batch.finish().map(|_| all)
    }

    /// Checks the sources, names, ranges and outputs. A bad recording is set aside, and the others are planned.
    pub fn plan(&self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Plan> {
        self.settings.check()?;
        self.check_microphones()?;
        if self.follows_turns() || self.finds_people() {
            self.segmenter.check()?;
        }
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
        let inputs = inputs::list(self, &mut refused);
        let mut timed = None;
        if let (true, Some(first)) = (self.has_times(), inputs.first()) {
            ensure!(inputs.len() == 1, SeveralRecordings => "ranges and labels are about one recording, and several were given");
            timed = Some(self.open(&first.path, progress)?);
        }
        let is_one = self.job.transcript.is_none() || inputs.len() <= 1;
        ensure!(is_one, "a transcript is of one recording, and several were given");
        let several_saved = self.finds_people() && self.save && inputs.len() > 1;
        ensure!(!several_saved, SeveralRecordings => "the people who are found can be saved from only one recording");
        let named = sources::gather(self, timed.as_ref(), &models, notify)?;
        let mut new_names: Vec<String> = named.new.iter().map(|source| source.name.clone()).collect();
        let given: Vec<&str> = models.iter().map(Model::name).chain(new_names.iter().map(String::as_str)).collect();
        let found_names = self.speaker_names(&given)?;
        // Nobody knows yet whether a name such as `speaker4` will be needed.
        let least_found = self.wanted().count(given.len()).unwrap_or(1).saturating_sub(given.len());
        let certain = new_names.len() + least_found.max(self.names.len());
        new_names.extend(found_names);
        if !self.finds_people() && !self.microphones {
            let atoms =
                models.iter().map(|model| model.atoms.nrows()).sum::<usize>() + new_names.len() * training.atoms;
            check_sizes(models.len() + new_names.len(), atoms)?;
            let enough = models.len() + new_names.len() > 1
                || self.settings.rest
                || (self.turns == Some(true) && !self.has_times());
            ensure!(enough, TooFewSources => "there is only one source, and nothing to separate it from");
        }
        if let Some(first) = models.first() {
            in_order(&models)?;
            new_names
                .iter()
                .try_for_each(|name| check_compatible([first.name(), name], [&first.info.training, &training]))?;
        }
        if self.save && !new_names.is_empty() {
            self.check_saving(&new_names[..certain.min(new_names.len())], &store)?;
        }

        let mut names: Vec<&str> = models.iter().map(Model::name).chain(new_names.iter().map(String::as_str)).collect();
        if self.settings.rest || (self.follows_turns() && names.iter().all(|name| name_key(name) != REST)) {
            names.push(REST);
        }
        let mut tasks = Vec::new();
        let several = inputs.len() > 1;
        let examples = named.new.iter().flat_map(|source| source.examples.files());
        let read = inputs.iter().flat_map(|input| &input.files).chain(examples).chain(&self.labels).chain(&self.guide);
        let read: Inputs = read.map(PathBuf::as_path).chain(self.job.transcript.iter().map(Transcript::path)).collect();
        let table = self.has_table().then(|| SpeakerTable::check(&self.job.folder, read.clone())).transpose()?;
        let (decisive, mut archive) = (self.decisive(&models), Archive { table, ..Archive::default() });
        let existing = if self.resume { Existing::Replace } else { self.job.existing };
        for Input { path, files, folder } in inputs {
            let job = Job { folder, existing, ..self.job.clone() };
            let identity = archive::identity(&decisive, &files).filter(|_| self.loaded.samples.is_none());
            let resumable = identity.as_deref().filter(|_| self.resume && !job.in_memory);
            if let Some(record) = resumable.and_then(|identity| Record::finished(&job, identity)) {
                archive.naming = archive.naming.or(record.gave_names.then(|| path.clone()));
                archive.finished.push_back(record.outcome(&job, &path)?);
                continue;
            }
            let task = if self.microphones {
                self.open_microphones(&files, progress).and_then(|microphones| self.task_of(job, microphones, &read))
            } else {
                let reader = timed.as_ref().map_or_else(|| self.open(&path, progress), |timed| Ok(timed.reopen()));
                reader.and_then(|reader| self.task(job, reader, &names, &read, notify))
            };
            match task {
                Ok(mut task) => {
                    // Thousands of files cannot all be held open, but a pipe cannot be opened again.
                    if several && files.iter().all(|file| file.is_file()) {
                        (task.reader, task.microphones) = (None, None);
                    }
                    tasks.push(Planned { path, files, identity, ..task });
                }
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(error) => refused.push(error),
            }
        }
        let seconds = tasks.first().filter(|_| !several).and_then(|task| task.reader.as_ref()).map(Reader::seconds);
        let segmenter = Provider::new(&self.segmenter);
        Ok(Plan {
            learner: Learner { request: self.clone(), store, training, segmenter, seconds },
            models,
            named,
            timed,
            tasks,
            refused,
            archive,
        })
    }

    /// The names that the people who are found may get, beside the sources that are `given`.
    fn speaker_names(&self, given: &[&str]) -> Result<Vec<String>> {
        if !self.finds_people() {
            return Ok(Vec::new());
        }
        ensure!(self.labels.is_none(), SpeakersAndSources => "labels already say who the speakers are");
        let most = self.wanted().count(0).unwrap_or(MOST_FOUND);
        ensure!((1..=MOST_SPEAKERS).contains(&most), OverLimit => "{most} speakers is outside the limits of 1 to {MOST_SPEAKERS}");
        ensure!(self.names.len() <= most, "there are {} names for at most {most} speakers", self.names.len());
        let mut names: Vec<String> =
            (0..most + given.len()).map(|speaker| separate_turns::name(speaker, &self.names)).collect();
        names.iter().try_for_each(|name| check_name(name))?;
        let numbered = names.split_off(self.names.len());
        names.extend(numbered.into_iter().filter(|name| given.iter().all(|given| name_key(given) != *name)));
        Ok(names)
    }

    /// Checks one recording.
    fn task(&self, job: Job, reader: Reader, names: &[&str], read: &Inputs, notify: Notify<'_>) -> Result<Planned> {
        let mut settings = self.settings.clone();
        if let Some(guide) = &self.guide {
            settings.guide = Some(self.open_labels(guide, &reader, notify)?);
        }
        let results = job.results(read.clone());
        job.check(&reader, names, &settings, results.as_ref())?;
        let told = Notice::about(&reader);
        told.iter().cloned().for_each(notify);
        Ok(Planned { reader: Some(reader), job, results, settings, told, ..Planned::default() })
    }

    /// Checks one set of microphones, but for its length, which is not known until they are lined up.
    fn task_of(&self, job: Job, microphones: Microphones, read: &Inputs) -> Result<Planned> {
        let (names, results) = (microphones.names(&self.names)?, job.results(read.clone()));
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let untimed = Job { transcript: None, ..job.clone() };
        untimed.check(&microphones.files()[0], &names, &self.settings, results.as_ref())?;
        Ok(Planned {
            microphones: Some(microphones),
            job,
            results,
            settings: self.settings.clone(),
            ..Planned::default()
        })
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
        let Self { learner, models, named, timed, mut tasks, archive, .. } = self;
        let mut learned = Learned::default();
        if let Some(first) = tasks.first_mut().filter(|_| !learner.request.microphones) {
            let mut notify = |notice: Notice| notify(notice.keep_doubt(&mut first.doubts));
            learned = learner.named(models, named, timed.as_ref(), progress, &mut notify)?;
        }
        Ok(Batch::new(learner, learned, tasks, archive))
    }
}
