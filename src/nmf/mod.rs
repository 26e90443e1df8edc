//! Non-negative matrix factorization.
