//! Conversations that are learned from nothing but themselves.

use std::ops::Range;
use std::sync::LazyLock;

use separate::Labels;
use separate::audio::Format;
use separate::eval::si_sdr;
use separate::workflow::{Request, Speakers};
use separate::{ErrorKind, Progress};

use crate::studio::*;

/// Who speaks, from when, and for how long. The man's turn at 42 s is a word thrown into the woman's.
pub const TURNS: [(usize, f32, f32); 10] = [
    (0, 0.5, 8.0),
    (1, 9.0, 6.0),
    (0, 15.5, 7.0),
    (1, 21.0, 6.0),
    (0, 28.5, 6.0),
    (1, 35.0, 4.0),
    (0, 39.5, 7.0),
    (1, 42.0, 1.0),
    (1, 47.0, 6.5),
    (0, 54.0, 6.0),
];

pub static TRACKS: LazyLock<[Vec<f32>; 2]> = LazyLock::new(|| {
    let mut unsaid =
        ["woman", "man"].map(|name| [asset(&format!("{name}-examples")), asset(&format!("{name}-test"))].concat());
    let mut tracks = [vec![0.0; 61 * RATE], vec![0.0; 61 * RATE]];
    for (speaker, start, seconds) in TURNS {
        let turn = during(start, start + seconds);
        let said: Vec<f32> = unsaid[speaker].drain(..turn.len()).collect();
        tracks[speaker][turn].copy_from_slice(&said);
    }
    tracks
});

const ROOM_DB: f32 = -60.0;
pub static TALK: LazyLock<Vec<f32>> =
    LazyLock::new(|| add(&add(&TRACKS[0], &TRACKS[1]), &noise(TRACKS[0].len(), ROOM_DB)));

pub fn during(start: f32, end: f32) -> Range<usize> {
    (start * RATE as f32) as usize..(end * RATE as f32) as usize
}

pub fn studio() -> Studio {
    let studio = Studio::empty();
    studio.save("talk.wav", &TALK);
    studio
}

/// Checks that the stems beat cutting the track by the true turns, and that solo turns are whole.
#[track_caller]
pub fn assert_clean(studio: &Studio, folder: &str, names: [&str; 2]) {
    let stems = names.map(|name| studio.read(&format!("{folder}/talk/{name}.wav")));
    assert!(largest_difference(&add(&stems[0], &stems[1]), &TALK) < 1e-6);
    for (stem, track) in stems.iter().zip(&*TRACKS) {
        let cut: Vec<f32> = TALK.iter().zip(track).map(|(mixed, own)| if *own == 0.0 { 0.0 } else { *mixed }).collect();
        assert!(si_sdr(stem, track) > si_sdr(&cut, track), "{} against {}", si_sdr(stem, track), si_sdr(&cut, track));
    }
    for (silent, turn) in [(1, during(1.0, 8.0)), (0, during(9.5, 14.5)), (1, during(29.0, 34.0))] {
        assert!(level_db(&stems[silent][turn.clone()]) < ROOM_DB, "{turn:?}");
    }
}

fn labelled_seconds(labels: &Labels, name: &str, start: f64, end: f64) -> f64 {
    let own = labels.iter().filter(|label| label.1 == name);
    own.map(|(span, _)| (span.end().min(end) - span.start().max(start)).max(0.0)).sum()
}

#[test]
fn a_recording_alone_gives_a_track_for_each_person() {
    let studio = studio();
    let result = studio.json("talk.wav -q fast --json --activity --report");
    assert_clean(&studio, "separated", ["speaker1", "speaker2"]);
    let speakers = result["speakers"].as_array().unwrap();
    assert_eq!(speakers.len(), 2);
    for (speaker, (found, spoken)) in speakers.iter().zip([34.0, 23.5]).enumerate() {
        assert!((0.75..1.05).contains(&(found["seconds"].as_f64().unwrap() / spoken)), "{found}");
        for time in found["heard_at"].as_array().unwrap() {
            let time = time.as_f64().unwrap() as f32;
            assert!(TURNS.iter().any(|turn| turn.0 == speaker && (turn.1..turn.1 + turn.2).contains(&time)), "{found}");
        }
    }
    let activity = Labels::open(studio.path("separated/talk/activity.txt"), "talk".as_ref(), None).unwrap();
    assert!(["speaker1", "speaker2"].iter().all(|name| labelled_seconds(&activity, name, 21.0, 22.5) > 0.7));
    assert_eq!(labelled_seconds(&activity, "speaker2", 0.0, 8.0), 0.0);
    assert!(String::from_utf8(studio.bytes("separated/talk/report.html")).unwrap().contains("at once"));

    // The room is as loud in a silent stem under the other's speech as it is in a pause.
    let silent = studio.read("separated/talk/speaker2.wav");
    let pause = level_db(&silent[during(27.2, 28.3)]);
    assert!((pause - (ROOM_DB - 6.0)).abs() < 1.0, "{pause}");
    for second in [1.0, 3.0, 5.0, 17.0, 30.0, 56.0] {
        let level = level_db(&silent[during(second, second + 1.0)]);
        assert!((level - pause).abs() < 2.0, "{level} at {second} against {pause}");
    }
}

#[test]
fn names_are_saved_and_threads_or_a_part_change_no_sample() {
    let studio = studio();
    studio.run("talk.wav --names anna,ben -q fast --save --threads 3");
    assert_eq!(studio.files("store"), ["anna.origin.json", "anna.safetensors", "ben.origin.json", "ben.safetensors"]);
    studio.run("talk.wav --speakers 2 --names anna,ben -q fast --threads 1 --start 20 --duration 25 -o part");
    let (whole, part) = (studio.read("separated/talk/ben.wav"), studio.read("part/talk/ben.wav"));
    assert!(whole[during(20.0, 45.0)] == part[..]);

    studio.run("talk.wav --models ben,anna --turns --gate -o stored");
    assert_clean(&studio, "stored", ["anna", "ben"]);
    assert!(level_db(&studio.read("stored/talk/ben.wav")[during(1.0, 8.0)]) < -120.0);
}

#[test]
fn marks_are_seeds_and_a_wrong_one_is_named_and_left_out() {
    let studio = studio();
    let said = studio.run("talk.wav -s anna=1-8,47.5-50.5 -s ben=9-15 -q fast --save");
    assert!(said.contains("0:47.5-0:50.5 is marked as anna, but sounds like ben"), "{said}");
    assert_eq!(said.matches("is marked as").count(), 1, "{said}");
    assert_clean(&studio, "separated", ["anna", "ben"]);
    assert!(studio.store().load("anna").unwrap().info().seconds > 20.0);
}

#[test]
fn a_transcript_that_marks_no_overlaps_still_gives_the_interjection() {
    let studio = studio();
    let rows = [
        "0\t9\tanna",
        "9\t15\tben",
        "15\t22\tanna",
        "22\t28\tben",
        "28\t35\tanna",
        "35\t39\tben",
        "39\t47\tanna",
        "47\t54\tben",
        "54\t61\tanna",
    ];
    studio.write("turns.txt", rows.join("\n"));
    studio.run("talk.wav --labels turns.txt -q fast");
    assert_clean(&studio, "separated", ["anna", "ben"]);
    let thrown_in = during(42.0, 43.0);
    assert!(si_sdr(&studio.read("separated/talk/ben.wav")[thrown_in.clone()], &TRACKS[1][thrown_in]) > 3.0);
}

#[test]
fn labels_are_exact_only_if_three_lie_inside_anothers() {
    let studio = studio();
    // The fourth runs into the next, and none has the word that the man throws in.
    let cues = "0\t9\ta\n9\t15\tb\n15\t22\ta\n22\t28.9\tb\n28.5\t35\ta\n35\t39\tb\n39\t47\ta\n47\t54\tb\n";
    for (inside, is_exact) in [("", false), ("2\t3\tb\n4\t5\tb\n", false), ("2\t3\tb\n4\t5\tb\n10\t11\ta\n", true)] {
        studio.write("turns.txt", format!("{cues}{inside}"));
        let said = studio.run("talk.wav --labels turns.txt -q fast --force --activity");
        assert_eq!(said.contains("followed exactly"), is_exact, "{said}");
        let activity = Labels::open(studio.path("separated/talk/activity.txt"), "talk".as_ref(), None).unwrap();
        assert_eq!(labelled_seconds(&activity, "b", 42.0, 43.0) == 0.0, is_exact);
    }
}

#[test]
fn labels_are_followed_where_the_rest_has_no_turns() {
    let (studio, [woman, man]) = (Studio::empty(), ["woman-examples", "man-examples"].map(asset));
    studio.save("both.wav", &[&woman[..15 * RATE], &man[..15 * RATE], &MIX].concat());
    studio.write("turns.txt", "0\t15\twoman\n15\t30\tman\n");
    studio.run("both.wav --labels turns.txt -q fast --gate");
    let stem = studio.read("separated/both/man.wav");
    assert!(level_db(&stem[during(1.0, 14.0)]) < -100.0);
    assert!(si_sdr(&stem[30 * RATE..], &MAN) > 5.0);
}

#[test]
fn two_who_read_at_once_lose_nothing_to_turns() {
    let (studio, [woman, man]) = (Studio::empty(), ["woman-examples", "man-examples"].map(asset));
    studio.save("both.wav", &[&woman[..15 * RATE], &man[..15 * RATE], &MIX].concat());
    let [with, without] = ["--turns", "--no-turns"].map(|flag| {
        studio.run(&format!("both.wav -s woman=0-15 -s man=15-30 -q fast --force {flag}"));
        si_sdr(&studio.read("separated/both/man.wav")[30 * RATE..], &MAN)
    });
    assert!(with > without - 0.3, "{with} against {without}");
}

#[test]
fn a_monologue_is_one_stem_and_two_are_doubted() {
    let studio = Studio::empty();
    let speech = asset("woman-examples");
    let stereo: Vec<f32> = resampled(&speech, 22_050).iter().flat_map(|sample| [*sample, -sample]).collect();
    studio.save_as("alone.wav", &stereo, Format::new(22_050, 2).unwrap());
    let output =
        studio.command("- --json").stdin(std::fs::File::open(studio.path("alone.wav")).unwrap()).output().unwrap();
    assert!(output.status.success() && !text(&output).contains("speaker2"), "{}", text(&output));
    assert!(largest_difference(&studio.read("separated/stdin/speaker1.wav"), &stereo) < 1e-9);

    let said = studio.run("alone.wav --speakers 2 -q fast");
    assert!(said.contains("may be one person"), "{said}");
}

/// How many stems some samples in memory give, or else the kind of error.
fn stems_of(samples: &[f32], speakers: Speakers) -> Result<usize, ErrorKind> {
    let (studio, mut request) = (Studio::empty(), Request::new(["samples"]));
    request.loaded.samples = Some((samples.into(), Format::new(RATE as u32, 1).unwrap()));
    (request.speakers, request.store, request.job.in_memory) = (Some(speakers), Some(studio.store()), true);
    let tracks = request.run(Progress::NONE, &mut |_| {}).map_err(|error| error.kind())?.remove(0).tracks;
    let sum = tracks.iter().fold(vec![0.0; samples.len()], |sum, (_, track)| add(&sum, track));
    assert!(largest_difference(&sum, samples) < 1e-6);
    Ok(tracks.len())
}

#[test]
fn what_is_no_conversation_gets_a_clear_message() {
    let studio = Studio::empty();
    studio.save("silence.wav", &[0.0; 5 * RATE]);
    studio.refuses("silence.wav", 1, &["silence.wav", "--source"]);
    for sound in [vec![0.0; 5 * RATE], noise(5 * RATE, -30.0)] {
        assert_eq!(stems_of(&sound, Speakers::Auto), Err(ErrorKind::NoSpeech));
    }
    studio.save("brief.wav", &TALK[during(4.0, 14.0)]);
    assert!(studio.run("brief.wav").contains("too little to tell voices apart"));

    let note = |n: usize| {
        let (pitch, age) = (0.08 * 1.122_f32.powi((n / 8000 * 5 % 12) as i32), (n % 8000) as f32 / 8000.0);
        (1..5).map(|partial| (pitch * (partial * (n % 8000)) as f32).sin() * (0.1 - 0.06 * age)).sum::<f32>()
    };
    studio.save("tune.wav", &(0..30 * RATE).map(note).collect::<Vec<_>>());
    assert!(studio.run("tune.wav -q fast").contains("does not sound like talk"));
    for speakers in [Speakers::Auto, Speakers::Count(3)] {
        for length in [1, 200, 3000] {
            assert_eq!(stems_of(&MAN[RATE..RATE + length], speakers), Err(ErrorKind::NoSpeech), "{length}");
        }
        assert_eq!(stems_of(&MAN[RATE..2 * RATE], speakers), Ok(1));
    }

    studio.refuses("brief.wav --speakers 9", 2, &["from 1 to 8"]);
    studio.write("brief.txt", "0\t3\ta\n");
    studio.refuses("brief.wav --speakers 2 --labels brief.txt", 2, &["--speakers"]);
    studio.refuses("brief.wav --speakers 2 --names a,b,c", 1, &["3 names"]);
}

#[test]
fn labels_guide_the_turns_beside_a_noise_and_say_so_if_they_cannot() {
    let studio = studio();
    studio.save("hiss.wav", &noise(3 * RATE, -30.0));
    studio.write("turns.txt", "1\t8\tanna\n9\t15\tben\n");
    let said = studio.run("talk.wav --labels turns.txt -s hiss=hiss.wav --duration 8");
    assert!(said.contains("beside a noise, so none is trained"), "{said}");
    assert!(level_db(&studio.read("separated/talk/ben.wav")[during(1.0, 7.0)]) < -100.0);

    studio.write("one.txt", "1\t8\tanna\n");
    let said = studio.run("talk.wav --labels one.txt -s hiss=hiss.wav -q fast --duration 1 -o one");
    assert!(
        said.contains("hiss is a steady noise, and they need two voices, so one.txt only gives examples"),
        "{said}"
    );

    let nine: Vec<String> = (1..10).map(|turn| format!("{}\t{}\tp{turn}", 6 * turn - 5, 6 * turn)).collect();
    studio.write("nine.txt", nine.join("\n"));
    let said = studio.run("talk.wav --labels nine.txt -q fast --duration 1 --atoms 8 -o nine");
    assert!(said.contains("from 2 to 8 sources, so nine.txt only gives examples"), "{said}");
}

#[test]
fn people_who_never_overlap_get_no_refiner_even_without_turns() {
    let studio = Studio::empty();
    studio.save("polite.wav", &[&TALK[during(0.0, 20.5)], &TALK[during(23.0, 39.3)]].concat());
    let said = studio.run("polite.wav --speakers 2 --no-turns");
    assert!(said.contains("no refiner is needed") && !said.contains("training a refiner"), "{said}");
    let said = studio.run("polite.wav --speakers 2 --effort quick --force");
    assert!(said.contains("using the refiner"), "{said}");
}
