//! Reading a whole file of bounded size.

use std::path::Path;

use crate::{Error, Result};

/// The file's text: UTF-8, or the UTF-16 that its byte-order mark announces. Refuses a file over `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_bytes(path, limit)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::malformed(path, "not UTF-8 text; save it with the UTF-8 encoding")),
    }
}

/// The file's bytes. Refuses a file over `limit` bytes without reading it.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let size = path.metadata().map_err(Error::io(path))?.len();
    if size > limit {
        return Err(Error::unsupported(path, format!("{} MiB is over the limit of {} MiB", size >> 20, limit >> 20)));
    }
    std::fs::read(path).map_err(Error::io(path))
}
