//! One training mixture, as spectra. It is a loop, so every frame has sound before and after it, as in use.

use num_complex::Complex32;

use super::filter::Neighbours;

pub(super) struct Excerpt {
    /// For each frame, the spectrum of one source after another.
    pub sources: Vec<Vec<Complex32>>,
    /// For each frame, their sum.
    pub mixture: Vec<Vec<Complex32>>,
}

impl Excerpt {
    pub fn new(frames: usize, sources: usize, bins: usize) -> Self {
        let spectra = |length: usize| vec![vec![Complex32::ZERO; length]; frames];
        Self { sources: spectra(sources * bins), mixture: spectra(bins) }
    }

    /// Sets the mixture from the sources.
    #[inline(always)]
    pub fn add_up(&mut self) {
        for (mixture, sources) in self.mixture.iter_mut().zip(&self.sources) {
            let (first, others) = sources.split_at(mixture.len());
            mixture.copy_from_slice(first);
            for source in others.chunks_exact(first.len()) {
                mixture.iter_mut().zip(source).for_each(|(sum, bin)| *sum += bin);
            }
        }
    }

    #[inline(always)]
    pub fn around(&self, frame: usize) -> Neighbours<'_> {
        let frames = self.mixture.len();
        let (before, after) = ((frame + frames - 1) % frames, (frame + 1) % frames);
        Neighbours { before: &self.mixture[before], present: &self.mixture[frame], after: &self.mixture[after] }
    }
}
