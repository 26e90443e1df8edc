//! Training, the store, and stored files.

use separate::audio::Format;
use separate::eval::si_sdr;
use separate::{Model, Refiner, Refining, Separator, Settings};

use crate::studio::*;

#[test]
fn training_gives_the_same_file_on_any_number_of_threads() {
    let studio = Studio::empty();
    asset("man-examples").chunks(3 * RATE).enumerate().for_each(|(n, part)| studio.save(&format!("man/{n}.wav"), part));
    let train = |flags: &str| {
        (studio.run(&format!("train man man --force --iterations 9 {flags}")), studio.bytes("store/man.safetensors")).1
    };
    assert_eq!(train("--threads 1"), train("--threads 3"));
    assert_ne!(train("--seed 0"), train("--seed 1"));
}

#[test]
fn mixed_rates_levels_and_silence_make_a_model_that_works_with_another_rate() {
    let (studio, examples) = (Studio::new(), asset("man-examples"));
    studio.save_as("man/high.wav", &resampled(&examples[..9 * RATE], 44_100), Format::new(44_100, 1).unwrap());
    studio.save("man/faint.wav", &[vec![0.0; 200 * RATE], scaled(&examples[9 * RATE..], 0.05)].concat());
    studio.save("man/nothing.wav", &[0.0; RATE]);
    let info = studio.json("train man man --force --json");
    assert!(info["rate"] == 44_100 && info["seconds"].as_f64().unwrap() < 18.0, "{info}");
    assert!(si_sdr(&studio.split("mix.wav", "")[1], &MAN) > 5.5);
}

#[test]
fn every_divergence_and_another_window_separate() {
    let studio = Studio::new();
    for flags in ["--divergence squares", "--divergence IS", "--window 32 --atoms 40 --sparsity 1"] {
        for name in ["woman", "man"] {
            studio.save("examples.wav", &asset(&format!("{name}-examples")));
            studio.run(&format!("train {name} examples.wav --force --iterations 40 {flags}"));
            if name == "woman" {
                studio.refuses("mix.wav -m woman,man --force", 1, &["train them with the same"]);
            }
        }
        let score = si_sdr(&studio.split("mix.wav", "--mask-exponent 1.5")[1], &MAN);
        assert!(score > 3.0, "{flags}: {score}");
    }
}

#[test]
fn a_tenth_is_held_out_and_long_examples_are_sampled() {
    let (studio, examples) = (Studio::empty(), asset("woman-examples"));
    for (copies, trained, held_out) in [(2, 100.0, 0.0), (3, 135.0, 15.0), (24, 870.0, 30.0)] {
        studio.save("long.wav", &examples.repeat(copies));
        let info = studio.json("train long long.wav --force --iterations 1 --json");
        assert_eq!((info["seconds"].as_f64(), info["held_out_seconds"].as_f64()), (Some(trained), Some(held_out)));
    }
}

#[test]
fn bad_examples_and_names_are_refused() {
    let studio = Studio::new();
    studio.save("silent.wav", &[0.0; RATE]);
    studio.save("blip.wav", &MIX[RATE..][..100]);
    studio.refuses("train hush silent.wav", 1, &["hush", "silent"]);
    studio.refuses("train blip blip.wav", 1, &["too short"]);
    studio.refuses("train a mix.wav absent.wav", 1, &["absent.wav"]);
    studio.refuses("train man mix.wav", 1, &["--force"]);
    for name in ["../outside", ".hidden", "a,b", "c:d"] {
        studio.refuses(&format!("train {name} mix.wav"), 1, &["name"]);
    }
    studio.refuses("mix.wav -m man,wuman", 1, &["\"wuman\"", "nearest is \"woman\""]);
    assert_eq!(studio.files("store"), ["man.safetensors", "woman.safetensors"]);
}

#[test]
fn export_leaves_the_voice_out_unless_asked() {
    let studio = Studio::new();
    let before = studio.split("mix.wav", "");
    studio.run("models export man");
    studio.run("models export man whole.safetensors --with-audio");
    studio.refuses("models export man", 1, &["--force"]);
    assert!(studio.bytes("man.safetensors").len() < 200_000);
    assert_eq!(studio.bytes("whole.safetensors"), studio.bytes("store/man.safetensors"));
    studio.run("models remove man");
    studio.run("mix.wav -m woman,man.safetensors -o by-path");
    assert_eq!(studio.read("by-path/mix/man.wav"), before[1]);
    assert_eq!(studio.json("models import man.safetensors --json")["has_audio"], false);
    studio.refuses("refine -m woman,man", 1, &["the model man", "separate train NAME AUDIO"]);
    assert_eq!(studio.json("models import whole.safetensors --name ben --json")["has_audio"], true);
    assert_eq!(studio.json("train bare mix.wav --no-keep-audio --iterations 1 --json")["has_audio"], false);
    assert_eq!(studio.json("models --json")["models"].as_array().unwrap().len(), 4);
    assert!(studio.run("models show ben --report").contains("128 atoms"));
    assert!(studio.bytes("ben.html").len() > 10_000);
}

#[test]
fn a_damaged_or_newer_model_is_an_error() {
    let studio = Studio::new();
    let good = studio.bytes("store/man.safetensors");
    let version = good.windows(11).position(|part| part == b"version\\\":1").unwrap() + 10;
    for (at, cause) in [(3, "damaged"), (5000, "checksum"), (good.len() - 9, "checksum"), (version, "upgrade")] {
        let mut bad = good.clone();
        bad[at] ^= 2;
        studio.write("store/man.safetensors", bad);
        studio.refuses("mix.wav -m woman,man", 1, &["man.safetensors", cause]);
    }
    studio.refuses("models", 1, &["man.safetensors"]);
    studio.run("models remove man");
    assert!(studio.run("models").contains("woman"));
}

#[test]
fn of_processes_that_race_for_a_name_one_wins() {
    let studio = Studio::new();
    let start = |seed| studio.command(&format!("train prize mix.wav --iterations 20 --seed {seed}")).spawn().unwrap();
    let racers: Vec<_> = (0..4).map(start).collect();
    assert_eq!(racers.into_iter().filter_map(|mut racer| racer.wait().unwrap().success().then_some(())).count(), 1);
    assert_eq!(
        studio.files("store"),
        ["man.safetensors", "prize.origin.json", "prize.safetensors", "woman.safetensors"]
    );
    studio.run("models show prize");
}

/// These files are as users stored them. They must never be made again.
#[test]
fn files_of_format_one_open_whole_and_mean_the_same() {
    let store = separate::Store::at(source("tests/fixtures/store-1"));
    let models: Vec<Model> = ["woman", "man"].map(|name| store.load(name).unwrap()).into();
    let refiner: Refiner = store.refiner(&models, &Refining::default()).unwrap().unwrap();
    let causal: Refiner = store.refiner(&models, &Refining { causal: true, ..Refining::default() }).unwrap().unwrap();
    for (refiner, recorded) in [(None, 5.34), (Some(&refiner), 6.11), (Some(&causal), 5.73)] {
        let stems = Separator::new(&models, refiner, mono(), &Settings::default()).unwrap().split(&MIX).unwrap();
        assert!((si_sdr(&stems[0], &WOMAN) - recorded).abs() < 0.05, "{}", si_sdr(&stems[0], &WOMAN));
    }
    let refining = separate::Refining { steps: Some(1), ..separate::Refining::default() };
    assert!(Refiner::train(&models, &refining, separate::Progress::NONE).unwrap().info().optimistic);
}

#[test]
fn refiners_of_later_formats_open_whole_and_mean_the_same() {
    let models = separate::Store::at(source("tests/fixtures/store-1")).load_all(&["woman", "man"]).unwrap();
    for (format, recorded) in [(2, 7.67), (3, 8.30)] {
        let refiner = Refiner::open(source(&format!("tests/fixtures/refiner-{format}.safetensors"))).unwrap();
        let stems = Separator::new(&models, Some(&refiner), mono(), &Settings::default()).unwrap().split(&MIX).unwrap();
        assert!((si_sdr(&stems[0], &WOMAN) - recorded).abs() < 0.05, "{}", si_sdr(&stems[0], &WOMAN));
    }
}
