//! Single-precision products on the widest SIMD that the processor has. This is the library's only `unsafe` code.
//!
//! The right operand is packed once and used many times. Each entry of a product is one chain of additions in a fixed
//! order, so it does not depend on which other rows are computed beside it. Nothing here allocates after packing.

#[cfg(target_arch = "x86_64")]
mod bf16;
mod isa;
mod kernel;
pub mod math;
mod packed;
mod product;
mod transposed;

pub use isa::vectorized;
pub use kernel::TILE_ROWS;
pub use packed::{Packed, Precision};
pub use product::{multiply, multiply_into};
pub use transposed::{PANEL, multiply_transposed, sum_transposed};
