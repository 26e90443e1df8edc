//! Solo, mute and gain, with every change faded.

use std::ops::Range;

use separate_audio::Format;
use separate_base::{Error, ErrorKind, Result, name_key};
use separate_engine::Stems;

/// The time that a gain takes to go from nothing to full.
const FADE_SECONDS: f32 = 0.02;

/// The controls of one stem.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strip {
    pub name: String,
    /// While any stem is soloed, only those that are can be heard.
    pub solo: bool,
    /// Silences the stem, unless it is soloed.
    pub mute: bool,
    /// Held within [`Strip::GAINS_DB`].
    pub gain_db: f32,
}

impl Strip {
    /// The least and the greatest gain.
    pub const GAINS_DB: (f32, f32) = (-100.0, 40.0);
}

/// What is to be heard.
#[derive(Clone, Debug, PartialEq)]
pub struct Mix {
    /// One for each stem, in the separator's order.
    pub strips: Vec<Strip>,
    /// Plays the mixture as it came, for comparison.
    pub compare: bool,
}

impl Mix {
    /// Every stem at full level.
    pub fn new(names: &[String]) -> Self {
        Self {
            strips: names.iter().map(|name| Strip { name: name.clone(), ..Strip::default() }).collect(),
            compare: false,
        }
    }

    /// The controls of the stem with this name.
    pub fn strip(&mut self, name: &str) -> Result<&mut Strip> {
        let place = self.place(name)?;
        Ok(&mut self.strips[place])
    }

    pub(super) fn place(&self, name: &str) -> Result<usize> {
        self.strips.iter().position(|strip| name_key(&strip.name) == name_key(name)).ok_or_else(|| {
            let names = self.strips.iter().map(|strip| strip.name.as_str()).collect::<Vec<_>>().join(", ");
            Error::new(ErrorKind::NoSuchStem, format_args!("there is no stem named {name:?}; the stems are {names}"))
        })
    }

    /// The factor by which a stem is heard.
    pub fn gain(&self, stem: usize) -> f32 {
        let Some(strip) = self.strips.get(stem).filter(|_| !self.compare) else { return 1.0 };
        let heard = if self.strips.iter().any(|strip| strip.solo) { strip.solo } else { !strip.mute };
        let (least, greatest) = Strip::GAINS_DB;
        if heard && !strip.gain_db.is_nan() { 10.0_f32.powf(strip.gain_db.clamp(least, greatest) / 20.0) } else { 0.0 }
    }
}

/// Adds up stems at gains that glide to their targets.
pub(super) struct Fader {
    pub gains: Vec<f32>,
    pub targets: Vec<f32>,
    /// The greatest change from one frame to the next, for a gain up to one.
    step: f32,
    channels: usize,
}

impl Fader {
    pub(super) fn new(mix: &Mix, stems: usize, format: Format) -> Self {
        let gains: Vec<f32> = (0..stems).map(|stem| mix.gain(stem)).collect();
        Self {
            targets: gains.clone(),
            gains,
            step: 1.0 / (FADE_SECONDS * format.rate as f32),
            channels: format.channels,
        }
    }

    /// Replaces `out` with the mix of a range of samples.
    pub(super) fn mix(&mut self, stems: &Stems, samples: Range<usize>, out: &mut Vec<f32>) {
        out.clear();
        out.resize(samples.len(), 0.0);
        for ((track, gain), target) in stems.tracks.iter().zip(&mut self.gains).zip(&self.targets) {
            let frames = track[samples.clone()].chunks_exact(self.channels);
            for (out, frame) in out.chunks_exact_mut(self.channels).zip(frames) {
                let step = self.step * gain.max(1.0);
                *gain = target.clamp(*gain - step, *gain + step);
                out.iter_mut().zip(frame).for_each(|(out, sample)| *out += *gain * sample);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_glides_to_its_end() {
        let stems = Stems { tracks: vec![vec![1.0; 4000]], ..Stems::default() };
        let (mut fader, mut out) =
            (Fader::new(&Mix::new(&["a".into()]), 1, Format::new(16_000, 1).unwrap()), Vec::new());
        for (from, to) in [(1.0, 0.0), (0.0, 4.0)] {
            fader.targets[0] = to;
            fader.mix(&stems, 0..4000, &mut out);
            assert!((out[0] - from).abs() < 0.02 && out[3999] == to);
            assert!(out.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.02));
        }
    }
}
