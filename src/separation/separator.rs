//! The one separator: samples in, stems out, block by block.

use ndarray::{Array2, Axis, s};

use super::crew::{Capacity, Crew, TILE, tiles};
use super::guide::Guide;
use super::masker::{Masker, Misfit};
use super::rows::{row, row_mut};
use super::stack::{self, Stack};
use super::{Refiner, Settings, level};
use crate::Result;
use crate::audio::{Format, LOUDEST, Stft, hop_size};
use crate::error::ensure;
use crate::linalg::math;
use crate::model::{Model, check_distinct};

/// The name of the stem that [`Settings::rest`] adds.
pub(crate) const REST: &str = "rest";
/// The samples of synthesised windows that a batch may hold.
const BATCH_SAMPLES: usize = 1 << 21;
/// Frames for the refiner's view and the Wiener gain's memory to settle after a seek, beyond the level's memory.
const SETTLING_FRAMES: usize = 256;

/// A block of output. The tracks are interleaved like the input, and add up to `mixture`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stems {
    /// One track for each of [`Separator::names`].
    pub tracks: Vec<Vec<f32>>,
    /// The input at the same time.
    pub mixture: Vec<f32>,
    /// One for each hop that starts in this block.
    pub(crate) misfits: Vec<Misfit>,
}

impl Stems {
    pub(super) fn clear(&mut self, tracks: usize) {
        self.tracks.resize_with(tracks, Vec::new);
        self.tracks.iter_mut().for_each(Vec::clear);
        self.mixture.clear();
        self.misfits.clear();
    }

    pub(crate) fn truncate(&mut self, samples: usize) {
        self.tracks.iter_mut().chain([&mut self.mixture]).for_each(|track| track.truncate(samples));
    }
}

/// Splits a stream into stems. Its output does not depend on the size of the blocks or the number of threads.
pub struct Separator {
    format: Format,
    hop: usize,
    names: Vec<String>,
    /// Where each stem, in the order of the masks, is in `names`.
    places: Vec<usize>,
    masker: Masker,
    /// A row for each channel: the samples that are still needed, then `pending` that are not yet in any frame.
    input: Array2<f32>,
    pending: usize,
    /// A row for each frame: a window for each channel of each stem but the last, which is what the others leave.
    windows: Array2<f32>,
    /// The overlapped sum of those windows, a row for each.
    sums: Array2<f32>,
    /// The place in the stream of the first sample of `input`. It starts below zero.
    origin: i64,
    /// Output before this place is dropped.
    wanted: i64,
    /// Frames that a seek must run through first.
    lead_in: usize,
    crew: Crew<Scratch>,
}

struct Scratch {
    stft: Stft,
    bins: Vec<f32>,
}

impl Separator {
    /// A separator for sound of `format`. A refiner must be one for exactly these models, in any order.
    pub fn new(models: &[Model], refiner: Option<&Refiner>, format: Format, settings: &Settings) -> Result<Self> {
        settings.check()?;
        let ordered = stack::in_order(models)?;
        ensure!(models.len() > 1 || settings.rest, "one source has nothing to be told from; add another, or --rest");
        ensure!(refiner.is_none_or(|refiner| refiner.is_for(&ordered)), "the refiner was trained for other models");
        let rest = settings.rest.then_some(REST);
        let stems: Vec<String> = ordered.iter().map(|model| model.name()).chain(rest).map(str::to_owned).collect();
        let names: Vec<String> = models.iter().map(Model::name).chain(rest).map(str::to_owned).collect();
        check_distinct(names.iter().map(String::as_str))?;
        let guide = settings.guide.as_ref().map(|labels| Guide::new(labels, &stems)).transpose()?.unwrap_or_default();

        // A refiner sees all its bands, and finds those above the input's empty.
        let stack = Stack::new(&ordered, if refiner.is_some() { u32::MAX } else { format.rate });
        let window_ms = ordered[0].info.training.window_ms;
        let (hop, lanes) = (hop_size(window_ms, format.rate), (names.len() - 1) * format.channels);
        let threads = if settings.real_time { 1 } else { rayon::current_num_threads().min(16) };
        let frames = (BATCH_SAMPLES / (4 * hop * lanes)).clamp(1, if threads == 1 { TILE } else { 8 * TILE * threads });
        let frames = if frames > TILE { frames / TILE * TILE } else { frames };
        let bins = stack.bands.bins().max(2 * hop + 1);
        let masker = Masker::new(&ordered, stack, refiner, guide, settings, Capacity { frames, threads });
        let stft = Stft::new(4 * hop);
        let mut separator = Self {
            format,
            hop,
            places: stems.iter().filter_map(|stem| names.iter().position(|name| name == stem)).collect(),
            names,
            input: Array2::zeros((format.channels, (masker.delay + 3 + frames) * hop)),
            pending: 0,
            windows: Array2::zeros((frames, lanes * 4 * hop)),
            sums: Array2::zeros((lanes, (frames + 3) * hop)),
            origin: 0,
            wanted: 0,
            lead_in: level::memory(window_ms) + SETTLING_FRAMES,
            crew: Crew::new(threads, || Scratch { stft: stft.clone(), bins: vec![0.0; bins] }),
            masker,
        };
        separator.seek(0);
        Ok(separator)
    }

    /// The stems' names: the models' in the order given, then `rest` if there is one.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The format that it was made for.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The most frames by which the output lags the input: one window, and the refiner's look-ahead.
    pub fn delay(&self) -> usize {
        self.history() + self.hop
    }

    /// Forgets the stream, and makes the output start at `frame`. Returns the earlier frame to feed the input from.
    ///
    /// With that lead-in, the stems are those of a run from the start.
    pub fn seek(&mut self, frame: u64) -> u64 {
        let frame = frame.min(1 << 60);
        let start = (frame / self.hop as u64).saturating_sub(self.lead_in as u64) * self.hop as u64;
        (self.origin, self.wanted, self.pending) = (start as i64 - self.history() as i64, frame as i64, 0);
        self.input.fill(0.0);
        self.sums.fill(0.0);
        self.masker.clear();
        start
    }

    /// Takes whole frames of interleaved samples, and replaces `stems` with the output that they complete.
    ///
    /// A sample that is not a number, or is beyond ±10¹², counts as zero.
    pub fn push(&mut self, samples: &[f32], stems: &mut Stems) -> Result<()> {
        let channels = self.format.channels;
        ensure!(samples.len().is_multiple_of(channels), "{} samples are not whole frames of {channels}", samples.len());
        stems.clear(self.names.len());
        self.feed(samples, stems);
        Ok(())
    }

    /// Ends the stream, and replaces `stems` with the last of the output. The separator is then as new.
    pub fn finish(&mut self, stems: &mut Stems) {
        let end = self.origin + (self.history() + self.pending) as i64;
        let missing = (end - self.origin.max(self.wanted)).max(0) as usize;
        stems.clear(self.names.len());
        self.feed(&vec![0.0; self.delay() * self.format.channels], stems);
        stems.truncate(missing * self.format.channels);
        stems.misfits.truncate(missing.div_ceil(self.hop));
        self.seek(0);
    }

    /// The stems of a whole recording that is in memory.
    pub fn split(&mut self, samples: &[f32]) -> Result<Vec<Vec<f32>>> {
        let (mut stems, mut end) = (Stems::default(), Stems::default());
        self.seek(0);
        self.push(samples, &mut stems)?;
        self.finish(&mut end);
        stems.tracks.iter_mut().zip(end.tracks).for_each(|(track, end)| track.extend(end));
        Ok(stems.tracks)
    }

    pub(crate) fn hop(&self) -> usize {
        self.hop
    }

    /// The frames of input that keep every thread busy.
    pub(crate) fn block(&self) -> usize {
        self.windows.nrows() * self.hop
    }

    fn history(&self) -> usize {
        (self.masker.delay + 3) * self.hop
    }

    fn feed(&mut self, mut samples: &[f32], stems: &mut Stems) {
        let channels = self.format.channels;
        while !samples.is_empty() {
            let (at, count) =
                (self.history() + self.pending, (self.block() - self.pending).min(samples.len() / channels));
            let (taken, later) = samples.split_at(count * channels);
            for channel in 0..channels {
                let kept = row_mut(self.input.view_mut(), channel)[at..].iter_mut();
                for (kept, frame) in kept.zip(taken.chunks_exact(channels)) {
                    // What is smaller would only breed denormal numbers.
                    *kept = if (1e-15..=LOUDEST).contains(&frame[channel].abs()) { frame[channel] } else { 0.0 };
                }
            }
            (samples, self.pending) = (later, self.pending + count);
            if self.pending >= self.hop {
                self.process(self.pending / self.hop, stems);
            }
        }
    }

    fn process(&mut self, frames: usize, stems: &mut Stems) {
        let (hop, origin, rate) = (self.hop, self.origin, f64::from(self.format.rate));
        self.analyse(frames);
        self.masker.run(frames, |frame| (origin + ((frame + 2) * hop) as i64) as f64 / rate);
        self.synthesise(frames);
        self.emit(frames, stems);

        let (done, filled) = (frames * hop, self.history() + self.pending);
        for channel in 0..self.input.nrows() {
            row_mut(self.input.view_mut(), channel).copy_within(done..filled, 0);
        }
        for lane in 0..self.sums.nrows() {
            let sum = row_mut(self.sums.view_mut(), lane);
            sum.copy_within(done..done + 3 * hop, 0);
            sum[3 * hop..done + 3 * hop].fill(0.0);
        }
        self.masker.advance(frames);
        (self.origin, self.pending) = (origin + done as i64, self.pending - done);
    }

    /// One mask serves all channels, from their summed power, so that opposite polarity does not cancel.
    fn analyse(&mut self, frames: usize) {
        let Masker { amplitudes, stack, delay, .. } = &mut self.masker;
        self.crew.run(tiles(amplitudes.fresh(frames)).enumerate(), |Scratch { stft, bins }, (tile, mut out)| {
            for (index, frame) in (0..out.nrows()).zip(*delay + tile * TILE..) {
                bins.fill(0.0);
                for channel in 0..self.input.nrows() {
                    stft.add_power(&row(self.input.view(), channel)[frame * self.hop..], bins);
                }
                stack.bands.amplitudes(bins, row_mut(out.view_mut(), index));
            }
        });
    }

    fn synthesise(&mut self, frames: usize) {
        let (bands, channels, size) = (&self.masker.stack.bands, self.format.channels, 4 * self.hop);
        let (amplitudes, masks) = (self.masker.amplitudes.all(), self.masker.masks.all());
        // Above the models' band a mask continues as its mean over the top octave, weighted by power.
        let top = (0..bands.len()).take_while(|band| 2 * bands.first_bin(*band) < bands.bins()).count();
        let mut windows = self.windows.slice_mut(s![..frames, ..]);
        let jobs = windows.axis_chunks_iter_mut(Axis(0), 8).enumerate();
        self.crew.run(jobs, |Scratch { stft, bins }, (job, mut windows)| {
            for (index, frame) in (0..windows.nrows()).zip(8 * job..) {
                let (windows, high) = (row_mut(windows.view_mut(), index), &row(amplitudes, frame)[top..]);
                let power = math::dot(high, high);
                for channel in 0..channels {
                    stft.analyse(&row(self.input.view(), channel)[frame * self.hop..]);
                    let outs = windows.chunks_exact_mut(size).skip(channel).step_by(channels);
                    for (mask, out) in row(masks, frame).chunks_exact(bands.len()).zip(outs) {
                        let kept = math::sum_pairs(&mask[top..], high, |mask, amplitude| mask * amplitude * amplitude);
                        bands.spread(mask, if power > 0.0 { kept / power } else { mask[bands.len() - 1] }, bins);
                        stft.synthesise(bins, out);
                    }
                }
            }
        });
        for frame in 0..frames {
            for (lane, window) in row(self.windows.view(), frame).chunks_exact(size).enumerate() {
                math::add_scaled(&mut row_mut(self.sums.view_mut(), lane)[frame * self.hop..], 1.0, window);
            }
        }
    }

    fn emit(&self, frames: usize, stems: &mut Stems) {
        let (channels, end) = (self.format.channels, frames * self.hop);
        let start = (self.wanted - self.origin).clamp(0, end as i64) as usize;
        let append = |planar: ndarray::ArrayView2<'_, f32>, out: &mut Vec<f32>| {
            let at = out.len();
            out.resize(at + (end - start) * channels, 0.0);
            for channel in 0..channels {
                let pairs = out[at..].chunks_exact_mut(channels).zip(&row(planar, channel)[start..end]);
                pairs.for_each(|(frame, sample)| frame[channel] = *sample);
            }
        };
        let (at, last) = (stems.mixture.len(), self.places[self.places.len() - 1]);
        append(self.input.view(), &mut stems.mixture);
        let mut remainder = std::mem::take(&mut stems.tracks[last]);
        remainder.extend_from_slice(&stems.mixture[at..]);
        for (sums, place) in self.sums.axis_chunks_iter(Axis(0), channels).zip(&self.places) {
            append(sums, &mut stems.tracks[*place]);
            math::add_scaled(&mut remainder[at..], -1.0, &stems.tracks[*place][at..]);
        }
        stems.tracks[last] = remainder;
        let misfits = self.masker.misfits.all();
        let misfit = |frame: usize| Misfit { weight: misfits[(frame, 0)], value: misfits[(frame, 1)] };
        stems.misfits.extend((start.div_ceil(self.hop)..frames).map(misfit));
    }
}
