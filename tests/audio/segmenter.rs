//! Getting the pretrained segmenter, from a server of the test's own on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::conversation::{TALK, during};
use crate::studio::*;

const FILE: &str = "pyannote-segmentation-3.0.onnx";
const WITHOUT: &str = "without the pretrained segmenter";

/// The real file, from the cache that the other tests share.
static SEGMENTER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let said = studio().run("talk.wav -q fast");
    assert!(!said.contains(WITHOUT), "{said}");
    let cache =
        std::env::var_os("SEPARATE_CACHE").map_or_else(|| dirs::cache_dir().unwrap().join("separate"), PathBuf::from);
    std::fs::read(std::env::var_os("SEPARATE_SEGMENTER").map_or(cache.join(FILE), PathBuf::from)).unwrap()
});

fn studio() -> Studio {
    let studio = Studio::empty();
    studio.save("talk.wav", &TALK[during(3.0, 15.0)]);
    studio
}

/// Promises the whole file to every request, and sends `body`. If it `stalls`, it then keeps the connection open.
struct Hub {
    address: String,
    requests: Arc<AtomicUsize>,
}

impl Hub {
    fn serving(body: Vec<u8>, stalls: bool) -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
        let hub = Self { address: format!("http://{}", listener.local_addr().unwrap()), requests: requests.clone() };
        let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", SEGMENTER.len());
        std::thread::spawn(move || {
            let mut open = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let lines: Vec<String> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                assert!(lines[0].starts_with("GET /onnx-community/pyannote-segmentation-3.0/resolve/733a93b"));
                requests.fetch_add(1, Ordering::Relaxed);
                drop(stream.write_all(&[head.as_bytes(), &body].concat()));
                open.extend(stalls.then_some(stream));
            }
        });
        hub
    }

    /// Runs to success with a cache of the studio's own, and returns what was said.
    #[track_caller]
    fn run(&self, studio: &Studio, arguments: &str, offline: &str) -> String {
        let mut command = studio.command(arguments);
        command
            .env("HF_ENDPOINT", &self.address)
            .env("SEPARATE_CACHE", studio.path("cache"))
            .env("NO_PROXY", "127.0.0.1");
        let output = command.env("HF_HUB_OFFLINE", offline).env_remove("SEPARATE_SEGMENTER").output().unwrap();
        assert!(output.status.success(), "{}", text(&output));
        text(&output)
    }

    fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}

#[test]
fn it_is_downloaded_once_and_again_if_the_copy_is_damaged() {
    let (studio, hub) = (studio(), Hub::serving(SEGMENTER.clone(), false));
    for flags in ["", " --offline", ""] {
        assert!(!hub.run(&studio, &format!("talk.wav -q fast --force{flags}"), "").contains(WITHOUT));
    }
    assert_eq!((hub.requests(), studio.files("cache")), (1, vec![FILE.to_owned()]));

    studio.write(&format!("cache/{FILE}"), &SEGMENTER[..1000]);
    hub.run(&studio, "talk.wav -q fast --force", "");
    assert!(hub.requests() == 2 && studio.bytes(&format!("cache/{FILE}")) == *SEGMENTER);
}

#[test]
fn a_download_that_is_cut_off_wrong_or_stalled_leaves_nothing_and_stops_nothing() {
    let (half, mut wrong) = (SEGMENTER[..3_000_000].to_vec(), SEGMENTER.clone());
    wrong[4_000_000] ^= 1;
    for (body, stalls, cause) in
        [(half.clone(), false, "download failed"), (wrong, false, "checksum"), (half, true, "nothing came")]
    {
        let (studio, hub) = (studio(), Hub::serving(body, stalls));
        studio.save("next.wav", &TALK[during(15.0, 27.0)]);
        let said = hub.run(&studio, "talk.wav next.wav -q fast", "");
        assert!(said.matches(WITHOUT).count() == 1 && said.contains(cause), "{said}");
        assert_eq!((hub.requests(), studio.files("cache")), (1, vec![]));
        assert!(studio.path("separated/next/speaker1.wav").exists());
    }
}

#[test]
fn offline_a_named_file_the_demo_training_and_plain_models_use_no_network() {
    let (studio, hub) = (Studio::new(), Hub::serving(SEGMENTER.clone(), false));
    studio.save("talk.wav", &TALK);
    for (flags, variable) in [(" --offline", ""), ("", "1")] {
        let said = hub.run(&studio, &format!("talk.wav -q fast --force{flags}"), variable);
        assert_eq!(said.matches(WITHOUT).count(), 1, "{said}");
        crate::conversation::assert_clean(&studio, "separated", ["speaker1", "speaker2"]);
    }
    studio.write("own.onnx", &*SEGMENTER);
    for arguments in [
        "talk.wav -q fast --force --segmenter own.onnx",
        "demo",
        "train a mix.wav --iterations 2",
        "mix.wav -m woman,man",
    ] {
        assert!(!hub.run(&studio, arguments, "").contains(WITHOUT), "{arguments}");
    }
    assert_eq!(hub.requests(), 0);

    studio.refuses("talk.wav --segmenter mix.wav --force", 1, &["mix.wav", "not the segmenter"]);
    studio.refuses("talk.wav --segmenter none.onnx --force", 1, &["none.onnx"]);
}
