//! Matching a second table to the data by name: a dictionary, or the uncertainty of each value.

use std::collections::HashMap;

use ndarray::{Array2, Axis};
use separate_base::{Error, Result, ensure};

use super::{Names, Notice, Table};

impl Table<Array2<f64>> {
    /// The table with a row for each of the data's `count` rows, in their order, as a dictionary must be.
    ///
    /// If the data's rows have `names` and so has the table, they are matched by name, in whatever order and letter
    /// case, and rows that the data lack are dropped. Otherwise the order is taken as it is. A table that has the
    /// data's rows as its columns is transposed.
    pub fn with_rows_like(self, names: &[String], count: usize) -> Result<Self> {
        let (by_rows, by_columns) = (shared(&self.names.rows, names), shared(&self.names.columns, names));
        let turned = match by_rows.max(by_columns) {
            0 => self.values.nrows() != count && self.values.ncols() == count,
            _ => by_columns > by_rows,
        };
        let table = if turned { self.turned().noting(Notice::Transposed) } else { self };
        table.ordered(names, "row")
    }

    /// The table with the data's rows and columns in their order, as the uncertainties must be. It must already be
    /// the same way round as the data.
    pub fn shaped_like(self, names: &Names) -> Result<Self> {
        let corner = self.names.corner.clone();
        let mut table = self.ordered(&names.rows, "row")?.turned().ordered(&names.columns, "column")?.turned();
        table.names.corner = corner;
        Ok(table)
    }

    /// Puts the rows in the order of `wanted`. `side` is what they are called in the data.
    fn ordered(self, wanted: &[String], side: &str) -> Result<Self> {
        let own = &self.names.rows;
        if wanted.is_empty() || own.is_empty() || own == wanted {
            return Ok(self);
        }
        let exact: HashMap<&str, usize> = own.iter().map(String::as_str).zip(0..).collect();
        let mut loose: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, name) in own.iter().enumerate() {
            loose.entry(key(name)).or_default().push(at);
        }
        let mut order = Vec::new();
        for name in wanted {
            let Some(places) = loose.get(&key(name)) else {
                let (found, first) = (shared(own, wanted), &own[0]);
                return Err(Error::invalid(format!(
                    "it has no {side} {name:?}. It has {found} of the data's {} {side} names, and its first is {first:?}",
                    wanted.len()
                )));
            };
            let same_spelling = places.iter().filter(|&&at| own[at] == *name).count();
            ensure!(places.len() == 1 || same_spelling == 1, "it has several {side}s named {name:?}");
            order.push(if places.len() == 1 { places[0] } else { exact[name.as_str()] });
        }
        let unused = own.len().saturating_sub(order.len());
        let names = Names { rows: wanted.to_vec(), ..self.names };
        let table = Self { values: self.values.select(Axis(0), &order), names, ..self };
        Ok(if unused > 0 { table.noting(Notice::NamesUnused(unused)) } else { table })
    }

    fn turned(self) -> Self {
        Self { values: self.values.reversed_axes(), names: self.names.transposed(), ..self }
    }

    fn noting(mut self, notice: Notice) -> Self {
        self.notices.push(notice);
        self
    }
}

/// A name without the ways of spelling it: `400` and `400.0` are the same, and so are `TP53` and `Tp53`.
fn key(name: &str) -> String {
    name.trim().parse::<f64>().map_or_else(|_| name.trim().to_lowercase(), |number| number.to_string())
}

/// How many of `wanted` are among `own`.
fn shared(own: &[String], wanted: &[String]) -> usize {
    let own: std::collections::HashSet<String> = own.iter().map(|name| key(name)).collect();
    wanted.iter().filter(|name| own.contains(&key(name))).count()
}
