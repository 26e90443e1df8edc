//! The recordings that a request names, and the folder that each is written to.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use separate_audio::Found;
use separate_base::{Error, ErrorKind};
use separate_microphones::Microphones;

use crate::request::Request;

pub(super) struct Input {
    pub path: PathBuf,
    /// The one file, or those of its microphones.
    pub files: Vec<PathBuf>,
    pub folder: PathBuf,
}

struct Listed {
    path: PathBuf,
    /// Its path inside the folder that was given, if one was.
    inside: PathBuf,
    files: Vec<PathBuf>,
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
    for recording @ Listed { path, files, .. } in &listed {
        let name = recording.folder_among(&namesakes[&key(folder_name(path))]);
        let folder = if request.folder_for_each { root.join(name) } else { root.clone() };
        if let Some(other) = taken.get(&key(folder.as_os_str())) {
            let cause = format!("it would be written to {}, as {other} is", folder.display());
            refused.push(Error::new(ErrorKind::SharedOutput, cause).in_file(path));
        } else {
            taken.insert(key(folder.as_os_str()), path.display());
            inputs.push(Input { path: path.clone(), files: files.clone(), folder });
        }
    }
    inputs
}

fn recordings(request: &Request, refused: &mut Vec<Error>) -> Vec<Listed> {
    if let (Some(_), [name]) = (&request.loaded.samples, &request.inputs[..]) {
        return vec![Listed { path: name.clone(), inside: PathBuf::new(), files: vec![name.clone()] }];
    }
    let output = request.job.folder.canonicalize().ok();
    let in_output = |path: &Path| match (&output, path.canonicalize()) {
        (Some(output), Ok(path)) => path.starts_with(output),
        _ => false,
    };
    let (mut listed, mut loose) = (Vec::new(), Vec::new());
    for given in &request.inputs {
        let Found { mut files, failures } = separate_audio::find_each(given);
        let is_whole = failures.is_empty();
        refused.extend(failures);
        // Stems from an earlier run may lie inside the folder that is given.
        files.retain(|file| !in_output(file) || in_output(given));
        if !request.microphones {
            for path in files {
                let inside = path.strip_prefix(given).unwrap_or(&path).to_owned();
                listed.push(Listed { inside, files: vec![path.clone()], path });
            }
        } else if !given.is_dir() {
            loose.extend(files);
        } else if is_whole {
            listed.push(Listed { path: given.clone(), inside: PathBuf::new(), files });
        }
    }
    if !loose.is_empty() {
        listed.push(Listed { path: Microphones::name_of(&loose), inside: PathBuf::new(), files: loose });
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

/// The file's name without its ending, unless that would leave only dots. A folder has no ending.
pub fn folder_name(file: &Path) -> &OsStr {
    if file == Path::new("-") {
        return "stdin".as_ref();
    }
    let stem =
        file.file_stem().filter(|stem| !file.is_dir() && stem.as_encoded_bytes().iter().any(|byte| *byte != b'.'));
    stem.or(file.file_name()).unwrap_or("_".as_ref())
}
