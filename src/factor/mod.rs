//! Non-negative factorization of any matrix.
