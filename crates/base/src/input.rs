//! Reading a whole file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::{Error, ErrorKind, Progress, Result};

/// The text in a file's `bytes`: UTF-8, the UTF-16 that its byte-order mark announces, or a code page.
pub fn text(path: &Path, bytes: &[u8]) -> Result<String> {
    let (mut text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if is_damaged {
        // The guess is slow, and a megabyte from the first letter that is not ASCII is plenty.
        let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + (1 << 20))];
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, sample.len() == bytes.len());
        text = detector.guess(None, Utf8Detection::Deny).decode(bytes).0;
    }
    if text.trim_end_matches('\0').contains('\0') {
        return Err(Error::malformed(path, "not text; save it as plain text, with the UTF-8 encoding"));
    }
    Ok(text.into_owned())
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
