//! From the sound's rate and channels to the device's.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler, SincInterpolationParameters, WindowFunction};
use separate_audio::Format;
use separate_base::{Error, ErrorKind, Result};

/// Frames resampled at a time.
const CHUNK: usize = 32;
const TAPS: usize = 128;

pub(super) struct Converter {
    from: Format,
    to: Format,
    resampler: Option<Async<f32>>,
    /// At the device's channels, and not yet at its rate.
    waiting: Vec<f32>,
    converted: Vec<f32>,
}

impl Converter {
    pub(super) fn new(from: Format, to: Format) -> Result<Self> {
        let (ratio, sinc) = (
            f64::from(to.rate) / f64::from(from.rate),
            SincInterpolationParameters::new(TAPS, WindowFunction::BlackmanHarris2),
        );
        let resampler =
            (from.rate != to.rate).then(|| Async::new_sinc(ratio, 1.0, &sinc, CHUNK, to.channels, FixedAsync::Input));
        Ok(Self {
            from,
            to,
            resampler: resampler.transpose().map_err(failure)?,
            waiting: Vec::new(),
            converted: Vec::new(),
        })
    }

    /// The frames of input that it can hold back.
    pub(super) fn delay(&self) -> usize {
        if self.resampler.is_some() { CHUNK + TAPS / 2 } else { 0 }
    }

    /// Mono goes to the first two channels. Channels that the device lacks are averaged into those it has.
    pub(super) fn convert(&mut self, samples: &[f32]) -> Result<&[f32]> {
        let (from, to) = (self.from.channels, self.to.channels);
        for frame in samples.chunks_exact(from) {
            let channel = |index: usize| {
                let sources = frame.iter().skip(if from == 1 && index == 1 { 0 } else { index }).step_by(to);
                sources.clone().sum::<f32>() / sources.len().max(1) as f32
            };
            self.waiting.extend((0..to).map(channel));
        }
        self.converted.clear();
        let Some(resampler) = &mut self.resampler else {
            std::mem::swap(&mut self.waiting, &mut self.converted);
            return Ok(&self.converted);
        };
        for chunk in self.waiting.chunks_exact(CHUNK * to) {
            let (at, room) = (self.converted.len(), resampler.output_frames_max());
            self.converted.resize(at + room * to, 0.0);
            let input = InterleavedSlice::new(chunk, to, CHUNK).map_err(failure)?;
            let mut output = InterleavedSlice::new_mut(&mut self.converted[at..], to, room).map_err(failure)?;
            let (_, written) = resampler.process_into_buffer(&input, &mut output, None).map_err(failure)?;
            self.converted.truncate(at + written * to);
        }
        self.waiting.drain(..self.waiting.len() - self.waiting.len() % (CHUNK * to));
        Ok(&self.converted)
    }
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::SoundDevice, format_args!("cannot resample for the device: {error}"))
}
