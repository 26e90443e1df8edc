//! Which stored frames are the recording, and where they lie on its time line.

use std::ops::Range;
use std::path::Path;

use separate_base::{Error, Progress, Result, Span};
use symphonia::core::codecs::audio::well_known as codecs;
use symphonia::core::formats::well_known as formats;

use super::container::tags::Tags;
use super::container::{matroska, mp4};
use super::demuxer::{Demuxer, TrackBytes};
use super::notice::Notice;
use super::scan::{Link, Mark, ROUNDING_SECONDS, Scan, stamp_in_frames};
use super::{picture, trust};
use crate::{Format, Metadata};

/// The frames by which an MP3 decoder lags, which iTunes does not count in the encoder's delay.
const MP3_DECODER_DELAY: i64 = 529;
/// No encoder pads by more frames than this.
const MOST_PADDING: i64 = 4608;
/// The speakers of a FLAC file of 1 to 8 channels that names none, as its own tools take them.
const FLAC_MASKS: [u32; 8] = [0x4, 0x3, 0x7, 0x33, 0x607, 0x60f, 0x70f, 0x63f];

/// A part of the time line.
pub(super) struct Piece {
    pub frames: Range<u64>,
    /// The stored frame that it starts with. `None` is a pause.
    pub from: Option<i64>,
}

pub(super) struct Layout {
    pub format: Format,
    pub metadata: Metadata,
    /// In order, each starting where the one before it ends.
    pub pieces: Vec<Piece>,
    pub marks: Vec<Mark>,
    pub indexable: bool,
    /// The stored frames that the scan found damaged.
    pub damaged: Vec<Range<i64>>,
    /// The frames that are still to be cut from the start, while pieces are added.
    to_cut: i64,
}

impl Layout {
    /// Runs through the track with a demuxer that is at its start. `timing` is that of an MP4 file.
    pub(super) fn survey(
        path: &Path,
        source: &TrackBytes,
        mut demuxer: Demuxer,
        timing: &mp4::Timing,
        notices: &mut Vec<Notice>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let tags = Tags::take(demuxer.reader());
        let mut scan = Scan::run(path, source, &mut demuxer, progress)?;
        let by_camera = timing.timecode.map(|timecode| picture::time_reference(timecode, timing.late, scan.format));
        let usual_mask = FLAC_MASKS.get(scan.format.channels - 1).copied();
        if demuxer.container == formats::FORMAT_ID_MP3 {
            size_damage_by_header(&mut scan, &demuxer);
        }
        let mut layout = Self {
            format: scan.format,
            metadata: Metadata {
                time_reference: by_camera.or(tags.time_reference()),
                channel_mask: tags.channel_mask().or(usual_mask),
            },
            pieces: Vec::new(),
            marks: std::mem::take(&mut scan.marks),
            indexable: scan.indexable,
            damaged: Vec::new(),
            to_cut: 0,
        };
        for link in &scan.links {
            match (&source.head, demuxer.container) {
                (Some(head), _) => {
                    let last = scan.last_packet.as_ref().map_or(&[][..], |packet| &packet.data);
                    let padding = matroska::end_padding(&source.bytes, last).map_err(Error::io(path))?;
                    layout.add_matroska(link, scan.first_length, padding, head, &demuxer, notices);
                }
                (_, formats::FORMAT_ID_ISOMP4) => {
                    layout.start_late(timing.late, notices);
                    layout.add_mp4(link, &timing.edits, tags.gapless());
                }
                (_, formats::FORMAT_ID_OGG) => {
                    layout.add(link.frames.start + link.delay.max(-link.first_stamp)..link.frames.end - link.padding);
                }
                _ => layout.add_plain(link, &demuxer, tags.gapless()),
            }
        }

        let mut gaps = Vec::new();
        let mut stored: i64 = scan.links.last().map_or(0, |link| link.frames.end);
        for hole in scan.holes {
            stored -= hole.frames.end - hole.frames.start;
            if hole.damaged { layout.damaged.push(hole.frames) } else { gaps.push(hole.frames) }
        }
        picture::check_added(path, layout.format.seconds(layout.frames().saturating_sub(stored.max(0) as u64)))?;
        // An MP4 file in fragments delays its sound by a gap after the first packet, which holds none yet.
        gaps.retain(|gap| gap.start > scan.first_length);
        let gaps = layout.spans(&gaps);
        if !gaps.is_empty() {
            notices.push(Notice::Gaps(gaps));
        }
        let shortfall = layout.shortfall(&mut demuxer);
        if demuxer.container == formats::FORMAT_ID_FLAC && (shortfall.is_some() || !layout.damaged.is_empty()) {
            trust::check_single_flac(path, &source.bytes)?;
        }
        notices.extend(shortfall);
        Ok(layout)
    }

    pub(super) fn frames(&self) -> u64 {
        self.pieces.last().map_or(0, |piece| piece.frames.end)
    }

    /// The times at which these stored frames are heard.
    pub(super) fn spans(&self, stored: &[Range<i64>]) -> Vec<Span> {
        let mut spans = Vec::new();
        for piece in &self.pieces {
            let Some(from) = piece.from else { continue };
            let time = |frame: i64| {
                let heard = piece.frames.start.saturating_add_signed(frame - from);
                self.format.seconds(heard.clamp(piece.frames.start, piece.frames.end))
            };
            spans.extend(stored.iter().filter_map(|frames| Span::new(time(frames.start), time(frames.end)).ok()));
        }
        Span::merge(spans)
    }

    fn frame_at(&self, seconds: f64) -> i64 {
        self.format.frame_at(seconds.min(1e9)) as i64
    }

    fn add(&mut self, stored: Range<i64>) {
        self.push(Some(stored.start), stored.end - stored.start);
    }

    /// Opens the time line of sound that starts so many `seconds` after the picture.
    fn start_late(&mut self, seconds: f64, notices: &mut Vec<Notice>) {
        let lead = picture::lead(seconds, notices);
        self.push(None, self.frame_at(lead));
        self.to_cut = self.frame_at(-lead);
    }

    fn push(&mut self, from: Option<i64>, frames: i64) {
        let cut = self.to_cut.min(frames.max(0));
        let (from, frames) = (from.map(|from| from + cut), frames - cut);
        self.to_cut -= cut;
        if frames > 0 {
            let start = self.frames();
            self.pieces.push(Piece { frames: start..start + frames as u64, from });
        }
    }

    /// The declared length counts only if it is what the packets hold, less the padding. An MP3's can be a guess from
    /// its first frames, or cover only the first of several files that were joined.
    fn add_plain(&mut self, link: &Link, demuxer: &Demuxer, gapless: Option<Range<i64>>) {
        if let Some(kept) = gapless.filter(|_| demuxer.container == formats::FORMAT_ID_MP3 && link.delay == 0) {
            let end = kept.end.saturating_add(MP3_DECODER_DELAY);
            let is_padding = (0..=MOST_PADDING).contains(&(link.frames.end - end));
            return self.add(kept.start + MP3_DECODER_DELAY..if is_padding { end } else { link.frames.end });
        }
        let present = link.frames.end - link.delay;
        let padding = demuxer.track.padding.map_or(0, i64::from);
        let declared = demuxer.track.num_frames.and_then(|frames| i64::try_from(frames).ok());
        let length = declared.filter(|frames| (present - padding..=present).contains(frames)).unwrap_or(present);
        self.add(link.delay..link.delay + length);
    }

    fn add_mp4(&mut self, link: &Link, edits: &[mp4::Edit], gapless: Option<Range<i64>>) {
        // The encoder's delay is stated in the edit list, or else in a tag or the codec's own header.
        let edits_cut_delay = edits.iter().any(|edit| edit.from.is_some_and(|from| from > 0.0));
        let whole = if edits_cut_delay { 0..i64::MAX } else { gapless.unwrap_or(link.delay..i64::MAX) };
        let end = link.frames.end.min(whole.end);
        for edit in edits {
            let Some(from) = edit.from else {
                self.push(None, self.frame_at(edit.seconds));
                continue;
            };
            let until = if edit.seconds > 0.0 { whole.start + self.frame_at(from + edit.seconds) } else { end };
            self.add(whole.start + self.frame_at(from)..until.min(end));
        }
        if edits.is_empty() {
            self.add(whole.start..end);
        }
    }

    /// The time line starts with the first picture, or else the first sound, and never before the file's own zero.
    fn add_matroska(
        &mut self,
        link: &Link,
        first_length: i64,
        padding: f64,
        head: &matroska::Head,
        demuxer: &Demuxer,
        notices: &mut Vec<Notice>,
    ) {
        // The first packet of Vorbis holds no sound yet.
        let start = if demuxer.codec.codec == codecs::CODEC_ID_VORBIS { first_length } else { link.delay };
        let first_sound = link.first_stamp + start;
        let first_of = |id: &u32| Some(stamp_in_frames(demuxer, *demuxer.first_stamps.get(id)?, self.format));
        let others = head.audio.iter().map(|track| &track.id).filter(|id| **id != demuxer.track.id);
        let origin = head.pictures.iter().filter_map(first_of).min();
        let late = first_sound - origin.unwrap_or(others.filter_map(first_of).fold(first_sound, i64::min)).max(0);
        // Stamps are rounded. Early sound is often the encoder's delay, of one whole packet.
        let exact =
            [0, -first_length].into_iter().find(|exact| (late - exact).abs() <= self.frame_at(ROUNDING_SECONDS));
        self.start_late(exact.unwrap_or(late) as f64 / f64::from(self.format.rate), notices);
        self.add(start..link.frames.end - self.frame_at(padding));
    }

    /// A notice if the file holds less than it declares.
    fn shortfall(&self, demuxer: &mut Demuxer) -> Option<Notice> {
        let is_flac = demuxer.container == formats::FORMAT_ID_FLAC;
        let has_lame_header = demuxer.container == formats::FORMAT_ID_MP3 && demuxer.track.delay.is_some();
        if !(is_flac || has_lame_header || demuxer.broke_off) {
            return None;
        }
        let declared = match demuxer.track.num_frames {
            Some(frames) => self.format.seconds(frames),
            None => {
                let media = demuxer.reader().media_info();
                let base = media.time_base?;
                media.duration?.get() as f64 * f64::from(base.numer.get()) / f64::from(base.denom.get())
            }
        };
        let found = self.format.seconds(self.frames());
        let slack = if is_flac { 0.0 } else { 0.2 };
        (declared > found + slack).then_some(Notice::CutOff { declared, found })
    }
}

/// Damage in an MP3 file is sized by its bytes, which is rough at a variable bit rate. A LAME header gives the sum.
fn size_damage_by_header(scan: &mut Scan, demuxer: &Demuxer) {
    let track = &demuxer.track;
    let (Some(frames), Some(delay), Some(padding)) = (track.num_frames, track.delay, track.padding) else { return };
    let length = |index: &usize| scan.holes[*index].frames.end - scan.holes[*index].frames.start;
    let (Some(longest), Some(link)) = ((0..scan.holes.len()).max_by_key(length), scan.links.last()) else { return };
    let missing = frames as i64 + i64::from(delay) + i64::from(padding) - link.frames.end;
    // A larger difference has another cause: the file was cut off, or joined to another.
    if (-length(&longest)..=4 * length(&longest)).contains(&missing) {
        scan.widen(longest, missing);
    }
}
