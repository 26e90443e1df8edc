//! Separating the planned recordings, one after another.

use std::path::PathBuf;

use super::notice::{Notice, Notify};
use crate::audio::Reader;
use crate::report::stems_page;
use crate::{Job, Model, Progress, Refiner, Result, Separated, Settings};

/// One recording, checked and ready for work.
pub(super) struct Task {
    pub path: PathBuf,
    /// Held open only for input that cannot be opened again.
    pub piped: Option<Reader>,
    pub job: Job,
    pub settings: Settings,
}

/// The sources that have been learned, and the recordings that are still to be separated.
pub struct Batch {
    tasks: std::vec::IntoIter<Task>,
    models: Vec<Model>,
    refiner: Option<Refiner>,
}

impl Batch {
    pub(super) fn new(tasks: Vec<Task>, models: Vec<Model>, refiner: Option<Refiner>) -> Self {
        Self { tasks: tasks.into_iter(), models, refiner }
    }

    /// Separates the next recording and writes its files. `None` means that all are done.
    pub fn separate_next(&mut self, progress: Progress<'_>, notify: Notify<'_>) -> Option<Result<Separated>> {
        let task = self.tasks.next()?;
        Some(self.separate(task, progress, notify))
    }

    fn separate(&self, task: Task, progress: Progress<'_>, notify: Notify<'_>) -> Result<Separated> {
        let Task { path, piped, job, settings } = task;
        let (models, refiner) = (&self.models, self.refiner.as_ref());
        let mut reader = piped.map_or_else(|| Reader::open(&path), Ok)?;
        let mut separated = job.run(&mut reader, models, refiner, &settings, progress).inspect_err(|_| {
            // These only succeed on folders that the job made and left empty.
            let _ = std::fs::remove_dir(job.folder.join("report"));
            let _ = std::fs::remove_dir(&job.folder);
        })?;
        if job.for_report {
            stems_page(&job, &separated, models, refiner, &settings, progress)?;
            separated.report = Some(job.report_path());
        }
        if separated.clipped > 0 {
            notify(Notice::Clipped { input: separated.input.clone(), samples: separated.clipped });
        }
        if separated.unlike_examples {
            notify(Notice::UnlikeExamples(separated.input.clone()));
        }
        Ok(separated)
    }
}
