//! The filter that lets a refiner change phase, which no mask can.
//!
//! Where the harmonics of two sources fall in one bin, they still differ a little in frequency or in timing. So a source
//! gets, besides its masked bin, a weighted sum of that bin's neighbours (Mack and Habets 2020). The neighbours are
//! taken as sums and differences, whose real weights bend and tilt the mask within the window and within the bin.
//!
//! Source `s` has the coefficient `mₛ·(wₛ − Σ m·w)` on each term, from the network's weights `w` and the masks `m`.
//! These add up to zero over the sources, and vanish where one source has the whole bin.

use num_complex::Complex32;
use separate_simd::math;

use super::material::STRIDE;

/// The network's weights are multiplied by this.
const SCALE: f32 = 0.4;

/// Weights, coefficients and terms all lie bin after bin, then term after term, then source after source.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    pub sources: usize,
    /// The bins that it works on, from the lowest. None for a refiner that only masks.
    pub bins: usize,
    /// Whether it does without the frames before and after.
    pub causal: bool,
}

/// The lowest bins of a frame, and of the frames half a window before and after it.
pub struct Neighbours<'a> {
    pub before: &'a [Complex32],
    /// One bin more than are filtered.
    pub present: &'a [Complex32],
    pub after: &'a [Complex32],
}

impl Filter {
    /// The bins of a spectrum that it reads.
    pub fn bins_read(self) -> usize {
        self.bins + 1
    }

    /// The frames from the present one to either of its neighbours.
    pub fn reach(self) -> usize {
        if self.causal || self.bins == 0 { 0 } else { STRIDE }
    }

    /// The terms in a frame, and a source's coefficients.
    pub fn terms(self) -> usize {
        self.bins * if self.causal { 3 } else { 5 }
    }

    /// The weights that the network gives for a frame. Those of the last source are zero, and are left out.
    pub fn weights(self) -> usize {
        self.sources.saturating_sub(1) * self.terms()
    }

    #[inline(always)]
    pub fn write_terms(self, Neighbours { before, present, after }: Neighbours<'_>, terms: &mut [Complex32]) {
        let bins = self.bins;
        if bins == 0 {
            return;
        }
        let (own, rest) = terms.split_at_mut(bins);
        let (across_bins, across_frames) = rest.split_at_mut(2 * bins);
        own.copy_from_slice(&present[..bins]);

        let (sums, differences) = across_bins.split_at_mut(bins);
        (sums[0], differences[0]) = (present[1], times_i(present[1]));
        let outs = sums[1..].iter_mut().zip(&mut differences[1..]);
        for ((sum, difference), (above, below)) in outs.zip(present[2..].iter().zip(present)) {
            (*sum, *difference) = (above + below, times_i(above - below));
        }

        let (sums, differences) = across_frames.split_at_mut(across_frames.len() / 2);
        let outs = sums.iter_mut().zip(differences).enumerate();
        for ((bin, (sum, difference)), (before, after)) in outs.zip(before.iter().zip(after)) {
            // In half a window, a tone in the middle of an odd bin turns by half a circle.
            let sign = if bin % 2 == 0 { 1.0 } else { -1.0 };
            (*sum, *difference) = ((before + after) * sign, times_i(before - after) * sign);
        }
    }

    /// Writes every source's `coefficients`. `masks` holds one source after another, each with as many bands.
    #[inline(always)]
    pub fn write_coefficients(self, weights: &[f32], masks: &[f32], coefficients: &mut [f32]) {
        if self.bins == 0 {
            return;
        }
        let (others, mean) = coefficients.split_at_mut(self.weights());
        self.weigh_by_masks(weights, masks, mean);
        let mut masks = masks.chunks_exact(masks.len() / self.sources);
        let others = others.chunks_exact_mut(self.terms()).zip(weights.chunks_exact(self.terms()));
        for ((coefficients, weights), mask) in others.zip(&mut masks) {
            let terms = coefficients.chunks_exact_mut(self.bins).zip(weights.chunks_exact(self.bins));
            for ((coefficients, weights), mean) in terms.zip(mean.chunks_exact(self.bins)) {
                for (((coefficient, weight), mean), mask) in coefficients.iter_mut().zip(weights).zip(mean).zip(mask) {
                    *coefficient = SCALE * mask * (weight - mean);
                }
            }
        }
        let last = masks.next().unwrap_or_default();
        for term in mean.chunks_exact_mut(self.bins) {
            term.iter_mut().zip(last).for_each(|(mean, mask)| *mean *= -SCALE * mask);
        }
    }

    /// Adds the `terms`, times one source's `coefficients`, to its `spectrum`.
    #[inline(always)]
    pub fn add(self, coefficients: &[f32], terms: &[Complex32], spectrum: &mut [Complex32]) {
        let bins = self.bins.max(1);
        for (coefficients, terms) in coefficients.chunks_exact(bins).zip(terms.chunks_exact(bins)) {
            for ((out, coefficient), term) in spectrum.iter_mut().zip(coefficients).zip(terms) {
                *out += term * coefficient;
            }
        }
    }

    /// Writes the gradient in one source's coefficients, from that in its spectrum.
    #[inline(always)]
    pub fn gradient_by_coefficient(self, terms: &[Complex32], by_spectrum: &[Complex32], out: &mut [f32]) {
        let bins = self.bins.max(1);
        for (out, terms) in out.chunks_exact_mut(bins).zip(terms.chunks_exact(bins)) {
            for ((out, term), by_bin) in out.iter_mut().zip(terms).zip(by_spectrum) {
                *out = term.re * by_bin.re + term.im * by_bin.im;
            }
        }
    }

    /// From the gradient in the coefficients of all sources but the last, replaces the `weights` by their gradient, and
    /// adds to that in the masks. `scratch` is twice as long as the terms.
    #[inline(always)]
    pub fn backward(
        self,
        by_coefficient: &[f32],
        masks: &[f32],
        weights: &mut [f32],
        by_mask: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (bins, bands) = (self.bins, masks.len() / self.sources);
        if bins == 0 {
            return;
        }
        let (means, totals) = scratch.split_at_mut(self.terms());
        self.weigh_by_masks(weights, masks, means);
        self.weigh_by_masks(by_coefficient, masks, totals);
        let terms = weights.chunks_exact_mut(bins).zip(by_coefficient.chunks_exact(bins));
        for (index, (weights, by_coefficient)) in terms.enumerate() {
            let (band, term) = (index * bins / self.terms() * bands, index * bins % self.terms());
            let (masks, by_mask) = (&masks[band..][..bins], &mut by_mask[band..][..bins]);
            let (means, totals) = (&means[term..][..bins], &totals[term..][..bins]);
            for bin in 0..bins {
                by_mask[bin] +=
                    SCALE * (by_coefficient[bin] * (weights[bin] - means[bin]) - weights[bin] * totals[bin]);
                weights[bin] = SCALE * masks[bin] * (by_coefficient[bin] - totals[bin]);
            }
        }
    }

    /// Sets `out` to the sum, over all sources but the last, of their `values` times their masks.
    #[inline(always)]
    fn weigh_by_masks(self, values: &[f32], masks: &[f32], out: &mut [f32]) {
        out.fill(0.0);
        for (values, mask) in values.chunks_exact(self.terms()).zip(masks.chunks_exact(masks.len() / self.sources)) {
            for (out, values) in out.chunks_exact_mut(self.bins).zip(values.chunks_exact(self.bins)) {
                math::add_products(out, values, mask);
            }
        }
    }
}

#[inline(always)]
fn times_i(value: Complex32) -> Complex32 {
    Complex32::new(-value.im, value.re)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficients_cancel_over_the_sources_and_vanish_where_one_has_the_bin() {
        let filter = Filter { sources: 3, bins: 2, causal: false };
        let weights: Vec<f32> = (0..filter.weights()).map(|index| (index as f32).sin() + 0.1).collect();
        let (masks, mut coefficients) = ([0.5, 0.0, 0.3, 1.0, 0.2, 0.0], vec![f32::NAN; 3 * filter.terms()]);
        filter.write_coefficients(&weights, &masks, &mut coefficients);
        for term in 0..filter.terms() {
            let each = [0, 1, 2].map(|source| coefficients[source * filter.terms() + term]);
            assert!(each.iter().sum::<f32>().abs() < 1e-6, "{each:?}");
            assert_eq!(each == [0.0; 3], term % 2 == 1, "{each:?}");
        }
    }
}
