//! What the built-in decoders are trusted with. The rest is refused by its name here, and then goes to ffmpeg.
//!
//! A file is judged by its first bytes, then by its track's codec, and then by each of its packets.

use std::path::Path;

use separate_base::{Error, Result};
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, well_known as codecs};
use symphonia::core::formats::{FormatId, well_known as formats};

use super::bytes::Bytes;
use super::container::mpeg;
use super::{aac, opus};
use crate::Format;

/// Packets in a row of another rate or channel count, which are then no chance likeness in damage.
pub(super) const CHANGED_PACKETS: u32 = 20;
/// The packets at the start of AAC that are searched for the upper half of HE-AAC.
const SEARCHED_PACKETS: u32 = 200;
const CHANGES: &str = "its sample rate or its channels change partway";

/// The bytes that [`check_opening`] needs.
pub(super) const OPENING_BYTES: usize = 1024;

const SIGNATURES: [(&[u8], &str); 17] = [
    (b"\x0b\x77", "AC-3"),
    (b"#!AMR", "AMR"),
    (b"\x30\x26\xb2\x75", "WMA"),
    (b"\x7f\xfe\x80\x01", "DTS"),
    (b"\x00\x00\x01\xba", "MPEG-PS"),
    (b"\x06\x0e\x2b\x34", "MXF"),
    (b"FLV\x01", "Flash video"),
    (b".snd", "Sun AU"),
    (b".RMF", "RealMedia"),
    (b"wvpk", "WavPack"),
    (b"MAC ", "Monkey's Audio"),
    (b"TTA1", "True Audio"),
    (b"DSD ", "DSD"),
    (b"NIST_1A", "NIST SPHERE"),
    (b"RIFX", "big-endian WAV"),
    (b"\x02dss", "DSS"),
    (b"\x03dss", "DSS"),
];

pub(super) fn no_decoder(path: &Path, name: &str) -> Error {
    Error::unsupported(path, format!("there is no built-in decoder for {name}"))
}

pub(super) fn format_changes(path: &Path) -> Error {
    Error::unsupported(path, CHANGES)
}

/// For files that were joined end to end, and that ffmpeg misreads too. This kind of error keeps them from it.
fn beyond_ffmpeg(path: &Path, cause: &str) -> Error {
    Error::invalid(format!("{cause}; use the files that it was made of")).in_file(path)
}

/// Other formats must not reach Symphonia, which searches any file for something like an MP3 frame, and often finds one.
pub(super) fn check_opening(path: &Path, opening: &[u8]) -> Result<()> {
    foreign_format(opening).map_or(Ok(()), |name| Err(no_decoder(path, name)))
}

/// Refuses a codec that is decoded wrongly, or whose delay or speakers its container's reader loses.
pub(super) fn check_codec(path: &Path, container: FormatId, codec: &AudioCodecParameters) -> Result<()> {
    let name = codec_name(codec.codec);
    let channels = codec.channels.as_ref().map_or(0, |channels| channels.count());
    let refused = match (container, name) {
        _ if codec.codec == codecs::CODEC_ID_AAC
            && codec.extra_data.as_deref().is_some_and(aac::announces_replication) =>
        {
            "HE-AAC".to_owned()
        }
        (formats::FORMAT_ID_ISOMP4, None) => "uncompressed sound in a QuickTime or MP4 file".to_owned(),
        (formats::FORMAT_ID_CAF, Some(name)) => format!("{name} in a CAF file"),
        _ if channels > 2 && container != formats::FORMAT_ID_FLAC => {
            format!("{} with more than two channels", name.unwrap_or("this kind of file"))
        }
        _ => return Ok(()),
    };
    Err(no_decoder(path, &refused))
}

/// For a FLAC file that seems damaged: its reader takes another that was joined to it for damage.
pub(super) fn check_single_flac(path: &Path, bytes: &Bytes) -> Result<()> {
    let find = |from: u64| bytes.find(b"fLaC\0\0\0\x22", from..bytes.len()).map_err(Error::io(path));
    match find(0)?.map(|first| find(first + 1)).transpose()?.flatten() {
        Some(_) => Err(beyond_ffmpeg(path, "another FLAC file is joined to its end")),
        None => Ok(()),
    }
}

/// Refuses a link of a chained Ogg file that is unlike the `first`.
pub(super) fn check_link(path: &Path, first: Format, link: Format) -> Result<()> {
    if (link.rate, link.channels) == (first.rate, first.channels) {
        return Ok(());
    }
    Err(beyond_ffmpeg(path, CHANGES))
}

/// Looks at each packet of a track for what its header does not tell.
pub(super) struct Watch {
    codec: AudioCodecId,
    format: Format,
    first_signature: Option<[u8; 3]>,
    /// The latest packets in a row that have another.
    unlike: u32,
    searched: u32,
    replicating: u32,
}

impl Watch {
    pub(super) fn new(codec: AudioCodecId, format: Format) -> Self {
        Self { codec, format, first_signature: None, unlike: 0, searched: 0, replicating: 0 }
    }

    /// `header` is the ADTS header that stood before the packet, if there was one.
    pub(super) fn check(&mut self, path: &Path, header: &[u8], packet: &[u8]) -> Result<()> {
        let signature = match (self.codec, header, packet) {
            (codecs::CODEC_ID_AAC, [_, _, profile, ..], _) if profile >> 6 != 1 && self.first_signature.is_none() => {
                return Err(no_decoder(path, "AAC of another profile than LC"));
            }
            (codecs::CODEC_ID_AAC, [_, _, rate, channels, ..], _) => Some([rate & 0xfd, channels & 0xc0, 0]),
            // A packet opens with one channel or with a pair.
            (codecs::CODEC_ID_AAC, _, [first @ 0..0x40, 1..=0xff, ..]) => Some([first >> 5, 0, 0]),
            (codecs::CODEC_ID_MP3, ..) => mpeg::signature(packet),
            (codecs::CODEC_ID_OPUS, ..) if opus::has_shortest_frames(packet) && self.format.channels > 1 => {
                return Err(no_decoder(path, "stereo Opus in frames of 2.5 ms"));
            }
            _ => None,
        };
        if signature.is_some() {
            self.first_signature = self.first_signature.or(signature);
            self.unlike = if signature == self.first_signature { 0 } else { self.unlike + 1 };
        }
        if self.codec == codecs::CODEC_ID_AAC && self.format.rate <= 24_000 && self.searched < SEARCHED_PACKETS {
            self.searched += 1;
            self.replicating += u32::from(aac::holds_replication(packet));
        }
        if self.unlike == CHANGED_PACKETS { Err(format_changes(path)) } else { Ok(()) }
    }

    pub(super) fn finish(self, path: &Path) -> Result<()> {
        if 2 * self.replicating > self.searched { Err(no_decoder(path, "HE-AAC")) } else { Ok(()) }
    }
}

/// `None` for uncompressed sound, and for codecs that few would know by name.
pub(super) fn codec_name(codec: AudioCodecId) -> Option<&'static str> {
    Some(match codec {
        codecs::CODEC_ID_AAC => "AAC",
        codecs::CODEC_ID_MP3 => "MP3",
        codecs::CODEC_ID_FLAC => "FLAC",
        codecs::CODEC_ID_ALAC => "Apple Lossless",
        codecs::CODEC_ID_VORBIS => "Vorbis",
        codecs::CODEC_ID_OPUS => "Opus",
        codecs::CODEC_ID_ADPCM_IMA_QT => "IMA ADPCM",
        codecs::CODEC_ID_AC3 => "AC-3",
        codecs::CODEC_ID_EAC3 => "E-AC-3",
        codecs::CODEC_ID_DCA => "DTS",
        codecs::CODEC_ID_TRUEHD => "TrueHD",
        codecs::CODEC_ID_MP1 => "MP1",
        codecs::CODEC_ID_MP2 => "MP2",
        codecs::CODEC_ID_SPEEX => "Speex",
        codecs::CODEC_ID_WMA => "WMA",
        codecs::CODEC_ID_WAVPACK => "WavPack",
        _ => return None,
    })
}

fn foreign_format(opening: &[u8]) -> Option<&'static str> {
    if let Some((_, name)) = SIGNATURES.iter().find(|(signature, _)| opening.starts_with(signature)) {
        return Some(name);
    }
    // Whether the first five packets of `size` bytes have these bits at `offset`.
    let repeats = |offset: usize, size: usize, mask: u8, bits: u8| {
        (0..5).all(|packet| opening.get(offset + packet * size).is_some_and(|byte| byte & mask == bits))
    };
    if opening.get(8..12) == Some(b"AVI ") {
        Some("AVI")
    } else if repeats(0, 188, 0xff, 0x47) || repeats(4, 192, 0xff, 0x47) {
        Some("MPEG-TS, which holds AC-3, AAC or MP2")
    } else if repeats(0, 33, 0xf0, 0xd0) {
        Some("GSM")
    } else if opening.starts_with(b"OggS") && opening.get(28..33) == Some(b"Speex") {
        Some("Speex")
    } else if opening.starts_with(b"OggS") && opening.windows(7).any(|bytes| bytes == b"\x80theora") {
        Some("Ogg video")
    } else {
        None
    }
}

/// The name of a codec that an MP4 or Matroska track announces. Unknown ones keep their tag.
pub(super) fn track_codec(tag: &str) -> &str {
    match tag {
        "samr" | "sawb" => "AMR",
        "ac-3" | "A_AC3" => "AC-3",
        "ec-3" | "A_EAC3" => "E-AC-3",
        "agsm" => "GSM",
        _ => tag,
    }
}

/// The name of the codec that a WAV header announces, if it is not decoded here.
pub(super) fn wav_codec(format_code: u16) -> Option<&'static str> {
    match format_code {
        0x0022 => Some("TrueSpeech"),
        0x0031 => Some("GSM"),
        0x0045 | 0x0064 => Some("G.726"),
        0x0050 => Some("MP2"),
        0x0055 => Some("MP3 inside WAV"),
        0x0160..=0x0163 => Some("WMA"),
        0x028f => Some("G.722"),
        0x2000 => Some("AC-3"),
        _ => None,
    }
}
