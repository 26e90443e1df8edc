//! Models, refiners, and the store that keeps them.

use std::path::PathBuf;

use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use separate::Examples;
use separate::workflow::{Advice, Learning, Notice, Notify};

use crate::errors::exception;
use crate::options::{Options, existing};
use crate::sound::format_of;
use crate::work::{run, run_quietly};

#[pyclass(frozen, from_py_object, module = "separate._native")]
#[derive(Clone)]
pub struct Model(separate::Model);

#[pyclass(frozen, from_py_object, module = "separate._native")]
#[derive(Clone)]
pub struct Refiner(pub separate::Refiner);

#[pyclass(frozen, from_py_object, module = "separate._native")]
#[derive(Clone)]
pub struct Store(pub separate::Store);

pub fn unwrapped(models: Vec<Model>) -> Vec<separate::Model> {
    models.into_iter().map(|model| model.0).collect()
}

fn json(text: serde_json::Result<String>) -> PyResult<String> {
    text.map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn train(
        name: &str,
        paths: Vec<PathBuf>,
        sounds: Vec<PyReadonlyArray2<'_, f32>>,
        options: Options<'_>,
        listener: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let mut learning = Learning {
            atoms: options.get("atoms")?,
            sparsity: options.get("sparsity")?,
            window_ms: options.get("window_ms")?,
            divergence: options.parse("divergence")?,
            ..Learning::default()
        };
        options.set("seed", &mut learning.seed)?;

        let mut examples = Examples::new();
        for frames in &sounds {
            examples.add_samples(frames.as_slice()?.to_vec(), format_of(frames, &options)?).map_err(exception)?;
        }
        run(listener, |progress, notify| {
            for path in paths {
                examples.add_path(path)?;
            }
            let model = separate::Model::train(name, &examples, &learning.training(None), progress)?;
            Notice::about_examples(&examples).into_iter().for_each(notify);
            Ok(Self(model))
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run_quietly(py, || separate::Model::open(path)?.in_memory().map(Self))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        run_quietly(py, || self.0.save(path, existing(force)))
    }

    fn info(&self) -> PyResult<String> {
        json(serde_json::to_string(self.0.info()))
    }

    fn without_audio(&self) -> Self {
        Self(self.0.clone().without_audio())
    }
}

fn advised(refiner: separate::Refiner, models: &[separate::Model], notify: Notify<'_>) -> Refiner {
    notify(Notice::forecast(refiner.info(), models));
    Advice::on(refiner.info(), models).into_iter().map(Notice::Advice).for_each(notify);
    Refiner(refiner)
}

#[pymethods]
impl Refiner {
    #[staticmethod]
    fn train(models: Vec<Model>, options: Options<'_>, listener: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (models, refining) = (unwrapped(models), options.refining()?);
        run(listener, |progress, notify| {
            Ok(advised(separate::Refiner::train(&models, &refining, progress)?, &models, notify))
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run_quietly(py, || separate::Refiner::open(path).map(Self))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        run_quietly(py, || self.0.save(path, existing(force)))
    }

    fn info(&self) -> PyResult<String> {
        json(serde_json::to_string(self.0.info()))
    }
}

#[pymethods]
impl Store {
    #[new]
    fn new(folder: Option<PathBuf>) -> PyResult<Self> {
        folder
            .map_or_else(separate::Store::of_user, |folder| Ok(separate::Store::at(folder)))
            .map(Self)
            .map_err(exception)
    }

    fn folder(&self) -> PathBuf {
        self.0.folder().to_owned()
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        run_quietly(py, || self.0.names())
    }

    fn load(&self, py: Python<'_>, name: &str) -> PyResult<Model> {
        run_quietly(py, || self.0.load(name)?.in_memory().map(Model))
    }

    fn save(&self, py: Python<'_>, model: Model, force: bool) -> PyResult<PathBuf> {
        run_quietly(py, || self.0.save(&model.0, existing(force)))
    }

    fn remove(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        run_quietly(py, || self.0.remove(name))
    }

    fn refiner(&self, py: Python<'_>, models: Vec<Model>, causal: bool) -> PyResult<Option<Refiner>> {
        run_quietly(py, || {
            Ok(self.0.refiner(&unwrapped(models), &separate::Refining { causal, ..Default::default() })?.map(Refiner))
        })
    }

    fn refine(&self, models: Vec<Model>, options: Options<'_>, listener: &Bound<'_, PyAny>) -> PyResult<Refiner> {
        let (models, refining) = (unwrapped(models), options.refining()?);
        let existing = existing(options.get("force")?.unwrap_or(false));
        run(listener, |progress, notify| {
            Ok(advised(self.0.refine(&models, &refining, existing, progress)?, &models, notify))
        })
    }
}
