//! The two changes that leave DH as it is: the order of the components, and their scale.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use separate_base::{Result, ensure};
use separate_math::linalg::dense::product;
use separate_math::nmf::solve::{Pair, best_match};

use crate::Settings;

/// Multiplies each component of `side` by its scale, and divides the other side's by it.
pub(super) fn rescale(factors: &mut Pair, side: usize, scales: &Array1<f64>) {
    let scales = scales.mapv(|scale| if scale.is_normal() { scale } else { 1.0 }).insert_axis(Axis(1));
    factors[side] *= &scales;
    factors[1 - side] /= &scales;
}

/// The same product, with each component of D peaking at 1.
pub(super) fn peaking_at_one(mut factors: Pair) -> Pair {
    let peaks = factors[0].fold_axis(Axis(1), 0.0, |peak, value| value.max(*peak));
    rescale(&mut factors, 1, &peaks);
    factors
}

/// The same product, with the components that add most to it first.
pub(super) fn largest_first(factors: Pair) -> Pair {
    let sizes = factors[0].sum_axis(Axis(1)) * factors[1].sum_axis(Axis(1));
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    select(&factors, &order)
}

/// These components of both factors, in this order.
pub(super) fn select(factors: &Pair, order: &[usize]) -> Pair {
    factors.each_ref().map(|factor| factor.select(Axis(0), order).as_standard_layout().into_owned())
}

/// The same product, with the dictionary's components first and exactly as they were given. The others peak at 1. Those
/// whose order is free come largest first.
pub(super) fn standard(factors: Pair, settings: &Settings) -> Pair {
    let (held, is_ordered) = (settings.held(), settings.ordered(factors[0].nrows()) == factors[0].nrows());
    let arranged =
        |learned: Pair| if is_ordered { peaking_at_one(learned) } else { largest_first(peaking_at_one(learned)) };
    let Some(dictionary) = &settings.dictionary else { return arranged(factors) };
    let mut known = factors.each_ref().map(|factor| factor.slice(s![..held, ..]).to_owned());
    let scales = dictionary.sum_axis(Axis(0)) / known[0].sum_axis(Axis(1));
    rescale(&mut known, 0, &scales);
    known[0].assign(&dictionary.t());
    let learned = arranged(factors.map(|factor| factor.slice_move(s![held.., ..])));
    [0, 1].map(|side| concatenate![Axis(0), known[side], learned[side]].as_standard_layout().into_owned())
}

/// For each side, the cosine between each component of `first` and each of `second`.
pub(super) fn cosines(first: &Pair, second: &Pair) -> Pair {
    let directions = |factor: &Array2<f64>| {
        factor / &(factor.pow2().sum_axis(Axis(1)).sqrt() + f64::MIN_POSITIVE).insert_axis(Axis(1))
    };
    [0, 1].map(|side| product(directions(&first[side]).view(), directions(&second[side]).t()))
}

/// For each row of some `scores`, the column of its best match. The first `held` match themselves.
pub(super) fn matching(scores: &Array2<f64>, held: usize) -> Vec<usize> {
    let free = scores.slice(s![held.., held..]).to_owned();
    let matched = if free.is_empty() { Vec::new() } else { best_match(&free) };
    (0..held).chain(matched.into_iter().map(|k| k + held)).collect()
}

/// Like [`Fit::shares`](super::Fit::shares), for any factors. Fails if they differ in their number of components.
pub fn shares_of(d: ArrayView2<'_, f64>, h: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
    ensure!(d.ncols() == h.nrows(), "there are {} components, and activations for {}", d.ncols(), h.nrows());
    Ok(shares(&[d.t().to_owned(), h.to_owned()]))
}

/// Each component's share of each column's total in DH. A column of zeros has shares of zero.
pub(super) fn shares([d, h]: &Pair) -> Array2<f64> {
    let amounts = h * &d.sum_axis(Axis(1)).insert_axis(Axis(1));
    let totals = amounts.sum_axis(Axis(0)).mapv(|total| if total > 0.0 { total } else { 1.0 });
    amounts / totals
}
