//! NumPy's array files.

use std::io::{self, Read};
use std::path::Path;

use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar};
use separate_base::{Error, Result};

use super::array::Array;
use super::gzip;

pub(super) fn read(path: &Path) -> Result<Array> {
    numbers(path, open(path, gzip::open(path)?)?)
}

/// Reads the header.
pub(super) fn open<R: Read>(path: &Path, reader: R) -> Result<NpyFile<R>> {
    NpyFile::new(reader).map_err(|error| damaged(path, &error))
}

/// An array of any real type, in either order.
pub(super) fn numbers<R: Read>(path: &Path, file: NpyFile<R>) -> Result<Array> {
    let count = Array::check_size(path, file.shape())?;
    let shape = file.shape().iter().map(|&size| size as usize).collect();
    let column_major = file.order() == Order::Fortran;
    let described = file.dtype().descr();
    let unsupported =
        || Error::unsupported(path, format!("the type {described} is not a real number of up to 64 bits"));
    let DType::Plain(kind) = file.dtype() else { return Err(unsupported()) };
    let values = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => widen(file, |value: f64| value),
        (TypeChar::Float, 4) => widen::<f32>(file, f64::from),
        (TypeChar::Float, 2) => widen::<f16>(file, f64::from),
        (TypeChar::Int, 8) => widen(file, |value: i64| value as f64),
        (TypeChar::Int, 4) => widen::<i32>(file, f64::from),
        (TypeChar::Int, 2) => widen::<i16>(file, f64::from),
        (TypeChar::Int, 1) => widen::<i8>(file, f64::from),
        (TypeChar::Uint, 8) => widen(file, |value: u64| value as f64),
        (TypeChar::Uint, 4) => widen::<u32>(file, f64::from),
        (TypeChar::Uint, 2) => widen::<u16>(file, f64::from),
        (TypeChar::Uint, 1) => widen::<u8>(file, f64::from),
        (TypeChar::Bool, 1) => widen::<bool>(file, f64::from),
        _ => return Err(unsupported()),
    };
    match values {
        Ok(values) => Ok(Array { shape, values, column_major }),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(Error::malformed(path, format!("the file ends before its {count} values do")))
        }
        Err(error) => Err(damaged(path, &error)),
    }
}

fn widen<T: npyz::Deserialize>(file: NpyFile<impl Read>, convert: impl Fn(T) -> f64) -> io::Result<Vec<f64>> {
    let mut values = Vec::new();
    values.try_reserve_exact(file.len() as usize).map_err(io::Error::other)?;
    for value in file.data::<T>().map_err(io::Error::other)? {
        values.push(convert(value?));
    }
    Ok(values)
}

fn damaged(path: &Path, error: &io::Error) -> Error {
    let first_line: String = error.to_string().chars().take_while(|letter| !letter.is_control()).take(100).collect();
    Error::malformed(path, format!("not a valid NPY file ({first_line})"))
}
