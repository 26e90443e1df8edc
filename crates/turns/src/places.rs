//! How loud each speaker is in each channel, and what follows for the turns and the masks.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};
use separate_audio::Reader;
use separate_base::{Progress, Result, has, join, quantile, runs};

use crate::balance::{Balance, depths, distance, opposition};
use crate::parameters::PARAMETERS;
use crate::speaker_set::SpeakerSet;
use crate::spectra::{decibels, frames};
use crate::timeline::Turns;

/// What is left of a sound's power after a frame, in a room that takes 0.4 s to fall by 60 dB.
const ECHO: f32 = 0.5;
/// The least share of a speaker's power that any channel is taken to have.
const LEAST_SHARE: f32 = 1e-4;
/// A shorter sound stays with its channel's owner, whatever the turns say.
const SHORTEST_SOUND: usize = frames(0.3);

/// The places of speakers who are not all in one.
#[derive(Debug)]
pub struct Places {
    balance: Arc<Balance>,
    shares: Array2<f32>,
    /// The power in each channel that is too little to be anyone's speech.
    faint: Array1<f32>,
    /// For each channel, the only speaker who can be heard in it.
    owners: Vec<Option<usize>>,
    /// For each channel, the speech in it that the turns give to someone else than its owner.
    lent: Vec<Vec<Range<usize>>>,
    /// Where the sound comes from nobody's place, as in an introduction that was mixed to the middle.
    astray: Vec<Range<usize>>,
}

impl Places {
    /// `alone` names the speaker of a frame of solo speech. `None` if the channels do not tell any two apart.
    pub(super) fn new(balance: &Arc<Balance>, speakers: usize, alone: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let (weights, mut solos) = (&PARAMETERS.channels, vec![Vec::new(); speakers]);
        for frame in 0..balance.powers.nrows() {
            alone(frame).into_iter().for_each(|speaker| solos[speaker].push(frame));
        }
        let mut levels = Array2::zeros((speakers, balance.channels()));
        for (mut levels, solos) in levels.rows_mut().into_iter().zip(&solos) {
            levels.assign(&usual_powers(balance, solos));
        }
        let voices = (&levels - &aview1(&balance.floors)).mapv(|power| power.max(1e-30));
        let shares = (&voices / &voices.sum_axis(Axis(1)).insert_axis(Axis(1))).mapv(|share| share.max(LEAST_SHARE));

        let present: Vec<usize> = (0..speakers).filter(|speaker| !solos[*speaker].is_empty()).collect();
        let places: Vec<Vec<f32>> = present.iter().map(|speaker| depths(shares.row(*speaker))).collect();
        if !places.iter().any(|one| places.iter().any(|other| distance(one, other) > weights.apart_db)) {
            return None;
        }
        let (mut faint, mut owners) = (Array1::zeros(balance.channels()), Vec::new());
        for (channel, floor) in balance.floors.iter().enumerate() {
            faint[channel] = floor.max(greatest(levels.column(channel)) * weights.faint);
            let is_heard = |speaker: &usize| {
                let level = levels[(*speaker, channel)];
                level > 4.0 * faint[channel] || shares[(*speaker, channel)] > weights.near
            };
            owners.push(present.iter().copied().filter(is_heard).collect::<SpeakerSet>().alone());
        }
        let lent = vec![Vec::new(); owners.len()];
        let mut own = Self { balance: balance.clone(), shares, faint, owners, lent, astray: Vec::new() };
        own.astray = own.sounds(|frame| {
            let is_far = |place: &Vec<f32>| distance(&depths(balance.powers.row(frame)), place) > weights.far_db;
            let is_loud = (0..balance.channels()).any(|channel| own.is_loud(frame, channel));
            balance.is_coherent[frame] && is_loud && places.iter().all(is_far)
        });
        Some(own)
    }

    /// Whether the speakers are in their places in a frame, for all that is known.
    pub fn hold(&self, frame: usize) -> bool {
        !has(&self.astray, frame)
    }

    /// A row for each speaker, with each channel's share of their power.
    pub fn shares(&self) -> &Array2<f32> {
        &self.shares
    }

    /// Who gets a channel whole in a frame, because nobody else is heard in it.
    pub fn owner(&self, frame: usize, channel: usize) -> Option<usize> {
        self.owners[channel].filter(|_| self.hold(frame) && !has(&self.lent[channel], frame))
    }

    /// Whether every channel is one person's, so that overlaps need no separating.
    pub fn are_apart(&self) -> bool {
        self.owners.iter().all(Option::is_some)
    }

    /// What the channels' levels have against each state in each frame, in nepers.
    pub(super) fn costs(&self) -> impl Fn(usize, SpeakerSet) -> f32 {
        let (greatest_powers, weights) = (self.greatest_powers(), &PARAMETERS.channels);
        let places: Vec<Vec<f32>> = self.shares.rows().into_iter().map(depths).collect();
        // The most decibels by which a channel is louder than some speakers could make it.
        let excess = move |frame: usize, state: SpeakerSet| {
            let mut most = 0.0_f32;
            for (channel, faint) in self.faint.iter().enumerate() {
                let heard = |speaker: usize| greatest_powers[(frame, speaker)] * self.shares[(speaker, channel)];
                let explained = faint + state.speakers().map(heard).sum::<f32>();
                most = most.max(self.balance.powers[(frame, channel)] / (explained + 1e-30));
            }
            decibels(most)
        };
        let cost = |excess: f32| (weights.excess * (excess - weights.tolerated_db)).clamp(0.0, weights.most);
        move |frame, state| {
            if !self.hold(frame) {
                return 0.0;
            }
            let mut speakers = state.speakers();
            let (Some(one), Some(other)) = (speakers.next(), speakers.next()) else {
                return cost(excess(frame, state));
            };
            let by_one = excess(frame, SpeakerSet::only(one)).min(excess(frame, SpeakerSet::only(other)));
            let is_needless =
                by_one < weights.needless_db && opposition(&places[one], &places[other]) > weights.apart_db;
            cost(excess(frame, state)) + if is_needless { weights.needless } else { 0.0 }
        }
    }

    fn is_loud(&self, frame: usize, channel: usize) -> bool {
        decibels(self.balance.powers[(frame, channel)])
            > decibels(self.faint[channel]) + PARAMETERS.channels.tolerated_db
    }

    /// The stretches in which something `holds`, with their short gaps, and without those that are short themselves.
    fn sounds(&self, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut sounds = join(runs(0..self.balance.powers.nrows(), holds), SHORTEST_SOUND);
        sounds.retain(|sound| sound.len() >= SHORTEST_SOUND);
        sounds
    }

    /// The most power that each speaker can have in each frame, echo included, by the channels that they are near.
    fn greatest_powers(&self) -> Array2<f32> {
        let powers = &self.balance.powers;
        let mut greatest_powers = Array2::from_elem((powers.nrows(), self.shares.nrows()), f32::MAX);
        for (channel, powers) in powers.columns().into_iter().enumerate() {
            let mut held = 0.0_f32;
            for (frame, mut row) in greatest_powers.rows_mut().into_iter().enumerate() {
                // A voice reaches a far microphone a little late.
                held = (held * ECHO).max(powers[frame]).max(powers[(frame + 1).min(powers.len() - 1)]).max(1e-30);
                for (power, shares) in row.iter_mut().zip(self.shares.rows()) {
                    if shares[channel] > PARAMETERS.channels.near * greatest(shares) {
                        *power = power.min(held / shares[channel]);
                    }
                }
            }
        }
        greatest_powers
    }
}

impl Turns {
    /// Compares the channels, for turns that were read from a file.
    pub fn measure_channels(&mut self, recording: &Reader) -> Result<()> {
        self.balance = Balance::measure(recording, Progress::NONE)?.map(Arc::new);
        Ok(())
    }

    /// Where these turns' speakers are. `None` if the channels do not tell any two apart.
    pub fn places(&self) -> Option<Places> {
        let alone = |frame: usize| self.path[frame].alone().filter(|_| self.is_speech(frame));
        let mut places = Places::new(self.balance.as_ref()?, self.names.len(), alone)?;
        for (channel, owner) in places.owners.iter().enumerate() {
            let Some(owner) = *owner else { continue };
            places.lent[channel] =
                places.sounds(|frame| places.is_loud(frame, channel) && !self.path[frame].has(owner));
        }
        Some(places)
    }
}

/// Each channel's median power in the louder half of some `frames`. Wrong turns and a spell elsewhere do not move it.
fn usual_powers(balance: &Balance, frames: &[usize]) -> Array1<f32> {
    let peak = |frame: &usize| greatest(balance.powers.row(*frame));
    let middle = quantile(&mut frames.iter().map(peak).collect::<Vec<_>>(), 0.5).unwrap_or(0.0);
    let loud: Vec<usize> = frames.iter().copied().filter(|frame| peak(frame) >= middle).collect();
    let median = |powers: ArrayView1<'_, f32>| quantile(&mut powers.to_vec(), 0.5).unwrap_or(0.0);
    balance.powers.select(Axis(0), &loud).columns().into_iter().map(median).collect()
}

fn greatest(values: ArrayView1<'_, f32>) -> f32 {
    values.fold(0.0, |most, value| value.max(most))
}
