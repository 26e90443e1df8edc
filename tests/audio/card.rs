//! A sound card made of ALSA's `file` plugin and two named pipes, which this side drains and fills in real time.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::studio::Studio;

/// The frames in a buffer that the binary asks for.
const PERIOD: usize = 512;

pub struct Card {
    pub config: PathBuf,
    heard: Arc<Mutex<Vec<u8>>>,
    plugged: Arc<AtomicBool>,
}

impl Card {
    /// A stereo card at 48 kHz, whose microphone gives `spoken` and then silence.
    pub fn new(studio: &Studio, spoken: &[f32]) -> Self {
        let [mut speaker, mut microphone] = ["speaker", "microphone"].map(|name| {
            rustix::fs::mkfifoat(rustix::fs::CWD, studio.path(name), rustix::fs::Mode::RWXU).unwrap();
            let pipe = File::options().read(true).write(true).open(studio.path(name)).unwrap();
            rustix::pipe::fcntl_setpipe_size(&pipe, 16 * PERIOD).unwrap();
            pipe
        });
        let tap = |files: String| format!("{{ type file; slave.pcm {{ type null }}; format raw; {files} }}");
        let playback = tap(format!("file {:?}", studio.path("speaker")));
        let capture = tap(format!("file \"/dev/null\"; infile {:?}", studio.path("microphone")));
        let both = format!("{{ type asym; playback.pcm {playback}; capture.pcm {capture} }}");
        studio.write(
            "alsa.conf",
            format!("pcm.!default {{ type plug; slave {{ pcm {both}; rate 48000; channels 2; format FLOAT_LE }} }}"),
        );

        let card = Self { config: studio.path("alsa.conf"), heard: Arc::default(), plugged: Arc::new(true.into()) };
        let heard = card.heard.clone();
        card.tick(move || {
            let mut bytes = [0; 8 * PERIOD];
            let count = if ready(&speaker, PollFlags::IN) { speaker.read(&mut bytes).unwrap() } else { 0 };
            heard.lock().unwrap().extend(&bytes[..count]);
        });
        let mut frames = Vec::from(spoken).into_iter().chain(std::iter::repeat(0.0));
        card.tick(move || {
            if ready(&microphone, PollFlags::OUT) {
                let bytes = frames.by_ref().take(PERIOD).flat_map(|sample| [sample.to_le_bytes(); 2]).flatten();
                microphone.write_all(&bytes.collect::<Vec<u8>>()).unwrap();
            }
        });
        card
    }

    /// Calls `work` once a period, on a thread of its own.
    fn tick(&self, mut work: impl FnMut() + Send + 'static) {
        let (plugged, mut due) = (Arc::downgrade(&self.plugged), Instant::now());
        std::thread::spawn(move || {
            while let Some(plugged) = plugged.upgrade().map(|plugged| plugged.load(Relaxed)) {
                if plugged {
                    work();
                }
                due = (due + Duration::from_secs_f64(PERIOD as f64 / 48e3)).max(Instant::now());
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
            }
        });
    }

    /// The left channel of all that has been played.
    pub fn heard(&self) -> Vec<f32> {
        self.heard
            .lock()
            .unwrap()
            .as_chunks::<4>()
            .0
            .iter()
            .step_by(2)
            .map(|bytes| f32::from_le_bytes(*bytes))
            .collect()
    }

    pub fn unplug(&self) {
        self.plugged.store(false, Relaxed);
    }
}

fn ready(pipe: &File, flags: PollFlags) -> bool {
    poll(&mut [PollFd::new(pipe, flags)], Some(&Timespec { tv_sec: 0, tv_nsec: 5_000_000 })).unwrap_or(0) > 0
}
