//! The outline of a recording's waveform, in a byte for each hundredth of a second.

use separate_audio::Reader;
use separate_base::Result;

pub const PEAKS_PER_SECOND: usize = 100;

/// Hands `take` the peaks of each second in turn, until it returns false.
///
/// A peak is 240 at full scale, and falls by one for each half of a decibel.
pub(super) fn measure(mut recording: Reader, mut take: impl FnMut(&[u8]) -> bool) -> Result<()> {
    let (rate, channels) = (recording.format().rate as usize, recording.format().channels);
    let (mut samples, mut peaks) = (Vec::new(), Vec::new());
    while recording.read(rate, &mut samples)? > 0 {
        let start = |peak: usize| (peak * rate / PEAKS_PER_SECOND * channels).min(samples.len());
        peaks.clear();
        for peak in (0..PEAKS_PER_SECOND).take_while(|peak| start(*peak) < samples.len()) {
            let highest = samples[start(peak)..start(peak + 1)].iter().fold(0.0, |most, sample| sample.abs().max(most));
            peaks.push((240.5 + 40.0 * highest.log10()) as u8);
        }
        if !take(&peaks) {
            break;
        }
    }
    Ok(())
}
