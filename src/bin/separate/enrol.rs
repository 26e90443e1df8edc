//! `--source` and `--labels`: learning the sources on the way to separating them.

use std::path::{Path, PathBuf};

use separate::audio::Reader;
use separate::{Examples, Existing, Labels, Model, Span, Store, Training};

use crate::ui::{self, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Learning")]
pub struct Enrolment {
    /// Learn a source from stretches of the mixture, as anna=0:05-0:50,3:10-3:40, or from a file or folder
    #[arg(long, short, value_name = "NAME=WHERE", value_parser = parse_source)]
    source: Vec<Source>,
    /// Learn each source from the stretches in which this Audacity, RTTM or CSV file has it alone
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Keep what --source and --labels learn, and the refiner, in the store
    #[arg(long)]
    pub save: bool,
}

#[derive(Clone)]
struct Source {
    name: String,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Path(PathBuf),
    Spans(Vec<Span>),
}

fn parse_source(text: &str) -> Result<Source, String> {
    let (name, place) = text.split_once('=').ok_or("write it as NAME=0:05-0:50 or NAME=PATH")?;
    let timelike = place.chars().all(|letter| letter.is_ascii_digit() || ":.,-–— s".contains(letter));
    let place = if (timelike || place.contains(':') && !place.contains(['/', '\\'])) && !Path::new(place).exists() {
        let spans = place.trim_end_matches([',', ' ']).split(',').map(str::parse);
        Place::Spans(spans.collect::<Result<_, separate::Error>>().map_err(|error| error.to_string())?)
    } else {
        Place::Path(place.into())
    };
    Ok(Source { name: name.trim().to_owned(), place })
}

impl Enrolment {
    pub fn is_empty(&self) -> bool {
        self.source.is_empty() && self.labels.is_none()
    }

    /// Whether it speaks of times in the mixture.
    pub fn has_times(&self) -> bool {
        self.labels.is_some() || self.source.iter().any(|source| matches!(source.place, Place::Spans(_)))
    }

    /// Each new source's name and examples. Labels that name one of the `known` models need no learning.
    pub fn examples(&self, mixture: Option<&Reader>, known: &[Model]) -> Outcome<Vec<(String, Examples)>> {
        let mut sources = Vec::new();
        for Source { name, place } in &self.source {
            match (place, mixture) {
                (Place::Path(path), _) => drop(entry(&mut sources, name).add_path(path)?),
                (Place::Spans(spans), Some(mixture)) => drop(entry(&mut sources, name).add_spans(mixture, spans)?),
                (Place::Spans(_), None) => {}
            }
        }
        if let (Some(path), Some(mixture)) = (&self.labels, mixture) {
            let labels = Labels::open(path, mixture.path())?;
            let names = labels.names();
            if names.len() > 100 {
                return Err(format!(
                    "{}: {} different names; label each stretch with its source",
                    path.display(),
                    names.len()
                )
                .into());
            }
            for name in names.into_iter().filter(|name| known.iter().all(|model| model.name() != *name)) {
                if labels.usable(name).is_empty() {
                    ui::notice(format_args!(
                        "{}: {name} is never alone for long enough to learn, and gets no stem",
                        path.display()
                    ));
                } else {
                    entry(&mut sources, name).add_labelled(mixture, &labels, name)?;
                }
            }
        }
        Ok(sources)
    }

    /// Learns the sources, and stores them if asked to.
    pub fn learn(
        &self,
        sources: &[(String, Examples)],
        training: &Training,
        store: &Store,
        existing: Existing,
    ) -> Outcome<Vec<Model>> {
        let mut models = Vec::new();
        for (name, examples) in sources {
            let model = ui::with_progress(|progress| Model::train(name, examples, training, progress))?;
            ui::notice(crate::train::learned(&model));
            models.push(model);
        }
        // The same command again learns the same models, and that is no conflict.
        let stored =
            |model: &Model| store.load(model.name()).is_ok_and(|old| old.info() == model.info() && old.has_audio());
        let new: Vec<&Model> = models.iter().filter(|model| self.save && !stored(model)).collect();
        new.iter().try_for_each(|model| existing.check(&store.path(model.name())?))?;
        new.iter().try_for_each(|model| store.save(model, existing).map(drop))?;
        Ok(models)
    }
}

fn entry<'a>(sources: &'a mut Vec<(String, Examples)>, name: &str) -> &'a mut Examples {
    let index = sources.iter().position(|source| source.0 == name).unwrap_or_else(|| {
        sources.push((name.to_owned(), Examples::new()));
        sources.len() - 1
    });
    &mut sources[index].1
}
