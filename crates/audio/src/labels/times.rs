//! The times in a file of labels: seconds, clock times or SMPTE timecode.

use std::cell::Cell;
use std::ops::RangeInclusive;

use separate_base::{Clock, Error, ErrorKind, Result, ensure};

use crate::timecode::Timecode;

const FRAME_RATES: RangeInclusive<f64> = 1.0..=240.0;
/// A file states its frame rate within this many lines of its top.
const TITLE_LINES: usize = 20;

/// Reads the times of one file.
pub(super) struct Times {
    frame_rate: Option<f64>,
    /// The seconds in an hour of the timecode that has been read, if any has.
    hour: Cell<Option<f64>>,
}

impl Times {
    /// A rate that is given counts before one that the text states.
    pub(super) fn new(text: &str, frame_rate: Option<f64>) -> Result<Self> {
        if let Some(rate) = frame_rate {
            let (least, most) = FRAME_RATES.into_inner();
            ensure!(FRAME_RATES.contains(&rate), "a frame rate of {rate} is outside the limits of {least} to {most}");
        }
        let frame_rate = frame_rate.or_else(|| text.lines().take(TITLE_LINES).find_map(stated_rate));
        Ok(Self { frame_rate, hour: Cell::new(None) })
    }

    pub(super) fn seconds(&self, text: &str) -> Result<f64> {
        let Some(timecode) = Timecode::parse(text) else { return Ok(text.parse::<Clock>()?.0) };
        let Some(rate) = self.frame_rate else {
            return Err(Error::new(
                ErrorKind::NoFrameRate,
                format_args!("{text:?} is timecode, and its frame rate is not known"),
            ));
        };
        ensure!(f64::from(timecode.frames) < rate.round(), "{text:?} is not a timecode at {rate} frames a second");
        self.hour.set(Some(timecode.hour(rate)));
        Ok(timecode.elapsed(rate))
    }

    pub(super) fn timecode_hour(&self) -> Option<f64> {
        self.hour.get()
    }
}

pub(super) fn is_timecode(text: &str) -> bool {
    Timecode::parse(text).is_some()
}

pub(super) fn is_time(text: &str) -> bool {
    is_timecode(text) || text.parse::<Clock>().is_ok()
}

/// The length of the time with a colon in it that `text` starts with, if it starts with one.
pub(super) fn leading_clock(text: &str) -> Option<usize> {
    let end = text.find(|letter: char| !letter.is_ascii_digit() && !":;.,".contains(letter)).unwrap_or(text.len());
    let time = text[..end].trim_end_matches([':', ';', '.', ',']);
    (time.contains([':', ';']) && is_time(time)).then_some(time.len())
}

/// The number in `25 fps`, `fps=25` or `Frame rate: 29,97`.
fn stated_rate(line: &str) -> Option<f64> {
    let line = line.to_lowercase();
    let (before, after) =
        ["fps", "frame rate", "framerate", "frame_rate"].iter().find_map(|word| line.split_once(word))?;
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.' || letter == ',';
    let last = before.trim_end().rsplit(|letter| !is_numeric(letter)).next();
    let next =
        after.trim_start_matches([' ', '\t', ':', '=', ',', ';', '"']).split(|letter| !is_numeric(letter)).next();
    let number = |text: &str| text.trim_matches([',', '.']).replace(',', ".").parse().ok();
    [last, next].into_iter().flatten().filter_map(number).find(|rate| FRAME_RATES.contains(rate))
}
