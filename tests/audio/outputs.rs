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

#[test]
fn force_replaces_no_input_and_nothing_of_the_users() {
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man --activity");
    let before = studio.bytes("separated/mix/man.wav");
    for flags in [
        "-m woman -s man=separated/mix/man.wav",
        "-m woman -s man=separated/mix",
        "-m woman,man --activity --labels separated/mix/activity.txt",
    ] {
        studio.refuses(&format!("mix.wav {flags} --force"), 1, &["is an input"]);
    }
    studio.refuses("models export man -o store --force", 1, &["is an input"]);

    studio.write("separated/mix/woman.wav", "mastered");
    studio.write("separated/mix/rest.wav", "mine");
    studio.refuses("mix.wav -m woman,man --rest --force", 1, &["woman.wav (changed", "rest.wav"]);
    assert!(studio.bytes("separated/mix/woman.wav") == b"mastered" && studio.bytes("separated/mix/man.wav") == before);
}

#[test]
fn files_of_an_earlier_run_that_stay_are_named() {
    let studio = Studio::new();
    studio.run("mix.wav -m woman,man");
    for flags in ["--format flac", "--format flac --force"] {
        let said = studio.run(&format!("mix.wav -m woman,man {flags}"));
        assert!(said.contains("earlier run: man.wav, woman.wav"), "{said}");
    }
    studio.pipe("-m woman,man --pipe 16000 --record takes", &MIX[..RATE]);
    let (_, said) = studio.pipe("-m woman --rest --pipe 16000 --record takes --force", &MIX[..RATE]);
    assert!(said.contains("earlier run: man.wav"), "{said}");
}

#[test]
fn a_stored_name_is_refused_before_learning_unless_the_same_request_stored_it() {
    let studio = Studio::new();
    let request = "mix.wav -q fast --save --atoms 8 -s a=0-3 -s b=3-6";
    studio.run(request);
    studio.run(&format!("{request} -o again"));
    for refused in [request.replace("0-3", "0-2"), "mix.wav --save --names woman,man".into()] {
        let output = studio.command(&format!("{refused} -o other")).output().unwrap();
        let said = text(&output);
        assert!(!output.status.success() && said.contains("--force") && !said.contains("learned"), "{said}");
    }
}

#[test]
fn recordings_of_one_name_get_a_folder_each() {
    let studio = Studio::new();
    for name in ["one.wav", "two.wav", "two.bwf", "day1/take.wav", "day2/take.wav"] {
        studio.save(&format!("card/{name}"), &MIX[..RATE]);
    }
    studio.run("card -m woman,man --only man");
    let mut stems = studio.files("separated");
    stems.retain(|file| file.ends_with(".wav"));
    assert_eq!(stems, ["day1-take", "day2-take", "one", "two-bwf", "two-wav"].map(|name| format!("{name}/man.wav")));
}
