//! Solvers for a whole matrix.
