//! What a user takes away beside the stems: a named transcript, a levelled mix, and the tables of an archive.

use separate::audio::Reader;
use separate::{Labels, Span, Transcript};
use separate_audio::loudness::{Envelope, loudness};
use serde_json::{Value, json};

use crate::conversation::{TALK, TRACKS, TURNS, during, studio};
use crate::studio::*;

const FAST: &str = "--names anna,ben --quality fast";

fn lufs(samples: &[f32]) -> f64 {
    let mut envelope = Envelope::new(mono(), false).unwrap();
    envelope.push(samples).unwrap();
    loudness(&envelope.powers).unwrap()
}

/// The transcript with the names of the true turns.
fn named(text: &str) -> separate::Result<String> {
    let turn = |(speaker, start, seconds): (usize, f32, f32)| {
        (f64::from(start), f64::from(start + seconds), ["anna", "<b&n>"][speaker].to_owned())
    };
    let transcript = Transcript::new("words".as_ref(), text.as_bytes())?;
    transcript.named(&Labels::new(&TURNS.map(turn)).unwrap(), Span::new(0.0, 61.0).unwrap())
}

#[test]
fn subtitles_get_names_and_keep_all_else() {
    let studio = studio();
    let cues = |[first, second, both, last]: [&str; 4]| {
        format!(
            "1\r\n00:00:01,000 --> 00:00:08,000\r\n{first}Note: <i>café</i>\r\nmore\r\n\r\n\
             2\r\n00:00:09,000 --> 00:00:15,000\r\n{second}No\r\n\r\n3\r\n00:00:30,000 --> 00:00:37,000\r\n{both}So\r\n\r\n\
             4\r\n00:00:55,000 --> 00:00:59,000\r\n{last}Bye\r\n"
        )
    };
    studio.write("talk.srt", cues([""; 4]));
    studio.refuses("talk.wav --labels talk.srt", 1, &["talk.srt", "--transcript"]);
    studio.run(&format!("talk.wav --transcript talk.srt {FAST}"));
    assert_eq!(
        studio.bytes("separated/talk/transcript.srt"),
        cues(["anna: ", "ben: ", "anna + ben: ", "anna: "]).as_bytes()
    );
    let labels = Labels::open(studio.path("separated/talk/transcript.srt"), "talk".as_ref(), None).unwrap();
    assert_eq!(labels.names(), ["anna", "ben"]);
}

#[test]
fn webvtt_gets_voice_tags_and_a_name_stays_text() {
    let cues = |a: &str, b: &str| {
        format!("WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:08.000 line:0\n{a}So\n\nid\n00:48.000 --> 00:53.000\n{b}No\n")
    };
    assert_eq!(named(&cues("", "")).unwrap(), cues("<v anna>", "<v &lt;b&amp;n&gt;>"));
}

#[test]
fn each_word_of_json_gets_its_own_speaker() {
    let text = r#"{"z": 1.50, "segments": [
        {"start": 4, "end": 11, "words": [{"word": "a", "start": 4, "end": 5}, {"word": "b", "start": 10, "end": 11}, {"word": "2"}]},
        {"start": 55, "end": 58, "speaker": null, "id": 18446744073709551616}]}"#;
    let named = named(text).unwrap();
    assert!(named.starts_with(r#"{"z": 1.50, "#) && named.contains("18446744073709551616"));
    let segments = &serde_json::from_str::<Value>(&named).unwrap()["segments"];
    let words: Value = segments[0]["words"].as_array().unwrap().iter().map(|word| word["speaker"].clone()).collect();
    assert_eq!(words, json!(["anna", "<b&n>", "<b&n>"]));
    assert_eq!([&segments[0]["speakers"], &segments[1]["speaker"]], [&json!(["anna", "<b&n>"]), &json!("anna")]);
}

#[test]
fn a_transcript_of_another_recording_is_refused() {
    let studio = studio();
    for cue in ["00:00:01,000 --> 00:05:00,000", "00:00:01,000 --> 00:00:06,000"] {
        studio.write("other.srt", format!("1\n{cue}\nHello\n"));
        studio.refuses(&format!("talk.wav --transcript other.srt {FAST}"), 1, &["other.srt", "another recording"]);
    }
    assert_eq!(studio.files("separated"), [""; 0]);

    let speech: Vec<_> =
        (0..20).map(|turn| (f64::from(3 * turn), f64::from(3 * turn + 2), "anna".to_owned())).collect();
    let fits = |ends: &dyn Fn(f64) -> f64| {
        let word = |index: u32| json!({ "start": ends(f64::from(index)) - 0.2, "end": ends(f64::from(index)) });
        let text = json!({ "words": (0..120).map(word).collect::<Value>() }).to_string();
        let transcript = Transcript::new("words".as_ref(), text.as_bytes()).unwrap();
        transcript.named(&Labels::new(&speech).unwrap(), Span::new(0.0, 60.0).unwrap()).is_ok()
    };
    assert!(fits(&|word| (word / 6.0).floor() * 3.0 + 0.3 * (word % 6.0 + 1.0)) && !fits(&|word| 0.3 + 0.49 * word));
}

#[test]
fn a_quiet_guest_comes_up_over_a_steady_room_and_the_stems_stay() {
    let studio = Studio::empty();
    studio.save("talk.wav", &add(&add(&TRACKS[0], &scaled(&TRACKS[1], 0.2)), &noise(TALK.len(), -70.0)));
    studio.run(&format!("talk.wav {FAST} -o plain"));
    let said = studio.json(&format!("talk.wav --level -18 {FAST} --json"));
    let voices = &said["levelled"]["voices"];
    assert!((voices["anna"].as_f64().unwrap() - voices["ben"].as_f64().unwrap() - 14.0).abs() < 2.0, "{voices}");
    assert!(studio.bytes("plain/talk/ben.wav") == studio.bytes("separated/talk/ben.wav"));

    let mix = studio.read("separated/talk/levelled.wav");
    assert!((lufs(&mix) + 18.0).abs() < 0.2 && resampled(&mix, 4 * RATE).iter().all(|sample| sample.abs() < 0.891));
    let solos = |spans: [(f32, f32); 2]| lufs(&spans.map(|(start, end)| &mix[during(start, end)]).concat());
    assert!((solos([(0.5, 8.5), (54.0, 60.0)]) - solos([(9.0, 15.0), (47.0, 53.5)])).abs() < 1.5);
    // Before her first turn, and after his.
    let room = [(0.1, 0.4), (27.4, 28.2)].map(|(start, end)| level_db(&mix[during(start, end)]));
    assert!((room[0] - room[1]).abs() < 2.0, "{room:?}");
    studio.refuses("talk.wav --level 16", 1, &["16 LUFS", "limits"]);
}

#[test]
fn a_noise_is_not_raised_with_the_voices() {
    let studio = Studio::new();
    let hum = noise(asset("woman-test").len(), -50.0);
    studio.save("hum.wav", &hum);
    studio.save("take.wav", &[hum.clone(), add(&scaled(&asset("woman-test"), 0.5), &hum)].concat());
    studio.run("take.wav -m woman --source hum=hum.wav --quality fast --level");
    let [mix, voice, noise] =
        ["levelled", "woman", "hum"].map(|name| studio.read(&format!("separated/take/{name}.wav")));
    assert!((lufs(&mix) + 16.0).abs() < 0.3);
    // Where the limiter is idle, the mix is so much of the voice and all of the noise.
    let quiet = ..hum.len() - RATE;
    let raised = add(&mix[quiet], &scaled(&noise[quiet], -1.0));
    assert!(separate::eval::si_sdr(&raised, &voice[quiet]) > 60.0);
}

#[test]
fn the_tables_of_activity_all_hold_the_same_turns() {
    let studio = studio();
    let said = studio.run("talk.wav --no-stems --names =anna,b\"en");
    assert!(!said.contains("learned") && !studio.files("separated").iter().any(|file| file.ends_with(".wav")));
    let read =
        |kind: &str| Labels::open(studio.path(&format!("separated/talk/activity.{kind}")), "talk".as_ref(), None);
    for kind in ["csv", "TextGrid"] {
        assert_eq!(read(kind).unwrap().to_csv(), read("txt").unwrap().to_csv());
    }
    assert!(String::from_utf8(studio.bytes("separated/talk/activity.csv")).unwrap().contains(",'=anna\n"));
}

#[test]
fn totals_count_turns_overlaps_and_doubts() {
    let stretches = [(0.0, 2.0, "a"), (3.0, 6.0, "a"), (5.0, 8.0, "b"), (9.0, 10.0, "a"), (7.5, 9.25, "(doubtful)")];
    let totals = Labels::new(&stretches.map(|(start, end, name)| (start, end, name.to_owned()))).unwrap().totals();
    let rows: Vec<_> =
        totals.iter().map(|one| (one.seconds, one.turns, one.overlap_seconds, one.doubtful_seconds)).collect();
    assert_eq!(rows, [(6.0, 2, 1.0, 0.25), (3.0, 1, 1.0, 0.5)]);
}

#[test]
fn a_batch_resumes_and_names_still_follow_the_voices() {
    let (studio, command) = (Studio::empty(), "tapes --no-stems --resume --names anna,ben -o out");
    let done = |said: String| ["a", "b", "c"].map(|name| said.contains(&format!("out/{name}/activity.csv")));
    std::fs::create_dir(studio.path("tapes")).unwrap();
    studio.save("tapes/b.wav", &TALK);
    assert!(studio.run(command).contains("b.wav:\n"));
    // In this one the man speaks first.
    studio.save("tapes/a.wav", &TALK[during(8.7, 61.0)]);
    studio.save("tapes/c.wav", &TALK[during(0.0, 40.0)]);
    assert_eq!(done(studio.run(command)), [true, false, true]);
    assert!(String::from_utf8(studio.bytes("out/a/activity.csv")).unwrap().lines().nth(1).unwrap().ends_with(",ben"));
    assert_eq!(done(studio.run(command)), [false; 3]);

    studio.save("tapes/c.wav", &TALK[during(0.0, 35.0)]);
    std::fs::remove_file(studio.path("out/a/activity.rttm")).unwrap();
    assert_eq!(done(studio.run(command)), [true, false, true]);
    let table = String::from_utf8(studio.bytes("out/speakers.csv")).unwrap();
    assert!(table.lines().count() == 7 && table.lines().nth(3).unwrap().contains("b.wav,anna,"), "{table}");
    studio.run("tapes/b.wav --resume --names anna,ben --quality fast -o out");
    assert_eq!(Reader::open(studio.path("out/b/ben.wav")).unwrap().frames(), TALK.len() as u64);

    studio.write("out/speakers.csv", "my notes");
    studio.refuses(command, 1, &["speakers.csv", "changed"]);
}
