//! A FLAC file that is being written.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flac_codec::encode::{FlacSampleWriter, Options};
use separate_base::output;

use crate::{Format, Metadata};

/// The header counts frames in 36 bits, which end at this byte of the file.
pub(super) const MOST_FRAMES: u64 = (1 << 36) - 1;
const COUNT_END: usize = 26;
/// The encoder writes a block as soon as it has this many frames.
const BLOCK_FRAMES: u16 = 1152;

pub(super) struct FlacFile {
    /// `None` once it has ended.
    encoder: Option<FlacSampleWriter<BufWriter<Output>>>,
    output: Output,
    /// The same file, past the buffer.
    file: File,
    /// A live file's header, as it is before the length is known.
    header: Vec<u8>,
    channels: u64,
    samples: u64,
    flushed: Length,
    remembered: Length,
}

#[derive(Clone, Copy)]
struct Length {
    bytes: u64,
    frames: u64,
}

impl FlacFile {
    /// Only a `live` file can be flushed.
    pub(super) fn new(mut file: File, format: Format, metadata: Metadata, live: bool) -> io::Result<Self> {
        let mut options = Options::fast().block_size(BLOCK_FRAMES).map_err(io::Error::other)?;
        if let Some(time_reference) = metadata.time_reference {
            options = options.tag("TIME_REFERENCE", time_reference);
        }
        if format.channels > 2 {
            options = options.tag("WAVEFORMATEXTENSIBLE_CHANNEL_MASK", format!("0x{:04X}", metadata.speakers(format)));
        }
        let mut output = Output(Arc::new(Mutex::new(BufWriter::with_capacity(1 << 16, file.try_clone()?))));
        let (bits, channels) = (format.encoding.bits().into(), format.channels as u8);
        // The encoder writes byte by byte, and a buffer of its own spares it a lock for each.
        let sink = BufWriter::with_capacity(if live { 0 } else { 1 << 12 }, output.clone());
        let encoder = FlacSampleWriter::new(sink, options, format.rate, bits, channels, None);
        let encoder = Some(encoder.map_err(io::Error::other)?);
        let mut header = Vec::new();
        if live {
            output.rewind()?;
            file.read_to_end(&mut header)?;
        }
        let empty = Length { bytes: header.len() as u64, frames: 0 };
        Ok(Self {
            encoder,
            output,
            file,
            header,
            channels: channels.into(),
            samples: 0,
            flushed: empty,
            remembered: empty,
        })
    }

    pub(super) fn write(&mut self, samples: &[i32]) -> io::Result<()> {
        self.samples += samples.len() as u64;
        self.encoder.iter_mut().try_for_each(|encoder| encoder.write(samples)).map_err(io::Error::other)
    }

    /// Makes the file playable up to its last whole block.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.output.flush()?;
        let frames = self.samples / self.channels;
        self.flushed =
            Length { bytes: self.file.stream_position()?, frames: frames - frames % u64::from(BLOCK_FRAMES) };
        self.write_header(self.flushed)
    }

    pub(super) fn remember_length(&mut self) {
        self.remembered = self.flushed;
    }

    pub(super) fn roll_back(&mut self) -> io::Result<()> {
        // The encoder and the buffer write what they hold when they are dropped, so that must happen first.
        self.encoder = None;
        *self.output.lock() = BufWriter::new(self.file.try_clone()?);
        self.file.set_len(self.remembered.bytes)?;
        self.write_header(self.remembered)
    }

    pub(super) fn complete(&mut self) -> io::Result<()> {
        self.encoder.take().map(FlacSampleWriter::finalize).transpose().map_err(io::Error::other)?;
        self.output.flush()?;
        output::sync(&self.file)
    }

    /// Leaves the file's position at the end of the sound.
    fn write_header(&mut self, length: Length) -> io::Result<()> {
        let mut header = self.header.clone();
        for (byte, count) in header[..COUNT_END].iter_mut().rev().zip(length.frames.to_le_bytes()) {
            *byte |= count;
        }
        self.file.rewind()?;
        self.file.write_all(&header)?;
        self.file.seek(SeekFrom::Start(length.bytes)).map(drop)
    }
}

/// The encoder's buffered file, shared because the encoder has no way to flush it.
#[derive(Clone)]
struct Output(Arc<Mutex<BufWriter<File>>>);

impl Output {
    fn lock(&self) -> MutexGuard<'_, BufWriter<File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lock().flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.lock().seek(to)
    }
}
