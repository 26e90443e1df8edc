//! Separating a stream, block by block.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use separate::Stems;
use separate::audio::Format;
use separate::workflow::{Quality, RefinerChoice};

use crate::errors::exception;
use crate::models::{Model, Refiner, Store, unwrapped};
use crate::options::Options;
use crate::sound::{Frames, to_frames};
use crate::work::{run, run_quietly};

#[pyclass(module = "separate._native")]
pub struct Separator(separate::Separator);

#[pymethods]
impl Separator {
    #[new]
    fn new(models: Vec<Model>, store: Store, options: Options<'_>, listener: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (models, settings) = (unwrapped(models), options.separation()?);
        let (rate, channels) = (options.get("rate")?.unwrap_or(0), options.get("channels")?.unwrap_or(1));
        let format = Format::new(rate, channels).map_err(exception)?;
        let mut choice = RefinerChoice::default();
        choice.quality = options.quality()?;
        let given = options.get::<Refiner>("refiner")?.filter(|_| choice.quality != Some(Quality::Fast));
        run(listener, |progress, notify| {
            let refiner = match given {
                Some(refiner) => Some(refiner.0),
                None => choice.choose(&models, &store.0, progress, notify)?,
            };
            separate::Separator::new(&models, refiner.as_ref(), format, &settings).map(Self)
        })
    }

    fn names(&self) -> Vec<String> {
        self.0.names().to_vec()
    }

    fn delay(&self) -> usize {
        self.0.delay()
    }

    fn push<'py>(&mut self, py: Python<'py>, frames: PyReadonlyArray2<'_, f32>) -> PyResult<Vec<Frames<'py>>> {
        let (samples, mut stems) = (frames.as_slice()?, Stems::default());
        run_quietly(py, || self.0.push(samples, &mut stems))?;
        Ok(self.tracks(py, stems))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Frames<'py>>> {
        let mut stems = Stems::default();
        run_quietly(py, || {
            self.0.finish(&mut stems);
            Ok(())
        })?;
        Ok(self.tracks(py, stems))
    }
}

impl Separator {
    fn tracks<'py>(&self, py: Python<'py>, stems: Stems) -> Vec<Frames<'py>> {
        stems.tracks.into_iter().map(|track| to_frames(py, track, self.0.format())).collect()
    }
}
