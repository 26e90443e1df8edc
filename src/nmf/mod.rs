//! Non-negative matrix factorization. It knows only matrices.

mod dictionary;
mod divergence;
mod learn;
pub(crate) mod solve;

pub(crate) use dictionary::{Dictionary, Fit, ITERATIONS, Objective};
pub use divergence::Divergence;
pub(crate) use learn::{Learned, Learning, learn};
