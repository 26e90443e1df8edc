//! A small network that makes better masks than the dictionaries, trained for one set of sources on mixtures of their examples.

mod excerpt;
mod features;
mod file;
mod filter;
mod forecast;
mod loss;
mod material;
mod mixer;
mod pool;
mod rooms;
mod scene;
mod schedule;
mod settings;
mod shape;
mod shard;
mod speed;
mod store;
mod train;
mod waveform;

pub use features::{Frames, write_fit, write_spectrum};
pub use filter::{Filter, Neighbours};
use separate_base::{Progress, Result};
use separate_math::network::{Net, Weights};
use separate_simd::Precision;
use serde::{Deserialize, Serialize};
use shape::Shape;

use crate::model::{Model, Stack};
pub use settings::{Effort, Purpose, Refining};

/// The trained network for one set of models.
#[derive(Clone)]
pub struct Refiner {
    #[doc(hidden)]
    pub info: RefinerInfo,
    shape: Shape,
    weights: Weights,
}

/// What a refiner is for, and what to expect of it. Its file holds this as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefinerInfo {
    /// The sources, in the order of their models' hashes.
    pub sources: Vec<Forecast>,
    /// Whether it needs no look-ahead.
    pub causal: bool,
    /// The delay that it was trained for, if that is less than the models' window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_ms: Option<f32>,
    /// How long it trained.
    pub effort: Effort,
    /// The steps that it trained for.
    pub steps: usize,
    /// The seed that it trained with.
    pub seed: u64,
    /// Whether a source had too few examples to keep any out, so that the forecast is on what was trained on.
    pub optimistic: bool,
}

/// The improvement in SI-SDR to expect for one source, when all are heard at once at equal power.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The model's name when the refiner was trained.
    pub name: String,
    /// The model's hash.
    pub id: String,
    /// Decibels gained with the dictionaries alone.
    pub fast_db: f32,
    /// Decibels gained with the refiner.
    pub best_db: f32,
}

impl RefinerInfo {
    fn new(ordered: &[&Model], refining: &Refining) -> Self {
        let source = |model: &&Model| Forecast {
            name: model.name().into(),
            id: model.info.id.clone(),
            fast_db: 0.0,
            best_db: 0.0,
        };
        let Refining { causal, delay_ms, effort, seed, .. } = *refining;
        let (sources, steps) = (ordered.iter().map(source).collect(), refining.total_steps());
        Self { sources, causal, delay_ms, effort, steps, seed, optimistic: false }
    }

    /// The forecast for one of the refiner's models, whatever it is called now.
    pub fn forecast(&self, model: &Model) -> Option<&Forecast> {
        self.sources.iter().find(|source| source.id == model.info.id)
    }

    /// Whether the refiner did better than the dictionaries alone, on average.
    pub fn helps(&self) -> bool {
        self.sources.iter().map(|source| source.best_db - source.fast_db).sum::<f32>() > 0.0
    }
}

impl Refiner {
    /// Trains a refiner on mixtures of the models' own examples, and measures what to expect of it.
    pub fn train(models: &[Model], refining: &Refining, progress: Progress<'_>) -> Result<Self> {
        forecast::measure(models, train::train(models, refining, progress)?, refining.purpose)
    }

    /// What the refiner is for, and what to expect of it.
    pub fn info(&self) -> &RefinerInfo {
        &self.info
    }

    /// Whether it trained at least as long as `refining` asks.
    pub fn satisfies(&self, refining: &Refining) -> bool {
        self.info.steps >= refining.total_steps()
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The highest sample rate whose bands it may have.
    pub(crate) fn rate(&self) -> u32 {
        self.shape.rate.unwrap_or(u32::MAX)
    }

    /// The network, ready to be run.
    pub(crate) fn net(&self) -> Net {
        Net::new(&self.shape.architecture(), &self.weights, Precision::Fast)
    }

    #[doc(hidden)]
    pub fn is_for(&self, ordered: &[&Model]) -> bool {
        let atoms: usize = ordered.iter().map(|model| model.atoms.nrows()).sum();
        let bands = Stack::shared_bands(ordered, self.rate()).len();
        self.info.sources.iter().map(|source| &source.id).eq(ordered.iter().map(|model| &model.info.id))
            && (self.shape.sources, self.shape.atoms, self.shape.bands) == (ordered.len(), atoms, bands)
    }
}
