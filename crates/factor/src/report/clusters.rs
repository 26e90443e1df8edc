//! The consensus at one rank, and the members of its clusters.

use ndarray::Array1;
use separate_report::HeatMap;

use super::components::Points;
use crate::{Consensus, Fit};

/// A cluster's list of columns stops at this many.
const MOST_LISTED: usize = 500;
/// The consensus matrix has names up to this many columns.
const MOST_NAMED: usize = 200;

pub(super) struct Clustering {
    pub rank: usize,
    pub matrix: HeatMap,
    pub clusters: Vec<Cluster>,
    /// Where each cluster lies, if the columns form a grid. Their members are then not listed.
    pub maps: Vec<HeatMap>,
}

pub(super) struct Cluster {
    pub size: usize,
    pub members: String,
}

/// One for each rank of a survey, or else that of the fit, if it had restarts.
pub(super) fn clusterings(fit: &Fit, columns: &Points<'_>) -> Vec<Clustering> {
    if fit.survey.is_empty() {
        return fit.consensus.iter().map(|consensus| clustering(fit.rank, consensus, columns)).collect();
    }
    fit.survey
        .iter()
        .filter_map(|surveyed| Some(clustering(surveyed.rank, surveyed.consensus.as_ref()?, columns)))
        .collect()
}

fn clustering(rank: usize, consensus: &Consensus, columns: &Points<'_>) -> Clustering {
    let caption = format!("Cophenetic coefficient {:.3}", consensus.cophenetic);
    let mut matrix = HeatMap::new(consensus.matrix.view()).range(0.0, 1.0).caption(caption).key("");
    if consensus.order.len() <= MOST_NAMED {
        matrix = matrix.names(&consensus.order.iter().map(|&column| columns.name(column)).collect::<Vec<_>>());
    }
    let (mut clusters, mut maps) = (Vec::new(), Vec::new());
    for number in 1..=rank {
        let members: Vec<usize> =
            (0..consensus.clusters.len()).filter(|&at| consensus.clusters[at] == number).collect();
        if columns.is_grid() {
            let inside: Array1<f64> = consensus.clusters.iter().map(|cluster| f64::from(*cluster == number)).collect();
            let caption = format!("Cluster {number}, in yellow: {} columns", members.len());
            maps.push(columns.image(inside.view(), true).range(0.0, 1.0).caption(caption));
            continue;
        }
        let mut names: Vec<String> = members.iter().take(MOST_LISTED).map(|&at| columns.name(at)).collect();
        if members.len() > MOST_LISTED {
            names.push("… (the tables list them all)".to_owned());
        }
        clusters.push(Cluster { size: members.len(), members: names.join(", ") });
    }
    Clustering { rank, matrix, clusters, maps }
}
