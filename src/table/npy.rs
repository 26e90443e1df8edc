//! NumPy's array files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use ndarray::{Array2, ShapeBuilder};
use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar};

use crate::{Error, Result};

/// A matrix of any real type, in either order. A one-dimensional array is a single column.
pub(super) fn read(path: &Path) -> Result<Array2<f64>> {
    let mut file = BufReader::new(File::open(path).map_err(Error::io(path))?);
    let damaged = |error: io::Error| Error::malformed(path, format!("not a valid NPY file ({})", first_line(&error)));
    let header = npyz::NpyHeader::from_reader(&mut file).map_err(damaged)?;
    let (rows, columns) = match *header.shape() {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        ref shape => {
            let cause = format!("the array has shape {shape:?}; reshape it to two dimensions, features by samples");
            return Err(Error::unsupported(path, cause));
        }
    };
    if rows == 0 || columns == 0 {
        return Err(Error::malformed(path, "the array is empty"));
    }
    super::check_size(path, rows, columns)?;
    let unsupported = || {
        Error::unsupported(path, format!("the type {} is not a real number of up to 64 bits", header.dtype().descr()))
    };
    let DType::Plain(kind) = header.dtype() else { return Err(unsupported()) };
    let convert: fn(NpyFile<BufReader<File>>) -> io::Result<Vec<f64>> = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => |file| widen(file, |value: f64| value),
        (TypeChar::Float, 4) => |file| widen::<f32>(file, f64::from),
        (TypeChar::Float, 2) => |file| widen::<f16>(file, f64::from),
        (TypeChar::Int, 8) => |file| widen(file, |value: i64| value as f64),
        (TypeChar::Int, 4) => |file| widen::<i32>(file, f64::from),
        (TypeChar::Int, 2) => |file| widen::<i16>(file, f64::from),
        (TypeChar::Int, 1) => |file| widen::<i8>(file, f64::from),
        (TypeChar::Uint, 8) => |file| widen(file, |value: u64| value as f64),
        (TypeChar::Uint, 4) => |file| widen::<u32>(file, f64::from),
        (TypeChar::Uint, 2) => |file| widen::<u16>(file, f64::from),
        (TypeChar::Uint, 1) => |file| widen::<u8>(file, f64::from),
        (TypeChar::Bool, 1) => |file| widen::<bool>(file, f64::from),
        _ => return Err(unsupported()),
    };
    let left = path.metadata().and_then(|about| Ok(about.len().saturating_sub(file.stream_position()?)));
    if left.map_err(Error::io(path))? / kind.size_field() < rows.saturating_mul(columns) {
        return Err(Error::malformed(path, format!("the file ends before its {rows} × {columns} values do")));
    }
    let shape = (rows as usize, columns as usize).set_f(header.order() == Order::Fortran);
    let values = convert(NpyFile::with_header(header, file)).map_err(damaged)?;
    let values = Array2::from_shape_vec(shape, values).map_err(|error| Error::malformed(path, error))?;
    match values.indexed_iter().find(|(_, value)| value.is_infinite()) {
        Some(((row, column), _)) => Err(Error::malformed(path, format!("entry [{row}, {column}] is infinite"))),
        None => Ok(values),
    }
}

fn widen<T: npyz::Deserialize>(file: NpyFile<impl Read>, convert: impl Fn(T) -> f64) -> io::Result<Vec<f64>> {
    let mut values = Vec::with_capacity(file.len() as usize);
    for value in file.data::<T>().map_err(io::Error::other)? {
        values.push(convert(value?));
    }
    Ok(values)
}

fn first_line(error: &io::Error) -> String {
    error.to_string().chars().take_while(|letter| !letter.is_control()).take(100).collect()
}
