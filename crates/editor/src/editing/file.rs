//! The file `work.json`. `docs/stored-files.md` describes it.

use std::path::{Path, PathBuf};

use separate_base::input::read_bytes;
use separate_base::{Error, Existing, Result, output};
use serde::{Deserialize, Serialize};

use super::project::Project;

/// The folder that holds it, inside that of the stems.
pub(super) const EDIT: &str = "edit";
const KIND: &str = "work";
const VERSION: u32 = 4;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Deserialize)]
struct Heading {
    kind: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    kind: String,
    version: u32,
    pub recording: Identity,
    #[serde(rename = "work")]
    pub project: Project,
}

/// Which recording a project belongs to.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Identity {
    /// Where it was last opened. The path of a copy starts at the project's folder.
    pub path: String,
    /// The files of any more microphones.
    #[serde(default)]
    pub others: Vec<String>,
    pub track: Option<usize>,
    pub fingerprint: String,
}

impl Identity {
    /// The recording's files, for a folder of `stems`.
    pub fn files(&self, stems: &Path) -> Vec<PathBuf> {
        [&self.path].into_iter().chain(&self.others).map(|path| stems.join(EDIT).join(path)).collect()
    }
}

/// Where it is, for a folder of `stems`.
pub(super) fn path(stems: &Path) -> PathBuf {
    stems.join(EDIT).join("work.json")
}

pub(super) fn read(path: &Path) -> Result<Stored> {
    let damaged =
        |cause: &dyn std::fmt::Display| Error::malformed(path, format!("not a project, or a damaged one: {cause}"));
    let bytes = read_bytes(path, LARGEST_FILE)?;
    let Heading { kind, version } = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    let stored: Stored = match (kind.as_str(), version) {
        (KIND, 1..=VERSION) => serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?,
        (KIND, _) => {
            return Err(Error::unsupported(
                path,
                format!("a project of format {version}; upgrade separate to open it"),
            ));
        }
        _ => return Err(damaged(&format_args!("it is a {kind:?}"))),
    };
    stored.project.check().map_err(|error| damaged(&error))?;
    Ok(stored)
}

pub(super) fn write(path: &Path, recording: Identity, project: Project) -> Result<()> {
    let stored = Stored { kind: KIND.into(), version: VERSION, recording, project };
    let text = serde_json::to_vec(&stored).map_err(|error| Error::malformed(path, error))?;
    output::write(path, &text, Existing::Replace).map(drop)
}
