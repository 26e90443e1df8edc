//! What can be known early is refused early, and a replaced run leaves nothing stale and takes nothing of the user's.

use crate::studio::*;

#[test]
fn a_request_that_cannot_succeed_is_refused_before_anything_is_learned() {
    let studio = Studio::new();
    studio.write("file", "");
    std::fs::create_dir_all(studio.path("blocked/mix/a.wav")).unwrap();
    let many: String = (0..33).map(|number| format!(" -s v{number}=1-2")).collect();
    for (flags, cause) in [
        ("-s a=0-3 -s b=3-6 -o file", "not a directory"),
        ("-s a=0-3 -s b=3-6 -o file/below", "not a directory"),
        ("-s a=0-3 -s b=3-6 -o blocked --force", "is a folder"),
        ("-s a=0-3", "only one source"),
        ("-m man -s a=0-3 --window 32", "windows of"),
        (many.trim(), "33 sources"),
    ] {
        let output = studio.command(&format!("mix.wav {flags}")).output().unwrap();
        let said = text(&output);
        assert!(!output.status.success() && said.contains(cause) && !said.contains("learned"), "{flags}: {said}");
    }
    let output =
        studio.command("mix.wav -s a=0-3 -s b=3-6 --save").env("SEPARATE_MODELS", studio.path("file")).output();
    assert!(!text(&output.unwrap()).contains("learned"));
}

#[test]
fn force_deletes_stale_files_of_its_own_and_no_others() {
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man --rest --report --activity");
    studio.write("separated/mix/notes.txt", "mine");
    studio.write("separated/mix/activity.rttm", "corrected by the user");
    let said = studio.run("mix.wav -m woman,man --force --only man --guide separated/mix/activity.txt");
    assert!(said.contains("rest.wav, which an earlier run wrote"), "{said}");
    let left = [".separate-files.json", "activity.rttm", "activity.txt", "man.wav", "notes.txt", "woman.wav"];
    assert_eq!(studio.files("separated/mix"), left);
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_printed_is_a_failure() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Studio::new().command("models --json").stdout(full).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output).contains("stdout"), "{}", text(&output));
}

#[cfg(unix)]
#[test]
fn nohup_protects_a_run_and_ctrl_c_ends_a_wait_for_input() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use rustix::process::Signal;

    let studio = Studio::new();
    for (sent, survives) in [(Signal::HUP, true), (Signal::INT, false)] {
        let mut command = Command::new("nohup");
        command.args([env!("CARGO_BIN_EXE_separate"), "-", "-m", "woman,man", "--force"]).current_dir(studio.path(""));
        command.env("SEPARATE_MODELS", studio.path("store")).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        // More than a pipe holds, so the program is reading by the time that this returns.
        let mut input = child.stdin.take();
        input.as_mut().unwrap().write_all(&studio.bytes("mix.wav")).unwrap();
        signal(child.id(), sent);
        input.take_if(|_| survives);
        eventually(|| child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(i32::from(!survives)));
    }
}
