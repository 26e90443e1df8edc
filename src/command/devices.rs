//! `separate devices`, and the flags that choose a device.

use super::ui::{self, Outcome};
use crate::live::{self, DeviceChoice, Playback};

#[derive(clap::Args)]
#[command(next_help_heading = "Devices")]
pub struct Devices {
    /// The loudspeaker: an id or part of a name from `separate devices`
    #[arg(long, value_name = "DEVICE")]
    output_device: Option<String>,
    /// Frames in a device's buffer. Fewer give less delay and more dropouts [default: 512, or 128 with a --delay]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(16..=16_384))]
    buffer: Option<u32>,
}

impl Devices {
    pub fn choice(&self, name: Option<&String>, delay_ms: Option<f32>) -> DeviceChoice {
        let mut choice = DeviceChoice::for_delay(delay_ms);
        (choice.name, choice.buffer) = (name.cloned(), self.buffer.unwrap_or(choice.buffer));
        choice
    }

    pub fn playback(&self, delay_ms: Option<f32>) -> Outcome<Playback> {
        Ok(Playback::open(&self.choice(self.output_device.as_ref(), delay_ms))?)
    }
}

pub fn run(json: bool) -> Outcome {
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
