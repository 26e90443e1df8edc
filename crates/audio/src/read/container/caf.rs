//! A Core Audio file that was never finished.

use std::io;

use crate::read::bytes::{Bytes, big_endian};

/// Gives the sound's chunk the size that it has, if it states -1, as a recorder does until it stops.
pub fn fit_data_chunk(bytes: &mut Bytes) -> io::Result<()> {
    let mut offset = 8;
    loop {
        let header = bytes.at(offset, 12)?;
        let Some(size) = big_endian(&header, 4..12) else { return Ok(()) };
        let present = bytes.len() - offset - 12;
        if size <= present {
            offset += 12 + size;
            continue;
        }
        if header.starts_with(b"data") && size == u64::MAX {
            bytes.patch(offset + 4, ((present >> 32) as u32).to_be_bytes());
            bytes.patch(offset + 8, (present as u32).to_be_bytes());
        }
        return Ok(());
    }
}
