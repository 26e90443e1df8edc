//! Where a video's sound lies against its picture.

use std::path::Path;

use separate_base::{Error, ErrorKind, Result};

use super::notice::Notice;
use crate::Format;

/// The most that pauses, gaps and repeats may add to a recording. A few damaged bytes could otherwise ask for years.
const MOST_ADDED_HOURS: f64 = 12.0;
/// More sound than this before the first picture is kept: it is a call in which the camera was switched on later.
const MOST_CUT_SECONDS: f64 = 5.0;
/// Less than this is only an encoder's delay.
const UNREMARKABLE_SECONDS: f64 = 0.2;

/// The seconds of silence to put before sound that starts `late` seconds after the picture. If negative, those to cut.
pub(super) fn lead(late: f64, notices: &mut Vec<Notice>) -> f64 {
    let cut = -late <= MOST_CUT_SECONDS;
    if -late > UNREMARKABLE_SECONDS {
        notices.push(Notice::SoundBeforePicture { seconds: -late, cut });
    }
    if cut { late } else { 0.0 }
}

/// The time reference of sound that starts `late` seconds after a picture whose `timecode` is so many seconds.
pub(super) fn time_reference(timecode: f64, late: f64, format: Format) -> u64 {
    format.frame_at(timecode + late - lead(late, &mut Vec::new()))
}

pub(super) fn check_added(path: &Path, seconds: f64) -> Result<()> {
    if seconds > MOST_ADDED_HOURS * 3600.0 {
        let cause = format!("its time stamps add more than {MOST_ADDED_HOURS} hours to its sound; it may be damaged");
        return Err(Error::new(ErrorKind::OverLimit, cause).in_file(path));
    }
    Ok(())
}
