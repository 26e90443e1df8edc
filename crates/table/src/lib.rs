//! Matrices in files, with the names of their rows and columns.

mod align;
mod array;
mod cell;
mod gzip;
#[cfg(feature = "formats")]
mod hdf5;
mod heading;
mod layout;
mod levels;
mod mat;
mod matrix;
mod matrix_market;
mod notice;
mod npy;
#[cfg(feature = "formats")]
mod npz;
mod read;
mod spectra;
#[cfg(feature = "formats")]
mod spreadsheet;
#[cfg(test)]
mod tests;
mod text;
mod totals;
mod variables;
mod write;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use separate_base::{Error, Result};

pub use matrix::{Table, Values};
pub use notice::Notice;
pub use write::{draft, draft_cube};

pub use separate_math::linalg::sparse::{Entry, Sparse};

/// The labels around a matrix. A list is empty when there are none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

impl Names {
    /// The numbers in some `labels`, which may all have the same words around them, as in `400 nm` or `t=0,5`.
    pub fn numbers(labels: &[String]) -> Result<Vec<f64>> {
        let first = labels.first().ok_or_else(|| Error::invalid("there are no labels"))?;
        let before =
            &first[..first.find(|letter: char| letter.is_ascii_digit() || "+-−.".contains(letter)).unwrap_or(0)];
        let after = &first[first.rfind(|letter: char| letter.is_ascii_digit()).map_or(first.len(), |last| last + 1)..];
        let number = |label: &String| {
            let bare = label.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).unwrap_or(label);
            let number =
                bare.trim().replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| Error::invalid(format!("the label {label:?} is not a number")))
        };
        let may_be_thousands = |label: &&String| {
            let parts = label.strip_suffix(after).and_then(|label| label.split_once(','));
            parts.is_some_and(|(whole, rest)| {
                rest.len() == 3 && whole.len() <= before.len() + 3 && whole != format!("{before}0")
            })
        };
        let mut with_commas = labels.iter().filter(|label| label.contains(','));
        if let Some(label) = with_commas.clone().next().filter(|_| with_commas.all(|label| may_be_thousands(&label))) {
            return Err(Error::invalid(format!("the comma in the label {label:?} may mark decimals or thousands")));
        }
        labels.iter().map(number).collect()
    }

    /// The rows' names as the columns'.
    #[must_use]
    pub fn transposed(self) -> Self {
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
            .ok_or_else(|| Error::invalid(format!("{text:?} is not csv, tsv or npy")))
    }
}

/// Refuses a matrix too large to be held, and then worked on.
fn check_size(path: &Path, rows: u64, columns: u64) -> Result<()> {
    separate_base::memory::room_for(16.0 * rows as f64 * columns as f64, || format!("a {rows} × {columns} matrix"))
        .map_err(|error| error.in_file(path))
}
