//! Splitting a recording into components, with no training.
