//! Non-negative matrix factorization.

pub(crate) mod solve;
