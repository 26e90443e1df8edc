//! The page that draws a model's dictionary.

use std::path::Path;

use askama::Template;
use ndarray::{Array1, Array2};
use separate_base::{Existing, Result, output};
use separate_engine::Model;
use separate_report::{Chart, Curve, HeatMap};

use super::scale::{Frequencies, Mark, ROWS};

const RANGE_DB: f64 = 60.0;

#[derive(Template)]
#[template(path = "atoms.html")]
struct Page<'a> {
    model: &'a Model,
    image: String,
    gradient: String,
    marks: Vec<Mark>,
    spectra: String,
}

/// Writes a page with a picture of the model's atoms, and its spectrum when sounding and in its pauses.
pub fn model_page(model: &Model, path: &Path, existing: Existing) -> Result<()> {
    let bands = model.bands();
    let frequencies = Frequencies { top_hz: bands.hertz(bands.bins()) };
    let mut atoms: Vec<Vec<f32>> = model.atoms.pow2().rows().into_iter().map(|atom| bands.per_bin(atom)).collect();
    let centroid = |power: &Vec<f32>| (0..).zip(power).map(|(bin, power)| bin as f32 * power).sum::<f32>();
    atoms.sort_by_cached_key(|atom| centroid(atom).to_bits());
    let mut picture = Array2::zeros((ROWS, atoms.len()));
    for (mut column, atom) in picture.columns_mut().into_iter().zip(&atoms) {
        column.assign(&frequencies.rows(atom, bands.hertz(1)).collect::<Array1<f32>>());
    }
    let heat = HeatMap::new(picture.view()).range(-RANGE_DB, 0.0);
    let curve = |power: &Array1<f32>, name: &str| {
        let points = (0..).zip(bands.per_bin(power.view())).skip(2);
        Curve::new(points.map(|(bin, power)| (bands.hertz(bin).into(), 10.0 * f64::from(power).log10()))).named(name)
    };
    let spectra = Chart::new("frequency (Hz)", "power (dB)").size(1060.0, 260.0).log_x();
    let spectra =
        spectra.with(curve(&model.profile.mean, "on average")).with(curve(&model.profile.pauses, "at its quietest"));
    let spectra = spectra.responsive();
    let page = Page { model, image: heat.data_uri(), gradient: heat.gradient(), marks: frequencies.marks(), spectra };
    let html = separate_report::page(&format!("{}: dictionary", model.name()), &page);
    output::write(path, html.as_bytes(), existing).map(drop)
}
