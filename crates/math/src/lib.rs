//! Numbers only: matrices, non-negative matrix factorization, and a small neural network. None of it knows of sound.

pub mod linalg;
pub mod network;
pub mod nmf;
pub mod random;
pub mod testing;
