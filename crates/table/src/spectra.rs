//! A folder with a file for each spectrum, whose two columns are the axis and the values.

use std::path::{Path, PathBuf};

use ndarray::Array2;
use separate_base::{Error, Result};

use super::{Names, Notice, Reading, Table, Values, gzip};

/// Two axes are the same if no place differs by more than this share of a step.
const SAME_PLACE: f64 = 0.01;

/// The files of the commonest kind are its columns, in natural order.
pub(super) fn read(folder: &Path, reading: &Reading) -> Result<Table> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(Error::io(folder))? {
        let path = entry.map_err(Error::io(folder))?.path();
        if !path.is_dir() && !name(&path).starts_with(['.', '~']) && !is_about_folder(&path) {
            files.push(path);
        }
    }
    files.sort_by_cached_key(|file| (natural_key(&name(file)), file.clone()));
    let kinds: Vec<String> = files.iter().map(|file| kind(file)).collect();
    let mut sorted = kinds.clone();
    sorted.sort();
    let commonest = sorted.chunk_by(|one, next| one == next).max_by_key(|alike| (alike.len(), is_text(&alike[0])));
    let commonest =
        commonest.ok_or_else(|| Error::unsupported(folder, "it is a folder, with no spectra or matrix.mtx in it"))?;
    let (files, others): (Vec<PathBuf>, Vec<PathBuf>) = files.into_iter().partition(|file| kind(file) == commonest[0]);

    let first = spectrum(&files[0], reading)?;
    let axis = first.values.column(0);
    super::check_size(folder, axis.len() as u64, files.len() as u64)?;
    let step = (axis[axis.len() - 1] - axis[0]).abs() / axis.len() as f64;
    let mut values = Array2::zeros((axis.len(), files.len()));
    for (file, mut column) in files.iter().zip(values.columns_mut()) {
        let own = spectrum(file, reading)?.values;
        let differs =
            |cause: String| Error::malformed(file, format!("its axis is not that of {}: {cause}", name(&files[0])));
        if own.nrows() != axis.len() {
            return Err(differs(format!("it has {} points, and not {}", own.nrows(), axis.len())));
        }
        if let Some((found, wanted)) = own.column(0).iter().zip(axis).find(|(a, b)| (*a - *b).abs() > SAME_PLACE * step)
        {
            return Err(differs(format!("it has {found} in place of {wanted}")));
        }
        column.assign(&own.column(1));
    }
    let stem = |file: &PathBuf| {
        name(if kind(file).is_empty() { file } else { Path::new(file.file_stem().unwrap_or_default()) })
    };
    let names = Names {
        rows: axis.iter().map(f64::to_string).collect(),
        columns: files.iter().map(stem).collect(),
        corner: first.names.columns.first().cloned().unwrap_or_default(),
    };
    let mut notices = first.notices;
    notices.extend(others.first().map(|other| Notice::FilesSkipped { first: name(other), count: others.len() }));
    Ok(Table { values: Values::Dense(values), names, grid: None, notices })
}

fn spectrum(file: &Path, reading: &Reading) -> Result<Table<Array2<f64>>> {
    let table = Table::read(file, &Reading { row_names: Some(false), ..*reading }, None)?.into_dense()?;
    let columns = table.values.ncols();
    if columns != 2 {
        return Err(Error::malformed(
            file,
            format!("it has {columns} columns of numbers, and a spectrum in a folder has two"),
        ));
    }
    if table.values.column(0).iter().any(|place| place.is_nan()) {
        return Err(Error::malformed(file, "a place on its axis is missing"));
    }
    Ok(table)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file's ending, unless that is only a number, as in `scan.001`.
fn kind(file: &Path) -> String {
    Some(gzip::extension(file)).filter(|ending| ending.contains(char::is_alphabetic)).unwrap_or_default()
}

/// Instruments often save each spectrum twice: in a form of their own, and as text.
fn is_text(kind: &str) -> bool {
    ["txt", "csv", "tsv", "dat", "dpt", "asc", "xy", "prn"].contains(&kind)
}

fn is_about_folder(file: &Path) -> bool {
    ["readme", "thumbs.db", "desktop.ini"].iter().any(|start| name(file).to_lowercase().starts_with(start))
}

/// Sorts `scan2` before `scan10`, and `t0.25` before `t0.5`. Each number follows the text before it.
fn natural_key(name: &str) -> Vec<(String, u64)> {
    let (mut key, mut rest) = (Vec::new(), name);
    let digits = |text: &str| text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len());
    while !rest.is_empty() {
        let (text, number) = rest.split_at(rest.find(|letter: char| letter.is_ascii_digit()).unwrap_or(rest.len()));
        let mut end = digits(number);
        if let Some(fraction) = number[end..].strip_prefix('.').map(digits).filter(|length| *length > 0) {
            end += 1 + fraction;
        }
        // The bits of positive numbers are in their order.
        key.push((text.to_lowercase(), number[..end].parse().unwrap_or(0.0_f64).to_bits()));
        rest = &number[end..];
    }
    key
}
