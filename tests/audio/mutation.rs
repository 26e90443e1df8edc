//! Seeded damage to every kind of file. A reader may refuse the result, but not panic, hang or pass it as sound.

use rand::{RngExt, SeedableRng};
use separate::{Labels, Model, Refiner};

use crate::formats::{FIXTURES, fixture};
use crate::studio::*;

/// Calls `check` with the path and bytes of each of `count` damaged copies. Most damage is near the start.
fn mutate(original: &[u8], count: usize, mut check: impl FnMut(&std::path::Path, &[u8])) {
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
        studio.write("damaged", &bytes);
        check(&studio.path("damaged"), &bytes);
    }
}

#[test]
fn damaged_audio() {
    for (name, ..) in FIXTURES {
        mutate(&std::fs::read(fixture(name)).unwrap(), 300, |path, _| {
            let mut samples = Vec::new();
            let outcome = crate::recordings::open_alone(path, None)
                .and_then(|mut reader| reader.read(1 << 20, &mut samples).and(reader.seek(9000)));
            match outcome {
                Ok(()) => assert!(samples.iter().all(|sample| sample.is_finite())),
                Err(error) => assert!(error.to_string().contains("damaged"), "{name}: {error}"),
            }
        });
    }
}

#[test]
fn damaged_labels() {
    for text in crate::labels::SPELLINGS {
        mutate(text.as_bytes(), 300, |path, _| match Labels::open(path, "talk".as_ref(), None) {
            Ok(labels) => assert!(labels.iter().all(|(span, name)| span.start() < span.end() && !name.is_empty())),
            Err(error) => assert!(error.to_string().contains("damaged"), "{error}"),
        });
    }
}

#[test]
fn damaged_models_and_refiners() {
    let store = separate::Store::at(source("tests/fixtures/store-1"));
    let model = std::fs::read(store.path("man").unwrap()).unwrap();
    mutate(&model, 400, |path, _| {
        // Damage to the header's padding can leave the same file.
        if let Ok(opened) = Model::open(path) {
            assert_eq!(opened.info(), store.load("man").unwrap().info());
        }
    });
    let file = store.refiner_files().unwrap().pop().unwrap();
    mutate(&std::fs::read(&file).unwrap(), 400, |path, _| {
        if let Ok(opened) = Refiner::open(path) {
            assert_eq!(opened.info(), Refiner::open(&file).unwrap().info());
        }
    });
}
