//! `separate refine`

use super::notices;
use super::sources::parse_delay;
use super::ui::{self, Outcome};
use crate::workflow::{Advice, Notice};
use crate::{ErrorKind, Refining, Store};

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
    /// Train a causal one for `separate live --delay MS`. Each delay has its own
    #[arg(long, value_name = "MS", value_parser = parse_delay)]
    delay: Option<f32>,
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
    /// A fifth of the usual steps
    Quick,
    /// The usual length
    #[default]
    Normal,
    /// Up to ten times the usual work
    Long,
}

impl From<Effort> for crate::Effort {
    fn from(effort: Effort) -> Self {
        match effort {
            Effort::Quick => Self::Quick,
            Effort::Normal => Self::Normal,
            Effort::Long => Self::Long,
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let store = Store::of_user()?;
    let models = store.load_all(&arguments.models)?;
    let Arguments { causal, delay: delay_ms, seed, .. } = arguments;
    let (effort, steps) = (arguments.effort.into(), arguments.steps.map(|steps| steps as usize));
    let refining = Refining { effort, steps, causal, delay_ms, seed, ..Refining::default() };

    if !arguments.force && store.refiner(&models, &refining)?.is_some_and(|stored| stored.satisfies(&refining)) {
        ui::notice("a refiner of as much effort or more is stored; pass --force to train it again");
    }
    let existing = ui::existing(arguments.force);
    let refiner = match ui::with_progress(|progress| store.refine(&models, &refining, existing, progress)) {
        Err(error) if error.kind() == ErrorKind::Cancelled => {
            return Err("interrupted; the same command resumes from the checkpoint".into());
        }
        outcome => outcome?,
    };
    if arguments.json {
        ui::say(serde_json::to_string(refiner.info())?);
    } else {
        ui::say(notices::words(&Notice::forecast(refiner.info(), &models), &arguments.models));
    }
    for advice in Advice::on(refiner.info(), &models) {
        notices::tell(&Notice::Advice(advice), &arguments.models);
    }
    Ok(())
}
