//! Writing live stems on a thread of their own, so that a slow disk is not heard.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use separate_audio::{Container, Writer};
use separate_base::results::{Inputs, Maker, Results};
use separate_base::{Error, Existing, Result, file_name};
use separate_engine::{Separator, Stems};

use super::worker;

/// About a minute of hops.
const QUEUED_BLOCKS: usize = 4096;
/// Seconds of sound after which the files are made playable again, even if more is waiting.
const CHECKPOINT_SECONDS: f64 = 0.25;

/// Writes every stem of a stream. Whatever ends the stream, a kill or a full disk included, the files can be played.
pub struct Recorder {
    files: Vec<PathBuf>,
    earlier: Vec<PathBuf>,
    sender: SyncSender<Stems>,
    writing: JoinHandle<Result<()>>,
}

impl Recorder {
    /// Starts a file in `folder` for each of the separator's stems.
    pub fn new(folder: &Path, separator: &Separator, container: Container, existing: Existing) -> Result<Self> {
        let file = |name: &String| folder.join(file_name(name, container.extension()));
        let files: Vec<PathBuf> = separator.names().iter().map(file).collect();
        let paths: Vec<_> = files.iter().cloned().map(Some).collect();
        let (format, results) = (separator.format(), Results::new(folder, Maker::Live, existing, Inputs::default()));
        results.check(&files)?;
        let (earlier, written) = (results.beside(&files), files.clone());
        let mut writer = Writer::live(&paths, container, format, existing)?;
        let (sender, receiver) = sync_channel(QUEUED_BLOCKS);
        let between_checkpoints = format.frame_at(CHECKPOINT_SECONDS) as usize * format.channels;
        let writing = worker::spawn(move || match write_all(&mut writer, &receiver, between_checkpoints) {
            Ok(()) => writer.name_files().and_then(|()| results.record(&written)),
            Err(failure) => {
                // The first failure is the one to report.
                let _ = writer.roll_back();
                Err(failure)
            }
        })?;
        Ok(Self { files, earlier, sender, writing })
    }

    /// The files. They appear with the first sound, and grow from then on.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The other files that earlier runs wrote in the folder. A recording cannot be made again, so they always stay.
    pub fn earlier(&self) -> &[PathBuf] {
        &self.earlier
    }

    /// Fails if writing has, and then [`Self::finish`] gives the cause.
    pub(super) fn add(&mut self, stems: &Stems) -> Result<()> {
        if stems.mixture.is_empty() {
            return Ok(());
        }
        self.sender.send(stems.clone()).map_err(|_| Error::cancelled())
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.sender);
        worker::join(self.writing)
    }
}

/// Writes blocks until the stream ends, with a checkpoint whenever none is waiting.
fn write_all(writer: &mut Writer, blocks: &Receiver<Stems>, between_checkpoints: usize) -> Result<()> {
    while let Ok(first) = blocks.recv() {
        let mut samples = 0;
        for stems in std::iter::once(first).chain(blocks.try_iter()) {
            writer.write(&stems.tracks, &stems.mixture)?;
            samples += stems.mixture.len();
            if samples >= between_checkpoints {
                break;
            }
        }
        writer.checkpoint()?;
    }
    writer.complete()
}

#[cfg(test)]
mod tests {
    use super::*;
    use separate_base::ErrorKind;

    #[test]
    fn a_panic_while_recording_is_an_internal_fault() {
        let writing = worker::spawn(|| panic!("in the encoder")).unwrap();
        let recorder = Recorder { files: Vec::new(), earlier: Vec::new(), sender: sync_channel(1).0, writing };
        assert_eq!(recorder.finish().unwrap_err().kind(), ErrorKind::Internal);
    }
}
