//! One open recording: its work, the history of that, and the tasks that run beside the user.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use super::command::{self, Command};
use super::edit::{Edit, inside};
use super::folder::{Folder, Located, Workspace};
use super::mix::Mix;
use super::pass::Pass;
use super::peaks;
use super::task::{Kind, Outcome, Running, Status, Task};
use super::work::Work;
use crate::audio::{Container, Format, Reader};
use crate::error::ensure;
use crate::segmenter::Provider;
use crate::workflow::notice::Notice;
use crate::{Error, ErrorKind, Existing, Job, Progress, Result, Stems, Store};

/// The changes that can be undone.
const HISTORY: usize = 200;

/// Numbers sessions, revisions and outcomes, so that those of one recording cannot pass for another's.
fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

pub(crate) struct Session {
    pub number: u64,
    pub format: Format,
    pub frames: u64,
    folder: Folder,
    store: Store,
    segmenter: Arc<Provider>,
    recording: Mutex<Reader>,
    /// What went wrong on opening or in a pass, and did not stop it.
    notes: Mutex<Vec<String>>,
    peaks: Mutex<Vec<u8>>,
    state: Mutex<State>,
    closed: AtomicBool,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// The work at one moment.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// A change names the revision that it was made to, and is refused if that is no longer the latest.
    pub revision: u64,
    /// Whether the user made that revision, and not a task.
    pub by_hand: bool,
    pub work: Arc<Work>,
    /// `None` until there is a result to hear.
    pub mix: Option<Arc<Mix>>,
    /// What can be undone and redone.
    pub undo: Option<&'static str>,
    pub redo: Option<&'static str>,
}

struct State {
    revision: u64,
    by_hand: bool,
    work: Arc<Work>,
    mix: Option<Arc<Mix>>,
    /// Each work with the name of the change that lies between it and the present, the nearest last.
    past: Vec<(Arc<Work>, &'static str)>,
    future: Vec<(Arc<Work>, &'static str)>,
    running: Vec<Arc<Running>>,
    /// The last of each kind.
    outcomes: Vec<Arc<Outcome>>,
}

impl Session {
    /// Resumes the recording's work, or starts to find its speakers.
    pub fn open(mut located: Located, workspace: &Workspace) -> Result<Arc<Self>> {
        let folder = Folder::claim(&mut located)?;
        let Located { recording, work, passed_over, .. } = located;
        folder.save(&work)?;
        folder.tidy(&work)?;
        let mut notes: Vec<String> = passed_over
            .iter()
            .map(|error| format!("{error}; that file is left alone, and this is a new start"))
            .collect();
        let (mut mix, mut first) = (None, None);
        if work.speakers.is_empty() {
            first = Some(Task::Find { count: None });
        } else {
            match Mix::new(&work, &folder, &recording, None) {
                Ok(read) => mix = Some(Arc::new(read)),
                Err(error) => {
                    notes.push(format!("{error}; the voices are learned again from the saved turns"));
                    first = Some(Task::Restore);
                }
            }
        }

        let (revision, work) = (next_number(), Arc::new(work));
        let state = State {
            revision,
            by_hand: false,
            work,
            mix,
            past: vec![],
            future: vec![],
            running: vec![],
            outcomes: vec![],
        };
        let session = Arc::new(Self {
            number: revision,
            format: recording.format(),
            frames: recording.frames().unwrap_or(0),
            folder,
            store: workspace.store.clone(),
            segmenter: workspace.segmenter.clone(),
            recording: Mutex::new(recording),
            notes: Mutex::new(notes),
            peaks: Mutex::default(),
            state: Mutex::new(state),
            closed: AtomicBool::new(false),
            threads: Mutex::default(),
        });
        session.spawn(Self::measure_peaks)?;
        first.into_iter().try_for_each(|task| session.start(revision, task))?;
        Ok(session)
    }

    /// Cancels the tasks, and waits until they have cleaned up.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        lock(&self.state).running.iter().for_each(|running| running.cancel());
        let threads = std::mem::take(&mut *lock(&self.threads));
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    pub fn recording(&self) -> &Path {
        &self.folder.recording
    }

    /// Where the stems go.
    pub fn stems(&self) -> &Path {
        &self.folder.stems
    }

    pub fn seconds(&self) -> f64 {
        self.format.seconds(self.frames)
    }

    /// What the user should know of the recording and of its work.
    pub fn notices(&self) -> Vec<String> {
        let about_file = Notice::about(&lock(&self.recording));
        about_file.iter().map(Notice::to_string).chain(lock(&self.notes).clone()).collect()
    }

    pub fn snapshot(&self) -> Snapshot {
        let state = lock(&self.state);
        let [undo, redo] = [&state.past, &state.future].map(|works| works.last().map(|(_, name)| *name));
        Snapshot {
            revision: state.revision,
            by_hand: state.by_hand,
            work: state.work.clone(),
            mix: state.mix.clone(),
            undo,
            redo,
        }
    }

    /// The tasks that are running, and how the last of each kind ended.
    pub fn tasks(&self) -> (Vec<Status>, Vec<Arc<Outcome>>) {
        let state = lock(&self.state);
        (state.running.iter().map(|running| running.status()).collect(), state.outcomes.clone())
    }

    /// The peaks that have been measured so far.
    pub fn peaks(&self) -> MutexGuard<'_, Vec<u8>> {
        lock(&self.peaks)
    }

    pub fn command(&self, snapshot: &Snapshot, container: Container) -> Command {
        let refined = snapshot.mix.as_ref().is_some_and(|mix| mix.used_refiner().is_some());
        command::nearest(&snapshot.work, &self.folder, refined, container)
    }

    /// Some frames of the recording, and of its stems if there are any yet.
    pub fn listen(&self, revision: u64, frames: Range<u64>) -> Result<Stems> {
        let (mix, mut recording) = (self.state_at(revision)?.mix.clone(), self.reader()?);
        ensure!(frames.start < self.frames, OutsideRecording => "there is no sound past the end");
        if let Some(mix) = mix {
            return mix.listen(recording, frames);
        }
        let mut stems = Stems::default();
        recording.seek(frames.start)?;
        recording.read((frames.end - frames.start) as usize, &mut stems.mixture)?;
        Ok(stems)
    }

    pub fn edit(&self, revision: u64, edit: Edit) -> Result<()> {
        let (mut state, name) = (self.state_at(revision)?, edit.name());
        ensure!(state.mix.is_some(), "there is no result to correct yet");
        let work = state.work.edited(edit, self.seconds())?;
        if work != *state.work {
            let before = self.replace_by_hand(&mut state, Arc::new(work))?;
            state.remember(before, name);
        }
        Ok(())
    }

    pub fn undo(&self, revision: u64) -> Result<()> {
        let mut state = self.state_at(revision)?;
        let Some((work, name)) = state.past.last().cloned() else { return Ok(()) };
        let undone = self.replace_by_hand(&mut state, work)?;
        state.past.pop();
        state.future.push((undone, name));
        Ok(())
    }

    pub fn redo(&self, revision: u64) -> Result<()> {
        let mut state = self.state_at(revision)?;
        let Some((work, name)) = state.future.last().cloned() else { return Ok(()) };
        let before = self.replace_by_hand(&mut state, work)?;
        state.future.pop();
        state.past.push((before, name));
        Ok(())
    }

    /// Starts a task. [`Self::tasks`] says how it goes.
    pub fn start(self: &Arc<Self>, revision: u64, task: Task) -> Result<()> {
        let (mut state, kind) = (self.state_at(revision)?, task.kind());
        ensure!(state.running.iter().all(|running| running.kind != kind || kind.changes_voices()), "that is under way");
        if kind.changes_voices() {
            state.check_not_learning()?;
        }
        let (running, work, mix) = (Arc::new(Running::new(kind)), state.work.clone(), state.mix.clone());
        let own = running.clone();
        self.spawn(move |session| {
            let mut notices = Vec::new();
            let perform = AssertUnwindSafe(|| session.perform(task, &work, mix.as_deref(), &own, &mut notices));
            // A fault must not leave the task running for ever, with all that it holds up.
            let result =
                catch_unwind(perform).unwrap_or_else(|_| Err(Error::of(ErrorKind::Internal, "the task broke off")));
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
        work: &Work,
        mix: Option<&Mix>,
        running: &Running,
        notices: &mut Vec<String>,
    ) -> Result<Vec<PathBuf>> {
        let (recording, name) = (self.reader()?, task.name());
        let hear = |step: crate::Step<'_>| running.hear(step);
        let progress = Progress::new(&hear);
        let (Self { folder, store, segmenter, .. }, note) = (self, &|note| lock(&self.notes).push(note));
        let pass = Pass { work, folder, store, segmenter, note, recording: &recording, progress };
        let mix = || mix.ok_or_else(|| Error::Invalid("there is no result yet".into()));
        let existing = |replace: bool| if replace { Existing::Replace } else { Existing::Keep };
        let change = match task {
            Task::Find { count } => pass.find(count)?,
            Task::UseSaved { names } => pass.use_saved(&names)?,
            Task::Relearn => pass.relearn(mix()?)?,
            Task::Restore => pass.restore()?,
            Task::AddSpeaker { span } => pass.add_speaker(inside(span, self.seconds())?, mix()?)?,
            Task::UseNoise { name } => pass.use_noise(name, mix()?)?,
            Task::Refine { effort } => pass.refine(mix()?, effort, running.early_stop.clone())?,
            Task::SaveVoices { replace } => return pass.save_voices(mix()?, existing(replace)).map(|()| Vec::new()),
            Task::Export { flac, replace } => {
                let container = if flac { Container::Flac } else { Container::Wav };
                let job = Job { container, existing: existing(replace), activity: true, ..Job::new(self.stems()) };
                return mix()?.export(&job, self.reader()?, progress, &mut |notice| notices.push(notice.to_string()));
            }
        };

        let mut state = lock(&self.state);
        let (mut work, had_result) = (Work::clone(&state.work), state.mix.is_some());
        change(&mut work);
        let before = self.replace(&mut state, Arc::new(work), None)?;
        if had_result {
            state.remember(before, name);
        }
        Ok(Vec::new())
    }

    /// Like [`Self::replace`], but the voices that a task is learning from stay as they are.
    fn replace_by_hand(&self, state: &mut State, work: Arc<Work>) -> Result<Arc<Work>> {
        let like = state.mix.clone().filter(|_| work.has_voices_of(&state.work));
        if like.is_none() {
            state.check_not_learning()?;
        }
        let before = self.replace(state, work, like.as_deref())?;
        state.by_hand = true;
        Ok(before)
    }

    /// Saves a work and makes it the present one. Returns the one before. If it fails, nothing has changed.
    fn replace(&self, state: &mut State, work: Arc<Work>, like: Option<&Mix>) -> Result<Arc<Work>> {
        work.check()?;
        let mix = Mix::new(&work, &self.folder, &self.reader()?, like)?;
        self.folder.save(&work)?;
        (state.revision, state.by_hand, state.mix) = (next_number(), false, Some(Arc::new(mix)));
        Ok(std::mem::replace(&mut state.work, work))
    }

    fn state_at(&self, revision: u64) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        let is_latest = state.revision == revision && !self.closed.load(Ordering::Relaxed);
        ensure!(is_latest, Outdated => "the work has changed since it was last seen");
        Ok(state)
    }

    fn measure_peaks(&self) {
        let take = |peaks: &[u8]| {
            lock(&self.peaks).extend(peaks);
            !self.closed.load(Ordering::Relaxed)
        };
        if let Err(error) = self.reader().and_then(|recording| peaks::measure(recording, take)) {
            lock(&self.notes).push(error.to_string());
        }
    }

    fn reader(&self) -> Result<Reader> {
        lock(&self.recording).reopen()
    }

    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) -> Result<()> {
        let session = self.clone();
        let thread = std::thread::Builder::new().spawn(move || work(&session)).map_err(Error::io(self.recording()))?;
        let mut threads = lock(&self.threads);
        threads.retain(|thread| !thread.is_finished());
        threads.push(thread);
        Ok(())
    }
}

impl State {
    fn remember(&mut self, before: Arc<Work>, name: &'static str) {
        self.future.clear();
        self.past.push((before, name));
        self.past.drain(..self.past.len().saturating_sub(HISTORY));
    }

    fn check_not_learning(&self) -> Result<()> {
        match self.running.iter().map(|running| running.kind).find(|kind| kind.changes_voices()) {
            Some(Kind::Refine) => {
                Err(Error::Invalid("the voices cannot change while their refiner trains; stop it first".into()))
            }
            Some(_) => Err(Error::Invalid("the voices are still being learned; wait for that, or stop it".into())),
            None => Ok(()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
