//! `separate live`

use std::io::Read;
use std::path::PathBuf;

use super::sources::{Selection, parse_delay};
use super::ui::{self, Outcome};
use crate::audio::Format;
use crate::live::{self, Mix, Recorder};
use crate::{Clock, Model, Refiner, Separator, Store};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    listening: Listening,
    /// Hold the sound back for at most this long, from 5 ms. Shorter separates less well [default: the models' window]
    #[arg(long, value_name = "MS", value_parser = parse_delay)]
    delay: Option<f32>,
    /// Also write the stems into this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// The kind of file to record
    #[arg(long, value_enum, default_value_t, ignore_case = true, requires = "record")]
    format: ui::Container,
    /// Replace an existing recording
    #[arg(long)]
    force: bool,
    /// Stop after this long
    #[arg(long, value_name = "TIME")]
    duration: Option<Clock>,
    /// Read raw mono f32le at this rate on stdin, and write the mix on stdout, in place of devices
    #[arg(long, value_name = "RATE")]
    pipe: Option<u32>,
    /// The microphone: an id or part of a name from `separate devices`
    #[cfg(feature = "live")]
    #[arg(long, value_name = "DEVICE", conflicts_with = "pipe", help_heading = "Devices")]
    input_device: Option<String>,
    #[cfg(feature = "live")]
    #[command(flatten)]
    devices: super::devices::Devices,
}

/// What `play` and `live` share.
#[derive(clap::Args)]
pub struct Listening {
    #[command(flatten)]
    selection: Selection,
    /// Hear only these stems
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    solo: Vec<String>,
    /// Silence these stems
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    mute: Vec<String>,
    /// Change a stem's level, such as anna=-6
    #[arg(long, value_delimiter = ',', value_name = "NAME=DB", value_parser = parse_gain)]
    gain: Vec<(String, f32)>,
}

fn parse_gain(text: &str) -> Result<(String, f32), String> {
    let (name, gain) = text.rsplit_once('=').ok_or("write it as NAME=DB, such as anna=-6")?;
    let (least, greatest) = live::Strip::GAINS_DB;
    let gain =
        gain.to_lowercase().trim_end_matches("db").trim().parse().ok().filter(|gain| (least..=greatest).contains(gain));
    Ok((name.to_owned(), gain.ok_or(format!("a gain is from {least} to {greatest} dB"))?))
}

/// The models, their refiner and the starting mix.
pub struct Prepared {
    models: Vec<Model>,
    refiner: Option<Refiner>,
    settings: crate::Settings,
    pub mix: Mix,
}

impl Listening {
    /// `causal` and `delay_ms` are as for [`Selection::refiner`].
    pub fn prepare(&self, causal: bool, delay_ms: Option<f32>) -> Outcome<Prepared> {
        if self.selection.models.is_empty() {
            return Err(ui::usage("name the sources with --models"));
        }
        let (store, mut settings) = (Store::of_user()?, self.selection.settings()?);
        (settings.real_time, settings.delay_ms) = (true, delay_ms);
        let models = store.load_all(&self.selection.models)?;
        let mut mix = Mix::new(Separator::new(&models, None, Format::new(16_000, 1)?, &settings)?.names());
        self.solo.iter().try_for_each(|name| mix.strip(name).map(|strip| strip.solo = true))?;
        self.mute.iter().try_for_each(|name| mix.strip(name).map(|strip| strip.mute = true))?;
        self.gain.iter().try_for_each(|(name, gain)| mix.strip(name).map(|strip| strip.gain_db = *gain))?;
        Ok(Prepared { refiner: self.selection.refiner(&store, &models, causal, delay_ms)?, models, settings, mix })
    }
}

impl Prepared {
    pub fn separator(&self, format: Format) -> Outcome<Separator> {
        Ok(Separator::new(&self.models, self.refiner.as_ref(), format, &self.settings)?)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Some(rate) = arguments.pipe else { return arguments.through_devices() };
    let format = Format::new(rate, 1).map_err(ui::usage)?;
    let prepared = arguments.listening.prepare(true, arguments.delay)?;
    let separator = prepared.separator(format)?;
    let delay_ms = 1000.0 * separator.delay() as f64 / f64::from(rate);
    ui::notice(format_args!("delay {delay_ms:.*} ms", usize::from(arguments.delay.is_some())));
    let (recorder, files) = arguments.recorder(&separator)?;
    let bytes = arguments.duration.map_or(u64::MAX, |time| 4 * (time.0 * f64::from(rate)).round() as u64);
    let (input, output) = (std::io::stdin().take(bytes), std::io::stdout());
    let outcome = ui::with_progress(|progress| live::pipe(input, output, separator, &prepared.mix, recorder, progress));
    files.iter().filter(|file| file.exists()).for_each(|file| ui::notice(file.display()));
    Ok(outcome?)
}

impl Arguments {
    fn recorder(&self, separator: &Separator) -> Outcome<(Option<Recorder>, Vec<PathBuf>)> {
        let start = |folder: &PathBuf| Recorder::new(folder, separator, self.format.into(), ui::existing(self.force));
        let recorder = self.record.as_ref().map(start).transpose()?;
        if let Some(left) = recorder.as_ref().map(Recorder::earlier).filter(|left| !left.is_empty()) {
            ui::notice(crate::workflow::Notice::Left(left.to_vec()));
        }
        let files = recorder.iter().flat_map(Recorder::files).cloned().collect();
        Ok((recorder, files))
    }

    #[cfg(feature = "live")]
    fn through_devices(self) -> Outcome {
        let prepared = self.listening.prepare(true, self.delay)?;
        let microphone = live::Microphone::open(&self.devices.choice(self.input_device.as_ref(), self.delay))?;
        let (playback, separator) = (self.devices.playback(self.delay)?, prepared.separator(microphone.format())?);
        let (recorder, files) = self.recorder(&separator)?;
        let session = live::Session::listen(microphone, separator, prepared.mix, playback, recorder)?;
        let outcome = super::mixer::attend(session, "microphone", self.duration.map(|time| time.0));
        files.iter().filter(|file| file.exists()).for_each(|file| ui::say(file.display()));
        outcome
    }

    #[cfg(not(feature = "live"))]
    fn through_devices(self) -> Outcome {
        Err("this build has no sound card support; use --pipe RATE, or build with the feature `live`".into())
    }
}
