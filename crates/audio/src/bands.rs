//! The frequency bands that models see: single bins where harmonics tell sources apart, and wider bands above.
//!
//! The bands of a lower sample rate are the first bands of a higher one. Stored models depend on these edges.

const FINE_TOP_HZ: f32 = 4750.0;
const MIDDLE_TOP_HZ: f32 = 8000.0;
const TOP_HZ: f32 = 24_000.0;
/// Bands in each of the two ranges above the single bins.
const WIDE: usize = 16;

#[derive(Clone, Debug)]
pub struct Bands {
    bin_hz: f32,
    /// The bands that are one bin each.
    fine: usize,
    /// The first bin of each wider band, then the end of the last.
    edges: Vec<usize>,
}

impl Bands {
    /// The bands that sound of this rate has.
    pub fn new(window_ms: f32, rate: u32) -> Self {
        let bin_hz = 1000.0 / window_ms;
        let bin = |hz: f32| (hz / bin_hz).round() as usize;
        let steps = |low: f32, high: f32| (1..=WIDE).map(move |step| low + (high - low) * step as f32 / WIDE as f32);
        let top = bin(rate as f32 / 2.0);
        let fine = bin(FINE_TOP_HZ).min(top);
        let wide = steps(FINE_TOP_HZ, MIDDLE_TOP_HZ).chain(steps(MIDDLE_TOP_HZ, TOP_HZ)).map(bin);
        Self { bin_hz, fine, edges: std::iter::once(fine).chain(wide.filter(|edge| *edge <= top)).collect() }
    }

    pub fn len(&self) -> usize {
        self.fine + self.edges.len() - 1
    }

    /// The bins that the bands cover. A spectrum may have more, or fewer.
    pub fn bins(&self) -> usize {
        self.edges[self.edges.len() - 1]
    }

    /// The first bin of a band, or for `len()` the end of the last.
    pub fn first_bin(&self, band: usize) -> usize {
        if band < self.fine { band } else { self.edges[band - self.fine] }
    }

    /// The bins in a band.
    pub fn width(&self, band: usize) -> usize {
        self.first_bin(band + 1) - self.first_bin(band)
    }

    /// The first band of the highest octave.
    pub fn top_octave(&self) -> usize {
        (0..self.len()).take_while(|band| 2 * self.first_bin(*band) < self.bins()).count()
    }

    /// The frequency of a bin.
    pub fn hertz(&self, bin: usize) -> f32 {
        bin as f32 * self.bin_hz
    }

    /// Sums at least [`Self::bins`] values into bands.
    #[inline(always)]
    pub fn gather(&self, bins: &[f32], out: &mut [f32]) {
        out[..self.fine].copy_from_slice(&bins[..self.fine]);
        for (out, edges) in out[self.fine..].iter_mut().zip(self.edges.windows(2)) {
            *out = bins[edges[0]..edges[1]].iter().sum();
        }
    }

    /// The amplitude of each band, from the power in each bin.
    pub fn amplitudes(&self, power: &[f32], out: &mut [f32]) {
        self.gather(power, out);
        out.iter_mut().for_each(|value| *value = value.sqrt());
    }

    /// The power in each bin, from that in each band.
    pub fn per_bin(&self, power: ndarray::ArrayView1<'_, f32>) -> Vec<f32> {
        (0..self.len()).flat_map(|band| vec![power[band] / self.width(band) as f32; self.width(band)]).collect()
    }

    /// Gives each bin its band's value, and `above` to those past the last band.
    pub fn spread(&self, values: &[f32], above: f32, bins: &mut [f32]) {
        bins[..self.fine].copy_from_slice(&values[..self.fine]);
        for (value, edges) in values[self.fine..].iter().zip(self.edges.windows(2)) {
            bins[edges[0]..edges[1]].fill(*value);
        }
        bins[self.bins()..].fill(above);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lower_rate_has_the_first_bands_of_a_higher_one() {
        assert_eq!([8_000, 16_000, 44_100, 96_000].map(|rate| Bands::new(64.0, rate).len()), [256, 320, 334, 336]);
        for window in [8.0, 23.2, 64.0, 512.0] {
            let all = Bands::new(window, 384_000);
            assert!((0..all.len()).all(|band| all.first_bin(band) < all.first_bin(band + 1)));
            for rate in [4_000, 9_500, 11_025, 22_050] {
                let some = Bands::new(window, rate);
                assert!((0..=some.len()).all(|band| some.first_bin(band) == all.first_bin(band)));
            }
        }
    }
}
