//! Keyword arguments, read so that an error names the one that is wrong.

use std::str::FromStr;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use separate::workflow::Quality;
use separate::{Effort, Existing, Refining, Settings};

/// An option that is absent or `None` keeps the library's default.
#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        let error: PyErr = match value.extract::<T>() {
            Ok(found) => return Ok(Some(found)),
            Err(error) => error.into(),
        };
        let py = self.0.py();
        if error.is_instance_of::<PyOverflowError>(py) {
            return Err(PyValueError::new_err(format!("{name}: {value} is out of range")));
        }
        Err(PyTypeError::new_err(format!("{name}: {}", error.value(py))))
    }

    /// Replaces `setting` if the option is given.
    pub fn set<T: FromPyObjectOwned<'py>>(&self, name: &str, setting: &mut T) -> PyResult<()> {
        if let Some(value) = self.get(name)? {
            *setting = value;
        }
        Ok(())
    }

    /// A word or a number, as the command would read it.
    pub fn parse<T: FromStr<Err = separate::Error>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.get::<Bound<'py, PyAny>>(name)? else { return Ok(None) };
        let parsed = value.str()?.to_str()?.parse();
        parsed.map(Some).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
    }

    fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> PyResult<Option<T>> {
        let Some(word) = self.get::<String>(name)? else { return Ok(None) };
        let words: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        match choices.iter().find(|choice| choice.0 == word) {
            Some(choice) => Ok(Some(choice.1)),
            None => Err(PyValueError::new_err(format!("{name}: {word:?} is not one of {}", words.join(", ")))),
        }
    }

    pub fn quality(&self) -> PyResult<Option<Quality>> {
        self.choice("quality", &[("fast", Quality::Fast), ("best", Quality::Best)])
    }

    pub fn effort(&self) -> PyResult<Effort> {
        let efforts = [("quick", Effort::Quick), ("normal", Effort::Normal), ("long", Effort::Long)];
        Ok(self.choice("effort", &efforts)?.unwrap_or_default())
    }

    pub fn separation(&self) -> PyResult<Settings> {
        let mut settings = Settings::default();
        self.set("rest", &mut settings.rest)?;
        settings.strength = self.parse("strength")?.unwrap_or(settings.strength);
        Ok(settings)
    }

    pub fn refining(&self) -> PyResult<Refining> {
        let mut refining = Refining { effort: self.effort()?, steps: self.get("steps")?, ..Refining::default() };
        self.set("causal", &mut refining.causal)?;
        self.set("seed", &mut refining.seed)?;
        Ok(refining)
    }
}

/// What `force` means to the library.
pub fn existing(force: bool) -> Existing {
    if force { Existing::Replace } else { Existing::Keep }
}
