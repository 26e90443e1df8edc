//! The noise floor: a low percentile of each band's amplitude over the last three seconds.

use ndarray::Array2;
use separate_math::linalg::rows::{flat_mut, row, row_mut};

const PERCENTILE: usize = 20;

pub(super) struct Floor {
    /// The frames in memory, as a ring. Digital silence, and what is not yet heard, is infinite and so sorts last.
    past: Array2<f32>,
    /// The same values with each band in rising order, and one more row that stays infinite.
    sorted: Array2<f32>,
    next: usize,
    heard: usize,
    arriving: Vec<f32>,
    below: Vec<f32>,
}

impl Floor {
    /// It looks back `memory` frames.
    pub(super) fn new(memory: usize, bands: usize) -> Self {
        let frames = |count: usize| Array2::from_elem((count, bands), f32::INFINITY);
        let (past, sorted) = (frames(memory), frames(memory + 1));
        Self { past, sorted, next: 0, heard: 0, arriving: vec![0.0; bands], below: vec![0.0; bands] }
    }

    pub(super) fn clear(&mut self) {
        self.past.fill(f32::INFINITY);
        self.sorted.fill(f32::INFINITY);
        self.heard = 0;
    }

    /// Takes a frame and writes the floor. The sorted rows change without a branch, all bands at once.
    #[inline(always)]
    pub(super) fn follow(&mut self, amplitudes: &[f32], floor: &mut [f32]) {
        let (bands, audible) = (amplitudes.len(), amplitudes.iter().any(|amplitude| *amplitude > 0.0));
        for (arriving, amplitude) in self.arriving.iter_mut().zip(amplitudes) {
            *arriving = if audible { *amplitude } else { f32::INFINITY };
        }
        let leaving = row(self.past.view(), self.next);
        self.heard = self.heard + usize::from(audible) - usize::from(leaving[0].is_finite());
        self.below.fill(0.0);
        let sorted = flat_mut(&mut self.sorted);
        for rank in 0..self.past.nrows() {
            let (here, above) = sorted[rank * bands..].split_at_mut(bands);
            replace_at_rank(here, &above[..bands], leaving, &self.arriving, &mut self.below);
        }
        row_mut(self.past.view_mut(), self.next).copy_from_slice(&self.arriving);
        self.next = (self.next + 1) % self.past.nrows();
        self.write(floor);
    }

    /// Writes the floor as it stands.
    #[inline(always)]
    pub(super) fn write(&self, floor: &mut [f32]) {
        match self.heard {
            0 => floor.fill(0.0),
            heard => floor.copy_from_slice(row(self.sorted.view(), heard * PERCENTILE / 100)),
        }
    }
}

/// Updates one rank of every band. `below` holds the rank before, as it was with only the leaving value taken out.
#[inline(always)]
fn replace_at_rank(here: &mut [f32], above: &[f32], leaving: &[f32], arriving: &[f32], below: &mut [f32]) {
    let bands = here.len();
    let (above, leaving, arriving, below) =
        (&above[..bands], &leaving[..bands], &arriving[..bands], &mut below[..bands]);
    for band in 0..bands {
        let without = if here[band] < leaving[band] { here[band] } else { above[band] };
        let pushed = if below[band] > arriving[band] { below[band] } else { arriving[band] };
        here[band] = if without < pushed { without } else { pushed };
        below[band] = without;
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn matches_sorting_the_audible_frames() {
        let (mut random, mut floor, mut got) = (separate_math::random::seeded(1, 0), Floor::new(24, 1), [0.0]);
        let values: Vec<f32> = (0..500).map(|_| random.random_range(0..9) as f32).collect();
        for (index, value) in values.iter().enumerate() {
            floor.follow(&[*value], &mut got);
            let mut recent: Vec<f32> = values[..=index].iter().rev().take(24).copied().filter(|v| *v > 0.0).collect();
            recent.sort_by(f32::total_cmp);
            assert_eq!(got[0], recent.get(recent.len() / 5).copied().unwrap_or(0.0));
        }
    }
}
