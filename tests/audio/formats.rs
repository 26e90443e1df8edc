//! Audio as real programs write it. Every fixture holds the sound of `plain.flac`, or its first quarter second.

use separate::audio::{Encoding, Reader};
use separate::eval::si_sdr;

use crate::studio::*;

/// Each file, its frames, how its stems are stored, and its least signal-to-noise ratio.
pub const FIXTURES: [(&str, usize, Encoding, f64); 17] = [
    ("plain.flac", 24_000, Encoding::Int16, 140.0),
    ("gapless.mp3", 24_000, Encoding::Int16, 15.0),
    ("vorbis.ogg", 24_000, Encoding::Int16, 15.0),
    ("edit-list.m4a", 24_000, Encoding::Int16, 15.0),
    ("lossless.m4a", 24_000, Encoding::Int16, 140.0),
    ("ima-adpcm.wav", 24_492, Encoding::Int16, 15.0),
    ("ms-adpcm.wav", 24_432, Encoding::Int16, 15.0),
    ("unsigned-8.wav", 2000, Encoding::Int8, 20.0),
    ("extensible-24.wav", 2000, Encoding::Int24, 140.0),
    ("int-32.wav", 2000, Encoding::Int32, 140.0),
    ("float-64.wav", 2000, Encoding::Float, 140.0),
    ("mu-law.wav", 2000, Encoding::Int16, 30.0),
    ("a-law.wav", 2000, Encoding::Int16, 30.0),
    ("rf64.wav", 2000, Encoding::Int16, 140.0),
    ("broadcast.wav", 2000, Encoding::Int16, 140.0),
    ("big-endian.aiff", 2000, Encoding::Int16, 140.0),
    ("piped.wav", 2000, Encoding::Int16, 140.0),
];

pub fn fixture(name: &str) -> std::path::PathBuf {
    source("tests/fixtures/formats").join(name)
}

#[test]
fn every_format_is_read_in_line_with_the_original_and_separated() {
    let (studio, original) = (Studio::new(), read(fixture("plain.flac")));
    for (name, frames, encoding, least) in FIXTURES {
        let (samples, format) = (read(fixture(name)), Reader::open(fixture(name)).unwrap().format());
        assert_eq!((samples.len(), format.encoding(), format.rate()), (frames, encoding, 8000), "{name}");
        assert!(si_sdr(&samples, &original) > least, "{name}: {}", si_sdr(&samples, &original));
        std::fs::copy(fixture(name), studio.path(name)).unwrap();
        studio.split(name, "");
    }
}

#[test]
fn a_seek_lands_on_its_frame() {
    for (name, ..) in FIXTURES {
        let (whole, mut reader, mut part) = (read(fixture(name)), Reader::open(fixture(name)).unwrap(), Vec::new());
        for frame in [100_000, 20_001, 13_000, 1234, 0] {
            reader.seek(frame as u64);
            reader.read(500, &mut part).unwrap();
            let wanted = &whole[frame.min(whole.len())..(frame + 500).min(whole.len())];
            // AAC fills some bands with noise that it draws afresh.
            assert!(
                largest_difference(&part, wanted) < if name == "edit-list.m4a" { 5e-3 } else { 1e-5 },
                "{name} {frame}"
            );
        }
    }
}

#[test]
fn an_unfinished_header_loses_no_sound() {
    let (studio, piped) = (Studio::empty(), std::fs::read(fixture("piped.wav")).unwrap());
    for size in [0_u32, 0x7fff_f000, 0x7fff_ffff, 900_000] {
        let mut bytes = piped.clone();
        [4, 40].into_iter().for_each(|at| bytes[at..at + 4].copy_from_slice(&size.to_le_bytes()));
        studio.write("unfinished.wav", bytes);
        assert_eq!(studio.read("unfinished.wav"), read(fixture("piped.wav")), "{size}");
    }
}

#[test]
fn an_mp3_that_is_longer_than_it_seems_loses_no_sound() {
    let (studio, bytes) = (Studio::empty(), std::fs::read(fixture("gapless.mp3")).unwrap());
    studio.write("joined.mp3", bytes.repeat(3));
    assert!(studio.read("joined.mp3").len() >= 3 * 24_000);
    assert!(studio.read("joined.mp3")[..24_000] == read(fixture("gapless.mp3")));
    // Speech, then silence at a far lower bit rate, with no header to give the length.
    let frames = Reader::open(fixture("no-header.mp3")).unwrap().frames();
    assert_eq!((frames, read(fixture("no-header.mp3")).len()), (46_080, 46_080));
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let studio = Studio::new();
    let wav = std::fs::read(fixture("piped.wav")).unwrap();
    let patched = |at: usize, bytes: &[u8]| [&wav[..at], bytes, &wav[at + bytes.len()..]].concat();
    let cases = [
        ("empty.wav", vec![], "empty"),
        ("text.mp3", b"not audio\n".repeat(50), "ffmpeg"),
        ("header.wav", wav[..44].to_vec(), "no samples"),
        ("rate.wav", patched(24, &[0xff; 4]), "limits"),
        ("channels.wav", patched(22, &[0xff; 2]), "limits"),
    ];
    for (name, bytes, cause) in cases {
        studio.write(name, bytes);
        studio.refuses(&format!("{name} -m woman,man"), 1, &[name, cause]);
    }
    studio.refuses("absent.wav -m woman,man", 1, &["absent.wav"]);
    assert_eq!(studio.files("separated"), [""; 0]);
}
