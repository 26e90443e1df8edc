//! A folder of results, and the rules by which every command writes in one.
//!
//! - A file that the run reads is never replaced or deleted.
//! - Otherwise only what the same [`Maker`] wrote may go, and only if nobody has changed it. Any other file goes only
//!   if the user has agreed to that very file.
//! - What an earlier run left is deleted or named, so that it cannot pass for a part of this one.

mod list;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::list::{Entry, Stamp};
use crate::{Draft, Error, ErrorKind, Existing, Progress, Result, check_writable, input};

pub use self::list::finished;

/// What writes a kind of results. One does not take another's files for an earlier run of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Maker {
    Stems,
    Editor,
    Live,
    Components,
    Groups,
    Factors,
    Demo,
    Speakers,
}

/// Whose a file is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// An earlier run of the same kind wrote it, and it is as it was.
    Own,
    /// It has been changed since it was written.
    Changed,
    /// Another kind of run wrote it.
    Other,
    /// There is no record of it.
    Unknown,
}

/// A file that a run would replace or delete.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    /// Its path inside the folder.
    pub name: PathBuf,
    pub standing: Standing,
    /// Whether it would be deleted, with no file in its place.
    pub stale: bool,
    /// The hash of its content, so that an agreement does not hold once it has changed.
    pub hash: String,
}

/// What became of the files of earlier runs that a run did not replace.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    /// Those that it deleted, since they would have passed for its own.
    pub deleted: Vec<PathBuf>,
    /// Those that are still beside its own.
    pub left: Vec<PathBuf>,
}

/// The files that a run reads, whatever path leads to them.
#[derive(Clone, Default)]
pub struct Inputs(Arc<HashSet<PathBuf>>);

impl<P: AsRef<Path>> FromIterator<P> for Inputs {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(Arc::new(paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect()))
    }
}

impl Inputs {
    fn has(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.0.contains(&path))
    }

    /// Fails if writing to `path` would replace one of them.
    pub fn check(&self, path: &Path) -> Result<()> {
        match self.has(path) {
            true => Err(Error::invalid("it is an input, and is never replaced; write somewhere else").in_file(path)),
            false => Ok(()),
        }
    }
}

/// One run's use of a folder: [`check`](Self::check), [`commit`](Self::commit) once or more, then [`tidy`](Self::tidy).
#[derive(Clone)]
pub struct Results {
    folder: PathBuf,
    maker: Maker,
    existing: Existing,
    pub inputs: Inputs,
    /// Files of an earlier run that stay, although this run does not write them.
    pub spared: Vec<PathBuf>,
    /// What the user was asked about, and has agreed to lose.
    pub agreed: Vec<Obstacle>,
    written: Vec<PathBuf>,
}

impl Results {
    pub fn new(folder: &Path, maker: Maker, existing: Existing, inputs: Inputs) -> Self {
        Self { folder: folder.to_owned(), maker, existing, inputs, spared: vec![], agreed: vec![], written: vec![] }
    }

    /// Fails unless a run may write these files, so that it can be refused before any work.
    pub fn check(&self, paths: &[PathBuf]) -> Result<()> {
        check_writable(&self.folder)?;
        self.refuse(self.in_the_way(paths, &list::read(&self.folder))?)
    }

    /// All that a run would replace or delete to write these files.
    pub fn obstacles(&self, paths: &[PathBuf]) -> Result<Vec<Obstacle>> {
        let entries = list::read(&self.folder);
        Ok([self.in_the_way(paths, &entries)?, self.stale(paths, &entries)].concat())
    }

    /// Gives the `drafts` their names, or none of them if a file that may not go is in the way by now.
    pub fn commit(&mut self, drafts: Vec<Draft>) -> Result<Vec<PathBuf>> {
        let paths: Vec<PathBuf> = drafts.iter().map(|draft| draft.path().to_owned()).collect();
        let hashes = drafts.iter().map(Draft::hash).collect::<Result<Vec<_>>>()?;
        let _lock = list::lock(&self.folder);
        let earlier = list::read(&self.folder);
        let mut obstacles = self.in_the_way(&paths, &earlier)?;
        if self.existing == Existing::Replace {
            // Nothing is lost where the same bytes are written again.
            obstacles.retain(|old| !paths.iter().zip(&hashes).any(|new| new == (&self.path(old), &old.hash)));
        }
        self.refuse(obstacles)?;

        // Whenever the run is killed, each file is on the list, as the old one or as the new.
        let new: Vec<Entry> = paths.iter().zip(hashes).map(|(path, hash)| self.entry(path, hash)).collect();
        list::write(&self.folder, [&earlier[..], &new].concat(), None)?;
        drafts.into_iter().try_for_each(|draft| draft.commit().map(drop))?;
        self.replace_entries(earlier, new)?;
        self.written.extend_from_slice(&paths);
        Ok(paths)
    }

    /// Lists files that had their names while they grew, as those of a live recording have.
    pub fn record(&self, paths: &[PathBuf]) -> Result<()> {
        let mut new = Vec::new();
        for path in paths {
            new.push(self.entry(path, input::hash(path, Progress::NONE)?));
        }
        let _lock = list::lock(&self.folder);
        self.replace_entries(list::read(&self.folder), new)
    }

    /// Notes that the run has done all, for [`finished`] to read.
    pub fn finish(&self, note: &impl Serialize) -> Result<()> {
        let note = serde_json::to_value(note).map_err(Error::invalid)?;
        let _lock = list::lock(&self.folder);
        list::write(&self.folder, list::read(&self.folder), Some(note))
    }

    /// Deletes what an earlier run wrote and this one has not, as far as it may.
    pub fn tidy(self) -> Result<Earlier> {
        let mut deleted = Vec::new();
        for obstacle in self.stale(&self.written, &list::read(&self.folder)) {
            let path = self.path(&obstacle);
            if self.may_go(&obstacle) {
                std::fs::remove_file(&path).map_err(Error::io(&path))?;
                // This only succeeds on a folder inside, such as a report's, that is now empty.
                let _ = path.parent().map(std::fs::remove_dir);
                deleted.push(path);
            }
        }
        Ok(Earlier { deleted, left: self.beside(&self.written) })
    }

    /// The files of earlier runs that would lie beside these, but for those that this run reads.
    pub fn beside(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let mut others: Vec<PathBuf> = list::read(&self.folder).iter().map(|old| self.folder.join(&old.name)).collect();
        others.retain(|other| !self.inputs.has(other) && !is_among(other, paths));
        others.sort();
        others.dedup();
        others
    }

    fn in_the_way(&self, paths: &[PathBuf], entries: &[Entry]) -> Result<Vec<Obstacle>> {
        let mut obstacles = Vec::new();
        for path in paths.iter().filter(|path| path.symlink_metadata().is_ok()) {
            self.inputs.check(path)?;
            if path.is_dir() {
                return Err(Error::invalid("it is a folder, where a file must go").in_file(path));
            }
            obstacles.push(self.obstacle(path, entries));
        }
        Ok(obstacles)
    }

    /// What this maker wrote before, is unchanged, and is not among `paths`.
    fn stale(&self, paths: &[PathBuf], entries: &[Entry]) -> Vec<Obstacle> {
        // WAV and FLAC files can stand side by side.
        let is_other_format = |old: &Path| {
            let is_sound = old.extension().is_some_and(|ending| ending == "wav" || ending == "flac");
            is_sound && paths.iter().all(|path| path.extension() != old.extension())
        };
        let mut stale = Vec::new();
        for path in self.beside(paths) {
            let is_ours = |entry: &Entry| entry.maker == Some(self.maker) && self.folder.join(&entry.name) == path;
            if entries.iter().any(is_ours) && !self.spared.contains(&path) && !is_other_format(&path) {
                stale.push(Obstacle { stale: true, ..self.obstacle(&path, entries) });
            }
        }
        stale.retain(|obstacle| obstacle.standing == Standing::Own);
        stale
    }

    fn obstacle(&self, path: &Path, entries: &[Entry]) -> Obstacle {
        // What cannot be read is not what was written.
        let hash = input::hash(path, Progress::NONE).unwrap_or_default();
        let listed: Vec<&Entry> =
            entries.iter().filter(|entry| is_same_name(&self.folder.join(&entry.name), path)).collect();
        let standing = match listed.iter().rfind(|entry| entry.matches(path, &hash)) {
            Some(entry) if entry.maker.is_none_or(|maker| maker == self.maker) => Standing::Own,
            Some(_) => Standing::Other,
            None if listed.is_empty() => Standing::Unknown,
            None => Standing::Changed,
        };
        Obstacle { name: self.name(path), standing, stale: false, hash }
    }

    fn may_go(&self, obstacle: &Obstacle) -> bool {
        self.agreed.contains(obstacle) || (self.existing == Existing::Replace && obstacle.standing == Standing::Own)
    }

    /// Fails, and names them all, if any of the `obstacles` may not go.
    fn refuse(&self, mut obstacles: Vec<Obstacle>) -> Result<()> {
        obstacles.retain(|obstacle| !self.may_go(obstacle));
        let mut kind = ErrorKind::Exists;
        if obstacles.iter().any(|obstacle| obstacle.standing != Standing::Own) {
            obstacles.retain(|obstacle| obstacle.standing != Standing::Own);
            kind = ErrorKind::Protected;
        }
        let worded = |obstacle: &Obstacle| {
            let remark = match obstacle.standing {
                Standing::Own => "",
                Standing::Changed => " (changed since it was written)",
                Standing::Other => " (from the editor or another command)",
                Standing::Unknown => " (no record that separate wrote it)",
            };
            format!("{}{remark}", obstacle.name.display())
        };
        let names: Vec<String> = obstacles.iter().map(worded).collect();
        match names.is_empty() {
            true => Ok(()),
            false => Err(Error::new(kind, format!("it already holds {}", names.join(", "))).in_file(&self.folder)),
        }
    }

    fn replace_entries(&self, mut entries: Vec<Entry>, new: Vec<Entry>) -> Result<()> {
        let paths: Vec<PathBuf> = new.iter().map(|entry| self.folder.join(&entry.name)).collect();
        entries.retain(|old| !is_among(&self.folder.join(&old.name), &paths));
        list::write(&self.folder, [entries, new].concat(), None)
    }

    fn entry(&self, path: &Path, hash: String) -> Entry {
        Entry { name: self.name(path), maker: Some(self.maker), stamp: Stamp::Content { hash } }
    }

    fn name(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.folder).unwrap_or(path).to_owned()
    }

    fn path(&self, obstacle: &Obstacle) -> PathBuf {
        self.folder.join(&obstacle.name)
    }
}

fn is_among(path: &Path, paths: &[PathBuf]) -> bool {
    paths.iter().any(|other| is_same_name(path, other))
}

/// Where a file system ignores case, `Anna.wav` and `anna.wav` are one file.
fn is_same_name(one: &Path, other: &Path) -> bool {
    let key = |path: &Path| crate::name_key(&path.file_name().unwrap_or_default().to_string_lossy());
    one == other || (key(one) == key(other) && same_file::is_same_file(one, other).unwrap_or(false))
}
