//! The numbers in an HDF5 dataset, whatever their type and compression.

use std::path::Path;

use hdf5_reader::{Dataset, Datatype};
use separate_base::{Error, Result};

use super::damaged;
use crate::array::Array;

/// The id that h5py gives its fast compression.
pub(super) const LZF: u16 = 32_000;

pub(super) fn is_numeric(kind: &Datatype) -> bool {
    matches!(kind, Datatype::FixedPoint { .. } | Datatype::FloatingPoint { .. } | Datatype::Enum { .. })
}

pub(super) fn read(path: &Path, dataset: &Dataset) -> Result<Vec<f64>> {
    Array::check_size(path, dataset.shape())?;
    let unsupported = || Error::unsupported(path, format!("{:?} holds no real numbers", dataset.name()));
    // Booleans are an enumeration.
    let kind = if let Datatype::Enum { base, .. } = dataset.dtype() { base } else { dataset.dtype() };
    let bytes = dataset.read_native_bytes().map_err(damaged(path))?;
    Ok(match *kind {
        Datatype::FloatingPoint { size: 4, .. } => each(&bytes, 4, |bits| f32::from_bits(bits as u32).into()),
        Datatype::FloatingPoint { size: 8, .. } => each(&bytes, 8, |bits| f64::from_bits(bits as u64)),
        Datatype::FloatingPoint { size: size @ 1..=16, .. } => {
            let float = Float::new(&dataset.raw_datatype().map_err(damaged(path))?).ok_or_else(unsupported)?;
            each(&bytes, size.into(), |bits| float.value(bits))
        }
        Datatype::FixedPoint { size: size @ 1..=8, signed, .. } => {
            let unused = 64 - 8 * size;
            each(&bytes, size.into(), |bits| {
                if signed { ((bits as i64) << unused >> unused) as f64 } else { bits as u64 as f64 }
            })
        }
        _ => return Err(unsupported()),
    })
}

/// The `value` of each element's bits. The bytes are in the machine's order, which is lowest first.
fn each(bytes: &[u8], size: usize, value: impl Fn(u128) -> f64) -> Vec<f64> {
    let bits = |element: &[u8]| element.iter().rev().fold(0, |bits, byte| bits << 8 | u128::from(*byte));
    bytes.chunks_exact(size).map(|element| value(bits(element))).collect()
}

/// The fields of a floating-point type, such as `float16`, `bfloat16` or `longdouble`. Each is a first bit and a length.
struct Float {
    sign: [u8; 2],
    exponent: [u8; 2],
    mantissa: [u8; 2],
    bias: u32,
    /// Whether the mantissa leaves out its leading one.
    is_implied: bool,
}

impl Float {
    /// Reads a datatype message (HDF5 File Format Specification, IV.A.2.d).
    fn new(message: &[u8]) -> Option<Self> {
        let message = message.first_chunk::<20>()?;
        let (sign, exponent, mantissa) = ([message[2], 1], [message[12], message[13]], [message[14], message[15]]);
        let fits = |[first, length]: [u8; 2]| (1..128).contains(&length) && u16::from(first) + u16::from(length) <= 128;
        let (bias, is_implied) = (u32::from_le_bytes(*message.last_chunk()?), message[1] >> 4 & 3 == 2);
        [sign, exponent, mantissa].into_iter().all(fits).then_some(Self { sign, exponent, mantissa, bias, is_implied })
    }

    fn value(&self, bits: u128) -> f64 {
        let field = |bits: u128, [first, length]: [u8; 2]| bits >> first & ((1 << length) - 1);
        let exponent = field(bits, self.exponent);
        let one = (1_u128 << (self.mantissa[1] - u8::from(!self.is_implied))) as f64;
        let digits = field(bits, self.mantissa) as f64 / one + f64::from(self.is_implied && exponent > 0);
        let size = match exponent == field(u128::MAX, self.exponent) {
            true if digits == 1.0 => f64::INFINITY,
            true => f64::NAN,
            false => digits * (exponent.max(1) as f64 - f64::from(self.bias)).exp2(),
        };
        if field(bits, self.sign) == 1 { -size } else { size }
    }
}

/// Unpacks Marc Lehmann's LZF: runs of literal bytes, and references to what came before. `None` if it is damaged.
pub(super) fn unpack_lzf(mut packed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(control) = packed.split_off_first() {
        let (mut length, low) = (usize::from(control >> 5), usize::from(control & 31));
        if length == 0 {
            bytes.extend_from_slice(packed.split_off(..=low)?);
            continue;
        }
        if length == 7 {
            length += usize::from(*packed.split_off_first()?);
        }
        let from = bytes.len().checked_sub((low << 8 | usize::from(*packed.split_off_first()?)) + 1)?;
        // A reference may overlap what it writes.
        for index in from..from + length + 2 {
            bytes.push(bytes[index]);
        }
    }
    Some(bytes)
}
