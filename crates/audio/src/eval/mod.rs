//! Scoring estimates against the true sources.

mod correlate;
mod score;

use separate_base::{Error, Progress, Result, ensure};
use serde::Serialize;

use self::correlate::Correlations;
use crate::Reader;

/// BSS Eval's matrix grows with the square of this.
const MOST_SOURCES: usize = 8;

/// How close an estimate is to its reference, in decibels. Higher is better, and ±150 stands for infinity.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scores {
    /// Scale-invariant signal-to-distortion ratio (Le Roux and others 2019).
    pub si_sdr: f64,
    /// That, less the same for the mixture.
    pub si_sdr_improvement: f64,
    /// BSS Eval's signal-to-distortion ratio, with filters of 512 taps (Vincent, Gribonval and Févotte 2006).
    pub sdr: f64,
    /// Its signal-to-interference ratio: how little of the other sources is left.
    pub sir: f64,
    /// Its signal-to-artefact ratio: how little is there that was in no source.
    pub sar: f64,
}

/// Scores each estimate against the reference in the same place. Without a mixture, the references' sum stands for it.
///
/// The files are read block by block, and must have one rate, number of channels and length.
pub fn evaluate(
    references: Vec<Reader>,
    estimates: Vec<Reader>,
    mixture: Option<Reader>,
    progress: Progress<'_>,
) -> Result<Vec<Scores>> {
    let sources = references.len();
    ensure!(sources == estimates.len(), "{sources} references but {} estimates", estimates.len());
    ensure!((1..=MOST_SOURCES).contains(&sources), OverLimit => "{sources} references is outside the limits of 1 to {MOST_SOURCES}");
    let mut readers: Vec<Reader> = references.into_iter().chain(estimates).chain(mixture).collect();
    let (format, first) = (readers[0].format(), readers[0].path().display().to_string());
    for reader in &readers {
        if (reader.format().rate, reader.format().channels) != (format.rate, format.channels) {
            return Err(Error::malformed(reader.path(), format!("its rate or channels differ from those of {first}")));
        }
    }
    let mut correlations = Correlations::new(sources, format.channels);
    let mut blocks = vec![Vec::new(); 2 * sources + 1];
    loop {
        progress.report("scoring", readers[0].position(), readers[0].frames())?;
        let mut frames = None;
        for (reader, block) in readers.iter_mut().zip(&mut blocks) {
            let count = reader.read(correlate::BLOCK, block)?;
            if *frames.get_or_insert(count) != count {
                return Err(Error::malformed(reader.path(), format!("its length differs from that of {first}")));
            }
        }
        if frames == Some(0) {
            break;
        }
        if readers.len() < blocks.len() {
            blocks[2 * sources] =
                (0..blocks[0].len()).map(|at| blocks[..sources].iter().map(|block| block[at]).sum()).collect();
        }
        correlations.add(&blocks);
    }
    if let Some(silent) = (0..sources).find(|source| correlations.energy(*source) == 0.0) {
        return Err(Error::malformed(readers[silent].path(), "a silent reference cannot be scored against"));
    }
    score::all(&correlations)
}

/// The scale-invariant signal-to-distortion ratio of `estimate`, in decibels.
pub fn si_sdr(estimate: &[f32], reference: &[f32]) -> f64 {
    let mut moments = correlate::Moments::default();
    moments.add(estimate, reference);
    score::si_sdr(&moments)
}
