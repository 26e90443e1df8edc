//! The sources that a request wants learned: gathering their examples, and learning them.

use std::path::PathBuf;

use separate_audio::Reader;
use separate_audio::labels::Labels;
use separate_base::{Progress, Result, Span, name_key};
use separate_engine::{Examples, Model, Training};

use crate::notice::{Notice, Notify};
use crate::request::{Place, Request, Source};

/// A source that is still to be learned.
#[derive(Default)]
pub(super) struct NewSource {
    pub name: String,
    pub examples: Examples,
    /// The ranges of the recording that were given for it.
    pub marks: Vec<Span>,
    /// The files and folders that were.
    pub paths: Vec<PathBuf>,
}

impl NewSource {
    /// The examples that are not from the recording.
    pub(super) fn other_examples(&self) -> Result<Examples> {
        let mut examples = Examples::new();
        for path in &self.paths {
            examples.add_path(path)?;
        }
        Ok(examples)
    }
}

/// The sources that a request names.
#[derive(Default)]
pub(super) struct Named {
    pub new: Vec<NewSource>,
    pub labels: Option<Labels>,
}

/// `mixture` is the recording that times are about. Labels that name a `known` model add no source.
pub(super) fn gather(
    request: &Request,
    mixture: Option<&Reader>,
    known: &[Model],
    notify: Notify<'_>,
) -> Result<Named> {
    let mut new = Vec::new();
    for Source { name, place } in &request.sources {
        let source = find_or_add(&mut new, name);
        match (place, mixture) {
            (Place::Path(path), _) => {
                source.examples.add_path(path)?;
                source.paths.push(path.clone());
            }
            (Place::Spans(spans), Some(mixture)) => {
                source.examples.add_spans(mixture, spans)?;
                source.marks.extend(spans);
            }
            (Place::Spans(_), None) => {}
        }
    }
    let (Some(path), Some(mixture)) = (&request.labels, mixture) else { return Ok(Named { new, labels: None }) };
    let labels = request.open_labels(path, mixture, notify)?;
    for name in labels.names() {
        if known.iter().any(|model| name_key(model.name()) == name_key(name)) {
            continue;
        }
        if labels.usable(name).is_empty() {
            notify(Notice::NeverAlone { labels: path.clone(), name: name.to_owned() });
        } else {
            find_or_add(&mut new, name).examples.add_labelled(mixture, &labels, name)?;
        }
    }
    Ok(Named { new, labels: Some(labels) })
}

fn find_or_add<'a>(sources: &'a mut Vec<NewSource>, name: &str) -> &'a mut NewSource {
    let index = sources.iter().position(|source| name_key(&source.name) == name_key(name)).unwrap_or_else(|| {
        sources.push(NewSource { name: name.to_owned(), ..NewSource::default() });
        sources.len() - 1
    });
    &mut sources[index]
}

pub(super) fn learn(
    sources: &[NewSource],
    training: &Training,
    progress: Progress<'_>,
    notify: Notify<'_>,
) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    for NewSource { name, examples, .. } in sources {
        let model = Model::train(name, examples, training, progress)?;
        Notice::about_examples(examples).into_iter().for_each(&mut *notify);
        notify(Notice::learned(&model));
        models.push(model);
    }
    Ok(models)
}
