//! Keeping learned models in the store.

use std::path::Path;

use separate_base::{Error, ErrorKind, Existing, Result, check_writable};
use separate_engine::model::Origin;
use separate_engine::{Model, Store};

use crate::request::Request;

/// Stores all the models, or none if one is in the way.
pub fn save_models(models: &[Model], store: &Store, origin: &Origin, existing: Existing) -> Result<()> {
    if existing == Existing::Keep {
        refuse(&in_the_way(models, store)?, store)?;
    }
    for model in models.iter().filter(|model| !is_stored(model, store)) {
        store.save_from(model, origin, existing)?;
    }
    Ok(())
}

/// The names among those of `models` under which the store has something else.
pub fn in_the_way<'a>(models: &'a [Model], store: &Store) -> Result<Vec<&'a str>> {
    let mut names = Vec::new();
    for model in models {
        if store.path(model.name())?.exists() && !is_stored(model, store) {
            names.push(model.name());
        }
    }
    Ok(names)
}

fn is_stored(model: &Model, store: &Store) -> bool {
    store.load(model.name()).is_ok_and(|old| old.info == model.info && (old.has_audio() || !model.has_audio()))
}

fn refuse(names: &[&str], store: &Store) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Exists, format!("the store already holds {}", names.join(", "))).in_file(store.folder()))
}

impl Request {
    /// What the store notes of the models that this request learns.
    pub(super) fn origin(&self) -> Origin {
        let Self { inputs, track, speakers, names, turns, models, sources, labels, learning, .. } = self;
        let decisive = format!("{:?}", (inputs, track, speakers, names, turns, models, sources, labels, learning));
        let file = inputs.first().map_or(Path::new(""), |input| input.as_path());
        Origin { request: Some(blake3::hash(decisive.as_bytes()).to_string()), ..Origin::new(file) }
    }

    /// Fails if models of these `names` could not be stored, so that nothing is learned in vain.
    ///
    /// The same request again learns the same models, as when it resumes a refiner, and that is no conflict.
    pub(super) fn check_saving(&self, names: &[String], store: &Store) -> Result<()> {
        let (request, mut taken) = (self.origin().request, Vec::new());
        for name in names {
            let origin = store.load(name).ok().and_then(|model| store.origin(&model));
            if store.path(name)?.exists() && origin.is_none_or(|origin| origin.request != request) {
                taken.push(name.as_str());
            }
        }
        if self.job.existing == Existing::Keep {
            refuse(&taken, store)?;
        }
        check_writable(store.folder())
    }
}
