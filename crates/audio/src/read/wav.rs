//! The samples of an uncompressed WAV file, read in place.

use std::ops::Range;
use std::path::Path;

use separate_base::{Error, Result};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known as codecs};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use waveadapter::SampleFormat;

use super::bytes::Bytes;
use super::container::riff::Wave;
use super::decoder::Decoder;
use super::notice::Notice;
use crate::Format;

const PACKET_FRAMES: u64 = 4096;

pub(super) struct Samples {
    bytes: Bytes,
    offset: u64,
    frame_bytes: u64,
    pub frames: u64,
    pub codec: AudioCodecParameters,
    /// Made at the first read.
    decoder: Option<Decoder>,
}

impl Samples {
    /// `None` for a compressed file, such as ADPCM.
    pub(super) fn open(bytes: &Bytes, wave: &Wave, format: Format) -> Option<Self> {
        let (id, bits, sample_bytes) = match wave.fmt.sample_format()? {
            SampleFormat::U8 => (codecs::CODEC_ID_PCM_U8, 8, 1),
            SampleFormat::I16 => (codecs::CODEC_ID_PCM_S16LE, 16, 2),
            SampleFormat::I24_3 => (codecs::CODEC_ID_PCM_S24LE, 24, 3),
            SampleFormat::I24_4 | SampleFormat::I32 => (codecs::CODEC_ID_PCM_S32LE, 32, 4),
            SampleFormat::F32 => (codecs::CODEC_ID_PCM_F32LE, 32, 4),
            SampleFormat::F64 => (codecs::CODEC_ID_PCM_F64LE, 64, 8),
            SampleFormat::ALAW => (codecs::CODEC_ID_PCM_ALAW, 16, 1),
            SampleFormat::MULAW => (codecs::CODEC_ID_PCM_MULAW, 16, 1),
        };
        let mut codec = AudioCodecParameters::new();
        codec.for_codec(id).with_sample_rate(format.rate).with_bits_per_sample(bits);
        codec.with_channels(Channels::Discrete(wave.fmt.channels)).with_max_frames_per_packet(PACKET_FRAMES);
        let frame_bytes = sample_bytes * format.channels as u64;
        let frames = wave.size / frame_bytes;
        Some(Self { bytes: bytes.clone(), offset: wave.offset, frame_bytes, frames, codec, decoder: None })
    }

    pub(super) fn reopen(&self) -> Self {
        Self { bytes: self.bytes.clone(), codec: self.codec.clone(), decoder: None, ..*self }
    }

    /// Appends these frames to `samples`.
    pub(super) fn read(&mut self, path: &Path, frames: Range<u64>, samples: &mut Vec<f32>) -> Result<()> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            none => none.insert(Decoder::new(path, &self.codec)?),
        };
        let mut decoded = Vec::new();
        for start in frames.clone().step_by(PACKET_FRAMES as usize) {
            let count = PACKET_FRAMES.min(frames.end - start);
            let data = self.bytes.at(self.offset + start * self.frame_bytes, (count * self.frame_bytes) as usize);
            let packet = Packet::new(0, Timestamp::ZERO, Duration::new(count), data.map_err(Error::io(path))?);
            if !decoder.decode(&packet, &mut decoded) {
                return Err(Error::malformed(path, "its samples cannot be decoded"));
            }
            samples.extend_from_slice(&decoded);
        }
        Ok(())
    }
}

/// How the sound that a file holds differs from what its header counts.
pub(super) fn notices(wave: &Wave) -> Vec<Notice> {
    let mut notices = Vec::new();
    let block = u64::from(wave.fmt.block_align).max(1);
    let bytes_a_second = match wave.fmt.sample_format() {
        Some(_) => block as f64 * f64::from(wave.fmt.sample_rate),
        None => f64::from(wave.fmt.byte_rate.max(1)),
    };
    if let Some(size) = wave.declared.filter(|size| size / block != wave.size / block) {
        let (declared, found) = (size as f64 / bytes_a_second, wave.size as f64 / bytes_a_second);
        let is_stale = size < wave.size;
        notices.push(if is_stale {
            Notice::StaleHeader { declared, found }
        } else {
            Notice::CutOff { declared, found }
        });
    }
    if wave.joined > 0 {
        notices.push(Notice::JoinedFile { bytes: wave.joined });
    }
    notices
}
