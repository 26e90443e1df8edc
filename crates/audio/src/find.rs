//! Finding the recordings in a folder.

use std::path::{Path, PathBuf};

use separate_base::{Error, Result};
use walkdir::{DirEntry, WalkDir};

/// Includes formats that need ffmpeg, so that without it they get an error and are not passed over in silence.
const EXTENSIONS: &[&str] = &[
    "wav", "wave", "bwf", "rf64", "w64", "flac", "mp3", "ogg", "oga", "opus", "aif", "aiff", "aifc", "caf", "m4a",
    "m4b", "aac", "mka", "weba", "wma", "ac3", "eac3", "dts", "amr", "awb", "gsm", "mp2", "au", "wv", "ape", "spx",
    "3ga", "mp4", "m4v", "mov", "mkv", "webm", "ogv", "avi", "wmv", "asf", "flv", "3gp", "3g2", "mts", "m2ts", "ts",
    "mpg", "mpeg", "vob", "mxf",
];

/// What [`find_each`] found.
#[derive(Debug, Default)]
pub struct Found {
    /// The recordings and videos, in order of name.
    pub files: Vec<PathBuf>,
    /// An error for each folder or recording that could not be reached, or one to say that there were none.
    pub failures: Vec<Error>,
}

/// The recordings and videos in a folder and below it, in order of name and without hidden ones. Any other path is
/// returned as is. Fails if any of them cannot be reached.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let found = find_each(path);
    match found.failures.into_iter().next() {
        Some(failure) => Err(failure),
        None => Ok(found.files),
    }
}

/// Like [`find`], but one bad entry does not hide the others.
pub fn find_each(path: &Path) -> Found {
    let mut found = Found::default();
    if !path.is_dir() {
        found.files.push(path.to_owned());
        return found;
    }
    let visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_recording(entry.path()) => {
                found.files.push(entry.into_path())
            }
            Ok(_) => {}
            // A link to a folder above holds nothing new.
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let place = error.path().unwrap_or(path).to_owned();
                // A broken link that is named like a document cannot have been a recording or a folder of them.
                let is_document = place.extension().is_some() && !is_recording(&place) && !place.is_dir();
                if place == path || !(is_document || is_hidden(&place)) {
                    let source = error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into());
                    found.failures.push(Error::io(&place)(source));
                }
            }
        }
    }
    if found.files.is_empty() && found.failures.is_empty() {
        found.failures.push(Error::malformed(path, "the folder holds no audio files"));
    }
    found
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_recording(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
