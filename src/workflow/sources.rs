//! The sources that a request wants learned: gathering their examples, learning them, and storing them.

use std::path::Path;

use super::notice::{Notice, Notify};
use super::request::{Place, Request};
use crate::audio::Reader;
use crate::{Error, ErrorKind, Examples, Existing, Labels, Model, Progress, Result, Store, Training};

const MOST_NAMES: usize = 100;

pub(super) struct NewSource {
    pub name: String,
    pub examples: Examples,
}

/// The sources to learn. `mixture` is the recording that times are about. Labels that name a `known` model add none.
pub(super) fn gather(
    request: &Request,
    mixture: Option<&Reader>,
    known: &[Model],
    notify: Notify<'_>,
) -> Result<Vec<NewSource>> {
    let mut sources = Vec::new();
    for source in &request.sources {
        match (&source.place, mixture) {
            (Place::Path(path), _) => examples_of(&mut sources, &source.name).add_path(path)?,
            (Place::Spans(spans), Some(mixture)) => {
                examples_of(&mut sources, &source.name).add_spans(mixture, spans)?
            }
            (Place::Spans(_), None) => continue,
        };
    }
    let (Some(path), Some(mixture)) = (&request.labels, mixture) else { return Ok(sources) };
    let labels = open_labels(path, mixture)?;
    for name in labels.names() {
        if known.iter().any(|model| model.name() == name) {
            continue;
        }
        if labels.usable(name).is_empty() {
            notify(Notice::NeverAlone { labels: path.clone(), name: name.to_owned() });
        } else {
            examples_of(&mut sources, name).add_labelled(mixture, &labels, name)?;
        }
    }
    Ok(sources)
}

fn open_labels(path: &Path, mixture: &Reader) -> Result<Labels> {
    let labels = Labels::open(path, mixture.path())?;
    let names = labels.names().len();
    if names > MOST_NAMES {
        let cause = format!("{names} different names; label each stretch with its source");
        return Err(Error::unsupported(path, cause).with_kind(ErrorKind::OverLimit));
    }
    Ok(labels)
}

fn examples_of<'a>(sources: &'a mut Vec<NewSource>, name: &str) -> &'a mut Examples {
    let index = sources.iter().position(|source| source.name == name).unwrap_or_else(|| {
        sources.push(NewSource { name: name.to_owned(), examples: Examples::new() });
        sources.len() - 1
    });
    &mut sources[index].examples
}

pub(super) fn learn(
    sources: &[NewSource],
    training: &Training,
    progress: Progress<'_>,
    notify: Notify<'_>,
) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    for NewSource { name, examples } in sources {
        let model = Model::train(name, examples, training, progress)?;
        notify(Notice::learned(&model));
        models.push(model);
    }
    Ok(models)
}

/// Stores all the models, or none if one is in the way.
pub(super) fn save(models: &[Model], store: &Store, existing: Existing) -> Result<()> {
    // The same request again learns the same models, and that is no conflict.
    let is_stored = |model: &Model| store.load(model.name()).is_ok_and(|old| old.info == model.info && old.has_audio());
    let new: Vec<&Model> = models.iter().filter(|model| !is_stored(model)).collect();
    for model in &new {
        existing.check(&store.path(model.name())?)?;
    }
    for model in new {
        store.save(model, existing)?;
    }
    Ok(())
}
