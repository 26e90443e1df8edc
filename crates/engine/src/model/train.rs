//! Learning a source from its examples.

use std::sync::Arc;

use ndarray::{Array2, s};
use rayon::prelude::*;
use separate_audio::{Analyser, Bands, Framing, WINDOWS_MS};
use separate_base::{Error, Progress, Result, check_name, ensure};
use separate_math::linalg::rows::flat_mut;
use separate_math::nmf::{self, Divergence, Learned, Learning, Objective};
use serde::{Deserialize, Serialize};

use super::identity::identify;
use super::{Examples, Kept, Model, ModelInfo, Profile};

const MOST_ATOMS: usize = 4096;
/// Frames are spaced more widely when their amplitudes would be more numbers than this.
const MOST_VALUES: usize = 6 << 20;
/// Frames that the profile is measured on.
const MEASURED_FRAMES: usize = 3000;

/// How a dictionary is learned. The defaults suit speech, noise and instruments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The number of spectra in the dictionary, from 1 to 4,096.
    pub atoms: usize,
    /// The penalty on the sum of the activations, from 0 to 100.
    pub sparsity: f32,
    /// Updates of the dictionary, each on 768 random frames.
    pub iterations: usize,
    /// The length of the analysis window in milliseconds, from 8 to 512. Models used together must share it.
    pub window_ms: f32,
    /// The measure of misfit. Models used together must share it.
    pub divergence: Divergence,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self { atoms: 128, sparsity: 2.0, iterations: 120, window_ms: 64.0, divergence: Divergence::Kl, seed: 0 }
    }
}

impl Training {
    /// Fails if a setting is outside its limits.
    pub fn check(&self) -> Result<()> {
        let Self { atoms, sparsity, iterations, window_ms, .. } = self;
        ensure!((1..=MOST_ATOMS).contains(atoms), OverLimit => "{atoms} atoms is outside the limits of 1 to {MOST_ATOMS}");
        ensure!((0.0..=100.0).contains(sparsity), OverLimit => "a sparsity of {sparsity} is outside the limits of 0 to 100");
        ensure!((1..=1_000_000).contains(iterations), OverLimit => "{iterations} iterations is outside the limits of 1 to 1000000");
        let (shortest, longest) = WINDOWS_MS.into_inner();
        ensure!(
            WINDOWS_MS.contains(window_ms),
            OverLimit => "a window of {window_ms} ms is outside the limits of {shortest} to {longest} ms"
        );
        Ok(())
    }
}

impl Model {
    /// Learns a source. The same examples and settings give the same model, on any number of threads.
    pub fn train(name: &str, examples: &Examples, training: &Training, progress: Progress<'_>) -> Result<Self> {
        check_name(name)?;
        training.check()?;
        let named = |error: Error| error.context(format_args!("cannot learn {name}"));
        let recording = examples.gather(training.seed, progress).map_err(named)?;
        let rate = recording.rate;
        let frames = spectrogram(&recording.training, training.window_ms, rate);
        let objective = Objective { divergence: training.divergence, sparsity: training.sparsity };
        let learning = Learning { objective, atoms: training.atoms, batches: training.iterations, seed: training.seed };
        let measured = frames.slice(s![..;frames.nrows().div_ceil(MEASURED_FRAMES), ..]);
        let (learned, (packed, (profile, steadiness_db))) = rayon::join(
            || nmf::learn(frames.view(), learning, progress),
            || (recording.pack(), Profile::measure(measured)),
        );
        let (Learned { atoms, misfit }, packed) = (learned.map_err(named)?, packed?);

        let seconds = |samples: &[i16]| samples.len() as f64 / f64::from(rate);
        let info = ModelInfo {
            name: name.to_owned(),
            id: identify(training, &atoms, &packed),
            rate,
            training: training.clone(),
            seconds: seconds(&recording.training),
            held_out_seconds: seconds(&recording.held_out),
            steadiness_db,
            misfit,
        };
        Ok(Self { info, atoms, profile, kept: Kept::InMemory(Arc::new(packed)) })
    }
}

/// The amplitude in each band of frames spread evenly over `samples`.
fn spectrogram(samples: &[i16], window_ms: f32, rate: u32) -> Array2<f32> {
    let (bands, framing) = (Bands::new(window_ms, rate), Framing::new(window_ms, rate));
    let step = framing.hop().max(samples.len().div_ceil(MOST_VALUES / bands.len()));
    let mut frames = Array2::zeros((framing.frames_in(samples.len(), step), bands.len()));
    let scratch = (Analyser::new(framing), vec![0.0; bands.bins()]);
    let rows = flat_mut(&mut frames).par_chunks_mut(bands.len()).enumerate().with_min_len(256);
    rows.for_each_with(scratch, |(analyser, power), (index, row)| {
        power.fill(0.0);
        analyser.add_power(&samples[index * step..], power);
        bands.amplitudes(power, row);
    });
    frames
}
