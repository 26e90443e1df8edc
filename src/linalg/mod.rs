//! Every matrix product, and the only SIMD and `unsafe` code.

pub(crate) mod dense;
mod simd;

pub(crate) use simd::{Packed, Precision, TILE_ROWS, math, multiply, multiply_into, multiply_transposed, vectorized};
