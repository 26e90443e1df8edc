//! Learning a sparse dictionary from mini-batches of rows.

use ndarray::{Array2, ArrayView2, Zip};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rayon::prelude::*;
use separate_base::{Error, ErrorKind, Progress, Result};

use super::start::centres;
use super::{Dictionary, Objective};
use crate::random::seeded;

/// A batch is cut into this many shards, each with its own seed, whatever the number of threads.
const SHARDS: usize = 8;
const SHARD_ROWS: usize = 96;
/// The most rows that the first atoms are made from.
const CLUSTERED_ROWS: usize = 4096;
/// Updates of a batch's activations before the atoms move.
const ITERATIONS: usize = 8;
/// A row's chance of being drawn is its sum to this power.
const LOUD_BIAS: f64 = 1.25;
/// The least entry of an atom: a multiplicative update never leaves zero.
const LEAST: f32 = 1e-7;

#[derive(Clone, Copy, Debug)]
pub struct Learning {
    pub objective: Objective,
    pub atoms: usize,
    pub batches: usize,
    pub seed: u64,
}

/// Atoms of unit length, as rows, and how badly they fit rows that they have not seen.
pub struct Learned {
    pub atoms: Array2<f32>,
    pub misfit: f32,
}

/// Learns atoms that explain the rows of `data` sparsely.
///
/// Loud rows are drawn more often, and all are fitted at one level, so silence costs nothing. A tenth of them, in
/// runs, join only for the last quarter of the batches, and the misfit is measured on those just before.
pub fn learn(data: ArrayView2<'_, f32>, learning: Learning, progress: Progress<'_>) -> Result<Learned> {
    let sums: Vec<f64> = data.rows().into_iter().map(|row| f64::from(row.sum()).powf(LOUD_BIAS)).collect();
    let among = |chosen: fn(usize) -> bool| {
        WeightedIndex::new(sums.iter().enumerate().map(|(row, sum)| if chosen(row) { *sum } else { 0.0 }))
    };
    let all = among(|_| true).map_err(|_| Error::new(ErrorKind::TooFewExamples, "the examples are silent"))?;
    let [early, late] =
        [|row| row / 16 % 10 != 5, |row| row / 16 % 10 == 5].map(|part| among(part).unwrap_or(all.clone()));
    let draw = |from: &WeightedIndex<f64>, stream: usize, rows: usize| {
        let mut drawn = Array2::zeros((rows, data.ncols()));
        let chosen = seeded(learning.seed, stream as u64).sample_iter(from);
        drawn.rows_mut().into_iter().zip(chosen).for_each(|(mut out, row)| out.assign(&data.row(row)));
        drawn
    };
    let mut random = seeded(learning.seed, u64::MAX);
    let clustered = CLUSTERED_ROWS.min(learning.batches * SHARDS * SHARD_ROWS).max(learning.atoms);
    let mut atoms = centres(draw(&early, 0, clustered), learning.atoms, &mut random);
    for mut atom in atoms.rows_mut() {
        let mean = atom.sum() / atom.len() as f32;
        atom.mapv_inplace(|value| value / mean + 0.05 * random.random::<f32>());
    }
    normalise(&mut atoms);

    let first = Dictionary::new(atoms.view(), learning.objective);
    let mut shards: Vec<_> = (0..SHARDS).map(|_| (first.room(SHARD_ROWS), atoms.clone(), atoms.clone())).collect();
    let (joining, mut misfit) = (learning.batches * 3 / 4, 0.0);
    for batch in 0..learning.batches {
        if batch == joining {
            misfit = mean_misfit(&atoms, learning.objective, draw(&late, usize::MAX - 1, SHARDS * SHARD_ROWS).view());
        }
        let from = if batch < joining { &early } else { &all };
        progress.report("learning", batch as u64, learning.batches as u64)?;
        let dictionary = Dictionary::new(atoms.view(), learning.objective);
        shards.par_iter_mut().enumerate().for_each(|(shard, (fit, up, down))| {
            dictionary.fit(draw(from, 1 + batch * SHARDS + shard, SHARD_ROWS).view(), None, ITERATIONS, fit);
            dictionary.gradients(fit);
            fit.atom_gradients(up, down);
        });
        let zeros = || Array2::zeros(atoms.raw_dim());
        let (up, down) = rayon::join(
            || shards.iter().fold(zeros(), |sum, shard| sum + &shard.1),
            || shards.iter().fold(zeros(), |sum, shard| sum + &shard.2),
        );
        update(&mut atoms, &up, &down);
    }
    Ok(Learned { atoms, misfit })
}

fn mean_misfit(atoms: &Array2<f32>, objective: Objective, rows: ArrayView2<'_, f32>) -> f32 {
    let dictionary = Dictionary::new(atoms.view(), objective.for_fitting());
    let mut fit = dictionary.room(rows.nrows());
    dictionary.fit(rows, None, super::ITERATIONS, &mut fit);
    dictionary.measure(&mut fit);
    (0..rows.nrows()).map(|row| fit.misfit(row)).sum::<f32>() / rows.nrows() as f32
}

/// The update whose gradient passes through the normalisation (Le Roux, Weninger and Hershey 2015).
fn update(atoms: &mut Array2<f32>, up: &Array2<f32>, down: &Array2<f32>) {
    Zip::from(atoms.rows_mut()).and(up.rows()).and(down.rows()).for_each(|mut atom, up, down| {
        let (up_along, down_along) = (up.dot(&atom), down.dot(&atom));
        // An atom that this batch did not use has both sides near zero, and stays as it is.
        Zip::from(&mut atom).and(up).and(down).for_each(|value, up, down| {
            *value *= (up + *value * down_along + 1e-3) / (down + *value * up_along + 1e-3);
        });
    });
    normalise(atoms);
}

pub(super) fn normalise(atoms: &mut Array2<f32>) {
    for mut atom in atoms.rows_mut() {
        let scale = 1.0 / atom.dot(&atom).sqrt();
        atom.mapv_inplace(|value| (value * scale).max(LEAST));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nmf::Divergence;

    #[test]
    fn finds_the_atoms_that_made_the_data() {
        let mut random = seeded(3, 0);
        let mut truth = Array2::from_shape_simple_fn((4, 40), || random.random::<f32>().powi(5) + 0.01);
        normalise(&mut truth);
        let data = Array2::from_shape_simple_fn((500, 4), || random.random::<f32>().powi(8)).dot(&truth);
        for divergence in [Divergence::Kl, Divergence::Squares, Divergence::ItakuraSaito] {
            let learning =
                Learning { objective: Objective { divergence, sparsity: 0.5 }, atoms: 12, batches: 40, seed: 0 };
            let cosines = truth.dot(&learn(data.view(), learning, Progress::NONE).unwrap().atoms.t());
            for row in cosines.rows() {
                assert!(row.iter().any(|cosine| *cosine > 0.98), "{divergence}: {row}");
            }
        }
    }
}
