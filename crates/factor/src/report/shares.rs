//! Each column's shares, as stacked bars and as numbers.

use ndarray::{Array2, Axis};
use separate_report::{Bars, COLOURS, Lane, number};

use super::components::{MOST_BARS, Points};
use crate::Band;

/// Columns with no names are numbered, up to this many.
const MOST_NUMBERED: usize = 60;
const MOST_CELLS: usize = 10_000;

/// `labels` holds each column's largest component, from 1.
pub(super) fn bars(
    shares: &Array2<f64>,
    labels: &[usize],
    components: &[String],
    colours: &[usize],
    columns: &Points<'_>,
) -> Bars {
    let count = shares.ncols();
    if columns.are_named_bars() || count <= MOST_NUMBERED {
        let names: Vec<String> = (0..count).map(|column| columns.name(column)).collect();
        return Bars::new(&columns.label, "share", &names).with(stacked(shares, components, colours));
    }
    let (order, mut label) = match columns.axis_order() {
        Some(order) => {
            let [first, last] = columns.ends().map(number);
            (order, format!("{}, from {first} to {last}", columns.label))
        }
        None => {
            let largest = |column: usize| shares[[labels[column].saturating_sub(1), column]];
            let mut order: Vec<usize> = (0..count).collect();
            order.sort_by(|&a, &b| labels[a].cmp(&labels[b]).then(largest(b).total_cmp(&largest(a))));
            (order, format!("{count} columns, by their largest component"))
        }
    };
    let groups: Vec<&[usize]> = order.chunks(count.div_ceil(MOST_BARS)).collect();
    if groups[0].len() > 1 {
        label += &format!("; a bar is the mean of {}", groups[0].len());
    }
    let mean = |(k, group): (usize, usize)| {
        groups[group].iter().map(|&column| shares[[k, column]]).sum::<f64>() / groups[group].len() as f64
    };
    Bars::new(label, "share", &[]).with(stacked(
        &Array2::from_shape_fn((shares.nrows(), groups.len()), mean),
        components,
        colours,
    ))
}

/// Each component's colour in every figure. With more components than colours, those with the least shares are grey.
pub(super) fn colours(shares: &Array2<f64>) -> Vec<usize> {
    let (totals, mut coloured): (_, Vec<usize>) = (shares.sum_axis(Axis(1)), (0..shares.nrows()).collect());
    coloured.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    coloured.truncate(COLOURS.len());
    coloured.sort_unstable();
    (0..shares.nrows()).map(|k| coloured.binary_search(&k).unwrap_or(COLOURS.len())).collect()
}

/// The grey components are stacked as one.
fn stacked(shares: &Array2<f64>, components: &[String], colours: &[usize]) -> Lane {
    let (grey, coloured): (Vec<usize>, Vec<usize>) = (0..shares.nrows()).partition(|k| colours[*k] == COLOURS.len());
    let mut lane = Lane::new("");
    for k in coloured {
        lane = lane.stack(&components[k], colours[k], shares.row(k).to_vec());
    }
    if !grey.is_empty() {
        let sum = shares.select(Axis(0), &grey).sum_axis(Axis(0));
        lane = lane.stack(format!("the other {}", grey.len()), COLOURS.len(), sum.to_vec());
    }
    lane
}

/// The shares as percentages: their means, and then each column's if they are few enough.
pub(super) fn table(shares: &Array2<f64>, band: Option<&Band>, columns: &Points<'_>) -> Vec<(String, Vec<String>)> {
    let percent = |share: f64| format!("{:.1}", 100.0 * share);
    let means = shares.outer_iter().map(|row| percent(row.mean().unwrap_or(0.0)) + "%").collect();
    let mut rows = vec![("Mean".to_owned(), means)];
    for column in (0..shares.ncols()).filter(|_| shares.ncols() <= MOST_BARS && shares.len() <= MOST_CELLS) {
        let cell = |k: usize| match band
            .map(|band| [&band.mean, &band.lower, &band.upper].map(|part| percent(part[[k, column]])))
        {
            Some([mean, lower, upper]) => format!("{mean}% ({lower}–{upper})"),
            None => percent(shares[[k, column]]) + "%",
        };
        rows.push((columns.name(column), (0..shares.nrows()).map(cell).collect()));
    }
    rows
}
