//! The segmenter's weights, from its ONNX file, laid out for the project's own kernel.

use std::collections::HashMap;

use ndarray::{Array2, ArrayD, Axis, Ix2, Ix3, s};
use rten_onnx::onnx::ModelProto;
use separate_simd::{Packed, Precision};

/// The size and the BLAKE3 hash of the one file that is known. The names and shapes below are that file's.
pub(super) const FILE_BYTES: u64 = 5_986_908;
const FILE_HASH: &str = "354861b95ce3746d10224527a92239eef345b6facc3f4cbbfc94ba52fb93993f";

pub(super) struct Weights {
    pub waveform: Normalisation,
    pub convolutions: Vec<Convolution>,
    /// The forward and the backward direction of each layer.
    pub recurrent: Vec<[Lstm; 2]>,
    pub dense: Vec<Dense>,
}

/// What each channel is multiplied by and moved by, once it has a mean of zero and a variance of one.
pub(super) struct Normalisation {
    pub scales: Vec<f32>,
    pub shifts: Vec<f32>,
}

/// It has no bias, since the normalisation would take that off again.
pub(super) struct Convolution {
    /// A row for each tap and input channel.
    pub filters: Packed,
    pub taps: usize,
    pub normalisation: Normalisation,
}

/// The columns are the input, output, forget and cell gates, in that order.
pub(super) struct Lstm {
    pub input: Dense,
    pub feedback: Packed,
}

pub(super) struct Dense {
    pub matrix: Packed,
    pub bias: Vec<f32>,
}

impl Weights {
    /// `None` unless the bytes are those of the known file.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        if blake3::hash(bytes).to_hex().as_str() != FILE_HASH {
            return None;
        }
        let tensors = Tensors::read(bytes)?;
        let mut convolutions = Vec::new();
        let filters = ["/sincnet/conv1d.0/Concat_2_output_0", "sincnet.conv1d.1.weight", "sincnet.conv1d.2.weight"];
        for (layer, name) in filters.into_iter().enumerate() {
            convolutions.push(tensors.convolution(name, &format!("sincnet.norm1d.{layer}"))?);
        }
        let mut recurrent = Vec::new();
        for first in [783, 826, 869, 912] {
            recurrent.push([tensors.lstm(first, 0)?, tensors.lstm(first, 1)?]);
        }
        let mut dense = Vec::new();
        for (number, name) in (915..).zip(["linear.0", "linear.1", "classifier"]) {
            let matrix = tensors.0.get(&format!("onnx::MatMul_{number}"))?.view().into_dimensionality().ok()?;
            let bias = tensors.vector(&format!("{name}.bias"))?;
            dense.push(Dense { matrix: Packed::new(matrix, Precision::Full), bias });
        }
        Some(Self { waveform: tensors.normalisation("sincnet.wav_norm1d")?, convolutions, recurrent, dense })
    }
}

/// The file's arrays of floats, by their names.
struct Tensors(HashMap<String, ArrayD<f32>>);

impl Tensors {
    fn read(bytes: &[u8]) -> Option<Self> {
        let mut tensors = HashMap::new();
        for tensor in ModelProto::parse_buf(bytes).ok()?.graph?.initializer {
            let shape: Vec<usize> = tensor.dims.iter().map(|size| *size as usize).collect();
            let values = tensor.raw_data?.into_inner().as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect();
            // Arrays of 64-bit integers do not fit their shapes, and are not needed.
            if let Ok(array) = ArrayD::from_shape_vec(shape, values) {
                tensors.insert(tensor.name?, array);
            }
        }
        Some(Self(tensors))
    }

    fn vector(&self, name: &str) -> Option<Vec<f32>> {
        Some(self.0.get(name)?.iter().copied().collect())
    }

    fn normalisation(&self, name: &str) -> Option<Normalisation> {
        let (scales, shifts) = (self.vector(&format!("{name}.weight"))?, self.vector(&format!("{name}.bias"))?);
        Some(Normalisation { scales, shifts })
    }

    fn convolution(&self, name: &str, normalisation: &str) -> Option<Convolution> {
        let stored = self.0.get(name)?.view().into_dimensionality::<Ix3>().ok()?;
        let (outputs, inputs, taps) = stored.dim();
        let weight = |(row, output): (usize, usize)| stored[(output, row % inputs, row / inputs)];
        let filters = Packed::new(Array2::from_shape_fn((taps * inputs, outputs), weight).view(), Precision::Full);
        Some(Convolution { filters, taps, normalisation: self.normalisation(normalisation)? })
    }

    /// A layer's biases, input weights and feedback weights have three numbers in a row, from `first` on.
    fn lstm(&self, first: usize, direction: usize) -> Option<Lstm> {
        let part = |number: usize| Some(self.0.get(&format!("onnx::LSTM_{number}"))?.index_axis(Axis(0), direction));
        let matrix = |number| Some(Packed::new(part(number)?.into_dimensionality::<Ix2>().ok()?.t(), Precision::Full));
        let biases = part(first)?;
        let gates = biases.len() / 2;
        let bias = (&biases.slice(s![..gates]) + &biases.slice(s![gates..])).to_vec();
        Some(Lstm { input: Dense { matrix: matrix(first + 1)?, bias }, feedback: matrix(first + 2)? })
    }
}
