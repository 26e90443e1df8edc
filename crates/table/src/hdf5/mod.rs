//! HDF5 files: AnnData's h5ad, MATLAB's version 7.3, 10x Genomics' h5, and plain arrays.

mod numbers;

use std::collections::HashMap;
use std::path::Path;

use hdf5_reader::error::Error as Failure;
use hdf5_reader::group::Group;
use hdf5_reader::{Attribute, Dataset, Datatype, FilterRegistry, Hdf5File, OpenOptions, VarLenKind};
use separate_base::{Error, Result};

use super::array::{Array, CompressedLines};
use super::variables::{self, Content, Variable};
use super::{Notice, Table, gzip, mat};

/// Groups are opened to this depth, and up to this number. Links can make a file endless.
const DEEPEST: usize = 6;
const MOST_GROUPS: usize = 10_000;

type Parsed<T> = std::result::Result<T, Failure>;

pub(super) fn read(path: &Path, wanted: Option<&str>) -> Result<Table> {
    path.metadata().map_err(Error::io(path))?;
    let mut filters = FilterRegistry::new();
    let unpack = |packed: &[u8]| numbers::unpack_lzf(packed).ok_or_else(|| Failure::InvalidData("damaged LZF".into()));
    filters.register(numbers::LZF, Box::new(move |_, packed, _| unpack(packed)));
    // A chunk can be a whole matrix, whose size is checked before it is read.
    let options = OpenOptions::default().with_filter_registry(filters).with_max_chunk_bytes(u32::MAX as usize);
    let file = match gzip::is_gzip(path) {
        true => Hdf5File::from_vec_with_options(gzip::read_bytes(path)?, options),
        false => Hdf5File::open_with_options(path, options),
    };
    let root = file.and_then(|file| file.root_group()).map_err(damaged(path))?;
    let mut walk = Walk { path, root: &root, found: Vec::new(), groups: 0 };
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

fn damaged(path: &Path) -> impl Fn(Failure) -> Error {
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
    let names = |parent: &Group, frame: &str, count: usize| match index(path, parent, frame)? {
        names if names.len() == count => Ok(names),
        names => Err(Error::malformed(path, format!("{frame} has {} names, but {name} has {count}", names.len()))),
    };
    let raw = root.group("raw").ok().filter(|_| name == "raw/X");
    dataset.names.rows = names(raw.as_ref().unwrap_or(root), "var", genes)?;
    dataset.names.columns = names(root, "obs", cells)?;
    if wanted.is_none() && !found.is_empty() {
        dataset
            .notices
            .push(Notice::VariableChosen { name, others: found.into_iter().map(|other| other.name).collect() });
    }
    dataset.notices.push(Notice::ObservationsAsColumns);
    Ok(dataset)
}

/// The index of one of AnnData's data frames.
fn index(path: &Path, parent: &Group, frame: &str) -> Result<Vec<String>> {
    let frame = parent.group(frame).map_err(damaged(path))?;
    let name = text(frame.attribute("_index")).unwrap_or_else(|| "_index".into());
    let Some(categorical) = frame.group(&name).ok().filter(|group| group.dataset("codes").is_ok()) else {
        return column(path, &frame, &name);
    };
    let categories = column(path, &categorical, "categories")?;
    let codes = numbers::read(path, &categorical.dataset("codes").map_err(damaged(path))?)?;
    // A missing name has a negative code.
    let name = |code: f64| categories.get(code as usize).filter(|_| code >= 0.0).cloned().unwrap_or_default();
    Ok(codes.into_iter().map(name).collect())
}

/// A list of strings or numbers, as text. One that may have gaps is a group of values and a mask.
fn column(path: &Path, group: &Group, name: &str) -> Result<Vec<String>> {
    let list = group.dataset(name).or_else(|_| group.group(name)?.dataset("values")).map_err(damaged(path))?;
    if numbers::is_numeric(list.dtype()) {
        return Ok(numbers::read(path, &list)?.iter().map(f64::to_string).collect());
    }
    strings(path, &list)
}

struct Walk<'a> {
    path: &'a Path,
    root: &'a Group,
    found: Vec<Variable>,
    groups: usize,
}

impl Walk<'_> {
    fn visit(&mut self, group: &Group, prefix: &str, depth: usize) -> Parsed<()> {
        let (groups, datasets) = group.members()?;
        for dataset in datasets {
            self.add_dataset(format!("{prefix}{}", dataset.name()), dataset);
        }
        for inner in groups {
            self.groups += 1;
            // MATLAB keeps the contents of cells under #refs#.
            if inner.name().starts_with('#') || depth >= DEEPEST || self.groups > MOST_GROUPS {
                continue;
            }
            let name = format!("{prefix}{}", inner.name());
            let sparse = sparse(self.path, &name, &inner);
            let (is_sparse, before) = (sparse.is_some(), self.found.len() + usize::from(sparse.is_some()));
            self.found.extend(sparse);
            let separator = if inner.attribute("MATLAB_class").is_ok() { '.' } else { '/' };
            self.visit(&inner, &format!("{name}{separator}"), depth + 1)?;
            if is_sparse {
                // Its numbers are its parts, but its text may be its names.
                let inside = self.found.split_off(before);
                self.found.extend(inside.into_iter().filter(|variable| variable.is_text));
            }
        }
        Ok(())
    }

    fn add_dataset(&mut self, name: String, dataset: Dataset) {
        if dataset.attribute("MATLAB_empty").is_ok() || dataset.attribute("MATLAB_object_decode").is_ok() {
            return;
        }
        let class = text(dataset.attribute("MATLAB_class"));
        let mut shape: Vec<usize> = dataset.shape().iter().map(|size| *size as usize).collect();
        // MATLAB stores an array column by column, and lists its axes backwards.
        let column_major = class.is_some();
        if column_major {
            shape.reverse();
        }
        let mut size = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
        let (path, root, mut is_text) = (self.path.to_owned(), self.root.clone(), true);
        let load: Box<dyn FnOnce() -> Result<Content>> = match (dataset.dtype(), class.as_deref()) {
            (Datatype::String { .. } | Datatype::VarLen { kind: VarLenKind::String, .. }, _) => {
                Box::new(move || strings(&path, &dataset).map(Content::Text))
            }
            (_, Some("cell")) => Box::new(move || cell_of_strings(&path, &root, &dataset).map(Content::Text)),
            (_, Some("char")) => {
                size = shape.first().copied().unwrap_or(1);
                Box::new(move || characters(&path, &dataset).map(Content::Text))
            }
            (kind, class)
                if numbers::is_numeric(kind) || (class.is_some() && matches!(kind, Datatype::Compound { .. })) =>
            {
                is_text = false;
                Box::new(move || {
                    Ok(Content::Array(Array { shape, values: numbers::read(&path, &dataset)?, column_major }))
                })
            }
            _ => return,
        };
        self.found.push(Variable { name, size, is_text, load });
    }
}

/// The group as a variable, if it is a sparse matrix.
fn sparse(path: &Path, name: &str, group: &Group) -> Option<Variable> {
    let attribute = |names: [&str; 2]| group.attribute(names[0]).or_else(|_| group.attribute(names[1]));
    let matlab_rows = group.attribute("MATLAB_sparse").and_then(|rows| rows.read_as_f64()).ok();
    let parts = if matlab_rows.is_some() { ["jc", "ir", "data"] } else { ["indptr", "indices", "data"] };
    let [Ok(starts), Ok(indices), Ok(values)] = parts.map(|part| group.dataset(part)) else { return None };
    let shape = match (matlab_rows, attribute(["shape", "h5sparse_shape"])) {
        (Some(rows), _) => vec![rows, starts.num_elements().ok()?.saturating_sub(1) as f64],
        (_, Ok(shape)) => sizes(&shape)?,
        _ => numbers::read(path, &group.dataset("shape").ok().filter(|shape| shape.shape() == [2])?).ok()?,
    };
    let shape = <[f64; 2]>::try_from(shape).ok()?.map(|size| size as usize);
    let by_rows = text(attribute(["encoding-type", "h5sparse_format"])).is_some_and(|format| format.starts_with("csr"));
    let path = path.to_owned();
    let load = move || {
        let [starts, indices, values] = [starts, indices, values].map(|part| numbers::read(&path, &part));
        let lines = CompressedLines { shape, by_rows, starts: starts?, indices: indices?, values: values? };
        lines.into_sparse(&path).map(Content::Sparse)
    };
    let size = shape[0].saturating_mul(shape[1]);
    Some(Variable { name: name.to_owned(), size, is_text: false, load: Box::new(load) })
}

/// The two numbers of an attribute, of whichever type.
fn sizes(attribute: &Attribute) -> Option<Vec<f64>> {
    let one =
        |bytes: &[u8]| Attribute { shape: Vec::new(), raw_data: bytes.to_vec(), ..attribute.clone() }.read_as_f64();
    let (first, second) = attribute.raw_data.split_at(attribute.raw_data.len() / 2);
    (attribute.shape == [2]).then_some(vec![one(first).ok()?, one(second).ok()?])
}

fn text(attribute: Parsed<Attribute>) -> Option<String> {
    attribute.ok()?.read_string().ok()
}

fn strings(path: &Path, dataset: &Dataset) -> Result<Vec<String>> {
    Array::check_size(path, dataset.shape())?;
    dataset.read_strings().map_err(damaged(path))
}

/// The rows of one of MATLAB's character matrices.
fn characters(path: &Path, dataset: &Dataset) -> Result<Vec<String>> {
    Ok(mat::strings(&numbers::read(path, dataset)?, dataset.shape().last().copied().unwrap_or(1) as usize))
}

fn cell_of_strings(path: &Path, root: &Group, dataset: &Dataset) -> Result<Vec<String>> {
    let contents = root.group("#refs#").and_then(|contents| contents.datasets()).map_err(damaged(path))?;
    let by_address: HashMap<u64, &Dataset> = contents.iter().map(|content| (content.address(), content)).collect();
    let references = dataset.read_raw_bytes().map_err(damaged(path))?;
    let mut strings = Vec::new();
    for address in
        hdf5_reader::reference::read_object_references(&references, root.offset_size()).map_err(damaged(path))?
    {
        let is_text = |content: &&&Dataset| matches!(content.dtype(), Datatype::FixedPoint { size: 2, .. });
        let content = by_address.get(&address).filter(is_text);
        strings
            .push(characters(path, content.ok_or_else(|| Error::malformed(path, "a cell holds no string"))?)?.concat());
    }
    Ok(strings)
}
