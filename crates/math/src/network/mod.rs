//! A small convolutional network over frames: running it, its gradient, and its optimiser. It knows only numbers.
//!
//! The refiner is one such network, and the detector of turns is another.

mod architecture;
mod backprop;
mod delay;
mod gradient;
mod layer;
mod net;
mod optimiser;
mod orthogonal;
mod pass;
mod stream;
mod taps;

pub use architecture::{Architecture, Prior, Weights};
pub use backprop::TrainingNet;
pub use delay::DelayLine;
pub use gradient::Gradient;
pub use layer::Layer;
pub use net::{Net, sigmoid};
pub use optimiser::{Optimiser, State, learning_rate};
pub use pass::Pass;
pub use stream::Stream;
pub use taps::{Excerpts, Taps};
