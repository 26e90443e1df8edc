//! A work on the disk: after a kill, after damage, and from an earlier release.

use serde_json::{Value, json};

use super::client::Client;
use crate::conversation::{TALK, during, studio};
use crate::studio::*;

const WORK: &str = "separated/talk/edit/work.json";

#[test]
fn a_work_survives_a_kill_a_new_name_and_the_loss_of_its_models() {
    let studio = studio();
    let client = Client::start(&studio, "talk.wav");
    client.edit(json!({ "edit": "rename", "source": 0, "name": "anna" }));
    let before = client.edit(json!({ "edit": "give", "span": [21, 21.5], "speakers": [1] }));
    let heard = client.listen(5);
    studio.refuses("edit --no-open talk.wav", 1, &["open in another editor"]);
    drop(client);
    assert!(studio.bytes(WORK).len() < 2000);

    std::fs::rename(studio.path("talk.wav"), studio.path("episode.wav")).unwrap();
    let client = Client::start(&studio, "episode.wav");
    assert!(client.project()["turns"] == before["turns"] && client.names()[0] == "anna" && client.listen(5) == heard);
    drop(client);

    for file in studio.files("separated").iter().filter(|file| file.ends_with(".safetensors")) {
        std::fs::remove_file(studio.path("separated").join(file)).unwrap();
    }
    let client = Client::start(&studio, "");
    assert_eq!(client.get("library").json()["recent"][0]["speakers"][0], "anna");
    assert_eq!(client.post("reopen", json!({ "name": "talk" })).status, 200);
    assert!(client.wait()["error"].is_null());
    assert!(client.project()["turns"] == before["turns"] && client.listen(5).len() == 3);
}

#[test]
fn a_signal_ends_it_in_the_middle_of_a_task() {
    let studio = studio();
    let mut client = Client::start(&studio, "talk.wav");
    client.act(json!({ "start": { "task": "refine", "effort": "long" } }));
    signal(client.server.id(), rustix::process::Signal::INT);
    assert!(client.server.wait().unwrap().success());
    assert!(!studio.files("separated").iter().any(|file| file.ends_with(".part")));
}

/// The recording that `tests/fixtures/work-1` belongs to, with that work.
fn with_fixture() -> Studio {
    let studio = Studio::empty();
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 16_000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(studio.path("talk.wav"), spec).unwrap();
    WOMAN.iter().chain(&*MAN).for_each(|sample| writer.write_sample((sample * 32_768.0) as i16).unwrap());
    writer.finalize().unwrap();
    let edit = studio.path(WORK).with_file_name("");
    std::fs::create_dir_all(&edit).unwrap();
    for file in std::fs::read_dir(source("tests/fixtures/work-1")).unwrap().flatten() {
        std::fs::copy(file.path(), edit.join(file.file_name())).unwrap();
    }
    studio
}

#[test]
fn a_work_of_format_1_opens() {
    let studio = with_fixture();
    let stored = || serde_json::from_slice::<Value>(&studio.bytes(WORK)).unwrap()["work"].take();
    let (before, client) = (stored(), Client::start(&studio, "talk.wav"));
    assert_eq!(client.names(), ["woman", "man"]);
    assert_eq!(
        [0.5, 1.5, 2.5, 12.0].map(|time| client.speaking(time)),
        [json!([0]), json!([1]), json!([0, 1]), json!([1])]
    );
    assert_eq!(client.project()["marks"], json!([[4.0, 5.0, "excluded"], [9.0, 11.0, "example"]]));
    // The fixture has no models, but its detector is read and not trained again.
    assert_eq!(stored()["hearing"], before["hearing"]);
    let tracks = client.listen(0);
    assert!(level_db(&tracks[2][during(1.2, 1.8)]) > level_db(&tracks[1][during(1.2, 1.8)]) + 20.0);
}

#[test]
fn a_work_of_format_2_opens() {
    let studio = with_fixture();
    studio.write(WORK, std::fs::read(source("tests/fixtures/work-2.json")).unwrap());
    let client = Client::start(&studio, "talk.wav");
    assert_eq!([0.5, 6.5, 12.0].map(|time| client.speaking(time)), [json!([0]), json!([]), json!([1])]);
    assert_eq!(client.project()["noise"]["name"], "rest");
    assert_eq!(client.project()["warnings"], json!([{ "kind": "absent", "speaker": 1 }, { "kind": "fewer" }]));
}

#[test]
fn a_work_of_format_3_opens() {
    let studio = with_fixture();
    studio.write(WORK, std::fs::read(source("tests/fixtures/work-3.json")).unwrap());
    assert_eq!(Client::start(&studio, "talk.wav").names(), ["woman", "man"]);
}

#[test]
fn a_work_that_cannot_be_read_or_is_of_another_recording_is_left_alone() {
    type Spoil = fn(&Studio, &mut Value);
    let cases: [(Spoil, &str); 5] = [
        (|_, stored| stored["version"] = json!(99), "upgrade separate"),
        (|_, stored| stored["work"]["corrections"] = json!([[5, 6, [0]], [1, 2, [0]]]), "out of order"),
        (|_, stored| stored["work"]["speakers"][0]["model"] = json!("../../other"), "id is wrong"),
        (|_, stored| *stored = json!("cut short"), "damaged"),
        (|studio, _| studio.save("talk.wav", &TALK[during(0.0, 15.0)]), ""),
    ];
    for (spoil, mention) in cases {
        let studio = with_fixture();
        let mut stored = serde_json::from_slice(&studio.bytes(WORK)).unwrap();
        spoil(&studio, &mut stored);
        studio.write(WORK, stored.to_string());
        let client = Client::start(&studio, "talk.wav");
        assert!(client.get("status").json()["notices"].to_string().contains(mention), "{mention}");
        assert!(client.project()["recording"]["folder"].as_str().unwrap().ends_with("talk-2"));
        assert_eq!(studio.bytes(WORK), stored.to_string().into_bytes());
    }
}
