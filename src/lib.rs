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

#[doc(hidden)]
pub mod command;

pub use separate_audio::labels::{Labels, Totals, Transcript};
pub use separate_base::results::Earlier;
pub use separate_base::{Clock, EarlyStop, Error, ErrorKind, Existing, Progress, Result, Span, Step};
pub use separate_engine::{
    Effort, Examples, Forecast, Job, Levelled, Model, ModelInfo, Refiner, RefinerInfo, Refining, Separated, Separator,
    Settings, Stems, Store, Strength, Training,
};
pub use separate_math::nmf::Divergence;

pub mod audio {
    //! Reading and writing sound, block by block. Samples are `f32`, from −1 to 1, with the channels interleaved.

    pub use separate_audio::{Container, Encoding, Format, Metadata, Notice, Opening, Reader, Writer, find};
}

pub mod decompose {
    //! Splitting a recording into components, with no training.
    //!
    //! The amplitude spectrogram is factored under the KL divergence. Each component is one spectrum whose loudness
    //! changes with time, and its track is its share of the recording at each time and frequency, so the tracks add up.
    //!
    //! ```
    //! use separate::Progress;
    //! use separate::audio::Reader;
    //! use separate::decompose::{Decomposition, Settings, Tracks};
    //!
    //! # let scratch = tempfile::tempdir()?;
    //! # let folder = scratch.path();
    //! let mut recording = Reader::open("assets/woman-test.flac")?;
    //! let mut settings = Settings::new(4);
    //! settings.duration = Some(2.0);
    //! let found = Decomposition::new(&mut recording, &settings, Progress::NONE)?;
    //!
    //! let mut tracks = Tracks::new(folder);
    //! tracks.groups = vec!["main=1,2".parse()?];
    //! let written = tracks.write(&found, &mut recording, Progress::NONE)?;
    //! assert_eq!(written.files, [folder.join("main.wav"), folder.join("rest.wav")]);
    //! # Ok::<(), Box<dyn std::error::Error>>(())
    //! ```

    pub use separate_decompose::{Decomposition, Group, Settings, Tracks, Written};
}

#[cfg(feature = "editor")]
pub mod editor {
    //! The editor: a page in which a recording is separated and corrected by ear, and the server behind it.
    //!
    //! ```no_run
    //! use separate::Progress;
    //! use separate::editor::{Editor, Options};
    //!
    //! let mut options = Options::default();
    //! options.recording = Some("talk.wav".into());
    //! let editor = Editor::start(&options, Progress::NONE)?;
    //! println!("{}", editor.address());
    //! editor.serve(Progress::NONE)?;
    //! # Ok::<(), separate::Error>(())
    //! ```
    //!
    //! It listens on the loopback address alone. The routes serve the page that comes with them, and are no public interface.

    pub use separate_editor::{Editor, Options};
}

pub mod eval {
    //! Scoring stems against the true sources.

    pub use separate_audio::eval::{Scores, evaluate, si_sdr};
}

pub mod factor {
    //! Non-negative factorization of any matrix, X ≈ DH, with or without Gaussian-process priors.
    //!
    //! X has a feature in each row and a sample in each column. D holds K patterns as columns, and H says how much of
    //! each is in each sample. With no kernel or link in [`Settings`] this is plain NMF. With one, each component is a
    //! Gaussian process passed through a link that makes it positive (Schmidt and Laurberg 2008).
    //!
    //! ```
    //! use separate::Progress;
    //! use separate::factor::{Data, Example, Rank, Settings, factor};
    //!
    //! // Two smooth components under heavy noise.
    //! let toy = Example::Toy.generate(0);
    //! let data = Data::matrix(toy.x.clone())?;
    //!
    //! let mut settings = Settings::new(Rank::Fixed(2));
    //! let plain = factor(&data, &settings, Progress::NONE)?;
    //!
    //! settings.rows.kernel = Some("rbf:7".parse()?);
    //! settings.columns.kernel = Some("rbf:7".parse()?);
    //! let smooth = factor(&data, &settings, Progress::NONE)?;
    //!
    //! assert!(toy.error(&smooth) < 0.5 * toy.error(&plain));
    //! # Ok::<(), separate::Error>(())
    //! ```

    pub use separate_factor::{
        Band, Choice, Consensus, Criterion, Data, Example, Fit, FittedBaseline, FittedPrior, Generated, Grid, Kernel,
        Length, Link, Mirror, Posterior, Prior, Rank, Sampled, Settings, Stability, Start, Surveyed, Trial, View,
        VolumeWeight, Warning, Weight, factor, shares_of,
    };
}

pub mod live {
    //! Separating as the sound goes by. Whatever touches a sound card needs the feature `live`, which is on by default.

    pub use separate_workflow::live::*;
}

pub mod report {
    //! Pages that open offline.

    pub use separate_factor::report::{FactorFolder, NamedAxis, Saved};
    pub use separate_workflow::report::model_page;
}

pub mod table {
    //! Matrices in files, with the names of their rows and columns.
    //!
    //! ```
    //! use separate::table::{Reading, Table};
    //!
    //! # let folder = tempfile::tempdir()?;
    //! # let path = folder.path().join("genes.csv");
    //! std::fs::write(&path, "gene;before;after\nBRCA1;1,5;2\nTP53;;4\n")?;
    //! let table = Table::read(&path, &Reading::default(), None)?.into_dense()?;
    //! assert_eq!(table.values[[0, 0]], 1.5);
    //! assert!(table.values[[1, 0]].is_nan());
    //! assert_eq!(table.names.columns, ["before", "after"]);
    //! # Ok::<(), Box<dyn std::error::Error>>(())
    //! ```

    pub use separate_table::{Entry, Format, Names, Notice, Reading, Sparse, Table, Values};
}

pub mod workflow {
    //! The whole job, for every front end. A [`Request`] says what is wanted, and [`Request::run`] does it. What a user
    //! should know on the way arrives as a [`Notice`].

    pub use separate_turns::segmenter::SegmenterSource;
    pub use separate_turns::{Doubt, Speaker};
    pub use separate_workflow::{
        Advice, Batch, Learning, Loaded, Notice, Notify, Place, Plan, PluginSetup, Quality, RefinerChoice, Request,
        Source, Speakers, WhyFast, open_labels,
    };
}
