//! From the arrays that binary files hold to matrices.

use std::path::Path;

use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use separate_base::{Error, Result};

use super::{Entry, Notice, Sparse, Table, Values};

/// Numbers along any number of axes.
pub(super) struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
    /// Whether the first axis changes fastest, as in MATLAB and Fortran.
    pub column_major: bool,
}

impl Array {
    /// Refuses an array too large to be held, and otherwise returns its number of values.
    pub fn check_size(path: &Path, shape: &[u64]) -> Result<usize> {
        let rest = shape.iter().skip(1).fold(1_u64, |count, &size| count.saturating_mul(size));
        let first = shape.first().copied().unwrap_or(1);
        super::check_size(path, first, rest)?;
        Ok(first.saturating_mul(rest) as usize)
    }

    /// One axis is a single column. Three or more are a cube, whose last axis becomes the rows.
    pub fn into_table(self, path: &Path) -> Result<Table> {
        let malformed = |error| Error::malformed(path, error);
        if self.values.is_empty() {
            return Err(Error::malformed(path, "the array is empty"));
        }
        let array =
            ArrayD::from_shape_vec(IxDyn(&self.shape).set_f(self.column_major), self.values).map_err(malformed)?;
        if array.iter().any(|value| value.is_infinite())
            && let Some((at, _)) = array.indexed_iter().find(|(_, value)| value.is_infinite())
        {
            return Err(Error::malformed(path, format!("entry {:?} is infinite", ndarray::Dimension::slice(&at))));
        }
        let count = array.len();
        match self.shape[..] {
            [] | [_] => Ok(Table::unnamed(Values::Dense(array.into_shape_clone((count, 1)).map_err(malformed)?))),
            [_, _] => Ok(Table::unnamed(Values::Dense(array.into_dimensionality().map_err(malformed)?))),
            [ref grid @ .., bands] => {
                let spectra = array.into_shape_clone((count / bands, bands)).map_err(malformed)?;
                let mut cube = Table::unnamed(Values::Dense(spectra.reversed_axes()));
                cube.grid = Some(grid.to_vec());
                cube.notices.push(Notice::Cube(self.shape));
                Ok(cube)
            }
        }
    }
}

/// A sparse matrix as SciPy, MATLAB and AnnData store it: line after line, where a line is a row or a column.
pub(super) struct CompressedLines {
    pub shape: [usize; 2],
    pub by_rows: bool,
    /// Where each line starts in `indices` and `values`, and where the last one ends.
    pub starts: Vec<f64>,
    pub indices: Vec<f64>,
    pub values: Vec<f64>,
}

impl CompressedLines {
    pub fn into_sparse(self, path: &Path) -> Result<Sparse> {
        let damaged = || Error::malformed(path, "the parts of its sparse matrix do not agree");
        if self.starts.len().checked_sub(1) != Some(self.shape[usize::from(!self.by_rows)]) || !self.starts.is_sorted()
        {
            return Err(damaged());
        }
        let mut entries = Vec::with_capacity(self.values.len());
        for (line, ends) in (0..).zip(self.starts.windows(2)) {
            let stored = ends[0] as usize..ends[1] as usize;
            let (indices, values) =
                self.indices.get(stored.clone()).zip(self.values.get(stored)).ok_or_else(damaged)?;
            for (&index, &value) in indices.iter().zip(values) {
                let index = as_index(index).ok_or_else(damaged)?;
                let (row, column) = if self.by_rows { (line, index) } else { (index, line) };
                entries.push(Entry { row, column, value });
            }
        }
        Sparse::new(self.shape, entries).map_err(|error| error.in_file(path))
    }
}

pub(super) fn as_index(value: f64) -> Option<u32> {
    (f64::from(value as u32) == value).then_some(value as u32)
}
