//! Where each block lies among the channels. A person mostly stays in one place.

use ndarray::{Array2, ArrayView1, Axis};
use separate_base::quantile;

use super::blocks::Blocks;
use crate::balance::{Balance, depths, distance, opposition};
use crate::parameters::PARAMETERS;

/// Empty unless the recording's channels differ.
#[derive(Default)]
pub(super) struct Sides {
    /// Each block's depth in each channel.
    depths: Vec<Vec<f32>>,
    /// For each channel, the blocks in order of their depth.
    orders: Vec<Vec<usize>>,
    /// The decibels by which one person's blocks may differ. In a room, the balance varies from sound to sound.
    spread: f32,
}

impl Sides {
    pub fn new(balance: &Balance, blocks: &Blocks) -> Self {
        let of_block = |block| depths(balance.powers.select(Axis(0), blocks.frames(block)).sum_axis(Axis(0)).view());
        let depths: Vec<Vec<f32>> = (0..blocks.len()).map(of_block).collect();
        let mut orders = vec![Vec::from_iter(0..blocks.len()); balance.channels()];
        for (channel, order) in orders.iter_mut().enumerate() {
            order.sort_by(|one, other| depths[*one][channel].total_cmp(&depths[*other][channel]));
        }
        let within_turns = (1..blocks.len()).filter(|block| !blocks.after_pause[*block]);
        let mut steps: Vec<f32> = within_turns.map(|block| distance(&depths[block - 1], &depths[block])).collect();
        let spread =
            PARAMETERS.channels.spread_db + PARAMETERS.channels.steps * quantile(&mut steps, 0.5).unwrap_or(0.0);
        Self { depths, orders, spread }
    }

    /// What each block's distance from each speaker's place says, as a log-likelihood.
    pub fn support(&self, chances: &Array2<f64>) -> Array2<f64> {
        let mut support = Array2::zeros(chances.raw_dim());
        for (speaker, place) in chances.columns().into_iter().map(|chances| self.place(chances)).enumerate() {
            for (block, own) in self.depths.iter().enumerate() {
                let distance = f64::from(distance(own, &place) / self.spread);
                support[(block, speaker)] = PARAMETERS.channels.block * (1.0 - distance.hypot(1.0));
            }
        }
        support
    }

    /// What their places add to the log-odds that a partition's only two speakers are two people.
    ///
    /// Further people are counted by voice alone, or two who change places would be taken for four.
    pub fn distinctness(&self, chances: &Array2<f64>) -> f64 {
        if chances.ncols() != 2 {
            return 0.0;
        }
        let [one, other] = [0, 1].map(|speaker| self.place(chances.column(speaker)));
        PARAMETERS.channels.distinctness
            * f64::from((opposition(&one, &other) - PARAMETERS.channels.far_db).max(0.0)).powi(2)
    }

    /// A speaker's median depth in each channel, which a spell in another place does not move.
    fn place(&self, chances: ArrayView1<'_, f64>) -> Vec<f32> {
        let median = |(channel, order): (usize, &Vec<usize>)| {
            let mut left = chances.sum() / 2.0;
            let middle = order.iter().find(|block| {
                left -= chances[**block];
                left <= 0.0
            });
            middle.map_or(0.0, |block| self.depths[*block][channel])
        };
        self.orders.iter().enumerate().map(median).collect()
    }
}
