//! The sizes of a refiner, as its file holds them, and the network that they stand for.

use separate_math::network::{Architecture, Layer, Prior, Taps};
use serde::{Deserialize, Serialize};

use super::filter::Filter;

/// The bands in a patch.
const PATCH: usize = 8;
/// The values that a patch gives to a block over the whole spectrum, and gets from it.
const SUMMARY: usize = 8;
/// The width of such a block. A wider one learns the examples by heart.
const OVERVIEW: usize = 48;
/// A place that no frame has, from which a zero is picked.
const NOWHERE: usize = usize::MAX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub sources: usize,
    pub bands: usize,
    pub atoms: usize,
    /// Updates of the activations that it was trained on.
    pub iterations: usize,
    /// The hidden values of a frame, or of each of its patches.
    pub width: usize,
    /// For each block that sees three frames, the frames between them.
    pub dilations: Vec<usize>,
    pub causal: bool,
    pub blocks: BlockKind,
    /// The bins, from the lowest, whose phase it sees and changes.
    pub filtered: usize,
    /// The sample rate whose bands it has, if that is lower than the models'.
    pub rate: Option<u32>,
}

/// What a network's blocks work on, and how.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    /// Whole frames, three to a matrix. Only files of format 1 have it.
    Dense,
    /// Whole frames, one to a matrix.
    Separable,
    /// Patches of a few bands, which share their weights. It does without the dictionaries.
    Patches,
}

impl Shape {
    /// A row of the network's scores is the filter's weights, then the score of each source in each band.
    pub fn architecture(&self) -> Architecture {
        let taps: Vec<Taps> = self.dilations.iter().map(|dilation| Taps::new(*dilation, self.causal)).collect();
        match self.blocks {
            BlockKind::Dense => self.on_frames(&taps, Layer::dense_block),
            BlockKind::Separable => self.on_frames(&taps, Layer::separable_block),
            BlockKind::Patches => self.on_patches(&taps),
        }
    }

    pub fn filter(&self) -> Filter {
        Filter { sources: self.sources, bins: self.filtered, causal: self.causal }
    }

    /// Whether the network is shown the dictionaries' fit, and corrects their scores.
    pub fn sees_fit(&self) -> bool {
        self.blocks != BlockKind::Patches
    }

    fn scores(&self) -> usize {
        self.filter().weights() + self.sources * self.bands
    }

    fn on_frames(&self, taps: &[Taps], block: fn(usize, Taps) -> Vec<Layer>) -> Architecture {
        let inputs = self.sources * self.bands + self.atoms + 2 * self.filtered;
        Architecture::new(
            inputs,
            vec![Layer::affine(inputs, self.width), Layer::Rectify],
            taps.iter().map(|taps| block(self.width, *taps)).collect(),
            // The last source's scores need no correction, since only differences count.
            vec![Layer::affine(self.width, self.scores() - self.bands)],
            Prior { scores: self.scores(), unguided: self.filter().weights(), trusts: self.bands },
        )
    }

    fn on_patches(&self, taps: &[Taps]) -> Architecture {
        let (width, patches) = (self.width, self.bands.div_ceil(PATCH));
        let mut blocks = Vec::new();
        for [near, far] in taps.as_chunks().0 {
            let mut overview = vec![Layer::affine(width, SUMMARY), Layer::affine(patches * SUMMARY, OVERVIEW)];
            overview.extend(Layer::dense_block(OVERVIEW, *far));
            overview.extend([Layer::affine(OVERVIEW, patches * SUMMARY), Layer::affine(SUMMARY, width)]);
            blocks.extend([Layer::neighbour_block(width), Layer::dense_block(width, *near), overview]);
        }
        blocks.push(Layer::neighbour_block(width));
        let prior = Prior { scores: self.scores(), unguided: self.scores(), trusts: 1 };
        Architecture::new(self.bands + 2 * self.filtered, self.cut(patches), blocks, self.join(), prior)
    }

    /// The layers that give each patch its levels and phases, with those of one more band on each side.
    fn cut(&self, patches: usize) -> Vec<Layer> {
        let features = [(0, self.bands), (self.bands, self.filtered), (self.bands + self.filtered, self.filtered)];
        let mut places = Vec::new();
        for first in (0..self.bands).step_by(PATCH) {
            for (start, length) in features {
                for above in first..first + PATCH + 2 {
                    places.push(if (1..=length).contains(&above) { start + above - 1 } else { NOWHERE });
                }
            }
        }
        // Each patch has a bias of its own, which tells it where it lies.
        let first = Layer::Affine { inputs: places.len() / patches, outputs: self.width, biases: patches * self.width };
        vec![Layer::Pick(places), first]
    }

    /// The layers that take each patch's weights and scores to their places in the row.
    fn join(&self) -> Vec<Layer> {
        let mut lengths = vec![self.filtered; self.filter().weights() / self.filtered.max(1)];
        lengths.extend(vec![self.bands; self.sources - 1]);
        let (outputs, mut places) = (lengths.len() * PATCH, Vec::new());
        for (index, length) in lengths.into_iter().enumerate() {
            places.extend((0..length).map(|band| band / PATCH * outputs + index * PATCH + band % PATCH));
        }
        vec![Layer::affine(self.width, outputs), Layer::Pick(places)]
    }
}
