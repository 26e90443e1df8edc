//! Errors that a front end can act on: each has its kind, and only the command names flags.

use separate::audio::Format;
use separate::workflow::{Quality, Request};
use separate::{ErrorKind, Examples, Model, Progress, Refiner, Refining, Training};

use crate::studio::*;

#[test]
fn the_library_gives_a_kind_and_names_no_flag() {
    let studio = Studio::new();
    let failure = |change: &dyn Fn(&mut Request)| {
        let mut request = Request::new([studio.path("mix.wav")]);
        request.models = vec!["woman".into(), "man".into()];
        request.quality = Some(Quality::Fast);
        request.store = Some(studio.store());
        request.job.folder = studio.path("out");
        change(&mut request);
        request.run(Progress::NONE, &mut |_| {}).err()
    };
    let learn = |request: &mut Request, source: &str| request.sources.push(source.parse().unwrap());
    let failures = [
        (ErrorKind::NoSuchModel, failure(&|request| request.models[0] = "women".into())),
        (ErrorKind::TooFewSources, failure(&|request| request.models.truncate(1))),
        (ErrorKind::NoSuchStem, failure(&|request| request.job.only = vec!["child".into()])),
        (ErrorKind::OverLimit, failure(&|request| request.learning.atoms = Some(1 << 20))),
        (ErrorKind::OutsideRecording, failure(&|request| request.job.start = 60.0)),
        (ErrorKind::OutsideRecording, failure(&|request| learn(request, "child=5-50"))),
        (ErrorKind::TooFewExamples, failure(&|request| learn(request, "child=1-1.1"))),
        (ErrorKind::SharedOutput, failure(&|request| request.inputs.push(studio.path("mix.wav")))),
        (
            ErrorKind::IncompatibleModels,
            failure(&|request| {
                learn(request, "child=1-3");
                request.learning.window_ms = Some(32.0);
            }),
        ),
        (ErrorKind::Exists, failure(&|_| {}).or_else(|| failure(&|_| {}))),
    ];
    for (kind, error) in failures {
        let error = error.unwrap();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(!error.to_string().contains(" --") && !error.to_string().contains("`separate"), "{error}");
    }
    studio.refuses("mix.wav -m women,man", 1, &["\"woman\"", "`separate models`"]);
    studio.refuses("mix.wav -m woman,man -o out", 1, &["--force"]);
}

#[test]
fn examples_that_are_silent_at_the_partners_rate_train_no_refiner() {
    let learn = |name: &str, samples: Vec<f32>, rate: u32| {
        let (mut examples, mut training) = (Examples::new(), Training::default());
        examples.add_samples(samples, Format::new(rate, 1).unwrap()).unwrap();
        (training.atoms, training.iterations) = (4, 2);
        Model::train(name, &examples, &training, Progress::NONE).unwrap()
    };
    let swell = |n: usize| (n as f32 / 16_000.0 * std::f32::consts::PI).sin().powi(2);
    let whistle = (0..16_000).map(|n| swell(n) * [0.0, 1.0, 0.0, -1.0][n % 4]).collect();
    let models = [learn("whistle", whistle, 48_000), learn("hiss", noise(8000, -20.0), 8000)];
    let refining = Refining { steps: Some(2), ..Refining::default() };
    assert_eq!(Refiner::train(&models, &refining, Progress::NONE).err().unwrap().kind(), ErrorKind::TooFewExamples);
}

#[cfg(target_os = "linux")]
#[test]
fn a_separator_that_cannot_fit_is_refused() {
    let studio = Studio::new();
    for (name, seed) in [("a", 1), ("b", 2)] {
        studio.run(&format!("train {name} mix.wav --window 512 --atoms 2 --iterations 1 --seed {seed}"));
    }
    studio.save_as("wide.wav", &[0.1; 64], Format::new(384_000, 64).unwrap());
    let mut capped = std::process::Command::new("sh");
    let script = "ulimit -v 400000; exec \"$0\" wide.wav -m a,b --rest --threads 1";
    capped.args(["-c", script, env!("CARGO_BIN_EXE_separate")]).current_dir(studio.path(""));
    let output = capped.env("SEPARATE_MODELS", studio.path("store")).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output).contains("GiB of memory"), "{}", text(&output));
}
