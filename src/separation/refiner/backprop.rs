//! The network's gradient on a few excerpts, which lie one after another in the rows of every matrix.

use ndarray::{Array2, ArrayView2, s};

use super::loss::{self, Errors, Targets};
use super::net::{Net, Shape, Weights, normalise, sigmoid};
use crate::linalg::{Packed, Precision, math, multiply, multiply_into, multiply_transposed, vectorized};
use crate::separation::rows::{row, row_mut};

/// What a block keeps for the way back.
struct Block {
    taps: Array2<f32>,
    /// Values and gates, and on the way back their slopes.
    gates: Array2<f32>,
    scales: Vec<f32>,
}

pub(super) struct Pass {
    pub features: Array2<f32>,
    /// The dictionaries' scores.
    pub prior: Array2<f32>,
    pub targets: Targets,
    pub gradient: Weights,
    /// The length of an excerpt.
    frames: usize,
    precision: Precision,
    entered: Array2<f32>,
    hidden: Array2<f32>,
    blocks: Vec<Block>,
    /// The refiner's scores, and on the way back their slopes.
    scores: Array2<f32>,
    /// The slopes of `hidden`, and of a block's normalised input.
    slopes: Array2<f32>,
    inner_slopes: Array2<f32>,
    packed: [Packed; 2],
}

impl Pass {
    pub fn new(shape: &Shape, excerpts: usize, frames: usize, precision: Precision) -> Self {
        let (rows, width) = (excerpts * frames, shape.width);
        let matrix = |columns: usize| Array2::zeros((rows, columns));
        let block = |_| Block { taps: matrix(3 * width), gates: matrix(2 * width), scales: vec![0.0; rows] };
        Self {
            features: matrix(shape.inputs()),
            prior: matrix(shape.sources * shape.bands),
            targets: Targets::new(rows, shape),
            gradient: Weights::zeros(shape),
            frames,
            precision,
            entered: matrix(width),
            hidden: matrix(width),
            blocks: shape.dilations.iter().map(block).collect(),
            scores: matrix(shape.sources * shape.bands),
            slopes: matrix(width),
            inner_slopes: matrix(width),
            packed: Default::default(),
        }
    }

    /// Sets `gradient`. `transposed` holds the transposes of the matrices after the first.
    pub fn run(&mut self, net: &Net, transposed: &[Packed]) -> Errors {
        self.forward(net);
        let errors = loss::slopes(&self.targets, self.frames, self.scores.view_mut());
        self.backward(&net.shape, transposed);
        errors
    }

    fn forward(&mut self, net: &Net) {
        let Self { hidden, frames, .. } = self;
        let (width, present) = (net.shape.width, net.shape.present());
        net.enter(self.features.view(), self.entered.view_mut());
        hidden.assign(&self.entered);
        for (index, (block, dilation)) in self.blocks.iter_mut().zip(&net.shape.dilations).enumerate() {
            let taps = block.taps.as_slice_mut().unwrap_or_default();
            let at = |frame: usize, tap: usize| (3 * frame + tap) * width;
            vectorized(
                #[inline(always)]
                || {
                    for (frame, scale) in block.scales.iter_mut().enumerate() {
                        *scale = normalise(row(hidden.view(), frame), &mut taps[at(frame, present)..][..width]);
                    }
                },
            );
            // A tap that falls outside its excerpt is never written, and stays zero.
            for (frame, tap) in (0..hidden.nrows()).flat_map(|frame| [(frame, 0), (frame, 3 - present)]) {
                if let Some(seen) = seen(frame, tap, present, *dilation, *frames) {
                    taps.copy_within(at(seen, present)..at(seen, present + 1), at(frame, tap));
                }
            }
            net.block(index, block.taps.view(), block.gates.view_mut(), hidden.view_mut());
        }
        self.scores.assign(&self.prior);
        net.leave(hidden.view(), self.scores.view_mut());
    }

    fn backward(&mut self, shape: &Shape, transposed: &[Packed]) {
        let Self { gradient, packed, precision, slopes, inner_slopes, frames, .. } = self;
        let (last, width, present) = (shape.dilations.len() + 1, shape.width, shape.present());
        let trust = gradient.vectors[last + 1].as_slice_mut().unwrap_or_default();
        trust.fill(0.0);
        let per_source = self.scores.as_slice().unwrap_or_default().chunks_exact(shape.bands);
        for (slopes, prior) in per_source.zip(self.prior.as_slice().unwrap_or_default().chunks_exact(shape.bands)) {
            trust.iter_mut().zip(slopes).zip(prior).for_each(|((trust, slope), prior)| *trust += slope * prior);
        }
        let mut layer_gradient = |layer: usize, input: ArrayView2<'_, f32>, slopes: ArrayView2<'_, f32>| {
            packed[0].set(input, *precision);
            packed[1].set(slopes, *precision);
            multiply_transposed(&packed[0], &packed[1], gradient.matrices[layer].view_mut());
            let bias = gradient.vectors[layer].as_slice_mut().unwrap_or_default();
            bias.fill(0.0);
            vectorized(
                #[inline(always)]
                || (0..slopes.nrows()).for_each(|frame| math::add_scaled(bias, 1.0, row(slopes, frame))),
            );
        };
        let outputs = self.scores.slice(s![.., ..shape.outputs()]);
        layer_gradient(last, self.hidden.view(), outputs);
        multiply_into(outputs, &transposed[last - 1], slopes.view_mut(), |out, value| *out = value);

        for (index, (block, dilation)) in self.blocks.iter_mut().zip(&shape.dilations).enumerate().rev() {
            through_gates(slopes.view(), &mut block.gates);
            layer_gradient(index + 1, block.taps.view(), block.gates.view());
            inner_slopes.fill(0.0);
            multiply(
                block.gates.view(),
                &transposed[index],
                #[inline(always)]
                |frame, first, values| {
                    for tap in first / width..(first + values.len()).div_ceil(width) {
                        if let Some(seen) = seen(frame, tap, present, *dilation, *frames) {
                            let start = first.max(tap * width);
                            let out = &mut row_mut(inner_slopes.view_mut(), seen)[start - tap * width..];
                            math::add_scaled(out, 1.0, &values[start - first..]);
                        }
                    }
                },
            );
            let normalised = block.taps.slice(s![.., present * width..(present + 1) * width]);
            through_normalisation(inner_slopes.view(), normalised, &block.scales, slopes);
        }
        slopes.zip_mut_with(&self.entered, |slope, entered| *slope = if *entered > 0.0 { *slope } else { 0.0 });
        layer_gradient(0, self.features.view(), slopes.view());
    }
}

/// The row that a tap of `frame` sees, if that is in the same excerpt.
#[inline(always)]
fn seen(frame: usize, tap: usize, present: usize, dilation: usize, length: usize) -> Option<usize> {
    let within = (frame % length + tap * dilation).checked_sub(present * dilation)?;
    (within < length).then_some(frame - frame % length + within)
}

/// Replaces values and gates by their slopes.
fn through_gates(slopes: ArrayView2<'_, f32>, gates: &mut Array2<f32>) {
    vectorized(
        #[inline(always)]
        || {
            for frame in 0..slopes.nrows() {
                let (values, gates) = row_mut(gates.view_mut(), frame).split_at_mut(slopes.ncols());
                for ((value, gate), slope) in values.iter_mut().zip(gates).zip(row(slopes, frame)) {
                    let open = sigmoid(*gate);
                    (*value, *gate) = (slope * open, slope * *value * open * (1.0 - open));
                }
            }
        },
    );
}

/// Adds to `slopes` what the slopes of the `normalised` rows mean for the rows before normalising.
fn through_normalisation(
    inner: ArrayView2<'_, f32>,
    normalised: ArrayView2<'_, f32>,
    scales: &[f32],
    slopes: &mut Array2<f32>,
) {
    vectorized(
        #[inline(always)]
        || {
            for (frame, scale) in scales.iter().enumerate() {
                let (inner, normalised) = (row(inner, frame), row(normalised, frame));
                let width = inner.len() as f32;
                let (mean, along) = (math::sum(inner) / width, math::dot(inner, normalised) / width);
                for ((slope, inner), value) in row_mut(slopes.view_mut(), frame).iter_mut().zip(inner).zip(normalised) {
                    *slope += scale * (inner - mean - value * along);
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        for (sources, causal) in [(2, false), (3, true)] {
            let shape = Shape { sources, bands: 5, atoms: 4, iterations: 1, width: 7, dilations: vec![1, 3], causal };
            let mut random = crate::random::seeded(sources as u64, 0);
            let mut pass = Pass::new(&shape, 2, 9, Precision::Full);
            let mut weights = Weights::zeros(&shape);
            for matrix in weights.matrices.iter_mut().chain([&mut pass.features, &mut pass.prior]) {
                matrix.mapv_inplace(|_| random.random_range(-0.5..0.5));
            }
            weights.vectors.iter_mut().for_each(|vector| vector.mapv_inplace(|_| random.random_range(-0.5..0.5)));
            // No unit of the first layer may sit near its kink.
            weights.vectors[0].mapv_inplace(|bias| 2.0 * bias.signum());
            pass.targets.agreement.mapv_inplace(|_| random.random());
            pass.targets.power.fill(1.0);
            pass.targets.energy.fill(5.0);
            let mut run = |weights: &Weights| {
                let transposed: Vec<_> =
                    weights.matrices[1..].iter().map(|m| Packed::new(m.t(), Precision::Full)).collect();
                (pass.run(&Net::new(&shape, weights, Precision::Full), &transposed).loss, pass.gradient.clone())
            };
            fn entries(weights: &mut Weights) -> Vec<&mut f32> {
                weights.matrices.iter_mut().flatten().chain(weights.vectors.iter_mut().flatten()).collect()
            }
            for (index, slope) in entries(&mut run(&weights).1).into_iter().enumerate() {
                let mut moved = |step: f32| {
                    let mut weights = weights.clone();
                    *entries(&mut weights)[index] += step;
                    run(&weights).0
                };
                let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                assert!((measured - *slope).abs() < 2e-4 + 0.01 * slope.abs(), "{index}: {measured} against {slope}");
            }
        }
    }
}
