//! The tracks, clusters and end padding of a Matroska or WebM file (RFC 9559).

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::AudioTrack;
use crate::read::bytes::{Bytes, big_endian};

pub const MAGIC: &[u8] = b"\x1a\x45\xdf\xa3";
const SEGMENT: u64 = 0x1853_8067;
const TRACKS: u64 = 0x1654_ae6b;
const CLUSTER: u64 = 0x1f43_b675;
const TIMESTAMP: u64 = 0xe7;
const TRACK_NUMBER: u64 = 0xd7;
const TRACK_TYPE: u64 = 0x83;
const FLAG_DEFAULT: u64 = 0x88;
const CODEC_ID: u64 = 0x86;
const DISCARD_PADDING: u64 = 0x75a2;
const VIDEO: u64 = 1;
const AUDIO: u64 = 2;
/// How far from the end of the file the last packet is looked for.
const TAIL_BYTES: u64 = 4 << 20;

/// The tracks of a file, and where its clusters of packets lie.
#[derive(Clone, Default)]
pub struct Head {
    pub audio: Vec<AudioTrack>,
    /// The ids of the tracks of picture.
    pub pictures: Vec<u32>,
    pub first_cluster: u64,
    /// Every cluster, in order. The file's own index can be missing, and Symphonia misplaces packets when it uses it.
    pub clusters: Arc<[Cluster]>,
}

pub struct Cluster {
    pub offset: u64,
    pub stamp: i64,
}

struct Element {
    id: u64,
    body: Range<u64>,
}

impl Head {
    pub fn read(bytes: &Bytes) -> io::Result<Self> {
        let mut head = Self::default();
        let mut offset = 0;
        while let Some(element) = element_at(bytes, offset)? {
            match element.id {
                CLUSTER => break,
                SEGMENT => offset = element.body.start,
                TRACKS => {
                    for entry in children(bytes, &element.body)? {
                        head.add_track(bytes, &entry)?;
                    }
                    offset = element.body.end;
                }
                _ => offset = element.body.end,
            }
        }
        head.first_cluster = offset;
        head.clusters = find_clusters(bytes, offset)?.into();
        Ok(head)
    }

    fn add_track(&mut self, bytes: &Bytes, entry: &Element) -> io::Result<()> {
        // A track is a default unless it says otherwise, which Symphonia has the other way round.
        let mut track = AudioTrack { id: 0, default: true, codec: String::new() };
        let mut kind = 0;
        for field in children(bytes, &entry.body)? {
            match field.id {
                TRACK_NUMBER => track.id = number(bytes, &field)? as u32,
                TRACK_TYPE => kind = number(bytes, &field)?,
                FLAG_DEFAULT => track.default = number(bytes, &field)? == 1,
                CODEC_ID => track.codec = value(bytes, &field, 32)?.escape_ascii().to_string(),
                _ => {}
            }
        }
        match kind {
            VIDEO => self.pictures.push(track.id),
            AUDIO => self.audio.push(track),
            _ => {}
        }
        Ok(())
    }
}

/// Steps from cluster to cluster by their sizes, and searches where a size is unknown or the file is damaged.
fn find_clusters(bytes: &Bytes, mut from: u64) -> io::Result<Vec<Cluster>> {
    let id = &CLUSTER.to_be_bytes()[4..];
    let mut clusters = Vec::new();
    while let Some(offset) = bytes.find(id, from..bytes.len())? {
        from = offset + 1;
        let Some(cluster) = element_at(bytes, offset)? else { continue };
        // The time stamp comes first, or after a checksum.
        let opening = children(bytes, &(cluster.body.start..cluster.body.start + 8))?;
        let Some(field) = opening.iter().find(|field| field.id == TIMESTAMP) else { continue };
        clusters.push(Cluster { offset, stamp: number(bytes, field)? as i64 });
        if bytes.at(cluster.body.end, id.len())? == id {
            from = cluster.body.end;
        }
    }
    Ok(clusters)
}

/// The seconds of padding at the end of a track's last packet. They are stated just after it.
pub fn end_padding(bytes: &Bytes, last_packet: &[u8]) -> io::Result<f64> {
    let start = bytes.len().saturating_sub(TAIL_BYTES);
    let tail = bytes.at(start, TAIL_BYTES as usize)?;
    let Some(index) = tail.windows(last_packet.len().max(1)).rposition(|bytes| bytes == last_packet) else {
        return Ok(0.0);
    };
    let after = start + (index + last_packet.len()) as u64;
    let Some(field) = children(bytes, &(after..after + 32))?.into_iter().find(|field| field.id == DISCARD_PADDING)
    else {
        return Ok(0.0);
    };
    // A negative padding, which is at the start, reads as a huge one.
    let nanoseconds = number(bytes, &field)?;
    Ok(if nanoseconds < 1_000_000_000 { nanoseconds as f64 * 1e-9 } else { 0.0 })
}

fn value(bytes: &Bytes, element: &Element, most: u64) -> io::Result<Vec<u8>> {
    bytes.at(element.body.start, element.body.end.saturating_sub(element.body.start).min(most) as usize)
}

fn number(bytes: &Bytes, element: &Element) -> io::Result<u64> {
    let value = value(bytes, element, 8)?;
    Ok(big_endian(&value, 0..value.len()).unwrap_or(0))
}

fn children(bytes: &Bytes, within: &Range<u64>) -> io::Result<Vec<Element>> {
    let mut elements = Vec::new();
    let mut offset = within.start;
    while offset < within.end {
        let Some(element) = element_at(bytes, offset)? else { break };
        offset = element.body.end;
        elements.push(element);
    }
    Ok(elements)
}

/// An id and a size. The leading zeros of each say how many more bytes it takes.
fn element_at(bytes: &Bytes, offset: u64) -> io::Result<Option<Element>> {
    let header = bytes.at(offset, 12)?;
    let width = |at: usize| header.get(at).filter(|byte| **byte != 0).map(|byte| byte.leading_zeros() as usize + 1);
    let parse = || {
        let id_end = width(0)?;
        let size_width = width(id_end)?;
        let size = big_endian(&header, id_end..id_end + size_width)? ^ (1 << (7 * size_width));
        let start = offset + (id_end + size_width) as u64;
        Some(Element { id: big_endian(&header, 0..id_end)?, body: start..bytes.len().min(start + size) })
    };
    Ok(parse())
}
