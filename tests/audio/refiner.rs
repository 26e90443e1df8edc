//! Training, storing and choosing refiners.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use separate::eval::si_sdr;
use separate::{ErrorKind, Existing, Progress, Refiner, Refining, Separator, Settings, Step};

use separate_engine::Purpose;

use crate::conversation::TRACKS;
use crate::studio::*;

#[test]
fn a_brief_training_beats_the_dictionaries_on_unseen_speech() {
    let score = |refiner| {
        si_sdr(&Separator::new(&MODELS, refiner, mono(), &Settings::default()).unwrap().split(&MIX).unwrap()[0], &WOMAN)
    };
    let (fast, best) = (score(None), score(Some(&REFINER)));
    assert!(best > fast + 1.0, "{best} against {fast}");
    assert!(REFINER.info().helps() && REFINER.info().optimistic);
}

#[test]
fn by_default_a_conversation_gets_a_brief_training_that_cleans_its_overlaps() {
    // The man comes in two seconds early each time.
    let (studio, mut man) = (Studio::empty(), TRACKS[1].clone());
    man.rotate_left(2 * RATE);
    studio.save("talk.wav", &add(&TRACKS[0], &man));
    let score = |flags: &str| {
        studio.run(format!("talk.wav --names woman,man --force --report {flags}").trim_end());
        si_sdr(&studio.read("separated/talk/man.wav"), &man)
    };
    let (fast, default) = (score("--quality fast"), score(""));
    assert!(default > fast + 0.5, "{default} against {fast}");
    assert!(String::from_utf8_lossy(&studio.bytes("separated/talk/report.html")).contains("quick effort"));
}

#[test]
fn by_default_example_files_get_a_brief_training_too() {
    let studio = Studio::empty();
    studio.save("mix.wav", &MIX);
    studio.save("woman.wav", &asset("woman-examples"));
    studio.save("man.wav", &asset("man-examples"));
    let score = |flags: &str| {
        studio.run(&format!("mix.wav -s woman=woman.wav -s man=man.wav --force {flags}"));
        si_sdr(&studio.read("separated/mix/woman.wav"), &WOMAN)
    };
    let (fast, default) = (score("--quality fast"), score("--report"));
    assert!(default > fast + 0.5, "{default} against {fast}");
    assert!(String::from_utf8_lossy(&studio.bytes("separated/mix/report.html")).contains("quick effort"));
}

#[test]
fn a_refiner_for_talk_is_the_same_on_any_threads_and_serves_other_rates_and_three_people() {
    let studio = Studio::new();
    studio.run("train third mix.wav --iterations 5");
    let models = studio.store().load_all(&["woman", "man", "third"]).unwrap();
    let refining = Refining { steps: Some(6), purpose: Purpose::Speakers, ..Refining::default() };
    let [refiner, again] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Refiner::train(&models, &refining, Progress::NONE).unwrap())
    });
    assert_eq!(refiner.info(), again.info());
    assert!(refiner.info().sources.iter().all(|source| source.best_db.is_finite() && source.best_db != 0.0));
    for (rate, channels) in [(6000, 1), (44_100, 2)] {
        let format = separate::audio::Format::new(rate, channels).unwrap();
        let mut separator = Separator::new(&models, Some(&refiner), format, &Settings::default()).unwrap();
        let stems = separator.split(&MIX[..40_000]).unwrap();
        assert!(largest_difference(&add(&add(&stems[0], &stems[1]), &stems[2]), &MIX[..40_000]) < 1e-5);
        assert!(stems.iter().all(|stem| si_sdr(stem, &MIX[..40_000]) > 0.0), "a stem has lost its share at {rate} Hz");
    }
}

#[test]
fn a_refiner_is_found_in_any_order_and_never_for_a_retrained_model() {
    let studio = Studio::new();
    assert!(studio.run("mix.wav -m woman,man").contains("quality fast"));
    let said = studio.run("refine -m woman,man --steps 200");
    assert!(said.contains("optimistic") && said.contains("more examples of woman and man"), "{said}");
    assert!(studio.run("mix.wav -m man,woman --force").contains("quality best"));
    assert_ne!(studio.split("mix.wav", ""), studio.split("mix.wav", "--quality fast"));
    assert_eq!(studio.json("refine -m man,woman --steps 2 --json")["steps"], 200);
    assert_eq!(studio.json("refine -m man,woman --steps 2 --causal --json")["causal"], true);
    assert_eq!(studio.json("refine -m man,woman --steps 3 --causal --json")["steps"], 3);
    assert!(studio.run("models").contains("look-ahead"));

    studio.run("train man mix.wav --force --iterations 2");
    assert!(studio.run("mix.wav -m woman,man --force").contains("quality fast"));
    studio.run("models remove man");
    assert_eq!(studio.files("store"), ["woman.safetensors"]);
}

#[test]
fn a_refiner_that_does_harm_is_used_only_when_asked_for() {
    let studio = Studio::new();
    studio.run("refine -m woman,man --steps 1");
    let file = studio.store().refiner_files().unwrap().remove(0);
    let stored = Refiner::open(&file).unwrap();
    assert!(!stored.info().helps(), "one step from random weights should not help: {:?}", stored.info());
    assert!(studio.run("mix.wav -m woman,man").contains("the refiner is not used"));
    assert!(studio.run("mix.wav -m woman,man --force --quality best").contains("using the refiner"));
    studio.run("models remove --refiner man,woman");
    assert!(!file.exists());
}

#[test]
fn a_resumed_training_and_any_number_of_threads_give_the_same_file() {
    let (resumed, straight, mut refining) = (Studio::new(), Studio::new(), Refining::default());
    refining.steps = Some(20);
    let stop = |step: Step<'_>| if step.done == 11 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let outcome = resumed.store().refine(&MODELS, &refining, Existing::Keep, Progress::new(&stop));
    assert!(outcome.is_err_and(|error| error.kind() == ErrorKind::Cancelled));
    let steps = AtomicU64::new(0);
    let count = |step: Step<'_>| {
        steps.fetch_add(step.score.is_some().into(), Ordering::Relaxed);
        ControlFlow::Continue(())
    };
    resumed.store().refine(&MODELS, &refining, Existing::Keep, Progress::new(&count)).unwrap();
    assert_eq!(steps.into_inner(), 9);

    for threads in [1, 7, 16] {
        straight.run(&format!("refine -m man,woman --steps 20 --force --threads {threads}"));
        let files = straight.files("store/refiners");
        assert_eq!(resumed.files("store/refiners"), files);
        let file = format!("store/refiners/{}", files[0]);
        assert!(resumed.bytes(&file) == straight.bytes(&file), "{threads} threads");
    }
}

#[test]
fn a_training_that_is_stopped_early_gives_a_refiner_that_helps_and_displaces_no_better_one() {
    let studio = Studio::new();
    let stopped_at = |stop: u64| {
        let refining = Refining { steps: Some(1000), ..Refining::default() };
        let watch = |step: Step<'_>| {
            if step.score.is_some() && step.done == stop {
                refining.early_stop.request();
            }
            ControlFlow::Continue(())
        };
        studio.store().refine(&MODELS, &refining, Existing::Keep, Progress::new(&watch)).unwrap().info().clone()
    };
    let long = stopped_at(100);
    assert!(long.helps() && (100..200).contains(&long.steps), "{long:?}");
    assert!(stopped_at(3).steps < 10);
    assert_eq!(studio.store().refiner(&MODELS, &Refining::default()).unwrap().unwrap().info(), &long);
}

#[test]
fn a_call_that_was_saved_at_a_higher_rate_is_refined_in_its_own_bands() {
    /// Only what lies under about 3 kHz, by a windowed sinc.
    fn narrow(samples: &[f32]) -> Vec<f32> {
        let tap = |index: i32| {
            let angle = std::f32::consts::PI * (index as f32 - 63.5);
            (0.38 * angle).sin() / angle * (angle / 128.0).cos().powi(4)
        };
        let taps: Vec<f32> = (0..128).map(tap).collect();
        samples.windows(128).map(|window| window.iter().zip(&taps).map(|(a, b)| a * b).sum()).collect()
    }
    let studio = Studio::empty();
    for name in ["woman", "man"] {
        studio.save_as("examples.wav", &narrow(&asset(&format!("{name}-examples"))), mono());
        studio.run(&format!("train {name} examples.wav --iterations 30"));
    }
    studio.run("refine -m woman,man --steps 120");
    let file = std::fs::read(studio.store().refiner_files().unwrap().remove(0)).unwrap();
    assert!(String::from_utf8_lossy(&file[..4096]).contains(r#"\"bands\":256"#));
    studio.save_as("mix.wav", &narrow(&MIX), mono());
    let score = |quality: &str| {
        studio.run(&format!("mix.wav -m woman,man --force --quality {quality}"));
        si_sdr(&studio.read("separated/mix/woman.wav"), &narrow(&WOMAN))
    };
    let (fast, best) = (score("fast"), score("best"));
    assert!(best > fast, "{best} against {fast}");
}

#[test]
fn three_sources_of_two_rates_are_refined() {
    let studio = Studio::new();
    studio.save_as("hiss.wav", &noise(48_000, -26.0), separate::audio::Format::new(8000, 1).unwrap());
    studio.run("train hiss hiss.wav --iterations 10 --atoms 8");
    let info = studio.json("refine -m woman,hiss,man --steps 30 --json");
    assert!(
        info["sources"].as_array().unwrap().iter().all(|source| source["best_db"].as_f64().unwrap() > 3.0),
        "{info}"
    );
    studio.run("mix.wav -m man,woman,hiss --quality best");
    assert!(si_sdr(&studio.read("separated/mix/woman.wav"), &WOMAN) > 4.0);
}
