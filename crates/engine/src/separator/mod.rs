//! Samples in, stems out, block by block.
//!
//! A [`Separator`] takes each batch of frames through a list of stages:
//!
//! | Stage | From | To | Looks ahead |
//! |---|---|---|---|
//! | `analysis` | Samples | The amplitude in each band | No |
//! | `tracking` | Amplitudes | The level, and the noise floor | No |
//! | `fitting` | Amplitudes | Each source's score in each band | No |
//! | the refiner, a `network::Stream` | The fit | Better scores | As far as the refiner sees |
//! | `masking` | Scores | Masks that add up to one | No |
//! | `synthesis` | Masks and samples | Stems | No |
//!
//! A stage owns what it writes. What a later stage reads after the refiner's look-ahead waits in a delay line.

mod analysis;
mod background;
mod by_channels;
mod by_turns;
mod fitting;
mod floor;
mod guide;
mod layout;
mod masking;
mod recipe;
mod room_tone;
mod settings;
mod stems;
mod stream;
mod synthesis;
mod tracking;

pub use guide::Guide;
pub use recipe::Recipe;
pub use settings::{Settings, Strength};
pub use stems::Misfit;
pub use stems::Stems;
pub use stream::Separator;
