//! Files that appear whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

/// A temporary file is called `.separate-XXXXXX.part`.
const PREFIX: &str = ".separate-";
const SUFFIX: &str = ".part";

/// What to do when an output file is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Fail with an error of the kind `Exists`.
    #[default]
    Keep,
    /// Replace it, once the new file is complete. The new file gets the old one's permissions.
    ///
    /// In a folder of results, that holds only for an unchanged file that the same kind of job wrote.
    Replace,
}

impl Existing {
    /// Fails if `path` is in the way, so that a job can be refused before any work.
    pub fn check(self, path: &Path) -> Result<()> {
        match path.symlink_metadata() {
            Ok(_) if self == Self::Keep => Err(exists(path)),
            Ok(found) if found.is_dir() => Err(Error::io(path)(io::ErrorKind::IsADirectory.into())),
            _ => Ok(()),
        }
    }
}

/// A file being written under a temporary name. Dropping it removes it.
pub struct Draft {
    temporary: NamedTempFile,
    path: PathBuf,
    existing: Existing,
}

impl Draft {
    /// Starts the file, and makes its folder if need be.
    pub fn new(path: &Path, existing: Existing) -> Result<Self> {
        existing.check(path)?;
        let temporary = temporary_in(folder_of(path))?;
        if let Some(old) = path.metadata().ok().filter(fs::Metadata::is_file) {
            // A private file stays private. Memory cards and some shares have no permissions to set.
            let _ = temporary.as_file().set_permissions(old.permissions());
        }
        Ok(Self { temporary, path: path.to_owned(), existing })
    }

    /// A draft that holds `bytes`.
    pub fn with(path: &Path, bytes: &[u8], existing: Existing) -> Result<Self> {
        let draft = Self::new(path, existing)?;
        draft.file()?.write_all(bytes).map_err(Error::io(path))?;
        Ok(draft)
    }

    /// The name that it will get.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn hash(&self) -> Result<String> {
        let hash = || {
            let mut file = self.temporary.as_file();
            file.rewind()?;
            Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string())
        };
        hash().map_err(Error::io(&self.path))
    }

    /// A handle to write through.
    pub fn file(&self) -> Result<File> {
        self.temporary.as_file().try_clone().map_err(Error::io(&self.path))
    }

    /// Gives the file its real name, once it is on the disk: a power cut must not leave an empty file under that name.
    pub fn commit(self) -> Result<PathBuf> {
        sync(self.temporary.as_file()).map_err(Error::io(&self.path))?;
        let moved = match self.existing {
            Existing::Keep => self.temporary.persist_noclobber(&self.path),
            Existing::Replace => self.temporary.persist(&self.path),
        };
        match moved {
            Ok(file) => {
                // Under Windows the lock would keep others from reading a file that still grows.
                let _ = file.unlock();
                // The new name is kept in the folder. Windows cannot open a folder, nor can anyone who may not list it.
                if let Ok(folder) = File::open(folder_of(&self.path)) {
                    sync(&folder).map_err(Error::io(&self.path))?;
                }
                Ok(self.path)
            }
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Err(exists(&self.path)),
            Err(failure) => Err(Error::io(&self.path)(failure.error)),
        }
    }
}

/// A hidden file in `folder`, which is made if need be. It is locked for as long as its process lives.
pub fn temporary_in(folder: &Path) -> Result<NamedTempFile> {
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    sweep(folder);
    let create = |name: &Path| {
        // Opened like any other file, so that its permissions follow the user's umask.
        let file = File::options().read(true).write(true).create_new(true).open(name)?;
        // Another process may have swept it away before it was locked. This error asks for another name.
        let is_swept = matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !name.exists();
        if is_swept { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
    };
    tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, create).map_err(Error::io(folder))
}

/// Deletes the temporary files in `folder` whose processes were killed. Those that cannot be locked stay.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_temporary =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        if is_temporary
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::options().write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Waits until a file is on the disk, where its file system offers that.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.kind(), io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput) => Ok(()),
        outcome => outcome,
    }
}

/// Whether two paths lead to one file that exists.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

fn exists(path: &Path) -> Error {
    Error::new(ErrorKind::Exists, "it already exists").in_file(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a whole file through a [`Draft`].
pub fn write(path: &Path, bytes: &[u8], existing: Existing) -> Result<PathBuf> {
    Draft::with(path, bytes, existing)?.commit()
}

/// Fails unless files can be written in `folder`, which need not exist yet. It leaves nothing behind.
pub fn check_writable(folder: &Path) -> Result<()> {
    let nearest = folder.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    if !nearest.is_dir() {
        return Err(Error::io(nearest)(std::io::ErrorKind::NotADirectory.into()));
    }
    tempfile::tempfile_in(nearest).map(drop).map_err(|error| {
        // The temporary name would only confuse.
        Error::io(nearest)(error.kind().into())
    })
}
