//! What to fit, and how hard to try.

use std::str::FromStr;

use ndarray::Array2;
use separate_base::{Error, Result};
use separate_math::nmf::Divergence;

use crate::{Data, Length, Prior};

/// Above this many entries a matrix is not fitted once for each rank, but pruned.
const MOST_TO_REFIT: usize = 4_000_000;

/// How many components to fit. Written `K`, `auto`, `ard` or `LEAST-MOST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// This many.
    Fixed(usize),
    /// The fewest that predict the data as well as any number up to [`Settings::max_rank`]. Above four million entries,
    /// as [`Self::Pruned`].
    Auto,
    /// As many as survive a shrinking prior on their scales, in one fit that starts from [`Settings::max_rank`].
    Pruned,
    /// Each number from the first to the second, with restarts. The lowest with the most stable clusters is kept.
    Survey(usize, usize),
}

/// Where the first fit starts. Restarts are random. Written `nndsvd` or `random`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// From the singular vectors.
    #[default]
    Nndsvd,
    /// From the seed.
    Random,
}

/// How much the volume of D's components counts against the misfit. Written `auto` or as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VolumeWeight {
    /// In proportion to the misfit that one more component would remove.
    Auto,
    /// This share of the data's size, which under squares is their sum of squares. Usually from 1e-6 to 3e-3.
    Fixed(f64),
}

/// Everything that [`factor`](super::factor) can be told.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of components.
    pub rank: Rank,
    /// The most components that [`Rank::Auto`] and [`Rank::Pruned`] try. Default 20.
    pub max_rank: usize,
    /// The misfit to minimise. Default squares, which accepts negative data.
    pub loss: Divergence,
    /// The prior on D.
    pub rows: Prior,
    /// The prior on H.
    pub columns: Prior,
    /// Adds a smooth background to each column, which is no part of DH. Its length is in the units of the rows.
    pub baseline: Option<Length>,
    /// Makes each column of H add up to one, which sets the scale of D.
    pub sum_to_one: bool,
    /// With priors: the noise's standard deviation where the prediction is 1. The default estimates it.
    pub noise: Option<f64>,
    /// Holds the first components of D at this matrix's columns. With a higher rank, the others are learned.
    pub dictionary: Option<Array2<f64>>,
    /// Plain NMF: prefers the tightest set of components that encloses the data.
    pub min_volume: Option<VolumeWeight>,
    /// Keeps the best of this many fits, and clusters the columns by their consensus. Default 1, or 20 in a survey.
    pub restarts: Option<usize>,
    /// Where the first fit starts.
    pub start: Start,
    /// Plain NMF: D and H to start from instead. The components then keep their order, and are not rescaled.
    pub initial: Option<[Array2<f64>; 2]>,
    /// Decides everything random. Default 0.
    pub seed: u64,
    /// The most iterations in a fit. Default 3,000.
    pub iterations: usize,
    /// A fit stops when ten iterations lower the loss by less than this share of it. Default 1e-6.
    pub tolerance: f64,
    /// Draws from the posterior, over all chains. Default 0, which does not sample.
    pub samples: usize,
    /// Independent chains to draw them from. Default 4.
    pub chains: usize,
}

impl Settings {
    /// Plain NMF under squares.
    pub fn new(rank: Rank) -> Self {
        Self {
            rank,
            max_rank: 20,
            loss: Divergence::Squares,
            rows: Prior::default(),
            columns: Prior::default(),
            baseline: None,
            sum_to_one: false,
            noise: None,
            dictionary: None,
            min_volume: None,
            restarts: None,
            start: Start::default(),
            initial: None,
            seed: 0,
            iterations: 3000,
            tolerance: 1e-6,
            samples: 0,
            chains: 4,
        }
    }

    /// Fails if a setting is outside its limits or contradicts another, whatever the data.
    pub fn check(&self) -> Result<()> {
        super::check::settings(self)
    }

    pub(crate) fn restarts(&self) -> usize {
        self.restarts.unwrap_or(if matches!(self.rank, Rank::Survey(..)) { 20 } else { 1 })
    }

    pub(crate) fn priors(&self) -> [&Prior; 2] {
        [&self.rows, &self.columns]
    }

    /// The number of components that the dictionary holds.
    pub(crate) fn held(&self) -> usize {
        self.dictionary.as_ref().map_or(0, Array2::ncols)
    }

    /// Whether anything asks for the Gaussian-process model.
    pub(super) fn has_priors(&self) -> bool {
        let of_model = self.baseline.is_some() || self.noise.is_some() || self.samples > 0;
        of_model || self.rows.is_process() || self.columns.is_process()
    }

    /// The number of components, from the first, whose order is given: by a dictionary, or by priors of their own.
    pub(super) fn ordered(&self, rank: usize) -> usize {
        if self.rows.differs() || self.columns.differs() { rank } else { self.held() }
    }

    /// Whether the rank is to be found by pruning.
    pub(super) fn prunes(&self, data: &Data) -> bool {
        let large = data.as_matrix().is_some_and(|matrix| matrix.len() > MOST_TO_REFIT);
        self.rank == Rank::Pruned || (self.rank == Rank::Auto && large)
    }

    /// The most components that will be tried on a matrix of this shape.
    pub(super) fn largest_rank(&self, shape: [usize; 2]) -> usize {
        match self.rank {
            Rank::Fixed(rank) | Rank::Survey(_, rank) => rank,
            Rank::Auto | Rank::Pruned => self.max_rank.min(shape[0]).min(shape[1]).max(self.held()),
        }
    }
}

impl FromStr for Rank {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = |word: &str| word.parse().ok().filter(|&count: &usize| count > 0);
        let survey =
            |(least, most)| Some(Self::Survey(count(least)?, count(most)?)).filter(|_| count(least) < count(most));
        match text.to_lowercase().as_str() {
            "auto" => Some(Self::Auto),
            "ard" => Some(Self::Pruned),
            word => count(word).map(Self::Fixed).or_else(|| text.split_once('-').and_then(survey)),
        }
        .ok_or_else(|| Error::invalid(format!("{text:?} is not a number from 1, a range such as 2-5, auto or ard")))
    }
}

impl FromStr for VolumeWeight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(weight) if (0.0..=1.0).contains(&weight) => Ok(Self::Fixed(weight)),
            _ if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(Error::invalid(format!("{text:?} is not auto or a weight from 0 to 1"))),
        }
    }
}

impl FromStr for Start {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "nndsvd" => Ok(Self::Nndsvd),
            "random" => Ok(Self::Random),
            _ => Err(Error::invalid(format!("{text:?} is not nndsvd or random"))),
        }
    }
}
