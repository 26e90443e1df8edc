//! A microphone for each person, each of which also hears the others.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use separate::audio::{Encoding, Format, Reader};
use separate::eval::si_sdr;

use crate::conversation::{TRACKS, during};
use crate::studio::*;

/// A voice from across a `room`, 8 dB down: 3 ms late, and with echoes for a quarter of a second.
fn from_afar(voice: &[f32], room: u64) -> Vec<f32> {
    let (mut random, mut heard) = (rand_pcg::Pcg64Mcg::seed_from_u64(room), vec![0.0; voice.len()]);
    let echo = |_| {
        let delay = random.random_range(60..RATE / 4);
        (delay, random.random_range(-0.5..0.5) * (-(delay as f32) / 800.0).exp())
    };
    for (delay, gain) in (0..60).map(echo).chain([(48, 1.0)]) {
        heard[delay..].iter_mut().zip(voice).for_each(|(heard, sample)| *heard += gain * sample);
    }
    scaled(&heard, 10.0_f32.powf((level_db(voice) - 8.0 - level_db(&heard)) / 20.0))
}

pub static HEARD: LazyLock<[Vec<f32>; 2]> =
    LazyLock::new(|| [0, 1].map(|own| add(&TRACKS[own], &from_afar(&TRACKS[1 - own], own as u64))));

pub fn with_microphones([anna, ben]: &[Vec<f32>; 2]) -> Studio {
    let studio = Studio::empty();
    studio.save("anna.wav", anna);
    studio.save("ben.wav", ben);
    studio
}

fn tracks(studio: &Studio) -> [Vec<f32>; 2] {
    ["anna", "ben"].map(|name| studio.read(&format!("separated/anna+ben/{name}.wav")))
}

/// Checks the whole of two tracks against the voices, and an overlap, in which a gate could do nothing.
#[track_caller]
fn assert_clean(tracks: &[Vec<f32>; 2], voices: &[Vec<f32>; 2], least: f32) {
    for (track, voice) in tracks.iter().zip(voices) {
        let scores = [0..voice.len(), during(21.0, 22.5)].map(|part| si_sdr(&track[part.clone()], &voice[part]) as f32);
        assert!(scores[0] > least && scores[1] > least - 10.0, "{scores:?}");
    }
}

fn interleaved(channels: &[Vec<f32>]) -> Vec<f32> {
    (0..channels[0].len()).flat_map(|frame| channels.iter().map(move |channel| channel[frame])).collect()
}

#[test]
fn each_file_gives_its_person_alone_whatever_its_gain() {
    let studio = with_microphones(&[HEARD[0].clone(), scaled(&HEARD[1], 0.05)]);
    studio.write("words.srt", "1\n00:00:01,000 --> 00:00:08,000\nHello.\n\n2\n00:00:47,500 --> 00:00:53,000\nWell.\n");
    let said = studio.run("anna.wav ben.wav --microphones --activity --level --report --transcript words.srt");
    assert!(!said.contains("lined up"), "{said}");
    let tracks = tracks(&studio);
    assert_clean(&tracks, &TRACKS, 28.0);
    assert!((level_db(&tracks[1]) - level_db(&TRACKS[1]) + 26.02).abs() < 0.1);

    let text = |name: &str| String::from_utf8(studio.bytes(&format!("separated/anna+ben/{name}"))).unwrap();
    assert!(text("transcript.srt").contains("anna: Hello.") && text("transcript.srt").contains("ben: Well."));
    let labels =
        separate::Labels::open(studio.path("separated/anna+ben/activity.txt"), "anna+ben".as_ref(), None).unwrap();
    let at = |time: f64| labels.iter().filter(|(span, _)| (span.start()..span.end()).contains(&time)).count();
    assert_eq!([4.0, 22.0, 27.8].map(at), [1, 2, 0]);
    let mix = studio.read("separated/anna+ben/levelled.wav");
    assert!((level_db(&mix[during(1.0, 8.0)]) - level_db(&mix[during(47.0, 53.0)])).abs() < 3.0);
}

#[test]
fn the_channels_of_one_file_are_three_people() {
    let mut third = vec![0.0; TRACKS[0].len()];
    third[during(8.0, 15.5)].copy_from_slice(&resampled(&asset("woman-test"), 18_000)[during(0.0, 7.5)]);
    let (voices, studio) = ([TRACKS[0].clone(), TRACKS[1].clone(), third], Studio::empty());
    let heard = [0, 1, 2].map(|own| {
        let [one, other] = [1, 2].map(|step| from_afar(&voices[(own + step) % 3], (3 * own + step) as u64));
        add(&voices[own], &scaled(&add(&one, &other), 0.6))
    });
    studio.save_as("talk.wav", &interleaved(&heard), Format::new(RATE as u32, 3).unwrap());
    studio.run("talk.wav --microphones --names anna,ben");
    for (name, voice) in ["anna", "ben", "speaker3"].iter().zip(&voices) {
        let score = si_sdr(&studio.read(&format!("separated/talk/{name}.wav")), voice);
        assert!(score > 22.0, "{name}: {score}");
    }
}

#[test]
fn the_filters_follow_a_change_of_room_and_keep_the_room_tone() {
    let (half, length) = (30 * RATE, TRACKS[0].len());
    let own = [0, 1].map(|own| add(&TRACKS[own], &noise(length + own, -60.0)[..length]));
    let heard = [0, 1].map(|person| {
        let [before, after] = [4, 6].map(|room| from_afar(&TRACKS[1 - person], room + person as u64));
        add(&own[person], &[&before[..half], &after[half..]].concat())
    });
    let studio = with_microphones(&heard);
    studio.run("anna.wav ben.wav --microphones");
    let tracks = tracks(&studio);
    assert_clean(&tracks, &own, 22.0);
    let tone = level_db(&tracks[1][during(1.0, 8.0)]);
    assert!((tone + 60.0).abs() < 3.0, "{tone}");

    studio.run("anna.wav ben.wav --microphones --gate --force");
    assert!(self::tracks(&studio)[1][during(1.0, 8.0)].iter().all(|sample| *sample == 0.0));
}

#[test]
fn separate_recorders_are_lined_up_by_their_sound() {
    // Ben's started 0.4 s late, and makes 10,001 samples while it says that it makes 10,000.
    let studio = with_microphones(&HEARD);
    studio.save_as("ben.wav", &resampled(&HEARD[1][during(0.4, 61.0)], 10_001), Format::new(10_000, 1).unwrap());
    let said = studio.run("anna.wav ben.wav --microphones");
    let number = |after: &str| said.split(after).nth(1).unwrap().split(' ').next().unwrap().parse::<f32>().unwrap();
    assert!((number("by its sound, ") - 0.4).abs() < 0.004 && (number("clock runs ") - 100.0).abs() < 1.0, "{said}");
    let [anna, ben] = tracks(&studio);
    assert!(anna.len() == ben.len() && si_sdr(&anna[..60 * RATE], &TRACKS[0][..60 * RATE]) > 24.0);

    // What is played again and again matches in many places.
    let looped = HEARD.each_ref().map(|heard| heard[during(0.0, 16.0)].repeat(5));
    let studio = with_microphones(&[looped[0].clone(), looped[1][2 * RATE..].to_vec()]);
    studio.run("anna.wav ben.wav --microphones");
    assert!(tracks(&studio)[0].len().abs_diff(80 * RATE) < 80);

    // The tracks start with the earliest file, so nothing is lost.
    let studio = with_microphones(&[HEARD[0][during(5.0, 61.0)].to_vec(), HEARD[1].clone()]);
    studio.run("anna.wav ben.wav --microphones");
    assert!(si_sdr(&tracks(&studio)[1][during(6.0, 60.0)], &TRACKS[1][during(6.0, 60.0)]) > 28.0);
}

#[test]
fn tracks_without_bleed_come_back_unchanged_and_an_echo_moves_nothing() {
    let echo = [&vec![0.0; RATE / 4], &scaled(&TRACKS[1], 0.05)[..]].concat();
    for anna in [TRACKS[0].clone(), add(&TRACKS[0], &echo[..TRACKS[0].len()])] {
        let studio = Studio::empty();
        studio.save_as("anna.wav", &anna, mono().encoded(Encoding::Int16));
        studio.save_as("ben.wav", &TRACKS[1], mono().encoded(Encoding::Int16));
        assert!(studio.run("anna.wav ben.wav --microphones").contains("ben.wav: it shares no sound"));
        assert!(tracks(&studio) == ["anna.wav", "ben.wav"].map(|file| studio.read(file)));
        let track = Reader::open(studio.path("separated/anna+ben/ben.wav")).unwrap();
        assert_eq!(track.format(), mono().encoded(Encoding::Int16));
    }
}

#[test]
fn someone_who_never_talks_has_no_turns() {
    let studio = with_microphones(&[TRACKS[0].clone(), from_afar(&TRACKS[0], 0)]);
    let found = studio.json("anna.wav ben.wav --microphones --json");
    let [anna, ben] = tracks(&studio);
    assert!(anna == TRACKS[0] && level_db(&ben) < level_db(&anna) - 40.0);
    assert_eq!(found["speakers"][1]["seconds"], 0.0);
}

#[test]
fn each_folder_is_a_recording_of_a_batch() {
    let studio = Studio::empty();
    for folder in ["day.1", "day.2"] {
        studio.save(&format!("{folder}/anna.wav"), &HEARD[0][during(0.0, 16.0)]);
        studio.save(&format!("{folder}/ben.wav"), &HEARD[1][during(0.0, 16.0)]);
    }
    studio.run("day.1 day.2 --microphones --no-stems");
    let table = String::from_utf8(studio.bytes("separated/speakers.csv")).unwrap();
    assert!(table.contains("day.1,anna,") && table.contains("day.2,ben,"), "{table}");
    studio.save("day.2/ben.wav", &HEARD[1][during(0.0, 15.0)]);
    let said = studio.run("day.1 day.2 --microphones --no-stems --resume");
    assert!(said.contains("day.1: finished already") && !said.contains("day.2: finished"), "{said}");
}

#[test]
fn what_is_no_set_of_microphones_is_refused_with_its_cause() {
    let studio = with_microphones(&HEARD);
    studio.save("cut.wav", &[&HEARD[1][during(0.0, 30.0)], &HEARD[1][during(32.0, 61.0)]].concat());
    studio.save("copy.wav", &scaled(&HEARD[0], 0.9));
    studio.save_as("nine.wav", &[0.0; 900], Format::new(RATE as u32, 9).unwrap());
    for (arguments, mention) in [
        ("anna.wav cut.wav", "cut.wav slips by 2.0"),
        ("anna.wav copy.wav", "hear everyone alike"),
        ("anna.wav ./anna.wav", "given as two microphones"),
        ("anna.wav", "it is one microphone"),
        ("nine.wav", "over the limit of 8"),
        ("anna.wav lost.wav", "lost.wav"),
        ("anna.wav ben.wav --names a,b,c", "3 names for 2 microphones"),
    ] {
        studio.refuses(&format!("{arguments} --microphones"), 1, &[mention]);
    }
    studio.refuses("anna.wav ben.wav --microphones --speakers 2", 2, &["--speakers"]);
    assert!(studio.files("separated").is_empty());

    // A track never takes the place of its own microphone.
    studio.save("talk/anna.wav", &HEARD[0]);
    studio.save("talk/ben.wav", &HEARD[1]);
    studio.refuses("talk/anna.wav talk/ben.wav talk --microphones --force -o . --only anna", 1, &["anna.wav"]);
    assert!(studio.read("talk/anna.wav") == HEARD[0]);
}
