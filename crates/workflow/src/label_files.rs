//! Opening a label file for one recording.

use std::path::Path;

use separate_audio::Reader;
use separate_audio::labels::Labels;
use separate_base::{Error, ErrorKind, Result};

use crate::notice::{Notice, Notify};

const MOST_NAMES: usize = 100;
/// Players round the length that they show, so labels that pass the end by less than this are not worth a word.
const UNREMARKABLE_SECONDS: f64 = 0.5;

/// Reads a label file and fits it to `recording`. Labels that plainly belong to another recording are refused.
///
/// `frame_rate` is as for [`Labels::open`].
pub fn open_labels(path: &Path, recording: &Reader, frame_rate: Option<f64>, notify: Notify<'_>) -> Result<Labels> {
    fitted(Labels::open(path, recording.path(), frame_rate)?, path, recording, notify)
}

pub(super) fn fitted(mut labels: Labels, path: &Path, recording: &Reader, notify: Notify<'_>) -> Result<Labels> {
    let names = labels.names().len();
    if names > MOST_NAMES {
        let cause = format!("{names} different names; label each stretch with its source");
        return Err(Error::new(ErrorKind::OverLimit, cause).in_file(path));
    }
    let seconds = recording.seconds();
    let fitted = labels.fit(seconds).map_err(|error| error.in_file(path))?;
    if !labels.unclear().is_empty() {
        notify(Notice::CuesUnclear { labels: path.to_owned(), places: labels.unclear().to_vec() });
    }
    if fitted.hours_dropped > 0 {
        notify(Notice::TimecodeMoved { labels: path.to_owned(), hours: fitted.hours_dropped });
    }
    if fitted.overrun > UNREMARKABLE_SECONDS {
        notify(Notice::LabelsCut { labels: path.to_owned(), seconds: fitted.overrun });
    }
    Ok(labels)
}
