//! The README's own commands, as they are written and at their defaults.

use separate::eval::si_sdr;

use crate::studio::*;

/// The arguments of each `separate` command in the README's examples.
fn commands() -> Vec<String> {
    let readme = std::fs::read_to_string(source("README.md")).unwrap();
    let arguments = |line: &str| {
        let after = line.strip_prefix("separate ").or(line.strip_prefix("cargo run --release -- "))?;
        Some(after.split('#').next()?.trim().to_owned())
    };
    readme.split("```").skip(1).step_by(2).flat_map(str::lines).filter_map(arguments).collect()
}

/// The first command is the demo, whose conversation is then the `talk.wav` of the others.
#[test]
fn every_command_runs_and_gives_clean_stems() {
    let (studio, commands) = (Studio::empty(), commands());
    assert!(commands[0] == "demo" && commands.len() > 3, "{commands:?}");
    studio.run(&commands[0]);
    let originals = ["woman", "man"].map(|name| studio.read(&format!("separated/separate-demo/originals/{name}.wav")));
    for (name, original) in ["woman", "man"].iter().zip(&originals) {
        assert!(si_sdr(&studio.read(&format!("separated/separate-demo/{name}.wav")), original) > 15.0);
    }

    for name in ["talk.wav", "next.wav"] {
        studio.write(name, studio.bytes("separated/separate-demo/mixture.wav"));
    }
    for command in &commands[1..] {
        std::fs::remove_dir_all(studio.path("separated")).unwrap();
        let said = studio.run(command);
        let stems: Vec<&str> =
            said.lines().filter(|line| line.starts_with("separated") && line.ends_with(".wav")).collect();
        assert_eq!(stems.len(), 2, "{command}: {said}");
        for (stem, original) in stems.iter().zip(&originals) {
            assert!(si_sdr(&studio.read(stem), original) > 15.0, "{command}: {stem}");
        }
    }
}
