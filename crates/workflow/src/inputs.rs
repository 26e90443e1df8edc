//! The recordings that a request names, and the folder that each is written to.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use separate_base::{Error, ErrorKind};

use crate::request::Request;

pub(super) struct Input {
    pub path: PathBuf,
    pub folder: PathBuf,
}

struct Listed {
    path: PathBuf,
    /// Its path inside the folder that was given, if one was.
    inside: PathBuf,
}

/// Each recording of a request, with its folder. What cannot be listed, or would share a folder, is added to `refused`.
pub(super) fn list(request: &Request, refused: &mut Vec<Error>) -> Vec<Input> {
    let (root, listed) = (&request.job.folder, recordings(request, refused));
    let key = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let mut namesakes: HashMap<String, Vec<&Path>> = HashMap::new();
    for Listed { path, .. } in &listed {
        namesakes.entry(key(folder_name(path))).or_default().push(path);
    }
    let (mut inputs, mut taken) = (Vec::new(), HashMap::new());
    for recording @ Listed { path, .. } in &listed {
        let name = recording.folder_among(&namesakes[&key(folder_name(path))]);
        let folder = if request.folder_for_each { root.join(name) } else { root.clone() };
        if let Some(other) = taken.get(&key(folder.as_os_str())) {
            let cause = format!("it would be written to {}, as {other} is", folder.display());
            refused.push(Error::new(ErrorKind::SharedOutput, cause).in_file(path));
        } else {
            taken.insert(key(folder.as_os_str()), path.display());
            inputs.push(Input { path: path.clone(), folder });
        }
    }
    inputs
}

fn recordings(request: &Request, refused: &mut Vec<Error>) -> Vec<Listed> {
    if let (Some(_), [name]) = (&request.loaded.samples, &request.inputs[..]) {
        return vec![Listed { path: name.clone(), inside: PathBuf::new() }];
    }
    let output = request.job.folder.canonicalize().ok();
    let in_output = |path: &Path| match (&output, path.canonicalize()) {
        (Some(output), Ok(path)) => path.starts_with(output),
        _ => false,
    };
    let mut listed = Vec::new();
    for given in &request.inputs {
        let found = separate_audio::find_each(given);
        refused.extend(found.failures);
        // Stems from an earlier run may lie inside the folder that is given.
        for path in found.files.into_iter().filter(|file| !in_output(file) || in_output(given)) {
            listed.push(Listed { inside: path.strip_prefix(given).unwrap_or(&path).to_owned(), path });
        }
    }
    listed
}

impl Listed {
    /// The name of its folder, where all the `namesakes` would have the same: `day2-take` or `take-mp3`.
    fn folder_among(&self, namesakes: &[&Path]) -> OsString {
        let mut parts = vec![folder_name(&self.path)];
        if namesakes.iter().any(|other| other.parent() != self.path.parent()) {
            parts.splice(..0, self.inside.parent().into_iter().flatten());
        }
        if namesakes
            .iter()
            .any(|other| other.parent() == self.path.parent() && other.extension() != self.path.extension())
        {
            parts.extend(self.path.extension());
        }
        parts.join(OsStr::new("-"))
    }
}

/// The file's name without its ending, unless that would leave only dots.
pub fn folder_name(file: &Path) -> &OsStr {
    if file == Path::new("-") {
        return "stdin".as_ref();
    }
    let stem = file.file_stem().filter(|stem| stem.as_encoded_bytes().iter().any(|byte| *byte != b'.'));
    stem.or(file.file_name()).unwrap_or("_".as_ref())
}
