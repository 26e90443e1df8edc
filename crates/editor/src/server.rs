//! What all requests share: the one recording that is open.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use separate_base::{Error, ErrorKind, Result, ensure, is_same_file};

use crate::editing::{Located, Session, Workspace};

pub(super) struct Server {
    pub workspace: Workspace,
    /// Separates what the user is listening to. On the tasks' own threads, it would wait for them.
    pub listening: ThreadPool,
    session: Mutex<Option<Arc<Session>>>,
}

impl Server {
    pub fn new(workspace: Workspace) -> Result<Self> {
        let listening = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(2)).build();
        let listening = listening.map_err(|error| Error::new(ErrorKind::Io, error))?;
        Ok(Self { workspace, listening, session: Mutex::default() })
    }

    pub fn current(&self) -> Option<Arc<Session>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The session that a request names. Another tab may have opened another recording since.
    pub fn session(&self, number: u64) -> Result<Arc<Session>> {
        let named = self.current().filter(|session| session.number == number);
        named.ok_or_else(|| Error::new(ErrorKind::Outdated, "that recording is no longer open"))
    }

    /// Opens a recording in place of the present one, which stays open if that fails. It ends a training or an export
    /// only if the user has agreed to `interrupt` it.
    pub fn open(&self, located: Located, interrupt: bool) -> Result<()> {
        if let Some(session) = self.current() {
            let is_open = is_same_file(session.stems(), &located.stems);
            if is_open && !session.recording_has_changed()? {
                return Ok(());
            }
            ensure!(
                interrupt || !session.is_busy(),
                "the open recording is being worked on; wait for that, or stop it"
            );
            // Its folder must be free.
            if is_open {
                self.close();
            }
        }
        self.replace(Some(Session::open(located, &self.workspace)?));
        Ok(())
    }

    pub fn close(&self) {
        self.replace(None);
    }

    fn replace(&self, session: Option<Arc<Session>>) {
        let before = std::mem::replace(&mut *self.session.lock().unwrap_or_else(PoisonError::into_inner), session);
        before.inspect(|session| session.close());
    }
}
