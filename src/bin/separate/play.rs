//! `separate play` and `separate devices`

use std::path::PathBuf;

use separate::Clock;
use separate::audio::Reader;
use separate::live::{self, DeviceChoice, Session, Speaker};

use crate::live::Listening;
use crate::ui::{self, Outcome};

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
    #[command(flatten)]
    devices: Devices,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Devices")]
pub struct Devices {
    /// The speaker: an id or part of a name from `separate devices`
    #[arg(long, alias = "device", value_name = "DEVICE")]
    output_device: Option<String>,
    /// Frames in a device's buffer. Fewer give less delay and more dropouts
    #[arg(long, value_name = "FRAMES", default_value_t = DeviceChoice::default().buffer)]
    #[arg(value_parser = clap::value_parser!(u32).range(16..=16_384))]
    buffer: u32,
}

impl Devices {
    pub fn choice(&self, name: Option<&String>) -> DeviceChoice {
        let mut choice = DeviceChoice::default();
        (choice.name, choice.buffer) = (name.cloned(), self.buffer);
        choice
    }

    pub fn speaker(&self) -> Outcome<Speaker> {
        Ok(Speaker::open(&self.choice(self.output_device.as_ref()))?)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut input = Reader::open(&arguments.mixture)?;
    let (title, start) = (input.path().display().to_string(), arguments.start.unwrap_or(Clock(0.0)));
    let frame = (start.0 * f64::from(input.format().rate())).round() as u64;
    input.seek(frame)?;
    if input.position() < frame {
        return Err(format!("{title}: the start, {start}, is past the end").into());
    }
    let prepared = arguments.listening.prepare(false)?;
    let separator = prepared.separator(input.format())?;
    crate::mixer::attend(Session::play(input, separator, prepared.mix, arguments.devices.speaker()?)?, &title, None)
}

pub fn devices(json: bool) -> Outcome {
    let devices = live::devices()?;
    let row = |device: &live::Device| {
        let uses = [(device.input, "input"), (device.output, "output"), (device.default, "default")];
        let uses: Vec<&str> = uses.into_iter().filter(|(is, _)| *is).map(|(_, word)| word).collect();
        vec![device.id.clone(), uses.join(", "), device.name.clone()]
    };
    if json {
        ui::say(serde_json::to_string(&devices)?);
    } else if devices.is_empty() {
        ui::notice("no sound device was found; `separate MIX --models NAMES` writes the stems to files and needs none");
    } else {
        ui::say(ui::table(&["id", "use", "name"], devices.iter().map(row).collect()));
    }
    Ok(())
}
