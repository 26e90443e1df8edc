//! `separate decompose`, driven as a user would.

use std::f32::consts::TAU;
use std::path::Path;

use assert_cmd::Command;
use assert_cmd::assert::Assert;

const RATE: u32 = 8000;

/// Two notes that come and go at different rates, with a length that is no multiple of the hop.
fn notes() -> [Vec<f32>; 2] {
    [(330.0, 1.1, 0.3), (1210.0, 1.7, 0.15)].map(|(hertz, beat, level)| {
        let sample = |t: f32| level * (TAU * hertz * t).sin() * (TAU * beat * t).sin().max(0.0);
        (0..4 * RATE + 37).map(|n| sample(n as f32 / RATE as f32)).collect()
    })
}

/// Writes 16-bit stereo whose channels have opposite polarity.
fn write(path: &Path, samples: impl Iterator<Item = f32>) {
    let spec =
        hound::WavSpec { channels: 2, sample_rate: RATE, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut writer = hound::WavWriter::create(path, spec).unwrap();
    samples
        .flat_map(|sample| [sample, -sample])
        .for_each(|sample| writer.write_sample((sample * 32768.0) as i16).unwrap());
    writer.finalize().unwrap();
}

fn read(path: &Path) -> Vec<i32> {
    hound::WavReader::open(path).unwrap().samples().map(Result::unwrap).collect()
}

fn folder_with_duet() -> tempfile::TempDir {
    let (folder, [low, high]) = (tempfile::tempdir().unwrap(), notes());
    write(&folder.path().join("duet.wav"), low.iter().zip(&high).map(|(low, high)| low + high));
    folder
}

fn run(folder: &Path, arguments: &str) -> Assert {
    let mut command = Command::new(env!("CARGO_BIN_EXE_separate"));
    command
        .current_dir(folder)
        .env("SEPARATE_MODELS", folder.join("models"))
        .args(arguments.split_whitespace())
        .assert()
}

/// How far the error of a track's first channel is under the note, in dB.
fn accuracy(track: &[i32], note: &[f32]) -> f32 {
    let error: f32 =
        track.iter().step_by(2).zip(note).map(|(&found, note)| (found as f32 / 32768.0 - note).powi(2)).sum();
    10.0 * (note.iter().map(|sample| sample * sample).sum::<f32>() / error).log10()
}

#[test]
fn components_are_the_notes_and_add_up_exactly_with_or_without_priors() {
    let folder = folder_with_duet();
    let (at, mixture) = (folder.path(), read(&folder.path().join("duet.wav")));
    for flags in ["", "--smooth-time 80", "--smooth-time 80 --smooth-frequency 30"] {
        run(at, &format!("decompose duet.wav --rank 2 --force {flags}")).success();
        let tracks = [1, 2].map(|k| read(&at.join(format!("decomposed/duet/component-{k}.wav"))));
        assert!(tracks[0].iter().zip(&tracks[1]).map(|(a, b)| a + b).eq(mixture.iter().copied()), "{flags}");
        assert!(tracks.iter().zip(notes()).all(|(track, note)| accuracy(track, &note) > 25.0), "{flags}");
    }
    let page = std::fs::read_to_string(at.join("decomposed/duet/report.html")).unwrap();
    assert!(page.contains("component-2.wav") && page.contains("activation 2") && page.contains("smooth over 30 Hz"));
}

#[test]
fn groups_join_the_components_in_their_folder_and_become_models_that_separate() {
    let folder = folder_with_duet();
    let at = folder.path();
    run(at, "decompose duet.wav --rank 2 -o out").success();
    run(at, "decompose duet.wav --rank 2 -o out --group low=1 --group high=2 --save-models").success();
    assert_eq!(read(&at.join("out/low.wav")), read(&at.join("out/component-1.wav")));
    run(at, "duet.wav --models low,high --quality fast").success();
    let [_, high] = notes();
    assert!(accuracy(&read(&at.join("separated/duet/high.wav")), &high) > 10.0);
}

#[test]
fn a_part_of_any_length_keeps_its_samples_and_a_name_stays_in_the_folder() {
    let folder = folder_with_duet();
    let (at, mixture) = (folder.path(), read(&folder.path().join("duet.wav")));
    for (duration, frames) in [("0.001", 8), ("0.5", 4000)] {
        run(at, &format!("decompose duet.wav -k 3 -o out --force --start 1 --duration {duration} --group ../<i>=1-3"))
            .success();
        assert_eq!(read(&at.join("out/_.__i_.wav")), mixture[16_000..][..2 * frames]);
    }
    assert!(!std::fs::read_to_string(at.join("out/groups.html")).unwrap().contains("../<i>"));
}

#[test]
fn what_cannot_be_done_is_refused_and_writes_nothing() {
    let folder = folder_with_duet();
    let at = folder.path();
    write(&at.join("silence.wav"), std::iter::repeat_n(0.0, 4000));
    run(at, "decompose duet.wav -k 1 -o taken").success();
    for (arguments, status, expected) in [
        ("duet.wav -k 0", 2, "1 to 200"),
        ("duet.wav -k 2 --smooth-time 0", 2, "smoothing over 0"),
        ("duet.wav -k 2 --group a", 2, "violin=1,3,5-8"),
        ("duet.wav -k 2 --group a=3", 1, "the rank is 2"),
        ("duet.wav -k 2 --group a=1 --group b=1-2", 1, "named twice"),
        ("duet.wav -k 2 --group duet=1 -o . --force", 1, "is an input"),
        ("duet.wav -k 2 --start 9", 1, "past the end"),
        ("duet.wav -k 1 -o taken", 1, "--force"),
        ("silence.wav -k 2", 1, "silence.wav: it is silent"),
    ] {
        let failed = run(at, &format!("decompose {arguments}")).code(status);
        let message = String::from_utf8_lossy(&failed.get_output().stderr);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert!(!at.join("decomposed").exists());
}

#[test]
fn sound_that_flac_cannot_hold_gets_advice() {
    let (folder, [low, _]) = (tempfile::tempdir().unwrap(), notes());
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: RATE,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut writer = hound::WavWriter::create(folder.path().join("hot.wav"), spec).unwrap();
    low.iter().for_each(|sample| writer.write_sample(20.0 * sample).unwrap());
    writer.finalize().unwrap();
    let done = run(folder.path(), "decompose hot.wav --rank 2 --iterations 5 --format flac").success();
    assert!(String::from_utf8_lossy(&done.get_output().stderr).contains("--format wav"));
}

#[test]
fn a_lower_rank_leaves_no_components_of_the_higher() {
    let folder = folder_with_duet();
    let at = folder.path();
    run(at, "decompose duet.wav -k 3 --iterations 5 -o out").success();
    run(at, "decompose duet.wav -k 3 --iterations 5 -o out --group low=1").success();
    let done = run(at, "decompose duet.wav -k 2 --iterations 5 -o out --force").success();
    assert!(!at.join("out/component-3.wav").exists() && at.join("out/low.wav").exists());
    assert!(String::from_utf8_lossy(&done.get_output().stderr).contains("low.wav"));
}
