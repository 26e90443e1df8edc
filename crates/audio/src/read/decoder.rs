//! One decoder for every codec: Symphonia's, or Opus.

use std::path::Path;

use separate_base::{Error, ErrorKind, Result};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions, well_known as codecs};
use symphonia::core::packet::Packet;

use super::opus::{self, Opus};
use super::trust;
use crate::{Encoding, Format};

/// Packets of AAC-LC, the only profile that is decoded here, are all this long.
const AAC_FRAMES: usize = 1024;
const MP3_FRAMES: usize = 1152;

/// Gives every frame of a packet. The encoder's delay and padding are cut later, by the layout.
pub(super) struct Decoder {
    pub format: Format,
    codec: Codec,
}

enum Codec {
    Opus(Box<Opus>),
    Symphonia(Box<dyn AudioDecoder>),
}

impl Decoder {
    pub(super) fn new(path: &Path, parameters: &AudioCodecParameters) -> Result<Self> {
        let refusal = || trust::no_decoder(path, name(parameters));
        if parameters.codec == codecs::CODEC_ID_OPUS {
            let opus = parameters.extra_data.as_deref().and_then(Opus::new).ok_or_else(refusal)?;
            let format = checked_format(path, opus::RATE, opus.channels)?.encoded(Encoding::Int16);
            return Ok(Self { format, codec: Codec::Opus(Box::new(opus)) });
        }
        let options = AudioDecoderOptions::default().gapless(false);
        let decoder = symphonia::default::get_codecs().make_audio_decoder(&as_decoders_expect(parameters), &options);
        let decoder = decoder.map_err(|_| refusal())?;
        let known = decoder.codec_params();
        let (Some(rate), Some(channels)) = (known.sample_rate, &known.channels) else { return Err(refusal()) };
        let format = checked_format(path, rate, channels.count())?.encoded(encoding(known));
        Ok(Self { format, codec: Codec::Symphonia(decoder) })
    }

    /// Replaces `samples` with those of a packet. Returns false if it is damaged.
    pub(super) fn decode(&mut self, packet: &Packet, samples: &mut Vec<f32>) -> bool {
        let decoder = match &mut self.codec {
            Codec::Opus(opus) => return opus.decode(&packet.data, samples),
            Codec::Symphonia(decoder) => decoder,
        };
        let Ok(sound) = decoder.decode(packet) else { return false };
        sound.copy_to_vec_interleaved(samples);
        sound.spec().rate() == self.format.rate && sound.spec().channels().count() == self.format.channels
    }

    /// The frames in a packet, for the codecs that tell without being decoded.
    pub(super) fn evident_frames(&self, packet: &Packet) -> Option<usize> {
        match &self.codec {
            Codec::Opus(_) => opus::packet_frames(&packet.data),
            Codec::Symphonia(decoder) => match decoder.codec_params().codec {
                codecs::CODEC_ID_AAC => Some(AAC_FRAMES),
                // MPEG-2 has the lower rates, and frames half as long.
                codecs::CODEC_ID_MP3 => Some(if self.format.rate < 32_000 { MP3_FRAMES / 2 } else { MP3_FRAMES }),
                _ => None,
            },
        }
    }

    /// The frames at the start that the codec's own header says to leave out.
    pub(super) fn pre_skip(&self) -> i64 {
        match &self.codec {
            Codec::Opus(opus) => opus.pre_skip,
            Codec::Symphonia(_) => 0,
        }
    }
}

/// Symphonia's decoders of companded sound refuse the depths that its demuxers give them.
fn as_decoders_expect(parameters: &AudioCodecParameters) -> AudioCodecParameters {
    let mut parameters = parameters.clone();
    if [codecs::CODEC_ID_PCM_ALAW, codecs::CODEC_ID_PCM_MULAW].contains(&parameters.codec) {
        (parameters.bits_per_sample, parameters.bits_per_coded_sample) = (None, None);
    }
    parameters
}

pub(super) fn checked_format(path: &Path, rate: u32, channels: usize) -> Result<Format> {
    Format::new(rate, channels).map_err(|error| Error::new(ErrorKind::OverLimit, error).in_file(path))
}

/// The codec in words, for a message about one that cannot be decoded.
pub(super) fn name(parameters: &AudioCodecParameters) -> &'static str {
    match parameters.codec {
        codecs::CODEC_ID_AAC => "this kind of AAC, such as HE-AAC",
        codec => trust::codec_name(codec).unwrap_or("its codec"),
    }
}

fn encoding(parameters: &AudioCodecParameters) -> Encoding {
    let bits = match parameters.codec {
        codecs::CODEC_ID_PCM_F32LE | codecs::CODEC_ID_PCM_F32BE => return Encoding::Float,
        codecs::CODEC_ID_PCM_F64LE | codecs::CODEC_ID_PCM_F64BE => return Encoding::Float,
        codecs::CODEC_ID_PCM_ALAW | codecs::CODEC_ID_PCM_MULAW => None,
        // Matroska gives lossy sound the depth that its encoder worked at.
        codecs::CODEC_ID_AAC | codecs::CODEC_ID_VORBIS | codecs::CODEC_ID_MP3 => None,
        // Apple Lossless gives its depth only in the sixth byte of its own header.
        codecs::CODEC_ID_ALAC => {
            parameters.extra_data.as_ref().and_then(|header| header.get(5)).map(|&bits| bits.into())
        }
        _ => parameters.bits_per_sample,
    };
    match bits {
        Some(8) => Encoding::Int8,
        Some(17..=24) => Encoding::Int24,
        Some(25..) => Encoding::Int32,
        _ => Encoding::Int16,
    }
}
