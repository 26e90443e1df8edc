//! The monitor mix: from a worker's stems to the loudspeaker.

use std::ops::Range;

use separate_audio::Format;
use separate_base::{Result, ensure};
use separate_engine::{Separator, Stems};
use separate_simd::math;

use super::controls::Controls;
use super::convert::Converter;
use super::stream::Health;
use crate::live::mixer::Fader;
use crate::live::{Mix, Playback};

/// How fast a meter falls.
const METER_DB_PER_SECOND: f32 = 40.0;

pub(super) struct Monitor {
    pub playback: Playback,
    pub converter: Converter,
    pub format: Format,
    /// The latest mix, to be sent.
    pub mixed: Vec<f32>,
    pub controls: Controls,
    fader: Fader,
}

impl Monitor {
    pub(super) fn new(separator: &Separator, format: Format, mix: Mix, playback: Playback) -> Result<Self> {
        let (stems, made_for) = (separator.names().len(), separator.format());
        ensure!(
            (made_for.rate, made_for.channels) == (format.rate, format.channels),
            "the separator is for another format"
        );
        Ok(Self {
            converter: Converter::new(format, playback.link.format)?,
            playback,
            format,
            mixed: Vec::new(),
            fader: Fader::new(&mix, stems, format),
            controls: Controls::new(mix, stems),
        })
    }

    /// Call after each nap. Reopens a loudspeaker whose stream was invalidated, and fails if it has gone for good.
    pub(super) fn check(&mut self) -> Result<()> {
        if self.playback.check()? == Health::Reopened {
            self.converter = Converter::new(self.format, self.playback.link.format)?;
        }
        Ok(())
    }

    /// Aims the fader at the controls, or at silence. Returns whether it has reached a silence that was called for.
    pub(super) fn aim(&mut self, hush: bool) -> bool {
        let shared = self.controls.lock();
        let hush = hush || shared.stop || shared.status.paused || shared.seek.is_some();
        for (stem, target) in self.fader.targets.iter_mut().enumerate() {
            *target = if hush { 0.0 } else { shared.status.mix.gain(stem) };
        }
        hush && self.fader.gains.iter().all(|gain| *gain == 0.0)
    }

    /// Mixes a range of samples, and moves the meters.
    pub(super) fn mix(&mut self, stems: &Stems, samples: Range<usize>) {
        self.fader.mix(stems, samples.clone(), &mut self.mixed);
        let fall = METER_DB_PER_SECOND * self.format.seconds((samples.len() / self.format.channels) as u64) as f32;
        for (level, track) in self.controls.lock().status.levels_db.iter_mut().zip(&stems.tracks) {
            let track = &track[samples.clone()];
            *level = (*level - fall).max(10.0 * (math::dot(track, track) / track.len() as f32).log10());
        }
    }

    pub(super) fn send(&mut self) -> Result<()> {
        self.playback.send(self.converter.convert(&self.mixed)?);
        Ok(())
    }

    pub(super) fn send_silence(&mut self, frames: usize) -> Result<()> {
        self.mixed.clear();
        self.mixed.resize(frames * self.format.channels, 0.0);
        self.send()
    }

    /// Waits until everything has been heard.
    pub(super) fn drain(&mut self) -> Result<()> {
        self.send_silence(2 * self.converter.delay())?;
        self.playback.drain()
    }
}
