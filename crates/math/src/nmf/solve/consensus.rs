//! Clustering the columns by how often restarts agree on them (Brunet, Tamayo, Golub and Mesirov 2004).

use ndarray::{Array1, Array2, Axis};
use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use serde::Serialize;

use super::Pair;

/// The tree is built on at most this many columns, evenly spaced. The others join the cluster they agree with most.
const MOST_IN_TREE: usize = 2000;

/// What the restarts say about the columns.
#[derive(Clone, Debug, Serialize)]
pub struct Consensus {
    /// A cluster for each column, from 1, or 0 for one that is all zero. Where it can, a cluster has the number of its strongest component.
    pub clusters: Vec<usize>,
    /// The correlation between the consensus and its average-linkage tree: 1 when every restart agrees.
    pub cophenetic: f64,
    /// The columns in the tree's order, from 0. Of more than 2,000 columns, an evenly spaced 2,000.
    #[serde(skip)]
    pub order: Vec<usize>,
    /// For each two columns of `order`, the share of restarts that put them together.
    #[serde(skip)]
    pub matrix: Array2<f64>,
}

/// The strongest component in each column, from 0, with each of D's components scaled to a peak of 1.
pub fn labels([d, h]: &Pair) -> Vec<usize> {
    let peaks = d.fold_axis(Axis(1), 0.0, |peak, &value| value.max(*peak));
    h.columns().into_iter().map(|column| greatest(column.iter().zip(&peaks).map(|(h, peak)| h * peak))).collect()
}

/// For each row of a square matrix a column of its own, so that the chosen scores have the greatest sum.
pub fn best_match(scores: &Array2<f64>) -> Vec<usize> {
    let scale = 1e9 / scores.fold(f64::MIN_POSITIVE.sqrt(), |most, score| score.abs().max(most));
    kuhn_munkres(&Matrix::from_fn(scores.nrows(), scores.ncols(), |at| (scores[at] * scale) as i64)).1
}

/// The place of the first greatest value.
pub fn greatest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best }).0
}

impl Consensus {
    /// `runs` holds each restart's [`labels`], and `best` those of the fit that is kept. Only some `columns` are clustered.
    #[doc(hidden)]
    pub fn among(columns: &[usize], runs: &[Vec<usize>], best: &[usize], rank: usize) -> Self {
        let select = |labels: &[usize]| columns.iter().map(|column| labels[*column]).collect::<Vec<_>>();
        let found = Self::new(&runs.iter().map(|run| select(run)).collect::<Vec<_>>(), &select(best), rank);
        let mut clusters = vec![0; best.len()];
        columns.iter().zip(found.clusters).for_each(|(column, cluster)| clusters[*column] = cluster);
        Self { clusters, order: found.order.iter().map(|place| columns[*place]).collect(), ..found }
    }

    fn new(runs: &[Vec<usize>], best: &[usize], rank: usize) -> Self {
        let size = best.len().min(MOST_IN_TREE);
        let chosen: Vec<usize> = (0..size).map(|i| i * best.len() / size).collect();
        let votes = Array2::from_shape_fn((size, runs.len()), |(i, run)| runs[run][chosen[i]]);
        let together = Array2::from_shape_fn((size, size), |(i, j)| {
            votes.row(i).iter().zip(votes.row(j)).filter(|(a, b)| a == b).count() as f64 / runs.len() as f64
        });
        let tree = Tree::new(&together, rank);
        let mut clusters = nearest_clusters(runs, &tree.groups, &chosen, rank);
        for (cluster, group) in tree.groups.iter().enumerate() {
            group.iter().for_each(|&leaf| clusters[chosen[leaf]] = cluster);
        }
        let mut overlap = Array2::zeros((rank, rank));
        clusters.iter().zip(best).for_each(|(&cluster, &label)| overlap[[cluster, label]] += 1.0);
        let numbers = best_match(&overlap);
        Self {
            clusters: clusters.iter().map(|&cluster| numbers[cluster] + 1).collect(),
            cophenetic: tree.cophenetic,
            order: tree.order.iter().map(|&leaf| chosen[leaf]).collect(),
            matrix: together.select(Axis(0), &tree.order).select(Axis(1), &tree.order),
        }
    }
}

/// For every column, the group with which it has the greatest mean consensus.
fn nearest_clusters(runs: &[Vec<usize>], groups: &[Vec<usize>], chosen: &[usize], rank: usize) -> Vec<usize> {
    let mut agreement = Array2::<f64>::zeros((runs[0].len(), groups.len()));
    for run in runs {
        let mut shares = Array2::<f64>::zeros((rank, groups.len()));
        for (cluster, group) in groups.iter().enumerate() {
            group.iter().for_each(|&leaf| shares[[run[chosen[leaf]], cluster]] += 1.0 / group.len() as f64);
        }
        agreement += &shares.select(Axis(0), run);
    }
    agreement.rows().into_iter().map(|row| greatest(row.iter().copied())).collect()
}

/// The average-linkage tree of a consensus matrix.
struct Tree {
    order: Vec<usize>,
    /// The leaves of each branch, when the tree is cut into at most `rank`.
    groups: Vec<Vec<usize>>,
    cophenetic: f64,
}

impl Tree {
    fn new(together: &Array2<f64>, rank: usize) -> Self {
        let size = together.nrows();
        let mut distances: Vec<f64> =
            (0..size).flat_map(|i| (i + 1..size).map(move |j| 1.0 - together[[i, j]])).collect();
        let merges = kodama::linkage(&mut distances, size, kodama::Method::Average);
        let mut branches: Vec<Vec<usize>> = (0..size).map(|leaf| vec![leaf]).collect();
        let (mut groups, mut direct, mut through_tree) = (None, Vec::new(), Vec::new());
        for (done, merge) in merges.steps().iter().enumerate() {
            // Columns that every restart put together are never parted.
            if groups.is_none() && size - done <= rank && merge.dissimilarity > 0.0 {
                groups = Some(branches.iter().filter(|branch| !branch.is_empty()).cloned().collect());
            }
            let [first, second] = [merge.cluster1, merge.cluster2].map(|branch| std::mem::take(&mut branches[branch]));
            direct.extend(first.iter().flat_map(|&i| second.iter().map(move |&j| 1.0 - together[[i, j]])));
            through_tree.resize(direct.len(), merge.dissimilarity);
            branches.push([first, second].concat());
        }
        let order = branches.pop().expect("a matrix has a column");
        let [a, b] = [direct, through_tree].map(Array1::from).map(|values| &values - values.mean().unwrap_or(0.0));
        let spread = (a.dot(&a) * b.dot(&b)).sqrt();
        let cophenetic = if spread > 0.0 { (a.dot(&b) / spread).min(1.0) } else { 1.0 };
        Self { groups: groups.unwrap_or_else(|| vec![order.clone()]), order, cophenetic }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cophenetic_coefficient_is_that_of_the_tree_worked_by_hand() {
        // Distances ab = 1/4, ac = 1, bc = 3/4. The tree joins a and b at 1/4, and c at 7/8.
        let runs = [vec![0, 0, 1], vec![1, 1, 0], vec![0, 0, 1], vec![0, 1, 1]];
        let found = Consensus::new(&runs, &runs[1], 2);
        assert_eq!(found.clusters, [2, 2, 1]);
        assert!((found.cophenetic - (25.0_f64 / 28.0).sqrt()).abs() < 1e-12, "{}", found.cophenetic);
    }

    #[test]
    fn columns_beyond_the_tree_join_their_own_cluster() {
        let run = |shift: usize| (0..2500).map(|column| (column % 7 % 3 + shift) % 3).collect::<Vec<usize>>();
        let found = Consensus::new(&[run(0), run(1)], &run(0), 3);
        assert_eq!(found.clusters, run(0).iter().map(|label| label + 1).collect::<Vec<_>>());
        assert_eq!(found.order.len(), MOST_IN_TREE);
    }
}
