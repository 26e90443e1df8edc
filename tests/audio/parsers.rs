//! Seeded damage to videos and transcripts. A parser may refuse the result, but not panic, hang or break its promises.

use rand::{RngExt, SeedableRng};
use separate::{Labels, Span, Transcript};

use crate::formats::fixture;
use crate::recordings::{RECORDINGS, open_alone};
use crate::studio::Studio;

/// Damaged copies, with bytes from `alphabet`. Headers and indexes lie at both ends, so most damage does too.
fn damaged<'a>(original: &'a [u8], alphabet: &'a [u8], count: usize) -> impl Iterator<Item = Vec<u8>> + 'a {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(original.len() as u64);
    (0..count).map(move |_| {
        let mut bytes = original.to_vec();
        for _ in 0..random.random_range(1..4) {
            let at = ((1.0 + random.random_range(0.0..std::f64::consts::PI).cos()) / 2.0 * bytes.len() as f64) as usize;
            let end = bytes.len().min(at + random.random_range(1..5));
            let byte = alphabet[random.random_range(0..alphabet.len())];
            match random.random_range(0..10) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => bytes.insert(at, byte),
                _ => bytes[at..end].fill(byte),
            }
        }
        bytes
    })
}

#[test]
fn damaged_recordings_are_as_long_as_they_say() {
    let (studio, mut samples) = (Studio::empty(), Vec::new());
    let others = ["gap.mkv", "stream.aac", "fragments.mp4", "he.aac", "timecode.mp4"];
    for name in RECORDINGS.iter().map(|recording| recording.0).chain(others) {
        for bytes in damaged(&std::fs::read(fixture(name)).unwrap(), b"\0\xff\x01\x7f\x80\x10\xa3", 150) {
            studio.write("mutant", bytes);
            let outcome = open_alone(studio.path("mutant"), None).and_then(|mut reader| {
                let frames = reader.frames();
                for start in [frames * 3 / 4, 0] {
                    reader.seek(start);
                    assert_eq!(reader.read(200_000, &mut samples)? as u64, (frames - start).min(200_000), "{name}");
                }
                Ok(reader.notices())
            });
            assert!(outcome.as_ref().err().is_none_or(|error| error.to_string().contains("mutant")), "{outcome:?}");
        }
    }
}

#[test]
fn damaged_transcripts_give_labels_that_fit() {
    let (studio, activity) = (Studio::empty(), Labels::new(&[(0.0, 16.0, "anna".into())]).unwrap());
    for text in crate::transcripts::transcripts() {
        for bytes in damaged(text.as_bytes(), b"\t\n ,;\"-:.09e[]()<>{}~", 300) {
            // A letter of several bytes tries every place where a parser cuts its text.
            studio.write("mutant", String::from_utf8(bytes).unwrap().replace('~', "絆"));
            if let Ok(transcript) = Transcript::open(studio.path("mutant")) {
                let named = transcript.named(&activity, Span::new(0.0, 16.0).unwrap());
                assert!(named.as_ref().err().is_none_or(|error| error.to_string().contains("mutant")), "{named:?}");
            }
            match Labels::open(studio.path("mutant"), "talk".as_ref(), Some(29.97)) {
                Ok(mut labels) => {
                    let end = if labels.fit(15.0).is_ok() { 15.0 } else { f64::MAX };
                    assert!(
                        labels
                            .iter()
                            .all(|(span, name)| span.start() < span.end() && span.end() <= end && !name.is_empty())
                    );
                }
                Err(error) => assert!(error.to_string().contains("mutant"), "{error}"),
            }
        }
    }
}
