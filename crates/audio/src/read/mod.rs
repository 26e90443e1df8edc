//! Decoding a file to samples.
//!
//! Uncompressed WAV is read in place. Any other file is run through once when it is opened, without decoding it, to
//! learn where each packet belongs in time. What [`trust`] does not pass goes through the user's ffmpeg.

mod aac;
mod bytes;
mod container;
mod decoder;
mod demuxer;
mod ffmpeg;
mod ffprobe;
mod layout;
mod notice;
mod opus;
mod packets;
mod picture;
mod scan;
mod sound;
mod trust;
mod wav;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use separate_base::{Clock, Error, ErrorKind, Feed, Progress, Result};
use tempfile::NamedTempFile;

use self::bytes::Bytes;
use self::sound::Sound;
use crate::{Format, LOUDEST, Metadata, Mixdown};

pub use self::notice::Notice;

/// The stretches that a recording's [`Mixdown`] is judged on, and the most samples in each.
const MIXDOWN_STRETCHES: u64 = 24;
const MIXDOWN_SAMPLES: usize = 1 << 16;

/// How to open a recording.
#[derive(Clone, Debug)]
pub struct Opening {
    /// Which audio track to read, counting from 1. `None` means the file's default track.
    pub track: Option<usize>,
    /// The program that converts formats with no built-in decoder: `ffmpeg` on the path. `ffprobe` must lie beside
    /// it. `None` refuses those formats.
    pub ffmpeg: Option<PathBuf>,
}

impl Default for Opening {
    fn default() -> Self {
        Self { track: None, ffmpeg: Some("ffmpeg".into()) }
    }
}

/// Reads a recording, or the sound of a video, block by block.
///
/// Frame 0 is where the picture starts. Gaps and damaged stretches are read as silence, so that what follows them stays
/// in place, and [`Reader::notices`] lists them.
pub struct Reader {
    path: PathBuf,
    /// The track that was asked for.
    #[doc(hidden)]
    pub track: Option<usize>,
    sound: Sound,
    position: u64,
    mixdown: Arc<OnceLock<Mixdown>>,
}

impl Reader {
    /// Opens a file. Standard input, written `-`, and other pipes are first copied to a temporary file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Opening::default(), Progress::NONE)
    }

    /// Like [`Reader::open`], with a choice of track. `progress` can cancel it, even while a pipe sends nothing.
    pub fn open_with(path: impl AsRef<Path>, opening: &Opening, progress: Progress<'_>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            let name = Path::new("stdin");
            return Self::start(name, spool(name, || Ok(io::stdin()), progress)?.path(), opening, progress);
        }
        if path.metadata().map_err(Error::io(path))?.is_file() {
            return Self::start(path, path, opening, progress);
        }
        let pipe = path.to_owned();
        Self::start(path, spool(path, || File::open(pipe), progress)?.path(), opening, progress)
    }

    /// Reads the bytes of a file from `stream`, through a temporary file. Messages call it `name`.
    pub fn from_stream(name: &Path, mut stream: impl Read) -> Result<Self> {
        let mut copy = NamedTempFile::new().map_err(Error::io(name))?;
        io::copy(&mut stream, &mut copy).map_err(Error::io(name))?;
        Self::start(name, copy.path(), &Opening::default(), Progress::NONE)
    }

    /// Reads interleaved samples that are in memory. Messages call them `name`.
    pub fn from_samples(name: &Path, samples: Arc<[f32]>, format: Format) -> Self {
        Self::new(name, None, Sound::from_samples(samples, format))
    }

    pub(crate) fn from_wav(name: &Path, file: File) -> Result<Self> {
        let bytes = Bytes::new(file).map_err(Error::io(name))?;
        Ok(Self::new(name, None, Sound::open(name, bytes, None, Progress::NONE)?))
    }

    fn new(name: &Path, track: Option<usize>, sound: Sound) -> Self {
        Self { path: name.to_owned(), track, sound, position: 0, mixdown: Arc::default() }
    }

    /// Opens the regular file `file`, which messages call `name`. It may be deleted afterwards.
    #[doc(hidden)]
    pub fn start(name: &Path, file: &Path, opening: &Opening, progress: Progress<'_>) -> Result<Self> {
        let bytes = File::open(file).and_then(Bytes::new).map_err(Error::io(name))?;
        if bytes.len() == 0 {
            return Err(Error::malformed(name, "the file is empty"));
        }
        let sound = match Sound::open(name, bytes, opening.track, progress) {
            Err(refusal) if matches!(refusal.kind(), ErrorKind::Unsupported | ErrorKind::Malformed) => {
                ffmpeg::convert(name, file, opening.ffmpeg.as_deref(), opening.track, refusal, progress)?
            }
            other => other?,
        };
        Ok(Self::new(name, opening.track, sound))
    }

    /// Another reader of the same track, at its start. It repeats none of the work of opening.
    pub fn reopen(&self) -> Self {
        Self { mixdown: self.mixdown.clone(), ..Self::new(&self.path, self.track, self.sound.reopen()) }
    }

    /// The file's name, as in messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's format.
    pub fn format(&self) -> Format {
        self.sound.format
    }

    /// The number of frames that reading gives.
    pub fn frames(&self) -> u64 {
        self.sound.frames
    }

    /// The length in seconds.
    pub fn seconds(&self) -> f64 {
        self.format().seconds(self.frames())
    }

    /// What the stems of this recording should carry over from it.
    pub fn metadata(&self) -> Metadata {
        self.sound.metadata
    }

    /// What the user should know about this file.
    ///
    /// Some damage shows only when it is decoded, so ask again after reading. The list includes what readers made by
    /// [`Reader::reopen`] have found.
    pub fn notices(&self) -> Vec<Notice> {
        self.sound.notices()
    }

    /// How to make one channel of it. That is judged once, on stretches from all over it.
    #[doc(hidden)]
    pub fn mixdown(&self) -> Result<Mixdown> {
        if let Some(mixdown) = self.mixdown.get() {
            return Ok(mixdown.clone());
        }
        let (mut reader, channels, mut stretch, mut samples) = (self.reopen(), self.format().channels, vec![], vec![]);
        for index in 0..if channels > 1 { MIXDOWN_STRETCHES } else { 0 } {
            reader.seek(reader.position.max(self.frames() / MIXDOWN_STRETCHES * index));
            reader.read(MIXDOWN_SAMPLES / channels, &mut stretch)?;
            samples.extend_from_slice(&stretch);
        }
        Ok(self.mixdown.get_or_init(|| Mixdown::new(&samples, channels)).clone())
    }

    /// The next frame that will be read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Replaces `samples` with the next `frames` frames, and returns their number: fewer only at the end.
    pub fn read(&mut self, frames: usize, samples: &mut Vec<f32>) -> Result<usize> {
        let end = self.position.saturating_add(frames as u64).min(self.sound.frames);
        samples.clear();
        self.sound.read(&self.path, self.position..end, samples)?;

        let channels = self.format().channels;
        let is_sound = |sample: &f32| sample.abs() <= LOUDEST;
        // A fold has no early exit, so it is vectorised.
        if !samples.iter().fold(true, |all, sample| all & is_sound(sample)) {
            let index = samples.iter().take_while(|sample| is_sound(sample)).count();
            let time = Clock(self.format().seconds(self.position + (index / channels) as u64));
            let cause = format!("the sample at {time} is {:e}, which is not sound", samples[index]);
            return Err(Error::malformed(&self.path, cause));
        }
        self.position = end;
        Ok(samples.len() / channels)
    }

    /// Goes to a frame, or to the end if that comes first.
    pub fn seek(&mut self, frame: u64) {
        self.position = frame.min(self.sound.frames);
    }
}

/// Copies the pipe that `open` gives to a temporary file, so that it can be read more than once.
fn spool<R: Read>(
    name: &Path,
    open: impl FnOnce() -> io::Result<R> + Send + 'static,
    progress: Progress<'_>,
) -> Result<NamedTempFile> {
    let (folder, mut copied) = (std::env::temp_dir(), 0);
    let mut copy = NamedTempFile::new().map_err(Error::io(&folder))?;
    for block in Feed::start(open).map_err(Error::io(name))? {
        let block = block.map_err(Error::io(name))?;
        copy.write_all(&block).map_err(Error::io(&folder))?;
        copied += block.len() as u64;
        progress.report("reading", copied, 0)?;
    }
    // Ctrl-C also ends the program that feeds the pipe, which must not pass for the end of the recording.
    progress.report("reading", copied, 0)?;
    Ok(copy)
}
