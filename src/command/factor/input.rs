//! Reading the matrix, and the tables that go with it.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ndarray::Array2;

use super::advice;
use crate::command::ui;
use crate::factor::{Data, Grid, Weight};
use crate::report::NamedAxis;
use crate::table::{Names, Notice, Reading, Table, Values};
use crate::{Error, Result};

type Dense = Table<Array2<f64>>;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// The file has a sample in each row. The other flags then speak of the turned matrix
    #[arg(long)]
    pub transpose: bool,
    /// The matrix to read from a MAT, NPZ or HDF5 file [default: the largest, or X in h5ad]
    #[arg(long, value_name = "NAME", conflicts_with = "sheet")]
    variable: Option<String>,
    /// The sheet to read from a workbook [default: the largest]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The standard deviation of each value, in a matrix laid out like the data
    #[arg(long, value_name = "FILE")]
    uncertainty: Option<PathBuf>,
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
    move |error| error.in_file(path)
}

/// A file's name without its folders, which a saved page should not give away.
pub fn shown(path: &Option<PathBuf>) -> Option<String> {
    Some(path.as_ref()?.file_name()?.display().to_string())
}

fn announce(path: &Path, notices: &[Notice]) {
    for notice in notices {
        ui::notice(format_args!("{}: {}", path.display(), advice::on_notice(notice)));
    }
}

impl Input {
    fn reading(&self, header: Option<bool>, row_names: Option<bool>) -> Reading {
        Reading { header, row_names, decimal_comma: self.decimal }
    }

    fn dense(&self, path: &Path, row_names: Option<bool>) -> Result<Dense> {
        Table::read(path, &self.reading(None, row_names), None)?.into_dense().map_err(about(path))
    }

    fn table(&self, path: &Path, row_names: Option<bool>) -> Result<Dense> {
        let table = self.dense(path, row_names)?;
        announce(path, &table.notices);
        Ok(table)
    }

    /// The heading of a turned file's first column goes to the axis of the `columns`.
    pub fn matrix(&self, path: &Path, columns: &mut Vec<NamedAxis>) -> Result<Table> {
        let part = self.variable.as_deref().or(self.sheet.as_deref());
        let table = Table::read(path, &self.reading(self.header, self.row_names), part)?;
        announce(path, &table.notices);
        if !self.transpose {
            return Ok(table);
        }
        columns.push(NamedAxis { name: table.names.corner.clone(), ..NamedAxis::default() });
        table.transposed().map_err(about(path))
    }

    /// A table whose first column may well count up, and is data unless it holds words or has no heading.
    pub fn list(&self, path: &Path) -> Result<Dense> {
        match self.table(path, Some(false)) {
            Ok(table) if !table.names.columns.first().is_some_and(String::is_empty) => Ok(table),
            _ => self.table(path, None),
        }
    }

    /// The dictionary, with a row for each of the `rows` rows of DH, which have these names.
    pub fn dictionary(&self, path: &Path, names: &Names, rows: usize) -> Result<Dense> {
        let table = self.dense(path, None)?.with_rows_like(&names.rows, rows).map_err(about(path))?;
        announce(path, &table.notices);
        Ok(table)
    }

    /// What was observed. `names` come as those of the `values` from `source`, and are left as those of DH.
    pub fn observe(&self, values: Values, names: &mut Names, source: &Path) -> Result<Data> {
        let Some(path) = &self.uncertainty else { return self.through_operator(values, names, source) };
        let table = Table::read(path, &self.reading(self.header, self.row_names), None)?;
        let table = if self.transpose { table.transposed() } else { Ok(table) };
        let table = table.and_then(|table| table.into_dense()?.shaped_like(names)).map_err(about(path))?;
        announce(path, &table.notices);
        self.through_operator(values, names, source)?.with_uncertainty(table.values.view()).map_err(about(path))
    }

    /// The files that these flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.uncertainty, &self.left, &self.right, &self.weights].into_iter().flatten()
    }

    /// Each of these flags, with its value if it was given.
    pub fn record(&self) -> Vec<(&'static str, Option<String>)> {
        let word = |flag: Option<bool>, yes: &str, no: &str| flag.map(|flag| if flag { yes } else { no }.to_owned());
        vec![
            ("transpose", self.transpose.then(|| "yes".to_owned())),
            ("variable", self.variable.clone()),
            ("sheet", self.sheet.clone()),
            ("header", word(self.header, "yes", "no")),
            ("row names", word(self.row_names, "yes", "no")),
            ("decimal", word(self.decimal, "comma", "point")),
            ("uncertainty", shown(&self.uncertainty)),
            ("left", shown(&self.left)),
            ("right", shown(&self.right)),
            ("weights", shown(&self.weights)),
        ]
    }

    /// Whether the columns of DH are those of the file.
    pub fn keeps_columns(&self) -> bool {
        self.right.is_none() && self.weights.is_none()
    }

    fn through_operator(&self, values: Values, names: &mut Names, source: &Path) -> Result<Data> {
        if let Some(path) = &self.weights {
            *names = Names::default();
            return self.weighted(values.into_dense().map_err(about(source))?, &self.list(path)?).map_err(about(path));
        }
        let side = |path: &Option<PathBuf>, names: &mut Vec<String>| -> Result<_> {
            let Some(path) = path else { return Ok(None) };
            let table = self.table(path, None)?;
            *names = table.names.columns;
            Ok(Some(table.values))
        };
        let (left, right) = (side(&self.left, &mut names.rows)?, side(&self.right, &mut names.columns)?);
        let data = match values {
            values if left.is_some() || right.is_some() => {
                values.into_dense().and_then(|values| Data::bilinear(values, left, right))
            }
            Values::Dense(values) => Data::matrix(values),
            Values::Sparse(values) => Data::sparse(values),
        };
        data.map_err(about(source))
    }

    fn weighted(&self, values: Array2<f64>, list: &Dense) -> Result<Data> {
        let heading = |start: &str| list.names.columns.iter().position(|name| name.to_lowercase().starts_with(start));
        let places = match ["obs", "row", "col", "weight"].map(heading) {
            [Some(observation), Some(row), Some(column), Some(weight)] => [observation, row, column, weight],
            _ if list.values.ncols() == 4 => [0, 1, 2, 3],
            _ => {
                return Err(Error::invalid("it needs the columns observation, row, column and weight"));
            }
        };
        let weight = |entry: usize| {
            let [observation, row, column, weight] = places.map(|place| list.values[[entry, place]]);
            let index = |value: f64| match value >= 0.0 && value.fract() == 0.0 {
                true => Ok(value.min(1e15) as usize),
                false => {
                    Err(Error::invalid(format!("entry {}: {value} is not an index, a whole number from 0", entry + 1)))
                }
            };
            Ok(Weight { observation: index(observation)?, row: index(row)?, column: index(column)?, weight })
        };
        let weights = (0..list.values.nrows()).map(weight).collect::<Result<Vec<_>>>()?;
        let reach = |index: fn(&Weight) -> usize| weights.iter().map(index).max().unwrap_or(0) + 1;
        match self.shape.as_ref().map(|shape| &shape.0[..]) {
            None => Data::weighted(values, [reach(|weight| weight.row), reach(|weight| weight.column)], &weights),
            Some(&[rows, columns]) => Data::weighted(values, [rows, columns], &weights),
            Some(_) => Err(Error::invalid("--shape takes two sizes, such as 100x200")),
        }
    }
}
