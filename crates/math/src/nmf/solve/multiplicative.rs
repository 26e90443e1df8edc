//! Multiplicative updates for any divergence, with or without gaps (Févotte and Idier 2011).
//!
//! The data are cut into strips along their longer side. A strip updates its part of the long factor and adds to the
//! gradient of the short one while it is in the cache, so a sweep reads the data once.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, multiply_into, vectorized};

use super::update::{Gradient, overshoot_in_logarithm, row_sums, update};
use super::{Constraint, Pair, Scaling, Shrinkage, Step, Sweep, Values, flat};
use crate::nmf::Divergence;

/// The strips are summed in at most this many groups, whatever the number of threads.
const SHARDS: usize = 16;
/// About this many entries make a strip.
const STRIP_ENTRIES: usize = 48 << 10;
/// Up to this many components, inner products beat a product that pads them to sixteen.
const THIN: usize = 6;
/// Keeps divisions finite.
const TINY: f32 = 1e-15;

pub(super) struct Multiplicative {
    loss: Divergence,
    /// Under KL with no gaps the positive part of the gradient is 1 everywhere, and needs no product.
    constant_down: bool,
    /// The side with more points, which are the strips' columns.
    long: usize,
    strips: Vec<Strip>,
}

/// Some of the data's columns, scaled.
struct Strip {
    values: Array2<f32>,
    weights: Option<Array2<f32>>,
}

/// The gradient of the loss at each entry of a strip, as `down − up`.
#[derive(Default)]
struct Scratch {
    up: Array2<f32>,
    down: Array2<f32>,
    packed: Packed,
}

impl Multiplicative {
    /// The side that is `constrained` is updated whole, so it cannot be the long one.
    pub fn new(
        data: Values<'_>,
        weights: Option<ArrayView2<'_, f64>>,
        scaling: Scaling,
        loss: Divergence,
        constrained: Option<usize>,
    ) -> Self {
        let (rows, columns) = data.dim();
        let long = constrained.map_or(usize::from(columns >= rows), |side| 1 - side);
        let cut = |matrix: Values<'_>, unit: f64| -> Vec<Array2<f32>> {
            let matrix = if long == 1 { matrix } else { matrix.transposed() };
            let width = (STRIP_ENTRIES / matrix.dim().0).next_multiple_of(64).clamp(64, 512);
            matrix.strips(width).into_iter().map(|strip| strip.narrow(unit.recip())).collect()
        };
        let mut weights = weights.into_iter().flat_map(|weights| cut(weights.into(), scaling.weight));
        let strips = cut(data, scaling.unit).into_iter().map(|values| Strip { values, weights: weights.next() });
        Self { loss, constant_down: loss == Divergence::Kl && !scaling.gaps, long, strips: strips.collect() }
    }

    /// Fills the scratch with the gradient on one strip. Returns the misfit there, if asked to `measure` it.
    fn gradient(&self, strip: &Strip, factors: [ArrayView2<'_, f32>; 2], measure: bool, scratch: &mut Scratch) -> f64 {
        let (weights, strip) = (strip.weights.as_ref().map(flat), &strip.values);
        if scratch.up.dim() != strip.dim() {
            scratch.up = Array2::zeros(strip.dim());
            scratch.down = Array2::zeros(if self.constant_down { (0, 0) } else { strip.dim() });
        }
        let [up, down] =
            [&mut scratch.up, &mut scratch.down].map(|gradient| gradient.as_slice_mut().expect("row-major"));
        let (data, mut misfit) = (flat(strip), 0.0);
        scratch.packed.set(factors[1], Precision::Full);
        multiply(
            factors[0].t(),
            &scratch.packed,
            #[inline(always)]
            |row, first, predicted| {
                let at = row * strip.ncols() + first;
                let (data, up) = (&data[at..], &mut up[at..]);
                if let Some(weights) = weights {
                    misfit += f64::from(weighted_squares(data, &weights[at..], predicted, up, &mut down[at..]));
                    return;
                }
                if measure && !self.constant_down {
                    misfit += f64::from(divergence(self.loss, data, predicted));
                }
                match self.loss {
                    _ if self.constant_down => {
                        up.iter_mut().zip(data).zip(predicted).for_each(|((up, x), y)| *up = x / (y + TINY));
                        if measure {
                            // The same divergence, from the ratios that are already there.
                            let term = |ratio: f32, y: f32| y * (ratio * math::ln(ratio + 1e-30) + (1.0 - ratio));
                            misfit += f64::from(math::sum_pairs(up, predicted, term));
                        }
                    }
                    // Spelled out, so that each gets a loop of its own.
                    Divergence::Kl => split(Divergence::Kl, data, predicted, up, &mut down[at..]),
                    Divergence::Squares => split(Divergence::Squares, data, predicted, up, &mut down[at..]),
                    Divergence::ItakuraSaito => split(Divergence::ItakuraSaito, data, predicted, up, &mut down[at..]),
                }
            },
        );
        misfit
    }

    fn update_block(&self, short: &Array2<f32>, block: ArrayViewMut2<'_, f32>, shrink: &[Step], scratch: &mut Scratch) {
        let mut carry = |gradient: &Array2<f32>| {
            let mut carried = Array2::zeros(block.dim());
            scratch.packed.set(gradient.view(), Precision::Full);
            multiply_into(short.view(), &scratch.packed, carried.view_mut(), |out, value| *out = value);
            carried
        };
        let (up, down) = (carry(&scratch.up), if self.constant_down { row_sums(short) } else { carry(&scratch.down) });
        update(self.loss, block, Gradient { up, down }, shrink, Constraint::None);
    }

    /// Adds a strip's part to the short factor's `up` and `down`, which have a component in each column.
    fn gather(&self, block: ArrayView2<'_, f32>, scratch: &mut Scratch, sums: &mut Pair<f32>) {
        let thin = block.nrows() <= THIN;
        if !thin {
            scratch.packed.set(block.t(), Precision::Full);
        }
        for (gradient, sum) in
            [&scratch.up, &scratch.down].into_iter().zip(sums).filter(|(gradient, _)| !gradient.is_empty())
        {
            if !thin {
                multiply_into(gradient.view(), &scratch.packed, sum.view_mut(), |out, value| *out += value);
                continue;
            }
            vectorized(
                #[inline(always)]
                || {
                    for (k, component) in block.outer_iter().filter_map(|row| row.to_slice()).enumerate() {
                        for (point, gradients) in flat(gradient).chunks(gradient.ncols()).enumerate() {
                            sum[[point, k]] += math::dot(gradients, component);
                        }
                    }
                },
            );
        }
    }
}

impl Sweep for Multiplicative {
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>, constraint: Constraint) -> f64 {
        let (long_shrink, short_moves) = (shrink(self.long, factors), shrink(1 - self.long, factors).is_some());
        let [d, h] = &mut *factors;
        let (short, long) = if self.long == 1 { (&*d, h) } else { (&*h, d) };
        let mut blocks: Vec<_> =
            long.axis_chunks_iter_mut(Axis(1), self.strips[0].values.ncols()).zip(&self.strips).collect();
        let shards =
            blocks.par_chunks_mut(self.strips.len().div_ceil(SHARDS)).map_init(Scratch::default, |scratch, shard| {
                let (mut misfit, mut sums) = (0.0, [(); 2].map(|()| Array2::zeros(short.t().dim())));
                for (block, strip) in shard {
                    misfit += self.gradient(strip, [short.view(), block.view()], true, scratch);
                    if let Some(shrink) = &long_shrink {
                        self.update_block(short, block.view_mut(), shrink, scratch);
                        if short_moves {
                            self.gradient(strip, [short.view(), block.view()], false, scratch);
                        }
                    }
                    if short_moves {
                        self.gather(block.view(), scratch, &mut sums);
                    }
                }
                (misfit, sums)
            });
        let shards: Vec<(f64, Pair<f32>)> = shards.collect();
        if let Some(shrink) = shrink(1 - self.long, factors) {
            let total = |part: usize| {
                let mut total = shards[0].1[part].clone();
                shards[1..].iter().for_each(|(_, sums)| total += &sums[part]);
                total.t().as_standard_layout().into_owned()
            };
            let down = if self.constant_down { row_sums(&factors[self.long]) } else { total(1) };
            let short = 1 - self.long;
            update(
                self.loss,
                factors[short].view_mut(),
                Gradient { up: total(0), down },
                &shrink,
                constraint.on(short),
            );
        }
        shards.iter().map(|shard| shard.0).sum()
    }

    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32) {
        overshoot_in_logarithm(from, to, momentum);
    }
}

#[inline(always)]
fn split(loss: Divergence, data: &[f32], predicted: &[f32], up: &mut [f32], down: &mut [f32]) {
    for (((x, y), up), down) in data.iter().zip(predicted).zip(up).zip(down) {
        let gradient = loss.slope(*x, y + TINY);
        (*up, *down) = if x.is_nan() { (0.0, 0.0) } else { gradient };
    }
}

/// Splits the gradient of weighted squares, and returns their sum.
#[inline(always)]
fn weighted_squares(data: &[f32], weights: &[f32], predicted: &[f32], up: &mut [f32], down: &mut [f32]) -> f32 {
    let mut misfit = 0.0;
    for (at, &y) in predicted.iter().enumerate() {
        let (x, weight) = if data[at].is_nan() { (0.0, 0.0) } else { (data[at], weights[at]) };
        up[at] = weight * x;
        down[at] = weight * y;
        misfit += 0.5 * weight * (x - y) * (x - y);
    }
    misfit
}

/// The divergence summed over the observed entries.
#[inline(always)]
fn divergence(loss: Divergence, data: &[f32], predicted: &[f32]) -> f32 {
    #[inline(always)]
    fn observed(data: &[f32], predicted: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
        math::sum_pairs(
            data,
            predicted,
            #[inline(always)]
            |x, y| {
                let term = term(x, y + TINY);
                if x.is_nan() { 0.0 } else { term }
            },
        )
    }
    #[inline(always)]
    fn kl(x: f32, y: f32) -> f32 {
        x * math::ln(x / y + 1e-30) + (y - x)
    }
    #[inline(always)]
    fn itakura_saito(x: f32, y: f32) -> f32 {
        (x / y - 1.0) - math::ln(x / y + 1e-30)
    }
    match loss {
        Divergence::Squares => observed(data, predicted, |x, y| 0.5 * (x - y) * (x - y)),
        Divergence::Kl => observed(data, predicted, kl),
        Divergence::ItakuraSaito => observed(data, predicted, itakura_saito),
    }
}
