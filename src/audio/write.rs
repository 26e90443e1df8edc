//! Writing a set of tracks that add up to a mixture.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use flac_codec::encode::{FlacSampleWriter, Options};
use rayon::prelude::*;

use super::{Encoding, Format};
use crate::error::ensure;
use crate::output::Draft;
use crate::{Error, Existing, Result};

/// The bytes of sound that a WAV header can count.
const WAV_BYTES: u64 = u32::MAX as u64 - 128;

/// The kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// WAV, of up to 4 GiB.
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
    pub(crate) fn check(self, path: &Path, format: Format, frames: u64) -> Result<()> {
        let bytes = frames.saturating_mul(format.channels as u64 * u64::from(format.encoding.bits() / 8));
        let cause = match self {
            Self::Wav if bytes > WAV_BYTES => "too long for WAV, which holds 4 GiB; use --format flac, or --duration",
            Self::Flac if format.channels > 8 => "FLAC holds eight channels at most; use --format wav",
            _ => return Ok(()),
        };
        Err(Error::unsupported(path, cause))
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
    rounded: Vec<Vec<i32>>,
    frames: u64,
    moved: u64,
}

struct TrackFile {
    path: PathBuf,
    encoder: Encoder,
    draft: Draft,
}

enum Encoder {
    Wav(hound::WavWriter<BufWriter<File>>),
    Flac(Box<FlacSampleWriter<BufWriter<File>>>),
}

impl Writer {
    /// Starts one file for each track that has a path.
    pub fn new(paths: &[Option<PathBuf>], container: Container, format: Format, existing: Existing) -> Result<Self> {
        let narrow = container == Container::Flac && format.encoding.bits() > 24;
        let format = if narrow { format.encoded(Encoding::Int24) } else { format };
        let start = |path: &PathBuf| {
            container.check(path, format, 0)?;
            let draft = Draft::new(path, existing)?;
            let encoder = Encoder::new(draft.file()?, container, format).map_err(Error::io(path))?;
            Ok(TrackFile { path: path.clone(), encoder, draft })
        };
        let files = paths.iter().map(|path| path.as_ref().map(start).transpose()).collect::<Result<_>>()?;
        Ok(Self { container, format, files, rounded: vec![Vec::new(); paths.len()], frames: 0, moved: 0 })
    }

    /// Appends a block of each track. `mixture` is what they add up to.
    pub fn write(&mut self, tracks: &[Vec<f32>], mixture: &[f32]) -> Result<()> {
        let whole = mixture.len().is_multiple_of(self.format.channels);
        let alike = tracks.len() == self.files.len() && tracks.iter().all(|track| track.len() == mixture.len());
        ensure!(whole && alike, "each track needs a block of whole frames, as long as the mixture's");
        self.frames += (mixture.len() / self.format.channels) as u64;
        if self.format.encoding != Encoding::Float {
            self.round(tracks, mixture);
        }
        let jobs = self.files.par_iter_mut().zip(tracks).zip(&self.rounded);
        jobs.filter_map(|((file, track), rounded)| Some((file.as_mut()?, track, rounded))).try_for_each(
            |(file, track, rounded)| {
                self.container.check(&file.path, self.format, self.frames)?;
                file.encoder.write(self.format.encoding, track, rounded).map_err(Error::io(&file.path))
            },
        )
    }

    /// The samples so far at which a track would have clipped.
    pub fn clipped(&self) -> u64 {
        self.moved
    }

    /// Completes every file, then names them all.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let complete = |file: TrackFile| file.encoder.finish().map_err(Error::io(&file.path)).map(|()| file.draft);
        let drafts = self.files.into_iter().flatten().map(complete).collect::<Result<Vec<_>>>()?;
        drafts.into_iter().map(Draft::commit).collect()
    }

    fn round(&mut self, tracks: &[Vec<f32>], mixture: &[f32]) {
        let scale = (1_u64 << (self.format.encoding.bits() - 1)) as f64;
        let (low, high) = (-scale as i64, scale as i64 - 1);
        let nearest =
            |sample: f32| (f64::from(sample).clamp(-1e3, 1e3) * scale + 0.5_f64.copysign(sample.into())) as i64;
        self.rounded.iter_mut().for_each(|rounded| rounded.resize(mixture.len(), 0));
        for (index, sample) in mixture.iter().enumerate() {
            let (mut owed, mut clipped) = (nearest(*sample), false);
            for (rounded, track) in self.rounded.iter_mut().zip(tracks) {
                let value = nearest(track[index]);
                clipped |= value < low || value > high;
                rounded[index] = value.clamp(low, high) as i32;
                owed -= i64::from(rounded[index]);
            }
            self.moved += u64::from(clipped);
            for rounded in self.rounded.iter_mut().rev() {
                let before = i64::from(rounded[index]);
                rounded[index] = (before + owed).clamp(low, high) as i32;
                owed -= i64::from(rounded[index]) - before;
            }
        }
    }
}

impl Encoder {
    fn new(file: File, container: Container, Format { rate, channels, encoding }: Format) -> io::Result<Self> {
        let (file, bits, channels) = (BufWriter::with_capacity(1 << 16, file), encoding.bits(), channels as u8);
        if container == Container::Flac {
            let writer = FlacSampleWriter::new(file, Options::fast(), rate, bits.into(), channels, None);
            return Ok(Self::Flac(Box::new(writer.map_err(io::Error::other)?)));
        }
        let sample_format =
            if encoding == Encoding::Float { hound::SampleFormat::Float } else { hound::SampleFormat::Int };
        let spec =
            hound::WavSpec { channels: channels.into(), sample_rate: rate, bits_per_sample: bits, sample_format };
        hound::WavWriter::new(file, spec).map(Self::Wav).map_err(io::Error::other)
    }

    fn write(&mut self, encoding: Encoding, exact: &[f32], rounded: &[i32]) -> io::Result<()> {
        match self {
            Self::Wav(writer) if encoding == Encoding::Float => {
                exact.iter().try_for_each(|sample| writer.write_sample(*sample)).map_err(io::Error::other)
            }
            Self::Wav(writer) => {
                rounded.iter().try_for_each(|sample| writer.write_sample(*sample)).map_err(io::Error::other)
            }
            Self::Flac(writer) => writer.write(rounded).map_err(io::Error::other),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Wav(writer) => writer.finalize().map_err(io::Error::other),
            Self::Flac(writer) => writer.finalize().map_err(io::Error::other),
        }
    }
}
