//! One pass over a track's packets, to learn where each belongs.
//!
//! Packets follow each other without a gap unless their time stamps say clearly otherwise: many containers round
//! their stamps, and many recorders stamp by a clock that jitters. Frames here count *stored sound*: all that the
//! decoder gives, and the holes in it, from the first packet on.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use separate_base::{Error, Progress, Result};
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known as codecs};
use symphonia::core::formats::well_known as formats;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::container::{mpeg, ogg};
use super::decoder::{self, Decoder};
use super::demuxer::{self, Demuxer, TrackBytes};
use super::trust::{self, Watch};
use crate::Format;

/// Seconds between marks.
const MARK_SPACING: f64 = 0.5;
/// A packet is late if its stamp is later by this share of the longest packet, and by the seconds below.
const LATE_SHARE: f64 = 0.75;
const LATE_SECONDS: f64 = 0.003;
/// A packet that is early by this many seconds overlaps the one before it. Beyond that range, the clock was reset.
const OVERLAP_SECONDS: Range<f64> = 0.05..0.5;
/// A packet that is later than this has a damaged stamp, or follows a reset of the clock.
const LONGEST_GAP_SECONDS: f64 = 6.0 * 3600.0;
/// Matroska rounds its stamps to milliseconds.
pub(super) const ROUNDING_SECONDS: f64 = 0.0015;
/// The packets at the start that are decoded, to see whether the decoder can.
const TRIAL_PACKETS: u64 = 16;

/// A packet whose place is known. Those between marks follow each other directly.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub number: u64,
    pub stamp: Timestamp,
    pub frame: i64,
}

/// Stored frames that no packet fills.
pub(super) struct Hole {
    pub frames: Range<i64>,
    pub damaged: bool,
    /// The index of the mark that ends it.
    mark: usize,
}

/// A link of a chained Ogg file, or the whole of any other.
pub(super) struct Link {
    pub frames: Range<i64>,
    /// The frames at each end that the encoder added.
    pub delay: i64,
    pub padding: i64,
    /// The first packet's time stamp, in frames.
    pub first_stamp: i64,
}

pub(super) struct Scan {
    pub format: Format,
    pub marks: Vec<Mark>,
    pub holes: Vec<Hole>,
    pub links: Vec<Link>,
    /// Whether a time stamp is enough to find a packet by.
    pub indexable: bool,
    pub first_length: i64,
    pub last_packet: Option<Packet>,
    /// The stored frame at which the next packet would start.
    end: i64,
    /// The stamp, in frames, that stored frame 0 has or would have.
    origin: i64,
    last_length: i64,
    longest: i64,
    has_rounded_stamps: bool,
    /// Damage that has been met, and whose length the next late stamp will tell.
    open_hole: Option<OpenHole>,
}

struct OpenHole {
    mark: usize,
    /// The stamp at the end of the Ogg page after it.
    granule_after: i64,
}

impl Scan {
    pub(super) fn run(path: &Path, source: &TrackBytes, demuxer: &mut Demuxer, progress: Progress<'_>) -> Result<Self> {
        trust::check_codec(path, demuxer.container, &demuxer.codec)?;
        let bytes = &source.bytes;
        let mut decoder = Decoder::new(path, &demuxer.codec)?;
        let mut scan = Self::new(demuxer, &decoder);
        let unstamped = [formats::FORMAT_ID_MP3, formats::FORMAT_ID_ADTS].contains(&demuxer.container);
        let mut follower = unstamped.then(|| mpeg::Follower::new(bytes));
        let mut losses = HashMap::new();
        if demuxer.container == formats::FORMAT_ID_OGG {
            for loss in ogg::losses(bytes).map_err(Error::io(path))? {
                losses.insert((loss.serial, loss.granule_before), loss.granule_after);
            }
            // Symphonia's search of an Ogg file can hang on a packet of another track.
            scan.indexable = losses.is_empty() && demuxer.reader().tracks().len() == 1;
        }

        let (mut trial, mut watch) = (Trial::default(), Watch::new(demuxer.codec.codec, scan.format));
        let (mut link, mut fragments, mut fragment_shift) = (None, source.fragments.iter().peekable(), 0);
        while let Some(packet) = demuxer.next(path)? {
            let number = demuxer.next_number - 1;
            if number.is_multiple_of(1024) {
                progress.report("opening", number, 0)?;
            }
            while let Some(fragment) = fragments.next_if(|fragment| fragment.first_packet <= number) {
                fragment_shift = fragment.stamp.saturating_sub(packet.pts.get());
            }
            let stamp = Timestamp::new(packet.pts.get().saturating_add(fragment_shift));
            let stamp = stamp_in_frames(demuxer, stamp, scan.format);
            if link != Some(demuxer.link) {
                link = Some(demuxer.link);
                decoder = Decoder::new(path, &demuxer.codec)?;
                trust::check_link(path, scan.format, decoder.format)?;
                let opening_lost = losses.remove(&(packet.track_id, 0)).is_some();
                scan.start_link(demuxer, &decoder, &packet, stamp, opening_lost);
                demuxer.skipped_damage |= opening_lost;
            }
            let length = scan.length_of(&packet, demuxer, &mut decoder, &mut trial);
            let late = match &mut follower {
                Some(follower) => follower.lost_before(&packet.data).map_err(Error::io(path))? as i64 * length,
                None => scan.lateness(&packet, stamp),
            };
            watch.check(path, follower.as_ref().map_or(&[], mpeg::Follower::header), &packet.data)?;
            // A FLAC file has no gaps but those that damage makes.
            let damaged = demuxer.skipped_damage || unstamped || demuxer.container == formats::FORMAT_ID_FLAC;
            let granule_after = losses.remove(&(packet.track_id, packet.pts.get()));
            scan.place(Mark { number, stamp: packet.pts, frame: scan.end }, &packet, late, damaged, granule_after);
            if demuxer.skipped_damage {
                scan.indexable = false;
                demuxer.skipped_damage = late == 0;
            }
            scan.advance(packet, length);
        }
        scan.finish_link();

        if follower.is_some_and(|follower| follower.is_chance()) || (scan.marks.is_empty() && demuxer.broke_off) {
            return Err(Error::malformed(path, demuxer::UNKNOWN_FORMAT));
        }
        watch.finish(path)?;
        trial.judge(path, &demuxer.codec)?;
        Ok(scan)
    }

    fn new(demuxer: &Demuxer, decoder: &Decoder) -> Self {
        Self {
            format: decoder.format,
            marks: Vec::new(),
            holes: Vec::new(),
            links: Vec::new(),
            indexable: true,
            first_length: 0,
            last_packet: None,
            end: 0,
            origin: 0,
            last_length: 0,
            longest: 0,
            has_rounded_stamps: demuxer.container == formats::FORMAT_ID_MKV,
            open_hole: None,
        }
    }

    fn frames(&self, seconds: f64) -> i64 {
        self.format.frame_at(seconds) as i64
    }

    fn start_link(&mut self, demuxer: &Demuxer, decoder: &Decoder, first: &Packet, stamp: i64, opening_lost: bool) {
        self.finish_link();
        self.indexable &= self.links.is_empty();
        self.last_packet = None;
        let trimmed = first.trim_start.get() as i64;
        let delay = trimmed.max(decoder.pre_skip()).max(demuxer.track.delay.map_or(0, i64::from));
        let first_stamp = if opening_lost { -trimmed } else { stamp };
        self.origin = first_stamp - self.end;
        self.links.push(Link { frames: self.end..self.end, delay, padding: 0, first_stamp });
    }

    fn finish_link(&mut self) {
        // If the page after the damage is the last, no later stamp tells how much was lost.
        if let Some(hole) = self.open_hole.take() {
            let lost = hole.granule_after.saturating_sub(self.origin + self.end);
            self.insert_hole(hole.mark, lost.clamp(0, self.frames(LONGEST_GAP_SECONDS)), true);
        }
        if let Some(link) = self.links.last_mut() {
            link.frames.end = self.end;
        }
    }

    /// The frames that decoding a packet gives. It is decoded only if nothing else tells.
    fn length_of(&self, packet: &Packet, demuxer: &Demuxer, decoder: &mut Decoder, trial: &mut Trial) -> i64 {
        let stated = match demuxer.container {
            formats::FORMAT_ID_MKV => None,
            // MP4 states the time to the next packet, which includes any gap.
            formats::FORMAT_ID_ISOMP4 => {
                let as_before = self.last_packet.as_ref().is_some_and(|last| last.dur == packet.dur);
                (as_before && demuxer.codec.codec != codecs::CODEC_ID_VORBIS).then_some(self.last_length)
            }
            _ => Some(packet.block_dur().get() as i64),
        };
        let known = decoder.evident_frames(packet).map(|frames| frames as i64).or(stated);
        if let Some(length) = known.filter(|_| demuxer.next_number > TRIAL_PACKETS) {
            return length;
        }
        let decoded = trial.decode(decoder, packet);
        known.or(decoded).unwrap_or(self.last_length)
    }

    /// The frames by which a packet's stamp is late, or early if negative. Zero unless that is to be believed.
    fn lateness(&mut self, packet: &Packet, stamp: i64) -> i64 {
        if let Some(last) = &self.last_packet {
            self.indexable &= packet.pts >= last.pts;
            // Packets that Matroska laces into one block can share its stamp.
            if packet.pts == last.pts {
                return 0;
            }
        }
        let late = stamp - self.origin - self.end;
        let least_gap = self.frames(LATE_SECONDS).max((LATE_SHARE * self.longest as f64) as i64);
        if late > self.frames(LONGEST_GAP_SECONDS) || -late > self.frames(OVERLAP_SECONDS.end).max(4 * self.longest) {
            self.origin += late;
            return 0;
        }
        let overlaps = -late > self.frames(OVERLAP_SECONDS.start).max(self.longest);
        if late <= least_gap && !overlaps {
            return 0;
        }
        // What is lost is most often whole packets, which rounded stamps tell only roughly.
        let length = self.last_length.max(1);
        let whole_packets = (late + length / 2) / length * length;
        if (late - whole_packets).abs() <= self.frames(ROUNDING_SECONDS) && self.has_rounded_stamps {
            whole_packets
        } else {
            late
        }
    }

    /// Marks the packet if that is due, and moves it by `late` frames.
    fn place(&mut self, mark: Mark, packet: &Packet, late: i64, damaged: bool, granule_after: Option<i64>) {
        let has_own_stamp = self.last_packet.as_ref().is_none_or(|last| last.pts != packet.pts);
        let is_far = self.marks.last().is_none_or(|last| mark.frame - last.frame >= self.frames(MARK_SPACING));
        if late != 0 || granule_after.is_some() || self.last_packet.is_none() || (is_far && has_own_stamp) {
            self.marks.push(mark);
        }
        let latest = self.marks.len() - 1;
        if late > 0 {
            match self.open_hole.take() {
                Some(hole) => self.insert_hole(hole.mark, late, true),
                None => self.insert_hole(latest, late, damaged),
            }
        } else if late < 0 {
            self.marks[latest].frame += late;
            self.end += late;
        }
        if let Some(granule_after) = granule_after {
            self.open_hole = Some(OpenHole { mark: latest, granule_after });
        }
    }

    fn advance(&mut self, packet: Packet, length: i64) {
        if self.end == 0 {
            self.first_length = length;
        }
        self.end += length;
        self.last_length = length;
        self.longest = self.longest.max(length);
        if let Some(link) = self.links.last_mut() {
            let trimmed = packet.trim_end.get() as i64;
            link.padding = if trimmed > 0 { link.padding + trimmed } else { 0 };
        }
        self.last_packet = Some(packet);
    }

    /// Puts a hole before a mark, which moves that mark and all after it.
    fn insert_hole(&mut self, mark: usize, frames: i64, damaged: bool) {
        let start = self.marks[mark].frame;
        self.holes.push(Hole { frames: start..start, damaged, mark });
        self.widen(self.holes.len() - 1, frames);
    }

    /// Makes a hole longer by `frames`, which can be negative.
    pub(super) fn widen(&mut self, index: usize, frames: i64) {
        let hole = &mut self.holes[index];
        hole.frames.end += frames;
        for mark in &mut self.marks[hole.mark..] {
            mark.frame += frames;
        }
        for later in &mut self.holes[index + 1..] {
            later.frames = later.frames.start + frames..later.frames.end + frames;
        }
        self.end += frames;
        if let Some(link) = self.links.last_mut() {
            link.frames.end = self.end;
        }
    }
}

/// How decoding went for the packets that the scan decoded.
#[derive(Default)]
struct Trial {
    samples: Vec<f32>,
    decoded: u64,
    failed: u64,
}

impl Trial {
    /// The frames in the packet, unless it fails.
    fn decode(&mut self, decoder: &mut Decoder, packet: &Packet) -> Option<i64> {
        if !decoder.decode(packet, &mut self.samples) {
            self.failed += 1;
            return None;
        }
        self.decoded += 1;
        Some((self.samples.len() / decoder.format.channels) as i64)
    }

    /// Failures are damage only if they are few.
    fn judge(&self, path: &Path, codec: &AudioCodecParameters) -> Result<()> {
        if self.failed > self.decoded {
            let cause = format!("it is damaged, or there is no built-in decoder for {}", decoder::name(codec));
            return Err(Error::unsupported(path, cause));
        }
        Ok(())
    }
}

/// A time stamp of the demuxer's track. The limit keeps sums of damaged stamps from overflowing.
pub(super) fn stamp_in_frames(demuxer: &Demuxer, stamp: Timestamp, format: Format) -> i64 {
    let frames_a_tick = demuxer
        .track
        .time_base
        .map_or(1.0, |base| f64::from(format.rate) * f64::from(base.numer.get()) / f64::from(base.denom.get()));
    (stamp.get() as f64 * frames_a_tick).round().clamp(-1e15, 1e15) as i64
}
