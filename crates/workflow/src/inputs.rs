//! The recordings that a request names, and the folder that each is written to.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use separate_base::{Error, ErrorKind, Result};

use crate::request::Request;

pub(super) struct Input {
    pub path: PathBuf,
    pub folder: PathBuf,
}

/// Each recording of a request, with its folder. What cannot be listed is added to `refused`.
///
/// Fails if two recordings would share a folder.
pub(super) fn list(request: &Request, refused: &mut Vec<Error>) -> Result<Vec<Input>> {
    let root = &request.job.folder;
    let folder_of = |file: &Path| if request.folder_for_each { root.join(folder_name(file)) } else { root.clone() };
    if let (Some(_), [path]) = (&request.loaded.samples, &request.inputs[..]) {
        return Ok(vec![Input { path: path.clone(), folder: folder_of(path) }]);
    }
    let output = root.canonicalize().ok();
    let in_output = |path: &Path| match (&output, path.canonicalize()) {
        (Some(output), Ok(path)) => path.starts_with(output),
        _ => false,
    };
    let (mut inputs, mut taken) = (Vec::new(), HashMap::new());
    for path in &request.inputs {
        let found = separate_audio::find_each(path);
        refused.extend(found.failures);
        for file in found.files {
            // Stems from an earlier run may lie inside the folder that is given.
            if in_output(&file) && !in_output(path) {
                continue;
            }
            let folder = folder_of(&file);
            if let Some(other) = taken.insert(folder.to_string_lossy().to_lowercase(), file.clone()) {
                let (other, file, folder) = (other.display(), file.display(), folder.display());
                let cause = format!("{other} and {file} would both be written to {folder}");
                return Err(Error::new(ErrorKind::SharedOutput, cause));
            }
            inputs.push(Input { path: file, folder });
        }
    }
    Ok(inputs)
}

/// The file's name without its ending, unless that would leave only dots.
pub fn folder_name(file: &Path) -> &OsStr {
    if file == Path::new("-") {
        return "stdin".as_ref();
    }
    let stem = file.file_stem().filter(|stem| stem.as_encoded_bytes().iter().any(|byte| *byte != b'.'));
    stem.or(file.file_name()).unwrap_or("_".as_ref())
}
