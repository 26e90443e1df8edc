//! Matrix products.

pub(crate) mod dense;
