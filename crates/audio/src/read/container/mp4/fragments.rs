//! The times of the fragments that browsers and streams write an MP4 file in. Symphonia lays them end to end.

use std::io;

use super::atoms::{children, contents};
use crate::read::bytes::{Bytes, big_endian};

/// One track's part of a fragment. Times are in the track's own ticks.
#[derive(Clone, Copy)]
pub struct Fragment {
    pub first_packet: u64,
    /// When that packet is decoded, and how much later it is shown.
    pub stamp: i64,
    pub shown_after: i64,
}

/// The fragments of the track `id`, which has `packets` packets before them.
pub(super) fn read(bytes: &Bytes, id: u32, mut packets: u64) -> io::Result<Vec<Fragment>> {
    let mut fragments = Vec::new();
    for fragment in children(bytes, 0..bytes.len())?.into_iter().filter(|atom| atom.kind == b"moof") {
        for part in children(bytes, fragment.body)?.into_iter().filter(|atom| atom.kind == b"traf") {
            if big_endian(&contents(bytes, &part.body, &[b"tfhd"], 8)?, 4..8) != Some(id.into()) {
                continue;
            }
            let time = contents(bytes, &part.body, &[b"tfdt"], 12)?;
            if let Some(stamp) = big_endian(&time, 4..if time.starts_with(&[1]) { 12 } else { 8 }) {
                let shown_after = first_offset(&contents(bytes, &part.body, &[b"trun"], 32)?).unwrap_or(0);
                fragments.push(Fragment { first_packet: packets, stamp: stamp as i64, shown_after });
            }
            for run in children(bytes, part.body)?.into_iter().filter(|atom| atom.kind == b"trun") {
                packets += big_endian(&bytes.at(run.body.start, 8)?, 4..8).unwrap_or(0);
            }
        }
    }
    Ok(fragments)
}

/// The composition offset of the first packet in a `trun` box, whose flags say which fields come before it.
fn first_offset(run: &[u8]) -> Option<i64> {
    let flags = big_endian(run, 1..4).filter(|flags| flags & 0x800 != 0)?;
    let at = 8 + 4 * (flags & 0x705).count_ones() as usize;
    Some((big_endian(run, at..at + 4)? as i32).into())
}
