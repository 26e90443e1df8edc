//! Refiners in the store. Each is filed under its models' hashes, so a retrained model never meets a stale one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Refiner, Refining};
use crate::model::{EXTENSION, Model, Store};
use crate::{Error, Existing, Progress, Result};

const CHECKPOINT: &str = "checkpoint";

impl Store {
    /// The stored refiner for these models, in any order.
    pub fn refiner(&self, models: &[Model], causal: bool) -> Result<Option<Refiner>> {
        let path = self.refiner_path(models, causal);
        path.exists().then(|| Refiner::open(path)).transpose()
    }

    /// The files of all stored refiners.
    pub fn refiner_files(&self) -> Result<Vec<PathBuf>> {
        Self::files_in(&self.folder().join("refiners"))
    }

    /// Trains a refiner and stores it. Cancelled training leaves a checkpoint, and the same call resumes from it.
    ///
    /// A stored refiner of as much effort or more is returned instead, unless `existing` says to replace it.
    pub fn refine(
        &self,
        models: &[Model],
        refining: &Refining,
        existing: Existing,
        progress: Progress<'_>,
    ) -> Result<Refiner> {
        let enough = || -> Result<Option<Refiner>> {
            let stored = if existing == Existing::Keep { self.refiner(models, refining.causal)? } else { None };
            Ok(stored.filter(|stored| stored.satisfies(refining)))
        };
        if let Some(stored) = enough()? {
            return Ok(stored);
        }
        let path = self.refiner_path(models, refining.causal);
        let checkpoint = path.with_extension(CHECKPOINT);
        let refiner =
            Refiner::train(models, &Refining { checkpoint: Some(checkpoint.clone()), ..refining.clone() }, progress)?;
        // Another process may have stored a better one meanwhile.
        if enough()?.is_none() {
            refiner.save(&path, Existing::Replace)?;
        }
        delete(&checkpoint)?;
        Ok(refiner)
    }

    /// Deletes the refiners and checkpoints for these models, and returns whether there were any.
    pub fn remove_refiners(&self, models: &[Model]) -> Result<bool> {
        let mut found = false;
        for path in [false, true].map(|causal| self.refiner_path(models, causal)) {
            found |= delete(&path)? | delete(&path.with_extension(CHECKPOINT))?;
        }
        Ok(found)
    }

    /// Deletes a model, even a damaged one, and the refiners that were trained under its name and are of no more use.
    pub fn remove(&self, name: &str) -> Result<()> {
        let removed = Model::open(self.path(name)?).map(|model| model.info.id).ok();
        self.remove_file(name)?;
        let left: Vec<String> = self.names()?.iter().filter_map(|name| Some(self.load(name).ok()?.info.id)).collect();
        let gone = |source: &super::Forecast| {
            (source.name == name || Some(&source.id) == removed.as_ref()) && !left.contains(&source.id)
        };
        for file in self.refiner_files()? {
            if Refiner::open(&file).is_ok_and(|refiner| refiner.info.sources.iter().any(gone)) {
                delete(&file)?;
            }
        }
        Ok(())
    }

    fn refiner_path(&self, models: &[Model], causal: bool) -> PathBuf {
        let mut ids: Vec<&str> = models.iter().map(|model| model.info.id.as_str()).collect();
        ids.sort_unstable();
        let (hash, kind) = (blake3::hash(ids.join("+").as_bytes()).to_hex(), if causal { "-causal" } else { "" });
        self.folder().join("refiners").join(format!("{hash:.32}{kind}.{EXTENSION}"))
    }
}

/// Returns whether the file was there.
fn delete(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(Error::io(path)),
    }
}
