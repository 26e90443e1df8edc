//! `separate refine`

use separate::{Error, Existing, Model, Refiner, RefinerInfo, Refining, Store};

use crate::ui::{self, Outcome};

/// With less than this, a source's examples hold the refiner back.
const AMPLE_SECONDS: f64 = 240.0;
/// A forecast under this means that the stems will hardly differ.
const USEFUL_DB: f32 = 4.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// The models: names in the store, or files
    #[arg(long, short, required = true, value_delimiter = ',', value_name = "NAMES")]
    models: Vec<String>,
    /// How long to train
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    effort: Effort,
    /// Train for this many steps, in place of the effort's number
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    steps: Option<u32>,
    /// Train one that needs no look-ahead, for `separate live`
    #[arg(long)]
    causal: bool,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Train even if a refiner of as much effort is stored, and replace it
    #[arg(long)]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Effort {
    /// A fifth of the usual work
    Quick,
    /// About three minutes on two cores
    #[default]
    Normal,
    /// Up to eight times the usual work
    Long,
}

impl Effort {
    pub fn refining(self, seed: u64) -> Refining {
        let mut refining = Refining::default();
        refining.seed = seed;
        refining.effort = match self {
            Self::Quick => separate::Effort::Quick,
            Self::Normal => separate::Effort::Normal,
            Self::Long => separate::Effort::Long,
        };
        refining
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let store = Store::of_user()?;
    let models = crate::sources::load(&store, &arguments.models)?;
    let mut refining = arguments.effort.refining(arguments.seed);
    (refining.causal, refining.steps) = (arguments.causal, arguments.steps.map(|steps| steps as usize));
    let stored = if arguments.force { None } else { store.refiner(&models, arguments.causal)? };
    let refiner = match stored.filter(|stored| stored.satisfies(&refining)) {
        Some(stored) => {
            ui::notice("a refiner of as much effort or more is stored; pass --force to train it again");
            stored
        }
        None => train(&store, &models, &refining, ui::existing(arguments.force))?,
    };
    if arguments.json {
        ui::say(serde_json::to_string(refiner.info())?);
    } else {
        ui::say(forecast(refiner.info(), &models));
    }
    advice(refiner.info(), &models).iter().for_each(ui::notice);
    Ok(())
}

/// Trains a refiner into the store, with a progress bar.
pub fn train(store: &Store, models: &[Model], refining: &Refining, existing: Existing) -> ui::Outcome<Refiner> {
    match ui::with_progress(|progress| store.refine(models, refining, existing, progress)) {
        Err(Error::Cancelled) => Err("interrupted; the same command resumes from the checkpoint".into()),
        outcome => Ok(outcome?),
    }
}

/// A table of the improvement to expect, with the sources in the order and under the names of `models`, if given.
pub fn forecast(info: &RefinerInfo, models: &[Model]) -> String {
    let named = models.iter().filter_map(|model| Some((model.name(), info.forecast(model)?)));
    let stored = info.sources.iter().filter(|_| models.is_empty()).map(|source| (source.name.as_str(), source));
    let row = |(name, source): (&str, &separate::Forecast)| {
        vec![name.to_owned(), format!("{:.1} dB", source.fast_db), format!("{:.1} dB", source.best_db)]
    };
    let basis = if info.optimistic { "optimistic: too few examples to keep any out" } else { "on examples kept out" };
    let table = ui::table(&["source", "fast", "best"], named.chain(stored).map(row).collect());
    format!("expected improvement ({basis} of training)\n{table}")
}

/// What the forecast means for the user.
pub fn advice(info: &RefinerInfo, models: &[Model]) -> Vec<String> {
    let seconds = |model: &&Model| model.info().seconds + model.info().held_out_seconds;
    let short: Vec<&str> = models.iter().filter(|model| seconds(model) < AMPLE_SECONDS).map(Model::name).collect();
    let mean =
        info.sources.iter().map(|source| source.best_db.max(source.fast_db)).sum::<f32>() / info.sources.len() as f32;
    let lines = [
        (!info.helps(), "the refiner is worse than the dictionaries alone, so only --quality best uses it".into()),
        (mean < USEFUL_DB, "the sources are too alike to be separated well".into()),
        (!short.is_empty(), format!("more examples of {} would help: five minutes each is ample", short.join(" and "))),
    ];
    lines.into_iter().filter(|line| line.0).map(|line| line.1).collect()
}
