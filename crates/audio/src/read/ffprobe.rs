//! What the user's ffprobe says about a file.

use std::collections::HashMap;
use std::io;
use std::process::Command;

use serde::Deserialize;

use crate::Encoding;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Probe {
    streams: Vec<Stream>,
    format: Container,
    frames: Vec<Frame>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    pub codec_name: String,
    codec_type: String,
    sample_fmt: String,
    bits_per_raw_sample: String,
    start_time: String,
    disposition: HashMap<String, u8>,
    tags: HashMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    format_name: String,
    tags: HashMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    best_effort_timestamp_time: String,
}

impl Probe {
    /// Runs an ffprobe that has been given its file. `None` if it cannot read it.
    pub(super) fn of_file(command: Command) -> io::Result<Option<Self>> {
        Self::run(command, &["-show_streams", "-show_format"])
    }

    /// The time of the first sound that an audio track decodes to. The track's own start is before its encoder's delay.
    pub(super) fn first_sound(command: Command, track: usize) -> io::Result<Option<f64>> {
        let arguments = ["-select_streams", &format!("a:{track}"), "-read_intervals", "%+#200", "-show_frames"];
        Ok(Self::run(command, &arguments)?.and_then(|probe| seconds(&probe.frames.first()?.best_effort_timestamp_time)))
    }

    fn run(mut command: Command, arguments: &[&str]) -> io::Result<Option<Self>> {
        let output = command.args(["-of", "json"]).args(arguments).output()?;
        Ok(serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.success()))
    }

    pub(super) fn audio(&self) -> Vec<&Stream> {
        self.streams.iter().filter(|stream| stream.codec_type == "audio").collect()
    }

    /// The time of the first picture. A cover is none.
    pub(super) fn first_picture(&self) -> Option<f64> {
        let videos = self.streams.iter().filter(|stream| stream.codec_type == "video" && !stream.is("attached_pic"));
        videos.filter_map(|stream| seconds(&stream.start_time)).reduce(f64::min)
    }

    /// The first of ffmpeg's names for the container.
    pub(super) fn container(&self) -> &str {
        self.format.format_name.split(',').next().unwrap_or_default()
    }

    pub(super) fn time_reference(&self, stream: &Stream) -> Option<u64> {
        let mut tags = self.format.tags.iter().chain(&stream.tags);
        tags.find(|(key, _)| key.eq_ignore_ascii_case("time_reference"))?.1.trim().parse().ok()
    }
}

impl Stream {
    pub(super) fn is(&self, disposition: &str) -> bool {
        self.disposition.get(disposition) == Some(&1)
    }

    pub(super) fn encoding(&self) -> Encoding {
        // Lossy decoders give floats too, and their stems are 16-bit.
        let is_lossless = self.codec_name.starts_with("pcm_") || self.codec_name == "wavpack";
        match (self.sample_fmt.trim_end_matches('p'), self.bits_per_raw_sample.parse::<u32>()) {
            (_, Ok(17..=24)) => Encoding::Int24,
            ("s32", _) => Encoding::Int32,
            ("flt" | "dbl", _) if is_lossless => Encoding::Float,
            _ => Encoding::Int16,
        }
    }
}

fn seconds(text: &str) -> Option<f64> {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite())
}
