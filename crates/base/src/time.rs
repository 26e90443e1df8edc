//! Times as people write them.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::ranges::join;
use crate::{Error, Result, ensure};

/// The latest time, a little over a month.
const LATEST: f64 = 3e6;

/// Seconds from the start of a recording. Reads `75.5`, `75,5`, `75.5s`, `1:15.5` and `0:01:15.5`; prints `1:15.5`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Clock(pub f64);

impl FromStr for Clock {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.trim().trim_end_matches(['s', 'S']).replace(',', ".");
        let parts: Option<Vec<f64>> = plain.split(':').map(|part| part.trim().parse().ok()).collect();
        let seconds = parts.filter(|parts| {
            parts.len() <= 3
                && parts.iter().all(|part| part.is_sign_positive())
                && parts[1..].iter().all(|part| *part < 60.0)
                && parts[..parts.len() - 1].iter().all(|part| part.fract() == 0.0)
        });
        let seconds = seconds.map(|parts| parts.iter().fold(0.0, |sum, part| sum * 60.0 + part));
        let wrong = || Error::invalid(format!("{text:?} is not a time; write seconds, m:ss or h:mm:ss"));
        seconds.filter(|seconds| *seconds <= LATEST).map(Self).ok_or_else(wrong)
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thousandths = (self.0 * 1000.0).round() as u64;
        let (minutes, seconds) = (thousandths / 60_000, thousandths % 60_000);
        let start = if minutes < 60 { minutes.to_string() } else { format!("{}:{:02}", minutes / 60, minutes % 60) };
        let fraction = format!(".{:03}", seconds % 1000);
        formatter.pad(&format!("{start}:{:02}{}", seconds / 1000, fraction.trim_end_matches('0').trim_end_matches('.')))
    }
}

/// A stretch of a recording, in seconds, written `0:05-0:50`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    #[doc(hidden)]
    pub start: f64,
    #[doc(hidden)]
    pub end: f64,
}

impl Span {
    /// Fails unless `0 ≤ start < end`.
    pub fn new(start: f64, end: f64) -> Result<Self> {
        let span = Self { start, end };
        ensure!(start >= 0.0 && end <= LATEST, "the range from {start} to {end} seconds is outside any recording");
        ensure!(start != end, "the range {span} is empty");
        ensure!(start < end, "the range {span} is reversed: it ends before it starts");
        Ok(span)
    }

    /// Where it starts.
    pub fn start(self) -> f64 {
        self.start
    }

    /// Where it ends.
    pub fn end(self) -> f64 {
        self.end
    }

    /// The same time as `spans`, in order and with none touching another.
    #[doc(hidden)]
    pub fn merge(spans: Vec<Self>) -> Vec<Self> {
        let joined = join(spans.into_iter().map(|span| span.start..span.end).collect(), 0.0);
        joined.into_iter().map(|Range { start, end }| Self { start, end }).collect()
    }

    /// The time in `spans` that none of the `others` covers, in order.
    #[doc(hidden)]
    pub fn subtract(spans: Vec<Self>, others: Vec<Self>) -> Vec<Self> {
        let (others, mut left) = (Self::merge(others), Vec::new());
        for Self { mut start, end } in Self::merge(spans) {
            let first = others.partition_point(|other| other.end <= start);
            for other in others[first..].iter().take_while(|other| other.start < end) {
                left.push(Self { start, end: other.start });
                start = other.end;
            }
            left.push(Self { start, end });
        }
        left.retain(|span| span.end - span.start > 1e-6);
        left
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::invalid(format!("{text:?} is not a range; write it as 0:05-0:50"));
        let (start, end) = text.split_once(['-', '–', '—']).ok_or_else(wrong)?;
        let time = |part: &str| part.parse::<Clock>().map_err(|error| Error::invalid(format!("in {text:?}, {error}")));
        Self::new(time(start)?.0, time(end)?.0)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", Clock(self.start), Clock(self.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_read_and_nothing_else() {
        for text in ["3675.5", "3675,5", " 3675.5 s", "61:15.5", "1:01:15.500", "01:01:15,5", "3.6755e3"] {
            assert_eq!(text.parse::<Clock>().unwrap().to_string(), "1:01:15.5", "{text}");
        }
        for text in ["", "-1", "1:60", "1.5:00", "1:2:3:4", "nan", "inf", "1:", "ten", "0:-0"] {
            assert!(text.parse::<Clock>().is_err(), "{text}");
        }
    }
}
