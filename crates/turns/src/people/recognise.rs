//! Which of the people in a recording are voices that are known from elsewhere.
//!
//! A person's voiceprints are pooled with as many of a voice's. If the two are one, a frame's nearest neighbours lie as
//! often in the other half as in its own. Each half is centred on its own mean, which takes off most of a microphone.

use std::ops::Range;

use ndarray::{Array2, Axis, concatenate, s};
use separate_audio::Reader;
use separate_base::{Result, join, pieces};
use separate_math::nmf::solve::greatest;
use separate_simd::{Packed, Precision};

use super::neighbours::nearest;
use crate::evidence::{Cepstra, Voiceprints};
use crate::loudness::peak_near;
use crate::parameters::PARAMETERS;
use crate::spectra::{self, Grid, SpectrumReader, decibels, frames};

/// How much of each side is compared.
const SAMPLE: usize = frames(45.0);

/// How like each voice each person is, with a row for each of the `people`, who are given by their frames of the
/// `recording`, and a column for each of the `examples`.
pub(super) fn likenesses(recording: &Reader, people: &[Vec<usize>], examples: &[&Reader]) -> Result<Array2<f64>> {
    // All are heard in the band that they share, or a narrower example would have the advantage.
    let bins_of = |sound: &Reader| Grid::new(sound.format()).bins();
    let bins = examples.iter().map(|example| bins_of(example)).fold(bins_of(recording), usize::min);
    let mut voices = Vec::new();
    for example in examples {
        let whole = 0..Grid::new(example.format()).frames_in(example.frames());
        voices.push(Sample::read(example, vec![whole], bins)?);
    }
    let mut likenesses = Array2::zeros((people.len(), examples.len()));
    for (speech, mut row) in people.iter().zip(likenesses.rows_mut()) {
        let stretches = join(speech.iter().map(|frame| *frame..frame + 1).collect(), frames(0.1));
        let person = Sample::read(recording, stretches, bins)?;
        row.iter_mut().zip(&voices).for_each(|(likeness, voice)| *likeness = voice.likeness(&person));
    }
    Ok(likenesses)
}

/// The voice that each person is, if any. Unless the people are `distinct`, several may be one voice.
pub(super) fn recognise(likenesses: &Array2<f64>, distinct: bool) -> Vec<Option<usize>> {
    let nearest: Vec<usize> = likenesses.rows().into_iter().map(|row| greatest(row.iter().copied())).collect();
    let own: Vec<f64> = nearest.iter().enumerate().map(|(person, voice)| likenesses[(person, *voice)]).collect();
    let (voices, best) = (likenesses.ncols(), own.iter().fold(0.0, |most: f64, own| most.max(*own)));
    let all_pair_off = voices > 1
        && nearest.len() == voices
        && (0..voices).all(|voice| nearest.contains(&voice))
        && own.iter().all(|own| *own > PARAMETERS.recognition.likeness_of_all.max(0.6 * best));
    let voice_of = |person: usize| {
        let rivals = (0..own.len()).filter(|other| nearest[*other] == nearest[person]);
        let is_first = rivals.into_iter().all(|other| own[person] >= own[other] * if distinct { 1.0 } else { 0.8 });
        (all_pair_off || (is_first && own[person] > PARAMETERS.recognition.likeness)).then_some(nearest[person])
    };
    (0..own.len()).map(voice_of).collect()
}

/// The voiceprints of some of one voice's speech.
struct Sample {
    prints: Array2<f32>,
    /// Where each is among the frames that were read.
    places: Vec<usize>,
}

impl Sample {
    /// Reads pieces from all over the `stretches`, and hears their first `bins`.
    fn read(recording: &Reader, stretches: Vec<Range<usize>>, bins: usize) -> Result<Self> {
        let every = stretches.iter().map(Range::len).sum::<usize>().div_ceil(SAMPLE).max(1);
        let (mut reader, mut cepstra, mut levels) = (SpectrumReader::new(recording)?, Cepstra::new(bins), Vec::new());
        for piece in stretches.into_iter().flat_map(|stretch| pieces(stretch, frames(3.0))).step_by(every) {
            let spectra = reader.read(piece)?;
            levels.extend(spectra::each(&spectra).map(|spectrum| decibels(spectra::power(spectrum))));
            cepstra.extend(&spectra);
        }
        let loudest = levels.iter().fold(f32::MIN, |most, level| most.max(*level));
        let is_speech = |frame: &usize| levels[*frame] > (peak_near(&levels, *frame) - 22.0).max(loudest - 40.0);
        let places: Vec<usize> = (0..levels.len()).filter(is_speech).collect();
        Ok(Self { prints: Voiceprints::new(&cepstra, &places).of(places.iter().copied()), places })
    }

    /// The odds that a neighbour is in the other sample.
    fn likeness(&self, other: &Self) -> f64 {
        let half = self.places.len().min(other.places.len());
        if half == 0 {
            return 0.0;
        }
        let pooled = concatenate![Axis(0), self.prints.slice(s![..half, ..]), other.prints.slice(s![..half, ..])];
        let places = [&self.places[..half], &other.places[..half]].concat();
        let is_across = |one: usize, other: usize| (one < half) != (other < half);
        // What is left out of a frame's own half is left out of the other too, so that short samples stay even.
        let is_allowed =
            |one: usize, other: usize| places[one].abs_diff(places[one / half * half + other % half]) >= frames(1.0);
        let mut counts = [1.0, 0.0];
        for (one, neighbours) in
            nearest(pooled.view(), &Packed::new(pooled.t(), Precision::Full), is_allowed).iter().enumerate()
        {
            neighbours.candidates().for_each(|other| counts[usize::from(is_across(one, other))] += 1.0);
        }
        counts[1] / counts[0]
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_stranger_gets_no_name_but_a_new_room_costs_none() {
        assert_eq!(recognise(&array![[0.1, 0.36], [1.0, 0.1]], true), [None, Some(0)]);
        assert_eq!(recognise(&array![[0.1, 0.36], [0.4, 0.1]], true), [Some(1), Some(0)]);
        assert_eq!(recognise(&array![[0.5], [1.0]], false), [None, Some(0)]);
        assert_eq!(recognise(&array![[0.9], [1.0]], false), [Some(0), Some(0)]);
        assert_eq!(recognise(&array![[0.9], [1.0]], true), [None, Some(0)]);
    }
}
