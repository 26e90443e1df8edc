//! The buffers on either side of the transform: samples that wait to be framed, and frames that wait to be added up.

use std::ops::Range;

use separate_simd::math;

use crate::format::LOUDEST;
use crate::framing::Framing;

/// Takes interleaved samples, and offers each channel as overlapping frames. It starts full of silence.
pub struct SlidingWindow {
    framing: Framing,
    /// For each channel, `history` samples that earlier frames have seen, then `pending` that none has.
    channels: Vec<Vec<f32>>,
    history: usize,
    pending: usize,
}

impl SlidingWindow {
    /// Holds up to `batch` new frames, and the `look_ahead` frames before them.
    pub fn new(framing: Framing, channels: usize, look_ahead: usize, batch: usize) -> Self {
        let history = framing.span().start + framing.delay(look_ahead) - framing.hop();
        let channels = vec![vec![0.0; history + batch * framing.hop()]; channels];
        Self { framing, channels, history, pending: 0 }
    }

    pub fn clear(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.fill(0.0));
        self.pending = 0;
    }

    /// Takes as many of the interleaved `samples` as there is room for, and returns the others.
    ///
    /// What is not a number or is far too loud counts as zero. So does what would only breed denormal numbers.
    pub fn push<'a>(&mut self, samples: &'a [f32]) -> &'a [f32] {
        let (width, start) = (self.channels.len(), self.history + self.pending);
        let count = (self.channels[0].len() - start).min(samples.len() / width);
        let (taken, later) = samples.split_at(count * width);
        for (index, channel) in self.channels.iter_mut().enumerate() {
            for (kept, moment) in channel[start..].iter_mut().zip(taken.chunks_exact(width)) {
                let sample = moment[index];
                *kept = if (1e-15..=LOUDEST).contains(&sample.abs()) { sample } else { 0.0 };
            }
        }
        self.pending += count;
        later
    }

    /// The samples of each channel that it holds, from the span of frame 0 on.
    pub fn len(&self) -> usize {
        self.history + self.pending - self.framing.span().start
    }

    /// The new frames that are complete.
    pub fn ready(&self) -> usize {
        self.pending / self.framing.hop()
    }

    /// A frame of each channel. Frame 0 is the oldest, and the first new one is number `look_ahead`.
    pub fn frame(&self, frame: usize) -> impl Iterator<Item = &[f32]> {
        let start = frame * self.framing.hop();
        self.channels.iter().map(move |channel| &channel[start..start + self.framing.window()])
    }

    /// Appends some samples to `out`, interleaved. They count from the span of frame 0.
    pub fn interleave(&self, samples: Range<usize>, out: &mut Vec<f32>) {
        let start = self.framing.span().start;
        interleave(&self.channels, start + samples.start..start + samples.end, out);
    }

    /// Drops the oldest `frames` hops, for as many frames that were ready.
    pub fn advance(&mut self, frames: usize) {
        let (dropped, held) = (frames * self.framing.hop(), self.history + self.pending);
        self.channels.iter_mut().for_each(|channel| channel.copy_within(dropped..held, 0));
        self.pending -= dropped;
    }
}

/// Adds up the overlapping frames of one track.
#[derive(Clone)]
pub struct OverlapAdd {
    framing: Framing,
    channels: Vec<Vec<f32>>,
}

impl OverlapAdd {
    /// Takes up to `batch` frames between two calls of [`Self::advance`].
    pub fn new(framing: Framing, channels: usize, batch: usize) -> Self {
        Self { framing, channels: vec![vec![0.0; batch * framing.hop() + framing.overlap()]; channels] }
    }

    pub fn clear(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.fill(0.0));
    }

    pub fn add(&mut self, frame: usize, channel: usize, window: &[f32]) {
        math::add_scaled(&mut self.channels[channel][frame * self.framing.hop()..], 1.0, window);
    }

    /// Appends some samples to `out`, interleaved. A hop is complete for each frame that has been added.
    pub fn interleave(&self, samples: Range<usize>, out: &mut Vec<f32>) {
        interleave(&self.channels, samples, out);
    }

    /// Drops the hops that `frames` frames completed.
    pub fn advance(&mut self, frames: usize) {
        let (dropped, overlap) = (frames * self.framing.hop(), self.framing.overlap());
        for channel in &mut self.channels {
            channel.copy_within(dropped..dropped + overlap, 0);
            channel[overlap..dropped + overlap].fill(0.0);
        }
    }
}

fn interleave(channels: &[Vec<f32>], samples: Range<usize>, out: &mut Vec<f32>) {
    let start = out.len();
    out.resize(start + samples.len() * channels.len(), 0.0);
    for (index, channel) in channels.iter().enumerate() {
        for (moment, sample) in out[start..].chunks_exact_mut(channels.len()).zip(&channel[samples.clone()]) {
            moment[index] = *sample;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::stft::{Analyser, Synthesiser};
    use super::*;

    #[test]
    fn frames_add_up_to_the_signal_at_any_rate_and_delay() {
        let delays = [None, Some(5.0), Some(10.0), Some(42.5), Some(50.0), Some(63.99)];
        let rates = [4_000, 11_025, 16_000, 22_050, 44_100, 47_999];
        for (rate, delay_ms) in rates.into_iter().flat_map(|rate| delays.map(|delay_ms| (rate, delay_ms))) {
            let framing = Framing::new(64.0, rate);
            assert!((framing.hop_seconds() / 0.016 - 1.0).abs() < 0.003, "{rate}");
            let framing = framing.with_delay(delay_ms);
            let mut random = separate_math::random::seeded(rate.into(), 0);
            let signal: Vec<f32> = (0..2 * 9 * framing.hop()).map(|_| random.random_range(-1.0..1.0)).collect();
            let (mut input, mut sum) = (SlidingWindow::new(framing, 2, 0, 3), OverlapAdd::new(framing, 2, 3));
            let (mut analyser, mut synthesiser) = (Analyser::for_masking(framing), Synthesiser::new(framing));
            let (mut window, mut out, mut rest) = (vec![0.0; framing.span().len()], Vec::new(), &signal[..]);
            while !rest.is_empty() {
                rest = input.push(rest);
                for frame in 0..3 {
                    for (channel, samples) in input.frame(frame).enumerate() {
                        synthesiser.synthesise(analyser.analyse(samples), &mut window);
                        sum.add(frame, channel, &window);
                    }
                }
                sum.interleave(0..3 * framing.hop(), &mut out);
                input.advance(3);
                sum.advance(3);
            }
            let late = &out[2 * (framing.delay(0) - framing.hop())..];
            assert!(!late.is_empty() && late.iter().zip(&signal).all(|(a, b)| (a - b).abs() < 1e-5), "{rate}");
        }
    }
}
