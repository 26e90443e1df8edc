//! The mean spectrum of each block, in the directions in which one person's speech varies least.
//!
//! A short recording holds too few sounds for the graph to find the same one twice. Means need no such luck. They are
//! whitened by within-class covariance normalisation, with blocks that are close in time standing in for one person.

use ndarray::{Array1, Array2, Axis, s};
use separate_math::linalg::dense;
use separate_math::linalg::sparse::Compressed;

use super::blocks::Blocks;
use crate::evidence::{CEPSTRA, Cepstra};
use crate::parameters::PARAMETERS;
use crate::spectra::frames;

pub(super) struct Timbre {
    /// A row for each block. They add up to zero.
    pub vectors: Array2<f64>,
    /// The products of the vectors that are so close in time that they may be alike by being one sound.
    near: Compressed<f64>,
    weights: Array1<f64>,
    /// The products of those blocks' weights.
    near_weights: Compressed<f64>,
}

impl Timbre {
    pub fn new(cepstra: &Cepstra, blocks: &Blocks) -> Self {
        let weights = Array1::from_shape_fn(blocks.len(), |block| blocks.weight(block));
        let mut vectors = whitened(means(cepstra, blocks), blocks);
        for mut vector in vectors.rows_mut() {
            vector /= vector.dot(&vector).sqrt() + 1e-9;
        }
        vectors -= &(weights.dot(&vectors) / (weights.sum() + 1e-9));
        vectors *= &weights.view().insert_axis(Axis(1));

        let near = |product: &dyn Fn(usize, usize) -> f64| {
            let row = |block: usize| {
                let (start, apart) = (blocks.start(block), PARAMETERS.speech.apart);
                let others = blocks.within(&(start.saturating_sub(apart)..start + apart + 1));
                others.map(move |other| (other, product(block, other)))
            };
            Compressed::from_rows(blocks.len(), (0..blocks.len()).map(row))
        };
        let near_weights = near(&|one, other| weights[one] * weights[other]);
        Self { near: near(&|one, other| vectors.row(one).dot(&vectors.row(other))), near_weights, vectors, weights }
    }

    /// What each block's likeness to each speaker's mean says, as a log-likelihood.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        // A mean of few blocks is drawn towards that of everyone.
        self.votes(chances) * (PARAMETERS.clustering.timbre / (chances.sum_axis(Axis(0)) + 10.0))
    }

    /// The squared distance between each two speakers' means. Since no block meets itself, noise adds nothing to it.
    pub fn distances(&self, chances: &Array2<f64>) -> Array2<f64> {
        let sizes = self.weights.dot(chances).insert_axis(Axis(0));
        let pairs = sizes.t().dot(&sizes) - chances.t().dot(&self.near_weights.times(chances));
        let products = chances.t().dot(&self.votes(chances)) / (pairs + 1.0);
        let distance = |(one, other): (usize, usize)| {
            products[(one, one)] + products[(other, other)] - 2.0 * products[(one, other)]
        };
        Array2::from_shape_fn(products.raw_dim(), distance)
    }

    /// The product of each block's vector with the sum of each speaker's, less those that are near it.
    fn votes(&self, chances: &Array2<f64>) -> Array2<f64> {
        self.vectors.dot(&self.vectors.t().dot(chances)) - self.near.times(chances)
    }
}

/// Each block's mean cepstra, with each column at a mean of zero and a deviation of one.
fn means(cepstra: &Cepstra, blocks: &Blocks) -> Array2<f64> {
    let mut means = Array2::zeros((blocks.len(), CEPSTRA));
    for (block, mut mean) in means.rows_mut().into_iter().enumerate() {
        let frames = blocks.frames(block);
        for frame in frames {
            mean.scaled_add(1.0 / frames.len() as f64, &ndarray::aview1(&cepstra.of(*frame).map(f64::from)));
        }
    }
    let Some(mean) = means.mean_axis(Axis(0)) else { return means };
    (&means - &mean) / (means.std_axis(Axis(0), 0.0) + 1e-3)
}

fn whitened(means: Array2<f64>, blocks: &Blocks) -> Array2<f64> {
    let is_close = |block: &usize| blocks.start(*block) - blocks.start(block - 2) < frames(0.6);
    let close: Vec<usize> = (2..blocks.len()).filter(is_close).map(|block| block - 2).collect();
    if close.is_empty() {
        return means;
    }
    let differences = (&means.slice(s![2.., ..]) - &means.slice(s![..-2, ..])).select(Axis(0), &close);
    let (variances, directions) = dense::eigen(differences.t().dot(&differences).view());
    let least = 0.05 * variances.iter().sum::<f64>() / CEPSTRA as f64 + 1e-9;
    means.dot(&(directions / Array1::from(variances).mapv(|variance| (variance.max(0.0) + least).sqrt())))
}
