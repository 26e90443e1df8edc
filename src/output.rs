//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// What to do when an output file is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Fail with [`Error::Exists`].
    #[default]
    Keep,
    /// Replace it, once the new file is complete.
    Replace,
}

impl Existing {
    /// Fails if `path` is in the way, so that a job can be refused before any work.
    pub fn check(self, path: &Path) -> Result<()> {
        if self == Self::Keep && path.exists() { Err(Error::Exists(path.to_owned())) } else { Ok(()) }
    }
}

/// A file being written under a temporary name. Dropping it removes it.
pub(crate) struct Draft {
    temporary: NamedTempFile,
    path: PathBuf,
    existing: Existing,
}

impl Draft {
    /// Starts the file, and makes its folder if need be.
    pub(crate) fn new(path: &Path, existing: Existing) -> Result<Self> {
        existing.check(path)?;
        let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // Opened like any other file, so that its permissions follow the user's umask.
        let temporary = tempfile::Builder::new()
            .prefix(".separate-")
            .suffix(".part")
            .make_in(folder, |name| File::options().read(true).write(true).create_new(true).open(name))
            .map_err(Error::io(path))?;
        Ok(Self { temporary, path: path.to_owned(), existing })
    }

    /// A draft that holds `bytes`.
    pub(crate) fn with(path: &Path, bytes: &[u8], existing: Existing) -> Result<Self> {
        let draft = Self::new(path, existing)?;
        draft.file()?.write_all(bytes).map_err(Error::io(path))?;
        Ok(draft)
    }

    /// A handle to write through.
    pub(crate) fn file(&self) -> Result<File> {
        self.temporary.as_file().try_clone().map_err(Error::io(&self.path))
    }

    /// Gives the file its real name.
    pub(crate) fn commit(self) -> Result<PathBuf> {
        let moved = match self.existing {
            Existing::Keep => self.temporary.persist_noclobber(&self.path),
            Existing::Replace => self.temporary.persist(&self.path),
        };
        match moved {
            Ok(_) => Ok(self.path),
            Err(failure) if failure.error.kind() == std::io::ErrorKind::AlreadyExists => Err(Error::Exists(self.path)),
            Err(failure) => Err(Error::io(&self.path)(failure.error)),
        }
    }
}

/// Writes a whole file through a [`Draft`].
pub(crate) fn write(path: &Path, bytes: &[u8], existing: Existing) -> Result<PathBuf> {
    Draft::with(path, bytes, existing)?.commit()
}
