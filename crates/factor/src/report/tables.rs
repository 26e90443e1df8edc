//! The tables in a factorization's folder.

use ndarray::{Array2, ArrayView2};
use separate_base::{Draft, Result};
use separate_table::Names;

use super::FactorFolder;
use crate::{Band, Consensus, Data, Fit};

pub(super) const BANDS: [[&str; 3]; 4] = [
    ["lower", "mean", "upper"],
    ["D_lower", "D_mean", "D_upper"],
    ["H_lower", "H_mean", "H_upper"],
    ["shares_lower", "shares_mean", "shares_upper"],
];
pub(super) const TRUTH: [&str; 3] = ["X", "D_true", "H_true"];
/// Only NPY holds more than two axes.
pub(super) const MAPS: [&str; 2] = ["H_maps.npy", "shares_maps.npy"];

/// Every table of a fit, under temporary names.
pub(super) fn drafts(folder: &FactorFolder, data: &Data, fit: &Fit) -> Result<Vec<Draft>> {
    let mut tables = Tables { folder, drafts: Vec::new() };
    let (names, bare) = (&folder.names, Names::default());
    let components = if folder.components.is_empty() {
        tables.headings(folder.component_names(fit.rank))
    } else {
        folder.component_names(fit.rank)
    };
    let of_d = Names { columns: components.clone(), ..names.clone() };
    let of_h = Names { rows: components, columns: names.columns.clone(), corner: String::new() };
    let shares = fit.shares();
    tables.add("D", fit.d.view(), &of_d)?;
    tables.add("H", fit.h.view(), &of_h)?;
    tables.add("shares", shares.view(), &of_h)?;
    if let Some(grid) = &folder.cube {
        for (name, maps) in MAPS.into_iter().zip([&fit.h, &shares]) {
            tables.drafts.push(separate_table::draft_cube(&folder.path.join(name), maps.view(), grid)?);
        }
    }
    if data.missing() > 0 {
        let mut completed = fit.predict(data);
        completed.zip_mut_with(&data.values(), |filled, &seen| *filled = if seen.is_nan() { *filled } else { seen });
        tables.add_like_data("completed", completed.view(), if data.is_matrix() { names } else { &bare })?;
    }
    if let Some(baseline) = &fit.baseline {
        tables.add_like_data("baseline", baseline.values.view(), names)?;
    }
    if let Some(consensus) = &fit.consensus {
        tables.add_clusters("clusters", &[&consensus.clusters], vec!["cluster".into()])?;
        tables.add_consensus(consensus)?;
    }
    if !fit.survey.is_empty() {
        let clusters: Vec<_> = fit.survey.iter().map(|surveyed| &surveyed.clusters).collect();
        let ranks = fit.survey.iter().map(|surveyed| format!("rank {}", surveyed.rank)).collect();
        tables.add_clusters("survey", &clusters, ranks)?;
    }
    if let Some(posterior) = &fit.posterior {
        for (name, values) in BANDS[0].into_iter().zip(parts(&posterior.product)) {
            tables.add_like_data(name, values, names)?;
        }
        for (bands, (band, names)) in
            BANDS[1..].iter().zip([(&posterior.d, &of_d), (&posterior.h, &of_h), (&posterior.shares, &of_h)])
        {
            for (name, values) in bands.iter().zip(parts(band)) {
                tables.add(name, values, names)?;
            }
        }
    }
    if let Some(truth) = &folder.truth {
        for (name, values) in TRUTH.into_iter().zip([&truth.x, &truth.d, &truth.h]) {
            tables.add(name, values.view(), &bare)?;
        }
    }
    Ok(tables.drafts)
}

fn parts(band: &Band) -> [ArrayView2<'_, f64>; 3] {
    [band.lower.view(), band.mean.view(), band.upper.view()]
}

struct Tables<'a> {
    folder: &'a FactorFolder,
    drafts: Vec<Draft>,
}

impl Tables<'_> {
    /// A table of bare numbers gives tables of bare numbers.
    fn headings(&self, headings: Vec<String>) -> Vec<String> {
        if self.folder.names == Names::default() { Vec::new() } else { headings }
    }

    fn add(&mut self, name: &str, values: ArrayView2<'_, f64>, names: &Names) -> Result<()> {
        self.drafts.push(separate_table::draft(&self.folder.table_path(name), values, names)?);
        Ok(())
    }

    fn add_like_data(&mut self, name: &str, values: ArrayView2<'_, f64>, names: &Names) -> Result<()> {
        match self.folder.transposed {
            true => self.add(name, values.t(), &names.clone().transposed()),
            false => self.add(name, values, names),
        }
    }

    /// A row for each of the data's columns, with its cluster in each of the `clusterings`.
    fn add_clusters(&mut self, name: &str, clusterings: &[&Vec<usize>], headings: Vec<String>) -> Result<()> {
        let shape = (clusterings[0].len(), clusterings.len());
        let values = Array2::from_shape_fn(shape, |(column, which)| match clusterings[which][column] {
            0 => f64::NAN,
            cluster => cluster as f64,
        });
        let names =
            Names { rows: self.folder.names.columns.clone(), columns: self.headings(headings), corner: String::new() };
        self.add(name, values.view(), &names)
    }

    /// The consensus matrix, back from the tree's order to the data's.
    fn add_consensus(&mut self, consensus: &Consensus) -> Result<()> {
        let mut places: Vec<usize> = (0..consensus.order.len()).collect();
        places.sort_by_key(|&place| consensus.order[place]);
        let matrix = Array2::from_shape_fn(consensus.matrix.dim(), |(i, j)| consensus.matrix[[places[i], places[j]]]);
        let name = |&place: &usize| self.folder.names.columns.get(consensus.order[place]).cloned();
        let rows: Vec<String> = places.iter().filter_map(name).collect();
        self.add("consensus", matrix.view(), &Names { columns: rows.clone(), rows, corner: String::new() })
    }
}
