//! `separate._native`: the library's calls, for the Python half of the package. `_native.pyi` has their types.

mod errors;
mod matrices;
mod models;
mod options;
mod separator;
mod sound;
mod split;
mod work;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

/// Runs the `separate` command. It takes over the process's signals, and may end the process.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| separate::command::execute(arguments));
    // Python's exit knows nothing of Rust's buffer. The command has reported a failure to write already.
    let _ = std::io::stdout().flush();
    status
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::command;
    #[pymodule_export]
    use crate::matrices::{activations, factor, numbers, shares};
    #[pymodule_export]
    use crate::models::{Model, Refiner, Store};
    #[pymodule_export]
    use crate::separator::Separator;
    #[pymodule_export]
    use crate::sound::read;
    #[pymodule_export]
    use crate::split::split;
    #[pymodule_export]
    use crate::work::set_threads;
}
