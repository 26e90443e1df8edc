//! Labels as a table, from Audacity, a spreadsheet or a text editor.

use super::{label, on_line};
use crate::error::ensure;
use crate::time::{Clock, Span};
use crate::{Error, Result};

/// Words that head a column, the likeliest first.
const STARTS: [&str; 7] = ["start", "starttime", "begin", "onset", "from", "in", "tmin"];
const ENDS: [&str; 8] = ["end", "endtime", "stop", "offset", "finish", "to", "out", "tmax"];
const DURATIONS: [&str; 3] = ["duration", "length", "dur"];
const NAMES: [&str; 11] =
    ["speaker", "speakername", "speakerid", "who", "person", "source", "name", "label", "voice", "annotation", "text"];

struct Row {
    line: u64,
    /// Trimmed, and without empty ones at the end.
    cells: Vec<String>,
}

impl Row {
    fn times(&self) -> usize {
        self.cells.iter().filter(|cell| cell.parse::<Clock>().is_ok()).count()
    }
}

/// A column of times, and the seconds in its unit.
type Times = (usize, f64);

struct Columns {
    start: Times,
    end: Times,
    end_is_duration: bool,
    name: usize,
    /// The cells that a row may have.
    count: usize,
}

pub(super) fn parse(text: &str) -> Result<Vec<(Span, String)>> {
    let plausible = |rows: &Vec<Row>| rows.iter().filter(|row| row.cells.len() >= 3 && row.times() >= 2).count();
    // Of equals, the last is taken.
    let rows =
        [b' ', b',', b'|', b';', b'\t'].map(|separator| split(text, separator)).into_iter().max_by_key(plausible);
    let mut rows = rows.unwrap_or_default();
    tidy(&mut rows);
    let first_label = rows.iter().position(|row| row.times() >= 2 && !is_remark(row)).unwrap_or(rows.len());
    let header = rows.iter().enumerate().find_map(|(index, row)| Some((index, by_header(row)?)));
    let (columns, body) = match (header, rows.get(first_label)) {
        (Some((index, columns)), _) if index <= first_label || rows[index].times() == 0 && index < 10 => {
            (columns, index + 1)
        }
        (_, Some(first)) => {
            // A title or an unknown header may come first, but a label with a slip in it must not pass for one.
            let slip = |row: &Row| row.cells.len() >= 3 && row.times() > 0 && !is_remark(row);
            (by_position(first)?, rows.iter().position(slip).unwrap_or(first_label).min(first_label))
        }
        _ => return Ok(Vec::new()),
    };
    let rows = rows[body..].iter().filter(|row| !is_remark(row) && by_header(row).is_none());
    rows.filter_map(|row| columns.read(row).transpose()).collect()
}

/// A comment, or the frequencies that Audacity writes under a label.
fn is_remark(row: &Row) -> bool {
    let Some(after) = row.cells[0].strip_prefix('#') else {
        return row.cells[0] == "\\" || row.cells[0].starts_with("```");
    };
    // A spreadsheet's `#VALUE!` is no comment, and neither is a speaker called `#1`.
    let starts_a_cell = !after.is_empty() && !after.starts_with(' ');
    !(starts_a_cell && row.times() >= if after.parse::<Clock>().is_ok() { 2 } else { 1 })
}

/// Drops the columns that are empty throughout, and joins a row of units to the header above it.
fn tidy(rows: &mut Vec<Row>) {
    let mut used = vec![false; rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    for row in rows.iter() {
        used.iter_mut().zip(&row.cells).for_each(|(used, cell)| *used |= !cell.is_empty());
    }
    for row in rows.iter_mut() {
        let mut used = used.iter();
        row.cells.retain(|_| used.next() == Some(&true));
    }
    rows.dedup_by(|row, above| {
        let unit = |cell: &String| cell.len() <= 14 && !cell.contains(|letter: char| letter.is_numeric());
        let units = row.cells.iter().all(unit) && !is_remark(row) && by_header(above).is_some();
        above.cells.iter_mut().zip(&row.cells).filter(|_| units).for_each(|(cell, unit)| *cell += &format!(" {unit}"));
        units
    });
}

fn split(text: &str, separator: u8) -> Vec<Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let row = |record: csv::StringRecord| {
        let unquoted =
            |cell: &str| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).to_owned();
        let mut cells: Vec<String> =
            record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(unquoted).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if separator == b' ' && cells.len() > 3 && cells[..2].iter().all(|cell| cell.parse::<Clock>().is_ok()) {
            let name = cells.split_off(2).join(" ");
            cells.push(name);
        }
        // A record's position is that of the empty lines before it.
        let position = record.position()?;
        let blank = text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| **byte == b'\n').count();
        Some(Row { line: position.line() + blank as u64, cells }).filter(|row| !row.cells.is_empty())
    };
    builder.from_reader(text.as_bytes()).into_records().flatten().filter_map(row).collect()
}

fn by_header(row: &Row) -> Option<Columns> {
    let words =
        |cell: &String| -> Vec<String> { cell.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect() };
    let cells: Vec<Vec<String>> = row.cells.iter().map(words).collect();
    let find = |known: &[&str]| {
        let first_word =
            |word: &&str| cells.iter().position(|cell| cell.iter().find(|w| !w.is_empty()).is_some_and(|w| w == word));
        let any_word = |word: &&str| cells.iter().position(|cell| cell.iter().any(|found| found == word));
        known.iter().find_map(first_word).or_else(|| known.iter().filter(|word| word.len() > 2).find_map(any_word))
    };
    let times = |known: &[&str]| {
        let unit = |word: &String| match word.as_str() {
            "ms" | "msec" | "millis" | "milliseconds" => Some(1e-3),
            "min" | "mins" | "minutes" => Some(60.0),
            _ => None,
        };
        find(known).map(|column| (column, cells[column].iter().find_map(unit).unwrap_or(1.0)))
    };
    let (start, end) = (times(&STARTS)?, times(&ENDS));
    let (end_is_duration, end) = (end.is_none(), end.or_else(|| times(&DURATIONS))?);
    let other = (0..cells.len()).find(|column| cells.len() == 3 && ![start.0, end.0].contains(column));
    let name = other.or_else(|| find(&NAMES))?;
    (start.0 != end.0 && row.times() == 0).then_some(Columns { start, end, end_is_duration, name, count: cells.len() })
}

fn by_position(Row { line, cells }: &Row) -> Result<Columns> {
    let count = cells.len();
    ensure!(
        count <= 3,
        "line {line}: cannot tell which of its {count} columns is which; add a header with start, end and name"
    );
    let [start, end, name] = if cells[0].parse::<Clock>().is_err() { [1, 2, 0] } else { [0, 1, 2] };
    Ok(Columns { start: (start, 1.0), end: (end, 1.0), end_is_duration: false, name, count: 3 })
}

impl Columns {
    fn read(&self, Row { line, cells }: &Row) -> Result<Option<(Span, String)>> {
        ensure!(cells.len() <= self.count, "line {line}: {} columns where {} are expected", cells.len(), self.count);
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let time = |(column, unit): Times| -> Result<f64> {
            let (text, wrong) = (cell(column), |error: Error| on_line(*line, error));
            let in_unit = text.replace(',', ".").parse::<f64>().ok().filter(|_| unit != 1.0).map(|value| value * unit);
            in_unit.map_or_else(|| text.parse::<Clock>().map(|time| time.0).map_err(wrong), Ok)
        };
        let (start, end) = (time(self.start)?, time(self.end)?);
        label(*line, start, if self.end_is_duration { start + end } else { end }, cell(self.name))
    }
}
