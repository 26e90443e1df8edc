//! Matrices in files, with the names of their rows and columns.
//!
//! A [`Table`] is a dense matrix. A [`Dataset`] also keeps a sparse matrix sparse, and knows the grid of a cube.
//!
//! ```
//! use separate::table::{Reading, Table};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("genes.csv");
//! std::fs::write(&path, "gene;before;after\nBRCA1;1,5;2\nTP53;;4\n")?;
//! let table = Table::read(&path, &Reading::default())?;
//! assert_eq!(table.values[[0, 0]], 1.5);
//! assert!(table.values[[1, 0]].is_nan());
//! assert_eq!(table.names.columns, ["before", "after"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod array;
mod cell;
mod dataset;
mod gzip;
#[cfg(feature = "formats")]
mod hdf5;
mod heading;
mod layout;
mod mat;
mod matrix_market;
mod notice;
mod npy;
#[cfg(feature = "formats")]
mod npz;
mod read;
mod records;
#[cfg(feature = "formats")]
mod spreadsheet;
#[cfg(test)]
mod tests;
mod text;
mod variables;
mod write;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

pub use dataset::{Dataset, Values};
use ndarray::Array2;
pub use notice::Notice;
pub(crate) use write::{draft, draft_cube};

pub use crate::linalg::sparse::{Entry, Sparse};
use crate::{Error, Result};

/// A matrix, and what its file says beside the numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// The numbers. NaN marks a missing one.
    pub values: Array2<f64>,
    /// The names of the rows and columns.
    pub names: Names,
    /// What was skipped or had to be guessed, in words for the user.
    pub notices: Vec<String>,
    /// The same as values, for a front end to act on.
    pub noticed: Vec<Notice>,
}

/// The labels around a matrix. A list is empty when there are none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Names {
    /// One for each row.
    pub rows: Vec<String>,
    /// One for each column.
    pub columns: Vec<String>,
    /// The heading of the row names.
    pub corner: String,
}

/// What a text file leaves open. Each `None` is worked out from the file.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// Whether the first row holds names.
    pub header: Option<bool>,
    /// Whether the first column holds names.
    pub row_names: Option<bool>,
    /// Whether one and a half is written `1,5`.
    pub decimal_comma: Option<bool>,
}

/// A kind of file, written as its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text with commas between the cells.
    Csv,
    /// Text with tabs between the cells.
    Tsv,
    /// NumPy's array file, which has no names.
    Npy,
}

impl Table {
    /// Reads the main matrix of any file that [`Dataset::read`] knows, with every zero written out.
    pub fn read(path: &Path, reading: &Reading) -> Result<Self> {
        Dataset::read(path, reading, None)?.into_table().map_err(|error| error.context(path.display()))
    }

    /// A table of numbers alone.
    pub fn unnamed(values: Array2<f64>) -> Self {
        Self::new(values, Names::default(), Vec::new())
    }

    fn new(values: Array2<f64>, names: Names, noticed: Vec<Notice>) -> Self {
        Self { values, names, notices: noticed.iter().map(Notice::to_string).collect(), noticed }
    }

    /// The table with its rows as columns.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { values: self.values.reversed_axes(), names: self.names.transposed(), ..self }
    }
}

impl Names {
    pub(crate) fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, corner: String::new() }
    }
}

impl Format {
    /// The format that a file's name says, or the nearest to it that can be written: NPY for NPZ, and otherwise CSV.
    pub fn of(path: &Path) -> Self {
        match gzip::extension(path).as_str() {
            "npy" | "npz" => Self::Npy,
            "tsv" => Self::Tsv,
            _ => Self::Csv,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Npy => "npy",
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Csv, Self::Tsv, Self::Npy]
            .into_iter()
            .find(|format| format.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| Error::Invalid(format!("{text:?} is not csv, tsv or npy")))
    }
}

/// Refuses a matrix too large to be held, and then worked on.
fn check_size(path: &Path, rows: u64, columns: u64) -> Result<()> {
    crate::memory::room_for(16.0 * rows as f64 * columns as f64, || format!("a {rows} × {columns} matrix"))
        .map_err(|cause| Error::unsupported(path, cause))
}
