//! The sources' dictionaries, stacked into one.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, s};
use separate_audio::Bands;
use separate_base::{Result, check_distinct, ensure};
use separate_math::nmf::{Dictionary, Fit, Objective};
use separate_simd::{Packed, Precision, multiply_into};

use super::{Model, Training};

/// The most sources in one mixture.
pub const MOST_SOURCES: usize = 32;
const MOST_ATOMS: usize = 16_384;

/// Checks that models can work together, and orders them by content, so that the order given changes nothing.
pub fn in_order(models: &[Model]) -> Result<Vec<&Model>> {
    check_sizes(models.len(), models.iter().map(|model| model.atoms.nrows()).sum())?;
    check_distinct(models.iter().map(Model::name))?;
    let mut ordered: Vec<&Model> = models.iter().collect();
    ordered.sort_by_key(|model| &model.info.id);
    for [one, other] in ordered.array_windows() {
        let [a, b] = [one.name(), other.name()];
        let distinct = one.info.id != other.info.id;
        ensure!(distinct, "{a} and {b} were learned from the same examples, so nothing tells them apart");
        check_compatible([a, b], [&one.info.training, &other.info.training])?;
    }
    Ok(ordered)
}

/// Fails if there are too many sources for one mixture, or too many atoms among them.
pub fn check_sizes(sources: usize, atoms: usize) -> Result<()> {
    let within = (1..=MOST_SOURCES).contains(&sources);
    ensure!(within, OverLimit => "{sources} sources is outside the limits of 1 to {MOST_SOURCES}");
    ensure!(atoms <= MOST_ATOMS, OverLimit => "the models have {atoms} atoms in all, over the limit of {MOST_ATOMS}");
    Ok(())
}

/// Fails unless two sources with these names and settings can be used together.
pub fn check_compatible([a, b]: [&str; 2], [one, other]: [&Training; 2]) -> Result<()> {
    let (first, second) = (one.window_ms, other.window_ms);
    ensure!(first == second, IncompatibleModels => "{a} and {b} cannot be used together: they have windows of {first} and {second} ms");
    let (first, second) = (one.divergence, other.divergence);
    ensure!(first == second, IncompatibleModels => "{a} and {b} cannot be used together: they use the divergences {first} and {second}");
    Ok(())
}

pub struct Stack {
    pub dictionary: Dictionary,
    pub bands: Bands,
    pub atoms: usize,
    /// Each source's atoms: where they are in the stack, and packed on their own.
    sources: Vec<(Range<usize>, Packed)>,
}

impl Stack {
    /// The bands that all the models have, and that sound of `rate` has too.
    pub fn shared_bands(models: &[&Model], rate: u32) -> Bands {
        let lowest = models.iter().fold(rate, |rate, model| rate.min(model.info.rate));
        Bands::new(models[0].info.training.window_ms, lowest)
    }

    /// Stacks the models on their [`Self::shared_bands`].
    pub fn new(models: &[&Model], rate: u32) -> Self {
        let training = &models[0].info.training;
        let bands = Self::shared_bands(models, rate);
        let mut stacked = Array2::zeros((0, bands.len()));
        let mut sources = Vec::new();
        for model in models {
            let start = stacked.nrows();
            for atom in model.atoms.slice(s![.., ..bands.len()]).rows() {
                // An atom that lay almost wholly above these bands stays too weak to be used.
                let _ = stacked.push_row((&atom / atom.dot(&atom).sqrt().max(0.1)).view());
            }
            sources.push((start..stacked.nrows(), Packed::new(stacked.slice(s![start.., ..]), Precision::Fast)));
        }
        let sparsity = models.iter().map(|model| model.info.training.sparsity).sum::<f32>() / models.len() as f32;
        let objective = Objective { divergence: training.divergence, sparsity }.for_fitting();
        Self { dictionary: Dictionary::new(stacked.view(), objective), bands, atoms: stacked.nrows(), sources }
    }

    /// Writes each source's part `HₙDₙ` of the fitted rows, one source after another along a row.
    pub fn parts(&self, fit: &Fit, mut out: ArrayViewMut2<'_, f32>) {
        for ((atoms, packed), out) in
            self.sources.iter().zip(out.axis_chunks_iter_mut(ndarray::Axis(1), self.bands.len()))
        {
            multiply_into(fit.gains().slice(s![.., atoms.clone()]), packed, out, |out, part| *out = part);
        }
    }
}
