//! A mix in which every voice is equally loud.
//!
//! Each stem has one gain throughout, so the room tone that the stems share cannot pump. A limiter then takes off the
//! peaks. Its gains are worked out beforehand from the mix's envelope, so any stretch can be played by itself.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use rayon::prelude::*;
use separate_audio::labels::Labels;
use separate_audio::loudness::{Envelope, loudness};
use separate_audio::{Format, Reader};
use separate_base::{Progress, Result, ensure};

use super::{Job, Split, pass};

const LOUDNESSES: RangeInclusive<f64> = -50.0..=-8.0;
/// −1.5 dB. Meters of the true peak differ by up to half a decibel.
const CEILING: f32 = 0.841;
/// The limiter's gain comes back by this factor in each block: 40 dB a second.
const RELEASE: f32 = 1.047;
/// No voice is raised by more decibels than this against the loudest. Below that it is mostly what leaked.
const MOST_RAISED_DB: f64 = 24.0;
/// The most decibels by which the voices are moved together, to make up for the limiter and the rest.
const MOST_CORRECTION_DB: f64 = 12.0;

/// A mix in which every voice is equally loud.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Levelled {
    /// Its file, unless the job kept it in memory.
    pub file: Option<PathBuf>,
    /// Its interleaved samples, if the job did.
    pub samples: Vec<f32>,
    /// Its loudness in LUFS, unless it is silent.
    pub loudness: Option<f64>,
    /// Each voice's name, and its loudness in the recording.
    pub voices: Vec<(String, f64)>,
}

/// The gains that level the stems of one job.
pub struct Levelling {
    format: Format,
    /// For each stem.
    gains: Vec<f32>,
    /// For the start of each block of the envelope.
    limiter: Vec<f32>,
    pub summary: Levelled,
}

/// The envelopes of all the voices together, and of all else.
struct Parts {
    voices: Envelope,
    rest: Envelope,
}

pub(super) fn check(lufs: f64) -> Result<()> {
    let (least, most) = LOUDNESSES.into_inner();
    ensure!(LOUDNESSES.contains(&lufs), "a loudness of {lufs} LUFS is outside the limits of {least} to {most}");
    Ok(())
}

impl Levelling {
    /// Separates the job's part of the `input` twice. The voices are the stems that the `activity` names.
    pub fn measure(
        lufs: f64,
        job: &Job,
        input: &mut Reader,
        separator: &mut dyn Split,
        activity: &Labels,
        progress: Progress<'_>,
    ) -> Result<Self> {
        check(lufs)?;
        let (format, names) = (separator.format(), separator.names().to_vec());
        let mut envelopes = names.iter().map(|_| Envelope::new(format, false)).collect::<Result<Vec<_>>>()?;
        pass::run(job, input, separator, "measuring loudness", progress, |stems| {
            envelopes.par_iter_mut().zip(&stems.tracks).try_for_each(|(envelope, track)| envelope.push(track))
        })?;
        // A voice is measured only where it speaks, or the room tone of a rare guest would count for most.
        let blocks_a_second = f64::from(format.rate) / Envelope::block_frames(format) as f64;
        let voice = |(name, envelope): (&String, &Envelope)| {
            let block = |seconds: f64| (((seconds - job.start) * blocks_a_second) as usize).min(envelope.powers.len());
            let spans = activity.spans_of(name).into_iter();
            loudness(
                &spans
                    .flat_map(|span| &envelope.powers[block(span.start)..block(span.end)])
                    .copied()
                    .collect::<Vec<_>>(),
            )
        };
        let voices: Vec<Option<f64>> = names.iter().zip(&envelopes).map(voice).collect();
        let loudest = voices.iter().flatten().copied().reduce(f64::max).unwrap_or(lufs);
        let gain = |(voice, envelope): (&Option<f64>, &Envelope)| match voice {
            Some(own) => amplitude(lufs - own.max(loudest - MOST_RAISED_DB)),
            // What is no voice is never raised: not in itself, not against the voices, and not above them.
            None => amplitude((lufs - loudest.max(loudness(&envelope.powers).unwrap_or(loudest))).min(0.0)),
        };
        let mut gains: Vec<f32> = voices.iter().zip(&envelopes).map(gain).collect();
        drop(envelopes);

        let mut parts = Parts { voices: Envelope::new(format, true)?, rest: Envelope::new(format, true)? };
        let only = |is_voice: bool| -> Vec<f32> {
            gains
                .iter()
                .zip(&voices)
                .map(|(gain, voice)| if voice.is_some() == is_voice { *gain } else { 0.0 })
                .collect()
        };
        let mut both = [(&mut parts.voices, only(true)), (&mut parts.rest, only(false))];
        pass::run(job, input, separator, "measuring peaks", progress, |stems| {
            both.par_iter_mut().try_for_each(|(envelope, gains)| envelope.push(&mix(&stems.tracks, gains)))
        })?;
        both.iter_mut().try_for_each(|(envelope, _)| envelope.finish())?;

        let correction = parts.correction_for(lufs);
        gains.iter_mut().zip(&voices).filter(|(_, voice)| voice.is_some()).for_each(|(gain, _)| *gain *= correction);
        let voices = names.into_iter().zip(voices).filter_map(|(name, own)| Some((name, own?))).collect();
        let summary = Levelled { loudness: parts.loudness(correction), voices, ..Levelled::default() };
        Ok(Self { format, gains, limiter: parts.limiter(correction), summary })
    }

    /// The mix of some `tracks` that start at the job's frame `first`.
    pub fn mix(&self, first: u64, tracks: &[Vec<f32>]) -> Vec<f32> {
        let mut mixed = mix(tracks, &self.gains);
        self.limit(first, &mut mixed);
        mixed
    }

    /// Makes each of the `tracks` what it is in that mix.
    pub fn apply(&self, first: u64, tracks: &mut [Vec<f32>]) {
        for (track, gain) in tracks.iter_mut().zip(&self.gains) {
            track.iter_mut().for_each(|sample| *sample *= gain);
            self.limit(first, track);
        }
    }

    fn limit(&self, first: u64, samples: &mut [f32]) {
        let length = Envelope::block_frames(self.format) as u64;
        for (frame, samples) in (first..).zip(samples.chunks_exact_mut(self.format.channels)) {
            let Some([from, to, ..]) = self.limiter.get((frame / length) as usize..) else { return };
            let gain = from + (to - from) * ((frame % length) as f32 / length as f32);
            samples.iter_mut().for_each(|sample| *sample *= gain);
        }
    }
}

impl Parts {
    /// The gain on the voices that brings the limited mix nearest to a loudness.
    fn correction_for(&self, lufs: f64) -> f32 {
        let (mut low, mut high) = (-MOST_CORRECTION_DB, MOST_CORRECTION_DB);
        while high - low > 0.005 {
            let middle = (low + high) / 2.0;
            if self.loudness(amplitude(middle)).is_some_and(|found| found > lufs) {
                high = middle
            } else {
                low = middle
            }
        }
        amplitude(low)
    }

    /// The limiter's gain at the start of each block, if the voices have this `gain`.
    fn limiter(&self, gain: f32) -> Vec<f32> {
        let (mut limiter, mut before, mut level) = (Vec::new(), 1.0_f32, 1.0_f32);
        for (voices, rest) in self.voices.peaks.iter().zip(&self.rest.peaks) {
            let allowed = (CEILING / (gain * voices + rest)).min(1.0);
            level = (level * RELEASE).min(allowed).min(before);
            limiter.push(level);
            before = allowed;
        }
        limiter
    }

    fn loudness(&self, gain: f32) -> Option<f64> {
        let (limiter, powers) = (self.limiter(gain), self.voices.powers.iter().zip(&self.rest.powers));
        let limited =
            |((voices, rest), ends): ((&f32, &f32), &[f32])| (gain * gain * voices + rest) * ends[0] * ends[1];
        loudness(&powers.zip(limiter.windows(2)).map(limited).collect::<Vec<_>>())
    }
}

fn mix(tracks: &[Vec<f32>], gains: &[f32]) -> Vec<f32> {
    let mut mixed = vec![0.0; tracks.first().map_or(0, Vec::len)];
    for (track, gain) in tracks.iter().zip(gains) {
        mixed.iter_mut().zip(track).for_each(|(sum, sample)| *sum += gain * sample);
    }
    mixed
}

fn amplitude(decibels: f64) -> f32 {
    10.0_f64.powf(decibels / 20.0) as f32
}
