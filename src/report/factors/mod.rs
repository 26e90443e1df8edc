//! The folder that a factorization is saved in: its tables, `fit.json` and `report.html`.

mod choices;
mod components;
mod page;

use std::path::PathBuf;

use ndarray::{Array2, ArrayView2};

use crate::factor::{Data, Fit, Generated, Settings};
use crate::output::Draft;
use crate::table::{self, Format, Names};
use crate::{Error, Existing, Result};

const BANDS: [&str; 9] = ["lower", "mean", "upper", "D_lower", "D_mean", "D_upper", "H_lower", "H_mean", "H_upper"];
const TRUTH: [&str; 3] = ["X", "D_true", "H_true"];

/// Where and how to save a [`Fit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FactorFolder {
    /// The folder, which is made if need be.
    pub path: PathBuf,
    /// The tables' format.
    pub format: Format,
    /// What to do about files that are already there.
    pub existing: Existing,
    /// The report's heading.
    pub title: String,
    /// The names of DH's rows and columns.
    pub names: Names,
    /// Writes the tables that are shaped like the data with a sample in each row.
    pub transposed: bool,
    /// An example's data and true factors, to save beside the fit.
    pub truth: Option<Generated>,
}

impl FactorFolder {
    /// A folder with no names, that overwrites nothing.
    pub fn new(path: impl Into<PathBuf>, format: Format) -> Self {
        let (existing, title, names) = (Existing::Keep, "Factors".to_owned(), Names::default());
        Self { path: path.into(), format, existing, title, names, transposed: false, truth: None }
    }

    /// Fails if [`Self::save`] would find a file in its way, so that a job can be refused before any work.
    pub fn check(&self, data: &Data, settings: &Settings) -> Result<()> {
        if let Some(file) = self.path.ancestors().find(|path| path.is_file()) {
            return Err(Error::Invalid(format!("{} is a file, not a folder", file.display())));
        }
        let tables: [(bool, &[&str]); 5] = [
            (true, &["D", "H"]),
            (data.missing() > 0, &["completed"]),
            (settings.restarts() > 1, &["clusters", "consensus"]),
            (settings.samples > 0, &BANDS),
            (self.truth.is_some(), &TRUTH),
        ];
        let tables =
            tables.into_iter().filter(|tables| tables.0).flat_map(|tables| tables.1).map(|name| self.table_path(name));
        let others = ["fit.json", "report.html"].map(|name| self.path.join(name));
        tables.chain(others).try_for_each(|path| self.existing.check(&path))
    }

    /// Writes every file, and only then gives them their names. Returns their paths.
    ///
    /// `fit` must be what [`factor`](crate::factor::factor) made of `data` and `settings`.
    pub fn save(&self, data: &Data, settings: &Settings, fit: &Fit) -> Result<Vec<PathBuf>> {
        let [rows, columns] = data.shape();
        let named = [0, rows].contains(&self.names.rows.len()) && [0, columns].contains(&self.names.columns.len());
        let fitted = fit.d.dim() == (rows, fit.rank) && fit.h.dim() == (fit.rank, columns);
        crate::error::ensure!(named && fitted, "the names or the fit are not those of these data");
        let mut drafts = self.tables(data, fit)?;
        let json = serde_json::to_string_pretty(fit).map_err(|error| Error::Invalid(error.to_string()))?;
        let page = page::Page::new(self, data, settings, fit).to_string();
        for (name, text) in [("fit.json", json + "\n"), ("report.html", page)] {
            drafts.push(Draft::with(&self.path.join(name), text.as_bytes(), self.existing)?);
        }
        drafts.into_iter().map(Draft::commit).collect()
    }

    fn table_path(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.{}", self.format))
    }

    fn table(&self, name: &str, values: ArrayView2<'_, f64>, names: &Names) -> Result<Draft> {
        table::draft(&self.table_path(name), values, names, self.existing)
    }

    fn table_like_data(&self, name: &str, values: ArrayView2<'_, f64>, names: &Names) -> Result<Draft> {
        match self.transposed {
            true => self.table(name, values.t(), &names.clone().transposed()),
            false => self.table(name, values, names),
        }
    }

    fn tables(&self, data: &Data, fit: &Fit) -> Result<Vec<Draft>> {
        let (names, bare) = (&self.names, Names::default());
        // A table of bare numbers gives tables of bare numbers.
        let labels = |labels: Vec<String>| if *names == bare { Vec::new() } else { labels };
        let components = labels((1..=fit.rank).map(|k| format!("component {k}")).collect());
        let of_d = Names { columns: components.clone(), ..names.clone() };
        let of_h = Names { rows: components, columns: names.columns.clone(), corner: String::new() };
        let mut drafts = vec![self.table("D", fit.d.view(), &of_d)?, self.table("H", fit.h.view(), &of_h)?];
        if data.missing() > 0 {
            let mut completed = data.predict(&fit.factors());
            completed
                .zip_mut_with(&data.values(), |filled, &seen| *filled = if seen.is_nan() { *filled } else { seen });
            drafts.push(self.table_like_data(
                "completed",
                completed.view(),
                data.as_matrix().map_or(&bare, |_| names),
            )?);
        }
        if let Some(consensus) = &fit.consensus {
            let clusters =
                Array2::from_shape_fn((consensus.clusters.len(), 1), |(at, _)| consensus.clusters[at] as f64);
            let of_clusters =
                Names { rows: names.columns.clone(), columns: labels(vec!["cluster".into()]), ..bare.clone() };
            drafts.push(self.table("clusters", clusters.view(), &of_clusters)?);
            // Back from the tree's order to the data's.
            let mut places: Vec<usize> = (0..consensus.order.len()).collect();
            places.sort_by_key(|&place| consensus.order[place]);
            let matrix =
                Array2::from_shape_fn(consensus.matrix.dim(), |(i, j)| consensus.matrix[[places[i], places[j]]]);
            let rows: Vec<String> =
                places.iter().filter_map(|&place| names.columns.get(consensus.order[place]).cloned()).collect();
            drafts.push(self.table(
                "consensus",
                matrix.view(),
                &Names { columns: rows.clone(), rows, ..bare.clone() },
            )?);
        }
        if let Some(posterior) = &fit.posterior {
            let parts =
                [&posterior.product, &posterior.d, &posterior.h].map(|band| [&band.lower, &band.mean, &band.upper]);
            for (index, (name, values)) in BANDS.into_iter().zip(parts.into_iter().flatten()).enumerate() {
                drafts.push(match index / 3 {
                    0 => self.table_like_data(name, values.view(), names)?,
                    1 => self.table(name, values.view(), &of_d)?,
                    _ => self.table(name, values.view(), &of_h)?,
                });
            }
        }
        for (name, values) in TRUTH.into_iter().zip(self.truth.iter().flat_map(|truth| [&truth.x, &truth.d, &truth.h]))
        {
            drafts.push(self.table(name, values.view(), &bare)?);
        }
        Ok(drafts)
    }
}
