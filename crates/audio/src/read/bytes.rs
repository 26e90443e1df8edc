//! A view of an open file, with a position of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use symphonia::core::io::MediaSource;

/// Bytes that [`Bytes::find`] looks at in one go.
const WINDOW: usize = 1 << 14;

/// The bytes of a file. A view can differ from the file, to steer a demuxer around what it cannot handle.
#[derive(Clone)]
pub(super) struct Bytes {
    file: Arc<Mutex<File>>,
    length: u64,
    position: u64,
    patches: Vec<Patch>,
    /// A part of the file that the view leaves out.
    omitted: Range<u64>,
    seekable: bool,
}

#[derive(Clone)]
struct Patch {
    offset: u64,
    bytes: [u8; 4],
}

impl Bytes {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let file = Arc::new(Mutex::new(file));
        Ok(Self { file, length, position: 0, patches: Vec::new(), omitted: 0..0, seekable: true })
    }

    pub(super) fn len(&self) -> u64 {
        self.length
    }

    /// Ends the view early.
    pub(super) fn truncate(&mut self, length: u64) {
        self.length = self.length.min(length);
    }

    /// Shows other bytes at `offset`.
    pub(super) fn patch(&mut self, offset: u64, bytes: [u8; 4]) {
        self.patches.push(Patch { offset, bytes });
    }

    /// The file as a stream that lacks the part `omitted`. A demuxer does not follow the index of a stream.
    pub(super) fn stream_without(&self, omitted: Range<u64>) -> Self {
        Self { length: self.length - (omitted.end - omitted.start), omitted, seekable: false, ..self.clone() }
    }

    /// The `count` bytes at `offset`: fewer at the end.
    pub(super) fn at(&self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length.saturating_sub(offset).min(count as u64) as usize];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// The first place in `range` where `pattern` starts.
    pub(super) fn find(&self, pattern: &[u8], range: Range<u64>) -> io::Result<Option<u64>> {
        for start in (range.start..range.end.min(self.length)).step_by(WINDOW) {
            let window = self.at(start, WINDOW + pattern.len() - 1)?;
            if let Some(index) = window.windows(pattern.len()).position(|bytes| bytes == pattern) {
                return Ok(Some(start + index as u64));
            }
        }
        Ok(None)
    }

    /// Fills `bytes`, which must lie within the view.
    fn fill(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let split = self.omitted.start.saturating_sub(offset).min(bytes.len() as u64);
        let (before, after) = bytes.split_at_mut(split as usize);
        if !before.is_empty() {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(before)?;
        }
        if !after.is_empty() {
            file.seek(SeekFrom::Start(offset + split + (self.omitted.end - self.omitted.start)))?;
            file.read_exact(after)?;
        }
        for patch in &self.patches {
            for (place, byte) in (patch.offset..).zip(patch.bytes) {
                if place >= offset && place - offset < bytes.len() as u64 {
                    bytes[(place - offset) as usize] = byte;
                }
            }
        }
        Ok(())
    }
}

impl Read for Bytes {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.length.saturating_sub(self.position).min(bytes.len() as u64);
        self.fill(self.position, &mut bytes[..count as usize])?;
        self.position += count;
        Ok(count as usize)
    }
}

impl Seek for Bytes {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.position)
    }
}

impl MediaSource for Bytes {
    fn is_seekable(&self) -> bool {
        self.seekable
    }

    fn byte_len(&self) -> Option<u64> {
        self.seekable.then_some(self.length)
    }
}

/// The big-endian number in `bytes[range]`, if they reach that far.
pub(super) fn big_endian(bytes: &[u8], range: Range<usize>) -> Option<u64> {
    Some(bytes.get(range)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// The little-endian number in `bytes[range]`, if they reach that far.
pub(super) fn little_endian(bytes: &[u8], range: Range<usize>) -> Option<u64> {
    Some(bytes.get(range)?.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}
