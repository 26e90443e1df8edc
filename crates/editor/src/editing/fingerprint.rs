//! What tells one recording from another, whatever it is called and wherever it is moved.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use separate_base::{Error, Progress, Result, input};

pub(super) struct Fingerprint {
    /// The hash of all of the file.
    pub whole: String,
    /// What projects of formats 1 and 2 have: a hash of the file's length, and of pieces from all over it.
    pub sampled: String,
}

impl Fingerprint {
    /// A file has another as a set of `microphones` than as one recording.
    pub fn of(files: &[PathBuf], microphones: bool, progress: Progress<'_>) -> Result<Self> {
        if let ([path], false) = (files, microphones) {
            return Ok(Self { whole: input::hash(path, progress)?, sampled: sampled(path).map_err(Error::io(path))? });
        }
        let hashes: String = files.iter().map(|file| input::hash(file, progress)).collect::<Result<_>>()?;
        Ok(Self { whole: blake3::hash(hashes.as_bytes()).to_string(), sampled: String::new() })
    }

    pub fn is(&self, stored: &str) -> bool {
        stored == self.whole || stored == self.sampled
    }
}

fn sampled(path: &Path) -> io::Result<String> {
    const PIECES: u64 = 16;
    const PIECE: u64 = 1 << 16;
    let (mut file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
    let length = file.metadata()?.len();
    hasher.update(&length.to_le_bytes());
    for piece in 0..PIECES {
        file.seek(SeekFrom::Start(length.saturating_sub(PIECE) * piece / (PIECES - 1)))?;
        hasher.update_reader((&file).take(PIECE))?;
    }
    Ok(hasher.finalize().to_string())
}
