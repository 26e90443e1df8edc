//! Separating the planned recordings, one after another.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use separate_audio::Reader;
use separate_base::results::Results;
use separate_base::{Progress, Result, Span};
use separate_engine::separator::Recipe;
use separate_engine::{Job, Model, Separated, Settings};
use separate_microphones::Microphones;
use separate_turns::Doubt;

use crate::archive::{Record, SpeakerTable};
use crate::learn::{Learned, Learner};
use crate::notice::{Notice, Notify};
use crate::report::stems_page;

/// One recording, checked and ready for work.
#[derive(Default)]
pub(super) struct Planned {
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
    /// One of these is open, unless it was closed after the check.
    pub reader: Option<Reader>,
    pub microphones: Option<Microphones>,
    pub job: Job,
    /// `None` if the stems stay in memory.
    pub results: Option<Results>,
    pub settings: Settings,
    /// What was unsure when the sources were learned from it.
    pub doubts: Vec<Doubt>,
    /// What the user was told of the file when it was checked.
    pub told: Vec<Notice>,
    /// What tells a later run that these results are the ones that it wants.
    pub identity: Option<String>,
}

/// What a batch has to do with earlier runs.
#[derive(Default)]
pub(super) struct Archive {
    /// The recordings that need no work.
    pub finished: VecDeque<Separated>,
    /// The one of them in which the names were given, until its voices have been learned again.
    pub naming: Option<PathBuf>,
    pub table: Option<SpeakerTable>,
}

/// The sources that have been learned, and the recordings that are still to be separated.
pub struct Batch {
    learner: Learner,
    learned: Learned,
    /// The people who were given names in the first recording.
    named: Vec<Model>,
    tasks: std::vec::IntoIter<Planned>,
    archive: Archive,
}

impl Batch {
    pub(super) fn new(learner: Learner, learned: Learned, tasks: Vec<Planned>, archive: Archive) -> Self {
        Self { learner, learned, named: Vec::new(), tasks: tasks.into_iter(), archive }
    }

    /// The recording that will be separated next, after any that were finished already.
    pub fn next_recording(&self) -> Option<&Path> {
        self.tasks.as_slice().first().map(|task| task.path.as_path())
    }

    /// Writes `speakers.csv` if the request has several recordings or a folder, and asks for their activity.
    pub fn finish(self) -> Result<Option<PathBuf>> {
        self.archive.table.map_or(Ok(None), SpeakerTable::write)
    }

    /// Separates the next recording and writes its files. `None` means that all are done.
    ///
    /// Those that an earlier run has [finished](crate::Request::resume) come first.
    pub fn separate_next(&mut self, progress: Progress<'_>, notify: Notify<'_>) -> Option<Result<Separated>> {
        if let Some(finished) = self.archive.finished.pop_front() {
            notify(Notice::Finished(finished.input.clone()));
            return Some(Ok(finished));
        }
        let task = self.tasks.next()?;
        Some(self.separate(task, progress, notify))
    }

    fn separate(&mut self, task: Planned, progress: Progress<'_>, notify: Notify<'_>) -> Result<Separated> {
        let Planned { path, files, reader, microphones, job, results, settings, mut doubts, told, identity } = task;
        let request = &self.learner.request;
        let gives_names = request.finds_people()
            && self.named.is_empty()
            && self.archive.naming.is_none()
            && !request.names.is_empty();
        // With microphones a gate silences people throughout, and otherwise nothing does.
        let always = [Span { start: 0.0, end: f64::INFINITY }];
        let gated = request.microphones.then_some(if job.gate { &always[..] } else { &[] });
        let (mut reader, Learned { models, refiner, turns }) = if request.microphones {
            let microphones = microphones.map_or_else(|| request.open_microphones(&files, progress), Ok)?;
            request.hear_microphones(microphones.called(&path), progress, notify)?
        } else {
            let reader = reader.map_or_else(|| request.open(&path, progress), Ok)?;
            let notify = &mut |notice: Notice| notify(notice.keep_doubt(&mut doubts));
            let learned = self.prepare(&reader, &job, gives_names && self.tasks.len() > 0, progress, notify)?;
            (reader, learned)
        };

        let turns = turns.map(Arc::new);
        let recipe = Recipe {
            models: &models,
            refiner: refiner.as_ref(),
            turns: turns.as_ref(),
            settings: &settings,
            microphones: gated,
        };
        let finish = |separated: &mut Separated| {
            separated.doubts = doubts;
            job.for_report.then(|| stems_page(&job, separated, recipe, progress)).transpose()
        };
        let separated = job.run_recipe(&mut reader, recipe, results.clone(), progress, finish)?;
        results.map_or(Ok(()), |results| results.finish(&Record::new(&separated, identity, gives_names)))?;
        Notice::about_earlier(&separated.earlier).into_iter().for_each(&mut *notify);
        // Some damage shows only when it is decoded.
        Notice::about(&reader).into_iter().filter(|notice| !told.contains(notice)).for_each(&mut *notify);
        Notice::about_clipping(&separated.input, separated.clipped, separated.lost).into_iter().for_each(&mut *notify);
        separated.levelled.iter().for_each(|levelled| notify(Notice::levelled(&separated.input, levelled)));
        if separated.unlike_examples {
            notify(Notice::UnlikeExamples(separated.input.clone()));
        }
        Ok(separated)
    }

    /// All that a `job` needs to separate a recording that has one microphone.
    fn prepare(
        &mut self,
        recording: &Reader,
        job: &Job,
        gives_names: bool,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Learned> {
        if let Some(first) = &self.archive.naming {
            let first = self.learner.request.open(first, progress)?;
            self.named = self.among_named(&self.learner.voices(&self.learned, &first, progress)?);
            self.archive.naming = None;
        }
        let mut learned = self.learn(recording, gives_names, progress, notify)?;
        if let Some(turns) = learned.turns.as_mut().filter(|_| !job.no_stems) {
            turns.weigh_overlaps(recording, 0.0..f64::INFINITY, progress)?;
            // A gate asks for silence, and a noise takes the room.
            if !job.gate && turns.noises.is_empty() {
                turns.measure_room(recording, self.learner.training.window_ms)?;
            }
        }
        Ok(learned)
    }

    /// What to separate a recording with: the sources that were given, and its turns and its people if they are wanted.
    fn learn(
        &mut self,
        recording: &Reader,
        gives_names: bool,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Learned> {
        let request = &self.learner.request;
        if !request.finds_people() && (request.has_times() || !request.follows_turns()) {
            return Ok(self.learned.clone());
        }
        let learned = self.learner.found(&self.learned, &self.named, gives_names, recording, progress, notify)?;
        if gives_names {
            self.named = self.among_named(&learned.models);
        }
        Ok(learned)
    }

    fn among_named(&self, models: &[Model]) -> Vec<Model> {
        let is_named = |model: &&Model| self.learner.request.names.iter().any(|name| name.trim() == model.name());
        models.iter().filter(is_named).cloned().collect()
    }
}
