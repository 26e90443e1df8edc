//! `separate plugin`

use std::path::{Path, PathBuf};

use crate::Store;
use crate::live::Filter;
use crate::workflow::PluginSetup;
use serde_json::json;

use super::notices;
use super::sources::{Quality, parse_delay};
use super::ui::{self, Outcome};

const LIBRARY: &str = "libseparate_ladspa.so";

#[derive(clap::Args)]
pub struct Arguments {
    /// The sources' models: names in the store, or files
    #[arg(long, short, required = true, value_delimiter = ',', value_name = "NAMES")]
    models: Vec<String>,
    /// Add a stem, "rest", for whatever the models do not explain
    #[arg(long)]
    rest: bool,
    /// The stem to keep. The plug-in turns down the others
    #[arg(long, value_name = "NAME")]
    keep: String,
    /// How to separate [default: the causal refiner if there is one]
    #[arg(long, short, value_enum, ignore_case = true)]
    quality: Option<Quality>,
    /// Hold the sound back for at most this long, from 5 ms. Shorter separates less well [default: the models' window]
    #[arg(long, value_name = "MS", value_parser = parse_delay)]
    delay: Option<f32>,
    /// Which of the plug-ins separate_1 to separate_4 to set up
    #[arg(long, default_value_t = 1, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=PluginSetup::SLOTS as i64))]
    slot: u8,
    /// Where PipeWire is to find the plug-in [default: ~/.ladspa/libseparate_ladspa.so]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Replace another choice in this slot
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (store, slot) = (Store::of_user()?, usize::from(arguments.slot));
    let installed = || Some(dirs::home_dir()?.join(".ladspa").join(LIBRARY));
    let library = arguments.library.or_else(installed).ok_or("there is no home folder; pass --library")?;
    let library = std::path::absolute(library)?;

    let mut setup = PluginSetup::new(&arguments.models, arguments.keep);
    setup.rest = arguments.rest;
    setup.quality = arguments.quality.map(Into::into);
    setup.delay_ms = arguments.delay;
    let configuration = virtual_microphone(&setup, slot, &library)?;
    let mut notify = |notice| notices::tell(&notice, &arguments.models);
    let existing = ui::existing(arguments.force);
    let file = ui::with_progress(|progress| setup.save(&store, slot, existing, progress, &mut notify))?;

    ui::say(configuration);
    ui::notice(format_args!("wrote {}; the plug-in separate_{slot} now keeps {}", file.display(), setup.keep));
    if !library.is_file() {
        ui::notice(format_args!(
            "{} is not there yet; `cargo build --release -p separate -p separate-ladspa` makes it in target/release",
            library.display()
        ));
    }
    if std::env::var_os("SEPARATE_MODELS").is_some_and(|folder| !folder.is_empty()) {
        ui::notice("SEPARATE_MODELS is set here, so the plug-in's host needs it too");
    }
    Ok(())
}

/// A fragment of PipeWire's configuration, whose strings are those of JSON.
fn virtual_microphone(setup: &PluginSetup, slot: usize, library: &Path) -> Outcome<String> {
    let library = json!(library.to_str().ok_or_else(|| format!("{}: its path is not UTF-8", library.display()))?);
    let description = json!(match setup.keep.eq_ignore_ascii_case("rest") && setup.rest {
        true => format!("Microphone without {}", setup.models.join(", ")),
        false => format!("Microphone with only {}", setup.keep),
    });
    let silent = Filter::SILENT_DB;
    // PipeWire's usual block of 1,024 samples would add more than a short delay saves.
    let latency = if setup.delay_ms.is_some() { "\n        node.latency = 256/48000" } else { "" };
    Ok(format!(
        r#"# A virtual microphone. Save this as ~/.config/pipewire/pipewire.conf.d/separate-{slot}.conf, and restart PipeWire.
context.modules = [
  {{
    name = libpipewire-module-filter-chain
    flags = [ nofail ]
    args = {{
      node.description = {description}
      media.name = {description}
      filter.graph = {{
        nodes = [
          {{
            type = ladspa
            name = separate
            plugin = {library}
            label = separate_{slot}
            control = {{ "Strength" = 0.5 "Others (dB)" = {silent} }}
          }}
        ]
      }}
      audio.position = [ MONO ]
      capture.props = {{
        node.name = "separate_{slot}.input"
        node.passive = true{latency}
      }}
      playback.props = {{
        node.name = "separate_{slot}"
        media.class = Audio/Source
      }}
    }}
  }}
]"#
    ))
}
