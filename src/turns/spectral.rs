//! First guesses at who speaks in each block, by spectral clustering (Shi and Malik 2000).

use ndarray::{Array2, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::graph::Graph;
use crate::linalg::dense;
use crate::random::{Random, seeded};

const VECTORS: usize = 12;
const ITERATIONS: usize = 30;

/// Each block's place along the graph's leading eigenvectors, the strongest first.
pub(super) struct Embedding(Array2<f64>);

impl Embedding {
    /// Subspace iteration on the graph, smoothed over time, since a person talks for several blocks on end.
    pub fn new(graph: &Graph, seed: u64) -> Self {
        let (blocks, mut random) = (graph.blocks.len(), seeded(seed, 0));
        let spread = |values: &Array2<f64>| smooth(graph, &graph.votes(&smooth(graph, values)));
        let scale = spread(&Array2::ones((blocks, 1))).mapv(|degree| (degree + 1e-9).powf(-0.5));
        let apply = |vectors: &Array2<f64>| spread(&(vectors * &scale)) * &scale;

        let mut vectors = Array2::from_shape_simple_fn((blocks, VECTORS), || random.sample(StandardNormal));
        for _ in 0..ITERATIONS {
            vectors = apply(&vectors) + 0.1 * &vectors;
            orthonormalise(&mut vectors);
        }
        let (_, rotation) = dense::eigen(dense::product(vectors.t(), apply(&vectors).view()).view());
        let vectors = dense::product(vectors.view(), rotation.view()) * &scale;
        // The first is the same for every block.
        let vectors = vectors.slice(s![.., 1..]);
        Self(&vectors / &(vectors.std_axis(Axis(0), 0.0) + 1e-12))
    }

    /// A cluster for each block. Guess 0 uses the strongest directions, and the others random ones among the strong.
    pub fn guess(&self, count: usize, guess: usize, seed: u64) -> Vec<usize> {
        let mut random = seeded(seed, (1 + count * 100 + guess) as u64);
        if guess == 0 {
            return k_means(self.0.slice(s![.., ..count - 1]), count, &mut random);
        }
        let mut directions = Array2::from_shape_simple_fn((count + 1, count - 1), || random.sample(StandardNormal));
        orthonormalise(&mut directions);
        k_means(dense::product(self.0.slice(s![.., ..=count]), directions.view()).view(), count, &mut random)
    }
}

/// Adds to each row those near it in time, with weights that die away, and quickly across a pause.
fn smooth(graph: &Graph, values: &Array2<f64>) -> Array2<f64> {
    let kept = |block: usize| if graph.blocks[block].after_pause { 0.3 } else { 0.75 };
    let (mut forward, mut backward) = (values.clone(), values.clone());
    let (blocks, columns) = values.dim();
    for later in 1..blocks {
        let earlier = blocks - 1 - later;
        for column in 0..columns {
            forward[(later, column)] += kept(later) * forward[(later - 1, column)];
            backward[(earlier, column)] += kept(earlier + 1) * backward[(earlier + 1, column)];
        }
    }
    forward + backward - values
}

/// Gram–Schmidt on the columns.
fn orthonormalise(matrix: &mut Array2<f64>) {
    for index in 0..matrix.ncols() {
        let (done, mut rest) = matrix.view_mut().split_at(Axis(1), index);
        let mut column = rest.column_mut(0);
        for earlier in done.columns() {
            let along = earlier.dot(&column);
            column.scaled_add(-along, &earlier);
        }
        let length = column.dot(&column).sqrt();
        column /= length + 1e-12;
    }
}

/// The best of a few runs of Lloyd's algorithm on the rows.
fn k_means(points: ArrayView2<'_, f64>, count: usize, random: &mut Random) -> Vec<usize> {
    let (mut best, mut least) = (vec![0; points.nrows()], f64::INFINITY);
    for _ in 0..4 {
        let first: Vec<usize> = (0..count).map(|_| random.random_range(0..points.nrows())).collect();
        let (mut centres, mut clusters, mut cost) = (points.select(Axis(0), &first), best.clone(), 0.0);
        for _ in 0..12 {
            let (mut sums, mut sizes) = (Array2::zeros(centres.raw_dim()), Array2::from_elem((count, 1), 1e-9));
            cost = 0.0;
            for (point, cluster) in points.rows().into_iter().zip(&mut clusters) {
                let mut nearest = f64::INFINITY;
                for (index, centre) in centres.rows().into_iter().enumerate() {
                    let distance: f64 = point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum();
                    if distance < nearest {
                        (nearest, *cluster) = (distance, index);
                    }
                }
                sums.row_mut(*cluster).scaled_add(1.0, &point);
                sizes[(*cluster, 0)] += 1.0;
                cost += nearest;
            }
            centres = sums / sizes;
        }
        if cost < least {
            (best, least) = (clusters, cost);
        }
    }
    best
}
