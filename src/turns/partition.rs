//! Improving a guess at who speaks in each block, and scoring the result.
//!
//! The model is a degree-corrected stochastic block model (Karrer and Newman 2011), whose communities follow one
//! another in time as a Markov chain. It is fitted by mean-field updates.

use ndarray::{Array1, Array2, Axis};

use super::graph::Graph;

const ITERATIONS: usize = 12;
/// What a link is worth as evidence. Links are far from independent, so it is much less than one.
const LINK_WEIGHT: f64 = 0.16;
/// The chance that the speaker is drawn anew at a block: in running speech, and after a pause.
const CHANGE: f64 = 0.01;
const CHANGE_AFTER_PAUSE: f64 = 0.4;

#[derive(Clone)]
pub(super) struct Partition {
    /// The chance of each speaker, in a row for each block.
    pub chances: Array2<f64>,
    /// The log-likelihood for each link, against that of one speaker. A real second voice gives 0.002 to 0.03.
    pub score: f64,
    /// The weight of the links between each two speakers.
    pub links: Array2<f64>,
}

impl Partition {
    /// All blocks belong to one speaker.
    pub fn single(graph: &Graph) -> Self {
        Self { chances: Array2::ones((graph.blocks.len(), 1)), score: 0.0, links: Array2::ones((1, 1)) }
    }

    /// Starts from a cluster for each block. `evidence` is as for [`Self::fit`].
    pub fn from_clusters(graph: &Graph, clusters: &[usize], evidence: &Array2<f64>) -> Self {
        let count = evidence.ncols();
        let chance = |(block, speaker)| 0.1 / count as f64 + if clusters[block] == speaker { 0.9 } else { 0.0 };
        Self::fit(graph, Array2::from_shape_fn(evidence.raw_dim(), chance), evidence)
    }

    /// Starts from `chances`. `evidence` holds the log-odds that come from outside the graph, such as a user's marks.
    pub fn fit(graph: &Graph, mut chances: Array2<f64>, evidence: &Array2<f64>) -> Self {
        let mut latest = chances.clone();
        for _ in 0..ITERATIONS {
            let votes = graph.votes(&chances);
            let attraction = attraction(&(chances.t().dot(&votes) + 1.0));
            latest = follow_in_time(graph, votes.dot(&attraction) * LINK_WEIGHT + evidence);
            // Half a step, or blocks that are linked would swap speakers for ever.
            chances = (chances + &latest) / 2.0;
        }

        let links = latest.t().dot(&graph.votes(&latest)) + 1e-9;
        let mut partition = Self { chances: latest, score: 0.0, links };
        let mut likelihood = LINK_WEIGHT * (&partition.links * &attraction(&partition.links)).sum() / 2.0;
        let speakers = partition.speakers();
        for (block, speaker) in speakers.iter().enumerate() {
            likelihood += evidence[(block, *speaker)];
            if block > 0 && speakers[block - 1] != *speaker {
                likelihood += (change(graph, block) / evidence.ncols() as f64).ln();
            }
        }
        partition.score = likelihood / (partition.links.sum() + 1.0);
        partition
    }

    pub fn count(&self) -> usize {
        self.chances.ncols()
    }

    /// Each two speakers.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        (0..self.count()).flat_map(|other| (0..other).map(move |one| [one, other]))
    }

    /// The likeliest speaker of each block.
    pub fn speakers(&self) -> Vec<usize> {
        let likeliest = |row: ndarray::ArrayView1<'_, f64>| (0..row.len()).max_by(|a, b| row[*a].total_cmp(&row[*b]));
        self.chances.rows().into_iter().map(|row| likeliest(row).unwrap_or(0)).collect()
    }

    /// How much two speakers link to each other, against how much to themselves. Two people have 0.02 to 0.4, and two
    /// halves of one person mostly 0.5 to 1.
    pub fn likeness(&self, one: usize, other: usize) -> f64 {
        self.links[(one, other)] / (self.links[(one, one)] * self.links[(other, other)]).sqrt()
    }

    /// What each block's own links say of each speaker, as a log-likelihood, with no help from the blocks around it.
    pub fn support(&self, graph: &Graph) -> Array2<f64> {
        graph.votes(&self.chances).dot(&attraction(&self.links)) * LINK_WEIGHT
    }

    /// The same with the speakers in another order: the new speaker `n` is the old `order[n]`.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let links = self.links.select(Axis(0), order).select(Axis(1), order);
        Self { chances: self.chances.select(Axis(1), order), score: self.score, links }
    }
}

/// The logarithm of how much more often two speakers are linked than they would be by chance.
fn attraction(links: &Array2<f64>) -> Array2<f64> {
    let (degrees, total) = (links.sum_axis(Axis(0)), links.sum());
    Array2::from_shape_fn(links.raw_dim(), |(one, other)| {
        (links[(one, other)] * total / (degrees[one] * degrees[other])).ln()
    })
}

fn change(graph: &Graph, block: usize) -> f64 {
    if graph.blocks[block].after_pause { CHANGE_AFTER_PAUSE } else { CHANGE }
}

/// The forward–backward algorithm: from each block's log-likelihoods to its chances, given all the blocks.
fn follow_in_time(graph: &Graph, mut likelihoods: Array2<f64>) -> Array2<f64> {
    let (blocks, count) = likelihoods.dim();
    for mut row in likelihoods.rows_mut() {
        let most = row.fold(f64::MIN, |most, value| most.max(*value));
        row.mapv_inplace(|value| (value - most).exp());
    }
    let step = |belief: &mut Array1<f64>, block: usize| {
        let (change, sum) = (change(graph, block), belief.sum());
        belief.mapv_inplace(|chance| chance / sum * (1.0 - change) + change / count as f64);
    };
    let (mut chances, mut belief) = (Array2::zeros((blocks, count)), Array1::ones(count));
    for block in 0..blocks {
        step(&mut belief, block);
        belief *= &likelihoods.row(block);
        chances.row_mut(block).assign(&belief);
    }
    belief.fill(1.0);
    for block in (0..blocks).rev() {
        let mut row = chances.row_mut(block);
        row *= &belief;
        row /= row.sum();
        belief *= &likelihoods.row(block);
        step(&mut belief, block);
    }
    chances
}
