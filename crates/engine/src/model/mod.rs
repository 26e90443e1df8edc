//! What is learned about one source, and where it is kept.

mod examples;
mod file;
mod identity;
mod origin;
mod profile;
mod recording;
mod reservoir;
mod stack;
mod store;
mod train;

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::Array2;
use separate_audio::Bands;
use separate_base::{Result, check_name};
use serde::{Deserialize, Serialize};

pub use examples::Examples;
pub use examples::Strictness;
pub use origin::Origin;
pub use profile::Profile;
pub use recording::Recording;
pub use stack::{MOST_SOURCES, Stack, check_compatible, check_sizes, in_order};
pub use store::EXTENSION;
pub use store::Store;
pub use train::Training;

/// The dictionary of one source, with a copy of its examples unless that was declined.
#[derive(Clone)]
pub struct Model {
    #[doc(hidden)]
    pub info: ModelInfo,
    /// Spectra of unit length, one a row.
    #[doc(hidden)]
    pub atoms: Array2<f32>,
    #[doc(hidden)]
    pub profile: Profile,
    kept: Kept,
}

/// A model's name and history. Its file holds this as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// What its stem is called.
    pub name: String,
    /// A hash of what was learned and of the examples. The name is no part of it.
    pub id: String,
    /// The sample rate of the examples, up to 48 kHz.
    pub rate: u32,
    /// The settings that it was trained with.
    pub training: Training,
    /// Seconds of examples that it learned from.
    pub seconds: f64,
    /// Seconds of examples that were kept out of training, to predict quality on.
    pub held_out_seconds: f64,
    /// The share of the examples' power that is always there, in dB: over −15 for a noise, under −30 for a voice.
    pub steadiness_db: f32,
    /// How badly the dictionary fits unseen examples: the KL divergence over the sum of the amplitudes.
    pub misfit: f32,
}

#[derive(Clone)]
enum Kept {
    Nowhere,
    InMemory(Arc<recording::Compressed>),
    InFile(PathBuf),
}

impl Model {
    /// What the model's stem is called.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// The model's name and history.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// Whether it holds a copy of its examples, which training a refiner needs.
    pub fn has_audio(&self) -> bool {
        !matches!(self.kept, Kept::Nowhere)
    }

    /// The same model without the copy of its examples.
    pub fn without_audio(self) -> Self {
        Self { kept: Kept::Nowhere, ..self }
    }

    /// The same model under another name.
    pub fn renamed(mut self, name: &str) -> Result<Self> {
        check_name(name)?;
        self.info.name = name.to_owned();
        Ok(self)
    }

    /// The model's history and settings as labelled lines, for people to read.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let ModelInfo { id, rate, training, seconds, held_out_seconds, .. } = &self.info;
        let Training { atoms, sparsity, iterations, window_ms, divergence, seed } = training;
        vec![
            ("examples", format!("{seconds:.1} s at {rate} Hz, and {held_out_seconds:.1} s kept out of training")),
            ("audio", if self.has_audio() { "kept" } else { "not kept" }.into()),
            ("character", if self.is_steady() { "a steady noise" } else { "comes and goes" }.into()),
            ("dictionary", format!("{atoms} atoms, window {window_ms} ms")),
            ("training", format!("divergence {divergence}, sparsity {sparsity}, {iterations} iterations, seed {seed}")),
            ("hash", format!("{id:.16}")),
        ]
    }

    /// The length of its examples, with those that were kept out of training.
    #[doc(hidden)]
    pub fn seconds(&self) -> f64 {
        self.info.seconds + self.info.held_out_seconds
    }

    /// Whether the source is a noise that is always there, rather than something that comes and goes.
    #[doc(hidden)]
    pub fn is_steady(&self) -> bool {
        self.info.steadiness_db > -15.0
    }

    #[doc(hidden)]
    pub fn bands(&self) -> Bands {
        Bands::new(self.info.training.window_ms, self.info.rate)
    }

    /// Whether sound of this rate could hold its examples: whether they are 50 dB down above its band.
    pub(crate) fn fits_in(&self, rate: u32) -> bool {
        // A resampler's slope reaches a little past the band.
        let within = Bands::new(self.info.training.window_ms, rate + rate / 8).len();
        self.profile.mean.iter().skip(within).sum::<f32>() < 1e-5
    }
}
