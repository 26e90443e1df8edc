//! Nothing of the user's is lost or misplaced unasked: files, names, corrections and refiners.

use serde_json::{Value, json};

use super::client::Client;
use crate::conversation::{TALK, during, studio};
use crate::studio::*;

fn rename(client: &Client, names: &[&str]) {
    for (source, name) in names.iter().enumerate() {
        client.edit(json!({ "edit": "rename", "source": source, "name": name }));
    }
}

/// Each file that an export asks about, with whose it is.
fn asked(outcome: &Value) -> Vec<String> {
    let word =
        |file: &Value| if file["stale"] == true { "stale" } else { file["standing"].as_str().unwrap() }.to_owned();
    let worded = |file: &Value| format!("{} {}", file["name"].as_str().unwrap(), word(file));
    outcome["obstacles"].as_array().unwrap().iter().map(worded).collect()
}

fn start_training(client: &Client) {
    client.act(json!({ "start": { "task": "refine", "effort": "long" } }));
    eventually(|| {
        let task = &client.get("status").json()["tasks"][0];
        task["stage"] == "refining" && task["done"].as_f64() > Some(0.0)
    });
}

#[test]
fn an_export_asks_about_every_file_and_the_command_leaves_it_alone() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    rename(&client, &["anna", "ben"]);
    client.export(false);
    let flac = client.task(json!({ "task": "export", "flac": true }));
    assert_eq!(asked(&flac), ["activity.txt own", "activity.rttm own", "activity.csv own", "activity.TextGrid own"]);
    client.export(true);
    let exported = studio.bytes("separated/talk/ben.wav");

    let said = studio.run("talk.wav -q fast --force");
    assert!(said.contains("anna.wav") && studio.bytes("separated/talk/ben.wav") == exported, "{said}");
    studio.refuses("talk.wav -q fast --force --names anna,ben", 1, &["anna.wav", "ben.wav"]);

    studio.write("separated/talk/anna.wav", "mastered");
    rename(&client, &["anna", "speaker2"]);
    let question = client.task(json!({ "task": "export", "flac": false }));
    let expected = [
        "anna.wav changed",
        "speaker2.wav other",
        "activity.txt own",
        "activity.rttm own",
        "activity.csv own",
        "activity.TextGrid own",
        "ben.wav stale",
    ];
    assert_eq!(asked(&question), expected);
    studio.write("separated/talk/anna.wav", "mastered again");
    let again = client.task(json!({ "task": "export", "flac": false, "agreed": question["obstacles"] }));
    assert!(asked(&again) == expected && studio.bytes("separated/talk/anna.wav") == b"mastered again");
    client.export(false);
    let there = ["ben.wav", "ben.flac", "speaker1.wav"].map(|name| studio.path("separated/talk").join(name).exists());
    assert_eq!(there, [false, true, true]);
}

#[test]
fn a_recording_that_has_changed_is_another_and_can_take_over_the_work() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    rename(&client, &["anna", "ben"]);
    let before = client.edit(json!({ "edit": "give", "span": [5, 7], "speakers": [1] }));
    // This lies between the pieces that a fingerprint of format 2 has.
    let mut changed = TALK.clone();
    changed[during(2.0, 2.4)].fill(0.0);
    studio.save("talk.wav", &changed);
    let refused = client.try_task(json!({ "task": "export", "flac": false }));
    assert!(refused["error"]["message"].as_str().unwrap().contains("changed"), "{refused}");

    assert_eq!(client.send("POST", "upload?name=talk.wav", &studio.bytes("talk.wav")).status, 200);
    client.wait();
    assert_eq!(client.project()["earlier"]["speakers"], json!(["anna", "ben"]));
    let stale = json!({ "revision": client.project()["revision"], "action": "undo" });
    client.post(&format!("session/{}/project", before["session"]), stale).refuses(409, "no longer open");

    client.task(json!({ "task": "carry_over" }));
    let after = client.project();
    assert!(client.names() == ["anna", "ben"] && after["turns"] == before["turns"] && after["earlier"].is_null());
    client.export(false);
    let [anna, ben] = ["anna", "ben"].map(|name| studio.read(&format!("separated/talk-2/{name}.wav")));
    assert!(largest_difference(&add(&anna, &ben), &changed) < 1e-6);
}

#[test]
fn a_named_speaker_is_dropped_only_if_the_user_agrees_and_leaves_no_corrections_behind() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    rename(&client, &["anna", "ben"]);
    client.edit(json!({ "edit": "give", "span": [5, 6], "speakers": [1] }));
    let before = client.edit(json!({ "edit": "give", "span": [12, 13], "speakers": [0] }));
    client.task(json!({ "task": "find", "count": 1 }));
    let dropped = client.project()["question"]["speakers"][0].clone();
    assert_eq!((&dropped["corrections"], client.names().len()), (&json!(1), 2));
    assert_eq!(client.act(json!({ "answer": false })).json()["corrections"], before["corrections"]);

    client.task(json!({ "task": "find", "count": 1 }));
    let after = client.act(json!({ "answer": true })).json();
    let kept = if dropped["name"] == "ben" { json!([[12.0, 13.0, [0]]]) } else { json!([[5.0, 6.0, [0]]]) };
    assert!(after["corrections"] == kept && client.names() != [dropped["name"].as_str().unwrap()]);
}

#[test]
fn a_correction_that_is_taken_back_does_not_come_back_from_learning() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    for (given, task) in
        [(json!([1]), json!({ "task": "relearn" })), (json!([]), json!({ "task": "find", "count": 2 }))]
    {
        let give = json!({ "edit": "give", "span": [3, 6], "speakers": given });
        client.edit(give.clone());
        client.act(json!({ "start": task }));
        client.edit_in_any_revision(json!({ "edit": "clear", "span": [3, 6] }));
        assert!(client.wait()["error"].is_null());
        assert_eq!(client.speaking(4.5), json!([0]), "{task}");

        client.edit(give);
        client.task(task.clone());
        client.edit(json!({ "edit": "clear", "span": [3, 6] }));
        assert_eq!(client.speaking(4.5), json!([0]), "{task}");
    }
    client.edit(json!({ "edit": "exclude", "span": [0, 100] }));
    for task in [
        json!({ "task": "relearn" }),
        json!({ "task": "find", "count": 2 }),
        json!({ "task": "refine", "effort": "quick" }),
    ] {
        let error = client.try_task(task)["error"].to_string();
        assert!(error.contains("Don't learn"), "{error}");
    }
}

#[test]
fn a_refiner_outlasts_learning_and_restarts_and_goes_only_if_the_user_agrees() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    start_training(&client);
    studio.save("other.wav", &TALK[during(0.0, 20.0)]);
    client.send("POST", "upload?name=other.wav", &studio.bytes("other.wav")).refuses(422, "stop it");
    client.post(&client.route("stop"), json!({ "kind": "refine", "keep": true }));
    assert!(client.wait()["error"].is_null());

    client.edit(json!({ "edit": "refined", "on": false }));
    client.edit(json!({ "edit": "give", "span": [5, 7], "speakers": [1] }));
    client.task(json!({ "task": "relearn" }));
    assert!(client.project()["question"].is_null());
    client.task(json!({ "task": "find", "count": 1 }));
    assert_eq!(client.project()["question"]["refiner"], true);
    assert_eq!(client.edit(json!({ "edit": "merge", "speaker": 1, "into": 0 }))["question"]["refiner"], true);
    drop(client);

    let client = Client::start(&studio, "talk.wav");
    assert!(client.project()["refiner"].is_object());
    client.edit(json!({ "edit": "merge", "speaker": 1, "into": 0 }));
    assert!(client.act(json!({ "answer": true })).json()["refiner"].is_null());
    assert!(client.act(json!("undo")).json()["refiner"].is_object());
}

#[test]
fn saved_voices_are_replaced_by_name_say_where_they_came_from_and_can_be_deleted() {
    let studio = Studio::new();
    studio.save("talk.wav", &TALK);
    let client = Client::start(&studio, "talk.wav");
    rename(&client, &["woman", "man"]);
    let question = client.task(json!({ "task": "save_voices" }));
    assert_eq!(asked(&question), ["woman own", "man own"]);
    assert!(client.get("library").json()["saved"][0]["origin"].is_null());
    client.task(json!({ "task": "save_voices", "agreed": question["obstacles"] }));
    assert_eq!(client.get("library").json()["saved"][0]["origin"], "talk.wav");

    client.post("forget", json!({ "name": "../talk" })).refuses(422, "cannot be a model's name");
    client.post("forget", json!({ "name": "man" }));
    assert_eq!(studio.files("store"), ["woman.origin.json", "woman.safetensors"]);
}
