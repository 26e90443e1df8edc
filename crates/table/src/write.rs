//! Writing a matrix with its names.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ndarray::ArrayView2;
use npyz::WriterBuilder;
use separate_base::records::as_cell;
use separate_base::{Draft, Error, Existing, Result};

use super::{Format, Names};

/// The whole table under a temporary name, in the format that `path` names.
pub fn draft(path: &Path, values: ArrayView2<'_, f64>, names: &Names) -> Result<Draft> {
    let draft = Draft::new(path, Existing::Replace)?;
    let file = draft.file()?;
    match Format::of(path) {
        Format::Csv => text(file, b',', values, names),
        Format::Tsv => text(file, b'\t', values, names),
        Format::Npy => npy(file, &[values.nrows(), values.ncols()], values),
    }
    .map_err(Error::io(path))?;
    Ok(draft)
}

/// An NPY file of shape `grid` × K under a temporary name, from K `maps` that each fill a row.
pub fn draft_cube(path: &Path, maps: ArrayView2<'_, f64>, grid: &[usize]) -> Result<Draft> {
    let draft = Draft::new(path, Existing::Replace)?;
    npy(draft.file()?, &[grid, &[maps.nrows()]].concat(), maps.t()).map_err(Error::io(path))?;
    Ok(draft)
}

fn npy(file: File, shape: &[usize], values: ArrayView2<'_, f64>) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut file).begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()?;
    file.flush()
}

fn text(file: File, separator: u8, values: ArrayView2<'_, f64>, names: &Names) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(file);
    if !names.columns.is_empty() {
        let corner = (!names.rows.is_empty()).then_some(&names.corner);
        writer.write_record(corner.into_iter().chain(&names.columns).map(|name| as_cell(name)))?;
    }
    for (index, row) in values.outer_iter().enumerate() {
        if let Some(name) = names.rows.get(index) {
            writer.write_field(as_cell(name))?;
        }
        // The shortest digits that read back as the same number.
        writer.write_record(row.iter().map(|value| {
            if value.fract() == 0.0 && value.abs() < 1e15 { format!("{value}") } else { format!("{value:?}") }
        }))?;
    }
    writer.flush()
}
