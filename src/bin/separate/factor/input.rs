//! Reading the matrix, and the tables that go with it.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ndarray::Array2;
use separate::factor::{Data, Grid, Weight};
use separate::table::{Reading, Table};
use separate::{Error, Result};

use super::advice;
use crate::{hints, ui};

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// The file has a sample in each row. The other flags then speak of the turned matrix
    #[arg(long)]
    pub transpose: bool,
    /// Whether the first row holds names [default: worked out]
    #[arg(long, value_parser = either("yes", "no"), ignore_case = true)]
    header: Option<bool>,
    /// Whether the first column holds names [default: worked out]
    #[arg(long, value_parser = either("yes", "no"), ignore_case = true)]
    row_names: Option<bool>,
    /// The decimal mark [default: worked out]
    #[arg(long, value_parser = either("comma", "point"), ignore_case = true)]
    decimal: Option<bool>,
    /// The data are A·DH·B', and this is A
    #[arg(long, value_name = "FILE")]
    left: Option<PathBuf>,
    /// The data are A·DH·B', and this is B
    #[arg(long, value_name = "FILE")]
    right: Option<PathBuf>,
    /// The data are weighted sums of DH's entries, listed as observation, row, column (all from 0) and weight
    #[arg(long, value_name = "FILE", conflicts_with_all = ["left", "right", "transpose"])]
    weights: Option<PathBuf>,
    /// The shape of DH [default: as far as the weights reach]
    #[arg(long, value_name = "MxN", requires = "weights")]
    shape: Option<Grid>,
}

/// A flag that takes one of two words, and is true for the first.
fn either(first: &'static str, second: &'static str) -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new([first, second]).map(move |word| word.eq_ignore_ascii_case(first))
}

/// For `map_err`: says which file a fault in the data is in.
pub fn about(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(_) => Error::Invalid(format!("{}: {}", path.display(), hints::with_hint(&error))),
        other => other,
    }
}

impl Input {
    fn table(&self, path: &Path, header: Option<bool>, row_names: Option<bool>) -> Result<Table> {
        let mut reading = Reading::default();
        (reading.header, reading.row_names, reading.decimal_comma) = (header, row_names, self.decimal);
        let table = Table::read(path, &reading)?;
        for notice in &table.noticed {
            ui::notice(format_args!("{}: {}", path.display(), advice::on_notice(notice)));
        }
        Ok(table)
    }

    pub fn matrix(&self, path: &Path) -> Result<Table> {
        let table = self.table(path, self.header, self.row_names)?;
        Ok(if self.transpose { table.transposed() } else { table })
    }

    /// A table whose first column may well count up, and is data unless it holds words or has no heading.
    pub fn list(&self, path: &Path) -> Result<Table> {
        match self.table(path, None, Some(false)) {
            Ok(table) if !table.names.columns.first().is_some_and(String::is_empty) => Ok(table),
            _ => self.table(path, None, None),
        }
    }

    pub fn dictionary(&self, path: &Path, data: &Table) -> Result<Array2<f64>> {
        let dictionary = self.table(path, None, None)?;
        let names = dictionary.names.rows.iter().zip(&data.names.rows);
        match names.enumerate().find(|(_, (theirs, ours))| theirs != ours) {
            Some((row, (theirs, ours))) => Err(about(path)(Error::Invalid(format!(
                "row {} is {theirs:?}, but in the data it is {ours:?}",
                row + 1
            )))),
            None => Ok(dictionary.values),
        }
    }

    /// Takes the values of the table from `source`, and leaves it with the names of DH's rows and columns.
    pub fn observe(&self, table: &mut Table, source: &Path) -> Result<Data> {
        let (values, names) = (std::mem::take(&mut table.values), &mut table.names);
        if let Some(path) = &self.weights {
            *names = Default::default();
            return self.weighted(values, &self.list(path)?).map_err(about(path));
        }
        let side = |path: &Option<PathBuf>, names: &mut Vec<String>| -> Result<_> {
            let Some(table) = path.as_ref().map(|path| self.table(path, None, None)).transpose()? else {
                return Ok(None);
            };
            *names = table.names.columns;
            Ok(Some(table.values))
        };
        match (side(&self.left, &mut names.rows)?, side(&self.right, &mut names.columns)?) {
            (None, None) => Data::matrix(values),
            (left, right) => Data::bilinear(values, left, right),
        }
        .map_err(about(source))
    }

    fn weighted(&self, values: Array2<f64>, list: &Table) -> Result<Data> {
        let heading = |start: &str| list.names.columns.iter().position(|name| name.to_lowercase().starts_with(start));
        let places = match ["obs", "row", "col", "weight"].map(heading) {
            [Some(observation), Some(row), Some(column), Some(weight)] => [observation, row, column, weight],
            _ if list.values.ncols() == 4 => [0, 1, 2, 3],
            _ => return Err(Error::Invalid("it needs the columns observation, row, column and weight".into())),
        };
        let weight = |entry: usize| {
            let [observation, row, column, weight] = places.map(|place| list.values[[entry, place]]);
            let index = |value: f64| match value >= 0.0 && value.fract() == 0.0 {
                true => Ok(value.min(1e15) as usize),
                false => {
                    Err(Error::Invalid(format!("entry {}: {value} is not an index, a whole number from 0", entry + 1)))
                }
            };
            Ok(Weight { observation: index(observation)?, row: index(row)?, column: index(column)?, weight })
        };
        let weights = (0..list.values.nrows()).map(weight).collect::<Result<Vec<_>>>()?;
        let reach = |index: fn(&Weight) -> usize| weights.iter().map(index).max().unwrap_or(0) + 1;
        match self.shape.as_ref().map(|shape| &shape.0[..]) {
            None => Data::weighted(values, [reach(|weight| weight.row), reach(|weight| weight.column)], &weights),
            Some(&[rows, columns]) => Data::weighted(values, [rows, columns], &weights),
            Some(_) => Err(Error::Invalid("--shape takes two sizes, such as 100x200".into())),
        }
    }
}
