//! The tracks and edit lists of an MP4 or QuickTime file (ISO/IEC 14496-12).

mod atoms;
mod fragments;

use std::io;
use std::sync::Arc;

use self::atoms::{Atom, children, contents, descend};
use super::AudioTrack;
use crate::read::bytes::{Bytes, big_endian};

pub use self::fragments::Fragment;

const MOST_EDITS: usize = 10_000;

/// A part of a track, in the order in which the parts are played.
#[derive(Clone, Copy)]
pub struct Edit {
    /// Where it starts in the stored sound, in seconds. `None` is a pause.
    pub from: Option<f64>,
    /// Zero, in a file written in fragments, means to the end.
    pub seconds: f64,
}

/// How an audio track is played.
#[derive(Default)]
pub struct Timing {
    /// The seconds by which it starts after the picture, or else after the first sound.
    pub late: f64,
    pub edits: Vec<Edit>,
    pub fragments: Arc<[Fragment]>,
    pub changes_format: bool,
    /// The time of day of the first picture, in seconds, if the camera gave it.
    pub timecode: Option<f64>,
}

pub struct Movie {
    tracks: Vec<Track>,
    /// The `trex` boxes of a file written in fragments: one for each track.
    extensions: Vec<Extension>,
}

struct Track {
    /// Where its box starts.
    offset: u64,
    id: u32,
    enabled: bool,
    /// `soun` for sound and `vide` for picture.
    handler: Vec<u8>,
    codec: String,
    /// How many descriptions of the codec it has.
    descriptions: u64,
    /// The seconds before it is first heard or seen, and its edits from then on.
    start: f64,
    edits: Vec<Edit>,
    fragments: Arc<[Fragment]>,
    /// For a track of timecode, the seconds that it starts at.
    timecode: Option<f64>,
}

struct Extension {
    offset: u64,
    track: u32,
}

impl Movie {
    /// `None` if the file has no index, as when the camera stopped before it wrote one.
    pub fn read(bytes: &Bytes) -> io::Result<Option<Self>> {
        let Some(movie) = descend(bytes, 0..bytes.len(), &[b"moov"])? else { return Ok(None) };
        let Some(timescale) = field_after_dates(&contents(bytes, &movie, &[b"mvhd"], 24)?) else { return Ok(None) };
        let mut tracks = Vec::new();
        let mut extensions = Vec::new();
        for atom in children(bytes, movie)? {
            if atom.kind == b"trak" {
                tracks.extend(Track::read(bytes, &atom, timescale)?);
            } else if atom.kind == b"mvex" {
                for extension in children(bytes, atom.body)?.into_iter().filter(|atom| atom.kind == b"trex") {
                    let track = big_endian(&bytes.at(extension.body.start, 8)?, 4..8).unwrap_or(0) as u32;
                    extensions.push(Extension { offset: extension.offset, track });
                }
            }
        }
        Ok(Some(Self { tracks, extensions }))
    }

    pub fn has_tracks(&self) -> bool {
        !self.tracks.is_empty()
    }

    pub fn audio_tracks(&self) -> Vec<AudioTrack> {
        let audio = self.tracks.iter().filter(|track| track.handler == b"soun");
        audio.map(|track| AudioTrack { id: track.id, default: track.enabled, codec: track.codec.clone() }).collect()
    }

    /// Renames every other track's boxes as free space. The demuxer then neither parses nor reads the picture.
    pub fn hide_others(&self, id: u32, bytes: &mut Bytes) {
        for track in self.tracks.iter().filter(|track| track.id != id) {
            bytes.patch(track.offset + 4, *b"free");
        }
        for extension in self.extensions.iter().filter(|extension| extension.track != id) {
            bytes.patch(extension.offset + 4, *b"free");
        }
    }

    pub fn timing(&self, id: u32) -> Timing {
        let first = |handler: &[u8]| {
            self.tracks.iter().filter(|track| track.handler == handler).map(|track| track.start).reduce(f64::min)
        };
        let Some(track) = self.tracks.iter().find(|track| track.id == id) else { return Timing::default() };
        Timing {
            late: track.start - first(b"vide").or(first(b"soun")).unwrap_or(0.0),
            edits: track.edits.clone(),
            fragments: track.fragments.clone(),
            changes_format: track.descriptions > 1,
            timecode: self.tracks.iter().find_map(|track| track.timecode),
        }
    }
}

impl Track {
    fn read(bytes: &Bytes, atom: &Atom, movie_timescale: u64) -> io::Result<Option<Self>> {
        let header = contents(bytes, &atom.body, &[b"tkhd"], 24)?;
        let media_header = contents(bytes, &atom.body, &[b"mdia", b"mdhd"], 24)?;
        let handler = contents(bytes, &atom.body, &[b"mdia", b"hdlr"], 12)?;
        let table = |kind: &[u8; 4]| contents(bytes, &atom.body, &[b"mdia", b"minf", b"stbl", kind], 40);
        let description = table(b"stsd")?;
        let list = contents(bytes, &atom.body, &[b"edts", b"elst"], 8 + 20 * MOST_EDITS)?;
        let (Some(id), Some(timescale), Some(handler), Some(codec)) =
            (field_after_dates(&header), field_after_dates(&media_header), handler.get(8..12), description.get(12..16))
        else {
            return Ok(None);
        };
        let packets = big_endian(&table(b"stsz")?, 8..12).unwrap_or(0);
        let fragments = fragments::read(bytes, id as u32, packets)?;
        // Pictures that are stored out of order are all shown a little after they are decoded.
        let first_tick = match fragments.first().filter(|_| packets == 0) {
            Some(first) => first.stamp.saturating_add(first.shown_after),
            None => big_endian(&table(b"ctts")?, 12..16).map_or(0, |offset| (offset as i32).into()),
        };
        let mut edits = edits(&list, movie_timescale as f64, timescale as f64);
        let start = take_start(&mut edits, first_tick as f64 / timescale as f64);
        let mut timecode = None;
        if let Some(offset) = big_endian(&table(b"stco")?, 8..12).or(big_endian(&table(b"co64")?, 8..16))
            && codec == b"tmcd"
        {
            // A file that was trimmed keeps its timecode, and edits it.
            let trimmed = edits.first().and_then(|edit| edit.from).unwrap_or(0.0);
            timecode = first_timecode(&description, &bytes.at(offset, 4)?).map(|seconds| seconds + trimmed);
        }
        Ok(Some(Self {
            offset: atom.offset,
            id: id as u32,
            enabled: header[3] & 1 == 1,
            handler: handler.to_vec(),
            codec: codec.escape_ascii().to_string(),
            descriptions: big_endian(&description, 4..8).unwrap_or(1),
            start,
            edits,
            fragments: fragments.into(),
            timecode,
        }))
    }
}

/// The `sample` of a track of timecode counts the frames since midnight, and its `description` says how long they are.
fn first_timecode(description: &[u8], sample: &[u8]) -> Option<f64> {
    let (timescale, frame_ticks) = (big_endian(description, 32..36)?, big_endian(description, 36..40)?);
    let frames = u64::try_from(big_endian(sample, 0..4)? as i32).ok()?;
    (timescale > 0).then(|| (frames * frame_ticks) as f64 / timescale as f64)
}

/// When a track starts, if its first packet has the time `first`. The `edits` are made to count from that packet.
fn take_start(edits: &mut Vec<Edit>, first: f64) -> f64 {
    let pauses = edits.iter().take_while(|edit| edit.from.is_none()).count();
    let pause: f64 = edits.drain(..pauses).map(|edit| edit.seconds).sum();
    let skipped = edits.first().and_then(|edit| edit.from).unwrap_or(0.0);
    for edit in edits {
        edit.from = edit.from.map(|from| (from - first).max(0.0));
    }
    pause + (first - skipped).max(0.0)
}

/// The entries of an `elst` box: a length, a start and a speed. Version 1 has 64-bit times.
fn edits(list: &[u8], movie_timescale: f64, media_timescale: f64) -> Vec<Edit> {
    let Some(count) = big_endian(list, 4..8) else { return Vec::new() };
    let width = if list[0] == 1 { 8 } else { 4 };
    let mut edits = Vec::new();
    for entry in list[8..].chunks_exact(2 * width + 4).take(count as usize) {
        let is_pause = entry[width] >= 0x80;
        let from = big_endian(entry, width..2 * width).filter(|_| !is_pause);
        edits.extend(big_endian(entry, 0..width).map(|length| Edit {
            from: from.map(|from| from as f64 / media_timescale),
            seconds: length as f64 / movie_timescale,
        }));
    }
    edits
}

/// The time scale of `mvhd` and `mdhd`, or the id of `tkhd`. None of them may be zero.
fn field_after_dates(header: &[u8]) -> Option<u64> {
    let at = if *header.first()? == 1 { 20 } else { 12 };
    big_endian(header, at..at + 4).filter(|field| *field > 0)
}

/// Shortens the last box of a file that was cut off, which the demuxer would refuse to read from.
pub fn fit_last_box(bytes: &mut Bytes) -> io::Result<()> {
    let offset = children(bytes, 0..bytes.len())?.last().map_or(0, |atom| atom.body.end);
    if bytes.at(offset + 4, 4)? == b"mdat" {
        // This size means to the end of the file.
        bytes.patch(offset, [0; 4]);
    }
    Ok(())
}
