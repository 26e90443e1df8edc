//! Packets of samples from any container, placed on the recording's own time line.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use symphonia::core::codecs::audio::well_known::{CODEC_ID_ALAC, CODEC_ID_PCM_F32LE, CODEC_ID_PCM_F64LE};
use symphonia::core::codecs::audio::well_known::{CODEC_ID_FLAC, CODEC_ID_PCM_F32BE, CODEC_ID_PCM_F64BE};
use symphonia::core::codecs::audio::well_known::{CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as Failure;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::{edit, mp3, wav};
use crate::audio::{Encoding, Format};
use crate::{Error, Result};

const ADVICE: &str = "WAV, FLAC, MP3, Ogg Vorbis, AIFF and M4A are read; convert it with `ffmpeg -i FILE out.wav`";

enum Container {
    Wav(wav::Data),
    Other {
        reader: Box<dyn FormatReader>,
        track: u32,
        /// Whether time stamps count frames, so that a jump lands on a known one.
        stamped: bool,
    },
}

pub(super) struct Packets {
    pub format: Format,
    pub frames: Option<u64>,
    path: PathBuf,
    container: Container,
    decoder: Box<dyn AudioDecoder>,
    /// Frames decoded so far, and those of them that belong to the recording.
    decoded: u64,
    kept: Range<u64>,
    /// The time stamp of the first decoded frame.
    origin: Option<i64>,
    /// Whether the declared length is exact, so that falling short of it means damage.
    exact: bool,
}

impl Packets {
    pub(super) fn open(path: &Path, file: File) -> Result<Self> {
        let mut start = Vec::new();
        (&file).take(12).read_to_end(&mut start).map_err(Error::io(path))?;
        if start.is_empty() {
            return Err(Error::malformed(path, "the file is empty"));
        }
        let plain = if start.ends_with(b"WAVE") { wav::Data::open(path, &file)? } else { None };
        let edit = if start.get(4..8) == Some(b"ftyp") { edit::kept_seconds(&file) } else { None };
        let ((container, codec, frames), counted) = match plain {
            Some((data, codec)) => {
                let frames = data.frames;
                ((Container::Wav(data), codec, Some(frames)), None)
            }
            None => {
                let mut reader = demux(path, &file)?;
                let counted = mp3::count_frames(&mut *reader);
                // Counting uses the reader up.
                (audio_track(path, if counted.is_some() { demux(path, &file)? } else { reader })?, counted)
            }
        };
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(&codec, &Default::default())
            .map_err(|failure| explain(path, failure))?;
        let codec = decoder.codec_params();
        let format = Format::new(codec.sample_rate.unwrap_or(0), codec.channels.as_ref().map_or(0, |set| set.count()))
            .map_err(|error| Error::unsupported(path, error))?
            .encoded(encoding(codec));
        let kept = edit.map(|seconds| format.frame_at(seconds.start)..format.frame_at(seconds.end));
        let kept = kept.or(counted.map(|frames| 0..frames));
        Ok(Self {
            format,
            frames: kept.as_ref().map(|kept| kept.end - kept.start).or(frames.filter(|frames| *frames > 0)),
            path: path.to_owned(),
            container,
            exact: codec.codec == CODEC_ID_FLAC,
            decoder,
            decoded: 0,
            kept: kept.unwrap_or(0..u64::MAX),
            origin: None,
        })
    }

    /// Replaces `samples` with those of the next packet, which can be none. Returns false at the end.
    pub(super) fn next(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let Some(stamp) = self.decode(samples)? else {
            if self.exact && self.frames.is_some_and(|frames| self.decoded < frames) {
                return Err(Error::malformed(&self.path, "part of the sound is damaged or cut off"));
            }
            return Ok(false);
        };
        let (first, channels) = (self.decoded, self.format.channels);
        if !samples.is_empty() {
            self.origin.get_or_insert(stamp);
        }
        self.decoded += (samples.len() / channels) as u64;
        let index = |frame: u64| (frame.clamp(first, self.decoded) - first) as usize * channels;
        samples.truncate(index(self.kept.end));
        samples.drain(..index(self.kept.start));
        Ok(true)
    }

    /// Goes to some frame up to `frame` and returns it, with `samples` set to start there. `None` means start over.
    pub(super) fn jump_before(&mut self, frame: u64, samples: &mut Vec<f32>) -> Option<u64> {
        while self.origin.is_none() && self.next(samples).ok()? {}
        samples.clear();
        // A lossy decoder needs some packets to settle.
        let early = frame.checked_sub(u64::from(self.format.rate))?.saturating_add(self.kept.start);
        match &mut self.container {
            Container::Wav(data) => self.decoded = data.seek(early).ok()?,
            Container::Other { stamped: false, .. } => return None,
            Container::Other { reader, track, .. } => {
                let ts = Timestamp::new(self.origin?.checked_add_unsigned(early)?);
                reader.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: *track }).ok()?;
                self.decoder.reset();
                self.decode(samples).ok()?;
                let stamp = self.decode(samples).ok()??;
                self.decoded = u64::try_from(stamp.checked_sub(self.origin?)?).ok()?;
            }
        }
        let position = self.decoded.checked_sub(self.kept.start)?;
        self.decoded += (samples.len() / self.format.channels) as u64;
        (position <= frame && self.decoded <= self.kept.end).then_some(position)
    }

    /// Decodes a packet, and returns the time stamp of its first frame.
    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<Option<i64>> {
        samples.clear();
        let Some(mut packet) = self.container.next().map_err(|failure| explain(&self.path, failure))? else {
            return Ok(None);
        };
        // Where the end is known, `next` cuts there, and the container's own idea of it must not.
        if self.kept.end < u64::MAX {
            packet.trim_end = Duration::ZERO;
        }
        let sound = self.decoder.decode(&packet).map_err(|failure| explain(&self.path, failure))?;
        if (sound.spec().rate(), sound.spec().channels().count()) != (self.format.rate, self.format.channels) {
            return Err(explain(&self.path, Failure::ResetRequired));
        }
        sound.copy_to_vec_interleaved(samples);
        Ok(Some(packet.pts.get().saturating_add_unsigned(packet.trim_start.get())))
    }
}

impl Container {
    fn next(&mut self) -> std::result::Result<Option<Packet>, Failure> {
        match self {
            Self::Wav(data) => Ok(data.next()?),
            Self::Other { reader, track, .. } => loop {
                match reader.next_packet() {
                    Ok(Some(packet)) if packet.track_id != *track => {}
                    // A recording that was cut off keeps what it has.
                    Err(Failure::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
                    other => return other,
                }
            },
        }
    }
}

/// Reads the file's container from its start.
fn demux(path: &Path, mut file: &File) -> Result<Box<dyn FormatReader>> {
    let file = file.rewind().and_then(|()| file.try_clone()).map_err(Error::io(path))?;
    let stream = MediaSourceStream::new(Box::new(file), Default::default());
    let reader = symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default());
    // Any bytes can look like the start of an MP3 frame, so an unknown format often seems a damaged one.
    reader.map_err(|failure| match explain(path, failure) {
        Error::Malformed { .. } => Error::malformed(path, format!("damaged, or not in a known format. {ADVICE}")),
        other => other,
    })
}

fn audio_track(path: &Path, reader: Box<dyn FormatReader>) -> Result<(Container, AudioCodecParameters, Option<u64>)> {
    let (track, codec) = reader
        .default_track(TrackType::Audio)
        .and_then(|track| Some((track.clone(), track.codec_params.as_ref()?.audio()?.clone())))
        .ok_or_else(|| explain(path, Failure::Unsupported("no audio track")))?;
    let stamped =
        track.time_base.is_some_and(|base| base.numer.get() == 1 && Some(base.denom.get()) == codec.sample_rate);
    Ok((Container::Other { reader, track: track.id, stamped }, codec, track.num_frames))
}

fn encoding(codec: &AudioCodecParameters) -> Encoding {
    let bits = match codec.codec {
        CODEC_ID_PCM_F32LE | CODEC_ID_PCM_F32BE | CODEC_ID_PCM_F64LE | CODEC_ID_PCM_F64BE => return Encoding::Float,
        CODEC_ID_PCM_ALAW | CODEC_ID_PCM_MULAW => None,
        // Apple Lossless gives its depth only in the sixth byte of its own header.
        CODEC_ID_ALAC => codec.extra_data.as_ref().and_then(|header| header.get(5)).map(|bits| u32::from(*bits)),
        _ => codec.bits_per_sample,
    };
    match bits {
        Some(8) => Encoding::Int8,
        Some(17..=24) => Encoding::Int24,
        Some(25..) => Encoding::Int32,
        _ => Encoding::Int16,
    }
}

fn explain(path: &Path, failure: Failure) -> Error {
    match failure {
        Failure::IoError(error) if error.kind() != io::ErrorKind::UnexpectedEof => Error::io(path)(error),
        Failure::Unsupported(_) => Error::unsupported(path, format!("not audio in a known format. {ADVICE}")),
        Failure::ResetRequired => Error::unsupported(path, format!("the format changes partway. {ADVICE}")),
        failure => Error::malformed(path, format!("damaged audio ({failure})")),
    }
}
