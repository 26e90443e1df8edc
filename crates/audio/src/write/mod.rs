//! Writing a set of tracks that add up to a mixture.

mod flac;
mod rounding;
mod wav;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use separate_base::{Draft, Error, ErrorKind, Existing, Result, ensure};

use self::flac::FlacFile;
use self::rounding::Rounding;
use self::wav::WavFile;
use crate::{Encoding, Format, Metadata, Reader};

/// The kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Container {
    /// WAV, which becomes RF64 past 4 GiB.
    #[default]
    Wav,
    /// FLAC, of up to eight channels. Floating point and 32 bits are written as 24 bits.
    Flac,
}

impl Container {
    /// The file name's ending, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Wav => "wav",
            Self::Flac => "flac",
        }
    }

    /// Fails if `frames` frames cannot be written to the file `path`.
    #[doc(hidden)]
    pub fn check(self, path: &Path, format: Format, frames: u64) -> Result<()> {
        let cause = match self {
            Self::Flac if format.channels > 8 => "FLAC holds eight channels at most",
            Self::Flac if frames > flac::MOST_FRAMES => "too long for FLAC",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::NeedsWav, cause).in_file(path))
    }
}

/// Writes tracks under temporary names, and gives them their own in [`Writer::finish`]. Dropping it removes them.
///
/// Integer tracks are rounded so that they add up exactly to the rounded mixture. Where one would clip, its excess
/// moves to the others.
pub struct Writer {
    container: Container,
    format: Format,
    files: Vec<Option<TrackFile>>,
    rounding: Rounding,
    frames: u64,
}

struct TrackFile {
    path: PathBuf,
    encoder: Encoder,
    /// `None` once the file has its own name.
    draft: Option<Draft>,
}

enum Encoder {
    Wav(WavFile),
    Flac(Box<FlacFile>),
}

impl Writer {
    /// Starts one file for each track that has a path. They carry a recording's [`metadata`](super::Reader::metadata).
    pub fn new(
        paths: &[Option<PathBuf>],
        container: Container,
        format: Format,
        metadata: Metadata,
        existing: Existing,
    ) -> Result<Self> {
        Self::start(paths, container, format, metadata, existing, false)
    }

    /// A writer for sound that is being recorded, which can be given [checkpoints](Self::checkpoint).
    #[doc(hidden)]
    pub fn live(paths: &[Option<PathBuf>], container: Container, format: Format, existing: Existing) -> Result<Self> {
        Self::start(paths, container, format, Metadata::default(), existing, true)
    }

    /// Keeps the sound that `fill` writes as one track in a temporary file, which has no name and goes with the reader.
    /// Messages call it `name`.
    #[doc(hidden)]
    pub fn spool(
        name: &Path,
        format: Format,
        metadata: Metadata,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Reader> {
        let (container, path) = (Container::Wav, std::env::temp_dir());
        let file = tempfile::tempfile().map_err(Error::io(&path))?;
        let encoder = file.try_clone().and_then(|file| Encoder::new(file, container, format, metadata, false));
        let files = vec![Some(TrackFile { encoder: encoder.map_err(Error::io(&path))?, path, draft: None })];
        let mut writer = Self { container, format, files, rounding: Rounding::new(1), frames: 0 };
        fill(&mut writer)?;
        writer.complete()?;
        Reader::from_wav(name, file)
    }

    fn start(
        paths: &[Option<PathBuf>],
        container: Container,
        format: Format,
        metadata: Metadata,
        existing: Existing,
        live: bool,
    ) -> Result<Self> {
        let narrow = container == Container::Flac && format.encoding.bits() > 24;
        let format = if narrow { format.encoded(Encoding::Int24) } else { format };
        let start = |path: &PathBuf| {
            container.check(path, format, 0)?;
            let draft = Draft::new(path, existing)?;
            let encoder = Encoder::new(draft.file()?, container, format, metadata, live).map_err(Error::io(path))?;
            Ok(TrackFile { path: path.clone(), encoder, draft: Some(draft) })
        };
        let files = paths.iter().map(|path| path.as_ref().map(start).transpose()).collect::<Result<_>>()?;
        Ok(Self { container, format, files, rounding: Rounding::new(paths.len()), frames: 0 })
    }

    /// Appends a block of each track. `mixture` is what they add up to.
    pub fn write(&mut self, tracks: &[Vec<f32>], mixture: &[f32]) -> Result<()> {
        let whole = mixture.len().is_multiple_of(self.format.channels);
        let alike = tracks.len() == self.files.len() && tracks.iter().all(|track| track.len() == mixture.len());
        ensure!(whole && alike, "each track needs a block of whole frames, as long as the mixture's");
        self.frames += (mixture.len() / self.format.channels) as u64;
        if self.format.encoding != Encoding::Float {
            self.rounding.round(self.format.encoding.bits(), tracks, mixture);
        }
        self.files.par_iter_mut().enumerate().try_for_each(|(index, file)| {
            let Some(file) = file else { return Ok(()) };
            self.container.check(&file.path, self.format, self.frames)?;
            file.encoder.write(&tracks[index], &self.rounding.tracks[index]).map_err(Error::io(&file.path))
        })
    }

    /// The samples so far at which a track would have clipped.
    pub fn clipped(&self) -> u64 {
        self.rounding.clipped
    }

    /// Those of the [`clipped`](Writer::clipped) samples whose excess no other track had room for, so that sound was
    /// lost. That happens when floating-point sound far above full scale is written as FLAC.
    pub fn lost(&self) -> u64 {
        self.rounding.lost
    }

    /// Appends to `samples` what a file would give back of a `track`, whose last `block` has just been written.
    #[doc(hidden)]
    pub fn read_back(&self, track: usize, block: &[f32], samples: &mut Vec<f32>) {
        let scale = (1_u64 << (self.format.encoding.bits() - 1)) as f32;
        match self.format.encoding {
            Encoding::Float => samples.extend(block),
            _ => samples.extend(self.rounding.tracks[track].iter().map(|sample| *sample as f32 / scale)),
        }
    }

    /// Completes every file, then names them all.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        self.complete()?;
        self.name_files()?;
        Ok(self.files.into_iter().flatten().map(|file| file.path).collect())
    }

    /// Completes every file, and leaves it to the caller to name them.
    #[doc(hidden)]
    pub fn into_drafts(mut self) -> Result<Vec<Draft>> {
        self.complete()?;
        Ok(self.files.into_iter().flatten().filter_map(|file| file.draft).collect())
    }

    /// Makes the files playable as they stand, under their own names. Writing can go on.
    #[doc(hidden)]
    pub fn checkpoint(&mut self) -> Result<()> {
        self.for_each_encoder(Encoder::flush)?;
        self.name_files()?;
        self.for_each_encoder(|encoder| {
            encoder.remember_length();
            Ok(())
        })
    }

    /// Cuts every file back to the last checkpoint, after a write has failed. It needs no free space.
    #[doc(hidden)]
    pub fn roll_back(mut self) -> Result<()> {
        self.for_each_encoder(Encoder::roll_back)
    }

    /// Ends every file, and waits until it is on the disk.
    #[doc(hidden)]
    pub fn complete(&mut self) -> Result<()> {
        self.for_each_encoder(Encoder::complete)
    }

    #[doc(hidden)]
    pub fn name_files(&mut self) -> Result<()> {
        for file in self.files.iter_mut().flatten() {
            file.draft.take().map(Draft::commit).transpose()?;
        }
        Ok(())
    }

    fn for_each_encoder(&mut self, work: impl Fn(&mut Encoder) -> io::Result<()>) -> Result<()> {
        for file in self.files.iter_mut().flatten() {
            work(&mut file.encoder).map_err(Error::io(&file.path))?;
        }
        Ok(())
    }
}

impl Encoder {
    fn new(file: File, container: Container, format: Format, metadata: Metadata, live: bool) -> io::Result<Self> {
        Ok(match container {
            Container::Wav => Self::Wav(WavFile::new(file, format, metadata, live)?),
            Container::Flac => Self::Flac(Box::new(FlacFile::new(file, format, metadata, live)?)),
        })
    }

    fn write(&mut self, exact: &[f32], rounded: &[i32]) -> io::Result<()> {
        match self {
            Self::Wav(wav) => wav.write(exact, rounded),
            Self::Flac(flac) => flac.write(rounded),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Wav(wav) => wav.flush(),
            Self::Flac(flac) => flac.flush(),
        }
    }

    fn remember_length(&mut self) {
        match self {
            Self::Wav(wav) => wav.remember_length(),
            Self::Flac(flac) => flac.remember_length(),
        }
    }

    fn roll_back(&mut self) -> io::Result<()> {
        match self {
            Self::Wav(wav) => wav.roll_back(),
            Self::Flac(flac) => flac.roll_back(),
        }
    }

    fn complete(&mut self) -> io::Result<()> {
        match self {
            Self::Wav(wav) => wav.complete(),
            Self::Flac(flac) => flac.complete(),
        }
    }
}
