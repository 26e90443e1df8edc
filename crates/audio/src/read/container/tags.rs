//! Tags that programs append to a file of any format. A FLAC demuxer takes them for part of the last frame.

use std::io;

use crate::read::bytes::{Bytes, little_endian};

/// Where the file ends without its trailing tags.
pub fn end_of_sound(bytes: &Bytes) -> io::Result<u64> {
    let mut end = bytes.len();
    loop {
        let tail = bytes.at(end.saturating_sub(128), end.min(128) as usize)?;
        match last_tag_size(&tail) {
            Some(size) if size > 0 && size < end => end -= size,
            _ => return Ok(end),
        }
    }
}

fn last_tag_size(tail: &[u8]) -> Option<u64> {
    if let Some(footer) = tail.last_chunk::<32>().filter(|footer| footer.starts_with(b"APETAGEX")) {
        let header = if footer[23] & 0x80 == 0 { 0 } else { 32 };
        return Some(little_endian(footer, 12..16)? + header);
    }
    // ID3v2.4 counts its size in seven bits a byte, without its header and footer.
    if let Some(footer) = tail.last_chunk::<10>().filter(|footer| footer.starts_with(b"3DI\x04")) {
        return Some(20 + footer[6..].iter().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f)));
    }
    if let Some(footer) = tail.last_chunk::<15>().filter(|footer| footer.ends_with(b"LYRICS200")) {
        return Some(15 + str::from_utf8(&footer[..6]).ok()?.parse::<u64>().ok()?);
    }
    // ID3v1.
    (tail.len() == 128 && tail.starts_with(b"TAG")).then_some(128)
}
