//! Pages about a factorization.
