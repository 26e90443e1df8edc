//! Separating the planned recordings, one after another.

use std::path::PathBuf;

use super::learn::{Learned, Learner};
use super::notice::{Notice, Notify};
use super::outputs;
use crate::audio::Reader;
use crate::output::is_same_file;
use crate::report::stems_page;
use crate::turns::{Doubt, REST};
use crate::{Job, Model, Progress, Result, Separated, Settings};

/// One recording, checked and ready for work.
pub(super) struct Task {
    pub path: PathBuf,
    /// `None` if it was closed after the check.
    pub reader: Option<Reader>,
    pub job: Job,
    pub settings: Settings,
    /// What was unsure when the sources were learned from it.
    pub doubts: Vec<Doubt>,
    /// What the user was told of the file when it was checked.
    pub told: Vec<Notice>,
}

/// The sources that have been learned, and the recordings that are still to be separated.
pub struct Batch {
    learner: Learner,
    learned: Learned,
    /// The people who were given names in the first recording.
    named: Vec<Model>,
    tasks: std::vec::IntoIter<Task>,
}

impl Batch {
    pub(super) fn new(learner: Learner, learned: Learned, tasks: Vec<Task>) -> Self {
        Self { learner, learned, named: Vec::new(), tasks: tasks.into_iter() }
    }

    /// Separates the next recording and writes its files. `None` means that all are done.
    pub fn separate_next(&mut self, progress: Progress<'_>, notify: Notify<'_>) -> Option<Result<Separated>> {
        let task = self.tasks.next()?;
        Some(self.separate(task, progress, notify))
    }

    fn separate(&mut self, task: Task, progress: Progress<'_>, notify: Notify<'_>) -> Result<Separated> {
        let Task { path, reader, job, mut settings, mut doubts, told } = task;
        let mut reader = reader.map_or_else(|| self.learner.request.open(&path, progress), Ok)?;
        let Learned { models, refiner, turns } =
            self.learn(&reader, progress, &mut |notice: Notice| notify(notice.keep_doubt(&mut doubts)))?;
        if let Some(turns) = turns {
            settings = self.learner.conversation(&reader, progress).settings(turns, settings)?;
        }

        let (models, refiner) = (&models, refiner.as_ref());
        let mut separated = job.run(&mut reader, models, refiner, &settings, progress).inspect_err(|_| {
            // These only succeed on folders that the job made and left empty.
            let _ = std::fs::remove_dir(job.folder.join("report"));
            let _ = std::fs::remove_dir(&job.folder);
        })?;
        separated.doubts = doubts;
        if job.for_report {
            stems_page(&job, &separated, models, refiner, &settings, progress)?;
            separated.report = Some(job.report_path());
        }
        for file in self.clear_earlier(&job, models, &settings, &separated)? {
            notify(Notice::Deleted(file));
        }
        // Some damage shows only when it is decoded.
        Notice::about(&reader).into_iter().filter(|notice| !told.contains(notice)).for_each(&mut *notify);
        Notice::about_clipping(&separated.input, separated.clipped, separated.lost).into_iter().for_each(&mut *notify);
        if separated.unlike_examples {
            notify(Notice::UnlikeExamples(separated.input.clone()));
        }
        Ok(separated)
    }

    /// Deletes what an earlier run left that would pass for this one's, and returns those files.
    fn clear_earlier(
        &self,
        job: &Job,
        models: &[Model],
        settings: &Settings,
        separated: &Separated,
    ) -> Result<Vec<PathBuf>> {
        let mut written: Vec<&PathBuf> = separated.stems.iter().map(|(_, file)| file).collect();
        written.extend(separated.label_files.iter().chain(&separated.mixture).chain(&separated.report));

        // Stems that were left out on purpose stay, and so does whatever this run has read.
        let (request, everything) = (&self.learner.request, Job { only: Vec::new(), ..job.clone() });
        let names = models.iter().map(Model::name).chain(settings.has_rest().then_some(REST));
        let mut wanted: Vec<PathBuf> = names.filter_map(|name| everything.stem_path(name)).collect();
        wanted.extend(request.files_read());
        let may_go_stale = job.for_report
            || job.activity
            || settings.has_rest()
            || request.finds_people()
            || models.len() > self.learned.models.len();
        outputs::record(&job.folder, &written, may_go_stale, job.existing, |file| {
            wanted.iter().any(|wanted| is_same_file(file, wanted))
        })
    }

    /// What to separate a recording with: the sources that were given, and its turns and its people if they are wanted.
    fn learn(&mut self, recording: &Reader, progress: Progress<'_>, notify: Notify<'_>) -> Result<Learned> {
        let request = &self.learner.request;
        if !request.finds_people() && (request.has_times() || !request.follows_turns()) {
            return Ok(self.learned.clone());
        }
        let learned = self.learner.found(&self.learned, &self.named, recording, progress, notify)?;
        if self.named.is_empty() && self.tasks.len() > 0 {
            let is_named = |model: &&Model| request.names.iter().any(|name| name.trim() == model.name());
            self.named = learned.models.iter().filter(is_named).cloned().collect();
        }
        Ok(learned)
    }
}
