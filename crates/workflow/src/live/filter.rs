//! Separation for a host's audio callback, which wants as many samples back as it gave.

use std::collections::VecDeque;

use separate_base::Result;
use separate_engine::{Separator, Stems, Strength};

use super::Mix;
use super::mixer::Fader;

/// The most samples that are separated at a time, which bounds the buffers.
const CHUNK: usize = 2048;

/// Keeps one stem of mono sound and turns down the others, in place and at a constant latency.
///
/// [`PluginSetup::filter`](crate::workflow::PluginSetup::filter) makes one. No method allocates, locks or touches a file.
pub struct Filter {
    separator: Separator,
    kept: usize,
    fader: Fader,
    /// Until sound has come, a level is set without a fade.
    started: bool,
    stems: Stems,
    mixed: Vec<f32>,
    /// Output that is complete and not yet due.
    queue: VecDeque<f32>,
}

impl Filter {
    /// At this level and below, the other stems are silent.
    pub const SILENT_DB: f32 = -60.0;

    /// The separator is mono, and for real time.
    pub(crate) fn new(separator: Separator, kept: &str) -> Result<Self> {
        let (mix, stems) = (Mix::new(separator.names()), separator.names().len());
        let most = CHUNK + separator.hop();
        let mut filter = Self {
            kept: mix.place(kept)?,
            fader: Fader::new(&mix, stems, separator.format()),
            started: false,
            stems: Stems::with_capacity(stems, most),
            mixed: Vec::with_capacity(most),
            queue: VecDeque::with_capacity(separator.delay() + most),
            separator,
        };
        filter.reset();
        filter.set_others(Self::SILENT_DB);
        Ok(filter)
    }

    /// The samples by which the output lags the input.
    pub fn latency(&self) -> usize {
        self.separator.delay()
    }

    /// Sets the [`Strength`], from 0 to 1.
    pub fn set_strength(&mut self, strength: f32) {
        self.separator.set_strength(Strength::nearest(strength));
    }

    /// Fades the other stems to a level, from [`Self::SILENT_DB`], where they start, to 0 dB.
    pub fn set_others(&mut self, decibels: f32) {
        let gain = if decibels > Self::SILENT_DB { 10.0_f32.powf(decibels.min(0.0) / 20.0) } else { 0.0 };
        self.fader.targets.fill(gain);
        self.fader.targets[self.kept] = 1.0;
    }

    /// Forgets the sound so far. The controls stay as they are.
    pub fn reset(&mut self) {
        self.separator.seek(0);
        self.started = false;
        self.queue.clear();
        self.queue.resize(self.latency(), 0.0);
    }

    /// Replaces a block of any size by the output.
    pub fn process(&mut self, samples: &mut [f32]) {
        for chunk in samples.chunks_mut(CHUNK) {
            if !self.started {
                self.fader.gains.copy_from_slice(&self.fader.targets);
                self.started = true;
            }
            // It fails only on a part of a frame, which mono sound cannot have.
            let _ = self.separator.push(chunk, &mut self.stems);
            self.fader.mix(&self.stems, 0..self.stems.mixture.len(), &mut self.mixed);
            self.queue.extend(&self.mixed);
            chunk.fill_with(|| self.queue.pop_front().unwrap_or(0.0));
        }
    }
}
