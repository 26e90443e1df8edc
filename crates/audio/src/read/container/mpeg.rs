//! Damage in MP3 and ADTS files. They have no time stamps, so the only trace of it is bytes that the demuxer skipped.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::read::bytes::Bytes;

/// An ADTS header, which the demuxer strips, has up to this many bytes.
const HEADER_BYTES: usize = 9;
/// What lies between the frames of files that were joined end to end.
const JOINTS: [&[u8]; 5] = [b"ID3", b"TAG", b"Xing", b"Info", b"VBRI"];

/// Follows the demuxer's packets through the file.
pub struct Follower {
    bytes: Bytes,
    reader: BufReader<Bytes>,
    /// The end of the latest packet.
    offset: u64,
    /// The latest packet, after the `header_bytes` that the demuxer stripped.
    ahead: Vec<u8>,
    header_bytes: usize,
    packets: u64,
    packet_bytes: u64,
    skipped_bytes: u64,
}

impl Follower {
    pub fn new(bytes: &Bytes) -> Self {
        let reader = BufReader::with_capacity(1 << 16, bytes.clone());
        Self {
            bytes: bytes.clone(),
            reader,
            offset: 0,
            ahead: Vec::new(),
            header_bytes: 0,
            packets: 0,
            packet_bytes: 0,
            skipped_bytes: 0,
        }
    }

    /// The number of packets that seem to be missing before this one, going by the mean size of those so far.
    pub fn lost_before(&mut self, packet: &[u8]) -> io::Result<u64> {
        self.header_bytes = 0;
        if packet.is_empty() {
            return Ok(0);
        }
        self.ahead.clear();
        (&mut self.reader).take((HEADER_BYTES + packet.len()) as u64).read_to_end(&mut self.ahead)?;
        if let Some(header) = self.ahead.windows(packet.len()).position(|bytes| bytes == packet) {
            self.header_bytes = header;
            let size = header + packet.len();
            self.reader.seek_relative(size as i64 - self.ahead.len() as i64)?;
            self.offset += size as u64;
            self.packets += 1;
            self.packet_bytes += size as u64;
            return Ok(0);
        }

        let start = self.bytes.find(packet, self.offset..self.bytes.len())?.unwrap_or(self.offset);
        let skipped = start - self.offset;
        let opening = self.bytes.at(self.offset, skipped.min(48) as usize)?;
        self.offset = start + packet.len() as u64;
        self.reader.seek(SeekFrom::Start(self.offset))?;
        let is_joint = JOINTS.iter().any(|joint| opening.windows(joint.len()).any(|bytes| bytes == *joint));
        if is_joint || self.packets == 0 {
            return Ok(0);
        }
        self.skipped_bytes += skipped;
        Ok((skipped as f64 * self.packets as f64 / self.packet_bytes as f64).round() as u64)
    }

    /// The header that was stripped from the latest packet. It is not known just after damage.
    pub fn header(&self) -> &[u8] {
        &self.ahead[..self.header_bytes]
    }

    /// Whether the packets are chance likenesses in a file of another kind: real ones follow each other closely.
    pub fn is_chance(&self) -> bool {
        self.packet_bytes <= self.skipped_bytes
    }
}

/// The version, layer, sample rate and mono flag in the header of an MP3 frame. They hold for a whole recording.
pub fn signature(frame: &[u8]) -> Option<[u8; 3]> {
    let header = frame.first_chunk::<4>()?;
    Some([header[1] & 0x1e, header[2] & 0x0c, u8::from(header[3] >> 6 == 3)])
}
