//! One open recording: its project, and the history of that.

mod background;
mod history;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use separate_audio::{Container, Format, Reader};
use separate_base::{Error, Progress, Result, Step, ensure};
use separate_engine::job::level::Levelling;
use separate_engine::{Stems, Store};
use separate_turns::Turns;
use separate_turns::segmenter::Provider;
use separate_workflow::Notice;

use self::history::{Loss, Proposal};
use super::command::{self, Command};
use super::folder::Folder;
use super::mix::Mix;
use super::project::Project;
use super::task::{Kind, Outcome, Running, Status, Task};
use super::workspace::{Located, Recent, Workspace};

/// Numbers sessions, revisions and outcomes, so that those of one recording cannot pass for another's.
fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

pub struct Session {
    pub number: u64,
    /// That of the stems.
    pub format: Format,
    pub frames: u64,
    /// The project of what may be an earlier version of the recording.
    pub earlier: Option<Recent>,
    folder: Folder,
    store: Store,
    segmenter: Arc<Provider>,
    recording: Mutex<Reader>,
    /// What went wrong on opening or in a task, and did not stop it.
    notes: Mutex<Vec<String>>,
    peaks: Mutex<Vec<u8>>,
    state: Mutex<State>,
    closed: AtomicBool,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// The project at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// A change names the revision that it was made to, and is refused if that is no longer the latest.
    pub revision: u64,
    /// Whether the user made that revision, and not a task.
    pub by_hand: bool,
    pub project: Arc<Project>,
    /// `None` until there is a result to hear.
    pub mix: Option<Arc<Mix>>,
    /// What can be undone and redone.
    pub undo: Option<&'static str>,
    pub redo: Option<&'static str>,
    /// What a change would lose, if one is waiting for the user's answer.
    pub question: Option<Loss>,
}

struct State {
    revision: u64,
    by_hand: bool,
    project: Arc<Project>,
    mix: Option<Arc<Mix>>,
    /// Each project with the name of the change that lies between it and the present, the nearest last.
    past: Vec<(Arc<Project>, &'static str)>,
    future: Vec<(Arc<Project>, &'static str)>,
    question: Option<Proposal>,
    running: Vec<Arc<Running>>,
    /// The last of each kind.
    outcomes: Vec<Arc<Outcome>>,
}

impl Session {
    /// Resumes the recording's project, or starts to find its speakers.
    pub fn open(mut located: Located, workspace: &Workspace) -> Result<Arc<Self>> {
        let (folder, mut project) = Folder::claim(&mut located)?;
        let Located { recording, earlier, passed_over, microphones, notices, .. } = located;
        let mut format = recording.format();
        if let Some(names) = microphones {
            format.channels = 1;
            if project.speakers.is_empty() {
                project = Project::of_microphones(&Turns::of_microphones(&recording, names, Progress::NONE)?);
            }
            let is_whole = project.microphones && project.speakers.len() == recording.format().channels;
            ensure!(is_whole, "the project in {} is not one of these microphones", folder.stems.display());
        }
        folder.save(&project)?;
        folder.tidy(&project)?;
        let mut notes: Vec<String> = passed_over
            .iter()
            .map(|error| format!("{error}; that file is left alone, and this is a new start"))
            .collect();
        notes.extend(notices.iter().map(Notice::to_string));
        let (mut mix, mut first) = (None, None);
        if project.speakers.is_empty() {
            first = Some(Task::Find { count: None });
        } else {
            match Mix::new(&project, &folder, &recording, None) {
                Ok(read) => mix = Some(Arc::new(read)),
                Err(error) if project.microphones => return Err(error),
                Err(error) => {
                    notes.push(format!("{error}; the voices are learned again from the saved turns"));
                    first = Some(Task::Restore);
                }
            }
        }

        let (revision, project) = (next_number(), Arc::new(project));
        let state = State {
            revision,
            by_hand: false,
            project,
            mix,
            past: vec![],
            future: vec![],
            question: None,
            running: vec![],
            outcomes: vec![],
        };
        let session = Arc::new(Self {
            number: revision,
            format,
            frames: recording.frames(),
            earlier,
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

    pub fn recording_has_changed(&self) -> Result<bool> {
        self.folder.recording_has_changed(Progress::NONE)
    }

    /// Whether closing would end a training or an export.
    pub fn is_busy(&self) -> bool {
        lock(&self.state).running.iter().any(|running| running.kind != Kind::Learn)
    }

    /// Where the stems go.
    pub fn stems(&self) -> &Path {
        &self.folder.stems
    }

    pub fn seconds(&self) -> f64 {
        self.format.seconds(self.frames)
    }

    /// What the user should know of the recording and of its project.
    pub fn notices(&self) -> Vec<String> {
        let about_file = Notice::about(&lock(&self.recording));
        about_file.iter().map(Notice::to_string).chain(lock(&self.notes).clone()).collect()
    }

    pub fn snapshot(&self) -> Snapshot {
        lock(&self.state).snapshot()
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
        command::nearest(&snapshot.project, &self.folder, refined, container)
    }

    /// Some frames of the recording, and of its stems if there are any yet.
    pub fn listen(&self, revision: u64, frames: Range<u64>) -> Result<Stems> {
        let (mix, mut recording) = (self.state_at(revision)?.mix.clone(), self.reader());
        ensure!(frames.start < self.frames, OutsideRecording => "there is no sound past the end");
        if let Some(mix) = mix {
            return mix.listen(recording, frames);
        }
        let mut stems = Stems::default();
        recording.seek(frames.start);
        recording.read((frames.end - frames.start) as usize, &mut stems.mixture)?;
        Ok(stems)
    }

    /// The gains of a levelled mix, if there are stems yet. It gives up when the project changes.
    pub fn levelling(&self, revision: u64, lufs: f64) -> Result<Option<Arc<Levelling>>> {
        let mix = self.state_at(revision)?.mix.clone();
        let watch = |_: Step<'_>| {
            if self.state_at(revision).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let levelling = mix.map(|mix| mix.levelling(self.reader(), lufs, Progress::new(&watch))).transpose();
        self.state_at(revision).and(levelling)
    }

    fn state_at(&self, revision: u64) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        let is_latest = state.revision == revision && !self.closed.load(Ordering::Relaxed);
        ensure!(is_latest, Outdated => "the project has changed since it was last seen");
        Ok(state)
    }

    pub fn reader(&self) -> Reader {
        lock(&self.recording).reopen()
    }
}

impl State {
    fn snapshot(&self) -> Snapshot {
        let [undo, redo] = [&self.past, &self.future].map(|projects| projects.last().map(|(_, name)| *name));
        Snapshot {
            revision: self.revision,
            by_hand: self.by_hand,
            project: self.project.clone(),
            mix: self.mix.clone(),
            undo,
            redo,
            question: self.question.as_ref().map(|proposal| proposal.loss.clone()),
        }
    }

    fn check_not_learning(&self) -> Result<()> {
        match self.running.iter().map(|running| running.kind).find(|kind| kind.changes_voices()) {
            Some(Kind::Refine) => {
                Err(Error::invalid("the voices cannot change while their refiner trains; stop it first"))
            }
            Some(_) => Err(Error::invalid("the voices are still being learned; wait for that, or stop it")),
            None => Ok(()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
