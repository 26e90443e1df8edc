//! The sizes of a refiner, as its file holds them.

use serde::{Deserialize, Serialize};

use crate::network::Architecture;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub sources: usize,
    pub bands: usize,
    pub atoms: usize,
    /// Updates of the activations that it was trained on.
    pub iterations: usize,
    pub width: usize,
    /// For each block, the frames between the three that it sees.
    pub dilations: Vec<usize>,
    pub causal: bool,
}

impl Shape {
    /// The network's prior is the dictionaries' score for each source in each band, with a trust for each band.
    pub fn architecture(&self) -> Architecture {
        Architecture {
            inputs: self.sources * self.bands + self.atoms,
            width: self.width,
            dilations: self.dilations.clone(),
            causal: self.causal,
            scores: self.sources * self.bands,
            // The last source's scores need no correction, since only differences count.
            outputs: (self.sources - 1) * self.bands,
            trusts: self.bands,
        }
    }
}
