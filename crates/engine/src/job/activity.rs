//! Who is active when, from the power of the stems.

use separate_audio::labels::{Labels, UNEXPLAINED};
use separate_base::{Span, around, quantile};

use super::Split;
use crate::separator::{Misfit, Stems};

/// A source is active down to this share of its usual power.
const QUIETEST: f32 = 1e-3;
/// A stem with less than this share of all the sound only holds what leaked into it.
const LEAK: f32 = 0.02;
/// Seconds over which that share is judged, and over which the misfit is.
const SYLLABLE: f64 = 0.25;
const PHRASE: f64 = 2.0;

/// Gathers a few numbers for each hop of a separation.
pub(super) struct Meter {
    /// Samples of all channels in a hop.
    hop: usize,
    hop_seconds: f64,
    samples: usize,
    /// The energy in each hop of each stem.
    energies: Vec<Vec<f32>>,
    misfits: Vec<Misfit>,
}

impl Meter {
    pub(super) fn new(separator: &dyn Split) -> Self {
        let (format, hop) = (separator.format(), separator.hop());
        let (energies, hop_seconds) = (vec![Vec::new(); separator.names().len()], format.seconds(hop as u64));
        Self { hop: hop * format.channels, hop_seconds, samples: 0, energies, misfits: Vec::new() }
    }

    pub(super) fn add(&mut self, stems: &Stems) {
        for (energies, track) in self.energies.iter_mut().zip(&stems.tracks) {
            energies.resize((self.samples + track.len()).div_ceil(self.hop), 0.0);
            for (index, sample) in (self.samples..).zip(track) {
                energies[index / self.hop] += sample * sample;
            }
        }
        self.samples += stems.mixture.len();
        self.misfits.extend(&stems.misfits);
    }

    /// Labels for the stems that have a name, and for times whose misfit is over `tolerated`. Time starts at `start`.
    pub(super) fn labels(&self, names: &[Option<&str>], tolerated: f32, start: f64) -> Labels {
        let mut labels = Labels::default();
        let end = start + self.samples as f64 / self.hop as f64 * self.hop_seconds;
        let mut add = |name: &str, active: Vec<bool>, gap: f64, shortest: f64| {
            let time = |hop: usize| (start + hop as f64 * self.hop_seconds).min(end);
            let hops = (0..active.len()).filter(|hop| active[*hop]);
            // Each is stretched over the gap to be bridged, and the joined stretches are cut back.
            let joined = Span::merge(hops.map(|hop| Span { start: time(hop), end: time(hop + 1) + gap }).collect());
            let spans = joined.into_iter().map(|span| Span { end: span.end - gap, ..span });
            spans.filter(|span| span.end - span.start >= shortest).for_each(|span| labels.add(span, name));
        };
        let total: Vec<f32> =
            (0..self.energies[0].len()).map(|hop| self.energies.iter().map(|e| e[hop]).sum()).collect();
        let usual_total = usual(&total);
        let around = self.smooth(&total, SYLLABLE);
        for (name, energies) in names.iter().zip(&self.energies) {
            let Some(name) = name else { continue };
            let (near, wide) = (self.smooth(energies, 0.05), self.smooth(energies, SYLLABLE));
            let threshold = (usual(&near).max(usual_total * 0.003) * QUIETEST).max(3.0 * quiet(&near));
            let active = |hop: usize| near[hop] > threshold && wide[hop] > LEAK * around[hop];
            add(name, (0..near.len()).map(active).collect(), 0.1, 0.08);
        }
        let misfits = self.mean_misfits();
        let strange = |hop: usize| misfits[hop] > tolerated && around[hop] > 0.01 * usual_total;
        add(UNEXPLAINED, (0..misfits.len().min(around.len())).map(strange).collect(), 0.5, 1.0);
        labels.sort();
        labels
    }

    /// The misfit of the phrase around each hop, in which loud frames count more.
    fn mean_misfits(&self) -> Vec<f32> {
        let weights: Vec<f32> = self.misfits.iter().map(|misfit| misfit.weight).collect();
        let weighted: Vec<f32> = self.misfits.iter().map(|misfit| misfit.weight * misfit.value).collect();
        let (weights, weighted) = (self.smooth(&weights, PHRASE), self.smooth(&weighted, PHRASE));
        weighted.iter().zip(weights).map(|(sum, weight)| if weight > 0.0 { sum / weight } else { 0.0 }).collect()
    }

    /// The mean over some seconds around each hop.
    fn smooth(&self, values: &[f32], seconds: f64) -> Vec<f32> {
        let reach = (seconds / 2.0 / self.hop_seconds) as usize;
        let mean = |part: &[f32]| part.iter().sum::<f32>() / part.len() as f32;
        (0..values.len()).map(|hop| mean(&values[around(hop, reach, values.len())])).collect()
    }
}

/// The energy of a hop in which the source is active: the mean, weighted by amplitude so that pauses do not count.
fn usual(energies: &[f32]) -> f32 {
    let (mut weights, mut sum) = (1e-300, 0.0);
    for energy in energies {
        let weight = f64::from(energy.sqrt());
        weights += weight;
        sum += weight * f64::from(*energy);
    }
    (sum / weights) as f32
}

/// The energy of the background under a source, if it is far enough below the source to be one.
fn quiet(energies: &[f32]) -> f32 {
    let mut heard: Vec<f32> = energies.iter().copied().filter(|energy| *energy > 0.0).collect();
    quantile(&mut heard, 0.1).filter(|floor| *floor < 0.05 * usual(energies)).unwrap_or(0.0)
}
