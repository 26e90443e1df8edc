//! First guesses at who speaks in each block, by spectral clustering.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use separate_math::linalg::dense;
use separate_math::random::{Random, seeded};

use super::blocks::Blocks;
use super::partition::Affinities;
use crate::MOST_SPEAKERS;

/// Each block's place along the leading eigenvectors of the graph's modularity matrix (Newman 2006), the strongest first.
pub(super) struct Embedding(Array2<f64>);

impl Embedding {
    /// Subspace iteration, smoothed over time, since a person talks for several blocks on end. The contrasts between
    /// local speakers are added with the weight `local`.
    pub fn new(affinities: &Affinities, local: f64, seed: u64) -> Self {
        let (blocks, links, mut random) = (&affinities.blocks, &affinities.graph.0, seeded(seed, 0));
        let ones = Array2::ones((blocks.len(), 1));
        let (degrees, reach) = (links.times(&ones), smooth(blocks, &ones));
        let total = degrees.sum() + 1e-9;
        let apply = |vectors: &Array2<f64>| {
            let spread = smooth(blocks, &(vectors / &reach));
            let modularity = links.times(&spread) - degrees.dot(&degrees.t().dot(&spread)) / total;
            smooth(blocks, &(modularity * (blocks.len() as f64 / total) + local * affinities.local.contrast(&spread)))
                / &reach
        };

        let mut vectors =
            Array2::from_shape_simple_fn((blocks.len(), MOST_SPEAKERS + 2), || random.sample(StandardNormal));
        for _ in 0..25 {
            vectors = apply(&vectors) + 0.03 * &vectors;
            orthonormalise(&mut vectors);
        }
        let projected = vectors.t().dot(&apply(&vectors));
        let vectors = vectors.dot(&dense::eigen((&projected + &projected.t()).view()).1);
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
        k_means(self.0.slice(s![.., ..=count]).dot(&directions).view(), count, &mut random)
    }
}

/// Adds to each row those near it in time, with weights that die away, and quickly across a pause.
fn smooth(blocks: &Blocks, values: &Array2<f64>) -> Array2<f64> {
    let kept = |block: usize| if blocks.after_pause[block] { 0.3 } else { 0.75 };
    let (mut forward, mut backward) = (values.clone(), values.clone());
    for later in 1..blocks.len() {
        let earlier = blocks.len() - 1 - later;
        for column in 0..values.ncols() {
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
        let (mut centres, mut clusters, mut cost) = (spread_out(points, count, random), best.clone(), 0.0);
        for _ in 0..8 {
            let (mut sums, mut sizes) = (Array2::zeros(centres.raw_dim()), Array2::from_elem((count, 1), 1e-9));
            cost = 0.0;
            for (point, cluster) in points.rows().into_iter().zip(&mut clusters) {
                let mut nearest = f64::INFINITY;
                for (index, centre) in centres.rows().into_iter().enumerate() {
                    let distance = squared_distance(point, centre);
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

/// First centres, each drawn in proportion to its squared distance from those before, as in k-means++.
fn spread_out(points: ArrayView2<'_, f64>, count: usize, random: &mut Random) -> Array2<f64> {
    let (mut chosen, mut distances) = (Vec::new(), vec![1e9; points.nrows()]);
    for _ in 0..count {
        let mut left = random.random::<f64>() * distances.iter().sum::<f64>();
        let is_reached = |distance: &f64| {
            left -= distance;
            left <= 0.0
        };
        let next = distances.iter().position(is_reached).unwrap_or(0);
        for (distance, point) in distances.iter_mut().zip(points.rows()) {
            *distance = squared_distance(point, points.row(next)).min(*distance);
        }
        chosen.push(next);
    }
    points.select(Axis(0), &chosen)
}

fn squared_distance(one: ArrayView1<'_, f64>, other: ArrayView1<'_, f64>) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum()
}
