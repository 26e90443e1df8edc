//! `separate train`

use std::path::PathBuf;

use separate::audio::Reader;
use separate::workflow::{self, Notice};
use separate::{Divergence, Examples, Labels, Model, Span, Store, Training};

use crate::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to call the source
    name: String,
    /// Files and folders in which it is heard alone, or - for standard input
    #[arg(required = true)]
    audio: Vec<PathBuf>,
    /// Use only these stretches of the file, such as 0:05-0:50,3:10-3:40
    #[arg(long, alias = "range", value_delimiter = ',', conflicts_with = "labels")]
    ranges: Vec<Span>,
    /// Use only the stretches in which this Audacity, RTTM or CSV file has the source alone
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// What the labels call the source [default: NAME]
    #[arg(long, requires = "labels")]
    label: Option<String>,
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
        let mut learning = workflow::Learning::default();
        learning.atoms = Some(self.atoms);
        learning.sparsity = Some(self.sparsity);
        learning.window_ms = self.window;
        learning.divergence = self.divergence;
        learning.seed = self.seed;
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

    let mut examples = Examples::new();
    match (arguments.audio.as_slice(), &arguments.labels, arguments.ranges.as_slice()) {
        (paths, None, []) => paths.iter().try_for_each(|path| examples.add_path(path).map(drop))?,
        ([path], None, ranges) => drop(examples.add_spans(&Reader::open(path)?, ranges)?),
        ([path], Some(labels), _) => {
            let label = arguments.label.as_ref().unwrap_or(name);
            examples.add_labelled(&Reader::open(path)?, &Labels::open(labels, path)?, label)?;
        }
        _ => return Err(ui::usage("--ranges and --labels are about one recording; give one file")),
    }
    let model = ui::with_progress(|progress| Model::train(name, &examples, &training, progress))?;
    let model = if arguments.no_keep_audio { model.without_audio() } else { model };
    let path = store.save(&model, existing)?;
    if arguments.json {
        ui::say(crate::models::model_json(&model, &path));
    } else {
        ui::say(format_args!("{}: {}", Notice::learned(&model), path.display()));
    }
    Ok(())
}
