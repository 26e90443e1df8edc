//! What all requests share: the one recording that is open.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use separate_base::{Error, ErrorKind, Result, is_same_file};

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

    pub fn session(&self) -> Result<Arc<Session>> {
        self.current().ok_or_else(|| Error::new(ErrorKind::Outdated, "no recording is open"))
    }

    /// Opens a recording in place of the present one, which stays open if that fails.
    pub fn open(&self, located: Located) -> Result<()> {
        if !self.current().is_some_and(|session| is_same_file(session.stems(), &located.stems)) {
            self.replace(Some(Session::open(located, &self.workspace)?));
        }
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
