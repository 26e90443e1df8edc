//! A matrix in the form that its file gave it.

use ndarray::Array2;
use separate_base::{Result, ensure};

use super::{Names, Notice, Sparse};

/// A matrix, dense or sparse, and what its file says beside the numbers.
#[derive(Clone, Debug)]
pub struct Table<V = Values> {
    pub values: V,
    /// The names of the rows and columns.
    pub names: Names,
    /// For a cube, the sizes of all its axes but the last. The columns form this grid, with its last axis changing
    /// fastest, and the rows are the cube's last axis.
    pub grid: Option<Vec<usize>>,
    /// What was skipped or had to be guessed.
    pub notices: Vec<Notice>,
}

/// The numbers of a [`Table`].
#[derive(Clone, Debug)]
pub enum Values {
    /// Every entry. NaN marks a missing one.
    Dense(Array2<f64>),
    /// The entries that are not zero.
    Sparse(Sparse),
}

impl Values {
    /// The number of rows, and of columns.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Dense(values) => values.dim().into(),
            Self::Sparse(values) => values.shape(),
        }
    }

    /// Every entry. Fails if there is no room to write a sparse matrix out.
    pub fn into_dense(self) -> Result<Array2<f64>> {
        match self {
            Self::Dense(values) => Ok(values),
            Self::Sparse(values) => values.to_dense(),
        }
    }
}

impl Table {
    /// A table of numbers alone.
    pub fn unnamed(values: Values) -> Self {
        Self { values, names: Names::default(), grid: None, notices: Vec::new() }
    }

    /// The matrix with its rows as columns. Fails for a cube, whose last axis is always its rows.
    pub fn transposed(self) -> Result<Self> {
        ensure!(self.grid.is_none(), "a cube cannot be transposed; save it with the spectrum as its last axis");
        let values = match self.values {
            Values::Dense(values) => Values::Dense(values.reversed_axes()),
            Values::Sparse(values) => Values::Sparse(values.transposed()),
        };
        Ok(Self { values, names: self.names.transposed(), ..self })
    }

    /// The same with every entry written out. Fails if a sparse matrix is too large for that.
    pub fn into_dense(self) -> Result<Table<Array2<f64>>> {
        let Self { values, names, grid, notices } = self;
        Ok(Table { values: values.into_dense()?, names, grid, notices })
    }
}
