//! What the detector should say of a frame, and the gradient of its errors.
//!
//! A row of its scores holds the log-odds that each speaker is heard, and then each speaker's score in each zone. The
//! softmax of those is each speaker's share of the zone's power. Both are trained by cross-entropy.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::network::sigmoid;
use separate_simd::{math, vectorized};

/// A voice with less than this share of a frame's power is not heard under the other.
const MASKED: f32 = 0.02;
/// The weight of the shares in the loss, against that of who is heard.
const SHARES_WEIGHT: f32 = 6.0;

pub(super) struct Targets {
    /// One where a speaker is heard, and zero where not.
    heard: Array2<f32>,
    /// Each speaker's share of each zone, times the weight of that zone.
    shares: Array2<f32>,
    /// Whether anything is known of the frame.
    known: Vec<bool>,
}

impl Targets {
    pub fn new(rows: usize, speakers: usize, zones: usize) -> Self {
        Self {
            heard: Array2::zeros((rows, speakers)),
            shares: Array2::zeros((rows, speakers * zones)),
            known: vec![false; rows],
        }
    }

    pub fn speakers(&self) -> usize {
        self.heard.ncols()
    }

    pub fn ignore(&mut self, frame: usize) {
        self.known[frame] = false;
    }

    /// `parts` holds each speaker's power in each zone. A speaker with less than `least` in all is not heard. Whether
    /// one is masked is judged after the `boosts`, which make all as loud, or a quiet guest would always be.
    #[inline(always)]
    pub fn set(&mut self, frame: usize, parts: ArrayView2<'_, f32>, least: f32, boosts: &[f32]) {
        self.known[frame] = true;
        let (speakers, zones) = parts.dim();
        let total: f32 = (0..speakers).map(|speaker| boosts[speaker] * math::sum(row(parts, speaker))).sum();
        for (speaker, heard) in row_mut(self.heard.view_mut(), frame).iter_mut().enumerate() {
            let power = math::sum(row(parts, speaker));
            *heard = f32::from(power > least && boosts[speaker] * power > MASKED * total);
        }

        // A zone counts by its amplitude: its power is what an error costs, but quiet zones are heard too.
        let (weights, later) = row_mut(self.shares.view_mut(), frame).split_at_mut(zones);
        weights.fill(1e-12);
        for speaker in 0..speakers {
            math::add_scaled(weights, 1.0, row(parts, speaker));
        }
        let scale = SHARES_WEIGHT / (zones as f32).sqrt();
        weights.iter_mut().for_each(|weight| *weight = scale / weight.sqrt());
        for (speaker, shares) in later.chunks_exact_mut(zones).enumerate() {
            for ((share, weight), part) in shares.iter_mut().zip(&*weights).zip(row(parts, speaker + 1)) {
                *share = weight * part;
            }
        }
        weights.iter_mut().zip(row(parts, 0)).for_each(|(weight, part)| *weight *= part);
    }

    /// Replaces `scores` by the gradient of the loss.
    pub fn gradient(&self, mut scores: ArrayViewMut2<'_, f32>) {
        let zones = self.shares.ncols() / self.speakers();
        let (scale, mut weights) = (1.0 / scores.nrows() as f32, vec![0.0; zones]);
        vectorized(
            #[inline(always)]
            || {
                for (frame, known) in self.known.iter().enumerate() {
                    let scores = row_mut(scores.view_mut(), frame);
                    if !known {
                        scores.fill(0.0);
                        continue;
                    }
                    let (odds, shares) = scores.split_at_mut(self.speakers());
                    for (odds, heard) in odds.iter_mut().zip(row(self.heard.view(), frame)) {
                        *odds = scale * (sigmoid(*odds) - heard);
                    }

                    math::softmax(shares, 1.0, &mut weights);
                    let wanted = row(self.shares.view(), frame).chunks_exact(zones);
                    weights.fill(0.0);
                    wanted.clone().for_each(|wanted| math::add_scaled(&mut weights, 1.0, wanted));
                    for (shares, wanted) in shares.chunks_exact_mut(zones).zip(wanted) {
                        for zone in 0..zones {
                            // The small term keeps the gradient clear of the denormal numbers.
                            shares[zone] = scale * (weights[zone] * shares[zone] - wanted[zone]) + 1e-15;
                        }
                    }
                }
            },
        );
    }
}
