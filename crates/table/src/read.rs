//! From a file's name to its reader.

use std::path::Path;

use separate_base::{Error, Result};

use super::{Reading, Table, gzip, mat, matrix_market, npy, spectra, text, variables};

#[cfg(feature = "formats")]
use super::{hdf5, npz, spreadsheet};

const SPREADSHEETS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];
const HDF5: [&str; 3] = ["h5", "hdf5", "h5ad"];

impl Table {
    /// Reads a matrix by its file's extension, after which `.gz` may come.
    ///
    /// | Extension | Format |
    /// |---|---|
    /// | `npy`, `npz` | NumPy's arrays, and SciPy's sparse matrices |
    /// | `mat` | MATLAB's, versions 5 to 7.3 |
    /// | `mtx`, or a folder with a `matrix.mtx` | Matrix Market, with 10x Genomics' names beside it |
    /// | Any other folder | A column from each of its files, which hold an axis and a value for each place on it |
    /// | `h5ad`, `h5`, `hdf5` | AnnData, and other HDF5 |
    /// | `xlsx`, `xlsm`, `xlsb`, `xls`, `ods` | Spreadsheets |
    /// | Any other | Text with commas, semicolons, tabs, bars or spaces between its cells |
    ///
    /// Spreadsheets, NPZ, HDF5 and MAT 7.3 need this crate's `formats` feature.
    ///
    /// `part` names a variable or a sheet in a file that holds several. The default is the largest, with a notice.
    pub fn read(path: &Path, reading: &Reading, part: Option<&str>) -> Result<Self> {
        let extension = gzip::extension(path);
        let table = match extension.as_str() {
            _ if path.is_dir() && part.is_none() => match matrix_market::in_folder(path) {
                Some(file) => matrix_market::read(&file)?,
                None => spectra::read(path, reading)?,
            },
            "mat" if mat::is_hdf5(path)? => read_heavy(path, "MAT 7.3", reading, part)?,
            "mat" => variables::choose(path, mat::variables(path)?, part)?,
            kind if kind == "npz" || HDF5.contains(&kind) || SPREADSHEETS.contains(&kind) => {
                read_heavy(path, kind, reading, part)?
            }
            "rdata" | "rda" | "rds" => return Err(Error::unsupported(path, advice_for_r(path, &extension))),
            "zip" | "tar" | "tgz" | "bz2" | "xz" | "zst" | "7z" => {
                return Err(Error::unsupported(path, format!("cannot read .{extension} files; unpack it first")));
            }
            "parquet" | "feather" | "pkl" | "pickle" => {
                return Err(Error::unsupported(
                    path,
                    format!("cannot read .{extension} files; save the matrix as CSV or NPY"),
                ));
            }
            _ if part.is_some() => {
                return Err(Error::unsupported(path, "this kind of file has no variables or sheets"));
            }
            "npy" => npy::read(path)?.into_table(path)?,
            "mtx" => matrix_market::read(path)?,
            _ => text::read(path, reading)?,
        };
        if table.values.shape().contains(&0) {
            return Err(Error::malformed(path, "the matrix is empty"));
        }
        Ok(table)
    }
}

#[cfg(feature = "formats")]
fn read_heavy(path: &Path, kind: &str, reading: &Reading, part: Option<&str>) -> Result<Table> {
    match kind {
        "npz" => variables::choose(path, npz::variables(path)?, part),
        _ if SPREADSHEETS.contains(&kind) => spreadsheet::read(path, reading, part),
        _ => hdf5::read(path, part),
    }
}

#[cfg(not(feature = "formats"))]
fn read_heavy(path: &Path, kind: &str, _: &Reading, _: Option<&str>) -> Result<Table> {
    let cause = format!(
        "this build lacks the `formats` feature, which reads {} files; save the matrix as CSV, NPY or Matrix Market",
        kind.to_uppercase()
    );
    Err(Error::unsupported(path, cause))
}

fn advice_for_r(path: &Path, extension: &str) -> String {
    let name = path.display().to_string();
    let load =
        if extension == "rds" { format!("x <- readRDS({name:?})") } else { format!("x <- get(load({name:?})[1])") };
    format!(
        "cannot read R's own files. In R, run `{load}; write.csv(as.matrix(x), \"matrix.csv\")`, \
         or for a sparse matrix end with `Matrix::writeMM(x, \"matrix.mtx\")`"
    )
}
