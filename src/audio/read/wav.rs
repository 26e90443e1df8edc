//! The samples of an uncompressed WAV file, including RF64 and files whose header was never finished.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known as codecs};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};
use waveadapter::SampleFormat;

use crate::audio::Format;
use crate::{Error, Result};

const PACKET_FRAMES: u64 = 4096;
/// What SoX, LAME and arecord write for the size when they cannot come back to it.
const PLACEHOLDERS: [u64; 3] = [0x7fff_f000, 0x7fff_ffff, 0x8000_0000];

pub(super) struct Data {
    pub frames: u64,
    file: File,
    offset: u64,
    frame_bytes: u64,
    position: u64,
}

impl Data {
    /// `None` for a compressed file, such as ADPCM.
    pub(super) fn open(path: &Path, file: &File) -> Result<Option<(Self, AudioCodecParameters)>> {
        let header = waveadapter::header::read_wav_header(file)
            .map_err(|error| Error::malformed(path, format!("damaged WAV header ({error})")))?;
        let format = Format::new(header.fmt.sample_rate, header.channels()).map_err(|e| Error::unsupported(path, e))?;
        let (id, bits, bytes) = match header.sample_format() {
            Some(SampleFormat::U8) => (codecs::CODEC_ID_PCM_U8, 8, 1),
            Some(SampleFormat::I16) => (codecs::CODEC_ID_PCM_S16LE, 16, 2),
            Some(SampleFormat::I24_3) => (codecs::CODEC_ID_PCM_S24LE, 24, 3),
            Some(SampleFormat::I24_4 | SampleFormat::I32) => (codecs::CODEC_ID_PCM_S32LE, 32, 4),
            Some(SampleFormat::F32) => (codecs::CODEC_ID_PCM_F32LE, 32, 4),
            Some(SampleFormat::F64) => (codecs::CODEC_ID_PCM_F64LE, 64, 8),
            Some(SampleFormat::ALAW) => (codecs::CODEC_ID_PCM_ALAW, 16, 1),
            Some(SampleFormat::MULAW) => (codecs::CODEC_ID_PCM_MULAW, 16, 1),
            None => return Ok(None),
        };
        let mut codec = AudioCodecParameters::new();
        codec.for_codec(id).with_sample_rate(format.rate).with_bits_per_sample(bits);
        codec.with_channels(Channels::Discrete(header.fmt.channels)).with_max_frames_per_packet(PACKET_FRAMES);

        let present = file.metadata().map_err(Error::io(path))?.len().saturating_sub(header.data_offset);
        let unfinished = header.data_length == 0 || PLACEHOLDERS.contains(&header.data_length);
        let unknown = header.length_is_unknown() || (unfinished && header.chunks_after.is_empty());
        let frame_bytes = bytes * format.channels as u64;
        let frames = if unknown { present } else { present.min(header.data_length) } / frame_bytes;
        let file = file.try_clone().map_err(Error::io(path))?;
        let mut data = Self { frames, file, offset: header.data_offset, frame_bytes, position: 0 };
        data.seek(0).map_err(Error::io(path))?;
        Ok(Some((data, codec)))
    }

    /// Goes to `frame`, or to the end, and returns where that is.
    pub(super) fn seek(&mut self, frame: u64) -> io::Result<u64> {
        self.position = frame.min(self.frames);
        self.file.seek(SeekFrom::Start(self.offset + self.position * self.frame_bytes))?;
        Ok(self.position)
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Packet>> {
        let frames = PACKET_FRAMES.min(self.frames - self.position);
        let mut bytes = vec![0; (frames * self.frame_bytes) as usize];
        self.file.read_exact(&mut bytes)?;
        let packet = Packet::new(0, Timestamp::new(self.position as i64), Duration::new(frames), bytes);
        self.position += frames;
        Ok((frames > 0).then_some(packet))
    }
}
