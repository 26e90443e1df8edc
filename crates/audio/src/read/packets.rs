//! Any frames of a track that is stored in packets.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use separate_base::{Error, Result, Span};
use symphonia::core::packet::Packet;

use super::decoder::Decoder;
use super::demuxer::{Demuxer, TrackBytes};
use super::layout::Layout;

/// Seconds that a lossy decoder needs to settle.
const SETTLING_SECONDS: f64 = 0.5;
/// A frame that is less than this many seconds ahead is reached by decoding up to it.
const NEAR_SECONDS: f64 = 3.0;

pub(super) struct Packets {
    track: Arc<Track>,
    /// Started at the first read.
    cursor: Option<Cursor>,
}

/// What all readers of a track share.
struct Track {
    source: TrackBytes,
    layout: Layout,
    /// The start and the end, in stored frames, of each packet that has failed to decode.
    failures: Mutex<BTreeMap<i64, i64>>,
}

/// Decoding that is under way.
struct Cursor {
    demuxer: Demuxer,
    decoder: Decoder,
    link: usize,
    /// The index of the next mark that a packet will meet.
    next_mark: usize,
    /// The sound of the latest packet, and the stored frames that it fills.
    samples: Vec<f32>,
    frames: Range<i64>,
    /// The end of the packet before that one. There is a hole from here to `frames`.
    hole_start: i64,
    /// A packet that fails before this frame may only lack the packets before it.
    settled: i64,
}

impl Packets {
    pub(super) fn new(source: TrackBytes, layout: Layout) -> Self {
        Self { track: Arc::new(Track { source, layout, failures: Mutex::default() }), cursor: None }
    }

    pub(super) fn reopen(&self) -> Self {
        Self { track: self.track.clone(), cursor: None }
    }

    /// The damaged stretches that are known so far.
    pub(super) fn damage(&self) -> Vec<Span> {
        let mut stored = self.track.layout.damaged.clone();
        let failures = self.track.failures.lock().unwrap_or_else(PoisonError::into_inner);
        stored.extend(failures.iter().map(|(start, end)| *start..*end));
        self.track.layout.spans(&stored)
    }

    /// Appends these frames of the time line to `samples`.
    pub(super) fn read(&mut self, path: &Path, frames: Range<u64>, samples: &mut Vec<f32>) -> Result<()> {
        let layout = &self.track.layout;
        let first = layout.pieces.partition_point(|piece| piece.frames.end <= frames.start);
        for piece in &layout.pieces[first..] {
            let (start, end) = (frames.start.max(piece.frames.start), frames.end.min(piece.frames.end));
            if start >= end {
                break;
            }
            let Some(from) = piece.from else {
                samples.resize(samples.len() + (end - start) as usize * layout.format.channels, 0.0);
                continue;
            };
            let stored = from + (start - piece.frames.start) as i64..from + (end - piece.frames.start) as i64;
            let mut cursor = match self.cursor.take() {
                Some(cursor) if cursor.is_near(stored.start, layout) => cursor,
                other => Cursor::before(path, &self.track, stored.start, other)?,
            };
            cursor.read(path, &self.track, stored, samples)?;
            self.cursor = Some(cursor);
        }
        Ok(())
    }
}

impl Cursor {
    fn is_near(&self, frame: i64, layout: &Layout) -> bool {
        (self.hole_start.max(self.settled)..self.frames.end + layout.format.frame_at(NEAR_SECONDS) as i64)
            .contains(&frame)
    }

    /// A cursor that is far enough before the stored frame `frame` to have settled by then.
    fn before(path: &Path, track: &Track, frame: i64, old: Option<Self>) -> Result<Self> {
        let (layout, marks) = (&track.layout, &track.layout.marks);
        let early = frame - layout.format.frame_at(SETTLING_SECONDS) as i64;
        // The first packet can have another length without the one before it, so a second mark must follow in time.
        let index = marks.partition_point(|mark| mark.frame <= early).saturating_sub(2);
        let (demuxer, packet) = go_to_mark(path, track, index, old.map(|old| old.demuxer))?;
        let start = marks[index].frame;
        let mut cursor = Self {
            decoder: Decoder::new(path, &demuxer.codec)?,
            link: demuxer.link,
            demuxer,
            next_mark: index,
            samples: Vec::new(),
            frames: start..start,
            hole_start: start,
            settled: if index == 0 { i64::MIN } else { frame },
        };
        cursor.decode(path, track, &packet)?;
        Ok(cursor)
    }

    /// Appends these stored frames to `samples`.
    fn read(&mut self, path: &Path, track: &Track, frames: Range<i64>, samples: &mut Vec<f32>) -> Result<()> {
        let channels = track.layout.format.channels;
        let mut next = frames.start;
        while next < frames.end {
            if next < self.frames.start {
                let end = self.frames.start.min(frames.end);
                samples.resize(samples.len() + (end - next) as usize * channels, 0.0);
                next = end;
            } else if next < self.frames.end {
                let end = self.frames.end.min(frames.end);
                let index = |frame: i64| (frame - self.frames.start) as usize * channels;
                samples.extend_from_slice(&self.samples[index(next)..index(end)]);
                next = end;
            } else if let Some(packet) = self.demuxer.next(path)? {
                self.decode(path, track, &packet)?;
            } else {
                // The last packets held less than they said.
                track.add_failure(next..frames.end);
                samples.resize(samples.len() + (frames.end - next) as usize * channels, 0.0);
                self.settled = i64::MAX;
                break;
            }
        }
        Ok(())
    }

    /// Decodes the packet that the demuxer has just given, and places it.
    fn decode(&mut self, path: &Path, track: &Track, packet: &Packet) -> Result<()> {
        if self.link != self.demuxer.link {
            self.link = self.demuxer.link;
            self.decoder = Decoder::new(path, &self.demuxer.codec)?;
        }
        let mut start = self.frames.end;
        if let Some(mark) = track.layout.marks.get(self.next_mark)
            && mark.number + 1 == self.demuxer.next_number
        {
            start = mark.frame;
            self.next_mark += 1;
        }
        let channels = track.layout.format.channels;
        if !self.decoder.decode(packet, &mut self.samples) {
            let as_before = (self.frames.end - self.frames.start) as usize;
            let length = self.decoder.evident_frames(packet).unwrap_or(as_before);
            self.samples.clear();
            self.samples.resize(length * channels, 0.0);
            if start + length as i64 > self.settled {
                track.add_failure(start..start + length as i64);
            }
        }
        self.hole_start = self.frames.end;
        self.frames = start..start + (self.samples.len() / channels) as i64;
        Ok(())
    }
}

impl Track {
    fn add_failure(&self, frames: Range<i64>) {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner).insert(frames.start, frames.end);
    }
}

/// A demuxer that has just given the packet of a mark, and that packet.
fn go_to_mark(path: &Path, track: &Track, index: usize, old: Option<Demuxer>) -> Result<(Demuxer, Packet)> {
    let marks = &track.layout.marks;
    let mark = marks[index];
    let mut demuxer = match old {
        Some(demuxer) => demuxer,
        None => Demuxer::open(path, &track.source)?,
    };
    if track.layout.indexable && index > 1 {
        if let Some(packet) = demuxer.jump(path, marks[index - 1].stamp, mark.stamp, mark.number) {
            return Ok((demuxer, packet));
        }
        demuxer = Demuxer::open(path, &track.source)?;
    }
    // Counting packets always works, and needs no decoding.
    if demuxer.next_number > mark.number {
        demuxer = Demuxer::open(path, &track.source)?;
    }
    while let Some(packet) = demuxer.next(path)? {
        if demuxer.next_number > mark.number {
            return Ok((demuxer, packet));
        }
    }
    Err(Error::malformed(path, "the file has changed since it was opened"))
}
