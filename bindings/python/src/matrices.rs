//! Factoring. Python has a sample in each row, and the library has one in each column, so every matrix is turned.

use numpy::ndarray::{Array2, ArrayView1, ArrayView2};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use separate::Error;
use separate::factor::{Band, Grid, Prior, Rank, Settings, View, Warning, shares_of};
use separate::table::{Entry, Names, Sparse};

use crate::errors::exception;
use crate::options::Options;
use crate::work::run;

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Samples by features.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    /// Compressed rows: the number of features, then scipy's `indptr`, `indices` and `data`.
    Sparse(usize, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, f64>),
}

impl Input<'_> {
    /// Does `work` on the matrix, without the GIL.
    fn with_view<T: Send>(
        &self,
        listener: &Bound<'_, PyAny>,
        work: impl FnOnce(View<'_>, separate::Progress<'_>) -> separate::Result<T> + Send,
    ) -> PyResult<T> {
        let view = match self {
            Self::Double(values) => View::Double(values.as_array().reversed_axes()),
            Self::Single(values) => View::Single(values.as_array().reversed_axes()),
            Self::Sparse(features, starts, indices, values) => {
                let (features, starts, indices, values) =
                    (*features, starts.as_array(), indices.as_array(), values.as_array());
                return run(listener, |progress, _| {
                    let turned = sparse(features, starts, indices, values)?.transposed();
                    work(View::Sparse(&turned), progress)
                });
            }
        };
        run(listener, |progress, _| work(view, progress))
    }
}

fn sparse(
    width: usize,
    starts: ArrayView1<'_, i64>,
    indices: ArrayView1<'_, i32>,
    values: ArrayView1<'_, f64>,
) -> separate::Result<Sparse> {
    let height = starts.len().saturating_sub(1);
    let damaged = || Error::invalid("the sparse matrix has an index that is out of range");
    if !starts.iter().is_sorted() {
        return Err(damaged());
    }
    let mut entries = Vec::with_capacity(values.len());
    for row in 0..height {
        for at in starts[row]..starts[row + 1] {
            let (Some(&column), Some(&value)) = (indices.get(at as usize), values.get(at as usize)) else {
                return Err(damaged());
            };
            entries.push(Entry { row: row as u32, column: column as u32, value });
        }
    }
    Sparse::new([height, width], entries)
}

fn turned(matrix: PyReadonlyArray2<'_, f64>) -> Array2<f64> {
    matrix.as_array().t().as_standard_layout().into_owned()
}

fn to_python(py: Python<'_>, matrix: Array2<f64>) -> Matrix<'_> {
    matrix.reversed_axes().into_pyarray(py)
}

fn prior(options: Option<Options<'_>>) -> PyResult<Prior> {
    let mut prior = Prior::default();
    let Some(options) = options else { return Ok(prior) };
    for (name, set) in [("kernel", Prior::set_kernel as fn(&mut Prior, &str) -> _), ("link", Prior::set_link)] {
        if let Some(text) = options.get::<String>(name)? {
            set(&mut prior, &text).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))?;
        }
    }
    prior.mirror = options.parse("mirror")?;
    prior.grid = options.get("grid")?.map(Grid);
    prior.scale = options.get("scale")?;
    for points in options.get::<Vec<PyReadonlyArray2<'_, f64>>>("coordinates")?.unwrap_or_default() {
        prior.coordinates.push(points.as_array().as_standard_layout().into_owned());
    }
    options.set("l1", &mut prior.l1)?;
    options.set("l2", &mut prior.l2)?;
    options.set("unimodal", &mut prior.unimodal)?;
    Ok(prior)
}

fn settings(options: &Options<'_>) -> PyResult<Settings> {
    let mut settings = Settings::new(options.parse("n_components")?.unwrap_or(Rank::Auto));
    settings.loss = options.parse("loss")?.unwrap_or(settings.loss);
    settings.start = options.parse("init")?.unwrap_or(settings.start);
    settings.min_volume = options.parse("min_volume")?;
    settings.rows = prior(options.get("features")?)?;
    settings.columns = prior(options.get("samples")?)?;
    settings.baseline = options.parse("baseline")?;
    options.set("sum_to_one", &mut settings.sum_to_one)?;
    settings.noise = options.get("noise")?;
    settings.restarts = options.get("n_restarts")?;
    settings.dictionary = options.get("fixed_components")?.map(turned);
    if let (Some(components), Some(activations)) = (options.get("H")?, options.get("W")?) {
        settings.initial = Some([turned(components), turned(activations)]);
    }
    options.set("max_components", &mut settings.max_rank)?;
    options.set("random_state", &mut settings.seed)?;
    options.set("max_iter", &mut settings.iterations)?;
    options.set("tol", &mut settings.tolerance)?;
    options.set("n_draws", &mut settings.samples)?;
    Ok(settings)
}

#[pyfunction]
pub fn factor<'py>(x: Input<'_>, options: Options<'_>, listener: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let (py, settings) = (listener.py(), settings(&options)?);
    let fit = x.with_view(listener, |view, progress| view.factor(&settings, progress))?;

    let found = PyDict::new(py);
    found.set_item("summary", fit.to_json(&fit.warnings.iter().map(Warning::to_string).collect::<Vec<_>>()))?;
    let doubts = fit.warnings.iter().filter(|warning| !matches!(warning, Warning::NotConverged(_)));
    found.set_item("doubts", doubts.map(Warning::to_string).collect::<Vec<_>>())?;
    found.set_item("H", to_python(py, fit.d))?;
    found.set_item("W", to_python(py, fit.h))?;
    found.set_item("baseline", fit.baseline.map(|baseline| to_python(py, baseline.values)))?;
    if let Some(posterior) = fit.posterior {
        let band = |band: Band| [band.lower, band.mean, band.upper].map(|matrix| to_python(py, matrix));
        found.set_item(
            "intervals",
            [
                ("H", band(posterior.d)),
                ("W", band(posterior.h)),
                ("X", band(posterior.product)),
                ("shares", band(posterior.shares)),
            ],
        )?;
    }
    Ok(found)
}

#[pyfunction]
pub fn activations<'py>(x: Input<'_>, options: Options<'_>, listener: &Bound<'py, PyAny>) -> PyResult<Matrix<'py>> {
    let settings = settings(&options)?;
    let found = x.with_view(listener, |view, progress| view.activations(&settings, progress))?;
    Ok(to_python(listener.py(), found))
}

#[pyfunction]
pub fn shares<'py>(
    py: Python<'py>,
    components: PyReadonlyArray2<'_, f64>,
    activations: PyReadonlyArray2<'_, f64>,
) -> PyResult<Matrix<'py>> {
    let [d, h] = [components.as_array(), activations.as_array()].map(ArrayView2::reversed_axes);
    Ok(to_python(py, py.detach(|| shares_of(d, h)).map_err(exception)?))
}

/// The numbers in some labels, such as the headings of a table.
#[pyfunction]
pub fn numbers(labels: Vec<String>) -> PyResult<Vec<f64>> {
    Names::numbers(&labels).map_err(exception)
}
