//! A request that has been checked whole, before anything is learned.

use std::path::Path;

use super::batch::{Batch, Task};
use super::inputs::{self, Input};
use super::notice::Notify;
use super::refining::RefinerChoice;
use super::request::Request;
use super::sources::{self, NewSource};
use crate::audio::{Format, Reader};
use crate::error::ensure;
use crate::{Error, Job, Labels, Model, Progress, Refining, Result, Separated, Separator, Store, Training};

/// What [`Request::plan`] found can be done.
pub struct Plan {
    request: Request,
    store: Store,
    training: Training,
    models: Vec<Model>,
    new: Vec<NewSource>,
    tasks: Vec<Task>,
    refused: Vec<Error>,
}

impl Request {
    /// Plans, learns and separates. It stops at the first recording that fails; a [`Batch`] can go on past one.
    pub fn run(&self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Vec<Separated>> {
        let mut plan = self.plan(notify)?;
        if !plan.refused.is_empty() {
            return Err(plan.refused.swap_remove(0));
        }
        let mut batch = plan.learn(progress, notify)?;
        std::iter::from_fn(|| batch.separate_next(progress, notify)).collect()
    }

    /// Checks the sources, names, ranges and outputs. A bad recording is set aside, and the others are planned.
    pub fn plan(&self, notify: Notify<'_>) -> Result<Plan> {
        ensure!(!self.models.is_empty() || self.learns(), NoSources => "the request names none");
        self.settings.check()?;
        let store = self.store.clone().map_or_else(Store::of_user, Ok)?;
        let models = store.load_all(&self.models)?;
        let training = self.learning.training(models.first());
        training.check()?;

        let mut refused = Vec::new();
        let inputs = inputs::list(&self.inputs, &self.job.folder, &mut refused)?;
        let mut timed = None;
        if let (true, Some(first)) = (self.has_times(), inputs.first()) {
            ensure!(inputs.len() == 1, SeveralRecordings => "ranges and labels are about one recording");
            timed = Some(Reader::open(&first.path)?);
        }
        let new = sources::gather(self, timed.as_ref(), &models, notify)?;
        for source in new.iter().filter(|_| self.save) {
            store.path(&source.name)?;
        }

        let mut names: Vec<&str> = models.iter().map(Model::name).collect();
        names.extend(new.iter().map(|source| source.name.as_str()));
        let mut tasks = Vec::new();
        for input in inputs {
            match self.task(input, timed.take(), &names) {
                Ok(task) => tasks.push(task),
                Err(error) => refused.push(error),
            }
        }
        Ok(Plan { request: self.clone(), store, training, models, new, tasks, refused })
    }

    /// Checks one recording, which may be `open` already.
    fn task(&self, Input { path, folder }: Input, open: Option<Reader>, names: &[&str]) -> Result<Task> {
        let reader = open.map_or_else(|| Reader::open(&path), Ok)?;
        let (job, mut settings) = (Job { folder, ..self.job.clone() }, self.settings.clone());
        if let Some(guide) = &self.guide {
            settings.guide = Some(Labels::open(guide, &path)?);
        }
        job.check(&reader, names, &settings)?;
        if let Some(guide) = &self.guide {
            let overwritten = job.label_paths().iter().any(|written| is_same_file(written, guide));
            ensure!(!overwritten, "{}: the activity would overwrite the guide; move it first", guide.display());
        }
        Ok(Task { piped: (!path.is_file()).then_some(reader), path, job, settings })
    }
}

impl Plan {
    /// Why each recording that will not be separated was set aside.
    pub fn refused(&self) -> &[Error] {
        &self.refused
    }

    /// Learns the new sources, stores them if that was asked for, and gets the refiner.
    ///
    /// It learns nothing if every recording was refused.
    pub fn learn(self, progress: Progress<'_>, notify: Notify<'_>) -> Result<Batch> {
        let Self { request, store, training, mut models, new, tasks, .. } = self;
        if tasks.is_empty() {
            return Ok(Batch::new(tasks, models, None));
        }
        let learned = sources::learn(&new, &training, progress, notify)?;
        if request.save {
            sources::save(&learned, &store, request.job.existing)?;
        }
        models.extend(learned);
        // Models that cannot work together are refused here, once, and before a refiner is trained.
        Separator::new(&models, None, Format::new(16_000, 1)?, &request.settings)?;

        let choice = RefinerChoice {
            quality: request.quality,
            refining: Refining { effort: request.effort, seed: request.learning.seed, ..Refining::default() },
            by_default: request.learns(),
            transient: request.learns() && !request.save,
        };
        let refiner = choice.choose(&models, &store, progress, notify)?;
        Ok(Batch::new(tasks, models, refiner))
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
