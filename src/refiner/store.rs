//! Refiners in the store. Each is filed under its models' hashes, so a retrained model never meets a stale one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Refiner;
use crate::model::{EXTENSION, Model, Store};
use crate::{Error, Existing, Result};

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

    /// Where a training of that refiner keeps its state.
    pub(crate) fn checkpoint_path(&self, models: &[Model], causal: bool) -> PathBuf {
        self.refiner_path(models, causal).with_extension(CHECKPOINT)
    }

    /// Stores a refiner for its `models`, in place of any other.
    pub(crate) fn save_refiner(&self, models: &[Model], refiner: &Refiner) -> Result<()> {
        refiner.save(self.refiner_path(models, refiner.info.causal), Existing::Replace)
    }

    pub(crate) fn remove_checkpoint(&self, models: &[Model], causal: bool) -> Result<()> {
        delete(&self.checkpoint_path(models, causal)).map(drop)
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
