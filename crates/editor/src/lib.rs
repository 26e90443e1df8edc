//! The editor: a page in which a recording is separated and corrected by ear, and the server behind it.
//!
//! It listens on the loopback address alone. The routes serve the page that comes with them, and are no public interface.

mod assets;
mod editing;
mod guard;
mod reply;
mod routes;
mod server;
mod view;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use separate_base::{Error, Progress, Result};
use separate_engine::Store;
use separate_turns::segmenter::SegmenterSource;

use self::guard::Guard;
use self::server::Server;
use crate::editing::Workspace;

/// How often serving can be cancelled.
const POLL: Duration = Duration::from_millis(100);

/// What an [`Editor`] starts with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The recording to open. With `None`, the page asks for one.
    pub recording: Option<PathBuf>,
    /// A file for each person's microphone, or one with a channel for each, to open in place of `recording`.
    pub microphones: Vec<PathBuf>,
    /// Which audio track of it to use, counting from 1. `None` means the file's default track.
    pub track: Option<usize>,
    /// Each recording's project and stems go in a folder of its name, inside this one. It is `separated` by default.
    pub folder: PathBuf,
    /// Where voices are saved. `None` means [`Store::of_user`].
    pub store: Option<Store>,
    /// Where to get the pretrained network that helps to find who speaks when.
    pub segmenter: SegmenterSource,
    /// The port to listen on, or 0 for any that is free.
    pub port: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            recording: None,
            microphones: Vec::new(),
            track: None,
            folder: "separated".into(),
            store: None,
            segmenter: SegmenterSource::default(),
            port: 0,
        }
    }
}

/// The editor's server. Dropping it cancels whatever it is doing. The project is saved already.
pub struct Editor {
    listener: TcpListener,
    guard: Arc<Guard>,
    server: Arc<Server>,
}

impl Editor {
    /// Takes a port, and opens the recording if there is one. Its speakers are then found in the background.
    pub fn start(options: &Options, progress: Progress<'_>) -> Result<Self> {
        let place = PathBuf::from(format!("port {}", options.port));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(Error::io(&place))?;
        let guard = Guard::new(listener.local_addr().map_err(Error::io(&place))?.port())?;
        let store = options.store.clone().map_or_else(Store::of_user, Ok)?;
        let server = Server::new(Workspace::new(&options.folder, store, &options.segmenter)?)?;
        let microphones = !options.microphones.is_empty();
        let files = if microphones { &options.microphones } else { options.recording.as_slice() };
        if !files.is_empty() {
            server.open(server.workspace.locate(files, microphones, options.track, progress)?, false)?;
        }
        Ok(Self { listener, guard: Arc::new(guard), server: Arc::new(server) })
    }

    /// The page's address. It holds a secret, without which every request is refused.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// An address that leads to the page once, and only for a minute. Give this one to a browser on its command line,
    /// which other users of the computer can read.
    pub fn ticket(&self) -> Result<String> {
        self.guard.ticket()
    }

    /// Answers requests until `progress` cancels it, which is no error.
    pub fn serve(self, progress: Progress<'_>) -> Result<()> {
        let serve = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            self.listener.set_nonblocking(true)?;
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(self.listener.try_clone()?)?;
                tokio::spawn(axum::serve(listener, routes::all(&self.server, &self.guard)).into_future());
                while progress.report("serving", 0, 0).is_ok() {
                    tokio::time::sleep(POLL).await;
                }
                Ok(())
            })
        };
        serve().map_err(Error::io(Path::new("the editor's server")))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.close();
    }
}
