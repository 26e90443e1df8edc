//! A small convolutional network over frames: running it, its gradient, and its optimiser. It knows only numbers.
//!
//! The refiner is one such network, and the detector of turns is another.

mod architecture;
mod backprop;
mod net;
mod optimiser;
mod stream;
mod taps;

pub(crate) use architecture::{Architecture, Weights};
pub(crate) use backprop::{Learner, Pass};
pub(crate) use net::{Net, sigmoid};
pub(crate) use optimiser::{Optimiser, State};
pub(crate) use stream::Stream;
