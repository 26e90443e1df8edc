//! Non-negative factorization with Gaussian-process priors, after Schmidt and Laurberg (2008).
//!
//! X ≈ DH, where X is M × N, D is M × K and H is K × N. Each component of each factor is a Gaussian process G
//! passed through a [`Link`] that makes it positive. G is written as Lz, where the [`Root`] L satisfies LL' = kernel,
//! so that the *latent* vector z is standard normal, has no constraints, and no kernel is ever inverted:
//!
//! ```text
//! z ── Root ──▶ G ── Link ──▶ D, H ── Operator ──▶ prediction ── Likelihood ──▶ misfit
//!
//! J(z) = misfit / dispersion + |z|² / 2
//! ```
//!
//! The *dispersion* is the noise's variance where the prediction is 1. Each stage is a trait with its own adjoint.

mod background;
mod diagnose;
mod hierarchy;
mod kernel;
mod likelihood;
mod link;
mod metric;
mod operator;
mod optimise;
mod posterior;
mod relevance;
mod root;
mod sample;

pub use background::Background;
pub use diagnose::{Mixing, mixing};
pub use hierarchy::{Hierarchy, Hyperparameter};
pub use kernel::{Covariance, Geometry, Spacing, flat_root};
pub use likelihood::{Likelihood, likelihood};
pub use link::{Exponential, HalfNormal, Link, Weibull};
pub use operator::{Bilinear, Identity, Operator, Term, Weighted};
pub use optimise::{Descent, Mode};
pub use posterior::{Posterior, Side};
pub use relevance::shrink;
pub use root::{Each, Family, Root};
pub use sample::{Chain, Sampler};

use separate_math::nmf::solve::Pair;
