//! Copying a pipe to a temporary file, so that it can be read more than once.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use separate_base::{Error, Progress, Result};
use tempfile::NamedTempFile;

/// How often a wait can be cancelled.
const POLL: Duration = Duration::from_millis(50);

/// Copies the stream that `open` returns. Opening and reading can block for ever, so they have a thread of their own.
pub(super) fn copy<R: Read>(
    name: &Path,
    open: impl FnOnce() -> io::Result<R> + Send + 'static,
    progress: Progress<'_>,
) -> Result<NamedTempFile> {
    let folder = std::env::temp_dir();
    let mut file = NamedTempFile::new().map_err(Error::io(&folder))?;
    let (sender, receiver) = sync_channel(16);
    let reading = move || {
        if let Err(error) = open().and_then(|stream| forward(stream, &sender)) {
            // Nobody is left to tell if the copy was cancelled.
            let _ = sender.send(Err(error));
        }
    };
    std::thread::Builder::new().spawn(reading).map_err(Error::io(name))?;

    let mut copied = 0;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(block) => {
                let block = block.map_err(Error::io(name))?;
                file.write_all(&block).map_err(Error::io(&folder))?;
                copied += block.len() as u64;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        progress.report("reading", copied, 0)?;
    }
    // Ctrl-C also ends the program that feeds the pipe, which must not pass for the end of the recording.
    progress.report("reading", copied, 0)?;
    Ok(file)
}

fn forward(mut stream: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut block = vec![0; 1 << 16];
    loop {
        let count = match stream.read(&mut block) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            other => other?,
        };
        if count == 0 || sender.send(Ok(block[..count].to_vec())).is_err() {
            return Ok(());
        }
    }
}
