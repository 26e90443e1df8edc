//! Every matrix product, and the only SIMD and `unsafe` code.

pub(crate) mod dense;
pub(crate) mod rows;
mod simd;
pub(crate) mod sparse;
pub(crate) mod tiles;

pub(crate) use simd::{
    PANEL, Packed, Precision, TILE_ROWS, math, multiply, multiply_into, multiply_transposed, sum_transposed, vectorized,
};
