//! Finding sound devices.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{BufferSize, SampleFormat, StreamConfig, SupportedBufferSize};
use separate_audio::Format;
use separate_base::{Error, ErrorKind, Result};
use serde::Serialize;

/// A sound device.
#[derive(Clone, Debug, Serialize)]
pub struct Device {
    /// What chooses it.
    pub id: String,
    /// What the system calls it.
    pub name: String,
    /// Whether it can record.
    pub input: bool,
    /// Whether it can play.
    pub output: bool,
    /// Whether it is used when none is chosen.
    pub default: bool,
}

/// Which device to open, and how.
#[derive(Clone, Debug)]
pub struct DeviceChoice {
    /// A device's id, or a part of its name. `None` means the default.
    pub name: Option<String>,
    /// The frames to ask for in each of the device's buffers. Fewer give less delay and more dropouts.
    pub buffer: u32,
}

impl Default for DeviceChoice {
    fn default() -> Self {
        Self { name: None, buffer: 512 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Input,
    Output,
}

impl Direction {
    /// The error for anything that goes wrong with a device.
    pub(super) fn device_error(self, cause: impl std::fmt::Display) -> Error {
        let what = if self == Self::Input { "record" } else { "play" };
        let cause = cause.to_string();
        Error::new(ErrorKind::SoundDevice, format_args!("cannot {what}: {}", cause.trim_end_matches('.')))
    }
}

/// The devices that can record or play.
pub fn devices() -> Result<Vec<Device>> {
    let host = cpal::default_host();
    let defaults = [host.default_input_device(), host.default_output_device()];
    let defaults: Vec<cpal::Device> = defaults.into_iter().flatten().collect();
    let listed = host.devices().map_err(|error| Direction::Output.device_error(error))?;
    let describe = |device: cpal::Device| Device {
        id: id(&device),
        name: device.to_string(),
        input: device.default_input_config().is_ok(),
        output: device.default_output_config().is_ok(),
        default: defaults.iter().any(|default| id(default) == id(&device)),
    };
    let others = listed.filter(|device| defaults.iter().all(|default| id(default) != id(device)));
    let mut found: Vec<Device> = defaults.iter().cloned().chain(others).map(describe).collect();
    found.dedup_by_key(|device| device.id.clone());
    found.retain(|device| device.input || device.output);
    Ok(found)
}

fn id(device: &cpal::Device) -> String {
    device.id().map_or_else(|_| device.to_string(), |id| id.to_string())
}

/// A device, and the settings to open it with: its own defaults, and a fixed buffer.
pub(super) struct Configured {
    pub device: cpal::Device,
    pub config: StreamConfig,
    pub sample: SampleFormat,
    pub format: Format,
    /// Frames in a buffer.
    pub period: usize,
}

impl DeviceChoice {
    /// The default device, with a buffer that suits [`Settings::delay_ms`](crate::Settings::delay_ms).
    pub fn for_delay(delay_ms: Option<f32>) -> Self {
        if delay_ms.is_some() { Self { buffer: 128, ..Self::default() } } else { Self::default() }
    }

    pub(super) fn configure(&self, direction: Direction) -> Result<Configured> {
        let device = self.find(direction)?;
        let default =
            if direction == Direction::Input { device.default_input_config() } else { device.default_output_config() };
        let default = default.map_err(|error| direction.device_error(format!("no usable sound device ({error})")))?;
        let period = match default.buffer_size() {
            SupportedBufferSize::Range { min, max } => Some(self.buffer.min(*max).max(*min)),
            SupportedBufferSize::Unknown => None,
        };
        let config =
            StreamConfig { buffer_size: period.map_or(BufferSize::Default, BufferSize::Fixed), ..default.config() };
        let format =
            Format::new(config.sample_rate, config.channels.into()).map_err(|error| direction.device_error(error))?;
        Ok(Configured {
            device,
            config,
            sample: default.sample_format(),
            format,
            period: period.unwrap_or(2048) as usize,
        })
    }

    fn find(&self, direction: Direction) -> Result<cpal::Device> {
        let host = cpal::default_host();
        let default =
            if direction == Direction::Input { host.default_input_device() } else { host.default_output_device() };
        let Some(wanted) = &self.name else {
            return default.ok_or_else(|| direction.device_error("there is no sound device"));
        };
        let listed = if direction == Direction::Input { host.input_devices() } else { host.output_devices() };
        let all: Vec<cpal::Device> =
            default.into_iter().chain(listed.map_err(|error| direction.device_error(error))?).collect();
        let by_id = all.iter().find(|device| id(device) == *wanted || id(device).ends_with(&format!(":{wanted}")));
        let by_name = || all.iter().find(|device| device.to_string().to_lowercase().contains(&wanted.to_lowercase()));
        by_id.or_else(by_name).cloned().ok_or_else(|| direction.device_error(format!("no device matches {wanted:?}")))
    }
}
