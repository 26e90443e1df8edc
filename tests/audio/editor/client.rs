//! Starts `separate edit`, and talks to it as the page does.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::studio::*;

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&self.body)))
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, mention: &str) {
        let text = String::from_utf8_lossy(&self.body);
        assert!(self.status == status && text.contains(mention), "{}: {text}", self.status);
    }
}

/// Dropping it kills the server, with no chance to save anything.
pub struct Client {
    pub server: Child,
    pub host: String,
    pub token: String,
}

impl Client {
    /// Waits for the first result, if a recording is named.
    pub fn start(studio: &Studio, arguments: &str) -> Self {
        Self::of(&mut studio.command(format!("edit --no-open {arguments}").trim()))
    }

    pub fn of(command: &mut Command) -> Self {
        let (mut server, mut address) =
            (command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(), String::new());
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let parts: Vec<&str> = address.split('/').collect();
        let client = Self { server, host: parts[2].into(), token: parts[3].into() };
        client.wait();
        client
    }

    /// `headers` must name the host and the body's length.
    pub fn raw(&self, method: &str, path: &str, headers: &str, body: &[u8]) -> Reply {
        let (mut stream, mut bytes) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        let head = format!("{method} {path} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
        let head = String::from_utf8(bytes[..end].to_vec()).unwrap();
        Reply { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].to_vec() }
    }

    pub fn send(&self, method: &str, route: &str, body: &[u8]) -> Reply {
        let (host, length) = (&self.host, body.len());
        let headers = format!(
            "Host: {host}\r\nOrigin: http://{host}\r\nContent-Type: application/json\r\nContent-Length: {length}"
        );
        self.raw(method, &format!("/{}/{route}", self.token), &headers, body)
    }

    pub fn get(&self, route: &str) -> Reply {
        self.send("GET", route, b"")
    }

    pub fn post(&self, route: &str, value: Value) -> Reply {
        self.send("POST", route, value.to_string().as_bytes())
    }

    /// A route that is about the open recording.
    pub fn route(&self, route: &str) -> String {
        format!("session/{}/{route}", self.get("status").json()["session"])
    }

    pub fn project(&self) -> Value {
        self.get(&self.route("project")).json()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |speaker: &Value| speaker["name"].as_str().unwrap().to_owned();
        self.project()["speakers"].as_array().unwrap().iter().map(name).collect()
    }

    /// Who has the floor at a time.
    pub fn speaking(&self, time: f64) -> Value {
        let turns = self.project()["turns"].take();
        turns.as_array().unwrap().iter().find(|turn| turn[1].as_f64().unwrap() > time).unwrap()[2].clone()
    }

    pub fn act(&self, action: Value) -> Reply {
        self.post(&self.route("project"), json!({ "revision": self.project()["revision"], "action": action }))
    }

    #[track_caller]
    pub fn edit(&self, edit: Value) -> Value {
        let reply = self.act(json!({ "edit": edit }));
        assert_eq!(reply.status, 200, "{}", String::from_utf8_lossy(&reply.body));
        reply.json()
    }

    /// Tries again if a task ends in between.
    pub fn edit_in_any_revision(&self, edit: Value) {
        eventually(|| self.act(json!({ "edit": edit })).status == 200);
    }

    /// Exports, and agrees to lose whatever is in the way.
    #[track_caller]
    pub fn export(&self, flac: bool) -> Value {
        let first = self.task(json!({ "task": "export", "flac": flac }));
        match first["obstacles"][0].is_null() {
            true => first,
            false => self.task(json!({ "task": "export", "flac": flac, "agreed": first["obstacles"] })),
        }
    }

    /// Runs a task, and returns its outcome.
    #[track_caller]
    pub fn try_task(&self, task: Value) -> Value {
        let reply = self.act(json!({ "start": task }));
        assert_eq!(reply.status, 200, "{}", String::from_utf8_lossy(&reply.body));
        self.wait()
    }

    #[track_caller]
    pub fn task(&self, task: Value) -> Value {
        let outcome = self.try_task(task);
        assert_eq!(outcome["error"], Value::Null);
        outcome
    }

    /// Waits until no task runs, and returns the last outcome.
    pub fn wait(&self) -> Value {
        eventually(|| self.get("status").json()["tasks"][0].is_null());
        self.get("status").json()["outcomes"].as_array().and_then(|all| all.last().cloned()).unwrap_or_default()
    }

    /// The recording and each stem, for the four seconds of a clip of mono sound.
    pub fn listen(&self, clip: usize) -> Vec<Vec<f32>> {
        let bytes = self.get(&self.route(&format!("sound?revision={}&clip={clip}", self.project()["revision"]))).body;
        let samples: Vec<f32> = bytes.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect();
        samples.chunks(4 * RATE).map(<[f32]>::to_vec).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
