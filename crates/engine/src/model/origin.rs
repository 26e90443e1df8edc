//! Where a stored model came from. It is kept beside the model, so that an export does not give it away.

use std::path::{Path, PathBuf};

use separate_base::input::read_bytes;
use separate_base::{Error, Existing, Result, output};
use serde::{Deserialize, Serialize};

use super::{Model, Store};

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The name of the file or folder that it was learned from.
    pub file: String,
    /// A hash of the request that learned it, if one did.
    pub request: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The model's, since another may have taken its name.
    id: String,
    origin: Origin,
}

impl Origin {
    pub fn new(file: &Path) -> Self {
        Self { file: file.file_name().unwrap_or_default().to_string_lossy().into_owned(), request: None }
    }
}

#[doc(hidden)]
impl Store {
    /// Like [`Self::save`], and notes where the model came from.
    pub fn save_from(&self, model: &Model, origin: &Origin, existing: Existing) -> Result<PathBuf> {
        let (path, note) = (self.save(model, existing)?, self.origin_path(model.name())?);
        let stored = Stored { version: VERSION, id: model.info.id.clone(), origin: origin.clone() };
        let text = serde_json::to_vec(&stored).map_err(|error| Error::malformed(&note, error))?;
        output::write(&note, &text, Existing::Replace)?;
        Ok(path)
    }

    pub fn origin(&self, model: &Model) -> Option<Origin> {
        let bytes = read_bytes(&self.origin_path(model.name()).ok()?, LARGEST_FILE).ok()?;
        let Stored { version, id, origin } = serde_json::from_slice(&bytes).ok()?;
        (version == VERSION && id == model.info.id).then_some(origin)
    }

    pub(super) fn origin_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.path(name)?.with_extension("origin.json"))
    }
}
