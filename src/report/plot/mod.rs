//! Curves and images.
