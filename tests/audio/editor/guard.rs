//! Who is let in, and what they can reach.

use serde_json::json;

use super::client::Client;
use crate::studio::*;

const ROUTES: [&str; 12] = [
    "",
    "page/editor/main.js",
    "status",
    "library",
    "forget",
    "session/1/project",
    "session/1/stop",
    "session/1/peaks",
    "session/1/sound",
    "session/1/exported/a",
    "upload",
    "reopen",
];

#[test]
fn every_route_needs_the_token_the_host_and_the_origin() {
    let studio = Studio::empty();
    let client = Client::start(&studio, "");
    let Client { host, token, .. } = &client;
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32 && *token != Client::start(&studio, "").token);
    let own = format!("Host: {host}");
    let strangers = [
        ("0".repeat(32), own.clone()),
        (token[..31].to_owned(), own.clone()),
        (String::new(), own.clone()),
        (token.clone(), "Host: editor.example".to_owned()),
        (token.clone(), "Host: 127.0.0.1.example:80".to_owned()),
        (token.clone(), format!("{own}\r\nOrigin: http://editor.example")),
        (token.clone(), format!("{own}\r\nOrigin: http://127.0.0.1:1")),
        (token.clone(), format!("{own}\r\nOrigin: null")),
    ];
    for (route, method) in ROUTES.iter().flat_map(|route| [(route, "GET"), (route, "POST")]) {
        for (token, headers) in &strangers {
            let reply = client.raw(method, &format!("/{token}/{route}"), headers, b"");
            assert_eq!(reply.status, 403, "{method} {route} {token} {headers}");
        }
        assert_ne!(client.send(method, route, b"").status, 403, "{method} {route}");
    }
    let page = client.raw("GET", &format!("/{token}/"), &own.replace("127.0.0.1", "localhost"), b"");
    assert!(page.status == 200 && page.head.contains("content-security-policy: default-src 'none'"), "{}", page.head);
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_is_given_a_ticket_that_works_once() {
    use std::os::unix::fs::PermissionsExt;

    let studio = Studio::empty();
    studio.write("xdg-open", "#!/bin/sh\necho \"$1\" >given\n");
    std::fs::set_permissions(studio.path("xdg-open"), std::fs::Permissions::from_mode(0o700)).unwrap();
    let client = Client::of(studio.command("edit").env("PATH", studio.path("")));
    let given = || std::fs::read_to_string(studio.path("given")).unwrap_or_default();
    eventually(|| given().ends_with('\n'));
    assert!(!given().contains(&client.token));
    let path = given().trim().split_once(&client.host).unwrap().1.to_owned();
    assert_eq!(client.raw("GET", &path, "Host: editor.example", b"").status, 403);
    let [first, second] = [(); 2].map(|()| client.raw("GET", &path, &format!("Host: {}", client.host), b""));
    assert!(first.status == 303 && first.head.contains(&client.token) && second.status == 403, "{}", first.head);
}

#[test]
fn it_serves_its_own_page_and_no_other_file() {
    let studio = Studio::empty();
    studio.save("private.wav", &MIX);
    let client = Client::start(&studio, "");
    for (owner, folder) in [("editor", "editor"), ("report", "shared")] {
        for file in std::fs::read_dir(source(&format!("crates/{owner}/page")).join(folder)).unwrap().flatten() {
            let name = file.file_name().into_string().unwrap();
            let is_served = client.get(&format!("page/{folder}/{name}")).body == std::fs::read(file.path()).unwrap();
            assert!(is_served || name == "types.js", "{name} is not built in");
        }
    }
    for route in
        ["private.wav", "page/../private.wav", "page/..%2FCargo.toml", "session/1/exported/..%2F..%2Fprivate.wav"]
    {
        assert!((400..500).contains(&client.get(route).status), "{route}");
    }
    client.post("reopen", json!({ "name": "../private.wav" })).refuses(422, "is gone");
}

#[test]
fn a_bad_upload_is_refused_and_leaves_nothing() {
    let studio = Studio::empty();
    let client = Client::start(&studio, "");
    client.send("POST", "upload?name=notes.wav", b"these are only words").refuses(422, "notes.wav");
    client.send("POST", "upload?name=empty.wav", b"").refuses(422, "empty");
    let headers = format!("Host: {}\r\nContent-Length: {}", client.host, 17_u64 << 30);
    client.raw("POST", &format!("/{}/upload?name=big.wav", client.token), &headers, b"").refuses(422, "16 GiB");
    assert!(studio.files(".").is_empty() && client.get("status").json().is_null());
}

#[test]
fn an_upload_stays_in_its_folder_and_can_be_heard_with_no_speakers() {
    let studio = Studio::empty();
    let hum = noise(6 * RATE, -30.0);
    studio.save("hum.wav", &hum);
    let client = Client::start(&studio, "");
    assert_eq!(client.send("POST", "upload?name=..%2F..%2Fhum.wav", &studio.bytes("hum.wav")).status, 200);
    assert_eq!(client.wait()["error"]["kind"], "NoSpeech");
    assert_eq!(studio.bytes("separated/_._.._hum/edit/recording/_._.._hum.wav"), studio.bytes("hum.wav"));
    assert_eq!(client.listen(0), [&hum[..4 * RATE]]);
    eventually(|| client.get(&client.route("peaks?from=0")).body.len() == 600);
    client.act(json!({ "edit": { "edit": "confirm", "span": [0, 1] } })).refuses(422, "no result");
}

#[test]
fn what_cannot_start_says_why() {
    let studio = Studio::empty();
    studio.refuses("edit --no-open missing.wav", 1, &["missing.wav"]);
    studio.refuses("edit --no-open .", 1, &["a file is needed"]);
    let client = Client::start(&studio, "");
    let port = client.host.rsplit(':').next().unwrap();
    studio.refuses(&format!("edit --no-open --port {port}"), 1, &[&format!("port {port}"), "in use"]);
}
