//! Decoding a file to samples.

mod edit;
mod mp3;
mod packets;
mod wav;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use self::packets::Packets;
use super::{Format, LOUDEST};
use crate::time::Clock;
use crate::{Error, Result};

/// Reads WAV, FLAC, MP3, Ogg Vorbis, AIFF and M4A, in memory that does not grow with the file.
pub struct Reader {
    path: PathBuf,
    /// A copy of input that cannot be read twice.
    spool: Option<Arc<NamedTempFile>>,
    packets: Packets,
    /// The samples of the latest packet, of which `used` have been read.
    pending: Vec<f32>,
    used: usize,
    position: u64,
}

impl Reader {
    /// Opens a file. Standard input, written `-`, and other pipes are first copied to a temporary file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_stream(Path::new("stdin"), io::stdin());
        }
        if path.metadata().map_err(Error::io(path))?.is_file() {
            return Self::start(path, None);
        }
        Self::from_stream(path, File::open(path).map_err(Error::io(path))?)
    }

    /// Reads the bytes of a file from `stream`, through a temporary file. Messages call it `name`.
    pub fn from_stream(name: &Path, mut stream: impl Read) -> Result<Self> {
        let mut spool = NamedTempFile::new().map_err(Error::io(name))?;
        io::copy(&mut stream, &mut spool).and_then(|_| spool.rewind()).map_err(Error::io(name))?;
        Self::start(name, Some(Arc::new(spool)))
    }

    fn start(path: &Path, spool: Option<Arc<NamedTempFile>>) -> Result<Self> {
        let file = spool.as_ref().map_or_else(|| File::open(path), |spool| spool.reopen()).map_err(Error::io(path))?;
        let packets = Packets::open(path, file)?;
        Ok(Self { path: path.to_owned(), spool, packets, pending: Vec::new(), used: 0, position: 0 })
    }

    /// Another reader of the same sound, at its start.
    pub fn reopen(&self) -> Result<Self> {
        Self::start(&self.path, self.spool.clone())
    }

    /// The file's name, as in messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's format.
    pub fn format(&self) -> Format {
        self.packets.format
    }

    /// The length in frames that the file declares, or for MP3 that it holds.
    pub fn frames(&self) -> Option<u64> {
        self.packets.frames
    }

    /// The next frame that will be read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Replaces `samples` with the next `frames` frames, and returns their number: fewer only at the end.
    pub fn read(&mut self, frames: usize, samples: &mut Vec<f32>) -> Result<usize> {
        let Format { channels, .. } = self.format();
        let wanted = frames.saturating_mul(channels);
        samples.clear();
        while samples.len() < wanted && (self.used < self.pending.len() || self.refill()?) {
            let count = (wanted - samples.len()).min(self.pending.len() - self.used);
            samples.extend_from_slice(&self.pending[self.used..][..count]);
            self.used += count;
        }
        let sound = |sample: &f32| sample.abs() <= LOUDEST;
        if !samples.iter().fold(true, |all, sample| all & sound(sample)) {
            let index = samples.iter().take_while(|sample| sound(sample)).count();
            let time = Clock(self.format().seconds(self.position + (index / channels) as u64));
            let cause = format!("the sample at {time} is {:e}, which is not sound", samples[index]);
            return Err(Error::malformed(&self.path, cause));
        }
        self.position += (samples.len() / channels) as u64;
        Ok(samples.len() / channels)
    }

    /// Goes to a frame, or to the end if that comes first.
    pub fn seek(&mut self, frame: u64) -> Result<()> {
        let near = frame.checked_sub(self.position).is_some_and(|ahead| ahead < 4 * u64::from(self.format().rate));
        if !near {
            self.used = 0;
            match self.packets.jump_before(frame, &mut self.pending) {
                Some(position) => self.position = position,
                None => *self = self.reopen()?,
            }
        }
        let mut passed = Vec::new();
        while self.position < frame && self.read((frame - self.position).min(1 << 14) as usize, &mut passed)? > 0 {}
        Ok(())
    }

    fn refill(&mut self) -> Result<bool> {
        self.used = 0;
        self.packets.next(&mut self.pending)
    }
}
