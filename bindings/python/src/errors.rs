//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyFileExistsError, PyLookupError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use separate::{Error, ErrorKind};

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    let system = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<std::io::Error>());
    if let (Some(path), Some(source)) = (error.path(), system) {
        return match source.raw_os_error().filter(|_| cfg!(unix)) {
            // From the number, Python chooses a subclass such as `FileNotFoundError`.
            Some(number) => {
                let cause = source.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, cause, path.as_os_str().to_owned()))
            }
            None => std::io::Error::new(source.kind(), message).into(),
        };
    }
    match error.kind() {
        ErrorKind::Exists => PyFileExistsError::new_err(format!("{message}; force=True replaces what is there")),
        ErrorKind::Protected => {
            PyFileExistsError::new_err(format!("{message}; move or delete that, or choose another output"))
        }
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::NoSuchModel => PyLookupError::new_err(message),
        ErrorKind::Internal | ErrorKind::Diverged => PyRuntimeError::new_err(message),
        ErrorKind::TooFewSources => PyValueError::new_err(format!("{message}; add another, or pass rest=True")),
        ErrorKind::NoSpeakers => PyValueError::new_err(format!("{message}; pass it as transcript to put names on it")),
        ErrorKind::NoFrameRate => PyValueError::new_err(format!("{message}; pass fps")),
        _ => PyValueError::new_err(message),
    }
}
