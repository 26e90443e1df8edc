//! Opus (RFC 6716), with the header that Ogg, Matroska and MP4 give it (RFC 7845).

use opus_rs::multistream::{ChannelMappingTable, MultistreamDecoder};

pub(super) const RATE: u32 = 48_000;
/// A packet lasts 120 ms at most.
const LONGEST_PACKET: usize = 5760;

pub(super) struct Opus {
    decoder: MultistreamDecoder,
    gain: f32,
    pub channels: usize,
    /// The frames at the start that only let the decoder settle.
    pub pre_skip: i64,
}

impl Opus {
    /// `None` for a header that is damaged, or is for more than two channels.
    pub(super) fn new(header: &[u8]) -> Option<Self> {
        let fixed = header.first_chunk::<19>().filter(|fixed| fixed.starts_with(b"OpusHead"))?;
        let (version, channels, family) = (fixed[8], fixed[9], fixed[18]);
        // MP4's copy of the header has version 0, and is big-endian.
        let word = |at: usize| {
            let bytes = [fixed[at], fixed[at + 1]];
            if version == 0 { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
        };
        let table = match (family, channels) {
            (0, 1..=2) => ChannelMappingTable {
                channels,
                stream_count: 1,
                coupled_count: channels - 1,
                mapping: (0..channels).collect(),
            },
            (1 | 255, 1..=2) => ChannelMappingTable::parse(family, channels, &header[19..])?,
            _ => return None,
        };
        let decoded = usize::from(table.stream_count) + usize::from(table.coupled_count);
        if table.mapping.iter().any(|index| *index != u8::MAX && usize::from(*index) >= decoded) {
            return None;
        }
        let gain_db = f32::from(word(16).cast_signed()) / 256.0;
        Some(Self {
            decoder: MultistreamDecoder::new(RATE as i32, table).ok()?,
            gain: 10.0_f32.powf(gain_db / 20.0),
            channels: channels.into(),
            pre_skip: word(10).into(),
        })
    }

    /// Replaces `samples` with those of a packet. Returns false if it is damaged.
    pub(super) fn decode(&mut self, packet: &[u8], samples: &mut Vec<f32>) -> bool {
        let Some(frames) = packet_frames(packet) else { return false };
        samples.clear();
        samples.resize(frames * self.channels, 0.0);
        let decoded = self.decoder.decode(packet, frames, samples);
        samples.iter_mut().for_each(|sample| *sample *= self.gain);
        decoded.is_ok()
    }
}

/// The length that a packet's first bytes give it (RFC 6716, section 3.1).
pub(super) fn packet_frames(packet: &[u8]) -> Option<usize> {
    let first = usize::from(*packet.first()?);
    let configuration = first >> 3;
    let each = match configuration {
        0..12 => [480, 960, 1920, 2880][configuration % 4],
        12..16 => [480, 960][configuration % 2],
        _ => [120, 240, 480, 960][configuration % 4],
    };
    let count = match first & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => usize::from(packet.get(1)? & 0x3f),
    };
    Some(each * count).filter(|frames| (1..=LONGEST_PACKET).contains(frames))
}

/// Whether a packet's frames last 2.5 ms.
pub(super) fn has_shortest_frames(packet: &[u8]) -> bool {
    packet.first().is_some_and(|first| [16, 20, 24, 28].contains(&(first >> 3)))
}
