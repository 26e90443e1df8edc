//! Which column of a table holds what.

use separate_base::{Result, ensure};

use super::rows::Row;
use crate::labels::label::Label;
use crate::labels::times::{Times, is_time};

/// Words that head a column, the likeliest first.
const STARTS: &[&str] = &["start", "starttime", "begin", "onset", "from", "in", "tmin"];
const ENDS: &[&str] = &["end", "endtime", "stop", "offset", "finish", "to", "out", "tmax"];
const DURATIONS: &[&str] = &["duration", "length", "dur"];
const NAMES: &[&str] =
    &["speaker", "speakername", "speakerid", "who", "person", "source", "name", "label", "voice", "annotation", "text"];

pub(super) struct Columns {
    start: TimeColumn,
    /// The end, or else the duration.
    end: TimeColumn,
    end_is_duration: bool,
    name: usize,
    /// The cells that a row may have.
    count: usize,
}

#[derive(Clone, Copy)]
struct TimeColumn {
    index: usize,
    /// The seconds in its unit, if its heading gives another than seconds.
    unit: Option<f64>,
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
        let name = if count == 3 { 3 - start.index - end.index } else { headings.find(NAMES)? };
        Some(Self { start, end, end_is_duration, name, count })
    }

    /// Start, end and name, or name, start and end, going by the first label.
    pub(super) fn by_position(row: &Row) -> Result<Self> {
        let count = row.cells.len();
        ensure!(count <= 3, "cannot tell which of its {count} columns is which; add a header with start, end and name");
        let (start, name) = if is_time(&row.cells[0]) { (0, 2) } else { (1, 0) };
        let column = |index| TimeColumn { index, unit: None };
        Ok(Self { start: column(start), end: column(start + 1), end_is_duration: false, name, count: 3 })
    }

    /// `None` for a row that marks a point.
    pub(super) fn read(&self, row: &Row, times: &Times) -> Result<Option<Label>> {
        ensure!(row.cells.len() <= self.count, "{} columns where {} are expected", row.cells.len(), self.count);
        let cell = |index: usize| row.cells.get(index).map_or("", String::as_str);
        // Reaper lists markers, which it numbers M1, M2 and so on, among its regions. They have no end.
        let is_marker = cell(0).strip_prefix(['M', 'm']).is_some_and(|number| number.parse::<u32>().is_ok());
        if is_marker && self.name != 0 && cell(self.end.index).is_empty() {
            return Ok(None);
        }
        let start = self.start.seconds(cell(self.start.index), times)?;
        let end = self.end.seconds(cell(self.end.index), times)?;
        Label::new(start, if self.end_is_duration { start + end } else { end }, cell(self.name))
    }
}

impl TimeColumn {
    fn seconds(self, text: &str, times: &Times) -> Result<f64> {
        match (self.unit, text.replace(',', ".").parse::<f64>()) {
            (Some(unit), Ok(number)) => Ok(number * unit),
            _ => times.seconds(text),
        }
    }
}

impl Headings {
    fn new(row: &Row) -> Self {
        let words = |cell: &String| {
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
        let unit = self.0[index].iter().find_map(|word| match word.as_str() {
            "ms" | "msec" | "millis" | "milliseconds" => Some(1e-3),
            "min" | "mins" | "minutes" => Some(60.0),
            _ => None,
        });
        Some(TimeColumn { index, unit })
    }
}
