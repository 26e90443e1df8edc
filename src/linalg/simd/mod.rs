//! Single-precision products on the widest SIMD that the processor has.
//!
//! The right operand is packed once and used many times. Each entry of a product is one chain of additions in a fixed
//! order, so it does not depend on which other rows are computed beside it. Nothing here allocates after packing.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod bf16;
mod isa;
mod kernel;
pub(crate) mod math;
mod packed;
mod product;
mod transposed;

pub(crate) use isa::vectorized;
pub(crate) use kernel::TILE_ROWS;
pub(crate) use packed::{Packed, Precision};
pub(crate) use product::{multiply, multiply_into};
pub(crate) use transposed::{PANEL, multiply_transposed, sum_transposed};
