//! A delay of less than a window.

use std::io::{Read, Write};
use std::process::Stdio;

use proptest::prelude::*;
use separate::audio::Format;
use separate::eval::si_sdr;
use separate::{Separator, Settings, Stems};

use crate::studio::*;

/// The woman's gain in decibels through `live --pipe`.
fn gain(studio: &Studio, flags: &str) -> f64 {
    let stem = studio.pipe(&format!("-m woman,man --solo woman --pipe 16000 {flags}"), &MIX).0;
    si_sdr(&stem, &WOMAN) - si_sdr(&MIX, &WOMAN)
}

#[test]
fn a_shorter_delay_costs_little() {
    let studio = Studio::new();
    let usual = gain(&studio, "-q fast");
    for (delay, most) in [(60, 0.5), (40, 0.5), (20, 1.3), (10, 2.4), (5, 4.0)] {
        let short = gain(&studio, &format!("--delay {delay}"));
        assert!(short > usual - most && short != usual, "{delay} ms: {short} against {usual}");
    }
    assert_eq!(gain(&studio, "--delay 64"), usual);
    assert_eq!(gain(&studio, "--delay 500ms"), usual);
}

#[test]
fn a_pipe_answers_within_the_delay_that_it_shows() {
    let studio = Studio::new();
    let mut command = studio.command("live -m woman,man --pipe 16000 --delay 7.5 --record takes");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let speech = &MIX[RATE..][..1200];
    input.write_all(bytemuck::cast_slice(&speech[..119])).unwrap();
    for (late, sample) in speech[119..].iter().enumerate() {
        let mut answer = [0; 4];
        input.write_all(&sample.to_le_bytes()).unwrap();
        output.read_exact(&mut answer).unwrap();
        assert!((f32::from_le_bytes(answer) - speech[late]).abs() < 1e-6);
    }
    drop(input);
    assert!(text(&child.wait_with_output().unwrap()).contains("delay 7.5 ms"));
    assert!(largest_difference(&add(&studio.read("takes/woman.wav"), &studio.read("takes/man.wav")), speech) < 1e-6);
}

#[test]
fn noise_goes_to_the_rest_at_a_short_delay_too() {
    let (studio, noisy) = (Studio::new(), add(&WOMAN, &noise(WOMAN.len(), -31.0)));
    let score = |flags: &str| {
        let stem = studio.pipe(&format!("-m woman --rest --solo woman --pipe 16000{flags}"), &noisy).0;
        si_sdr(&stem, &WOMAN) - si_sdr(&noisy, &WOMAN)
    };
    let (usual, short) = (score(""), score(" --delay 10"));
    assert!(short > 3.0 && short > usual - 2.4, "{short} against {usual}");
}

#[test]
fn a_refiner_for_a_delay_beats_the_dictionaries_and_serves_no_other() {
    let separator = |refiner, delay_ms| {
        let settings = Settings { delay_ms, ..Settings::default() };
        Separator::new(&MODELS, refiner, mono(), &settings)
    };
    let score = |refiner| si_sdr(&separator(refiner, Some(20.0)).unwrap().split(&MIX).unwrap()[0], &WOMAN);
    let (fast, best) = (score(None), score(Some(&*FOR_20_MS)));
    assert!(best > fast + 0.5 && FOR_20_MS.info().helps(), "{best} against {fast}");
    assert_eq!(separator(Some(&FOR_20_MS), None).unwrap().delay(), 320);
    for (refiner, delay_ms) in [(&*FOR_20_MS, 10.0), (&*FOR_20_MS, 64.0), (&*CAUSAL, 20.0)] {
        assert!(separator(Some(refiner), Some(delay_ms)).err().unwrap().to_string().contains("another delay"));
    }
}

#[test]
fn each_delay_has_its_own_refiner_in_the_store() {
    let studio = Studio::new();
    let said = |flags: &str| studio.pipe(&format!("-m woman,man --pipe 44100{flags}"), &MIX[..4000]).1;
    assert!(studio.json("refine -m woman,man --delay 64 --steps 1 --json").get("delay_ms").is_none());
    assert!(said(" --delay 32.5").contains("trains a refiner for this delay"));
    let info = studio.json("refine -m woman,man --causal --delay 32.5 --steps 2 --json");
    assert!(info["delay_ms"] == 32.5 && info["causal"] == true, "{info}");
    for (flags, delay) in [(" -q best --delay 32.5", "delay 32.5 ms"), (" -q best", "delay 64 ms")] {
        let said = said(flags);
        assert!(
            said.contains("using the causal refiner") && said.contains(delay) && !said.contains("training"),
            "{said}"
        );
    }
    assert!(studio.run("models").contains("causal for 32.5 ms") && studio.files("store/refiners").len() == 2);
    studio.run("models remove --refiner man,woman");
    assert!(studio.files("store/refiners").is_empty());
}

#[test]
fn a_delay_outside_the_limits_is_refused() {
    let studio = Studio::new();
    for delay in ["4.9", "0", "513", "nan", "inf"] {
        studio.refuses(&format!("live -m woman,man --pipe 16000 --delay {delay}"), 2, &["--delay", "5 to 512 ms"]);
    }
    studio.refuses("live -m woman,man --pipe 16000 --delay short", 2, &["milliseconds"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_delay_is_the_longest_wait_of_any_sample(rate in 4000..100_000_u32, delay_ms in 5.0..63.0_f32) {
        let mut settings = Settings::default();
        (settings.delay_ms, settings.real_time) = (Some(delay_ms), true);
        let mut separator = Separator::new(&MODELS, None, Format::new(rate, 1).unwrap(), &settings).unwrap();
        let (mut stems, mut waiting, mut longest) = (Stems::default(), 0, 0);
        for sample in &MIX[RATE..][..3 * separator.delay()] {
            separator.push(&[*sample], &mut stems).unwrap();
            longest = longest.max(waiting + 1);
            waiting = waiting + 1 - stems.mixture.len();
        }
        prop_assert_eq!(longest, separator.delay());
        let asked = f64::from(delay_ms) * f64::from(rate) / 1000.0;
        prop_assert!((asked - 4.0..=asked).contains(&(longest as f64)));
    }
}
