//! The sizes of a refiner, as its file holds them.

use separate_math::network::{Architecture, BlockKind};
use serde::{Deserialize, Serialize};

use super::filter::Filter;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub sources: usize,
    pub bands: usize,
    pub atoms: usize,
    /// Updates of the activations that it was trained on.
    pub iterations: usize,
    pub width: usize,
    /// For each block, the frames between the three that it sees.
    pub dilations: Vec<usize>,
    pub causal: bool,
    pub blocks: BlockKind,
    /// The bins, from the lowest, whose phase it sees and changes.
    pub filtered: usize,
    /// The sample rate whose bands it has, if the models' examples hold nothing above that.
    pub rate: Option<u32>,
}

impl Shape {
    /// A row of the network's scores is the filter's weights, then the score of each source in each band. Those have
    /// the dictionaries' scores as their prior, with a trust for each band.
    pub fn architecture(&self) -> Architecture {
        let weights = self.filter().weights();
        Architecture {
            inputs: self.sources * self.bands + self.atoms + 2 * self.filtered,
            width: self.width,
            dilations: self.dilations.clone(),
            causal: self.causal,
            blocks: self.blocks,
            scores: weights + self.sources * self.bands,
            unguided: weights,
            // The last source's scores need no correction, since only differences count.
            outputs: weights + (self.sources - 1) * self.bands,
            trusts: self.bands,
        }
    }

    pub fn filter(&self) -> Filter {
        Filter { sources: self.sources, bins: self.filtered, causal: self.causal }
    }
}
