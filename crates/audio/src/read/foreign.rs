//! Formats that only ffmpeg reads, known by their first bytes.
//!
//! They must not reach Symphonia, which searches any file for something like an MP3 frame, and often finds one.

/// The bytes that [`format`] needs.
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

/// The name of the format that a file opens like, if it is one of these.
pub(super) fn format(opening: &[u8]) -> Option<&'static str> {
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
