//! Splits a one-microphone recording into named sources, each learned from your own examples.
//!
//! # Separating
//!
//! Learn each source, then run a [`Separator`] over the mixture:
//!
//! ```
//! use separate::audio::Reader;
//! use separate::{Examples, Model, Progress, Separator, Settings, Training, eval};
//!
//! let (mut models, mut voices) = (Vec::new(), Vec::new());
//! for name in ["woman", "man"] {
//!     let mut examples = Examples::new();
//!     examples.add_path(format!("assets/{name}-examples.flac"))?;
//!     models.push(Model::train(name, &examples, &Training::default(), Progress::NONE)?);
//!
//!     let mut samples = Vec::new();
//!     Reader::open(format!("assets/{name}-test.flac"))?.read(usize::MAX, &mut samples)?;
//!     voices.push(samples);
//! }
//! let mixture: Vec<f32> = voices[0].iter().zip(&voices[1]).map(|(a, b)| a + b).collect();
//!
//! let format = separate::audio::Format::new(16_000, 1)?;
//! let stems = Separator::new(&models, None, format, &Settings::default())?.split(&mixture)?;
//! assert!(eval::si_sdr(&stems[0], &voices[0]) > 5.0);
//! # Ok::<(), separate::Error>(())
//! ```
//!
//! For a stream, call [`Separator::push`] with blocks of any size. For similar voices, pass a [`Refiner`].
//!
//! # From file to files
//!
//! A [`Job`] reads a file of any length in bounded memory. This one learns a voice from a stretch of a recording, and
//! writes the voice and the rest:
//!
//! ```
//! use separate::audio::Reader;
//! use separate::{Examples, Job, Model, Progress, Settings, Training};
//!
//! let mut input = Reader::open("assets/man-examples.flac")?;
//! let mut examples = Examples::new();
//! examples.add_spans(&input, &["0:00-0:10".parse()?])?;
//! let reader = Model::train("reader", &examples, &Training::default(), Progress::NONE)?;
//!
//! let mut settings = Settings::default();
//! settings.rest = true;
//! let folder = tempfile::tempdir()?;
//! let separated = Job::new(folder.path()).run(&mut input, &[reader], None, &settings, Progress::NONE)?;
//! assert!(separated.stems[1].1.ends_with("rest.wav"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where things are
//!
//! | For | Use |
//! |---|---|
//! | Learning and keeping sources | [`Examples`], [`Model`], [`Refiner`], [`Store`], [`Labels`] |
//! | Reading and writing sound | [`audio`] |
//! | Sound cards and pipes | [`live`] |
//! | Scoring stems | [`eval`] |
//! | Splitting a recording with no examples | [`decompose`] |
//! | Factoring any matrix, with Gaussian-process priors | [`factor`], [`table`] |
//! | Pages to look at | [`report`] |
//!
//! The library never prints or exits. Long work reports to a [`Progress`], which can cancel it, and runs on the current
//! rayon pool.

mod archive;
pub mod audio;
pub mod decompose;
mod error;
pub mod eval;
pub mod factor;
mod gp;
mod input;
mod labels;
mod linalg;
pub mod live;
mod memory;
mod model;
mod nmf;
mod output;
mod progress;
mod random;
pub mod report;
mod separation;
pub mod table;
mod time;

pub use error::{Error, ErrorKind, Result};
pub use labels::Labels;
pub use model::{Examples, Model, ModelInfo, Store, Training};
pub use nmf::Divergence;
pub use output::Existing;
pub use progress::{Progress, Step};
pub use separation::{
    Effort, Forecast, Job, Refiner, RefinerInfo, Refining, Separated, Separator, Settings, Stems, Strength,
};
pub use time::{Clock, Span};
