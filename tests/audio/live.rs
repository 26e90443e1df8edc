//! `play` and `live`, through cpal and ALSA. A busy machine may add gaps, so these tests compare what is between them.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use rustix::process::Signal;
use separate::audio::Format;
use separate::eval::si_sdr;

use crate::card::Card;
use crate::studio::*;

fn on(card: &Card, studio: &Studio, arguments: &str) -> Command {
    let mut command = studio.command(arguments);
    command.env("ALSA_CONFIG_PATH", &card.config);
    command
}

fn without_gaps(samples: &[f32]) -> Vec<f32> {
    samples.iter().copied().filter(|sample| *sample != 0.0).collect()
}

/// `high.wav`: seconds of the mixture at the card's rate.
fn at_48_khz(studio: &Studio, seconds: usize) -> Vec<f32> {
    let samples = resampled(&MIX.repeat(9)[RATE..][..seconds * RATE], 48_000);
    studio.save_as("high.wav", &samples, Format::new(48_000, 1).unwrap());
    samples
}

#[test]
fn a_solo_is_the_offline_stem_to_its_last_sample() {
    let studio = Studio::new();
    studio.run("refine -m woman,man --steps 30");
    at_48_khz(&studio, 2);
    let card = Card::new(&studio, &[]);
    let output = on(&card, &studio, "play high.wav -m woman,man -q best --solo man --gain man=-6dB").output().unwrap();
    assert!(output.status.success() && text(&output).contains("using the refiner"), "{}", text(&output));
    let stem = scaled(&studio.split("high.wav", "-q best")[1], 10.0_f32.powf(-0.3));
    assert!(largest_difference(&without_gaps(&card.heard()), &without_gaps(&stem)) < 1e-6);
}

#[test]
fn another_rate_is_played_at_its_own_pitch() {
    let studio = Studio::new();
    studio.save("short.wav", &MIX[RATE..3 * RATE]);
    let card = Card::new(&studio, &[]);
    assert!(on(&card, &studio, "play short.wav -m woman,man --mute man").status().unwrap().success());
    let (heard, stem) = (without_gaps(&card.heard()), resampled(&studio.split("short.wav", "")[0], 48_000));
    assert!((0..400).any(|lag| si_sdr(&heard[lag..], &stem) > 20.0));
}

#[test]
fn a_microphone_is_heard_and_recorded_and_survives_a_stall() {
    let studio = Studio::new();
    let spoken = at_48_khz(&studio, 4);
    let card = Card::new(&studio, &spoken);
    let child =
        on(&card, &studio, "live -m woman,man --solo man --record takes").stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| without_gaps(&card.heard()).len() > 24_000);
    signal(child.id(), Signal::STOP);
    std::thread::sleep(std::time::Duration::from_millis(300));
    signal(child.id(), Signal::CONT);
    eventually(|| without_gaps(&card.heard()).len() > 120_000);
    signal(child.id(), Signal::INT);
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && text(&output).contains("delay") && text(&output).contains("dropout"),
        "{}",
        text(&output)
    );
    let [_, stem] = studio.split("high.wav", "");
    assert_eq!(studio.read("takes/man.wav")[..96_000], stem[..96_000]);
    let wanted: std::collections::HashSet<u32> = stem.iter().map(|sample| sample.to_bits()).collect();
    assert!(without_gaps(&card.heard()).iter().filter(|sample| wanted.contains(&sample.to_bits())).count() > 60_000);
}

#[test]
fn a_microphone_with_a_short_delay_is_heard_and_recorded() {
    let studio = Studio::new();
    let spoken = at_48_khz(&studio, 2);
    let card = Card::new(&studio, &spoken);
    let arguments = "live -m woman,man --solo man --delay 10 --record takes --duration 1.5";
    let output = on(&card, &studio, arguments).output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
    let stem = studio.pipe("-m woman,man --solo man --delay 10 --pipe 48000", &spoken).0;
    assert_eq!(studio.read("takes/man.wav")[..48_000], stem[..48_000]);
    let wanted: std::collections::HashSet<u32> = stem.iter().map(|sample| sample.to_bits()).collect();
    assert!(without_gaps(&card.heard()).iter().filter(|sample| wanted.contains(&sample.to_bits())).count() > 12_000);
}

#[test]
fn a_pipe_answers_within_a_window_and_gives_the_offline_stem() {
    let studio = Studio::new();
    studio.run("refine -m woman,man --steps 30 --causal");
    let mut command = studio.command("live -m woman,man -q best --pipe 16000 --solo woman --record takes");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let bytes: Vec<u8> = MIX.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let mut answer = vec![0; 4 * 256];
    input.write_all(&bytes[..4 * 1024 + 1]).unwrap();
    output.read_exact(&mut answer).unwrap();
    std::thread::spawn(move || input.write_all(&bytes[4 * 1024 + 1..]).unwrap());
    output.read_to_end(&mut answer).unwrap();
    assert!(child.wait().unwrap().success());
    let [woman, man] = studio.split("mix.wav", "-q best");
    assert_ne!(woman, studio.split("mix.wav", "-q fast")[0]);
    assert!(answer.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).eq(woman));
    assert_eq!(studio.read("takes/man.wav"), man);
}

#[test]
fn a_device_that_is_missing_or_goes_away_points_to_the_file_route() {
    let studio = Studio::new();
    let card = Card::new(&studio, &MIX);
    assert!(text(&on(&card, &studio, "devices").output().unwrap()).contains("input, output, default"));
    studio.write("none.conf", "");
    let missing =
        studio.command("play mix.wav -m woman,man").env("ALSA_CONFIG_PATH", studio.path("none.conf")).output();
    let unknown = on(&card, &studio, "play mix.wav -m woman,man --output-device theremin").output();
    let child = on(&card, &studio, "live -m woman,man --record takes").stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| !without_gaps(&card.heard()).is_empty());
    card.unplug();
    for output in [missing, unknown, child.wait_with_output()].map(Result::unwrap) {
        assert!(
            output.status.code() == Some(1) && text(&output).contains("writes the stems to files"),
            "{}",
            text(&output)
        );
    }
    assert!(!studio.read("takes/man.wav").is_empty());
}

#[test]
fn the_mixer_obeys_its_keys_and_restores_the_terminal() {
    for way_out in ["q", "\x03", "signal"] {
        let studio = Studio::new();
        studio.save("long.wav", &MIX.repeat(20));
        let (card, terminal) = (Card::new(&studio, &[]), native_pty_system().openpty(PtySize::default()).unwrap());
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_separate"));
        command.args(["play", "long.wav", "--models", "woman,man"]);
        command.cwd(studio.path(""));
        command.env("SEPARATE_MODELS", studio.path("store"));
        command.env("ALSA_CONFIG_PATH", &card.config);
        let cooked = terminal.master.get_termios();
        let mut child = terminal.slave.spawn_command(command).unwrap();
        let (screen, mut reader) =
            (Arc::new(Mutex::new(vt100::Parser::default())), terminal.master.try_clone_reader().unwrap());
        let shared = screen.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                shared.lock().unwrap().process(&bytes[..count]);
            }
        });
        let mut keys = terminal.master.take_writer().unwrap();
        let mut press = |pressed: &str, shown: &str| {
            keys.write_all(pressed.as_bytes()).unwrap();
            eventually(|| screen.lock().unwrap().screen().contents().contains(shown));
        };
        let sounding = || card.heard().iter().rev().take(9600).any(|sample| *sample != 0.0);
        press("", "q quit");
        if way_out == "q" {
            press("", "█");
            press("m\x1b[Bm", "MUTE");
            eventually(|| !sounding());
            press("c", "[the mixture]");
            eventually(sounding);
            press("cs++", "+2 dB SOLO MUTE");
            press(" ", "[paused]");
            eventually(|| !sounding());
            press("\x1b[H", "0:00 / 2:22");
            press(&"\x1b[C".repeat(13), "1:05 / 2:22");
            press("\x1b[D ", "1:01 / 2:22");
            assert!(sounding());
        }
        match way_out {
            "signal" => signal(child.process_id().unwrap(), Signal::TERM),
            key => press(key, "dropout"),
        }
        assert!(child.wait().unwrap().success());
        eventually(|| {
            !screen.lock().unwrap().screen().alternate_screen() && !screen.lock().unwrap().screen().hide_cursor()
        });
        assert!(terminal.master.get_termios() == cooked);
    }
}
