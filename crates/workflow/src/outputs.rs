//! The folder that a recording's files go in: checking it beforehand, and clearing it of an earlier run's files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use separate_base::input::read_bytes;
use separate_base::{Error, Existing, Result, output};
use serde::{Deserialize, Serialize};

/// Lists the files that were written in a folder, since a file's name is no proof of who wrote it.
const LIST: &str = ".separate-files.json";
const LARGEST_LIST: u64 = 1 << 20;

/// What tells that a file is still as it was written.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok()? })
    }
}

/// Records that a run has `written` these files in `folder`. If it replaces files, it also deletes those that an
/// earlier run wrote, that nobody has changed since, and that `is_wanted` does not claim. Returns the deleted ones.
///
/// A folder gets its first list only from a run whose files `may_go_stale`, so that plain stems stay alone in theirs.
pub fn record_files(
    folder: &Path,
    written: &[&PathBuf],
    may_go_stale: bool,
    existing: Existing,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    // With no list, or a damaged one, nothing is known to be ours, and nothing is deleted.
    let earlier =
        read_bytes(&folder.join(LIST), LARGEST_LIST).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    if earlier.is_none() && !may_go_stale {
        return Ok(Vec::new());
    }
    let earlier: BTreeMap<PathBuf, Stamp> = earlier.unwrap_or_default();

    let (mut list, mut deleted) = (BTreeMap::new(), Vec::new());
    for (name, stamp) in earlier {
        let path = folder.join(&name);
        let is_inside = name.components().all(|part| matches!(part, Component::Normal(_)));
        if !is_inside || written.contains(&&path) || Stamp::of(&path).as_ref() != Some(&stamp) {
            continue;
        }
        if existing == Existing::Keep || is_wanted(&path) {
            list.insert(name, stamp);
        } else {
            std::fs::remove_file(&path).map_err(Error::io(&path))?;
            deleted.push(path);
        }
    }
    // This only succeeds if the report's folder is now empty.
    if deleted.iter().any(|path| path.starts_with(folder.join("report"))) {
        let _ = std::fs::remove_dir(folder.join("report"));
    }

    for path in written {
        if let (Ok(name), Some(stamp)) = (path.strip_prefix(folder), Stamp::of(path)) {
            list.insert(name.to_owned(), stamp);
        }
    }
    let text = serde_json::to_vec(&list).map_err(|error| Error::malformed(&folder.join(LIST), error))?;
    output::write(&folder.join(LIST), &text, Existing::Replace)?;
    Ok(deleted)
}
