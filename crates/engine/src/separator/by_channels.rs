//! A mask for each channel, where the speakers are louder in some channels than in others.
//!
//! A channel in which only one person can be heard is theirs whole. In the others, an overlap is shared by each speaker's
//! power there: their share of the band, times that channel's share of their voice. The channels' own powers first
//! correct the shares of the band, by two updates of an NMF whose atoms are the speakers' places.

use std::sync::Arc;

use ndarray::{Array2, Axis};
use separate_audio::Analyser;
use separate_math::linalg::rows::row_mut;
use separate_turns::{Places, Turns};

use super::layout::Layout;

/// In a room, a far voice's level varies much from band to band. More updates would fit that.
const UPDATES: usize = 2;
/// For the same reason, the places are raised to this power before they weigh the masks.
const TRUST: f32 = 0.7;
/// The share of a band that each speaker starts from at least, so that the channels can overrule the dictionaries.
const LEAST_SHARE: f32 = 0.001;

/// The speakers' places, and one thread's memory for a frame.
#[derive(Clone)]
pub(super) struct ByChannels {
    turns: Arc<Turns>,
    places: Arc<Places>,
    /// The source of each speaker, in the order of the masks.
    sources: Vec<usize>,
    analyser: Analyser,
    bins: Vec<f32>,
    /// The frame of the turns that was heard last.
    frame: usize,
    /// A row for each channel, with its power in each band.
    powers: Array2<f32>,
    /// A row for each speaker, with their power in each band of an overlap.
    voices: Array2<f32>,
    /// The share of each band that is the speakers' together, and not a noise's.
    speech: Vec<f32>,
}

impl ByChannels {
    /// `sources` are the models' names, in the order of the masks. Every speaker must be among them.
    pub(super) fn new(turns: &Arc<Turns>, places: Places, layout: &Layout, sources: &[&str]) -> Self {
        let source = |name: &String| sources.iter().position(|source| source == name);
        let (sources, bands): (Vec<usize>, _) = (turns.names.iter().filter_map(source).collect(), layout.bands.len());
        Self {
            turns: turns.clone(),
            places: Arc::new(places),
            analyser: Analyser::new(layout.framing),
            bins: vec![0.0; layout.bins()],
            frame: 0,
            powers: Array2::zeros((layout.channels, bands)),
            voices: Array2::zeros((sources.len(), bands)),
            speech: vec![0.0; bands],
            sources,
        }
    }

    /// Takes the frame at a `time`: each channel's samples, and the sources' `shares` of all channels together.
    pub(super) fn hear<'a>(
        &mut self,
        layout: &Layout,
        time: f64,
        channels: impl Iterator<Item = &'a [f32]>,
        shares: &[f32],
    ) {
        self.frame = self.turns.frame_at(time);
        let (speaking, bands) = (self.turns.speaking(self.frame), self.speech.len());
        for (band, speech) in self.speech.iter_mut().enumerate() {
            *speech = self.sources.iter().map(|source| shares[source * bands + band]).sum();
        }
        if !self.is_shared() {
            return;
        }
        for (channel, samples) in channels.enumerate() {
            self.bins.fill(0.0);
            self.analyser.add_power(samples, &mut self.bins);
            layout.bands.gather(&self.bins, row_mut(self.powers.view_mut(), channel));
        }
        self.powers /= &(self.powers.sum_axis(Axis(0)) + 1e-30);
        for ((speaker, band), voice) in self.voices.indexed_iter_mut() {
            let share = shares[self.sources[speaker] * bands + band].max(LEAST_SHARE);
            *voice = if speaking.has(speaker) { share } else { 0.0 };
        }
        let places = self.places.shares();
        for _ in 0..UPDATES {
            let ratios = &self.powers / (places.t().dot(&self.voices) + 1e-12);
            self.voices *= &(places.dot(&ratios) + 1e-6);
        }
    }

    /// Turns the sources' shares of the frame into their `masks` for one channel. Returns whether it has an owner.
    pub(super) fn mask(&self, channel: usize, masks: &mut [f32]) -> bool {
        let (owner, bands) = (self.places.owner(self.frame, channel), self.speech.len());
        if let Some(owner) = owner {
            self.sources.iter().for_each(|source| masks[source * bands..][..bands].fill(0.0));
            masks[self.sources[owner] * bands..][..bands].copy_from_slice(&self.speech);
        } else if self.is_shared() {
            let weights = self.places.shares().column(channel).mapv(|share| share.powf(TRUST));
            let heard = &self.voices * &weights.insert_axis(Axis(1));
            let totals = heard.sum_axis(Axis(0));
            for ((speaker, band), heard) in heard.indexed_iter() {
                masks[self.sources[speaker] * bands + band] = self.speech[band] * heard / totals[band];
            }
        }
        owner.is_some()
    }

    /// Whether the frame is an overlap that the places can share out.
    fn is_shared(&self) -> bool {
        self.turns.speaking(self.frame).is_overlap() && self.places.hold(self.frame)
    }
}
