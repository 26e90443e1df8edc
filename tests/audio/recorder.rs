//! `live --record`, when it is not allowed to finish.

use std::io::Write;
use std::process::{Command, Stdio};

use separate::audio::Reader;

use crate::studio::*;

fn raw(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

/// Checks that the stems' headers are true, and that they add up to the start of the mixture. Returns their length.
#[track_caller]
fn whole_frames(studio: &Studio, format: &str) -> usize {
    let files = ["woman", "man"].map(|name| studio.path(&format!("{format}/{name}.{format}")));
    assert!(files.iter().all(|file| Reader::open(file).unwrap().notices().is_empty()));
    let [woman, man] = files.map(read);
    assert!(largest_difference(&add(&woman, &man), &MIX[..woman.len()]) < 1e-6);
    assert_eq!(studio.files(format).len(), 2);
    woman.len()
}

#[test]
fn a_kill_leaves_playable_stems() {
    let studio = Studio::new();
    for format in ["wav", "flac"] {
        let mut command =
            studio.command(&format!("live -m woman,man --pipe 16000 --record {format} --format {format}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(&raw(&MIX[..3 * RATE])).unwrap();
        let mut last_seen = Vec::new();
        // Until the files have all that they can get, and have stopped changing.
        eventually(|| {
            let files = ["woman", "man"].map(|name| studio.path(&format!("{format}/{name}.{format}")));
            let frames = files
                .iter()
                .map(|file| Reader::open(file).ok().map(|reader| reader.frames()).filter(|frames| *frames > 0));
            let seen: Vec<Option<u64>> = frames.collect();
            std::thread::sleep(std::time::Duration::from_millis(300));
            std::mem::replace(&mut last_seen, seen.clone()) == seen && seen[0] == seen[1] && seen[0] > Some(45_000)
        });
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(whole_frames(&studio, format) > 45_000);
    }
}

/// A limit on the size of files fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_is_a_failure_that_keeps_what_was_whole() {
    let studio = Studio::new();
    studio.write("mix.f32", raw(&MIX));
    for format in ["wav", "flac"] {
        let flags = format!("-m woman,man --pipe 16000 --record {format} --format {format}");
        let script = format!("trap '' XFSZ; ulimit -f 128; exec \"$0\" live {flags} <mix.f32 >/dev/null");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_separate")]).current_dir(studio.path(""));
        let output = shell.env("SEPARATE_MODELS", studio.path("store")).output().unwrap();
        assert!(output.status.code() == Some(1) && text(&output).contains("too large"), "{}", text(&output));
        assert!((RATE..MIX.len()).contains(&whole_frames(&studio, format)));
    }
}
