//! The one separator, which takes a stream through the stages.

use std::ops::Range;

use ndarray::s;
use separate_audio::{Format, Framing, Level};
use separate_base::{Result, check_distinct, ensure, memory};
use separate_math::network;

use super::analysis::Analysis;
use super::background::{Background, Role};
use super::by_channels::ByChannels;
use super::by_turns::ByTurns;
use super::fitting::Fitting;
use super::guide::Guide;
use super::layout::Layout;
use super::masking::Masking;
use super::recipe::Recipe;
use super::settings::{Settings, Strength};
use super::stems::Stems;
use super::synthesis::Synthesis;
use super::tracking::Tracking;
use crate::Refiner;
use crate::model::{Model, Stack, in_order};
use crate::refiner::Frames;

/// Hops of the even window for the refiner's view and the Wiener gain to settle after a seek, beyond the level's memory.
const SETTLING_FRAMES: usize = 256;

/// Splits a stream into stems. Its output does not depend on the size of the blocks or the number of threads.
pub struct Separator {
    format: Format,
    names: Vec<String>,
    layout: Layout,
    /// Says which frames need no fit. With a background to find, all do.
    by_turns: Option<ByTurns>,

    analysis: Analysis,
    tracking: Tracking,
    fitting: Fitting,
    refining: Option<network::Stream>,
    masking: Masking,
    synthesis: Synthesis,

    /// The place in the stream of the oldest sample that is still to be synthesised. It starts below zero.
    origin: i64,
    /// Output before this place is dropped.
    wanted: i64,
}

impl Separator {
    /// A separator for sound of `format`. A refiner must be one for exactly these models, in any order.
    pub fn new(models: &[Model], refiner: Option<&Refiner>, format: Format, settings: &Settings) -> Result<Self> {
        Self::from_recipe(Recipe { models, refiner, turns: None, settings, microphones: None }, format)
    }

    #[doc(hidden)]
    pub fn from_recipe(recipe: Recipe<'_>, format: Format) -> Result<Self> {
        let Recipe { models, refiner, turns, settings, .. } = recipe;
        settings.check()?;
        let ordered = in_order(models)?;
        ensure!(models.len() > 1 || settings.rest || turns.is_some(), TooFewSources => "there is only one source, and nothing to separate it from");
        ensure!(refiner.is_none_or(|refiner| refiner.is_for(&ordered)), "the refiner was trained for other models");

        // Masks are in the models' own order, and tracks in the order given.
        let masked: Vec<&str> = ordered.iter().map(|model| model.name()).chain(recipe.rest()).collect();
        let names: Vec<String> = recipe.stems().into_iter().map(str::to_owned).collect();
        check_distinct(names.iter().map(String::as_str))?;
        let places = masked.iter().filter_map(|stem| names.iter().position(|name| name == stem)).collect();
        let guide = match &settings.guide {
            Some(labels) => Guide::new(labels, &masked)?,
            None => Guide::default(),
        };

        let framing = framing(ordered[0].info.training.window_ms, format.rate, refiner, settings)?;
        ensure!(!framing.is_lopsided() || turns.is_none(), "turns need the whole recording, and take no delay");

        let speakers_places = turns.and_then(|turns| turns.places());
        // A refiner sees all its bands, and finds those above the input's empty.
        let rate = refiner.map_or(format.rate, Refiner::rate);
        let layout = Layout {
            framing,
            bands: Stack::shared_bands(&ordered, rate),
            channels: format.channels,
            masked_channels: if speakers_places.is_some() { format.channels } else { 1 },
            sources: models.len(),
            stems: names.len(),
            look_ahead: refiner.map_or(0, |refiner| refiner.shape().architecture().look_ahead()),
            filter: refiner.map(|refiner| refiner.shape().filter()).unwrap_or_default(),
            real_time: settings.real_time,
        };
        check_memory(&layout, &ordered, refiner)?;

        let sources = &masked[..models.len()];
        let by_turns = turns.map(|turns| ByTurns::new(turns, &layout, sources, refiner.is_some()));
        let by_turns = by_turns.transpose()?;
        let by_channels =
            turns.zip(speakers_places).map(|(turns, places)| ByChannels::new(turns, places, &layout, sources));
        // Turns bring their own measure of the room tone.
        let role = Role::of(&ordered, settings.rest).filter(|role| by_turns.is_none() || *role != Role::RoomTone);
        let mut separator = Self {
            format,
            analysis: Analysis::new(&layout),
            tracking: Tracking::new(&layout, &ordered, role),
            fitting: Fitting::new(&layout, Stack::new(&ordered, rate), refiner, settings.iterations, role),
            refining: refiner.map(|refiner| network::Stream::new(refiner.net(), layout.capacity())),
            masking: Masking::new(&layout, recipe, role, guide, by_turns.clone(), by_channels),
            synthesis: Synthesis::new(&layout, places),
            by_turns: by_turns.filter(|_| role.is_none()),
            names,
            layout,
            origin: 0,
            wanted: 0,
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

    /// The most frames by which the output lags the input: one window and the refiner's look-ahead, or else what
    /// [`Settings::delay_ms`] allows.
    pub fn delay(&self) -> usize {
        self.layout.framing.delay(self.layout.look_ahead)
    }

    /// Forgets the stream, and makes the output start at `frame`. Returns the earlier frame to feed the input from.
    ///
    /// With that lead-in, the stems are those of a run from the start.
    pub fn seek(&mut self, frame: u64) -> u64 {
        self.analysis.clear();
        self.tracking.clear();
        self.fitting.clear();
        if let Some(refining) = &mut self.refining {
            refining.clear();
        }
        self.synthesis.clear();

        let (frame, framing) = (frame.min(1 << 60), self.layout.framing);
        let lead_in = Level::memory(framing) + (SETTLING_FRAMES as f32 * framing.density()) as usize;
        // The floor must take the same frames as in a run from the start.
        let step = (Background::floor_stride(framing) * self.hop()) as u64;
        let start = frame.saturating_sub((lead_in * self.hop()) as u64) / step * step;
        self.origin = start as i64 - self.analysis.input.len() as i64;
        self.wanted = frame as i64;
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
        let end = self.origin + self.analysis.input.len() as i64;
        let missing = (end - self.origin.max(self.wanted)).max(0) as usize;
        stems.clear(self.names.len());
        self.feed(&vec![0.0; self.delay() * self.format.channels], stems);
        stems.truncate(missing * self.format.channels);
        stems.misfits.truncate(missing.div_ceil(self.hop()));
        self.seek(0);
    }

    /// The stems of a whole recording that is in memory.
    pub fn split(&mut self, samples: &[f32]) -> Result<Vec<Vec<f32>>> {
        let (mut stems, mut end) = (Stems::default(), Stems::default());
        self.seek(0);
        self.push(samples, &mut stems)?;
        self.finish(&mut end);
        for (track, end) in stems.tracks.iter_mut().zip(end.tracks) {
            track.extend(end);
        }
        Ok(stems.tracks)
    }

    /// Takes effect from the next frame on.
    #[doc(hidden)]
    pub fn set_strength(&mut self, strength: Strength) {
        self.masking.set_strength(strength);
    }

    #[doc(hidden)]
    pub fn framing(&self) -> Framing {
        self.layout.framing
    }

    #[doc(hidden)]
    pub fn hop(&self) -> usize {
        self.layout.framing.hop()
    }

    /// The frames of input that keep every thread busy.
    pub(crate) fn block(&self) -> usize {
        self.masking.masks.nrows() * self.hop()
    }

    fn feed(&mut self, mut samples: &[f32], stems: &mut Stems) {
        while !samples.is_empty() {
            samples = self.analysis.input.push(samples);
            let frames = self.analysis.input.ready();
            if frames > 0 {
                self.run(frames);
                self.emit(frames, stems);
                self.advance(frames);
            }
        }
    }

    fn run(&mut self, frames: usize) {
        self.analysis.run(&self.layout, frames);
        let amplitudes = self.analysis.amplitudes.fresh(frames);
        self.tracking.run(amplitudes);
        let time = |fresh: usize| self.layout.framing.centre(self.origin, self.layout.look_ahead + fresh);
        let is_needed = |fresh: &Range<usize>| {
            self.by_turns.as_ref().is_none_or(|turns| turns.needs_scores(time(fresh.start), time(fresh.end)))
        };
        let (gains, low_bins) = (&self.tracking.gains[..frames], self.analysis.low_bins.fresh(frames));
        let fresh = Frames { amplitudes, gains, low_bins, channels: self.layout.channels };
        self.fitting.run(fresh, &self.tracking, is_needed);
        if let Some(refining) = self.refining.as_mut().filter(|_| is_needed(&(0..frames))) {
            refining.run(self.fitting.features.slice(s![..frames, ..]), self.fitting.scores.delayed_mut(frames));
        }
        self.masking.run(&self.layout, &self.analysis, &self.fitting, self.origin, frames);
        self.synthesis.run(&self.layout, &self.analysis, &self.masking, frames);
    }

    fn emit(&self, frames: usize, stems: &mut Stems) {
        let end = frames * self.hop();
        let start = (self.wanted - self.origin).clamp(0, end as i64) as usize;
        self.synthesis.emit(&self.analysis, start..end, stems);
        stems.misfits.extend((start.div_ceil(self.hop())..frames).map(|frame| self.fitting.misfit(frame)));
    }

    fn advance(&mut self, frames: usize) {
        self.analysis.advance(frames);
        self.fitting.advance(frames);
        self.synthesis.advance(frames);
        self.origin += (frames * self.hop()) as i64;
    }
}

/// The frames for the delay that was asked for, or else for the refiner's own.
fn framing(window_ms: f32, rate: u32, refiner: Option<&Refiner>, settings: &Settings) -> Result<Framing> {
    let (even, info) = (Framing::new(window_ms, rate), refiner.map(Refiner::info));
    let trained = even.with_delay(info.and_then(|info| info.delay_ms));
    let framing = if settings.delay_ms.is_some() { even.with_delay(settings.delay_ms) } else { trained };
    let fits = info.is_none_or(|info| settings.delay_ms.is_none() || (info.causal && framing == trained));
    ensure!(fits, "the refiner was trained for another delay");
    Ok(framing)
}

fn check_memory(layout: &Layout, models: &[&Model], refiner: Option<&Refiner>) -> Result<()> {
    let atoms = models.iter().map(|model| model.atoms.nrows()).sum();
    let for_refiner =
        refiner.map_or(0.0, |refiner| network::Stream::bytes(&refiner.shape().architecture(), layout.capacity()));
    let what = || format!("separating {} channels into {} stems", layout.channels, layout.stems);
    memory::room_for(layout.bytes(atoms, for_refiner), what)
}
