//! Refiners in the store. Each is filed under its models' hashes, so a retrained model never meets a stale one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use separate_base::{Error, Existing, Progress, Result, check_writable};

use super::{Refiner, Refining};
use crate::model::{EXTENSION, Model, Store};

const CHECKPOINT: &str = "checkpoint";

impl Store {
    /// The stored refiner for these models, in any order, of the kind that `refining` would train: causal or not, and
    /// for its delay.
    pub fn refiner(&self, models: &[Model], refining: &Refining) -> Result<Option<Refiner>> {
        let path = self.refiner_path(models, refining);
        path.exists().then(|| Refiner::open(path)).transpose()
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
        let kept = || if existing == Existing::Keep { self.refiner(models, refining) } else { Ok(None) };
        if let Some(stored) = kept()?.filter(|stored| stored.satisfies(refining)) {
            return Ok(stored);
        }
        check_writable(self.folder())?;
        let checkpoint = Some(self.checkpoint_path(models, refining));
        let refiner = Refiner::train(models, &Refining { checkpoint, ..refining.clone() }, progress)?;
        // A better one may be there: another process's, or one that an early stop fell short of.
        if kept()?.is_none_or(|stored| stored.info.steps < refiner.info.steps) {
            self.save_refiner(models, &refiner)?;
        }
        self.remove_checkpoint(models, refining)?;
        Ok(refiner)
    }

    /// The files of all stored refiners.
    pub fn refiner_files(&self) -> Result<Vec<PathBuf>> {
        Self::files_in(&self.folder().join("refiners"), EXTENSION)
    }

    /// Where a training of that refiner keeps its state.
    fn checkpoint_path(&self, models: &[Model], refining: &Refining) -> PathBuf {
        self.refiner_path(models, refining).with_extension(CHECKPOINT)
    }

    /// Stores a refiner for its `models`, in place of any other.
    pub fn save_refiner(&self, models: &[Model], refiner: &Refiner) -> Result<()> {
        let kind = Refining { causal: refiner.info.causal, delay_ms: refiner.info.delay_ms, ..Refining::default() };
        refiner.save(self.refiner_path(models, &kind), Existing::Replace)
    }

    /// Stores a refiner for its `models`, unless they have one that was trained for as long.
    #[doc(hidden)]
    pub fn offer_refiner(&self, models: &[Model], refiner: &Refiner) -> Result<()> {
        match self.refiner(models, &Refining::default())? {
            Some(stored) if stored.info.steps >= refiner.info.steps => Ok(()),
            _ => self.save_refiner(models, refiner),
        }
    }

    fn remove_checkpoint(&self, models: &[Model], refining: &Refining) -> Result<()> {
        delete(&self.checkpoint_path(models, refining)).map(drop)
    }

    /// Deletes the refiners and checkpoints for these models, and returns whether there were any.
    pub fn remove_refiners(&self, models: &[Model]) -> Result<bool> {
        let (folder, hash, mut found) = (self.folder().join("refiners"), hash(models), false);
        for path in [Self::files_in(&folder, EXTENSION)?, Self::files_in(&folder, CHECKPOINT)?].concat() {
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(hash.as_bytes())) {
                found |= delete(&path)?;
            }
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

    fn refiner_path(&self, models: &[Model], refining: &Refining) -> PathBuf {
        let kind = match refining.applied_to(models) {
            Refining { delay_ms: Some(delay_ms), .. } => format!("-causal-{delay_ms}ms"),
            Refining { causal: true, .. } => "-causal".into(),
            _ => String::new(),
        };
        self.folder().join("refiners").join(format!("{}{kind}.{EXTENSION}", hash(models)))
    }
}

/// What the names of some models' refiners start with.
fn hash(models: &[Model]) -> String {
    let mut ids: Vec<&str> = models.iter().map(|model| model.info.id.as_str()).collect();
    ids.sort_unstable();
    format!("{:.32}", blake3::hash(ids.join("+").as_bytes()).to_hex())
}

/// Returns whether the file was there.
fn delete(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(Error::io(path)),
    }
}
