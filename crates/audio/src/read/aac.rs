//! Telling HE-AAC from AAC-LC (ISO/IEC 14496-3).
//!
//! HE-AAC is AAC-LC at half the rate, with *spectral band replication* for the upper octave. Symphonia decodes the
//! lower half alone, unless the header announces the rest in one of its three ways.

/// The ids of elements in a packet.
const FILL: u32 = 6;
const END: u32 = 7;

/// Whether the header of AAC-LC ends in an extension that announces replication.
pub(super) fn announces_replication(header: &[u8]) -> bool {
    // A rate that is not in the table is written out in 24 bits.
    let extension = if bits(header, 5, 4) == Some(15) { 40 } else { 16 };
    bits(header, extension, 11) == Some(0x2b7) && bits(header, extension + 11, 6) == Some(5 << 1 | 1)
}

/// Whether a packet seems to hold replication. Of other packets, one or two in a hundred do by chance.
///
/// It lies in a fill element, before any padding. The sound that comes first has no stated length, so the elements are
/// looked for from the end.
pub(super) fn holds_replication(packet: &[u8]) -> bool {
    let padding = packet.last().map_or(0, |last| last.trailing_zeros() as usize);
    let end = (8 * packet.len()).checked_sub(padding + 3).filter(|end| bits(packet, *end, 3) == Some(END));
    let (mut ends, mut done) = (Vec::from_iter(end), 0);
    while let Some(&end) = ends.get(done) {
        done += 1;
        for bytes in 0..270 {
            // A length of 15 or more takes a second field.
            let (width, length) = if bytes < 15 { (4, bytes) } else { (12, 15 << 8 | (bytes - 14)) };
            let Some(start) = end.checked_sub(3 + width + 8 * bytes as usize) else { break };
            if bits(packet, start, 3 + width) != Some(FILL << width | length) {
                continue;
            }
            match bits(packet, start + 3 + width, 4).filter(|_| bytes > 0) {
                Some(0xd | 0xe) => return true,
                None | Some(0 | 1) if !ends.contains(&start) => ends.push(start),
                _ => {}
            }
        }
    }
    false
}

/// The `count` bits from the bit `first` on, highest first.
fn bits(bytes: &[u8], first: usize, count: usize) -> Option<u32> {
    let mut value = 0;
    for bit in first..first + count {
        value = value << 1 | u32::from(bytes.get(bit / 8)? >> (7 - bit % 8) & 1);
    }
    Some(value)
}
