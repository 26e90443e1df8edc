//! The folder that a factorization is saved in: its tables, `fit.json` and `report.html`.

mod choices;
mod clusters;
mod comparison;
mod components;
mod page;
mod shares;
mod tables;

use std::path::PathBuf;

use separate_base::results::{Earlier, Maker, Results};
use separate_base::{Draft, Existing, Result, ensure};
use separate_table::{Format, Names};

use crate::{Data, Fit, Generated, Rank, Settings};

/// Where and how to save a [`Fit`].
#[derive(Clone, Debug)]
pub struct FactorFolder {
    /// The folder, which is made if need be.
    pub path: PathBuf,
    /// The tables' format.
    pub format: Format,
    /// What to do about files that are already there.
    pub existing: Existing,
    /// The files that the fit was read from, which are never replaced or deleted.
    pub inputs: Vec<PathBuf>,
    /// The report's heading.
    pub title: String,
    /// The names of DH's rows and columns.
    pub names: Names,
    /// For the report alone: the axis of the rows and that of the columns, or each axis of their grid.
    pub axes: [Vec<NamedAxis>; 2],
    /// The names of the first components, such as a dictionary's. The others are numbered.
    pub components: Vec<String>,
    /// The grid of the cube that the data came from. H and the shares are then also written as maps of that shape.
    pub cube: Option<Vec<usize>>,
    /// Writes the tables that are shaped like the data with a sample in each row.
    pub transposed: bool,
    /// An example's data and true factors, to save beside the fit.
    pub truth: Option<Generated>,
}

/// What to write along an axis of the report's figures.
#[derive(Clone, Debug, Default)]
pub struct NamedAxis {
    /// Such as `ppm`. If empty, it is the table's own heading.
    pub name: String,
    /// Where its points lie. If empty, they come from the prior's coordinates or from the table's labels.
    pub places: Vec<f64>,
}

/// What [`FactorFolder::save`] did.
#[derive(Clone, Debug)]
pub struct Saved {
    /// The files that it wrote.
    pub files: Vec<PathBuf>,
    /// What became of the other files that earlier runs wrote in the folder.
    pub earlier: Earlier,
}

impl FactorFolder {
    /// A folder with no names, that overwrites nothing.
    pub fn new(path: impl Into<PathBuf>, format: Format) -> Self {
        Self {
            path: path.into(),
            format,
            existing: Existing::Keep,
            inputs: Vec::new(),
            title: "Factors".to_owned(),
            names: Names::default(),
            axes: Default::default(),
            components: Vec::new(),
            cube: None,
            transposed: false,
            truth: None,
        }
    }

    /// Fails if [`Self::save`] would find a file in its way, so that a job can be refused before any work.
    pub fn check(&self, data: &Data, settings: &Settings) -> Result<()> {
        let mut tables = vec!["D", "H", "shares"];
        if data.missing() > 0 {
            tables.push("completed");
        }
        if settings.baseline.is_some() {
            tables.push("baseline");
        }
        if settings.restarts() > 1 {
            tables.extend(["clusters", "consensus"]);
        }
        if matches!(settings.rank, Rank::Survey(..)) {
            tables.push("survey");
        }
        if settings.samples > 0 {
            tables.extend(tables::BANDS.as_flattened());
        }
        if self.truth.is_some() {
            tables.extend(tables::TRUTH);
        }
        let mut paths: Vec<PathBuf> = tables.into_iter().map(|name| self.table_path(name)).collect();
        paths.extend(["fit.json", "report.html"].map(|name| self.path.join(name)));
        if self.cube.is_some() {
            paths.extend(tables::MAPS.map(|name| self.path.join(name)));
        }
        self.results().check(&paths)
    }

    /// Writes every file, and only then gives them their names.
    ///
    /// `fit` must be what [`factor`](crate::factor) made of `data` and `settings`, and `warnings` are its
    /// warnings in words.
    pub fn save(&self, data: &Data, settings: &Settings, fit: &Fit, warnings: &[String]) -> Result<Saved> {
        let [rows, columns] = data.shape();
        let named = [0, rows].contains(&self.names.rows.len()) && [0, columns].contains(&self.names.columns.len());
        let fitted = fit.d.dim() == (rows, fit.rank) && fit.h.dim() == (fit.rank, columns);
        let gridded = self.cube.as_ref().is_none_or(|grid| grid.iter().product::<usize>() == columns);
        ensure!(named && fitted && gridded, "the names, the cube or the fit are not those of these data");
        let mut drafts = tables::drafts(self, data, fit)?;
        let page = separate_report::page(&self.title, &page::Page::new(self, data, settings, fit, warnings));
        for (name, text) in [("fit.json", fit.to_json(warnings) + "\n"), ("report.html", page)] {
            drafts.push(Draft::with(&self.path.join(name), text.as_bytes(), Existing::Replace)?);
        }
        let mut results = self.results();
        Ok(Saved { files: results.commit(drafts)?, earlier: results.tidy()? })
    }

    fn results(&self) -> Results {
        Results::new(&self.path, Maker::Factors, self.existing, self.inputs.iter().collect())
    }

    fn table_path(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.{}", self.format))
    }

    /// A name for each component: its own if it has one, or else its number.
    fn component_names(&self, rank: usize) -> Vec<String> {
        let name = |k: usize| self.components.get(k).cloned().unwrap_or_else(|| format!("component {}", k + 1));
        (0..rank).map(name).collect()
    }
}
