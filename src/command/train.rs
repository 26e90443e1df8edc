//! `separate train`

use std::path::{Path, PathBuf};

use super::notices;
use separate_base::check_writable;
use separate_engine::model::Origin;

use super::ui::{self, Outcome};
use crate::workflow::{self, Notice};
use crate::{Divergence, Examples, Model, Span, Store, Training};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to call the source
    name: String,
    /// Files and folders in which it is heard alone, or - for standard input
    #[arg(required = true)]
    audio: Vec<PathBuf>,
    /// Use only these stretches of the file, such as 0:05-0:50,3:10-3:40
    #[arg(long, value_delimiter = ',', conflicts_with = "labels")]
    ranges: Vec<Span>,
    /// Use only the stretches in which this label file or transcript has the source alone
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// What the labels call the source [default: NAME]
    #[arg(long, requires = "labels")]
    label: Option<String>,
    /// The frame rate of timecode in the labels, such as 25 or 29.97
    #[arg(long, requires = "labels", value_name = "RATE")]
    fps: Option<f64>,
    /// Use this audio track of a video, counting from 1 [default: the file's default track]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
    /// Keep no copy of the examples. The model then cannot train a refiner
    #[arg(long)]
    no_keep_audio: bool,
    /// Replace a model of the same name
    #[arg(long)]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Updates of the dictionary, each on 768 random frames
    #[arg(long, default_value_t = Training::default().iterations, value_name = "N", help_heading = "Learning")]
    iterations: usize,
    #[command(flatten)]
    learning: Learning,
}

/// The settings of a dictionary, for every command that learns one.
#[derive(clap::Args)]
#[command(next_help_heading = "Learning")]
pub struct Learning {
    /// Spectra in a dictionary
    #[arg(long, default_value_t = Training::default().atoms, value_name = "N")]
    atoms: usize,
    /// The penalty on activations
    #[arg(long, default_value_t = Training::default().sparsity, value_name = "WEIGHT")]
    sparsity: f32,
    /// The analysis window in milliseconds [default: 64]
    #[arg(long, value_name = "MS")]
    window: Option<f32>,
    /// The measure of misfit: kl, squares or is [default: kl]
    #[arg(long, value_name = "NAME")]
    divergence: Option<Divergence>,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

impl Learning {
    pub fn settings(&self) -> Outcome<workflow::Learning> {
        let learning = workflow::Learning {
            atoms: Some(self.atoms),
            sparsity: Some(self.sparsity),
            window_ms: self.window,
            divergence: self.divergence,
            seed: self.seed,
        };
        learning.training(None).check().map_err(ui::usage)?;
        Ok(learning)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut training = arguments.learning.settings()?.training(None);
    training.iterations = arguments.iterations;
    training.check().map_err(ui::usage)?;
    let (store, existing, name) = (Store::of_user()?, ui::existing(arguments.force), &arguments.name);
    existing.check(&store.path(name)?)?;
    check_writable(store.folder())?;

    let mut notify = |notice| notices::tell(&notice, &[]);
    let (mut examples, mut recording) = (Examples::new(), None);
    let is_whole = arguments.labels.is_none() && arguments.ranges.is_empty();
    match arguments.audio.as_slice() {
        paths if is_whole && arguments.track.is_none() && paths != [Path::new("-")] => {
            paths.iter().try_for_each(|path| examples.add_path(path).map(drop))?;
        }
        [path] => {
            let recording = recording.insert(ui::open(path, arguments.track)?);
            if let Some(labels) = &arguments.labels {
                let labels = workflow::open_labels(labels, recording, arguments.fps, &mut notify)?;
                examples.add_labelled(recording, &labels, arguments.label.as_ref().unwrap_or(name))?;
            } else if is_whole {
                examples.add_recording(recording)?;
            } else {
                examples.add_spans(recording, &arguments.ranges)?;
            }
        }
        _ => return Err(ui::usage("--ranges, --labels and --track are about one recording; give one file")),
    }
    let model = ui::with_progress(|progress| Model::train(name, &examples, &training, progress))?;
    recording.iter().flat_map(Notice::about).chain(Notice::about_examples(&examples)).for_each(notify);
    let model = if arguments.no_keep_audio { model.without_audio() } else { model };
    let path = store.save_from(&model, &Origin::new(&arguments.audio[0]), existing)?;
    if arguments.json {
        ui::say(super::models::model_json(&model, &path));
    } else {
        ui::say(format_args!("{}: {}", Notice::learned(&model), path.display()));
    }
    Ok(())
}
