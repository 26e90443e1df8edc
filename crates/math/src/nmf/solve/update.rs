//! One multiplicative update of a factor, from the gradient of the loss.

use ndarray::{Array2, ArrayViewMut2, Axis, Zip};
use separate_simd::{math, vectorized};

use super::volume::Volume;
use super::{Constraint, Step, flat, unimodal};
use crate::nmf::Divergence;

/// The least entry of a factor, since a multiplicative update never leaves zero.
const LEAST: f32 = 1e-9;
/// Momentum carries no entry below this. One that it buried would take many sweeps to come back.
const SMALL: f32 = 1e-3;
/// Keeps divisions finite.
const TINY: f32 = 1e-15;

/// The gradient by a factor, as `down − up`. If `down` is the same at every point, it may have a single column.
pub(super) struct Gradient {
    pub up: Array2<f32>,
    pub down: Array2<f32>,
}

/// Moves each component to the least point of a bound on the loss. With a constraint, `factor` must be whole.
pub(super) fn update(
    loss: Divergence,
    mut factor: ArrayViewMut2<'_, f32>,
    Gradient { mut up, mut down }: Gradient,
    steps: &[Step],
    constraint: Constraint,
) {
    if let Constraint::Volume(weight) = constraint {
        let [raising, lowering] = Volume::new(factor.view(), weight).gradient();
        up += &raising;
        down = lowering + &down;
    }
    let squares = loss == Divergence::Squares;
    let mut constant = Vec::new();
    for (k, (mut row, &Step { l1, l2, held })) in factor.rows_mut().into_iter().zip(steps).enumerate() {
        if held {
            continue;
        }
        let row = row.as_slice_mut().expect("row-major");
        let down = if down.dim() == up.dim() {
            &flat(&down)[k * row.len()..][..row.len()]
        } else {
            constant.clear();
            constant.resize(row.len(), down[[k, 0]]);
            &constant
        };
        let before = matches!(constraint, Constraint::Unimodal(_)).then(|| row.to_vec());
        let entries = flat(&up)[k * row.len()..].iter().zip(down).zip(row.iter_mut());
        // The bound is steeper under Itakura–Saito, and with an L2 term: each halves the step's logarithm.
        let halvings = u8::from(loss == Divergence::ItakuraSaito) + u8::from(l2 > 0.0);
        vectorized(
            #[inline(always)]
            || {
                for ((up, down), value) in entries {
                    let down = down + l2 * *value + TINY;
                    // Negative data can make `up` negative. A short step keeps the entry able to recover.
                    let ratio = if squares { ((up - l1) / down).max(0.2) } else { up / (down + l1) };
                    let ratio = match halvings {
                        1 if !squares => ratio.sqrt(),
                        2 => ratio.sqrt().sqrt(),
                        _ => ratio,
                    };
                    *value = (*value * ratio).max(LEAST);
                }
            },
        );
        if let Some(before) = before {
            keep_one_peak(loss, row, &before, down, steps[k]);
        }
    }
}

/// Moves an updated component to the least point of the same bound among those with one peak.
fn keep_one_peak(loss: Divergence, component: &mut [f32], before: &[f32], down: &[f32], step: Step) {
    let power = if loss == Divergence::ItakuraSaito { 2 } else { 1 };
    let mut values: Vec<f64> = component.iter().map(|&value| f64::from(value).powi(power)).collect();
    let weight = |(&down, &before): (&f32, &f32)| match loss {
        Divergence::Squares => f64::from((down + TINY) / before.max(LEAST) + step.l2),
        _ => f64::from(down + step.l1 + step.l2 * before + TINY),
    };
    let weights: Vec<f64> = down.iter().zip(before).map(weight).collect();
    match loss {
        Divergence::Squares => unimodal::project(&mut values, &weights),
        Divergence::Kl => unimodal::project_under(&mut values, &weights, |mean| mean * mean.ln()),
        Divergence::ItakuraSaito => unimodal::project_under(&mut values, &weights, |mean| -mean.sqrt()),
    }
    for (out, value) in component.iter_mut().zip(values) {
        *out = if power == 2 { value.sqrt() } else { value } as f32;
    }
}

/// Moves `from` to `to` and beyond, in the logarithm, where multiplicative steps add.
pub(super) fn overshoot_in_logarithm(from: &mut [f32], to: &[f32], momentum: f32) {
    vectorized(
        #[inline(always)]
        || {
            for (from, to) in from.iter_mut().zip(to) {
                let step = math::ln(to / from.max(LEAST)).clamp(-1.0, 1.0);
                *from = (to * math::exp(momentum * step)).max(to.min(SMALL));
            }
        },
    );
}

pub(super) fn row_sums(factor: &Array2<f32>) -> Array2<f32> {
    Zip::from(factor.rows()).map_collect(|row| row.sum()).insert_axis(Axis(1))
}
