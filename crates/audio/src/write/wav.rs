//! A WAV file that is being written. It becomes RF64 (EBU Tech 3306) if it outgrows 32-bit sizes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use separate_base::output;
use waveadapter::metadata::Bext;

use crate::{Encoding, Format, Metadata};

/// The bytes of sound that a plain header can count, with room to spare for the header itself.
const MOST_PLAIN_BYTES: u64 = u32::MAX as u64 - 1024;
/// The chunk in which RF64 keeps its 64-bit sizes, with its id and its own size.
const DS64_BYTES: usize = 36;
const BUFFER_BYTES: usize = 1 << 16;
const PCM: u16 = 1;
const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;
/// What follows the format's code in the GUID of an extensible header.
const GUID_END: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];

pub(super) struct WavFile {
    file: File,
    format: Format,
    metadata: Metadata,
    /// Whether the header has a chunk that can become `ds64`.
    has_room: bool,
    most_plain_bytes: u64,
    buffer: Vec<u8>,
    /// The bytes of sound in the file, and how many there were at the last checkpoint.
    written: u64,
    remembered: u64,
}

impl WavFile {
    /// A `live` file has room for RF64's sizes from the start, so that its sound is never moved.
    pub(super) fn new(file: File, format: Format, metadata: Metadata, live: bool) -> io::Result<Self> {
        let mut wav = Self {
            file,
            format,
            metadata,
            has_room: live,
            most_plain_bytes: MOST_PLAIN_BYTES,
            buffer: Vec::new(),
            written: 0,
            remembered: 0,
        };
        wav.write_header(0)?;
        Ok(wav)
    }

    pub(super) fn write(&mut self, exact: &[f32], rounded: &[i32]) -> io::Result<()> {
        let buffer = &mut self.buffer;
        match self.format.encoding {
            Encoding::Float => buffer.extend(exact.iter().flat_map(|sample| sample.to_le_bytes())),
            Encoding::Int8 => buffer.extend(rounded.iter().map(|sample| (sample + 128) as u8)),
            Encoding::Int16 => buffer.extend(rounded.iter().flat_map(|sample| (*sample as i16).to_le_bytes())),
            Encoding::Int24 => rounded.iter().for_each(|sample| buffer.extend(&sample.to_le_bytes()[..3])),
            Encoding::Int32 => buffer.extend(rounded.iter().flat_map(|sample| sample.to_le_bytes())),
        }
        if self.buffer.len() >= BUFFER_BYTES { self.empty_buffer() } else { Ok(()) }
    }

    /// Makes the file playable as it stands.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.empty_buffer()?;
        self.write_header(0)
    }

    pub(super) fn remember_length(&mut self) {
        self.remembered = self.written;
    }

    pub(super) fn roll_back(&mut self) -> io::Result<()> {
        self.written = self.remembered;
        self.file.set_len(self.header(0).len() as u64 + self.written)?;
        self.write_header(0)
    }

    pub(super) fn complete(&mut self) -> io::Result<()> {
        self.empty_buffer()?;
        // A chunk of odd size is followed by a byte that its size does not count.
        let padding = self.written % 2;
        self.file.write_all(&[0][..padding as usize])?;
        self.write_header(padding)?;
        output::sync(&self.file)
    }

    /// Moves the sound that has been written, from its end backwards, to make room for a `ds64` chunk.
    fn make_room_for_rf64(&mut self) -> io::Result<()> {
        let start = self.header(0).len() as u64;
        let mut end = start + self.written;
        let mut block = Vec::new();
        while end > start {
            block.resize((end - start).min(1 << 20) as usize, 0);
            end -= block.len() as u64;
            self.file.seek(SeekFrom::Start(end))?;
            self.file.read_exact(&mut block)?;
            self.file.seek(SeekFrom::Start(end + DS64_BYTES as u64))?;
            self.file.write_all(&block)?;
        }
        self.has_room = true;
        self.write_header(0)
    }

    fn empty_buffer(&mut self) -> io::Result<()> {
        if !self.has_room && self.written + self.buffer.len() as u64 > self.most_plain_bytes {
            self.make_room_for_rf64()?;
        }
        self.file.write_all(&self.buffer)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    /// Leaves the file's position at the end of the sound.
    fn write_header(&mut self, padding: u64) -> io::Result<()> {
        let header = self.header(padding);
        self.file.rewind()?;
        self.file.write_all(&header)?;
        self.file.seek(SeekFrom::Start(header.len() as u64 + self.written)).map(drop)
    }

    fn header(&self, padding: u64) -> Vec<u8> {
        let mut chunks = chunk(b"fmt ", &self.describe_format());
        if let Some(time_reference) = self.metadata.time_reference {
            chunks.extend(chunk(b"bext", &Bext { time_reference, ..Bext::new() }.to_bytes()));
        }
        let room = if self.has_room { DS64_BYTES } else { 0 };
        let riff_size = (4 + room + chunks.len() + 8) as u64 + self.written + padding;
        let is_rf64 = self.written > self.most_plain_bytes;
        let narrow = |size: u64| if is_rf64 { u32::MAX } else { size as u32 }.to_le_bytes();

        let mut header = Vec::from(if is_rf64 { b"RF64" } else { b"RIFF" });
        header.extend(narrow(riff_size));
        header.extend(b"WAVE");
        if is_rf64 {
            let frames = self.written / u64::from(self.frame_bytes());
            let mut sizes = [riff_size, self.written, frames].map(u64::to_le_bytes).concat();
            // No other chunk needs a 64-bit size.
            sizes.extend(0_u32.to_le_bytes());
            header.extend(chunk(b"ds64", &sizes));
        } else if self.has_room {
            header.extend(chunk(b"JUNK", &[0; DS64_BYTES - 8]));
        }
        header.extend(chunks);
        header.extend(b"data");
        header.extend(narrow(self.written));
        header
    }

    /// The body of the `fmt ` chunk.
    fn describe_format(&self) -> Vec<u8> {
        let Format { rate, channels, encoding } = self.format;
        let code = if encoding == Encoding::Float { FLOAT } else { PCM };
        let is_extensible = channels > 2 || encoding.bits() > 16;
        let mut body = Vec::new();
        body.extend(if is_extensible { EXTENSIBLE } else { code }.to_le_bytes());
        body.extend((channels as u16).to_le_bytes());
        body.extend(rate.to_le_bytes());
        body.extend((rate * u32::from(self.frame_bytes())).to_le_bytes());
        body.extend(self.frame_bytes().to_le_bytes());
        body.extend(encoding.bits().to_le_bytes());
        if is_extensible {
            // The number of bytes that follow.
            body.extend(22_u16.to_le_bytes());
            body.extend(encoding.bits().to_le_bytes());
            body.extend(self.metadata.speakers(self.format).to_le_bytes());
            body.extend(code.to_le_bytes());
            body.extend(GUID_END);
        }
        body
    }

    fn frame_bytes(&self) -> u16 {
        self.format.channels as u16 * (self.format.encoding.bits() / 8)
    }
}

fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    #[test]
    fn a_file_that_outgrows_its_header_becomes_rf64_with_every_sample() {
        let samples: Vec<f32> = (0..700_000).map(|index| index as f32 / 1e6).collect();
        let metadata = Metadata { time_reference: Some(5 << 32), channel_mask: Some(3) };
        for live in [false, true] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut wav =
                WavFile::new(file.reopen().unwrap(), Format::new(48_000, 2).unwrap(), metadata, live).unwrap();
            wav.most_plain_bytes = 2_500_000;
            samples.chunks(1000).for_each(|block| wav.write(block, &[]).unwrap());
            wav.complete().unwrap();

            assert!(std::fs::read(file.path()).unwrap().starts_with(b"RF64\xff\xff\xff\xffWAVEds64"));
            let (mut reader, mut read) = (Reader::open(file.path()).unwrap(), Vec::new());
            reader.read(usize::MAX, &mut read).unwrap();
            assert!(read == samples && reader.notices().is_empty() && reader.metadata() == metadata);
        }
    }
}
