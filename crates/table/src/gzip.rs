//! Files that may be compressed with gzip, which their name says.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use separate_base::{Error, ErrorKind, Result, input, memory};

/// The most that is held of a file at once, after it is unpacked.
const MOST_BYTES: u64 = 4 << 30;

pub(super) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The extension before any `.gz`, in lower case. Empty if there is none.
pub(super) fn extension(path: &Path) -> String {
    let inner = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
    inner.extension().map_or(String::new(), |extension| extension.to_string_lossy().to_lowercase())
}

pub(super) fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let file = File::open(path).map_err(Error::io(path))?;
    Ok(if is_gzip(path) { Box::new(BufReader::new(MultiGzDecoder::new(file))) } else { Box::new(BufReader::new(file)) })
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    match is_gzip(path) {
        true => unpack(path, open(path)?),
        false => input::read_bytes(path, MOST_BYTES),
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    if !is_gzip(path) {
        check_room(path, path.metadata().map_err(Error::io(path))?.len())?;
    }
    input::text(path, &read_bytes(path)?)
}

/// All that a decompressor gives. Nothing says beforehand how much that is, so the limits are checked on the way.
pub(super) fn unpack(path: &Path, mut packed: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let damaged =
        |error: io::Error| Error::malformed(path, format!("its compressed data are damaged or cut short ({error})"));
    while packed.by_ref().take(256 << 20).read_to_end(&mut bytes).map_err(damaged)? > 0 {
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::new(ErrorKind::OverLimit, "unpacked, it is over the limit of 4 GiB").in_file(path));
        }
        check_room(path, bytes.len() as u64)?;
    }
    Ok(bytes)
}

fn check_room(path: &Path, bytes: u64) -> Result<()> {
    memory::room_for(2.0 * bytes as f64, || "reading it".into()).map_err(|error| error.in_file(path))
}
