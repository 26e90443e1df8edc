//! Each column's shares, as stacked bars.

use ndarray::{Array2, Axis};
use separate_report::{Bars, COLOURS, Lane, number};

use super::components::{MOST_BARS, Points};

/// Columns with no names are numbered, up to this many.
const MOST_NUMBERED: usize = 60;

/// `labels` holds each column's largest component, from 1.
pub(super) fn bars(shares: &Array2<f64>, labels: &[usize], components: &[String], columns: &Points<'_>) -> Bars {
    let count = shares.ncols();
    if columns.are_named_bars() || count <= MOST_NUMBERED {
        let names: Vec<String> = (0..count).map(|column| columns.name(column)).collect();
        return Bars::new(&columns.label, "share", &names).with(stacked(shares, components));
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
    Bars::new(label, "share", &[])
        .with(stacked(&Array2::from_shape_fn((shares.nrows(), groups.len()), mean), components))
}

/// With more components than colours, those with the least shares are stacked as one.
fn stacked(shares: &Array2<f64>, components: &[String]) -> Lane {
    let mut shown: Vec<usize> = (0..shares.nrows()).collect();
    let mut others = Vec::new();
    if shown.len() > COLOURS.len() {
        let totals = shares.sum_axis(Axis(1));
        shown.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        others = shown.split_off(COLOURS.len() - 1);
        shown.sort_unstable();
    }
    let mut lane = Lane::new("");
    for (colour, &k) in shown.iter().enumerate() {
        lane = lane.stack(&components[k], colour, shares.row(k).to_vec());
    }
    if !others.is_empty() {
        let sum = shares.select(Axis(0), &others).sum_axis(Axis(0));
        lane = lane.stack(format!("the other {}", others.len()), shown.len(), sum.to_vec());
    }
    lane
}
