//! The atoms that learning starts from.

use ndarray::{Array1, Array2, ArrayView2, s};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use separate_simd::{Packed, Precision, multiply_into};

use super::learn::normalise;
use crate::random::Random;

const ROUNDS: usize = 5;

/// The centres of `count` clusters of `rows`, by their directions: spherical k-means, begun as by Arthur and
/// Vassilvitskii (2007). They depend less on the seed than so many rows drawn at random.
pub(super) fn centres(mut rows: Array2<f32>, count: usize, random: &mut Random) -> Array2<f32> {
    normalise(&mut rows);
    let packed = Packed::new(rows.t(), Precision::Full);
    let cosines = |centres: ArrayView2<'_, f32>| {
        let mut cosines = Array2::zeros((centres.nrows(), rows.nrows()));
        multiply_into(centres, &packed, cosines.view_mut(), |out, cosine| *out = cosine);
        cosines
    };

    let (mut centres, mut distances) = (Array2::zeros((count, rows.ncols())), Array1::<f32>::ones(rows.nrows()));
    for mut centre in centres.rows_mut() {
        let chosen = WeightedIndex::new(&distances).map_or(0, |by_distance| random.sample(by_distance));
        centre.assign(&rows.row(chosen));
        let cosines = cosines(rows.slice(s![chosen..=chosen, ..]));
        distances.zip_mut_with(&cosines.row(0), |distance, cosine| *distance = distance.min(1.0 - cosine).max(1e-6));
    }
    for _ in 0..ROUNDS {
        let cosines = cosines(centres.view());
        // A centre that no row is nearest to keeps its direction.
        centres *= 1e-3;
        for (row, cosines) in rows.rows().into_iter().zip(cosines.columns()) {
            let nearest = (0..count).max_by(|a, b| cosines[*a].total_cmp(&cosines[*b])).unwrap_or(0);
            centres.row_mut(nearest).scaled_add(1.0, &row);
        }
        normalise(&mut centres);
    }
    centres
}
