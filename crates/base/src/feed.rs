//! Reading a stream that may block for ever, such as a pipe or a download, in a way that can be cancelled.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

/// The blocks of a stream. An empty one means that nothing has come for a moment, and is the time to look up.
pub struct Feed(Receiver<io::Result<Vec<u8>>>);

impl Feed {
    /// A thread of its own opens and reads the stream, until that ends or the feed is dropped.
    pub fn start<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(16);
        std::thread::Builder::new().spawn(move || {
            if let Err(error) = open().and_then(|stream| forward(stream, &sender)) {
                drop(sender.send(Err(error)));
            }
        })?;
        Ok(Self(receiver))
    }
}

impl Iterator for Feed {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.0.recv_timeout(Duration::from_millis(50)) {
            Ok(block) => Some(block),
            Err(RecvTimeoutError::Timeout) => Some(Ok(Vec::new())),
            Err(RecvTimeoutError::Disconnected) => None,
        }
    }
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
