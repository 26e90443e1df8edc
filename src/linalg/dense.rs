//! Double-precision products and decompositions.
