//! Sound as arrays of frames by channels.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use separate::audio::{Format, Opening, Reader};
use separate::workflow::Notice;

use crate::errors::exception;
use crate::options::Options;
use crate::work::run_own_loop;

/// Frames that are read at once.
const BLOCK: usize = 1 << 16;

pub type Frames<'py> = Bound<'py, PyArray2<f32>>;

pub fn to_frames(py: Python<'_>, samples: Vec<f32>, format: Format) -> Frames<'_> {
    let shape = (samples.len() / format.channels(), format.channels());
    Array2::from_shape_vec(shape, samples).expect("whole frames").into_pyarray(py)
}

/// The format of these `frames`, at the option `rate`.
pub fn format_of(frames: &PyReadonlyArray2<'_, f32>, options: &Options<'_>) -> PyResult<Format> {
    Format::new(options.get("rate")?.unwrap_or(0), frames.shape()[1]).map_err(exception)
}

#[pyfunction]
pub fn read<'py>(path: PathBuf, options: Options<'_>, listener: &Bound<'py, PyAny>) -> PyResult<(Frames<'py>, u32)> {
    let opening = Opening { track: options.get("track")?, ..Opening::default() };
    let (samples, format) = run_own_loop(listener, |progress, notify, cancelled| {
        let mut reader = Reader::open_with(&path, &opening, progress)?;
        let (mut samples, mut block) = (Vec::new(), Vec::new());
        let length = (reader.frames() as usize).saturating_mul(reader.format().channels());
        if samples.try_reserve_exact(length).is_err() {
            return Ok((None, reader.format()));
        }
        while !cancelled.load(Ordering::Relaxed) && reader.read(BLOCK, &mut block)? > 0 {
            samples.extend_from_slice(&block);
        }
        Notice::about(&reader).into_iter().for_each(notify);
        Ok((Some(samples), reader.format()))
    })?;
    let samples =
        samples.ok_or_else(|| PyMemoryError::new_err(format!("{}: too long for the memory", path.display())))?;
    Ok((to_frames(listener.py(), samples, format), format.rate()))
}
