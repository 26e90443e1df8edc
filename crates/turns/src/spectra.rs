//! The frames that turns are found in: 50 a second, of the channels' mean, up to 7.6 kHz.

use std::ops::Range;

use ndarray::Array2;
use num_complex::Complex32;
use rayon::prelude::*;
use separate_audio::{Analyser, Format, Framing, Mixdown, Reader};
use separate_base::{Result, Span};

/// Frames in a second. At rates such as 11,025 Hz it is a little off, and [`Grid`] knows the exact time.
pub(super) const FRAME_RATE: f64 = 50.0;
/// From one bin to the next, at every sample rate.
pub(super) const BIN_HZ: f32 = 1000.0 / WINDOW_MS;

const WINDOW_MS: f32 = 40.0;
const HOPS_IN_STEP: usize = 2;
const TOP_HZ: f32 = 7600.0;
/// Below this there is more hum and rumble than speech.
const RUMBLE_HZ: f32 = 100.0;

/// The frames in about so many seconds.
pub(super) const fn frames(seconds: f64) -> usize {
    (seconds * FRAME_RATE + 0.5) as usize
}

/// Where each frame lies in a recording. Frame `n` stands for the `n`th step of its samples.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    format: Format,
    framing: Framing,
}

impl Grid {
    pub fn new(format: Format) -> Self {
        Self { format, framing: Framing::new(WINDOW_MS, format.rate) }
    }

    /// The framing of the same frames at another rate.
    pub fn framing_at(rate: u32) -> Framing {
        Framing::new(WINDOW_MS, rate)
    }

    /// The bins that are kept of each frame.
    pub fn bins(self) -> usize {
        ((TOP_HZ / BIN_HZ) as usize).min(self.framing.bins() - 1)
    }

    /// The frames that cover some samples.
    pub fn frames_in(self, samples: u64) -> usize {
        samples.div_ceil(self.step() as u64) as usize
    }

    /// The time at which a frame's step starts.
    pub fn seconds(self, frame: usize) -> f64 {
        self.format.seconds(frame as u64 * self.step() as u64)
    }

    /// The frame whose step holds a time.
    pub fn frame_at(self, seconds: f64) -> usize {
        (self.format.frame_at(seconds) / self.step() as u64) as usize
    }

    /// The frames whose middles lie in a span.
    pub fn frames_of(self, span: Span) -> Range<usize> {
        let half = self.seconds(1) / 2.0;
        self.frame_at(span.start + half)..self.frame_at(span.end + half)
    }

    /// The time that some frames stand for.
    pub fn span(self, frames: &Range<usize>) -> Span {
        Span { start: self.seconds(frames.start), end: self.seconds(frames.end) }
    }

    /// The samples that a frame is measured on.
    pub fn window(self) -> usize {
        self.framing.window()
    }

    /// The samples from one frame to the next.
    pub fn step(self) -> usize {
        self.framing.hops(HOPS_IN_STEP)
    }
}

/// Reads the spectra of a recording's frames. Asked for in order, they cost no seek even where they overlap.
pub(super) struct SpectrumReader {
    reader: Reader,
    mixdown: Mixdown,
    grid: Grid,
    analyser: Analyser,
    /// The mono samples that were read last, and the place of the first. Before the start there is silence.
    samples: Vec<f32>,
    first: i64,
}

impl SpectrumReader {
    pub fn new(recording: &Reader) -> Result<Self> {
        let grid = Grid::new(recording.format());
        Ok(Self {
            reader: recording.reopen(),
            mixdown: recording.mixdown()?,
            grid,
            analyser: Analyser::new(grid.framing),
            samples: vec![],
            first: 0,
        })
    }

    /// A row for each frame. Past the end of the recording they are silent.
    pub fn read(&mut self, frames: Range<usize>) -> Result<Array2<Complex32>> {
        let (step, window, bins) = (self.grid.step(), self.grid.framing.window(), self.grid.bins());
        let start = (frames.start * step) as i64 - (window - step) as i64 / 2;
        self.load(start, frames.len() * step + window - step)?;

        let mut spectra = Array2::default((frames.len(), bins));
        let rows: Vec<_> = spectra.rows_mut().into_iter().collect();
        let rows = rows.into_par_iter().enumerate().with_min_len(128);
        rows.for_each_with(self.analyser.clone(), |analyser, (frame, mut row)| {
            row.assign(&ndarray::aview1(&analyser.analyse(&self.samples[frame * step..])[..bins]));
        });
        Ok(spectra)
    }

    /// The samples under the frames that were read last. The first frame's window starts with them.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Makes `samples` hold `length` samples from `start` on.
    fn load(&mut self, start: i64, length: usize) -> Result<()> {
        let held = self.first..self.first + self.samples.len() as i64;
        if held.contains(&start) {
            self.samples.drain(..(start - held.start) as usize);
        } else {
            self.reader.seek(start.max(0) as u64);
            self.samples = vec![0.0; (-start).max(0) as usize];
        }
        self.first = start;

        // A second at a time, so that many channels at a high rate take little memory.
        let (Format { rate, channels, .. }, mut block) = (self.grid.format, Vec::new());
        while self.samples.len() < length {
            let wanted = (length - self.samples.len()).min(rate as usize);
            self.reader.read(wanted, &mut block)?;
            block.resize(wanted * channels, 0.0);
            self.samples.extend(self.mixdown.mono(&block));
        }
        Ok(())
    }
}

/// The rows of what a [`SpectrumReader`] has read.
pub(super) fn each(spectra: &Array2<Complex32>) -> impl Iterator<Item = &[Complex32]> {
    spectra.rows().into_iter().filter_map(|row| row.to_slice())
}

/// The power of a frame, without the rumble.
pub(super) fn power(spectrum: &[Complex32]) -> f32 {
    let parts: &[f32] = bytemuck::cast_slice(&spectrum[(RUMBLE_HZ / BIN_HZ) as usize..]);
    separate_simd::math::dot(parts, parts)
}

pub(super) fn decibels(power: f32) -> f32 {
    10.0 * (power + 1e-36).log10()
}
