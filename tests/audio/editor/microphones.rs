//! A microphone for each person, as one recording.

use serde_json::json;

use super::client::Client;
use crate::conversation::during;
use crate::microphones::{HEARD, with_microphones};
use crate::studio::*;

#[test]
fn a_set_sounds_as_the_command_writes_it_but_for_the_corrections() {
    let studio = with_microphones(&HEARD);
    studio.run("anna.wav ben.wav --microphones -o command");
    let client = Client::start(&studio, "anna.wav ben.wav --microphones");
    assert_eq!([4.0, 12.0, 22.0].map(|time| client.speaking(time)), [json!([0]), json!([1]), json!([0, 1])]);
    client.edit(json!({ "edit": "give", "span": [21, 22], "speakers": [0] }));
    client.edit(json!({ "edit": "give", "span": [23, 23.5], "speakers": [] }));
    client.act(json!({ "edit": { "edit": "merge", "speaker": 1, "into": 0 } })).refuses(422, "its own track");
    client.act(json!({ "start": { "task": "relearn" } })).refuses(422, "nothing is learned");
    client.export(false);

    let [ben, rest, usual] = ["separated/anna+ben/ben", "separated/anna+ben/rest", "command/anna+ben/ben"]
        .map(|name| studio.read(&format!("{name}.wav")));
    assert!(client.listen(5)[2] == ben[during(20.0, 24.0)] && ben[during(0.0, 20.9)] == usual[during(0.0, 20.9)]);
    assert!(ben[during(21.05, 21.95)].iter().chain(&ben[during(23.05, 23.45)]).all(|sample| *sample == 0.0));
    assert!((level_db(&rest[during(23.05, 23.45)]) - level_db(&usual[during(23.05, 23.45)])).abs() < 0.1);
}

#[test]
fn dropped_files_are_kept_and_open_again() {
    let studio = with_microphones(&HEARD);
    let (client, [anna, ben]) = (Client::start(&studio, ""), ["anna.wav", "ben.wav"].map(|file| studio.bytes(file)));
    let route = format!("upload?name=anna.wav%2Fben.wav&sizes={}", anna.len());
    assert_eq!(client.send("POST", &route, &[&anna[..], &ben].concat()).status, 200);
    client.edit(json!({ "edit": "rename", "source": 1, "name": "guest" }));
    assert!(studio.bytes("separated/anna+ben/edit/recording/ben.wav") == ben);
    drop(client);

    let client = Client::start(&studio, "");
    assert_eq!(client.post("reopen", json!({ "name": "anna+ben" })).status, 200);
    assert_eq!(client.names(), ["anna", "guest"]);
}

#[test]
fn a_work_of_format_4_opens() {
    let studio = Studio::empty();
    for name in ["woman", "man"] {
        studio.write(&format!("{name}.flac"), std::fs::read(source(&format!("assets/{name}-test.flac"))).unwrap());
    }
    std::fs::create_dir_all(studio.path("separated/talk/edit")).unwrap();
    studio.write("separated/talk/edit/work.json", std::fs::read(source("tests/fixtures/work-4.json")).unwrap());
    let client = Client::start(&studio, "woman.flac man.flac --microphones");
    assert_eq!((client.names(), client.speaking(1.5)), (vec!["anna".to_owned(), "ben".to_owned()], json!([1])));
}
