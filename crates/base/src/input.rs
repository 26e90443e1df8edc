//! Reading a whole file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, ErrorKind, Progress, Result};

/// The text in a file's `bytes`: UTF-8, or the UTF-16 that its byte-order mark announces.
pub fn text(path: &Path, bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::malformed(path, "not UTF-8 text; save it with the UTF-8 encoding")),
    }
}

/// The file's bytes. Refuses a file over `limit` bytes without reading it, and a pipe once it has given that many.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let over = |size: &str| {
        let cause = format!("{size} is over the limit of {} MiB", limit >> 20);
        Error::new(ErrorKind::OverLimit, cause).in_file(path)
    };
    let file = File::open(path).map_err(Error::io(path))?;
    let declared = file.metadata().map_err(Error::io(path))?.len();
    if declared > limit {
        return Err(over(&format!("{} MiB", declared >> 20)));
    }
    let mut bytes = Vec::with_capacity(declared as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    if bytes.len() as u64 > limit { Err(over("it")) } else { Ok(bytes) }
}

/// The BLAKE3 hash of all of a file, in hexadecimal.
pub fn hash(path: &Path, progress: Progress<'_>) -> Result<String> {
    const BLOCK: u64 = 1 << 26;
    let metadata = path.metadata().map_err(Error::io(path))?;
    if !metadata.is_file() {
        return Err(Error::unsupported(path, "it is a folder or a pipe, and a file is needed"));
    }
    let (file, mut hasher) = (File::open(path).map_err(Error::io(path))?, blake3::Hasher::new());
    for done in (0..metadata.len()).step_by(BLOCK as usize) {
        progress.report("reading", done, metadata.len())?;
        hasher.update_reader((&file).take(BLOCK)).map_err(Error::io(path))?;
    }
    Ok(hasher.finalize().to_string())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_endless_device_is_refused() {
        assert_eq!(read_bytes(Path::new("/dev/zero"), 1 << 20).unwrap_err().kind(), ErrorKind::OverLimit);
    }
}
