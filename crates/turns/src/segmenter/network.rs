//! Running the segmenter: three convolutions, four bidirectional LSTM layers and three dense ones.

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use separate_math::linalg::rows::{flat, flat_mut, row, row_mut};
use separate_math::network::sigmoid;
use separate_simd::{TILE_ROWS, math, multiply, multiply_into, vectorized};

use super::weights::{Convolution, Dense, Lstm, Normalisation, Weights};

pub const RATE: u32 = 16_000;
/// The samples that it hears at once.
pub const WINDOW: usize = 160_000;
/// Nobody, each of a window's three local speakers, and each two of them. Their numbers mean nothing in another window.
pub const CLASSES: usize = 7;
/// Windows are run this many at a time, so that each step of an LSTM fills the kernel.
pub const BATCH: usize = TILE_ROWS;

const FRAMES: usize = 589;
const HIDDEN: usize = 128;

/// The frame of the output that is nearest to a sample of the window.
pub fn frame_at(sample: usize) -> usize {
    // They are 270 samples apart, and the first is centred on sample 495.
    ((sample + 135).saturating_sub(495) / 270).min(FRAMES - 1)
}

pub struct Segmenter(pub(super) Weights);

impl Segmenter {
    /// For each of the `windows`, the chance of each class in each frame. No window's depends on the others.
    pub fn segment(&self, windows: &[&[f32]]) -> Vec<Vec<[f32; CLASSES]>> {
        // A row for each window in the first frame, then for each in the second, and so on.
        let count = windows.len();
        let features: Vec<Array2<f32>> = windows.iter().map(|samples| self.features(samples)).collect();
        let interleaved = |(row, column): (usize, usize)| features[row % count][(row / count, column)];
        let mut values = Array2::from_shape_fn((FRAMES * count, features[0].ncols()), interleaved);

        for [forward, backward] in &self.0.recurrent {
            let mut hidden = Array2::zeros((values.nrows(), 2 * HIDDEN));
            forward.run(&values, false, &mut hidden);
            backward.run(&values, true, &mut hidden);
            values = hidden;
        }
        for (layer, dense) in self.0.dense.iter().enumerate() {
            if layer > 0 {
                values.mapv_inplace(leaky_relu);
            }
            values = dense.run(values.view());
        }

        let mut chances = vec![Vec::with_capacity(FRAMES); count];
        for (index, scores) in flat_mut(&mut values).as_chunks_mut().0.iter_mut().enumerate() {
            math::softmax(scores, 1.0, &mut [0.0]);
            chances[index % count].push(*scores);
        }
        chances
    }

    /// What the convolutions make of one window, with a row for each frame.
    fn features(&self, samples: &[f32]) -> Array2<f32> {
        let mut values = Array2::zeros((WINDOW, 1));
        flat_mut(&mut values)[..samples.len()].copy_from_slice(samples);
        self.0.waveform.run(&mut values, |value| value);
        for (layer, convolution) in self.0.convolutions.iter().enumerate() {
            values = match layer {
                0 => convolution.run(&values, 10, f32::abs),
                _ => convolution.run(&values, 1, |value| value),
            };
            convolution.normalisation.run(&mut values, leaky_relu);
        }
        values
    }
}

#[inline(always)]
fn leaky_relu(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.01 * value }
}

#[inline(always)]
fn tanh(value: f32) -> f32 {
    2.0 * sigmoid(2.0 * value) - 1.0
}

impl Normalisation {
    /// Normalises each column over time, and then applies `activation`.
    fn run(&self, values: &mut Array2<f32>, activation: impl Fn(f32) -> f32) {
        let (mut sums, mut squares) = (vec![0.0; values.ncols()], vec![0.0; values.ncols()]);
        for frame in flat(values).chunks_exact(values.ncols()) {
            for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(frame) {
                *sum += f64::from(*value);
                *square += f64::from(*value) * f64::from(*value);
            }
        }
        let (frames, mut scales, mut shifts) = (values.nrows() as f64, self.scales.clone(), self.shifts.clone());
        for channel in 0..values.ncols() {
            let mean = sums[channel] / frames;
            scales[channel] /= ((squares[channel] / frames - mean * mean).max(0.0) + 1e-5).sqrt() as f32;
            shifts[channel] -= scales[channel] * mean as f32;
        }
        for frame in flat_mut(values).chunks_exact_mut(scales.len()) {
            for ((value, scale), shift) in frame.iter_mut().zip(&scales).zip(&shifts) {
                *value = activation(*value * scale + shift);
            }
        }
    }
}

impl Convolution {
    /// Filters every `stride`th frame, applies `activation`, and keeps the greatest of each three.
    fn run(&self, input: &Array2<f32>, stride: usize, activation: impl Fn(f32) -> f32) -> Array2<f32> {
        let (frames, channels) = (((input.nrows() - self.taps) / stride + 1) / 3, input.ncols());
        let shape = (3 * frames, self.taps * channels).strides((stride * channels, 1));
        let patches = ArrayView2::from_shape(shape, flat(input)).expect("the patches lie inside the input");
        let mut pooled = Array2::from_elem((frames, self.normalisation.scales.len()), f32::MIN);
        multiply(
            patches,
            &self.filters,
            #[inline(always)]
            |frame, first, values| {
                for (most, value) in row_mut(pooled.view_mut(), frame / 3)[first..].iter_mut().zip(values) {
                    *most = most.max(activation(*value));
                }
            },
        );
        pooled
    }
}

impl Dense {
    fn run(&self, input: ArrayView2<'_, f32>) -> Array2<f32> {
        let shape = (input.nrows(), self.bias.len());
        let mut output = Array2::from_shape_vec(shape, self.bias.repeat(shape.0)).expect("it has that many values");
        multiply_into(input, &self.matrix, output.view_mut(), |sum, product| *sum += product);
        output
    }
}

impl Lstm {
    /// Writes its state in each frame to the first half of the columns of `output`, or `backwards` to the second.
    fn run(&self, input: &Array2<f32>, backwards: bool, output: &mut Array2<f32>) {
        let (windows, first) = (input.nrows() / FRAMES, if backwards { HIDDEN } else { 0 });
        let [mut cells, mut hidden] = [(); 2].map(|()| Array2::<f32>::zeros((windows, HIDDEN)));
        let frames: Vec<usize> = if backwards { (0..FRAMES).rev().collect() } else { (0..FRAMES).collect() };
        // A few frames at a time, so that their gates stay in the cache.
        for frames in frames.chunks(16) {
            let start = frames[if backwards { frames.len() - 1 } else { 0 }];
            let mut gates = self.input.run(input.slice(s![start * windows..(start + frames.len()) * windows, ..]));
            for frame in frames {
                let mut gates = gates.slice_mut(s![(frame - start) * windows..(frame - start + 1) * windows, ..]);
                multiply_into(hidden.view(), &self.feedback, gates.view_mut(), |sum, product| *sum += product);
                vectorized(
                    #[inline(always)]
                    || {
                        for window in 0..windows {
                            let state = row_mut(hidden.view_mut(), window);
                            step(row(gates.view(), window), row_mut(cells.view_mut(), window), state);
                            row_mut(output.view_mut(), frame * windows + window)[first..first + HIDDEN]
                                .copy_from_slice(state);
                        }
                    },
                );
            }
        }
    }
}

#[inline(always)]
fn step(gates: &[f32], cells: &mut [f32], hidden: &mut [f32]) {
    let (gates, cells, hidden) = (&gates[..4 * HIDDEN], &mut cells[..HIDDEN], &mut hidden[..HIDDEN]);
    for unit in 0..HIDDEN {
        let (input, output) = (sigmoid(gates[unit]), sigmoid(gates[HIDDEN + unit]));
        let (forget, candidate) = (sigmoid(gates[2 * HIDDEN + unit]), tanh(gates[3 * HIDDEN + unit]));
        cells[unit] = forget * cells[unit] + input * candidate;
        hidden[unit] = output * tanh(cells[unit]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::segmenter::SegmenterSource;
    use separate_audio::Reader;
    use separate_base::Progress;

    /// `tests/fixtures/segmenter/make.py` ran onnxruntime on the same sound: a woman, both at once, and a man.
    #[test]
    fn it_gives_what_onnxruntime_gives() {
        let mut sound = vec![0.0; WINDOW];
        for (name, start) in [("woman", 0), ("man", 64_000)] {
            let mut voice = Vec::new();
            Reader::open(format!("../../assets/{name}-examples.flac")).unwrap().read(96_000, &mut voice).unwrap();
            math::add_scaled(&mut sound[start..], 1.0, &voice);
        }
        let segmenter = SegmenterSource::default().load(Progress::NONE).unwrap();
        let found = segmenter.segment(&[&sound[..1000], &sound]);

        let wanted = std::fs::read("../../tests/fixtures/segmenter/chances.f32").unwrap();
        assert_eq!(wanted.len(), 4 * CLASSES * found[1].len());
        for (found, wanted) in found[1].as_flattened().iter().zip(wanted.as_chunks().0) {
            assert!((found - f32::from_le_bytes(*wanted)).abs() < 1e-3, "{found} against {wanted:?}");
        }
        assert_eq!(segmenter.segment(&[&sound])[0], found[1]);
    }
}
