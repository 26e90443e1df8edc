//! One pass of a separator over the part of a recording that a job wants.

use std::mem::swap;

use separate_audio::{Format, Reader};
use separate_base::{Clock, Error, ErrorKind, Progress, Result};

use super::{Job, Split};
use crate::Stems;

/// Hands each block of the job's stems to `take`. Returns their frames.
pub fn run(
    job: &Job,
    input: &mut Reader,
    separator: &mut dyn Split,
    stage: &str,
    progress: Progress<'_>,
    take: impl FnMut(&Stems) -> Result<()> + Send,
) -> Result<u64> {
    let total = frames(job, input)?;
    input.seek(separator.seek(input.format().frame_at(job.start)));
    stream(input, separator, total, &|done| progress.report(stage, done, total), take)
}

/// The frames that a job wants. Fails if there are none.
pub(super) fn frames(job: &Job, input: &Reader) -> Result<u64> {
    match job.frames_of(input) {
        0 if input.format().frame_at(job.start) > 0 => {
            let end = Clock(input.seconds());
            let cause = format!("the start, {}, is past the end, at {end}", Clock(job.start));
            Err(Error::new(ErrorKind::OutsideRecording, cause).in_file(input.path()))
        }
        0 => Err(Error::malformed(input.path(), "it holds no samples")),
        frames => Ok(frames),
    }
}

/// Separates up to `wanted` frames, from where the input and the separator stand, and returns how many there were.
///
/// `take` gets each block of stems, and runs beside the next block's separation. `report` hears the frames so far.
pub fn stream(
    input: &mut Reader,
    separator: &mut dyn Split,
    wanted: u64,
    report: &dyn Fn(u64) -> Result<()>,
    mut take: impl FnMut(&Stems) -> Result<()> + Send,
) -> Result<u64> {
    let (format, block) = (separator.format(), separator.block());
    let (mut samples, mut next_samples) = (Vec::new(), Vec::new());
    let (mut stems, mut last_stems) = (Stems::default(), Stems::default());
    last_stems.clear(separator.names().len());
    let mut done = 0;
    input.read(block, &mut samples)?;
    while !samples.is_empty() && done < wanted {
        report(done)?;
        let (pushed, read) = rayon::join(
            || separator.push(&samples, &mut stems),
            || take(&last_stems).and_then(|()| input.read(block, &mut next_samples)),
        );
        pushed.and(read)?;
        done += cut(&mut stems, wanted - done, format);
        swap(&mut samples, &mut next_samples);
        swap(&mut stems, &mut last_stems);
    }
    take(&last_stems)?;
    separator.finish(&mut stems);
    done += cut(&mut stems, wanted - done, format);
    take(&stems)?;
    Ok(done)
}

/// Cuts `stems` to at most `frames` frames, and returns how many they have.
fn cut(stems: &mut Stems, frames: u64, format: Format) -> u64 {
    let frames = frames.min((stems.mixture.len() / format.channels) as u64);
    stems.truncate(frames as usize * format.channels);
    frames
}
