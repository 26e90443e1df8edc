//! A sparse matrix with a row for each block.

use ndarray::Array2;

/// Each row's columns and values.
pub(super) struct Sparse(pub Vec<Vec<(usize, f64)>>);

impl Sparse {
    /// The matrix times `values`.
    pub fn times(&self, values: &Array2<f64>) -> Array2<f64> {
        let (width, values) = (values.ncols(), values.as_standard_layout());
        let values = values.as_slice().expect("it is in the standard layout");
        let mut product = Array2::zeros((self.0.len(), width));
        for (entries, sums) in self.0.iter().zip(product.rows_mut()) {
            let sums = sums.into_slice().expect("it is in the standard layout");
            for (column, weight) in entries {
                for (sum, value) in sums.iter_mut().zip(&values[column * width..][..width]) {
                    *sum += weight * value;
                }
            }
        }
        product
    }

    pub fn transposed(&self, columns: usize) -> Self {
        let mut rows = vec![Vec::new(); columns];
        for (row, entries) in self.0.iter().enumerate() {
            entries.iter().for_each(|(column, value)| rows[*column].push((row, *value)));
        }
        Self(rows)
    }
}
