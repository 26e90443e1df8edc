//! Writing live stems on a thread of their own, so that a slow disk is not heard.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::audio::{Container, Writer};
use crate::model::file_stem;
use crate::{Error, Existing, Result, Separator, Stems};

/// About a minute of hops.
const QUEUED_BLOCKS: usize = 4096;

/// Writes every stem of a stream. Whatever ends the stream, what was heard until then is kept.
pub struct Recorder {
    files: Vec<PathBuf>,
    sender: SyncSender<Stems>,
    writing: JoinHandle<Result<()>>,
}

impl Recorder {
    /// Starts a file in `folder` for each of the separator's stems.
    pub fn new(folder: &Path, separator: &Separator, container: Container, existing: Existing) -> Result<Self> {
        let file = |name: &String| folder.join(format!("{}.{}", file_stem(name), container.extension()));
        let files: Vec<PathBuf> = separator.names().iter().map(file).collect();
        let paths: Vec<_> = files.iter().cloned().map(Some).collect();
        let mut writer = Writer::new(&paths, container, separator.format(), existing)?;
        let (sender, receiver) = sync_channel::<Stems>(QUEUED_BLOCKS);
        let write = move || {
            let outcome = receiver.into_iter().try_for_each(|stems| writer.write(&stems.tracks, &stems.mixture));
            let finished = writer.finish();
            outcome.and(finished.map(drop))
        };
        Ok(Self { files, sender, writing: std::thread::Builder::new().spawn(write).map_err(Error::io(folder))? })
    }

    /// The files, which appear when the stream ends.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Fails if writing has, and then [`Self::finish`] gives the cause.
    pub(super) fn add(&mut self, stems: &Stems) -> Result<()> {
        if stems.mixture.is_empty() {
            return Ok(());
        }
        self.sender.send(stems.clone()).map_err(|_| Error::Cancelled)
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.sender);
        self.writing.join().unwrap_or(Err(Error::Cancelled))
    }
}
