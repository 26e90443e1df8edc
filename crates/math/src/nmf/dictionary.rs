//! Sparse activations of a fixed dictionary. Rows are frames: `X ≈ H·D`, and each row is fitted on its own.

use ndarray::{Array2, ArrayView2, Axis, s};
use separate_simd::{Packed, Precision, math, multiply, multiply_into, multiply_transposed, vectorized};

use super::Divergence;
use crate::linalg::rows::{self, flat, flat_mut};

/// Keeps divisions finite. Rows are fitted at a mean of one, so it is the same at any level.
const TINY: f32 = 1e-6;
/// The least activation, which keeps every product clear of the denormal numbers.
const LEAST: f32 = 1e-12;

/// Updates of the activations that are enough to separate with.
pub const ITERATIONS: usize = 10;

/// The misfit plus `sparsity` times the sum of the activations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Objective {
    pub divergence: Divergence,
    pub sparsity: f32,
}

impl Objective {
    /// What to fit new data with, for atoms learned with this objective: a higher penalty keeps one source's atoms
    /// from explaining another's sound.
    pub fn for_fitting(self) -> Self {
        Self { sparsity: 1.25 * self.sparsity, ..self }
    }
}

/// Atoms of unit length, packed for both products of an update.
pub struct Dictionary {
    objective: Objective,
    atoms: usize,
    columns: usize,
    total: f32,
    /// `D`.
    synthesis: Packed,
    /// `Dᵀ`. Under KL the update's denominator is constant, and is divided out here.
    analysis: Packed,
}

/// A tile of rows and their activations, with all the memory that fitting them takes.
pub struct Fit {
    rows: usize,
    /// The rows at a mean of one.
    data: Array2<f32>,
    means: Vec<f32>,
    gains: Array2<f32>,
    momentum: Array2<f32>,
    up: Array2<f32>,
    /// Empty under KL.
    down: Array2<f32>,
    denominator: Array2<f32>,
    background: Array2<f32>,
    background_gains: Vec<f32>,
    misfits: Vec<f32>,
}

impl Dictionary {
    pub fn new(atoms: ArrayView2<'_, f32>, objective: Objective) -> Self {
        let mut steps = atoms.to_owned();
        let mut total = 0.0;
        for mut atom in steps.rows_mut() {
            let sum = atom.sum();
            total += sum;
            if objective.divergence == Divergence::Kl {
                atom *= 1.0 / (sum + objective.sparsity + TINY);
            }
        }
        Self {
            objective,
            atoms: atoms.nrows(),
            columns: atoms.ncols(),
            total: total + TINY,
            synthesis: Packed::new(atoms, Precision::Fast),
            analysis: Packed::new(steps.t(), Precision::Fast),
        }
    }

    /// Room to fit up to `rows` rows at a time.
    pub fn room(&self, rows: usize) -> Fit {
        let general = if self.objective.divergence == Divergence::Kl { 0 } else { rows };
        Fit {
            rows: 0,
            data: Array2::zeros((rows, self.columns)),
            means: vec![0.0; rows],
            gains: Array2::zeros((rows, self.atoms)),
            momentum: Array2::zeros((rows, self.atoms)),
            up: Array2::zeros((rows, self.columns)),
            down: Array2::zeros((general, self.columns)),
            denominator: Array2::zeros((general, self.atoms)),
            background: Array2::zeros((rows, self.columns)),
            background_gains: vec![0.0; rows],
            misfits: vec![0.0; rows],
        }
    }

    /// Fits `data`. A `background` gives each row one more atom of its own.
    ///
    /// These are the multiplicative updates of Lee and Seung (2001), taken as a heavy ball in the logarithm: each
    /// step is the plain one squared, times the root of the step before. Ten do the work of thirty.
    pub fn fit(
        &self,
        data: ArrayView2<'_, f32>,
        background: Option<ArrayView2<'_, f32>>,
        iterations: usize,
        fit: &mut Fit,
    ) {
        self.start(data, background, fit);
        for iteration in 1..=iterations {
            self.gradients(fit);
            if background.is_some() {
                self.update_background(fit);
            }
            if iteration < iterations {
                self.update(fit, |ratio, before| (ratio * ratio * before.sqrt()).clamp(1e-3, 8.0));
            } else {
                self.update(fit, |ratio, _| ratio);
            }
        }
    }

    /// Sets each row's [`Fit::misfit`].
    pub fn measure(&self, fit: &mut Fit) {
        let Fit { rows, data, gains, background, background_gains, misfits, up: terms, .. } = fit;
        multiply(
            gains.slice(s![..*rows, ..]),
            &self.synthesis,
            #[inline(always)]
            |row, first, model| {
                let (gain, at) = (background_gains[row], row * self.columns + first);
                let entries = flat(data)[at..].iter().zip(model).zip(&flat(background)[at..]);
                for (term, ((x, y), atom)) in flat_mut(terms)[at..].iter_mut().zip(entries) {
                    let y = y + gain * atom + TINY;
                    *term = x * math::ln(x / y) - x + y;
                }
                if first + model.len() == self.columns {
                    misfits[row] = math::sum(&flat(terms)[row * self.columns..][..self.columns]) / self.columns as f32;
                }
            },
        );
    }

    fn start(&self, data: ArrayView2<'_, f32>, background: Option<ArrayView2<'_, f32>>, fit: &mut Fit) {
        fit.rows = data.nrows();
        fit.gains.slice_mut(s![..fit.rows, ..]).fill(self.columns as f32 / self.total);
        fit.momentum.slice_mut(s![..fit.rows, ..]).fill(1.0);
        fit.background_gains.fill(0.0);
        for (row, values) in data.rows().into_iter().enumerate() {
            let mean = values.sum() / self.columns as f32;
            fit.means[row] = if mean > 1e-30 { mean } else { 0.0 };
            let scale = if mean > 1e-30 { 1.0 / mean } else { 0.0 };
            fit.data.row_mut(row).zip_mut_with(&values, |out, value| *out = value * scale + TINY);
            if let Some(background) = background {
                let (atom, mut out) = (background.row(row), fit.background.row_mut(row));
                let length = atom.dot(&atom).sqrt().max(1e-30);
                out.zip_mut_with(&atom, |out, value| *out = (value / length).max(TINY));
                fit.background_gains[row] = (length * scale).clamp(LEAST, self.columns as f32);
            }
        }
    }

    /// Sets `up` and `down` from the current activations.
    pub(super) fn gradients(&self, fit: &mut Fit) {
        let Fit { rows, data, gains, up, down, background, background_gains, .. } = fit;
        let divergence = self.objective.divergence;
        multiply(
            gains.slice(s![..*rows, ..]),
            &self.synthesis,
            #[inline(always)]
            |row, first, model| {
                let (gain, at) = (background_gains[row], row * self.columns + first);
                let terms = flat(data)[at..].iter().zip(model).zip(&flat(background)[at..]);
                let terms = terms.map(|((x, y), atom)| (*x, y + gain * atom + TINY));
                if divergence == Divergence::Kl {
                    flat_mut(up)[at..].iter_mut().zip(terms).for_each(|(up, (x, y))| *up = x / y);
                } else {
                    for ((up, down), (x, y)) in flat_mut(up)[at..].iter_mut().zip(&mut flat_mut(down)[at..]).zip(terms)
                    {
                        (*up, *down) = divergence.slope(x, y);
                    }
                }
            },
        );
    }

    fn update_background(&self, fit: &mut Fit) {
        vectorized(
            #[inline(always)]
            || {
                for (row, gain) in fit.background_gains[..fit.rows].iter_mut().enumerate() {
                    let at = row * self.columns;
                    let atom = &flat(&fit.background)[at..at + self.columns];
                    let down =
                        if fit.down.is_empty() { math::sum(atom) } else { math::dot(atom, &flat(&fit.down)[at..]) };
                    let ratio = math::dot(atom, &flat(&fit.up)[at..]) / (down + self.objective.sparsity);
                    *gain = (*gain * ratio).max(LEAST);
                }
            },
        );
    }

    /// Multiplies each activation by `step(plain ratio, step before)`.
    fn update(&self, fit: &mut Fit, step: impl Fn(f32, f32) -> f32) {
        let Fit { rows, gains, momentum, up, down, denominator, .. } = fit;
        let (tile, Objective { divergence, sparsity }) = (s![..*rows, ..], self.objective);
        if divergence != Divergence::Kl {
            let out = denominator.slice_mut(tile);
            multiply_into(down.slice(tile), &self.analysis, out, |out, down| *out = down + sparsity + TINY);
        }
        multiply(
            up.slice(tile),
            &self.analysis,
            #[inline(always)]
            |row, first, ups| {
                let at = row * self.atoms + first;
                let terms = flat_mut(gains)[at..].iter_mut().zip(&mut flat_mut(momentum)[at..]).zip(ups);
                if divergence == Divergence::Kl {
                    for ((gain, momentum), ratio) in terms {
                        *momentum = step(*ratio, *momentum);
                        *gain = (*gain * *momentum).max(LEAST);
                    }
                    return;
                }
                // Itakura–Saito only descends with the root of the ratio.
                let halve = divergence == Divergence::ItakuraSaito;
                for (((gain, momentum), up), down) in terms.zip(&flat(denominator)[at..]) {
                    *momentum = step(if halve { (up / down).sqrt() } else { up / down }, *momentum);
                    *gain = (*gain * *momentum).clamp(LEAST, 1.0 / TINY);
                }
            },
        );
    }
}

impl Fit {
    /// The activations of the rows at a mean of one.
    pub fn gains(&self) -> ArrayView2<'_, f32> {
        self.gains.slice(s![..self.rows, ..])
    }

    /// What to multiply a row's activations by for the data's own level. Zero for a silent row.
    pub fn mean(&self, row: usize) -> f32 {
        self.means[row]
    }

    /// A row's KL divergence from its fit over its sum, once [`Dictionary::measure`] has been called.
    pub fn misfit(&self, row: usize) -> f32 {
        self.misfits[row]
    }

    /// A row's background atom and its activation.
    pub fn background(&self, row: usize) -> (&[f32], f32) {
        (rows::row(self.background.view(), row), self.background_gains[row])
    }

    /// Writes `Hᵀ·up` and `Hᵀ·down`, which make the gradient in the atoms. Call [`Dictionary::gradients`] first.
    pub(super) fn atom_gradients(&self, up: &mut Array2<f32>, down: &mut Array2<f32>) {
        let gains = Packed::new(self.gains(), Precision::Fast);
        let product = |part: &Array2<f32>, out: &mut Array2<f32>| {
            multiply_transposed(&gains, &Packed::new(part.slice(s![..self.rows, ..]), Precision::Fast), out.view_mut());
        };
        product(&self.up, up);
        if self.down.is_empty() {
            down.assign(&self.gains().sum_axis(Axis(0)).insert_axis(Axis(1)));
        } else {
            product(&self.down, down);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn every_divergence_recovers_sparse_activations_at_any_level() {
        for seed in 0..10 {
            let mut random = crate::random::seeded(seed, 0);
            let mut atoms = Array2::from_shape_simple_fn((12, 70), || random.random::<f32>().powi(6) + 0.01);
            atoms.rows_mut().into_iter().for_each(|mut atom| atom /= atom.dot(&atom).sqrt());
            let truth = Array2::from_shape_simple_fn((9, 12), || random.random::<f32>().powi(4));
            for divergence in [Divergence::Kl, Divergence::Squares, Divergence::ItakuraSaito] {
                let dictionary = Dictionary::new(atoms.view(), Objective { divergence, sparsity: 0.0 });
                let mut fit = dictionary.room(9);
                let mut error = |level: f32, iterations| {
                    dictionary.fit((truth.dot(&atoms) * level).view(), None, iterations, &mut fit);
                    assert!(fit.gains().iter().all(|gain| gain.is_normal()));
                    let found = Array2::from_shape_fn((9, 12), |at| fit.gains()[at] * fit.mean(at.0) / level);
                    (found - &truth).abs().sum() / truth.sum()
                };
                assert!(error(1.0, 10) < error(1.0, 2), "{divergence}");
                assert!([1e-20, 1.0, 1e9].iter().all(|level| error(*level, 200) < 0.03), "{divergence}");
            }
        }
    }
}
