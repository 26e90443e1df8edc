//! Opening a file with the built-in decoders.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use separate_base::{Error, Progress, Result};

use super::bytes::Bytes;
use super::container::riff::Wave;
use super::container::{AudioTrack, matroska, mp4, tags};
use super::decoder::{Decoder, checked_format};
use super::demuxer::{self, Choice, Demuxer, TrackBytes};
use super::layout::Layout;
use super::notice::{Notice, choose_track};
use super::packets::Packets;
use super::{trust, wav};
use crate::{Format, Metadata};

/// One track of a file, of which any frames can be read.
pub(super) struct Sound {
    pub format: Format,
    pub frames: u64,
    pub metadata: Metadata,
    /// What was known on opening.
    pub notices: Vec<Notice>,
    /// The frames of silence before the stored ones. If negative, those that are left out.
    lead: i64,
    storage: Storage,
}

enum Storage {
    Wav(Box<wav::Samples>),
    Packets(Box<Packets>),
    Memory(Arc<[f32]>),
}

impl Sound {
    pub(super) fn open(path: &Path, bytes: Bytes, track: Option<usize>, progress: Progress<'_>) -> Result<Self> {
        let opening = bytes.at(0, trust::OPENING_BYTES).map_err(Error::io(path))?;
        trust::check_opening(path, &opening)?;
        match Wave::read(path, &bytes)? {
            Some(wave) => Self::from_wave(path, bytes, &wave, track, progress),
            None => Self::from_packets(path, bytes, &opening, track, progress),
        }
    }

    pub(super) fn from_samples(samples: Arc<[f32]>, format: Format) -> Self {
        let frames = (samples.len() / format.channels) as u64;
        Self {
            format,
            frames,
            metadata: Metadata::default(),
            notices: Vec::new(),
            lead: 0,
            storage: Storage::Memory(samples),
        }
    }

    fn from_wave(
        path: &Path,
        mut bytes: Bytes,
        wave: &Wave,
        track: Option<usize>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let format = checked_format(path, wave.fmt.sample_rate, wave.fmt.channels.into())?;
        let metadata = Metadata { time_reference: wave.time_reference, channel_mask: wave.fmt.channel_mask() };
        let mut notices = wav::notices(wave);
        choose_track(path, &[true], track, &mut notices)?;
        if let Some(samples) = wav::Samples::open(&bytes, wave, format) {
            let format = Decoder::new(path, &samples.codec)?.format;
            return Ok(Self {
                format,
                frames: samples.frames,
                metadata,
                notices,
                lead: 0,
                storage: Storage::Wav(samples.into()),
            });
        }
        if let Some(codec) = trust::wav_codec(wave.fmt.format_code) {
            return Err(trust::no_decoder(path, codec));
        }
        // The demuxer believes the header, so it is shown the true sizes.
        let size = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX).to_le_bytes();
        bytes.patch(4, size(wave.offset + wave.size - 8));
        bytes.patch(wave.offset - 4, size(wave.size));
        Ok(Self { metadata, notices, ..Self::from_packets(path, bytes, &[], None, progress)? })
    }

    fn from_packets(
        path: &Path,
        bytes: Bytes,
        opening: &[u8],
        wanted: Option<usize>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        let track = if opening.get(4..8) == Some(b"ftyp") {
            open_mp4(path, bytes, wanted, &mut notices)?
        } else if opening.starts_with(matroska::MAGIC) {
            open_matroska(path, bytes, wanted, &mut notices)?
        } else {
            open_other(path, bytes, wanted, &mut notices)?
        };
        let OpenTrack { source, demuxer, timing } = track;
        let layout = Layout::survey(path, &source, demuxer, &timing, &mut notices, progress)?;
        Ok(Self {
            format: layout.format,
            frames: layout.frames(),
            metadata: layout.metadata,
            notices,
            lead: 0,
            storage: Storage::Packets(Packets::new(source, layout).into()),
        })
    }

    /// The same sound, so many `seconds` later, or earlier if they are negative.
    pub(super) fn delayed(self, seconds: f64) -> Self {
        let lead = (seconds * f64::from(self.format.rate)).round() as i64;
        Self { lead, frames: self.frames.saturating_add_signed(lead), ..self }
    }

    pub(super) fn reopen(&self) -> Self {
        let storage = match &self.storage {
            Storage::Wav(samples) => Storage::Wav(samples.reopen().into()),
            Storage::Packets(packets) => Storage::Packets(packets.reopen().into()),
            Storage::Memory(all) => Storage::Memory(all.clone()),
        };
        Self { storage, notices: self.notices.clone(), ..*self }
    }

    /// Appends these frames to `samples`.
    pub(super) fn read(&mut self, path: &Path, frames: Range<u64>, samples: &mut Vec<f32>) -> Result<()> {
        let stored = frames.start.saturating_add_signed(-self.lead)..frames.end.saturating_add_signed(-self.lead);
        let silent = (frames.end - frames.start) - (stored.end - stored.start);
        samples.resize(samples.len() + silent as usize * self.format.channels, 0.0);
        let frames = stored;
        match &mut self.storage {
            Storage::Wav(wav) => wav.read(path, frames, samples),
            Storage::Packets(packets) => packets.read(path, frames, samples),
            Storage::Memory(all) => {
                let channels = self.format.channels;
                samples.extend(&all[frames.start as usize * channels..frames.end as usize * channels]);
                Ok(())
            }
        }
    }

    /// What was known on opening, and the damage that has been found since.
    pub(super) fn notices(&self) -> Vec<Notice> {
        let mut notices = self.notices.clone();
        if let Storage::Packets(packets) = &self.storage {
            let damage = packets.damage();
            if !damage.is_empty() {
                notices.push(Notice::Damaged(damage));
            }
        }
        notices
    }
}

struct OpenTrack {
    source: TrackBytes,
    /// At its start.
    demuxer: Demuxer,
    timing: mp4::Timing,
}

fn open_mp4(path: &Path, mut bytes: Bytes, wanted: Option<usize>, notices: &mut Vec<Notice>) -> Result<OpenTrack> {
    let movie = mp4::Movie::read(&bytes).map_err(Error::io(path))?.filter(mp4::Movie::has_tracks);
    let movie = movie.ok_or_else(|| Error::malformed(path, "its index is damaged, or was never written"))?;
    let track = choose_listed(path, &movie.audio_tracks(), wanted, notices)?;
    let timing = movie.timing(track.id);
    if timing.changes_format {
        return Err(trust::format_changes(path));
    }
    movie.hide_others(track.id, &mut bytes);
    mp4::fit_last_box(&mut bytes).map_err(Error::io(path))?;
    let source = TrackBytes { fragments: timing.fragments.clone(), ..TrackBytes::new(bytes, Choice::Listed(track)) };
    Ok(OpenTrack { demuxer: Demuxer::open(path, &source)?, source, timing })
}

fn open_matroska(path: &Path, bytes: Bytes, wanted: Option<usize>, notices: &mut Vec<Notice>) -> Result<OpenTrack> {
    let head = matroska::Head::read(&bytes).map_err(Error::io(path))?;
    if head.audio.is_empty() && head.pictures.is_empty() {
        return Err(Error::malformed(path, "its list of tracks is damaged"));
    }
    let mut source = TrackBytes::new(bytes, Choice::Listed(choose_listed(path, &head.audio, wanted, notices)?));
    source.head = Some(head);
    Ok(OpenTrack { demuxer: Demuxer::open(path, &source)?, source, timing: mp4::Timing::default() })
}

fn open_other(path: &Path, mut bytes: Bytes, wanted: Option<usize>, notices: &mut Vec<Notice>) -> Result<OpenTrack> {
    bytes.truncate(tags::end_of_sound(&bytes).map_err(Error::io(path))?);
    let mut source = TrackBytes::new(bytes, Choice::Found(0));
    let mut demuxer = Demuxer::open(path, &source)?;
    let defaults = vec![false; demuxer::audio_tracks(demuxer.reader()).len()];
    let index = choose_track(path, &defaults, wanted, notices)?;
    if index > 0 {
        source.choice = Choice::Found(index);
        demuxer = Demuxer::open(path, &source)?;
    }
    Ok(OpenTrack { source, demuxer, timing: mp4::Timing::default() })
}

fn choose_listed(
    path: &Path,
    tracks: &[AudioTrack],
    wanted: Option<usize>,
    notices: &mut Vec<Notice>,
) -> Result<AudioTrack> {
    let defaults: Vec<bool> = tracks.iter().map(|track| track.default).collect();
    Ok(tracks[choose_track(path, &defaults, wanted, notices)?].clone())
}
