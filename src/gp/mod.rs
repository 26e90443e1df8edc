//! Gaussian-process priors for the factors.
