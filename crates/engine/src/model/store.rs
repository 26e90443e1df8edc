//! The folder of named models.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use separate_base::{Error, ErrorKind, Existing, Result, check_name, ensure, file_stem, nearest_name};

use super::Model;

pub const EXTENSION: &str = "safetensors";

/// A folder of models and their refiners. Files appear in it whole, so several processes can share it.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The store in `folder`, which is made when first written to.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The store in `$SEPARATE_MODELS`, or else in the platform's data folder.
    pub fn of_user() -> Result<Self> {
        let named = std::env::var_os("SEPARATE_MODELS").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = named.or_else(|| Some(dirs::data_dir()?.join("separate").join("models")));
        folder.map(Self::at).ok_or_else(|| Error::invalid("there is no data folder; set SEPARATE_MODELS"))
    }

    /// Where the store is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file that a model of this name has or would have. Fails if the store cannot hold the name.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        ensure!(
            file_stem(name) == name && !name.contains(',') && name.trim() == name,
            "{name:?} cannot be a model's name: it may not start with a dot or a space, or hold any of / \\ : * ? \" < > | ,"
        );
        Ok(self.folder.join(format!("{name}.{EXTENSION}")))
    }

    /// The names of the models, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let files = Self::files_in(&self.folder, EXTENSION)?;
        Ok(files.iter().filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect())
    }

    /// The model of this name or, if the store has none, in the file at this path.
    pub fn load(&self, name: &str) -> Result<Model> {
        match self.path(name) {
            Ok(path) if path.exists() => Model::open(path)?.renamed(name),
            _ if Path::new(name).is_file() || name.ends_with(&format!(".{EXTENSION}")) => Model::open(name),
            _ => Err(self.missing(name)),
        }
    }

    /// The models with these names or paths, in order. Spaces around a name, and empty names, are ignored.
    pub fn load_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<Model>> {
        let names = names.iter().map(|name| name.as_ref().trim()).filter(|name| !name.is_empty());
        names.map(|name| self.load(name)).collect()
    }

    /// Stores a model under its name.
    pub fn save(&self, model: &Model, existing: Existing) -> Result<PathBuf> {
        let path = self.path(model.name())?;
        model.save(&path, existing)?;
        Ok(path)
    }

    /// Deletes a model's file, even a damaged one.
    pub(crate) fn remove_file(&self, name: &str) -> Result<()> {
        let path = self.path(name)?;
        // Not every model has one.
        let _ = fs::remove_file(self.origin_path(name)?);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(self.missing(name)),
            outcome => outcome.map_err(Error::io(&path)),
        }
    }

    /// The files of one extension in a folder, which need not exist, in order.
    #[doc(hidden)]
    pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
        let mut files: Vec<PathBuf> = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => {
                entries.and_then(|all| all.map(|entry| Ok(entry?.path())).collect()).map_err(Error::io(folder))?
            }
        };
        let hidden = |file: &PathBuf| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        files.retain(|file| file.extension().is_some_and(|own| own == extension) && !hidden(file));
        files.sort();
        Ok(files)
    }

    fn missing(&self, name: &str) -> Error {
        let names = match self.names() {
            Ok(names) => names,
            Err(unreadable) => return unreadable,
        };
        let mut cause = format!("there is no model named {name:?} in {}", self.folder.display());
        if let Some(nearest) = nearest_name(name, &names) {
            cause += &format!("; the nearest is {nearest:?}");
        }
        Error::new(ErrorKind::NoSuchModel, cause)
    }
}
