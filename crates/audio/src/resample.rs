//! Changing the rate of a clip.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use separate_base::{Error, Result};

/// Mono `samples` at another rate.
pub fn resample(samples: Vec<f32>, from: u32, to: u32) -> Result<Vec<f32>> {
    if from == to || samples.is_empty() {
        return Ok(samples);
    }
    let convert = || -> std::result::Result<Vec<f32>, Box<dyn std::error::Error>> {
        // The delay is a whole number of samples only if a block is an even number of the two rates' common periods.
        let period = (1..=from as usize).find(|n| (*n as u64 * u64::from(to)).is_multiple_of(from.into())).unwrap_or(1);
        let (block, window) = (2048_usize.next_multiple_of(2 * period), WindowFunction::BlackmanHarris2);
        let mut resampler = Fft::new_custom(from as usize, to as usize, block, 1, 1, window, FixedSync::Both)?;
        let input = InterleavedSlice::new(&samples, 1, samples.len())?;
        Ok(resampler.process_all(&input, samples.len(), None)?.take_data())
    };
    let mut converted = convert().map_err(|error| Error::invalid(format!("cannot resample: {error}")))?;
    converted.resize((samples.len() as u64 * u64::from(to)).div_ceil(from.into()) as usize, 0.0);
    Ok(converted)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tone_keeps_its_phase_and_length() {
        let tone = |rate: u32| -> Vec<f32> {
            (0..rate).map(|n| (f64::from(n) * 6000.0 / f64::from(rate)).sin() as f32).collect()
        };
        for (from, to) in [(44_100, 16_000), (16_000, 44_100), (96_000, 48_000), (8_000, 11_025)] {
            let (got, wanted) = (super::resample(tone(from), from, to).unwrap(), tone(to));
            assert_eq!(got.len(), wanted.len());
            assert!((1000..got.len() - 1000).all(|n| (got[n] - wanted[n]).abs() < 1e-4), "{from} to {to}");
        }
    }
}
