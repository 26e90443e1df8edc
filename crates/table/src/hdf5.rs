//! HDF5 files: AnnData's h5ad, MATLAB's version 7.3, 10x Genomics' h5, and plain arrays.

use std::path::Path;

use hdf5_pure::{DType, File, Group, Object};
use separate_base::{Error, Result};

use super::array::{Array, CompressedLines};
use super::variables::{self, Content, Variable};
use super::{Notice, Table, gzip, mat};

/// Groups are opened to this depth, and up to this number. Links can make a file endless.
const DEEPEST: usize = 6;
const MOST_GROUPS: usize = 10_000;

type Parsed<T> = std::result::Result<T, hdf5_pure::Error>;

pub(super) fn read(path: &Path, wanted: Option<&str>) -> Result<Table> {
    path.metadata().map_err(Error::io(path))?;
    let file = if gzip::is_gzip(path) { File::from_bytes(gzip::read_bytes(path)?) } else { File::open_streaming(path) };
    let root = file.map_err(damaged(path))?.root();
    let mut walk = Walk { path, found: Vec::new(), groups: 0 };
    walk.visit(&root, "", 0).map_err(damaged(path))?;
    if root.group("obs").is_ok() && root.group("var").is_ok() {
        return anndata(path, &root, walk.found, wanted);
    }
    if root.dataset("obs").is_ok() && root.dataset("var").is_ok() {
        return Err(Error::unsupported(
            path,
            "it is from AnnData before 0.7; read it and write it again with a later one",
        ));
    }
    variables::choose(path, walk.found, wanted)
}

fn damaged(path: &Path) -> impl Fn(hdf5_pure::Error) -> Error {
    move |error| Error::malformed(path, format!("cannot be read as HDF5 ({error})"))
}

/// AnnData has a cell in each row, so its matrix is turned.
fn anndata(path: &Path, root: &Group, mut found: Vec<Variable>, wanted: Option<&str>) -> Result<Table> {
    found.retain(|variable| ["X", "raw/X"].contains(&&*variable.name) || variable.name.starts_with("layers/"));
    let layer =
        wanted.map(|wanted| format!("layers/{wanted}")).filter(|layer| found.iter().any(|found| found.name == *layer));
    let parts: Vec<_> = found.iter().map(|variable| (&*variable.name, usize::from(variable.name == "X"))).collect();
    let chosen = found.remove(variables::pick(path, &parts, layer.as_deref().or(wanted))?);
    let name = chosen.name.clone();
    let mut dataset = chosen.into_table(path)?.transposed().map_err(|error| error.context(path.display()))?;

    let [genes, cells] = dataset.values.shape();
    let names = |frame: &str, count: usize| match index(root, frame).map_err(damaged(path))? {
        names if names.len() == count => Ok(names),
        names => Err(Error::malformed(path, format!("{frame} has {} names, but {name} has {count}", names.len()))),
    };
    dataset.names.rows = names(if name == "raw/X" { "raw/var" } else { "var" }, genes)?;
    dataset.names.columns = names("obs", cells)?;
    if wanted.is_none() && !found.is_empty() {
        dataset
            .notices
            .push(Notice::VariableChosen { name, others: found.into_iter().map(|other| other.name).collect() });
    }
    dataset.notices.push(Notice::ObservationsAsColumns);
    Ok(dataset)
}

/// The index of one of AnnData's data frames.
fn index(root: &Group, frame: &str) -> Parsed<Vec<String>> {
    let frame = root.group(frame)?;
    let attributes = frame.attrs()?;
    let name = attributes.get("_index").and_then(|name| name.as_str()).unwrap_or("_index");
    // Strings that may be missing are a group of values and a mask.
    frame.dataset(name).or_else(|_| frame.group(name)?.dataset("values"))?.read_string()
}

struct Walk<'a> {
    path: &'a Path,
    found: Vec<Variable>,
    groups: usize,
}

impl Walk<'_> {
    fn visit(&mut self, group: &Group, prefix: &str, depth: usize) -> Parsed<()> {
        for (name, dataset) in group.iter_datasets()? {
            self.add_dataset(format!("{prefix}{name}"), dataset)?;
        }
        for (name, inner) in group.iter_groups()? {
            self.groups += 1;
            // MATLAB keeps the contents of cells under #refs#.
            if name.starts_with('#') || depth >= DEEPEST || self.groups > MOST_GROUPS {
                continue;
            }
            let name = format!("{prefix}{name}");
            let is_sparse = self.add_sparse(&name, &inner)?;
            let before = self.found.len();
            let separator = if inner.attrs()?.contains_key("MATLAB_class") { '.' } else { '/' };
            self.visit(&inner, &format!("{name}{separator}"), depth + 1)?;
            if is_sparse {
                // Its numbers are its parts, but its text may be its names.
                let inside = self.found.split_off(before);
                self.found.extend(inside.into_iter().filter(|variable| variable.is_text));
            }
        }
        Ok(())
    }

    fn add_dataset(&mut self, name: String, dataset: hdf5_pure::Dataset) -> Parsed<()> {
        let attributes = dataset.attrs()?;
        if attributes.contains_key("MATLAB_empty") || attributes.contains_key("MATLAB_object_decode") {
            return Ok(());
        }
        let class = attributes.get("MATLAB_class").and_then(|class| class.as_str());
        let mut shape: Vec<usize> = dataset.shape()?.into_iter().map(|size| size as usize).collect();
        // MATLAB stores an array column by column, and lists its axes backwards.
        let column_major = class.is_some();
        if column_major {
            shape.reverse();
        }
        let count = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
        let read: fn(&Path, &hdf5_pure::Dataset) -> Result<Vec<String>> = match dataset.dtype()? {
            DType::String | DType::VariableLengthString => |path, dataset| dataset.read_string().map_err(damaged(path)),
            DType::ObjectReference if class == Some("cell") => cell_of_strings,
            _ if class == Some("char") => characters,
            DType::ObjectReference | DType::Array(..) => return Ok(()),
            DType::Compound(_) if class.is_none() => return Ok(()),
            _ => {
                let path = self.path.to_owned();
                let load = move || Ok(Content::Array(Array { shape, values: numbers(&path, &dataset)?, column_major }));
                self.found.push(Variable { name, size: count, is_text: false, load: Box::new(load) });
                return Ok(());
            }
        };
        let size = if class == Some("char") { shape.first().copied().unwrap_or(1) } else { count };
        let path = self.path.to_owned();
        self.found.push(Variable {
            name,
            size,
            is_text: true,
            load: Box::new(move || read(&path, &dataset).map(Content::Text)),
        });
        Ok(())
    }

    /// Adds the group if it is a sparse matrix, and says whether it was.
    fn add_sparse(&mut self, name: &str, group: &Group) -> Parsed<bool> {
        let attributes = group.attrs()?;
        let attribute = |names: [&str; 2]| names.into_iter().find_map(|name| attributes.get(name));
        let matlab_rows = attributes.get("MATLAB_sparse").and_then(|rows| rows.as_u64());
        let parts = if matlab_rows.is_some() { ["jc", "ir", "data"] } else { ["indptr", "indices", "data"] };
        let [Ok(starts), Ok(indices), Ok(values)] = parts.map(|part| group.dataset(part)) else { return Ok(false) };
        let shape = match (matlab_rows, attribute(["shape", "h5sparse_shape"]), group.dataset("shape")) {
            (Some(rows), ..) => Some(vec![rows, starts.shape()?.iter().product::<u64>().saturating_sub(1)]),
            (_, Some(shape), _) => shape.to_u64s(),
            (_, _, Ok(shape)) if shape.shape()? == [2] => Some(shape.read_u64()?),
            _ => None,
        };
        let Some(&[rows, columns]) = shape.as_deref() else { return Ok(false) };
        let format = attribute(["encoding-type", "h5sparse_format"]).and_then(|format| format.as_str());
        let by_rows = format.is_some_and(|format| format.starts_with("csr"));
        let (path, shape) = (self.path.to_owned(), [rows as usize, columns as usize]);
        let load = move || {
            let [starts, indices, values] = [starts, indices, values].map(|part| numbers(&path, &part));
            let lines = CompressedLines { shape, by_rows, starts: starts?, indices: indices?, values: values? };
            lines.into_sparse(&path).map(Content::Sparse)
        };
        let size = shape[0].saturating_mul(shape[1]);
        self.found.push(Variable { name: name.to_owned(), size, is_text: false, load: Box::new(load) });
        Ok(true)
    }
}

fn numbers(path: &Path, dataset: &hdf5_pure::Dataset) -> Result<Vec<f64>> {
    Array::check_size(path, &dataset.shape().map_err(damaged(path))?)?;
    dataset.read_f64().map_err(damaged(path))
}

/// The rows of one of MATLAB's character matrices.
fn characters(path: &Path, dataset: &hdf5_pure::Dataset) -> Result<Vec<String>> {
    let rows = dataset.shape().map_err(damaged(path))?.last().copied().unwrap_or(1);
    Ok(mat::strings(&numbers(path, dataset)?, rows as usize))
}

fn cell_of_strings(path: &Path, dataset: &hdf5_pure::Dataset) -> Result<Vec<String>> {
    let mut strings = Vec::new();
    for cell in dataset.dereference().map_err(damaged(path))? {
        match cell {
            Object::Dataset(cell) if matches!(cell.dtype(), Ok(DType::U16)) => {
                strings.push(characters(path, &cell)?.concat())
            }
            _ => return Err(Error::malformed(path, "a cell holds no string")),
        }
    }
    Ok(strings)
}
