//! What real episodes hold besides two people talking: music, repeats, changes of level, and people who are known.

use separate::Labels;

use crate::conversation::{TALK, TRACKS, TURNS, assert_clean, during, studio};
use crate::studio::*;

/// Held notes with many partials, as a bowed string has.
pub fn tune(seconds: usize) -> Vec<f32> {
    let sample = |n: usize| {
        let (pitch, age) = (0.12 * 1.122_f32.powi((n / 8000 * 5 % 7) as i32), (n % 8000) as f32);
        (1..9).map(|partial| (pitch * partial as f32 * age).sin() * 0.05 / partial as f32).sum::<f32>()
    };
    (0..seconds * RATE).map(sample).collect()
}

/// Checks that each solo turn, from `start` seconds on, is loudest in the stem of its speaker's name.
#[track_caller]
fn assert_owners(studio: &Studio, folder: &str, names: [&str; 2], start: f32) {
    let stems = names.map(|name| studio.read(&format!("{folder}/{name}.wav")));
    for (speaker, from, seconds) in TURNS.into_iter().filter(|turn| turn.2 > 3.0) {
        let middle = during(start + from + 1.5, start + from + seconds.min(4.0) - 1.6);
        let lead = level_db(&stems[speaker][middle.clone()]) - level_db(&stems[1 - speaker][middle]);
        assert!(lead > 10.0, "{lead} dB for {} at {from}", names[speaker]);
    }
}

fn stems(studio: &Studio, folder: &str) -> Vec<String> {
    studio.files(folder).iter().filter_map(|file| Some(file.strip_suffix(".wav")?.to_owned())).collect()
}

#[test]
fn a_theme_tune_goes_to_the_rest_and_speech_over_it_to_its_speaker() {
    let studio = Studio::empty();
    let bed = [scaled(&tune(8), 0.25), vec![0.0; TALK.len()]].concat();
    let episode = [tune(10), add(&TALK, &bed)].concat();
    studio.save("talk.wav", &episode);
    studio.run("talk.wav --names anna,ben -q fast --activity");
    assert_owners(&studio, "separated/talk", ["anna", "ben"], 10.0);
    let [anna, ben, rest] = ["anna", "ben", "rest"].map(|name| studio.read(&format!("separated/talk/{name}.wav")));
    assert!(largest_difference(&add(&add(&anna, &ben), &rest), &episode) < 1e-6);
    assert!(level_db(&add(&anna, &ben)[during(0.0, 9.5)]) < level_db(&tune(10)) - 25.0);
    assert!(level_db(&rest[during(11.5, 70.0)]) < -100.0);

    let names = |file: &str| {
        let labels = Labels::open(studio.path(&format!("separated/talk/{file}")), "talk".as_ref(), None).unwrap();
        labels.iter().map(|label| label.1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("activity.txt")[0], "(rest)");
    assert!(names("activity.rttm").iter().all(|name| name == "anna" || name == "ben"));

    // With an example of the music, it has a stem of its own, and the rest of the earlier run goes.
    studio.save("theme.wav", &tune(6));
    studio.run("talk.wav --names anna,ben --source music=theme.wav -q fast --force");
    assert_eq!(stems(&studio, "separated/talk"), ["anna", "ben", "music"]);
    assert_owners(&studio, "separated/talk", ["anna", "ben"], 10.0);
    assert!(level_db(&studio.read("separated/talk/music.wav")[during(0.0, 9.5)]) > level_db(&tune(10)) - 0.5);
}

#[test]
fn a_label_of_the_rest_takes_nothing_that_is_labelled_as_a_person() {
    let studio = studio();
    studio.write("turns.txt", "0\t8\tanna\n9\t14\tben\n6\t12\t(rest)\n");
    studio.run("talk.wav --labels turns.txt -q fast --duration 15 --gate");
    let rest = studio.read("separated/talk/rest.wav");
    assert!(level_db(&rest[during(0.0, 7.9)]) < -100.0 && level_db(&rest[during(9.1, 15.0)]) < -100.0);
    assert!(largest_difference(&rest[during(8.1, 8.9)], &TALK[during(8.1, 8.9)]) < 1e-6);
}

#[test]
fn neither_a_repeat_nor_a_change_of_level_makes_a_person() {
    let studio = Studio::empty();
    // Each copy starts at another place within a frame.
    studio.save("again.wav", &[&TALK[..], &TALK[130..], &TALK[1750..]].concat());
    studio.save("drop.wav", &[&TALK[during(0.0, 28.0)], &scaled(&TALK[during(28.0, 61.0)], 0.1)].concat());
    for name in ["again", "drop"] {
        studio.run(&format!("{name}.wav -q fast"));
        assert_eq!(stems(&studio, &format!("separated/{name}")), ["speaker1", "speaker2"]);
        assert_owners(&studio, &format!("separated/{name}"), ["speaker1", "speaker2"], 0.0);
    }
}

#[test]
fn a_guest_who_is_20_db_down_keeps_his_turns_and_his_overlap() {
    let studio = Studio::empty();
    studio.save("talk.wav", &add(&add(&TRACKS[0], &scaled(&TRACKS[1], 0.1)), &noise(TALK.len(), -75.0)));
    studio.run("talk.wav -q fast --activity");
    assert_owners(&studio, "separated/talk", ["speaker1", "speaker2"], 0.0);
    let activity = Labels::open(studio.path("separated/talk/activity.txt"), "talk".as_ref(), None).unwrap();
    assert_eq!(activity.iter().filter(|(span, _)| (span.start()..span.end()).contains(&22.2)).count(), 2);
}

#[test]
fn a_saved_voice_keeps_its_name_and_a_stranger_never_gets_one() {
    let studio = studio();
    studio.save("host.wav", &asset("man-examples"));
    studio.run("train host host.wav");
    studio.run("talk.wav --models host --speakers auto -q fast");
    assert_clean(&studio, "separated", ["speaker2", "host"]);
    studio.run("talk.wav --models host --names guest -q fast -o named");
    assert_clean(&studio, "named", ["guest", "host"]);

    // The same man, a third higher, is someone else.
    studio.save("other.wav", &resampled(&asset("man-examples"), 12_000));
    studio.run("train other other.wav");
    let said = studio.run("talk.wav --models host,other --turns -q fast -o absent");
    assert!(said.contains("nobody sounds like other"), "{said}");
    assert_owners(&studio, "absent/talk", ["speaker3", "host"], 0.0);
    assert!(level_db(&studio.read("absent/talk/other.wav")) < -60.0);

    studio.run("train bare host.wav --no-keep-audio --iterations 5");
    studio.refuses("talk.wav --models bare --speakers 2 -o bare", 1, &["bare", "no copy of its examples"]);
}

#[test]
fn names_follow_the_voices_through_a_folder() {
    let studio = Studio::empty();
    std::fs::create_dir(studio.path("season")).unwrap();
    studio.save("season/1.wav", &TALK[during(0.0, 28.0)]);
    studio.save("season/2.wav", &TALK[during(34.8, 61.0)]);
    studio.run("season --names anna,ben -q fast");
    let [anna, ben] = ["anna", "ben"].map(|name| studio.read(&format!("separated/2/{name}.wav")));
    assert!(level_db(&ben[during(0.5, 4.0)]) > level_db(&anna[during(0.5, 4.0)]) + 20.0);
    assert!(level_db(&anna[during(20.0, 25.0)]) > level_db(&ben[during(20.0, 25.0)]) + 20.0);
}

#[test]
fn asking_for_too_many_people_gives_those_who_are_there_and_no_advice_that_was_taken() {
    let said = studio().run("talk.wav --speakers 6 -q fast --report");
    assert!(said.contains("of the 6 people can be told apart"), "{said}");
    assert!(!said.contains("--speakers") && !said.contains("--report") && !said.contains("two people"), "{said}");
}
