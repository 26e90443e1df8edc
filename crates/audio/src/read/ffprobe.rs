//! What the user's ffprobe says about a file.

use std::collections::HashMap;
use std::io;
use std::process::Command;

use serde::Deserialize;

use crate::Encoding;
use crate::timecode::Timecode;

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
    r_frame_rate: String,
    avg_frame_rate: String,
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
        Ok(Self::run(command, &arguments)?.and_then(|probe| number(&probe.frames.first()?.best_effort_timestamp_time)))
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
        videos.filter_map(|stream| number(&stream.start_time)).reduce(f64::min)
    }

    /// The first of ffmpeg's names for the container.
    pub(super) fn container(&self) -> &str {
        self.format.format_name.split(',').next().unwrap_or_default()
    }

    /// The time of day of the first picture, in seconds, by the camera's timecode.
    pub(super) fn timecode(&self) -> Option<f64> {
        let timecode = |tags: &HashMap<String, String>| {
            Timecode::parse(tags.iter().find(|(key, _)| key.eq_ignore_ascii_case("timecode"))?.1)
        };
        let found = self.streams.iter().find_map(|stream| timecode(&stream.tags)).or(timecode(&self.format.tags))?;
        // A track of timecode has a rate of its own, which can be half the picture's.
        let own = self.streams.iter().filter(|stream| stream.codec_type == "data" && timecode(&stream.tags).is_some());
        let pictures = self.streams.iter().filter(|stream| stream.codec_type == "video" && !stream.is("attached_pic"));
        let mut rates = own.map(|stream| &stream.avg_frame_rate).chain(pictures.map(|stream| &stream.r_frame_rate));
        let rate = rates.find_map(|rate| {
            let (frames, ticks) = rate.split_once('/')?;
            Some(number(frames)? / number(ticks)?).filter(|rate| (1.0..=1000.0).contains(rate))
        })?;
        Some(found.elapsed(rate))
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

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
