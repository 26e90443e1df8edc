//! Which column of a table holds what.

use separate_base::records::as_name;
use separate_base::{Error, Result, ensure};

use super::rows::Row;
use crate::labels::tiers::Interval;
use crate::labels::times::{Times, is_time};

/// Words that head a column, the likeliest first.
const STARTS: &[&str] = &["start", "starttime", "begin", "onset", "from", "in", "tmin"];
const ENDS: &[&str] = &["end", "endtime", "stop", "offset", "finish", "to", "out", "tmax"];
const DURATIONS: &[&str] = &["duration", "length", "dur"];
const SPEAKERS: &[&str] = &["speaker", "speakername", "speakerid", "participant", "who", "person", "source"];
const TEXTS: &[&str] = &["name", "label", "voice", "annotation", "text"];

pub(super) struct Columns {
    start: TimeColumn,
    /// The end, or else the duration.
    end: TimeColumn,
    end_is_duration: bool,
    name: usize,
    /// As in a table that Praat or ELAN made of its tiers.
    pub tier: Option<usize>,
    /// The cells that a row may have.
    count: usize,
}

#[derive(Clone, Copy)]
struct TimeColumn {
    index: usize,
    unit: Unit,
}

/// What a heading says that plain numbers count.
#[derive(Clone, Copy)]
enum Unit {
    /// So many seconds.
    Seconds(f64),
    /// Something whose length the file does not give.
    Unknown(&'static str),
}

/// The words of each cell of a row, in small letters.
struct Headings(Vec<Vec<String>>);

impl Columns {
    /// `None` if the row is no header.
    pub(super) fn by_header(row: &Row) -> Option<Self> {
        if row.times() > 0 {
            return None;
        }
        let headings = Headings::new(row);
        let start = headings.find_times(STARTS)?;
        let (end, end_is_duration) = match headings.find_times(ENDS) {
            Some(end) => (end, false),
            None => (headings.find_times(DURATIONS)?, true),
        };
        if start.index == end.index {
            return None;
        }
        // Of three columns, the one that is left holds the names, whatever it is called.
        let count = row.cells.len();
        let speaker = if count == 3 { Some(3 - start.index - end.index) } else { headings.find(SPEAKERS) };
        let tier = headings.find(&["tier"]).filter(|_| speaker.is_none());
        let name = speaker.or(headings.find(TEXTS)).or(tier)?;
        Some(Self { start, end, end_is_duration, name, tier, count })
    }

    /// Start, end and name, or name, start and end, going by the first label.
    pub(super) fn by_position(row: &Row) -> Result<Self> {
        let count = row.cells.len();
        ensure!(count <= 3, "cannot tell which of its {count} columns is which; add a header with start, end and name");
        let (start, name) = if is_time(&row.cells[0]) { (0, 2) } else { (1, 0) };
        let column = |index| TimeColumn { index, unit: Unit::Seconds(1.0) };
        Ok(Self { start: column(start), end: column(start + 1), end_is_duration: false, name, tier: None, count: 3 })
    }

    /// `None` for a marker.
    pub(super) fn read(&self, row: &Row, times: &Times) -> Result<Option<Interval>> {
        ensure!(row.cells.len() <= self.count, "{} columns where {} are expected", row.cells.len(), self.count);
        let cell = |index: usize| row.cells.get(index).map_or("", String::as_str);
        // Reaper lists markers, which it numbers M1, M2 and so on, among its regions. They have no end.
        let is_marker = cell(0).strip_prefix(['M', 'm']).is_some_and(|number| number.parse::<u32>().is_ok());
        if is_marker && self.name != 0 && cell(self.end.index).is_empty() {
            return Ok(None);
        }
        let start = self.start.seconds(cell(self.start.index), times)?;
        let end = self.end.seconds(cell(self.end.index), times)?;
        let end = if self.end_is_duration { start + end } else { end };
        Ok(Some(Interval { line: row.line, start, end, text: as_name(cell(self.name)) }))
    }
}

impl TimeColumn {
    fn seconds(self, text: &str, times: &Times) -> Result<f64> {
        match (self.unit, text.replace(',', ".").parse::<f64>()) {
            (Unit::Seconds(unit), Ok(number)) if unit != 1.0 => Ok(number * unit),
            (Unit::Unknown(unit), Ok(_)) => {
                Err(Error::invalid(format!("{text:?} is in {unit}; give times in seconds")))
            }
            _ => times.seconds(text),
        }
    }
}

impl Headings {
    fn new(row: &Row) -> Self {
        let words = |cell: &String| {
            let cell = cell.replace("Ms", " ms").replace("Milli", " milli");
            let words = cell.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
            words.map(str::to_lowercase).collect()
        };
        Self(row.cells.iter().map(words).collect())
    }

    /// The column whose heading starts with one of these words, or else has one in it.
    fn find(&self, known: &[&str]) -> Option<usize> {
        for word in known {
            if let Some(index) = self.0.iter().position(|heading| heading.first().is_some_and(|first| first == word)) {
                return Some(index);
            }
        }
        // `in` and `to` are too common within a heading to mean anything.
        for word in known.iter().filter(|word| word.len() > 2) {
            if let Some(index) = self.0.iter().position(|heading| heading.iter().any(|found| found == word)) {
                return Some(index);
            }
        }
        None
    }

    fn find_times(&self, known: &[&str]) -> Option<TimeColumn> {
        let index = self.find(known)?;
        // Of several, as in `ss.msec`, the first is that of the whole number.
        let units: Vec<Unit> = self.0[index].iter().filter_map(|word| Unit::named(word)).collect();
        let unit = match units[..] {
            // A time in the form `mm:ss` has its colon, unless it is under a minute.
            [Unit::Seconds(60.0), Unit::Seconds(1.0), ..] => Unit::Seconds(1.0),
            [first, ..] => first,
            [] => Unit::Seconds(1.0),
        };
        Some(TimeColumn { index, unit })
    }
}

impl Unit {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => Self::Seconds(1e-6),
            "ms" | "msec" | "msecs" | "millis" | "millisec" | "millisecond" | "milliseconds" => Self::Seconds(1e-3),
            "cs" | "centiseconds" => Self::Seconds(1e-2),
            "s" | "ss" | "sec" | "secs" | "second" | "seconds" => Self::Seconds(1.0),
            "mm" | "min" | "mins" | "minute" | "minutes" => Self::Seconds(60.0),
            "hr" | "hrs" | "hour" | "hours" => Self::Seconds(3600.0),
            "sample" | "samples" => Self::Unknown("samples"),
            "frame" | "frames" => Self::Unknown("frames"),
            _ => return None,
        })
    }
}
