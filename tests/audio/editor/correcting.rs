//! What corrections and tasks do to the sound.

use separate::audio::Format;
use separate::eval::si_sdr;
use serde_json::json;

use super::client::Client;
use crate::channels::placed;
use crate::conversation::{TALK, TRACKS, during, studio};
use crate::studio::*;

/// Runs the command that the page shows.
fn run_command(studio: &Studio, client: &Client) {
    studio.run(client.project()["commands"]["wav"]["line"].as_str().unwrap().strip_prefix("separate ").unwrap());
}

#[test]
fn what_is_heard_is_what_is_exported_and_what_the_command_gives() {
    let studio = studio();
    let (recording, client) = (studio.bytes("talk.wav"), Client::start(&studio, "talk.wav"));
    client.edit(json!({ "edit": "rename", "source": 0, "name": "anna" }));
    assert_eq!(
        client.export(false)["files"],
        json!(["anna.wav", "speaker2.wav", "activity.txt", "activity.rttm", "activity.csv", "activity.TextGrid"])
    );
    let stems = ["anna", "speaker2"].map(|name| studio.read(&format!("separated/talk/{name}.wav")));
    assert!(stems.iter().zip(&*TRACKS).all(|(stem, track)| si_sdr(stem, track) > 15.0));
    // The sixth clip holds an overlap.
    for clip in [0, 5, 10] {
        let heard = client.listen(clip);
        for (heard, whole) in heard.iter().zip([&*TALK, &stems[0], &stems[1]]) {
            assert!(largest_difference(heard, &whole[clip * 4 * RATE..][..4 * RATE]) < 1e-5, "clip {clip}");
        }
    }
    assert_eq!(client.get(&client.route("exported/anna.wav")).body, studio.bytes("separated/talk/anna.wav"));
    run_command(&studio, &client);
    assert_eq!(studio.bytes("separated/talk/again/talk/anna.wav"), studio.bytes("separated/talk/anna.wav"));

    client.edit(json!({ "edit": "rename", "source": 1, "name": "ben" }));
    client.export(false);
    assert!(studio.path("separated/talk/ben.wav").exists() && !studio.path("separated/talk/speaker2.wav").exists());
    assert_eq!(studio.bytes("talk.wav"), recording);
}

#[test]
fn people_who_have_a_channel_each_are_exported_apart() {
    let (studio, images) = (Studio::empty(), [placed(&TRACKS[0], |_| [1.0, 0.0]), placed(&TRACKS[1], |_| [0.0, 1.0])]);
    studio.save_as("talk.wav", &add(&images[0], &images[1]), Format::new(RATE as u32, 2).unwrap());
    Client::start(&studio, "talk.wav").export(false);
    for (name, image) in ["speaker1", "speaker2"].iter().zip(&images) {
        assert!(si_sdr(&studio.read(&format!("separated/talk/{name}.wav")), image) > 35.0, "{name}");
    }
}

#[test]
fn corrections_are_heard_undone_and_kept_through_every_pass() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    let loudest = |clip| {
        let tracks = client.listen(clip);
        (1..tracks.len()).max_by_key(|track| level_db(&tracks[*track][during(1.2, 2.8)]) as i32).unwrap() - 1
    };
    assert_eq!(loudest(1), 0);
    client.edit(json!({ "edit": "give", "span": [5, 7], "speakers": [1] }));
    assert_eq!(loudest(1), 1);
    assert_eq!(client.act(json!("undo")).json()["redo"], "the correction");
    assert_eq!(loudest(1), 0);
    client.act(json!("redo"));

    // A change of speaker moves whole, and the edge of an overlap leaves the other voice alone.
    client.edit(json!({ "edit": "move", "from": 7, "to": 7.5 }));
    client.edit(json!({ "edit": "add", "span": [31, 32], "speaker": 1 }));
    client.edit(json!({ "edit": "move", "from": 31, "to": 30.5 }));
    client.edit(json!({ "edit": "move", "from": 32, "to": 31.5 }));
    client.edit(json!({ "edit": "exclude", "span": [55, 58] }));
    client.edit(json!({ "edit": "example", "span": [10, 14], "speaker": 1 }));
    client.edit(json!({ "edit": "rename", "source": 1, "name": "ben" }));
    let expected = [json!([0]), json!([1]), json!([0, 1]), json!([0]), json!([1])];
    let floor = || [3.0, 7.3, 30.7, 31.7, 37.0].map(|time| client.speaking(time));
    assert_eq!(floor(), expected);

    assert_eq!(client.project()["needsLearning"], true);
    client.task(json!({ "task": "relearn" }));
    assert_eq!((floor(), &client.project()["needsLearning"]), (expected.clone(), &json!(false)));
    client.task(json!({ "task": "find", "count": 2 }));
    assert_eq!((floor(), client.names()[1].as_str()), (expected, "ben"));

    client.export(false);
    run_command(&studio, &client);
    assert!(si_sdr(&studio.read("separated/talk/again/talk/ben.wav"), &studio.read("separated/talk/ben.wav")) > 10.0);
    client.edit(json!({ "edit": "clear", "span": [0, 61] }));
    assert_eq!(loudest(1), 0);
}

#[test]
fn one_example_of_a_missed_speaker_finds_their_other_turns() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    client.edit(json!({ "edit": "rename", "source": 1, "name": "anna" }));
    client.edit(json!({ "edit": "merge", "speaker": 1, "into": 0 }));
    assert!(client.names() == ["anna"] && client.speaking(37.0) == json!([0]));
    assert!(largest_difference(&client.listen(9)[1], &TALK[during(36.0, 40.0)]) < 1e-6);

    client.task(json!({ "task": "add_speaker", "span": [9, 15] }));
    assert_eq!([12.0, 37.0].map(|time| client.speaking(time)), [json!([1]), json!([0])]);
    client.task(json!({ "task": "relearn" }));
    assert_eq!(
        [4.0, 37.0, 50.0, 57.0].map(|time| client.speaking(time)),
        [json!([0]), json!([1]), json!([1]), json!([0])]
    );
}

#[test]
fn a_bad_or_stale_change_is_refused_and_changes_nothing() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    let stale = client.project()["revision"].clone();
    let before = client.edit(json!({ "edit": "rename", "source": 0, "name": "anna" }));
    client.post(&client.route("project"), json!({ "revision": stale, "action": "undo" })).refuses(409, "has changed");
    for (edit, mention) in [
        (json!({ "edit": "give", "span": [1, 2], "speakers": [5] }), "not there"),
        (json!({ "edit": "give", "span": [1, 2], "speakers": [99] }), "no speaker"),
        (json!({ "edit": "add", "span": [1, 2], "speaker": 99 }), "no speaker"),
        (json!({ "edit": "confirm", "span": [2, 1] }), "reversed"),
        (json!({ "edit": "exclude", "span": [70, 80] }), "past the end"),
        (json!({ "edit": "move", "from": 3.3, "to": 4 }), "no turn starts"),
        (json!({ "edit": "rename", "source": 1, "name": "Anna" }), "share a file"),
        (json!({ "edit": "rename", "source": 1, "name": " " }), "empty"),
        (json!({ "edit": "merge", "speaker": 1, "into": 1 }), "themselves"),
    ] {
        client.act(json!({ "edit": edit })).refuses(422, mention);
    }
    for task in [
        json!({ "task": "find", "count": 0 }),
        json!({ "task": "use_saved", "names": [] }),
        json!({ "task": "use_saved", "names": [source("tests/fixtures/store-1/man.safetensors")] }),
        json!({ "task": "add_speaker", "span": [1, 1.1] }),
    ] {
        let kind = client.try_task(task.clone())["error"]["kind"].clone();
        assert!(kind.is_string() && kind != "Internal", "{task}: {kind}");
    }
    client
        .get(&client.route(&format!("sound?revision={}&clip=4000000000", before["revision"])))
        .refuses(422, "past the end");
    assert_eq!(client.project(), before);
}

#[test]
fn a_noise_gets_a_track_under_the_turns() {
    let studio = Studio::new();
    studio.save("hiss.wav", &noise(10 * RATE, -36.0));
    studio.run("train hiss hiss.wav");
    let hiss = noise(TALK.len(), -36.0);
    studio.save("talk.wav", &add(&TALK, &hiss));
    let client = Client::start(&studio, "talk.wav");
    let clarity = |stem: &[f32]| si_sdr(stem, &TRACKS[0][during(4.0, 8.0)]);
    let check = |way: &str| {
        let [mixture, woman, man, noise] = client.listen(1).try_into().unwrap();
        assert!(clarity(&woman) > clarity(&mixture) + 2.0, "{way}: {} to {}", clarity(&mixture), clarity(&woman));
        assert!(level_db(&man) < -90.0 && largest_difference(&add(&add(&woman, &man), &noise), &mixture) < 1e-5);
    };
    client.task(json!({ "task": "use_saved", "names": ["woman", "man"] }));
    client.edit(json!({ "edit": "rest", "on": true }));
    check("found");
    client.task(json!({ "task": "use_noise", "name": "hiss" }));
    check("saved");
    client.edit(json!({ "edit": "rest", "on": false }));
    assert_eq!(client.listen(1).len(), 3);
}

#[test]
fn a_refiner_that_is_stopped_is_kept_and_saved_with_the_voices() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    let plain = client.listen(5);
    client.act(json!({ "start": { "task": "refine", "effort": "long" } }));
    eventually(|| {
        let task = &client.get("status").json()["tasks"][0];
        task["stage"] == "refining" && task["seconds_left"].is_number()
    });
    // Corrections go on meanwhile, but the voices stay.
    client.edit(json!({ "edit": "rename", "source": 0, "name": "anna" }));
    client.act(json!({ "edit": { "edit": "merge", "speaker": 1, "into": 0 } })).refuses(422, "stop it first");
    client.post(&client.route("stop"), json!({ "kind": "refine", "keep": true }));
    assert!(client.wait()["error"].is_null());
    client.edit(json!({ "edit": "refined", "on": true }));
    assert!(largest_difference(&client.listen(5)[1], &plain[1]) > 1e-3);
    client.task(json!({ "task": "save_voices" }));

    studio.save("next.wav", &[&TALK[during(9.0, 61.0)], &TALK[during(0.0, 9.0)]].concat());
    let next = Client::start(&studio, "next.wav");
    next.task(json!({ "task": "use_saved", "names": ["anna", "speaker2"] }));
    assert_eq!((next.names()[0].as_str(), next.speaking(3.0), next.speaking(56.0)), ("anna", json!([1]), json!([0])));
    assert!(next.project()["refiner"].is_object());
}

#[test]
fn music_is_in_the_rest_and_a_stretch_can_be_given_to_it_and_taken_from_it() {
    let studio = Studio::empty();
    studio.save("talk.wav", &[&crate::episodes::tune(8), &TALK[during(0.0, 28.0)]].concat());
    let client = Client::start(&studio, "talk.wav");
    assert_eq!((client.project()["noise"]["name"].take(), client.speaking(3.0)), (json!("rest"), json!([])));

    client.edit(json!({ "edit": "give", "span": [12.0, 14.0], "speakers": [] }));
    client.edit(json!({ "edit": "give", "span": [0.0, 2.0], "speakers": [1] }));
    client.task(json!({ "task": "relearn" }));
    for (clip, within, stem) in
        [(0, during(0.5, 1.5), 2), (0, during(2.5, 3.5), 3), (3, during(0.5, 1.5), 3), (3, during(2.5, 3.5), 1)]
    {
        let tracks = client.listen(clip);
        assert!(separate::eval::si_sdr(&tracks[stem][within.clone()], &tracks[0][within]) > 20.0, "{clip} {stem}");
    }
    client.act(json!({ "edit": { "edit": "rename", "source": 0, "name": "Rest" } })).refuses(422, "would share a file");
    assert!(client.task(json!({ "task": "export", "flac": false }))["files"].to_string().contains("rest.wav"));

    client.edit(json!({ "edit": "give", "span": [0.0, 36.0], "speakers": [0] }));
    assert!(client.project()["noise"].is_null());
}

#[test]
fn one_saved_voice_is_recognised_and_the_other_person_is_found() {
    let studio = Studio::new();
    studio.save("talk.wav", &TALK);
    let client = Client::start(&studio, "talk.wav");
    client.task(json!({ "task": "use_saved", "names": ["man"] }));
    assert_eq!(client.names(), ["man", "speaker2"]);
    assert_eq!([client.speaking(4.0), client.speaking(12.0)], [json!([1]), json!([0])]);
}
