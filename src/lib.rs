//! Splits a one-microphone recording into named sources, each learned from your own examples.
//!
//! # The whole job
//!
//! A [`Request`](workflow::Request) does all that the command does. This is `separate talk.wav --labels l.txt --report`,
//! made brief by leaving out the refiner:
//!
//! ```
//! use separate::Progress;
//! use separate::workflow::{Quality, Request};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (talk, labels) = ("assets/man-examples.flac", folder.path().join("l.txt"));
//! # std::fs::write(&labels, "0\t8\tanna\n8\t17\tben\n")?;
//! let mut request = Request::new([talk]);
//! request.labels = Some(labels);
//! request.quality = Some(Quality::Fast);
//! request.job.for_report = true;
//! request.job.folder = folder.path().join("separated");
//! for separated in request.run(Progress::NONE, &mut |notice| eprintln!("{notice}"))? {
//!     println!("{:?} and {:?}", separated.stems, separated.report);
//! #   assert!(separated.stems.len() == 2 && separated.report.unwrap().exists());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Separating samples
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
//! | All of a separation, from files to files | [`workflow`] |
//! | Learning and keeping sources | [`Examples`], [`Model`], [`Refiner`], [`Store`], [`Labels`] |
//! | Reading and writing sound | [`audio`] |
//! | Sound cards, pipes and plug-ins | [`live`] |
//! | Scoring stems | [`eval`] |
//! | Splitting a recording with no examples | [`decompose`] |
//! | Factoring any matrix, with Gaussian-process priors | [`factor`], [`table`] |
//! | Pages to look at | [`report`] |
//! | A page to correct a separation in, by ear | `editor`, with the feature of that name |
//!
//! The library never prints or exits. Long work reports to a [`Progress`], which can cancel it, and runs on the current
//! rayon pool.

mod archive;
pub mod audio;
pub mod decompose;
#[cfg(feature = "editor")]
pub mod editor;
mod error;
pub mod eval;
pub mod factor;
mod gp;
mod input;
mod job;
mod labels;
mod linalg;
pub mod live;
mod memory;
mod model;
mod network;
mod nmf;
mod output;
mod progress;
mod quantile;
mod random;
mod ranges;
mod records;
mod refiner;
pub mod report;
mod segmenter;
mod separator;
mod shell;
pub mod table;
mod time;
mod turns;
pub mod workflow;

pub use error::{Error, ErrorKind, Result};
pub use job::{Job, Separated};
pub use labels::Labels;
pub use model::{Examples, Model, ModelInfo, Store, Training};
pub use nmf::Divergence;
pub use output::Existing;
pub use progress::{EarlyStop, Progress, Step};
pub use refiner::{Effort, Forecast, Refiner, RefinerInfo, Refining};
pub use separator::{Separator, Settings, Stems, Strength};
pub use time::{Clock, Span};
