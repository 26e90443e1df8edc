//! `separate play` and `separate devices`

use std::path::PathBuf;

use super::devices::Devices;
use super::live::Listening;
use super::ui::{self, Outcome};
use crate::Clock;
use crate::live::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The recording, or - for standard input
    #[arg(value_name = "MIX")]
    mixture: PathBuf,
    #[command(flatten)]
    listening: Listening,
    /// Start at this time, in seconds, m:ss or h:mm:ss
    #[arg(long, value_name = "TIME")]
    start: Option<Clock>,
    /// Play this audio track of a video, counting from 1 [default: the file's default track]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
    #[command(flatten)]
    devices: Devices,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut input = ui::open(&arguments.mixture, arguments.track)?;
    let (title, start) = (input.path().display().to_string(), arguments.start.unwrap_or(Clock(0.0)));
    let frame = (start.0 * f64::from(input.format().rate())).round() as u64;
    input.seek(frame);
    if input.position() < frame {
        return Err(format!("{title}: the start, {start}, is past the end").into());
    }
    for notice in input.notices() {
        ui::notice(format_args!("{title}: {notice}"));
    }
    let prepared = arguments.listening.prepare(false, None)?;
    let separator = prepared.separator(input.format())?;
    super::mixer::attend(
        Session::play(input, separator, prepared.mix, arguments.devices.playback(None)?)?,
        &title,
        None,
    )
}
