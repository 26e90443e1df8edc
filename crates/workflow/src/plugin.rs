//! What the plug-in separates. Its hosts have no text settings, so the choice is a file in the store.

use std::path::{Path, PathBuf};

use separate_audio::Format;
use separate_base::{Error, Existing, Progress, Result, ensure, input, output};
use separate_engine::{Model, Refiner, Separator, Settings, Store};
use serde::{Deserialize, Serialize};

use crate::live::Filter;
use crate::notice::Notify;
use crate::refining::RefinerChoice;
use crate::request::Quality;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;

/// The choice of models for one of the plug-in's slots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginSetup {
    /// Names in the store, or files.
    pub models: Vec<String>,
    /// As [`Settings::rest`].
    pub rest: bool,
    /// The stem that stays at its level.
    pub keep: String,
    /// As [`RefinerChoice::quality`].
    pub quality: Option<Quality>,
    /// As [`Settings::delay_ms`].
    pub delay_ms: Option<f32>,
}

/// `docs/stored-files.md` describes it.
#[derive(Serialize, Deserialize)]
struct File<Setup> {
    version: u32,
    setup: Setup,
}

impl PluginSetup {
    /// Slots are numbered from 1 to this.
    pub const SLOTS: usize = 4;

    /// Keeps one stem of these models.
    pub fn new(models: impl IntoIterator<Item = impl Into<String>>, keep: impl Into<String>) -> Self {
        let models = models.into_iter().map(Into::into).collect();
        Self { models, rest: false, keep: keep.into(), quality: None, delay_ms: None }
    }

    /// Reads a slot's setup.
    pub fn open(store: &Store, slot: usize) -> Result<Self> {
        let path = slot_path(store, slot)?;
        let damaged = |error: serde_json::Error| Error::malformed(&path, format!("not a plug-in's setup: {error}"));
        let text = input::text(&path, &input::read_bytes(&path, MOST_BYTES)?)?;
        let File::<serde_json::Value> { version, setup } = serde_json::from_str(&text).map_err(damaged)?;
        match version {
            1 => serde_json::from_value(setup).map_err(damaged),
            _ => Err(Error::unsupported(&path, format!("a setup of format {version}; upgrade separate to open it"))),
        }
    }

    /// Checks the setup, trains a refiner if its quality needs one, and writes it to a slot. Returns the file.
    ///
    /// A slot that holds the same setup already is not in the way.
    pub fn save(
        &self,
        store: &Store,
        slot: usize,
        existing: Existing,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<PathBuf> {
        let (path, models) = (slot_path(store, slot)?, store.load_all(&self.models)?);
        self.build(&models, None, 48_000)?;
        let setup = self.with_whole_paths(store)?;
        let unchanged = Self::open(store, slot).is_ok_and(|stored| stored == setup);
        let existing = if unchanged { Existing::Replace } else { existing };
        existing.check(&path)?;
        self.refiner_choice().choose(&models, store, progress, notify)?;
        let text = serde_json::to_string_pretty(&File { version: VERSION, setup });
        output::write(&path, (text.map_err(|error| Error::malformed(&path, error))? + "\n").as_bytes(), existing)
    }

    /// Loads the models and their stored refiner, for mono sound at `rate`. It trains nothing, and starts no thread.
    pub fn filter(&self, store: &Store, rate: u32, notify: Notify<'_>) -> Result<Filter> {
        let models = store.load_all(&self.models)?;
        let choice = RefinerChoice { stored_only: true, ..self.refiner_choice() };
        self.build(&models, choice.choose(&models, store, Progress::NONE, notify)?.as_ref(), rate)
    }

    fn build(&self, models: &[Model], refiner: Option<&Refiner>, rate: u32) -> Result<Filter> {
        let settings = Settings { rest: self.rest, real_time: true, delay_ms: self.delay_ms, ..Settings::default() };
        Filter::new(Separator::new(models, refiner, Format::new(rate, 1)?, &settings)?, &self.keep)
    }

    fn refiner_choice(&self) -> RefinerChoice {
        let mut choice = RefinerChoice { quality: self.quality, ..RefinerChoice::default() };
        (choice.refining.causal, choice.refining.delay_ms) = (true, self.delay_ms);
        choice
    }

    /// A host has another working folder, so a model that is not in the store is named by its whole path.
    fn with_whole_paths(&self, store: &Store) -> Result<Self> {
        let mut models = Vec::new();
        for name in self.models.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
            if store.path(name).is_ok_and(|path| path.exists()) {
                models.push(name.to_owned());
                continue;
            }
            let path = std::path::absolute(name).map_err(Error::io(Path::new(name)))?;
            models.push(path.to_str().ok_or_else(|| Error::unsupported(&path, "its path is not UTF-8"))?.to_owned());
        }
        Ok(Self { models, ..self.clone() })
    }
}

fn slot_path(store: &Store, slot: usize) -> Result<PathBuf> {
    let most = PluginSetup::SLOTS;
    ensure!((1..=most).contains(&slot), OverLimit => "slot {slot} is outside the limits of 1 to {most}");
    Ok(store.folder().join(format!("plugin-{slot}.json")))
}
