//! Choosing models and a refiner, for every command that separates.

use separate::{Model, Refiner, Settings, Store, Strength};

use crate::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Selection {
    /// The sources' models: names in the store, or files
    #[arg(long, short, value_delimiter = ',', value_name = "NAMES")]
    pub models: Vec<String>,
    /// Add a stem, "rest", for whatever the models do not explain
    #[arg(long)]
    pub rest: bool,
    /// How to separate [default: the refiner if there is one]
    #[arg(long, short, value_enum, ignore_case = true)]
    pub quality: Option<Quality>,
    /// gentle (fewer artefacts), normal, hard (less leakage), or a number from 0 to 1
    #[arg(long, default_value_t = Strength::NORMAL)]
    strength: Strength,
    /// Updates of the activations in each frame, for --quality fast
    #[arg(long, default_value_t = Settings::default().iterations, value_name = "N")]
    iterations: usize,
    /// The power of the estimates in the mask, for --quality fast
    #[arg(long, alias = "exponent", default_value_t = Settings::default().exponent, value_name = "P")]
    mask_exponent: f32,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Quality {
    /// The dictionaries and a Wiener mask
    Fast,
    /// Also the refiner, which is trained first if there is none
    Best,
}

impl Selection {
    pub fn settings(&self) -> Outcome<Settings> {
        let mut settings = Settings::default();
        (settings.rest, settings.strength) = (self.rest, self.strength);
        (settings.iterations, settings.exponent) = (self.iterations, self.mask_exponent);
        settings.check().map_err(ui::usage)?;
        Ok(settings)
    }

    /// The refiner that `--quality` asks for. `kinds` lists what would serve, best first: true for causal.
    ///
    /// `train` is called if one is needed and none is stored. A line on stderr says what was chosen.
    pub fn refiner(
        &self,
        store: &Store,
        models: &[Model],
        kinds: &[bool],
        train: impl FnOnce() -> Outcome<Refiner>,
    ) -> Outcome<Option<Refiner>> {
        if self.quality == Some(Quality::Fast) || models.len() < 2 {
            return Ok(self.announce(None, ""));
        }
        for causal in kinds {
            if let Some(stored) = store.refiner(models, *causal)? {
                return Ok(self.accept(stored));
            }
        }
        if self.quality == Some(Quality::Best) {
            return Ok(self.accept(train()?));
        }
        let flag = if kinds == [true] { " --causal" } else { "" };
        Ok(self
            .announce(None, &format!("; `separate refine --models {}{flag}` does much better", self.models.join(","))))
    }

    /// The refiner, unless it does harm and was not asked for.
    pub fn accept(&self, refiner: Refiner) -> Option<Refiner> {
        if refiner.info().helps() || self.quality == Some(Quality::Best) {
            return self.announce(Some(refiner), "");
        }
        self.announce(None, ", since the refiner did worse on the examples")
    }

    fn announce(&self, refiner: Option<Refiner>, remark: &str) -> Option<Refiner> {
        match &refiner {
            Some(refiner) if refiner.info().causal => ui::notice("quality best: using the causal refiner"),
            Some(_) => ui::notice("quality best: using the refiner"),
            None => ui::notice(format_args!("quality fast: using the dictionaries alone{remark}")),
        }
        refiner
    }
}

/// The models with these names or paths.
pub fn load(store: &Store, names: &[String]) -> Outcome<Vec<Model>> {
    let names = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    Ok(names.map(|name| store.load(name)).collect::<Result<_, _>>()?)
}
