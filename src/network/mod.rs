//! A small convolutional network over frames: running it, its gradient, and its optimiser. It knows only numbers.
//!
//! The refiner is one such network, and the detector of turns is another.

mod architecture;
mod backprop;
mod gradient;
mod net;
mod optimiser;
mod orthogonal;
mod stream;
mod taps;

pub(crate) use architecture::{Architecture, BlockKind, Weights};
pub(crate) use backprop::{Pass, TrainingNet};
pub(crate) use gradient::Gradient;
pub(crate) use net::{Net, sigmoid};
pub(crate) use optimiser::{Optimiser, State, learning_rate};
pub(crate) use stream::Stream;
pub(crate) use taps::Excerpts;
