//! Non-negative matrix factorization. It knows only matrices.

mod dictionary;
mod divergence;
mod learn;
pub mod solve;
mod start;

pub use dictionary::{Dictionary, Fit, ITERATIONS, Objective};
pub use divergence::Divergence;
pub use learn::{Learned, Learning, learn};
