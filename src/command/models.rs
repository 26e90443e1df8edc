//! `separate models`

use std::path::{Path, PathBuf};

use crate::workflow::Notice;
use crate::{Clock, Model, Refiner, RefinerInfo, Store};
use serde_json::{Value, json};

use super::notices;
use separate_base::results::Inputs;
use separate_engine::model::Origin;

use super::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the models and refiners (the default)
    List,
    /// Describe a model, and the refiners that use it
    Show {
        /// A name in the store, or a file
        name: String,
        /// Draw its atoms on a page [default: NAME.html]
        #[arg(long, value_name = "FILE")]
        report: Option<Option<PathBuf>>,
        /// Replace an existing page
        #[arg(long)]
        force: bool,
    },
    /// Delete models, and the refiners that need them
    Remove {
        /// Names in the store
        #[arg(required_unless_present = "refiner", value_delimiter = ',')]
        names: Vec<String>,
        /// Delete only the refiners for this set of models
        #[arg(long, value_delimiter = ',', value_name = "NAMES", conflicts_with = "names")]
        refiner: Vec<String>,
    },
    /// Write a model to a file, without the copy of its examples
    Export {
        /// A name in the store
        name: String,
        /// [default: NAME.safetensors]
        file: Option<PathBuf>,
        /// The same as FILE
        #[arg(long, short, conflicts_with = "file", value_name = "FILE")]
        output: Option<PathBuf>,
        /// Include the examples. They may be someone's voice
        #[arg(long)]
        with_audio: bool,
        /// Replace an existing file
        #[arg(long)]
        force: bool,
    },
    /// Copy a model's file into the store
    Import {
        /// A file from `models export`
        file: PathBuf,
        /// What to call it [default: the name in the file]
        #[arg(long)]
        name: Option<String>,
        /// Replace a model of the same name
        #[arg(long)]
        force: bool,
    },
}

pub fn run(Arguments { action, json }: Arguments) -> Outcome {
    let store = Store::of_user()?;
    let wrote = |model: &Model, path: &Path| {
        if json { ui::say(model_json(model, path)) } else { ui::say(path.display()) }
    };
    let file_of = |name: &str| store.path(name).ok().filter(|path| path.exists()).unwrap_or(name.into());
    match action.unwrap_or(Action::List) {
        Action::List => list(&store, json)?,
        Action::Show { name, report, force } => {
            let model = store.load(&name)?;
            show(&store, &model, &file_of(&name), json)?;
            if let Some(page) = report {
                let page = page.map_or_else(|| own_name(&store, &model).map(|file| file.with_extension("html")), Ok)?;
                Inputs::from_iter([file_of(&name)]).check(&page)?;
                crate::report::model_page(&model, &page, ui::existing(force))?;
                ui::notice(format_args!("wrote {}", page.display()));
            }
        }
        Action::Remove { names, refiner } => {
            names.iter().try_for_each(|name| store.remove(name))?;
            if !refiner.is_empty() && !store.remove_refiners(&store.load_all(&refiner)?)? {
                return Err(format!("there is no refiner for {}", refiner.join(",")).into());
            }
        }
        Action::Export { name, file, output, with_audio, force } => {
            let model = store.load(&name)?;
            if with_audio && !model.has_audio() {
                return Err(format!("the model {name} holds no copy of its examples").into());
            }
            let model = if with_audio { model } else { model.without_audio() };
            let own_name = own_name(&store, &model)?;
            let path = file.or(output).map_or(own_name.clone(), |to| if to.is_dir() { to.join(own_name) } else { to });
            Inputs::from_iter([file_of(&name)]).check(&path)?;
            model.save(&path, ui::existing(force))?;
            wrote(&model, &path);
        }
        Action::Import { file, name, force } => {
            let model = Model::open(&file)?;
            let name = name.unwrap_or_else(|| model.name().to_owned());
            let model = model.renamed(&name)?;
            wrote(&model, &store.save_from(&model, &Origin::new(&file), ui::existing(force))?);
        }
    }
    Ok(())
}

/// The name of the model's file in the store.
fn own_name(store: &Store, model: &Model) -> Outcome<PathBuf> {
    Ok(store.path(model.name())?.file_name().unwrap_or_default().into())
}

pub fn model_json(model: &Model, path: &Path) -> Value {
    let mut value = json!(model.info());
    value["has_audio"] = json!(model.has_audio());
    value["path"] = json!(path.to_string_lossy());
    value
}

/// A damaged file is named, and fails the command, but does not hide the others.
fn list(store: &Store, json: bool) -> Outcome {
    let mut damaged = false;
    let mut note = |error: crate::Error| {
        damaged = true;
        ui::error(&error);
    };
    let models: Vec<Model> =
        store.names()?.iter().filter_map(|name| store.load(name).map_err(&mut note).ok()).collect();
    let info = |file: &PathBuf| Refiner::open(file).map(|refiner| refiner.info().clone()).map_err(&mut note).ok();
    let refiners: Vec<RefinerInfo> = store.refiner_files()?.iter().filter_map(info).collect();
    if json {
        let describe = |model: &Model| Ok(model_json(model, &store.path(model.name())?));
        ui::say(json!({ "models": models.iter().map(describe).collect::<Outcome<Vec<_>>>()?, "refiners": refiners }));
    } else if models.is_empty() && !damaged {
        ui::notice(format_args!(
            "no models in {}; make one with `separate train NAME AUDIO`",
            store.folder().display()
        ));
    } else {
        ui::say(ui::table(&["model", "examples", "rate", "atoms", "audio"], models.iter().map(model_row).collect()));
    }
    if !json && !refiners.is_empty() {
        let rows = refiners.iter().map(|info| refiner_row(info, &models)).collect();
        ui::say(format_args!("\n{}", ui::table(&["refiner", "kind", "effort", "steps", "expected"], rows)));
    }
    if damaged { Err(ui::Reported.into()) } else { Ok(()) }
}

fn model_row(model: &Model) -> Vec<String> {
    let info = model.info();
    let length = Clock((info.seconds + info.held_out_seconds).round());
    let audio = if model.has_audio() { "kept" } else { "none" };
    vec![
        info.name.clone(),
        length.to_string(),
        format!("{} Hz", info.rate),
        info.training.atoms.to_string(),
        audio.into(),
    ]
}

fn refiner_row(info: &RefinerInfo, models: &[Model]) -> Vec<String> {
    let name = |source: &crate::Forecast| match models.iter().find(|model| model.info().id == source.id) {
        Some(model) => model.name().to_owned(),
        None => format!("{} (not in the store)", source.name),
    };
    let mut names: Vec<String> = info.sources.iter().map(name).collect();
    names.sort();
    let mean = info.sources.iter().map(|source| source.best_db).sum::<f32>() / info.sources.len() as f32;
    let expected = format!("{mean:.1} dB{}", if info.optimistic { " (optimistic)" } else { "" });
    let kind = if info.causal { "causal" } else { "look-ahead" };
    vec![names.join(","), format!("{kind}{}", delay(info)), info.effort.to_string(), info.steps.to_string(), expected]
}

fn delay(info: &RefinerInfo) -> String {
    info.delay_ms.map(|delay_ms| format!(" for {delay_ms} ms")).unwrap_or_default()
}

fn show(store: &Store, model: &Model, path: &Path, json: bool) -> Outcome {
    let refiners = store.refiner_files()?.into_iter().filter_map(|file| Some(Refiner::open(file).ok()?.info().clone()));
    let refiners: Vec<RefinerInfo> = refiners.filter(|info| info.forecast(model).is_some()).collect();
    if json {
        let mut value = model_json(model, path);
        value["refiners"] = json!(refiners);
        ui::say(value);
        return Ok(());
    }
    let facts = model.facts().into_iter().map(|(name, value)| vec![name.to_owned(), value]);
    ui::say(ui::table(
        &["name", model.name()],
        facts.chain([vec!["file".into(), path.display().to_string()]]).collect(),
    ));
    for info in &refiners {
        let kind = if info.causal { "causal refiner" } else { "refiner" };
        ui::say(format_args!(
            "\n{kind}{}, {} effort: {}",
            delay(info),
            info.effort,
            notices::words(&Notice::forecast(info, &[]), &[])
        ));
    }
    Ok(())
}
