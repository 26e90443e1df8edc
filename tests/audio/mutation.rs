//! Seeded damage to every kind of file. A reader may refuse the result, but not panic, hang or pass it as sound.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use separate::{Error, ErrorKind, Labels, Model, Refiner};

use crate::formats::{FIXTURES, fixture};
use crate::studio::*;

/// Calls `check` with the path and bytes of each of `count` damaged copies. Most damage is near the start.
fn mutate(original: &[u8], count: usize, mut check: impl FnMut(&Path, &[u8])) {
    let (studio, mut random) = (Studio::empty(), rand_pcg::Pcg64Mcg::seed_from_u64(original.len() as u64));
    for _ in 0..count {
        let mut bytes = original.to_vec();
        for _ in 0..random.random_range(1..4) {
            let at = (random.random::<f64>().powi(4) * bytes.len() as f64) as usize;
            let end = bytes.len().min(at + random.random_range(1..5));
            match random.random_range(0..8) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => bytes[at..end].fill(0xff),
                3 => bytes[at..end].fill(0),
                4 => bytes.insert(at, b"\t\n,;\"-:.9e "[random.random_range(0..11)]),
                _ => bytes[at..end].fill_with(|| random.random()),
            }
        }
        studio.write("mutant", &bytes);
        check(&studio.path("mutant"), &bytes);
    }
}

/// A refusal names the file, and has a kind that blames the file.
#[track_caller]
fn assert_refused(error: &Error, path: &Path) {
    use ErrorKind::{Malformed, NoFrameRate, NoSuchTrack, OverLimit, Unsupported};
    assert_eq!(error.path(), Some(path), "{error}");
    assert!(matches!(error.kind(), Malformed | Unsupported | OverLimit | NoSuchTrack | NoFrameRate), "{error:?}");
}

#[test]
fn damaged_audio() {
    for (name, ..) in FIXTURES {
        mutate(&std::fs::read(fixture(name)).unwrap(), 300, |path, _| {
            let mut samples = Vec::new();
            let outcome = crate::recordings::open_alone(path, None).and_then(|mut reader| {
                reader.read(1 << 20, &mut samples).and_then(|_| {
                    reader.seek(9000);
                    reader.read(1 << 20, &mut samples)
                })
            });
            match outcome {
                Ok(_) => assert!(samples.iter().all(|sample| sample.is_finite())),
                Err(error) => assert_refused(&error, path),
            }
        });
    }
}

#[test]
fn damaged_labels() {
    for text in crate::labels::SPELLINGS {
        mutate(text.as_bytes(), 300, |path, _| match Labels::open(path, "talk".as_ref(), None) {
            Ok(labels) => assert!(labels.iter().all(|(span, name)| span.start() < span.end() && !name.is_empty())),
            Err(error) => assert_refused(&error, path),
        });
    }
}

#[test]
fn damaged_models_and_refiners() {
    let store = separate::Store::at(source("tests/fixtures/store-1"));
    let model = std::fs::read(store.path("man").unwrap()).unwrap();
    // Damage to the header's padding can leave the same file.
    mutate(&model, 400, |path, _| match Model::open(path) {
        Ok(opened) => assert_eq!(opened.info(), store.load("man").unwrap().info()),
        Err(error) => assert_refused(&error, path),
    });
    let file = store.refiner_files().unwrap().pop().unwrap();
    mutate(&std::fs::read(&file).unwrap(), 400, |path, _| match Refiner::open(path) {
        Ok(opened) => assert_eq!(opened.info(), Refiner::open(&file).unwrap().info()),
        Err(error) => assert_refused(&error, path),
    });
}
