//! The packets of one audio track, in order, past any damage.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use separate_base::{Error, Result};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error as Failure;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatId, FormatReader, SeekMode, SeekTo, Track, well_known as formats};
use symphonia::core::io::{MediaSourceStream, ReadBytes};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::bytes::Bytes;
use super::container::{AudioTrack, matroska, mp4, mpeg};
use super::trust::{self, CHANGED_PACKETS, format_changes};

pub(super) const UNKNOWN_FORMAT: &str = "damaged, or not audio in a known format";
/// Failures in a row after which the rest of a file is given up.
const MOST_FAILURES: u32 = 10_000;

/// A track in a file: all that is needed to start a demuxer.
#[derive(Clone)]
pub(super) struct TrackBytes {
    pub bytes: Bytes,
    pub choice: Choice,
    /// For a Matroska file.
    pub head: Option<matroska::Head>,
    /// For an MP4 file.
    pub fragments: Arc<[mp4::Fragment]>,
}

#[derive(Clone)]
pub(super) enum Choice {
    /// One that the container's header lists.
    Listed(AudioTrack),
    /// An index among those that the demuxer finds. Each link of a chained Ogg file has new ids.
    Found(usize),
}

pub(super) struct Demuxer {
    reader: Box<dyn FormatReader>,
    source: TrackBytes,
    pub container: FormatId,
    pub track: Track,
    pub codec: AudioCodecParameters,
    /// The number of the next packet, counting from 0.
    pub next_number: u64,
    /// Which link of a chained Ogg file the latest packet is from.
    pub link: usize,
    /// Set whenever damage is skipped.
    pub skipped_damage: bool,
    /// Whether the file ended where it should not have.
    pub broke_off: bool,
    /// The time stamp of each track's first packet.
    pub first_stamps: HashMap<u32, Timestamp>,
    /// What all frames of an MP3 file have in common.
    signature: Option<[u8; 3]>,
    /// The cluster at which a Matroska file was last taken up again, after damage or a jump.
    resumed_at: Option<u64>,
}

impl Demuxer {
    pub(super) fn open(path: &Path, source: &TrackBytes) -> Result<Self> {
        let reader = match (probe(source.bytes.clone()), &source.head) {
            // A Matroska file that was cut off points to an index that it lacks.
            (Err(_), Some(_)) => probe(source.bytes.stream_without(0..0)),
            (reader, _) => reader,
        };
        let reader = reader.map_err(|failure| match failure {
            Failure::IoError(error) if is_system_error(&error) => Error::io(path)(error),
            _ => source.refusal(path),
        })?;
        let (track, codec) = source.find_track(&*reader).ok_or_else(|| source.refusal(path))?;
        Ok(Self {
            container: reader.format_info().format,
            reader,
            source: source.clone(),
            track,
            codec,
            next_number: 0,
            link: 0,
            skipped_damage: false,
            broke_off: false,
            first_stamps: HashMap::new(),
            signature: None,
            resumed_at: None,
        })
    }

    pub(super) fn reader(&mut self) -> &mut dyn FormatReader {
        &mut *self.reader
    }

    /// The next packet. A recording that was cut off keeps what it has.
    pub(super) fn next(&mut self, path: &Path) -> Result<Option<Packet>> {
        let (mut failures, mut unlike_frames) = (0, 0);
        while failures < MOST_FAILURES {
            match self.reader.next_packet() {
                Ok(None) => return Ok(None),
                Ok(Some(packet)) => {
                    if self.source.head.is_some() {
                        self.first_stamps.entry(packet.track_id).or_insert(packet.pts);
                    }
                    if packet.track_id != self.track.id {
                        continue;
                    }
                    if self.is_like_the_first(&packet) {
                        self.next_number += 1;
                        return Ok(Some(packet));
                    }
                    unlike_frames += 1;
                    if unlike_frames == CHANGED_PACKETS {
                        return Err(format_changes(path));
                    }
                }
                Err(Failure::ResetRequired) => {
                    let found = self.source.find_track(&*self.reader);
                    (self.track, self.codec) = found.ok_or_else(|| format_changes(path))?;
                    self.link += 1;
                }
                Err(Failure::IoError(error)) if is_system_error(&error) => return Err(Error::io(path)(error)),
                Err(Failure::IoError(_)) if self.source.head.is_none() => break,
                Err(_) => {
                    failures += 1;
                    self.skipped_damage = true;
                    if !self.resume() {
                        break;
                    }
                }
            }
        }
        // A Matroska file that was taken up again is shorter than its header says, and so seems to break off.
        self.broke_off = self.resumed_at.is_none();
        Ok(None)
    }

    /// Goes to the packet with this stamp and number by the container's index, and returns it.
    ///
    /// After `None` the demuxer is at an unknown place, and of no more use.
    pub(super) fn jump(&mut self, path: &Path, earlier: Timestamp, stamp: Timestamp, number: u64) -> Option<Packet> {
        if let Some(head) = &self.source.head {
            let index = head.clusters.partition_point(|cluster| cluster.stamp <= earlier.get()).checked_sub(1)?;
            self.start_at_cluster(head.first_cluster, head.clusters[index].offset).then_some(())?;
        } else {
            self.reader.seek(SeekMode::Accurate, SeekTo::Timestamp { ts: earlier, track_id: self.track.id }).ok()?;
        }
        loop {
            let packet = self.next(path).ok()??;
            if packet.pts >= stamp {
                self.next_number = number + 1;
                return (packet.pts == stamp).then_some(packet);
            }
        }
    }

    fn is_like_the_first(&mut self, packet: &Packet) -> bool {
        if self.container != formats::FORMAT_ID_MP3 {
            return true;
        }
        let signature = mpeg::signature(&packet.data);
        self.signature = self.signature.or(signature);
        signature == self.signature
    }

    /// Gets past damage, and returns whether there may be more packets. Only Matroska's demuxer needs help with that.
    fn resume(&mut self) -> bool {
        let Some(head) = &self.source.head else { return true };
        // The old demuxer gives up its position only when it is used up, so a spare one takes its place.
        let Ok(spare) = probe(self.source.bytes.stream_without(0..0)) else { return false };
        let position = std::mem::replace(&mut self.reader, spare).into_inner().pos();
        let last_start = self.resumed_at.unwrap_or(head.first_cluster);
        let failed_at = position.saturating_add(last_start - head.first_cluster).max(last_start + 1);
        let next = head.clusters.get(head.clusters.partition_point(|cluster| cluster.offset < failed_at));
        let Some(offset) = next.map(|cluster| cluster.offset) else { return false };
        self.start_at_cluster(head.first_cluster, offset)
    }

    /// Starts a Matroska demuxer that sees none of the clusters before the one at `offset`. Returns false if it fails.
    fn start_at_cluster(&mut self, first_cluster: u64, offset: u64) -> bool {
        let Ok(reader) = probe(self.source.bytes.stream_without(first_cluster..offset)) else { return false };
        self.reader = reader;
        self.resumed_at = Some(offset);
        true
    }
}

impl TrackBytes {
    pub(super) fn new(bytes: Bytes, choice: Choice) -> Self {
        Self { bytes, choice, head: None, fragments: Arc::default() }
    }

    fn find_track(&self, reader: &dyn FormatReader) -> Option<(Track, AudioCodecParameters)> {
        let track = match &self.choice {
            Choice::Listed(listed) => reader.tracks().iter().find(|track| track.id == listed.id)?,
            Choice::Found(index) => *audio_tracks(reader).get(*index)?,
        };
        Some((track.clone(), track.codec_params.as_ref()?.audio()?.clone()))
    }

    /// The error for a track that cannot be demuxed.
    fn refusal(&self, path: &Path) -> Error {
        match &self.choice {
            Choice::Listed(track) => {
                let codec = trust::track_codec(&track.codec);
                Error::unsupported(path, format!("its sound ({codec}) is damaged, or has no built-in decoder"))
            }
            Choice::Found(_) => Error::malformed(path, UNKNOWN_FORMAT),
        }
    }
}

pub(super) fn audio_tracks(reader: &dyn FormatReader) -> Vec<&Track> {
    let is_audio = |track: &&Track| track.codec_params.as_ref().is_some_and(|codec| codec.is_audio());
    reader.tracks().iter().filter(is_audio).collect()
}

fn probe(bytes: Bytes) -> std::result::Result<Box<dyn FormatReader>, Failure> {
    let stream = MediaSourceStream::new(Box::new(bytes), Default::default());
    symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default())
}

/// Symphonia also reports the end of the file, and some damage, as I/O errors.
fn is_system_error(error: &io::Error) -> bool {
    error.raw_os_error().is_some()
}
