//! The hidden list of what was written in a folder, since a file's name is no proof of who wrote it.
//!
//! `docs/stored-files.md` describes it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Maker;
use crate::input::read_bytes;
use crate::{Error, Existing, Result, output};

const NAME: &str = ".separate-files.json";
const VERSION: u32 = 2;
const LARGEST: u64 = 16 << 20;

/// One file, as it was written.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Its path inside the folder.
    pub name: PathBuf,
    /// `None` if a list of version 1 had it.
    pub maker: Option<Maker>,
    #[serde(flatten)]
    pub stamp: Stamp,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Stamp {
    Content {
        hash: String,
    },
    /// All that version 1 kept.
    Metadata {
        bytes: u64,
        modified: SystemTime,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Versioned {
        version: u32,
        files: Vec<Entry>,
        /// What a run noted when it had done all. The next change to the list drops it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        finished: Option<Value>,
    },
    Version1(BTreeMap<PathBuf, Stamp>),
}

impl Entry {
    /// Whether the file at `path`, which has this `hash`, is still the one that was written.
    pub fn matches(&self, path: &Path, hash: &str) -> bool {
        match &self.stamp {
            Stamp::Content { hash: written } => written == hash,
            Stamp::Metadata { bytes, modified } => {
                path.symlink_metadata().is_ok_and(|now| now.len() == *bytes && now.modified().ok() == Some(*modified))
            }
        }
    }
}

/// The entries whose files are still there. With no list, or one that cannot be read, nothing is known to be ours.
pub(super) fn read(folder: &Path) -> Vec<Entry> {
    let mut entries = match stored(folder) {
        Some(Stored::Versioned { version: VERSION, files, .. }) => files,
        Some(Stored::Version1(stamps)) => {
            stamps.into_iter().map(|(name, stamp)| Entry { name, maker: None, stamp }).collect()
        }
        _ => Vec::new(),
    };
    let is_inside = |name: &Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    entries.retain(|entry| is_inside(&entry.name) && folder.join(&entry.name).is_file());
    entries
}

/// What the last run in a folder noted with [`Results::finish`](super::Results::finish), if it got so far.
pub fn finished<T: serde::de::DeserializeOwned>(folder: &Path) -> Option<T> {
    let Stored::Versioned { version: VERSION, finished, .. } = stored(folder)? else { return None };
    serde_json::from_value(finished?).ok()
}

fn stored(folder: &Path) -> Option<Stored> {
    serde_json::from_slice(&read_bytes(&folder.join(NAME), LARGEST).ok()?).ok()
}

pub(super) fn write(folder: &Path, files: Vec<Entry>, finished: Option<Value>) -> Result<()> {
    let (path, stored) = (folder.join(NAME), Stored::Versioned { version: VERSION, files, finished });
    let text = serde_json::to_vec(&stored).map_err(|error| Error::malformed(&path, error))?;
    output::write(&path, &text, Existing::Replace).map(drop)
}

/// Keeps other runs from changing the list until it is dropped, where the system can lock a folder.
pub(super) fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|handle| handle.lock().is_ok())
}
