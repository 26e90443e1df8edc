//! The last stage: from masks to samples.
//!
//! The last stem is not synthesised. It is the input less the others, so the stems always add up.

use std::ops::Range;

use ndarray::{Array2, s};
use num_complex::Complex32;
use separate_audio::{Analyser, OverlapAdd, Synthesiser};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::linalg::tiles::{Tiles, Workers};
use separate_simd::math;

use super::analysis::Analysis;
use super::layout::Layout;
use super::masking::Masking;
use super::stems::Stems;
use crate::refiner::Neighbours;

/// Frames in one job. A frame is much work here, and with many stems or channels a batch has few.
const JOB_FRAMES: usize = 8;

pub(super) struct Synthesis {
    /// A row for each frame: a span for each channel of each stem but the last.
    windows: Array2<f32>,
    /// One for each stem but the last.
    sums: Vec<OverlapAdd>,
    /// Where each stem, in the order of the masks, is among the tracks.
    places: Vec<usize>,
    workers: Workers<Scratch>,
}

#[derive(Clone)]
struct Scratch {
    analyser: Analyser,
    synthesiser: Synthesiser,
    /// A mask on each bin.
    mask: Vec<f32>,
    /// The bins that the refiner's filter reads, and its terms.
    low_bins: Vec<Complex32>,
    terms: Vec<Complex32>,
    stem: Vec<Complex32>,
}

impl Synthesis {
    pub(super) fn new(layout: &Layout, places: Vec<usize>) -> Self {
        let (capacity, framing) = (layout.capacity(), layout.framing);
        let scratch = Scratch {
            analyser: Analyser::for_masking(framing),
            synthesiser: Synthesiser::new(framing),
            mask: vec![0.0; layout.bins()],
            low_bins: vec![Complex32::ZERO; layout.filter.bins_read()],
            terms: vec![Complex32::ZERO; layout.filter.terms()],
            stem: vec![Complex32::ZERO; framing.bins()],
        };
        Self {
            windows: Array2::zeros((capacity.frames, layout.synthesised())),
            sums: vec![OverlapAdd::new(framing, layout.channels, capacity.frames); layout.stems - 1],
            places,
            workers: Workers::new(capacity.threads, || scratch.clone()),
        }
    }

    pub(super) fn run(&mut self, layout: &Layout, analysis: &Analysis, masking: &Masking, frames: usize) {
        if self.sums.is_empty() {
            return;
        }
        let tiles = Tiles::of_height(JOB_FRAMES, self.windows.slice_mut(s![..frames, ..]));
        self.workers.run(tiles, |scratch, mut tile| {
            for (index, frame) in tile.frames.enumerate() {
                scratch.synthesise(layout, analysis, masking, frame, row_mut(tile.rows.view_mut(), index));
            }
        });
        for frame in 0..frames {
            for (lane, window) in row(self.windows.view(), frame).chunks_exact(layout.framing.span().len()).enumerate()
            {
                self.sums[lane / layout.channels].add(frame, lane % layout.channels, window);
            }
        }
    }

    /// Appends some of the samples that the batch completed to `stems`.
    pub(super) fn emit(&self, analysis: &Analysis, samples: Range<usize>, stems: &mut Stems) {
        let (start, last) = (stems.mixture.len(), self.places[self.sums.len()]);
        analysis.input.interleave(samples.clone(), &mut stems.mixture);
        let mut remainder = std::mem::take(&mut stems.tracks[last]);
        remainder.extend_from_slice(&stems.mixture[start..]);
        for (sum, place) in self.sums.iter().zip(&self.places) {
            let track = &mut stems.tracks[*place];
            sum.interleave(samples.clone(), track);
            math::add_scaled(&mut remainder[start..], -1.0, &track[start..]);
        }
        stems.tracks[last] = remainder;
    }

    pub(super) fn advance(&mut self, frames: usize) {
        self.sums.iter_mut().for_each(|sum| sum.advance(frames));
    }

    pub(super) fn clear(&mut self) {
        self.sums.iter_mut().for_each(OverlapAdd::clear);
    }
}

impl Scratch {
    /// Writes the `windows` of one delayed frame.
    fn synthesise(
        &mut self,
        layout: &Layout,
        analysis: &Analysis,
        masking: &Masking,
        frame: usize,
        windows: &mut [f32],
    ) {
        let (bands, span) = (&layout.bands, layout.framing.span().len());
        let filter = layout.filter;
        // Above the models' band a mask continues as its mean over the top octave, weighted by power.
        let top = bands.top_octave();
        let high = &row(analysis.amplitudes.delayed(), frame)[top..];
        let power = math::dot(high, high);
        for (channel, samples) in analysis.input.frame(frame).enumerate() {
            let ([masks, coefficients], spectrum) =
                (masking.of(layout, frame, channel), self.analyser.analyse(samples));
            // A lopsided frame is masked through another window than it was measured through.
            self.low_bins.iter_mut().zip(spectrum).for_each(|(out, bin)| *out = *bin);
            let neighbours = Neighbours { present: &self.low_bins, ..analysis.neighbours(filter, frame, channel) };
            filter.write_terms(neighbours, &mut self.terms);
            let outs = windows.chunks_exact_mut(span).skip(channel).step_by(layout.channels);
            for (source, (mask, out)) in masks.chunks_exact(bands.len()).zip(outs).enumerate() {
                let kept = math::sum_pairs(&mask[top..], high, |mask, amplitude| mask * amplitude * amplitude);
                let above = if power > 0.0 { kept / power } else { mask[bands.len() - 1] };
                bands.spread(mask, above, &mut self.mask);
                for ((out, bin), mask) in self.stem.iter_mut().zip(spectrum).zip(&self.mask) {
                    *out = bin * mask;
                }
                filter.add(&coefficients[source * filter.terms()..], &self.terms, &mut self.stem);
                self.synthesiser.synthesise(&self.stem, out);
            }
        }
    }
}
