//! What a session does on other threads, while the user goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use separate_audio::Container;
use separate_base::{Error, ErrorKind, Existing, Progress, Result, ensure};
use separate_engine::Job;

use super::{Session, lock, next_number};
use crate::editing::edit::inside;
use crate::editing::learning::Learner;
use crate::editing::mix::Mix;
use crate::editing::peaks;
use crate::editing::project::Project;
use crate::editing::task::{Kind, Outcome, Running, Task};

impl Session {
    /// Starts a task. [`Self::tasks`] says how it goes.
    pub fn start(self: &Arc<Self>, revision: u64, task: Task) -> Result<()> {
        let (mut state, kind) = (self.state_at(revision)?, task.kind());
        ensure!(state.running.iter().all(|running| running.kind != kind || kind.changes_voices()), "that is under way");
        if kind.changes_voices() {
            state.check_not_learning()?;
        }
        let (running, project, mix) = (Arc::new(Running::new(kind)), state.project.clone(), state.mix.clone());
        let own = running.clone();
        self.spawn(move |session| {
            let mut notices = Vec::new();
            let perform = AssertUnwindSafe(|| session.perform(task, &project, mix.as_deref(), &own, &mut notices));
            // A fault must not leave the task running for ever, with all that it holds up.
            let result =
                catch_unwind(perform).unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the task broke off")));
            let mut state = lock(&session.state);
            state.running.retain(|running| running.kind != kind);
            state.outcomes.retain(|outcome| outcome.kind != kind);
            state.outcomes.push(Arc::new(Outcome { number: next_number(), kind, result, notices }));
        })?;
        state.running.push(running);
        Ok(())
    }

    /// Ends a task. With `keep`, a refiner is used as far as it has come.
    pub fn stop(&self, kind: Kind, keep: bool) {
        for running in lock(&self.state).running.iter().filter(|running| running.kind == kind) {
            if keep && kind == Kind::Refine { running.early_stop.request() } else { running.cancel() }
        }
    }

    /// Does a task, and returns the files that it wrote.
    fn perform(
        &self,
        task: Task,
        project: &Project,
        mix: Option<&Mix>,
        running: &Running,
        notices: &mut Vec<String>,
    ) -> Result<Vec<PathBuf>> {
        let (recording, name) = (self.reader(), task.name());
        let hear = |step: separate_base::Step<'_>| running.hear(step);
        let progress = Progress::new(&hear);
        let (Self { folder, store, segmenter, .. }, note) = (self, &|note| lock(&self.notes).push(note));
        let learner = Learner { project, folder, store, segmenter, note, recording: &recording, progress };
        let mix = || mix.ok_or_else(|| Error::invalid("there is no result yet"));
        let existing = |replace: bool| if replace { Existing::Replace } else { Existing::Keep };
        let change = match task {
            Task::Find { count } => learner.find(count)?,
            Task::UseSaved { names } => learner.use_saved(&names)?,
            Task::Relearn => learner.relearn(mix()?)?,
            Task::Restore => learner.restore()?,
            Task::AddSpeaker { span } => learner.add_speaker(inside(span, self.seconds())?, mix()?)?,
            Task::UseNoise { name } => learner.use_noise(name, mix()?)?,
            Task::Refine { effort } => learner.refine(mix()?, effort, running.early_stop.clone())?,
            Task::SaveVoices { replace } => return learner.save_voices(mix()?, existing(replace)).map(|()| Vec::new()),
            Task::Export { flac, replace } => {
                let container = if flac { Container::Flac } else { Container::Wav };
                let job = Job { container, existing: existing(replace), activity: true, ..Job::new(self.stems()) };
                return mix()?.export(&job, self.reader(), progress, &mut |notice| notices.push(notice.to_string()));
            }
        };

        let mut state = lock(&self.state);
        let (mut project, had_result) = (Project::clone(&state.project), state.mix.is_some());
        change(&mut project);
        let before = self.replace(&mut state, Arc::new(project), None)?;
        if had_result {
            state.remember(before, name);
        }
        Ok(Vec::new())
    }

    pub(super) fn measure_peaks(&self) {
        let take = |peaks: &[u8]| {
            lock(&self.peaks).extend(peaks);
            !self.closed.load(Ordering::Relaxed)
        };
        if let Err(error) = peaks::measure(self.reader(), take) {
            lock(&self.notes).push(error.to_string());
        }
    }

    pub(super) fn spawn(self: &Arc<Self>, task: impl FnOnce(&Self) + Send + 'static) -> Result<()> {
        let session = self.clone();
        let thread = std::thread::Builder::new().spawn(move || task(&session)).map_err(Error::io(self.recording()))?;
        let mut threads = lock(&self.threads);
        threads.retain(|thread| !thread.is_finished());
        threads.push(thread);
        Ok(())
    }
}
