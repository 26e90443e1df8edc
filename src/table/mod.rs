//! Matrices in CSV, TSV and NPY files.
