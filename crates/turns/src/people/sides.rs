//! Where each block lies among the channels. A person mostly stays in one place.

use ndarray::{Array2, Axis};

use super::blocks::Blocks;
use crate::balance::{Balance, depths, distance, opposition};
use crate::parameters::PARAMETERS;

/// Each block's depths. There are none unless the recording's channels differ.
pub(super) struct Sides(Vec<Vec<f32>>);

impl Sides {
    pub fn new(balance: Option<&Balance>, blocks: &Blocks) -> Self {
        let Some(Balance { powers, .. }) = balance else { return Self(Vec::new()) };
        let of_block = |block| depths(powers.select(Axis(0), blocks.frames(block)).sum_axis(Axis(0)).view());
        Self((0..blocks.len()).map(of_block).collect())
    }

    /// What each block's distance from each speaker's place says, as a log-likelihood.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        let (places, mut support) = (self.places(chances), Array2::zeros(chances.raw_dim()));
        for (block, own) in self.0.iter().enumerate() {
            for (speaker, place) in places.iter().enumerate() {
                // A few decibels say next to nothing, since the balance in a room varies from sound to sound.
                let distance = f64::from(distance(own, place) / PARAMETERS.channels.spread_db);
                support[(block, speaker)] = PARAMETERS.channels.block * (1.0 - distance.hypot(1.0));
            }
        }
        support
    }

    /// What their places add to the log-odds that each two speakers are two people.
    pub fn distinctness(&self, chances: &Array2<f64>) -> Array2<f64> {
        let (places, weights) = (self.places(chances), &PARAMETERS.channels);
        Array2::from_shape_fn((places.len(), places.len()), |(one, other)| {
            weights.distinctness * f64::from((opposition(&places[one], &places[other]) - weights.apart_db).max(0.0))
        })
    }

    /// Each speaker's mean depths.
    fn places(&self, chances: &Array2<f64>) -> Vec<Vec<f32>> {
        let mut places = vec![vec![0.0; self.0.first().map_or(0, Vec::len)]; chances.ncols()];
        for (place, chances) in places.iter_mut().zip(chances.columns()) {
            let total = chances.sum() + 1e-9;
            for (own, chance) in self.0.iter().zip(chances) {
                place.iter_mut().zip(own).for_each(|(mean, depth)| *mean += (chance / total) as f32 * depth);
            }
        }
        places
    }
}
