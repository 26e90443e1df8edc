//! What Symphonia needs help with in the QuickTime files of cameras and editors.

use std::io;
use std::ops::Range;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known as codecs};

use super::atoms::{contents, descend};
use crate::read::bytes::{Bytes, big_endian};

/// The most frames in a [`Block`].
pub const BLOCK_FRAMES: u64 = 1 << 14;

/// Uncompressed frames that lie together. Symphonia gives them one at a time, which takes a hundred times as long.
pub struct Block {
    pub first_frame: u64,
    pub frames: u64,
    pub bytes: Range<u64>,
}

/// The blocks of the uncompressed track whose box has the body `track`, as far as the file holds them.
pub(super) fn blocks(bytes: &Bytes, track: &Range<u64>, frame_bytes: u64) -> io::Result<Vec<Block>> {
    let Some(table) = descend(bytes, track.clone(), &[b"mdia", b"minf", b"stbl"])? else { return Ok(Vec::new()) };
    // Each of these tables is a version, a count, and entries of numbers that are `width` bytes wide.
    let numbers = |kind: &[u8; 4], width: usize| -> io::Result<Vec<u64>> {
        let body = contents(bytes, &table, &[kind], usize::MAX)?;
        let entries = body.get(8..).unwrap_or(&[]).chunks_exact(width);
        Ok(entries.filter_map(|number| big_endian(number, 0..width)).collect())
    };
    let offsets = [numbers(b"stco", 4)?, numbers(b"co64", 8)?].concat();
    // Runs of chunks: the number of the first, the frames in each, and their description.
    let runs = numbers(b"stsc", 4)?;
    let mut runs = runs.as_chunks::<3>().0.iter().peekable();

    let mut blocks = Vec::new();
    let (mut chunk_frames, mut first_frame) = (0, 0);
    for (number, mut offset) in (1..).zip(offsets) {
        while let Some([_, frames, _]) = runs.next_if(|[first_chunk, ..]| *first_chunk <= number) {
            chunk_frames = *frames;
        }
        let end = first_frame + chunk_frames;
        while first_frame < end {
            // Chunks that overlap could otherwise make a small file endless.
            let present = bytes.len().saturating_sub(offset.max(first_frame * frame_bytes)) / frame_bytes;
            let frames = (end - first_frame).min(BLOCK_FRAMES).min(present);
            if frames == 0 {
                return Ok(blocks);
            }
            blocks.push(Block { first_frame, frames, bytes: offset..offset + frames * frame_bytes });
            offset += frames * frame_bytes;
            first_frame += frames;
        }
    }
    Ok(blocks)
}

/// Adds what Symphonia overlooks in a QuickTime sound description.
pub fn complete_codec(codec: &mut AudioCodecParameters, description: &[u8]) {
    let after =
        |id: &[u8]| description.windows(id.len()).position(|bytes| bytes == id).map(|at| &description[at + id.len()..]);
    match description.get(12..16) {
        // These are big-endian, as cameras write them, unless an `enda` box says otherwise.
        Some(kind @ (b"in24" | b"in32" | b"fl32" | b"fl64"))
            if !after(b"enda").is_some_and(|flag| flag.starts_with(&[0, 1])) =>
        {
            codec.codec = match kind {
                b"in24" => codecs::CODEC_ID_PCM_S24BE,
                b"in32" => codecs::CODEC_ID_PCM_S32BE,
                b"fl32" => codecs::CODEC_ID_PCM_F32BE,
                _ => codecs::CODEC_ID_PCM_F64BE,
            };
        }
        Some(b"alac") if codec.extra_data.is_none() => {
            codec.codec = codecs::CODEC_ID_ALAC;
            codec.extra_data = after(b"\x24alac").and_then(|body| body.get(4..28)).map(Box::from);
        }
        _ => {}
    }
    if codec.channels.is_none() && [codecs::CODEC_ID_MP3, codecs::CODEC_ID_ALAC].contains(&codec.codec) {
        codec.channels = big_endian(description, 32..34).map(|count| Channels::Discrete(count as u16));
    }
}
