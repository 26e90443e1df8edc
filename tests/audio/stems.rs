//! The main command, and what is promised of stems.

use separate::audio::{Encoding, Format};
use separate::eval::si_sdr;

use crate::studio::*;

#[test]
fn the_demo_can_be_run_again() {
    let studio = Studio::empty();
    assert_eq!(studio.run("demo"), studio.run("demo"));
    assert!(!studio.path("store").exists());
}

#[test]
fn any_rate_is_separated_as_it_is() {
    let studio = Studio::new();
    for rate in [8_000, 11_025, 44_100, 96_000] {
        studio.save_as("other.wav", &resampled(&MIX, rate), Format::new(rate as u32, 1).unwrap());
        assert!(si_sdr(&studio.split("other.wav", "")[0], &resampled(&WOMAN, rate)) > 5.0, "{rate}");
    }
}

#[test]
fn opposite_polarity_does_not_cancel() {
    let studio = Studio::new();
    let opposed = |samples: &[f32]| samples.iter().flat_map(|sample| [*sample, -sample]).collect::<Vec<_>>();
    studio.save_as("stereo.wav", &opposed(&MIX), Format::new(16_000, 2).unwrap());
    studio.save_as("examples.wav", &opposed(&asset("man-examples")), Format::new(16_000, 2).unwrap());
    studio.run("train man examples.wav --force");
    assert!(si_sdr(&studio.split("stereo.wav", "")[0], &opposed(&WOMAN)) > 5.5);
}

#[test]
fn short_and_silent_files_keep_their_length() {
    let studio = Studio::new();
    for length in [1, 255, 256, 1025] {
        studio.save("short.wav", &MIX[RATE..][..length]);
        studio.split("short.wav", "");
    }
    studio.save("silent.wav", &[0.0; RATE]);
    assert!(studio.split("silent.wav", "")[0].iter().all(|sample| *sample == 0.0));
}

#[test]
fn integer_stems_add_up_exactly_even_at_full_scale() {
    let studio = Studio::new();
    let loud: Vec<f32> = MIX.iter().map(|sample| (12.0 * sample).clamp(-1.0, 0.99)).collect();
    for encoding in [Encoding::Int8, Encoding::Int16, Encoding::Int24] {
        studio.save_as("loud.wav", &loud, mono().encoded(encoding));
        let [woman, man] = studio.split("loud.wav", "");
        assert_eq!(add(&woman, &man), studio.read("loud.wav"));
        assert!(studio.run("loud.wav -m woman,man --force --format flac").contains("would have clipped"));
        assert_eq!(studio.read("separated/loud/man.flac"), man);
    }
}

#[test]
fn a_batch_gives_what_each_file_gives_and_survives_a_bad_one() {
    let studio = Studio::new();
    studio.save("takes/a.wav", &WOMAN);
    studio.save("takes/deeper/Ø.final.WAV", &MIX);
    studio.write("takes/bad.wav", "not audio\n".repeat(40));
    studio.write("takes/notes.txt", "");
    studio.refuses("takes -m woman,man -o batch", 1, &["bad.wav", "1 of 3"]);
    assert_eq!(
        studio.files("batch"),
        [
            "a/.separate-files.json",
            "a/man.wav",
            "a/woman.wav",
            "Ø.final/.separate-files.json",
            "Ø.final/man.wav",
            "Ø.final/woman.wav"
        ]
    );
    studio.run("mix.wav -m man,woman --threads 1");
    assert_eq!(studio.bytes("batch/Ø.final/man.wav"), studio.bytes("separated/mix/man.wav"));
}

#[test]
fn standard_input_gives_what_the_file_gives() {
    let studio = Studio::new();
    assert_cmd::Command::from_std(studio.command("- -m woman,man"))
        .write_stdin(studio.bytes("mix.wav"))
        .assert()
        .success();
    assert_eq!(studio.read("separated/stdin/man.wav"), studio.split("mix.wav", "")[1]);
}

#[test]
fn nothing_is_overwritten_unasked() {
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man");
    studio.refuses("mix.wav -m woman,man", 1, &["woman.wav", "--force"]);
    studio.save("other/MIX.wav", &MAN);
    studio.refuses("mix.wav other -m woman,man -o clash", 1, &["mix.wav", "MIX.wav"]);
    studio.save("man/man.wav", &MIX);
    studio.refuses("man/man.wav -m woman,man -o . --force", 1, &["is an input"]);
    assert_eq!(studio.read("clash/mix/man.wav"), studio.read("separated/mix/man.wav"));
}

#[test]
fn a_failure_midway_leaves_earlier_stems_whole() {
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man");
    let before = studio.bytes("separated/mix/man.wav");
    studio.save("mix.wav", &[MIX.repeat(5), vec![f32::NAN]].concat());
    studio.refuses("mix.wav -m woman,man --force", 1, &["mix.wav", "0:35.5", "NaN"]);
    // A limit on the size of files fails a write as a full disk does.
    #[cfg(unix)]
    for format in ["wav", "flac"] {
        studio.save("mix.wav", &MIX);
        let script = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" mix.wav -m woman,man --force --format {format}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_separate")]).current_dir(studio.path(""));
        let output = shell.env("SEPARATE_MODELS", studio.path("store")).output().unwrap();
        assert!(output.status.code() == Some(1) && text(&output).contains("man."), "{}", text(&output));
    }
    assert_eq!(studio.files("separated"), ["mix/.separate-files.json", "mix/man.wav", "mix/woman.wav"]);
    assert_eq!(studio.bytes("separated/mix/man.wav"), before);
}

#[cfg(unix)]
#[test]
fn an_interruption_or_a_kill_leaves_earlier_stems_whole() {
    use rustix::process::Signal;
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man");
    let before = studio.bytes("separated/mix/man.wav");
    studio.save("mix.wav", &MIX.repeat(40));
    for (kind, files_left) in [(Signal::INT, 3), (Signal::KILL, 5)] {
        let mut child = studio.command("mix.wav -m woman,man --force --iterations 300").spawn().unwrap();
        eventually(|| studio.files("separated").len() == 5);
        signal(child.id(), kind);
        assert!(!child.wait().unwrap().success());
        assert_eq!(
            (studio.files("separated").len(), studio.bytes("separated/mix/man.wav")),
            (files_left, before.clone())
        );
    }
    studio.run("mix.wav -m woman,man --force --duration 1");
    assert_eq!(studio.files("separated").len(), 3);
}

#[test]
fn a_part_is_the_same_as_in_the_whole() {
    let studio = Studio::new();
    studio.save("long.wav", &MIX.repeat(4));
    let [whole, _] = studio.split("long.wav", "");
    studio.run("long.wav -m woman,man -o part --start 0:20.5 --duration 2 --only woman");
    assert_eq!(studio.files("part"), ["long/.separate-files.json", "long/woman.wav"]);
    assert_eq!(studio.read("part/long/woman.wav"), whole[41 * RATE / 2..][..2 * RATE]);
    studio.refuses("long.wav -m woman,man -o late --start 5:00", 1, &["5:00", "past the end"]);
    studio.refuses("long.wav -m woman,man --only child", 1, &["child", "woman, man"]);
}

#[test]
fn strength_trades_leakage() {
    let studio = Studio::new();
    studio.save("alone.wav", &WOMAN);
    let leaks = ["gentle", "normal", "1"]
        .map(|strength| level_db(&studio.split("alone.wav", &format!("--strength {strength}"))[1]));
    assert!(leaks[0] > leaks[1] + 1.0 && leaks[1] > leaks[2], "{leaks:?}");
}

#[test]
fn wrong_usage_exits_with_two() {
    let studio = Studio::new();
    for arguments in
        ["--force", "mix.wav -m woman,man --iterations 0", "train a mix.wav --atoms 9999", "--force models"]
    {
        studio.refuses(arguments, 2, &[]);
    }
    studio.refuses("mix.wav -m woman", 1, &["--rest"]);
    studio.refuses("mix.wav -m woman,woman", 1, &["both named"]);
}

#[test]
fn completions_and_the_manual_cover_the_commands() {
    let studio = Studio::empty();
    assert!(studio.run("--threads 1 completions bash").contains("--no-keep-audio"));
    assert!(studio.run("man").contains("SEPARATE REFINE"));
}
