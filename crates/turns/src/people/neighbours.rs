//! The nearest neighbours of voiceprints.

use ndarray::{ArrayView2, Axis};
use separate_simd::{Packed, multiply};

const NEIGHBOURS: usize = 3;

/// The best candidates so far, the best first.
#[derive(Clone, Copy)]
pub(super) struct Neighbours {
    likeness: [f32; NEIGHBOURS],
    candidates: [usize; NEIGHBOURS],
}

impl Neighbours {
    const NONE: Self = Self { likeness: [f32::MIN; NEIGHBOURS], candidates: [0; NEIGHBOURS] };

    pub fn candidates(&self) -> impl Iterator<Item = usize> + use<> {
        self.candidates.into_iter().take(self.likeness.partition_point(|likeness| *likeness > f32::MIN))
    }

    #[inline(always)]
    fn least(&self) -> f32 {
        self.likeness[NEIGHBOURS - 1]
    }

    fn insert(&mut self, candidate: usize, likeness: f32) {
        let rank = self.likeness.partition_point(|kept| *kept >= likeness);
        self.likeness.copy_within(rank..NEIGHBOURS - 1, rank + 1);
        self.candidates.copy_within(rank..NEIGHBOURS - 1, rank + 1);
        (self.likeness[rank], self.candidates[rank]) = (likeness, candidate);
    }
}

/// For each row of `prints`, the most similar columns of `candidates` for which `allowed(row, column)` holds.
pub(super) fn nearest(
    prints: ArrayView2<'_, f32>,
    candidates: &Packed,
    allowed: impl Fn(usize, usize) -> bool,
) -> Vec<Neighbours> {
    const GLANCE: usize = 32;
    let mut found = vec![Neighbours::NONE; prints.len_of(Axis(0))];
    multiply(
        prints,
        candidates,
        #[inline(always)]
        |row, first, likenesses| {
            let best = &mut found[row];
            for (glance, likenesses) in likenesses.chunks(GLANCE).enumerate() {
                // Hardly any are good enough, and this test of many at once has no branch.
                if !likenesses.iter().fold(false, |any, likeness| any | (*likeness > best.least())) {
                    continue;
                }
                for (column, likeness) in (first + glance * GLANCE..).zip(likenesses) {
                    if *likeness > best.least() && allowed(row, column) {
                        best.insert(column, *likeness);
                    }
                }
            }
        },
    );
    found
}
