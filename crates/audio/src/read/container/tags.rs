//! The tags of a file of any format.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use symphonia::core::formats::FormatReader;
use symphonia::core::meta::RawValue;

use crate::read::bytes::{Bytes, little_endian};

/// The texts of the tags, by the last part of their names in small letters.
pub struct Tags(HashMap<String, String>);

impl Tags {
    pub fn take(reader: &mut dyn FormatReader) -> Self {
        let (mut log, mut texts) = (reader.metadata(), HashMap::new());
        loop {
            for tag in log.current().iter().flat_map(|revision| &revision.media.tags) {
                // ID3 gives the name of a comment, or of a tag that it does not know, in a further field.
                let further = tag.raw.sub_fields.iter().flatten().map(|field| field.value.to_string());
                for name in further.chain([tag.raw.key.clone()]) {
                    if let (Some(name), RawValue::String(text)) = (name.rsplit([':', '@']).next(), &tag.raw.value) {
                        texts.insert(name.to_lowercase(), text.trim().to_owned());
                    }
                }
            }
            if log.pop().is_none() {
                return Self(texts);
            }
        }
    }

    pub fn time_reference(&self) -> Option<u64> {
        self.0.get("time_reference")?.parse().ok()
    }

    /// The speakers of a FLAC file that has other ones than the format's own.
    pub fn channel_mask(&self) -> Option<u32> {
        u32::from_str_radix(self.0.get("waveformatextensible_channel_mask")?.get(2..)?, 16).ok()
    }

    /// The frames that iTunes says to keep. The words of its tag are zero, the delay, the padding and the length.
    pub fn gapless(&self) -> Option<Range<i64>> {
        let words: Vec<&str> = self.0.get("itunsmpb")?.split_whitespace().collect();
        let word = |index: usize| u32::from_str_radix(words.get(index)?, 16).ok().map(i64::from);
        let (delay, length) = (word(1)?, word(3)?);
        Some(delay..if length > 0 { delay + length } else { i64::MAX })
    }
}

/// Where the file ends without the tags that were appended to it. A FLAC demuxer takes them for part of the last frame.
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
