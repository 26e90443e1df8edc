//! From the microphones' samples to those of their tracks, half a minute at a time.

use std::f32::consts::PI;
use std::ops::Range;

use num_complex::Complex32;
use rayon::prelude::*;
use separate_audio::{Framing, forward_transform, inverse_transform};
use separate_base::{Progress, Result, around, memory, pieces, quantile};
use separate_simd::vectorized;

use crate::band::{BINS, Band};
use crate::bleed::Bleed;
use crate::mask::mask;
use crate::microphone::Microphone;
use crate::unmix::{Cancelled, Canceller, unmix};

/// The most frames in a stretch, and those on each side of it that the filters also see.
const STRETCH: usize = 1000;
const MARGIN: usize = 32;
const WINDOW_MS: f32 = 128.0;
/// Up to this frequency a path has half a second of taps. Above it, echoes die sooner and matter less.
const SPEECH_HZ: f32 = 4000.0;
const TAPS: usize = 18;
const HIGH_TAPS: usize = 8;
/// The rounds through a stretch. The filters know nothing in the first, and take longer over it.
const ROUNDS: usize = 3;
const FIRST_ROUNDS: usize = 5;

/// Hands `take` the interleaved tracks, stretch by stretch, for so many `samples`.
pub(super) fn clean(
    microphones: &mut [Microphone],
    mut cleaner: Cleaner<'_>,
    samples: usize,
    progress: Progress<'_>,
    mut take: impl FnMut(Vec<f32>) -> Result<()>,
) -> Result<()> {
    let Cleaner { bleeds, rate, .. } = cleaner;
    let (hop, count) = (cleaner.framing.hop(), microphones.len());
    let hops = samples.div_ceil(hop);
    for stretch in pieces(0..hops, hops.div_ceil(hops.div_ceil(STRETCH))) {
        progress.report("taking out the bleed", stretch.start as u64, hops as u64)?;
        let first = (stretch.start as i64 - MARGIN as i64) * hop as i64;
        let read = |microphone: &mut Microphone| microphone.read(rate, first, (stretch.len() + 2 * MARGIN) * hop);
        let mut tracks: Vec<Vec<f32>> = microphones.par_iter_mut().map(read).collect::<Result<_>>()?;
        if bleeds.iter().any(|bleeds| !bleeds.is_empty()) {
            cleaner.clean(&mut tracks, if stretch.start == 0 { FIRST_ROUNDS } else { ROUNDS });
        }
        let mut interleaved = vec![0.0; (samples.min(stretch.end * hop) - stretch.start * hop) * count];
        for (index, track) in tracks.iter().enumerate() {
            interleaved[index..]
                .iter_mut()
                .step_by(count)
                .zip(&track[MARGIN * hop..])
                .for_each(|(to, from)| *to = *from);
        }
        take(interleaved)?;
    }
    Ok(())
}

pub(super) struct Cleaner<'a> {
    /// Who is heard in each microphone.
    bleeds: &'a [Vec<Bleed>],
    rate: u32,
    strength: f32,
    framing: Framing,
    /// It leaks less from bin to bin than the separator's window, as a filter for each bin needs.
    hann: Vec<f32>,
    speech_bands: usize,
    /// For each band, that of each microphone.
    cancellers: Vec<Vec<Canceller>>,
}

impl<'a> Cleaner<'a> {
    pub fn new(bleeds: &'a [Vec<Bleed>], rate: u32, strength: f32) -> Result<Self> {
        let framing = Framing::new(WINDOW_MS, rate);
        let bytes = 24.0 * (bleeds.len() * framing.bins() * (STRETCH + 2 * MARGIN)) as f64;
        memory::room_for(bytes, || format!("cleaning {} microphones at {rate} Hz", bleeds.len()))?;
        let speech_bands = (SPEECH_HZ * WINDOW_MS / 1000.0) as usize / BINS;
        let cancellers = |band: usize| {
            let taps = if band < speech_bands { TAPS } else { HIGH_TAPS };
            bleeds.iter().map(|bleeds| Canceller::new(bleeds, taps)).collect()
        };
        let hann = (0..framing.window()).map(|index| (PI * index as f32 / framing.window() as f32).sin().powi(2));
        let cancellers = (0..framing.bins().div_ceil(BINS)).map(cancellers).collect();
        Ok(Self { bleeds, rate, strength, framing, hann: hann.collect(), speech_bands, cancellers })
    }

    fn clean(&mut self, tracks: &mut [Vec<f32>], rounds: usize) {
        let mut heard: Vec<Vec<Vec<Band>>> = tracks.par_iter().map(|track| self.analyse(track)).collect();
        let (bleeds, leaders) = (self.bleeds, &self.leaders(&heard));
        let by_band = transposed(&mut heard).into_par_iter().zip(&mut self.cancellers).with_max_len(1);
        let cancel = |(heard, cancellers): (Vec<Vec<Band>>, &mut Vec<Canceller>)| {
            vectorized(
                #[inline(always)]
                || unmix(cancellers, bleeds, &heard, leaders, rounds),
            )
        };
        let mut cancelled: Vec<Vec<Cancelled>> = by_band.map(cancel).collect();
        let by_microphone = transposed(&mut cancelled).into_par_iter().zip(tracks).zip(bleeds);
        by_microphone.filter(|(_, bleeds)| !bleeds.is_empty()).for_each(|((mut bands, track), _)| {
            vectorized(
                #[inline(always)]
                || mask(&mut bands, self.speech_bands, self.strength),
            );
            self.synthesise(&bands, track);
        });
    }

    /// For each microphone and frame, whether its person talks, and more loudly than all whom it hears.
    fn leaders(&self, heard: &[Vec<Vec<Band>>]) -> Vec<Vec<bool>> {
        let length = heard[0][0].len();
        let levels = |bands: &Vec<Vec<Band>>| -> Vec<f32> {
            let speech = &bands[1..self.speech_bands.min(bands.len())];
            let power = |frame: usize| speech.iter().map(|band| band[frame].power().sum()).sum();
            let powers: Vec<f32> = (0..length).map(power).collect();
            (0..length).map(|frame| powers[around(frame, 3, length)].iter().sum()).collect()
        };
        let levels: Vec<Vec<f32>> = heard.iter().map(levels).collect();
        let leads = |(own, bleeds): (&Vec<f32>, &Vec<Bleed>)| {
            let floor = quantile(&mut own.clone(), 0.05).unwrap_or(0.0);
            let is_loudest =
                |frame: usize| bleeds.iter().all(|bleed| own[frame] > bleed.parity * levels[bleed.from][frame]);
            (0..length).map(|frame| own[frame] > 10.0 * floor && is_loudest(frame)).collect()
        };
        levels.iter().zip(self.bleeds).map(leads).collect()
    }

    fn frames(&self, samples: usize) -> impl Iterator<Item = Range<usize>> {
        let (window, hop) = (self.framing.window(), self.framing.hop());
        (0..self.framing.frames_in(samples, hop)).map(move |frame| frame * hop..frame * hop + window)
    }

    /// The frames of each band.
    fn analyse(&self, track: &[f32]) -> Vec<Vec<Band>> {
        let transform = forward_transform(self.framing.window());
        let (mut window, mut spectrum, mut scratch) =
            (transform.make_input_vec(), transform.make_output_vec(), transform.make_scratch_vec());
        let mut bands = vec![vec![Band::default(); self.frames(track.len()).count()]; self.cancellers.len()];
        for (frame, samples) in self.frames(track.len()).enumerate() {
            for ((weighted, sample), weight) in window.iter_mut().zip(&track[samples]).zip(&self.hann) {
                *weighted = sample * weight;
            }
            // It fails only on buffers of another size.
            let _ = transform.process_with_scratch(&mut window, &mut spectrum, &mut scratch);
            for (band, bins) in bands.iter_mut().zip(spectrum.chunks(BINS)) {
                let Band { re, im } = &mut band[frame];
                for ((re, im), bin) in re.0.iter_mut().zip(&mut im.0).zip(bins) {
                    (*re, *im) = (bin.re, bin.im);
                }
            }
        }
        bands
    }

    fn synthesise(&self, bands: &[Cancelled], track: &mut [f32]) {
        let transform = inverse_transform(self.framing.window());
        let (mut spectrum, mut window, mut scratch) =
            (transform.make_input_vec(), transform.make_output_vec(), transform.make_scratch_vec());
        let overlap = self.hann.iter().step_by(self.framing.hop()).map(|weight| weight * weight).sum::<f32>();
        let scale = 1.0 / (overlap * window.len() as f32);
        track.fill(0.0);
        for (frame, samples) in self.frames(track.len()).enumerate() {
            for (band, bins) in bands.iter().zip(spectrum.chunks_mut(BINS)) {
                let Band { re, im } = &band.frames[frame];
                for ((re, im), bin) in re.0.iter().zip(im.0).zip(bins) {
                    *bin = Complex32::new(*re, im);
                }
            }
            // It would only complain of an imaginary part in the first or last bin, which it takes for zero.
            let _ = transform.process_with_scratch(&mut spectrum, &mut window, &mut scratch);
            for ((sum, sample), weight) in track[samples].iter_mut().zip(&window).zip(&self.hann) {
                *sum += scale * sample * weight;
            }
        }
    }
}

/// Takes the columns out of some `rows`.
fn transposed<T: Default>(rows: &mut [Vec<T>]) -> Vec<Vec<T>> {
    (0..rows[0].len()).map(|column| rows.iter_mut().map(|row| std::mem::take(&mut row[column])).collect()).collect()
}
