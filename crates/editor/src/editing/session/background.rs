//! What a session does on other threads, while the user goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use separate_base::{Error, ErrorKind, Progress, Result, ensure};

use super::{Session, Snapshot, lock, next_number};
use crate::editing::deliver::Delivery;
use crate::editing::edit::inside;
use crate::editing::learning::Learner;
use crate::editing::peaks;
use crate::editing::task::{Kind, Outcome, Running, Task};

impl Session {
    /// Starts a task. [`Self::tasks`] says how it goes.
    pub fn start(self: &Arc<Self>, revision: u64, task: Task) -> Result<()> {
        let (mut state, kind) = (self.state_at(revision)?, task.kind());
        ensure!(
            !state.project.microphones || kind == Kind::Export,
            "with a microphone for each person nothing is learned"
        );
        ensure!(state.running.iter().all(|running| running.kind != kind || kind.changes_voices()), "that is under way");
        if kind.changes_voices() {
            state.check_not_learning()?;
            state.withdraw_question();
        }
        let (running, began) = (Arc::new(Running::new(kind)), state.snapshot());
        let own = running.clone();
        self.spawn(move |session| {
            let perform = AssertUnwindSafe(|| session.perform(&task, began, &own));
            // A fault must not leave the task running for ever, with all that it holds up.
            let result =
                catch_unwind(perform).unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the task broke off")));
            let mut state = lock(&session.state);
            state.running.retain(|running| running.kind != kind);
            state.outcomes.retain(|outcome| outcome.kind != kind);
            state.outcomes.push(Arc::new(Outcome { number: next_number(), kind, result }));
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

    /// Does a task, from the project as it `began`. It starts over if the user takes back what it learns from.
    fn perform(&self, task: &Task, mut began: Snapshot, running: &Running) -> Result<Delivery> {
        let (recording, hear) = (self.reader(), |step: separate_base::Step<'_>| running.hear(step));
        let (Self { folder, store, segmenter, .. }, note) = (self, &|note| lock(&self.notes).push(note));
        loop {
            let (project, progress) = (&*began.project, Progress::new(&hear));
            let learner = Learner { project, folder, store, segmenter, note, recording: &recording, progress };
            let mix = || began.mix.as_deref().ok_or_else(|| Error::invalid("there is no result yet"));
            let earlier = || self.earlier.as_ref().ok_or_else(|| Error::invalid("there is nothing to carry over"));
            let learned = match task {
                Task::Find { count } => learner.find(*count)?,
                Task::UseSaved { names } => learner.use_saved(names)?,
                Task::Relearn => learner.relearn(mix()?)?,
                Task::Restore => learner.restore(project.clone())?,
                Task::CarryOver => learner.carry_over(earlier()?)?,
                Task::AddSpeaker { span } => learner.add_speaker(inside(*span, self.seconds())?, mix()?)?,
                Task::UseNoise { name } => learner.use_noise(name.clone(), mix()?)?,
                Task::Refine { effort } => learner.refine(mix()?, *effort, running.early_stop.clone())?,
                Task::SaveVoices { agreed } => return learner.save_voices(mix()?, agreed),
                Task::Export { wanted, agreed } => return learner.export(mix()?, wanted, agreed),
            };
            if self.take_in(learned, project, task.name())? {
                return Ok(Delivery::default());
            }
            began = self.snapshot();
        }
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
