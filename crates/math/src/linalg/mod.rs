//! Dense and sparse matrices, and sharing their rows among threads.

pub mod dense;
pub mod rows;
pub mod sparse;
pub mod tiles;
