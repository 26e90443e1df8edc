//! NumPy's archives of arrays, and the sparse matrices that SciPy saves as such.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use npyz::{DType, NpyFile, TypeChar};
use separate_base::{Error, ErrorKind, Result};

use super::array::{Array, CompressedLines, as_index};
use super::variables::{Content, Variable};
use super::{Entry, Sparse, gzip, npy};

pub(super) fn variables(path: &Path) -> Result<Vec<Variable>> {
    let damaged = |error| Error::malformed(path, format!("not a valid NPZ file ({error})"));
    let mut archive = zip::ZipArchive::new(Cursor::new(gzip::read_bytes(path)?)).map_err(damaged)?;
    let (mut contents, mut refusal) = (Vec::new(), None);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        let Some(name) = member.name().map_err(damaged)?.strip_suffix(".npy").map(str::to_owned) else { continue };
        let bytes = gzip::unpack(path, member)?;
        // Arrays of Python objects are pickles, which are never opened.
        if let Ok(file) = npy::open(path, &bytes[..]) {
            match content(path, file) {
                Err(error) if error.kind() == ErrorKind::Unsupported => refusal = Some(error),
                content => contents.extend(content?.map(|content| (name, content))),
            }
        }
    }
    // An array of another type, such as complex numbers, matters only if there is no matrix beside it.
    let is_matrix =
        |(_, content): &(String, Content)| matches!(content, Content::Array(array) if array.shape.len() > 1);
    if let Some(refusal) = refusal.filter(|_| !contents.iter().any(is_matrix)) {
        return Err(refusal);
    }
    let has = |wanted: &str| contents.iter().any(|(name, _)| name == wanted);
    if has("format") && has("shape") && has("data") {
        let matrix = sparse(path, contents.into_iter().collect())?;
        return Ok(vec![Variable::loaded("matrix".to_owned(), Content::Sparse(matrix))]);
    }
    Ok(contents.into_iter().map(|(name, content)| Variable::loaded(name, content)).collect())
}

/// `None` for an array of neither numbers nor text.
fn content(path: &Path, file: NpyFile<&[u8]>) -> Result<Option<Content>> {
    let DType::Plain(kind) = file.dtype() else { return Ok(None) };
    Ok(match kind.type_char() {
        TypeChar::UnicodeStr | TypeChar::ByteStr if kind.size_field() > 0 => {
            Array::check_size(path, &[file.len(), kind.size_field()])?;
            file.into_vec::<String>().ok().map(Content::Text)
        }
        TypeChar::Float | TypeChar::Int | TypeChar::Uint | TypeChar::Bool | TypeChar::Complex => {
            Some(Content::Array(npy::numbers(path, file)?))
        }
        _ => None,
    })
}

/// What `scipy.sparse.save_npz` writes.
fn sparse(path: &Path, mut parts: BTreeMap<String, Content>) -> Result<Sparse> {
    let format = match parts.remove("format") {
        Some(Content::Text(format)) => format.concat(),
        _ => return Err(Error::malformed(path, "its sparse matrix has no format")),
    };
    let mut numbers = |name: &str| match parts.remove(name) {
        Some(Content::Array(array)) => Ok(array.values),
        _ => Err(Error::malformed(path, format!("its sparse matrix has no {name}"))),
    };
    let [rows, columns] = numbers("shape")?[..] else {
        return Err(Error::malformed(path, "its sparse array is no matrix"));
    };
    let (shape, values) = ([rows as usize, columns as usize], numbers("data")?);
    match format.as_str() {
        "csr" | "csc" => {
            let (starts, indices) = (numbers("indptr")?, numbers("indices")?);
            CompressedLines { shape, by_rows: format == "csr", starts, indices, values }.into_sparse(path)
        }
        "coo" => {
            let (rows, columns) = (numbers("row")?, numbers("col")?);
            let entry = |at: usize| {
                Some(Entry { row: as_index(*rows.get(at)?)?, column: as_index(*columns.get(at)?)?, value: values[at] })
            };
            let entries = (0..values.len()).map(entry).collect::<Option<_>>();
            let entries =
                entries.ok_or_else(|| Error::malformed(path, "the parts of its sparse matrix do not agree"))?;
            Sparse::new(shape, entries).map_err(|error| error.in_file(path))
        }
        _ => Err(Error::unsupported(
            path,
            format!("cannot read the sparse format {format:?}; save the matrix's tocsr()"),
        )),
    }
}
