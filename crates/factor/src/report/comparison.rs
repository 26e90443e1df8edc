//! The fit beside the data.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use separate_base::quantile;
use separate_math::nmf::solve::greatest;
use separate_report::{Chart, HeatMap};
use separate_table::Sparse;

use super::components::Points;
use crate::{Data, Fit};

/// A sparse matrix is averaged down to at most this many rows and columns.
const MOST_POOLED: usize = 300;

/// The data and the fit in the same colours, and what is left.
pub(super) fn matrices(data: &Data, fit: &Fit, points: [&Points<'_>; 2]) -> Vec<HeatMap> {
    let images = match data.as_sparse() {
        Some(sparse) => {
            let (values, predicted) = pooled(sparse, fit);
            side_by_side(values.view(), predicted.view())
        }
        None => side_by_side(data.values(), fit.predict(data).view()),
    };
    let labelled = |image: HeatMap| if data.is_matrix() { image.edges(points.map(Points::edge)) } else { image };
    images.map(labelled).into()
}

fn side_by_side(values: ArrayView2<'_, f64>, predicted: ArrayView2<'_, f64>) -> [HeatMap; 3] {
    let residual = &values - &predicted;
    let aspect = (predicted.ncols() as f64 / predicted.nrows() as f64).clamp(0.8, 2.5);
    let image = |caption: &str, values: ArrayView2<'_, f64>, [low, high]: [f64; 2]| {
        HeatMap::new(values).range(low, high).aspect(aspect).caption(caption).key("")
    };
    let fitted = usual_range(predicted);
    [
        image("Data", values, fitted),
        image("Fit", predicted, fitted),
        image("Data − fit", residual.view(), usual_range(residual.view())),
    ]
}

/// The 1% and 99% quantiles, so that a few huge entries do not leave all the others dark.
fn usual_range(values: ArrayView2<'_, f64>) -> [f64; 2] {
    let stride = (values.len() / 20_000) | 1;
    let mut some: Vec<f64> = values.iter().step_by(stride).copied().filter(|value| !value.is_nan()).collect();
    [0.01, 0.99].map(|share| quantile(&mut some, share).unwrap_or(0.0))
}

/// The means of the data and of the fit over blocks, without forming either whole.
fn pooled(sparse: &Sparse, fit: &Fit) -> (Array2<f64>, Array2<f64>) {
    let [rows, columns] = sparse.shape();
    let [height, width] = sparse.shape().map(|points| points.div_ceil(MOST_POOLED));
    let means = |factor: ArrayView2<'_, f64>, block: usize| {
        let mut means = Array2::zeros((factor.nrows().div_ceil(block), factor.ncols()));
        for (mut mean, points) in means.outer_iter_mut().zip(factor.axis_chunks_iter(Axis(0), block)) {
            mean.assign(&(points.sum_axis(Axis(0)) / points.nrows() as f64));
        }
        means
    };
    let predicted = means(fit.d.view(), height).dot(&means(fit.h.t(), width).t());
    let mut values = Array2::zeros(predicted.dim());
    for entry in sparse.entries() {
        let (down, across) = (entry.row as usize / height, entry.column as usize / width);
        let area = height.min(rows - down * height) * width.min(columns - across * width);
        values[[down, across]] += entry.value / area as f64;
    }
    (values, predicted)
}

/// The column with the largest fit, beside its data, which must be a plain matrix.
pub(super) fn largest_column(data: &Data, fit: &Fit, [rows, columns]: [&Points<'_>; 2]) -> Vec<String> {
    let at = greatest(fit.d.sum_axis(Axis(0)).dot(&fit.h).into_iter());
    let name = columns.names.get(at).cloned().unwrap_or_else(|| format!("column {}", at + 1));
    let under = fit.baseline.as_ref().map(|baseline| baseline.values.column(at));
    let raised = |curve: ArrayView1<'_, f64>| under.map_or_else(|| curve.to_owned(), |under| &curve + &under);
    let fitted = raised(fit.d.dot(&fit.h.column(at)).view());
    let values = match data.as_sparse() {
        Some(sparse) => {
            let mut values = Array1::zeros(fitted.len());
            sparse
                .entries()
                .filter(|entry| entry.column as usize == at)
                .for_each(|entry| values[entry.row as usize] = entry.value);
            values
        }
        None => data.values().column(at).to_owned(),
    };
    if rows.is_grid() {
        let image = |(what, values): (&str, Array1<f64>)| {
            rows.image(values.view(), true).caption(format!("{name}: {what}")).key("").to_string()
        };
        return [("data", values), ("fit", fitted)].map(image).into();
    }
    let ends = fit
        .posterior
        .as_ref()
        .map(|found| [&found.product.lower, &found.product.upper].map(|end| raised(end.column(at))));
    let unit = "in the data's units";
    let mut chart = if rows.are_named_bars() { Chart::new("row", unit) } else { rows.chart(unit) };
    chart = chart.with(rows.curve(values.view(), None).named("data").colour(5));
    chart = chart.with(
        rows.curve(fitted.view(), ends.as_ref().map(|ends| ends.each_ref().map(|end| end.view())))
            .named("fit")
            .colour(1),
    );
    if let Some(under) = under {
        chart = chart.with(rows.curve(under, None).named("baseline").colour(2));
    }
    vec![chart.size(1060.0, 260.0).caption(format!("in {name}, the largest")).responsive()]
}
