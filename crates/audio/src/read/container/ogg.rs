//! Where pages are missing from an Ogg file (RFC 3533).
//!
//! Symphonia skips a damaged page without a word, and stamps the next page as if nothing were missing.

use std::collections::HashMap;
use std::io;

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::read::bytes::{Bytes, little_endian};

const HEADER_BYTES: usize = 27;

/// Missing pages, between two whole ones. A page's granule position is the time at its end.
pub struct Loss {
    pub serial: u32,
    pub granule_before: i64,
    pub granule_after: i64,
}

struct Page {
    serial: u32,
    sequence: u64,
    /// Negative if no packet ends on the page.
    granule: i64,
    opens_stream: bool,
    size: u64,
}

#[derive(Default)]
struct Stream {
    sequence: u64,
    granule: i64,
    lost_pages: bool,
}

pub fn losses(bytes: &Bytes) -> io::Result<Vec<Loss>> {
    let mut streams: HashMap<u32, Stream> = HashMap::new();
    let mut losses = Vec::new();
    let mut offset = 0;
    loop {
        let Some(page) = whole_page(bytes, offset)? else {
            match bytes.find(b"OggS", offset + 1..bytes.len())? {
                Some(next) => offset = next,
                None => return Ok(losses),
            }
            continue;
        };
        offset += page.size;
        let stream = streams.entry(page.serial).or_default();
        stream.lost_pages = !page.opens_stream && (stream.lost_pages || page.sequence != stream.sequence + 1);
        stream.sequence = page.sequence;
        if page.granule >= 0 {
            if stream.lost_pages {
                losses.push(Loss { serial: page.serial, granule_before: stream.granule, granule_after: page.granule });
            }
            stream.granule = page.granule;
            stream.lost_pages = false;
        }
    }
}

/// The page at `offset`, if there is one and its checksum holds.
fn whole_page(bytes: &Bytes, offset: u64) -> io::Result<Option<Page>> {
    let header = bytes.at(offset, HEADER_BYTES + 255)?;
    if !header.starts_with(b"OggS") || header.len() < HEADER_BYTES {
        return Ok(None);
    }
    let field = |range| little_endian(&header, range).unwrap_or(0);
    let segments = usize::from(header[HEADER_BYTES - 1]);
    let body: usize = header[HEADER_BYTES..].iter().take(segments).map(|size| usize::from(*size)).sum();
    let mut page = bytes.at(offset, HEADER_BYTES + segments + body)?;
    page[22..26].fill(0);
    let mut checksum = Crc32::new(0);
    checksum.process_buf_bytes(&page);
    Ok((u64::from(checksum.crc()) == field(22..26)).then(|| Page {
        serial: field(14..18) as u32,
        sequence: field(18..22),
        granule: field(6..14) as i64,
        opens_stream: header[5] & 2 != 0,
        size: page.len() as u64,
    }))
}
