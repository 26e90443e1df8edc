//! What tells one recording from another, whatever it is called and wherever it is moved.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use separate_base::{Error, Result};

/// The pieces of a file that are hashed, and their bytes. A long video is not read whole.
const PIECES: u64 = 16;
const PIECE: u64 = 1 << 16;

/// A hash of a file's length, and of pieces from all over it.
pub(super) fn of(path: &Path) -> Result<String> {
    let metadata = path.metadata().map_err(Error::io(path))?;
    if !metadata.is_file() {
        return Err(Error::unsupported(path, "only a file can be edited, and not a folder or a pipe"));
    }
    let hash = || -> io::Result<String> {
        let (mut file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
        hasher.update(&metadata.len().to_le_bytes());
        for piece in 0..PIECES {
            file.seek(SeekFrom::Start(metadata.len().saturating_sub(PIECE) * piece / (PIECES - 1)))?;
            hasher.update_reader((&file).take(PIECE))?;
        }
        Ok(hasher.finalize().to_string())
    };
    hash().map_err(Error::io(path))
}
