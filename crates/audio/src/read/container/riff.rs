//! Where the sound lies in a WAV, RF64 or Wave64 file, whatever its header says.

use std::io;
use std::path::Path;

use separate_base::{Error, Result};
use waveadapter::header::FmtChunk;
use waveadapter::metadata::Bext;

use super::tags;
use crate::read::bytes::{Bytes, little_endian};

/// What SoX, LAME, arecord and ffmpeg write for the size when they cannot come back to it.
const PLACEHOLDERS: [u64; 6] =
    [0x7fff_f000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, i64::MAX as u64 - 24, u64::MAX - 24];
/// Chunks that often follow the sound, and are believed even if the file ends within them.
const TRAILERS: [&[u8]; 8] = [b"LIST", b"id3 ", b"ID3 ", b"cue ", b"iXML", b"bext", b"JUNK", b"_PMX"];
/// Recorders fill up their last sector with zeros.
const MOST_PADDING: u64 = 4096;

pub struct Wave {
    pub fmt: FmtChunk,
    pub time_reference: Option<u64>,
    /// Where the sound starts.
    pub offset: u64,
    /// The bytes of sound that there are.
    pub size: u64,
    /// The bytes of sound that the header counts, unless it makes no claim.
    pub declared: Option<u64>,
    /// The bytes of a second file that follows this one.
    pub joined: u64,
}

impl Wave {
    /// `None` for a file of another kind.
    pub fn read(path: &Path, bytes: &Bytes) -> Result<Option<Self>> {
        let start = bytes.at(0, 28).map_err(Error::io(path))?;
        let mut wave = if start.get(8..12) == Some(b"WAVE") {
            Self::from_riff(path, bytes)?
        } else if start.starts_with(b"riff") && start.ends_with(b"wave") {
            let wave = Self::from_wave64(bytes).map_err(Error::io(path))?;
            wave.ok_or_else(|| Error::malformed(path, "damaged Wave64 header"))?
        } else {
            return Ok(None);
        };
        wave.measure(bytes, start.starts_with(b"riff")).map_err(Error::io(path))?;
        Ok(Some(wave))
    }

    fn new(fmt: FmtChunk, bext: Option<Bext>, offset: u64, size: u64) -> Self {
        let declared = Some(size).filter(|size| !PLACEHOLDERS.contains(size));
        Self { fmt, time_reference: bext.map(|bext| bext.time_reference), offset, size, declared, joined: 0 }
    }

    fn from_riff(path: &Path, bytes: &Bytes) -> Result<Self> {
        let header = waveadapter::header::read_wav_header(bytes.clone())
            .map_err(|error| Error::malformed(path, format!("damaged WAV header ({error})")))?;
        let bext = header.chunks().find_map(Bext::from_chunk);
        Ok(Self::new(header.fmt, bext, header.data_offset, header.data_length))
    }

    /// A Wave64 chunk has a 16-byte id that starts like WAV's, and a 64-bit size that includes these 24 bytes.
    fn from_wave64(bytes: &Bytes) -> io::Result<Option<Self>> {
        let (mut fmt, mut bext) = (None, None);
        let mut offset = 40;
        loop {
            let header = bytes.at(offset, 24)?;
            let Some(size) = little_endian(&header, 16..24) else { return Ok(None) };
            let size = size.saturating_sub(24);
            let body = || bytes.at(offset + 24, size.min(1024) as usize);
            match &header[..4] {
                b"fmt " => fmt = FmtChunk::from_bytes(&body()?),
                b"bext" => bext = Bext::from_bytes(&body()?),
                b"data" => return Ok(fmt.map(|fmt| Self::new(fmt, bext, offset + 24, size))),
                _ => {}
            }
            offset += 24 + size.min(bytes.len()).next_multiple_of(8);
        }
    }

    /// Replaces the size in the header with the true one.
    fn measure(&mut self, bytes: &Bytes, is_wave64: bool) -> io::Result<()> {
        let end = tags::end_of_sound(bytes)?.max(self.offset);
        let present = end - self.offset;
        // A 32-bit size wraps round at 4 GiB, in programs that go on writing.
        while self.size <= bytes.len().saturating_sub(self.offset) {
            let after = self.offset + self.size;
            if bytes.at(after.next_multiple_of(2), 4)? == b"RIFF" {
                self.joined = bytes.len() - after;
                return Ok(());
            }
            let padded = after.next_multiple_of(if is_wave64 { 8 } else { 2 });
            let ends_here = padded >= end
                || starts_chunk(bytes, padded, is_wave64)?
                || starts_chunk(bytes, after, is_wave64)?
                || (self.size > 0 && is_padding(bytes, after, end)?);
            if ends_here {
                return Ok(());
            }
            self.size += 1 << 32;
        }
        self.size = present;
        Ok(())
    }
}

fn starts_chunk(bytes: &Bytes, offset: u64, is_wave64: bool) -> io::Result<bool> {
    let header = bytes.at(offset, 24)?;
    let room = bytes.len().saturating_sub(offset);
    if is_wave64 {
        return Ok(little_endian(&header, 16..24).is_some_and(|size| (24..=room).contains(&size)));
    }
    let Some(size) = little_endian(&header, 4..8) else { return Ok(false) };
    let id = &header[..4];
    if TRAILERS.contains(&id) || id.starts_with(b"ID3") {
        return Ok(true);
    }
    // Sound can spell four letters, but hardly ever a size that leads to the end or to four more.
    let is_id = |id: &[u8]| id.iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
    let next = bytes.at(offset + 8 + size.next_multiple_of(2), 4)?;
    Ok(is_id(id) && 8 + size <= room && (next.len() < 4 || is_id(&next)))
}

/// Whether what lies between `offset` and `end` is too little for a chunk, or is a few zeros.
fn is_padding(bytes: &Bytes, offset: u64, end: u64) -> io::Result<bool> {
    let count = end - offset;
    Ok(count < 8 || (count <= MOST_PADDING && bytes.at(offset, count as usize)?.iter().all(|byte| *byte == 0)))
}
