//! The segmenter's local speakers, as evidence about the blocks.
//!
//! Two local speakers of one window are nearly always two people. But one local speaker may be two people who sound
//! alike, so a partition gains much by keeping local speakers apart, and little by keeping each together.

use ndarray::{Array2, ArrayViewMut2, Axis};
use separate_math::linalg::sparse::Compressed;

use super::blocks::Blocks;
use crate::evidence::Segments;
use crate::parameters::PARAMETERS;

pub(super) struct LocalSpeakers {
    /// A row for each of the three in each window: its share of each block.
    members: Compressed<f64>,
    /// A row for each block: the share of each local speaker in it, over all its windows.
    shares: Compressed<f64>,
    /// The windows that a block is in, on average.
    depth: f64,
}

impl LocalSpeakers {
    /// With no `segments` there are none, and they say nothing.
    pub fn new(segments: Option<&Segments>, blocks: &Blocks) -> Self {
        let mut members = Vec::new();
        for window in segments.iter().flat_map(|segments| &segments.windows) {
            let mut rows = [Vec::new(), Vec::new(), Vec::new()];
            for block in blocks.within(&window.frames) {
                let frames = blocks.frames(block);
                for (local, row) in rows.iter_mut().enumerate() {
                    let inside = frames.iter().filter(|frame| window.frames.contains(frame));
                    let sum: f32 = inside.map(|frame| window.alone(*frame)[local]).sum();
                    row.push((block, f64::from(sum) / frames.len() as f64));
                }
            }
            members.extend(rows);
        }
        let members = Compressed::from_rows(blocks.len(), members);
        let depths = members.transposed().times(&Array2::ones((members.height(), 1)));
        let shares = members.map(|block, share| share / (depths[(block, 0)] + 1e-9)).transposed();
        let depth = 1e-9 + depths.mean().unwrap_or(0.0);
        Self { members, shares, depth }
    }

    /// What each block's local speakers say of each speaker, as a log-likelihood.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        // A speaker with few blocks in a window is taken to be spread over its local speakers as everyone is.
        let (weights, prior) = (&PARAMETERS.clustering, 3.0);
        self.in_each_window(chances, |mut counts, sizes| {
            let everyone: f64 = sizes.iter().sum();
            for mut counts in counts.columns_mut() {
                let own = counts.sum();
                for (count, size) in counts.iter_mut().zip(sizes) {
                    let expected = size / everyone;
                    let information = ((*count + prior * expected) / (own + prior) / expected).ln();
                    *count = weights.different * information + weights.same * *count / (size + prior);
                }
            }
        })
    }

    /// For each block, the mean of `values` over its local speaker less that over its window.
    pub fn contrast(&self, values: &Array2<f64>) -> Array2<f64> {
        self.in_each_window(values, |mut sums, sizes| {
            for mut sums in sums.columns_mut() {
                let mean = sums.sum() / sizes.iter().sum::<f64>();
                sums.iter_mut().zip(sizes).for_each(|(sum, size)| *sum = (*sum - size * mean) / (size + 3.0));
            }
        })
    }

    /// The blocks in which two speakers meet within a window and are told apart, and those in which they meet at all.
    pub fn told_apart(&self, chances: &Array2<f64>, [one, other]: [usize; 2]) -> [f64; 2] {
        // It starts from one block that is hardly told apart.
        let (mut apart, mut weights) = (0.1, 1.0);
        for counts in self.members.times(chances).axis_chunks_iter(Axis(0), 3) {
            let (one, other) = (counts.column(one), counts.column(other));
            let weight = one.sum().min(other.sum()).min(10.0) / self.depth;
            let difference = &one / (one.sum() + 1e-6) - &other / (other.sum() + 1e-6);
            apart += weight * difference.abs().sum() / 2.0;
            weights += weight;
        }
        [apart, weights]
    }

    /// Sums `values` over each local speaker, lets `change` work on the three sums of each window, given the three
    /// sizes, and hands the results back to the blocks.
    fn in_each_window(&self, values: &Array2<f64>, change: impl Fn(ArrayViewMut2<'_, f64>, [f64; 3])) -> Array2<f64> {
        let mut sums = self.members.times(values);
        for (window, sums) in sums.axis_chunks_iter_mut(Axis(0), 3).enumerate() {
            change(
                sums,
                std::array::from_fn(|local| 1e-3 + self.members.row(3 * window + local).1.iter().sum::<f64>()),
            );
        }
        self.shares.times(&sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_speakers_favour_the_partition_that_keeps_them_apart_and_one_alone_favours_little() {
        let blocks = Blocks::new((0..500).collect());
        let halves =
            |cut: usize| Array2::from_shape_fn((50, 2), |(block, speaker)| f64::from((block >= cut) == (speaker == 1)));
        let score = |local: &LocalSpeakers, cut| (local.support(&halves(cut)) * halves(cut)).sum();
        let share_apart = |local: &LocalSpeakers| {
            let [apart, met] = local.told_apart(&halves(25), [0, 1]);
            apart / met
        };
        let two = LocalSpeakers::new(Some(&Segments::certain(&[[1; 250], [3; 250]].concat())), &blocks);
        assert!(score(&two, 25) > score(&two, 20) && score(&two, 20) > score(&two, 0) + 20.0);
        assert!(share_apart(&two) > 0.9);

        let one = LocalSpeakers::new(Some(&Segments::certain(&[2; 500])), &blocks);
        assert!((0.0..5.0).contains(&(score(&one, 0) - score(&one, 25))));
        assert!(share_apart(&one) < 0.02);
    }
}
