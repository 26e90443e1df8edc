//! Matrices that store only the entries that are not zero.

use ndarray::Array2;
use separate_base::{Result, ensure, memory};

/// One stored value of a [`Sparse`] matrix. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// A matrix whose entries are zero unless they are stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse(#[doc(hidden)] pub Compressed<f64>);

impl Sparse {
    /// A matrix with this many rows and columns. The entries may come in any order, and repeated ones are added up.
    pub fn new(shape: [usize; 2], mut entries: Vec<Entry>) -> Result<Self> {
        let [rows, columns] = shape;
        ensure!(rows.max(columns) <= u32::MAX as usize, OverLimit => "a side of {rows} × {columns} is over 4,294,967,295");
        room_for(64.0 * (rows + columns) as f64, shape)?;
        entries.sort_unstable_by_key(|entry| u64::from(entry.row) << 32 | u64::from(entry.column));
        let mut matrix = Compressed {
            width: columns,
            starts: vec![0; rows + 1],
            columns: Vec::with_capacity(entries.len()),
            values: Vec::with_capacity(entries.len()),
        };
        for repeats in entries.chunk_by(|a, b| a.row == b.row && a.column == b.column) {
            let Entry { row, column, .. } = repeats[0];
            ensure!(
                (row as usize) < rows && (column as usize) < columns,
                "entry [{row}, {column}] is outside a {rows} × {columns} matrix"
            );
            let value: f64 = repeats.iter().map(|entry| entry.value).sum();
            ensure!(!value.is_infinite(), "entry [{row}, {column}] is infinite");
            if value != 0.0 {
                matrix.starts[row as usize + 1] += 1;
                matrix.columns.push(column);
                matrix.values.push(value);
            }
        }
        accumulate(&mut matrix.starts);
        Ok(Self(matrix))
    }

    /// The number of rows, and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.0.height(), self.0.width]
    }

    /// The entries that are not zero, row by row.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.0.height()).flat_map(move |row| {
            let (columns, values) = self.0.row(row);
            columns.iter().zip(values).map(move |(&column, &value)| Entry { row: row as u32, column, value })
        })
    }

    /// The matrix with its rows as columns.
    #[must_use]
    pub fn transposed(&self) -> Self {
        Self(self.0.transposed())
    }

    /// The matrix with its zeros written out. Fails if there is no room for that.
    pub fn to_dense(&self) -> Result<Array2<f64>> {
        let [rows, columns] = self.shape();
        room_for(16.0 * rows as f64 * columns as f64, self.shape())?;
        Ok(self.written_out())
    }

    #[doc(hidden)]
    pub fn written_out(&self) -> Array2<f64> {
        let mut dense = Array2::zeros(self.shape());
        for entry in self.entries() {
            dense[[entry.row as usize, entry.column as usize]] = entry.value;
        }
        dense
    }

    /// The values that are not zero.
    #[doc(hidden)]
    pub fn stored(&self) -> &[f64] {
        &self.0.values
    }
}

fn room_for(bytes: f64, [rows, columns]: [usize; 2]) -> Result<()> {
    memory::room_for(bytes, || format!("a {rows} × {columns} matrix"))
}

/// Compressed sparse rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Compressed<T> {
    width: usize,
    /// Where each row starts in `columns` and `values`, and where the last one ends.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Compressed<T> {
    pub fn height(&self) -> usize {
        self.starts.len() - 1
    }

    /// The columns and the values that one row stores.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[u32], &[T]) {
        let stored = self.starts[row]..self.starts[row + 1];
        (&self.columns[stored.clone()], &self.values[stored])
    }

    /// The same pattern, with each value replaced. `change` is given its column too.
    pub fn map<U>(&self, change: impl Fn(usize, T) -> U) -> Compressed<U> {
        let values = self.columns.iter().zip(&self.values).map(|(&column, &value)| change(column as usize, value));
        Compressed {
            width: self.width,
            starts: self.starts.clone(),
            columns: self.columns.clone(),
            values: values.collect(),
        }
    }

    pub fn transposed(&self) -> Self {
        let mut starts = vec![0; self.width + 1];
        for &column in &self.columns {
            starts[column as usize + 1] += 1;
        }
        accumulate(&mut starts);
        let mut next = starts.clone();
        let mut rows = vec![0; self.values.len()];
        let mut values = vec![T::default(); self.values.len()];
        for row in 0..self.height() {
            let (columns, stored) = self.row(row);
            for (&column, &value) in columns.iter().zip(stored) {
                let at = &mut next[column as usize];
                rows[*at] = row as u32;
                values[*at] = value;
                *at += 1;
            }
        }
        Self { width: self.height(), starts, columns: rows, values }
    }
}

impl Compressed<f64> {
    /// From each row's columns and values.
    pub fn from_rows(width: usize, rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>) -> Self {
        let mut matrix = Self { width, starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for row in rows {
            for (column, value) in row {
                matrix.columns.push(column as u32);
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.values.len());
        }
        matrix
    }

    /// The matrix times a narrow, dense one.
    pub fn times(&self, dense: &Array2<f64>) -> Array2<f64> {
        let (width, dense) = (dense.ncols(), dense.as_standard_layout());
        let dense = dense.as_slice().expect("it is in the standard layout");
        let mut product = Array2::zeros((self.height(), width));
        for (row, sums) in product.rows_mut().into_iter().enumerate() {
            let (sums, (columns, weights)) = (sums.into_slice().expect("it is in the standard layout"), self.row(row));
            for (column, weight) in columns.iter().zip(weights) {
                for (sum, value) in sums.iter_mut().zip(&dense[*column as usize * width..][..width]) {
                    *sum += weight * value;
                }
            }
        }
        product
    }
}

/// Replaces counts with their running totals.
fn accumulate(counts: &mut [usize]) {
    for at in 1..counts.len() {
        counts[at] += counts[at - 1];
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn entries_in_any_order_add_up_and_transpose() {
        let entry = |row, column, value| Entry { row, column, value };
        let entries = vec![entry(2, 0, 4.0), entry(0, 1, 1.0), entry(2, 1, 0.0), entry(0, 1, 2.0), entry(0, 0, 5.0)];
        let matrix = Sparse::new([3, 2], entries.clone()).unwrap();
        assert_eq!(matrix.to_dense().unwrap(), array![[5.0, 3.0], [0.0, 0.0], [4.0, 0.0]]);
        assert_eq!(matrix.transposed().to_dense().unwrap(), array![[5.0, 0.0, 4.0], [3.0, 0.0, 0.0]]);
        assert_eq!(matrix.stored().len(), 3);
        assert!(Sparse::new([2, 2], entries).is_err());
    }
}
