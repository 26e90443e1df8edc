//! The flags that choose models and a refiner, for every command that separates.

use std::path::PathBuf;

use super::ui::{self, Outcome};
use crate::workflow::{self, RefinerChoice, SegmenterSource};
use crate::{Model, Refiner, Settings, Store, Strength};

#[derive(clap::Args)]
pub struct Selection {
    /// The sources' models: names in the store, or files
    #[arg(long, short, value_delimiter = ',', value_name = "NAMES")]
    pub models: Vec<String>,
    /// Add a stem, "rest", for whatever the models do not explain
    #[arg(long)]
    pub rest: bool,
    /// How to separate [default: the refiner if there is one]
    #[arg(long, short, value_enum, ignore_case = true)]
    pub quality: Option<Quality>,
    /// gentle (fewer artefacts), normal, hard (less leakage), or a number from 0 to 1
    #[arg(long, default_value_t = Strength::NORMAL)]
    strength: Strength,
    /// Updates of the activations in each frame, for --quality fast
    #[arg(long, default_value_t = Settings::default().iterations, value_name = "N")]
    iterations: usize,
    /// The power of the estimates in the mask, for --quality fast
    #[arg(long, default_value_t = Settings::default().exponent, value_name = "P")]
    mask_exponent: f32,
}

/// Where the pretrained network comes from, for the commands that find who speaks when.
#[derive(clap::Args)]
pub struct Segmenter {
    /// Never use the network: without the segmenter in the cache, find the turns less well
    #[arg(long)]
    offline: bool,
    /// Use this copy of the pretrained segmenter, and download nothing
    #[arg(long, value_name = "FILE")]
    segmenter: Option<PathBuf>,
}

impl From<Segmenter> for SegmenterSource {
    fn from(flags: Segmenter) -> Self {
        Self { offline: flags.offline, file: flags.segmenter }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Quality {
    /// The dictionaries and a Wiener mask
    Fast,
    /// Also the refiner, which is trained first if there is none
    Best,
}

impl From<Quality> for workflow::Quality {
    fn from(quality: Quality) -> Self {
        match quality {
            Quality::Fast => Self::Fast,
            Quality::Best => Self::Best,
        }
    }
}

/// Reads the value of `--delay`.
pub fn parse_delay(text: &str) -> Result<f32, String> {
    let number = text.to_lowercase().trim_end_matches("ms").trim().parse();
    let delay_ms = number.map_err(|_| "write it in milliseconds, such as 10")?;
    let settings = Settings { delay_ms: Some(delay_ms), ..Settings::default() };
    settings.check().map(|()| delay_ms).map_err(|error| error.to_string())
}

impl Selection {
    pub fn settings(&self) -> Outcome<Settings> {
        let mut settings = Settings::default();
        (settings.rest, settings.strength) = (self.rest, self.strength);
        (settings.iterations, settings.exponent) = (self.iterations, self.mask_exponent);
        settings.check().map_err(ui::usage)?;
        Ok(settings)
    }

    /// The refiner that `--quality` asks for, trained first if need be. With `causal` or a delay, no other kind serves.
    pub fn refiner(
        &self,
        store: &Store,
        models: &[Model],
        causal: bool,
        delay_ms: Option<f32>,
    ) -> Outcome<Option<Refiner>> {
        let mut choice = RefinerChoice::default();
        choice.quality = self.quality.map(Into::into);
        (choice.refining.causal, choice.refining.delay_ms) = (causal, delay_ms);
        let mut notify = |notice| super::notices::tell(&notice, &self.models);
        Ok(ui::with_progress(|progress| choice.choose(models, store, progress, &mut notify))?)
    }
}
