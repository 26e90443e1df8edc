//! Reading a table from text: one pass to measure it, and one to fill it.

use std::collections::HashMap;
use std::path::Path;

use ndarray::Array2;
use separate_base::records::{Records, Row, as_name};
use separate_base::{Error, ErrorKind, Result};

use super::layout::Layout;
use super::variables::distinct;
use super::{Names, Notice, Reading, Table, Values, cell, gzip, totals};

/// A fault, in words for the user.
type Checked<T> = std::result::Result<T, String>;

pub(super) fn read(path: &Path, reading: &Reading) -> Result<Table> {
    // Nearly the best is enough, or a ragged row would hand the file to its decimal commas.
    parse(path, Records::sniff(&gzip::read_text(path)?, &[true], 0.5, rows_alike), reading)
}

/// How many rows have the same number of cells, some of them numbers.
fn rows_alike(records: Records<'_>) -> usize {
    let mut rows_by_width = std::collections::BTreeMap::<usize, usize>::new();
    for row in records.sample().iter().filter(|row| row.len() > 1 && row.cells().any(cell::is_number)) {
        *rows_by_width.entry(row.len()).or_default() += 1;
    }
    rows_by_width.into_values().max().unwrap_or(0)
}

/// `path` is only for messages.
pub(super) fn parse(path: &Path, records: Records<'_>, reading: &Reading) -> Result<Table> {
    let fault = |cause: String| Error::malformed(path, cause);
    let mut layout = Layout::new(&records.sample(), reading).ok_or_else(|| fault(NO_TABLE.into()))?;
    if layout.is_header_in_doubt {
        let cause = format!("line {} is unlike the rest, and may hold the ids of the columns", layout.first_line);
        return Err(Error::new(ErrorKind::PossibleHeader, cause).in_file(path));
    }
    let survey = Survey::new(records, &layout).map_err(fault)?;
    super::check_size(path, survey.rows as u64, survey.end as u64)?;
    let decimal_comma = match reading.decimal_comma {
        Some(told) => told,
        None => survey.decimal_comma(path, records.separator)?,
    };
    if reading.decimal_comma.is_none() && !decimal_comma && survey.points == 0 && survey.whole {
        layout.notices.extend(survey.ambiguous_point.clone().map(Notice::PossibleThousands));
    }
    fill(path, records, layout, &survey, decimal_comma)
}

const NO_TABLE: &str = "found no table of numbers";

/// What the first pass learns.
#[derive(Default)]
struct Survey {
    rows: usize,
    /// One past the last column that holds anything.
    end: usize,
    /// Cells that are numbers only with a decimal point.
    points: usize,
    /// Cells that are numbers only with a decimal comma.
    commas: usize,
    /// The first cell with a comma that could be either.
    ambiguous: Option<String>,
    /// The first cell with a point that could be either.
    ambiguous_point: Option<String>,
    /// Whether any number has neither mark.
    whole: bool,
    /// For each column, whether it has a number from 1 to 999 with neither mark, and whether one that could be either.
    kinds: HashMap<usize, [bool; 2]>,
    /// The cells that could be either.
    ambiguous_cells: usize,
    /// The first line between rows of numbers that holds only separators.
    skipped: Option<usize>,
}

impl Survey {
    fn new(records: Records<'_>, layout: &Layout) -> Checked<Self> {
        let end = layout.headed_width();
        let (mut survey, mut blank) = (Self { end, ..Self::default() }, None);
        records.try_for_each(|row| {
            if row.line < layout.first_line || is_comment(row, layout) {
                return Ok(());
            }
            let Some(last) = row.cells().rposition(|cell| !cell.is_empty()) else {
                blank = blank.or((row.len() > 1 && survey.rows > 0).then_some(row.line));
                return Ok(());
            };
            let expected = if layout.header.is_empty() { layout.width } else { end };
            // A row may end in empty cells that others lack, but a short one has lost a value at no known place.
            if row.len() < expected.min(layout.width) || last >= expected.max(layout.width) {
                let (line, found, width) = (row.line, row.len(), layout.width);
                return Err(format!(
                    "line {line}, column {}: the row has {found} cells where others have {width}",
                    found.min(width) + 1
                ));
            }
            survey.rows += 1;
            survey.end = survey.end.max(last + 1);
            survey.skipped = blank;
            layout.columns(last + 1).for_each(|column| survey.vote(row, column));
            Ok(())
        })?;
        if survey.rows == 0 || layout.columns(survey.end).next().is_none() {
            return Err(NO_TABLE.into());
        }
        if !layout.header.is_empty() && (layout.header.len() < survey.end || survey.end > layout.width) {
            let (headings, cells) = (layout.header.len(), layout.width);
            return Err(format!(
                "line {}: the header has {headings} cells where the rows have {cells}",
                layout.first_line - 1
            ));
        }
        Ok(survey)
    }

    fn vote(&mut self, row: &Row, column: usize) {
        let text = row.get(column);
        // A hundred votes settle it, and spare large files a second parse of every cell.
        if self.points + self.commas >= 100 {
            return;
        }
        if !text.contains([',', '.']) {
            self.whole = self.whole || cell::is_number(text);
            if text.len() <= 3 && text.parse::<u16>().is_ok_and(|number| number > 0) {
                self.kinds.entry(column).or_default()[0] = true;
            }
            return;
        }
        match (cell::value(text, false), cell::value(text, true)) {
            (Some(_), None) => self.points += 1,
            (None, Some(_)) => self.commas += 1,
            (Some(value), Some(_)) if !value.is_nan() => {
                let first = if text.contains(',') { &mut self.ambiguous } else { &mut self.ambiguous_point };
                first.get_or_insert_with(|| place(row, column));
                self.kinds.entry(column).or_default()[1] = true;
                self.ambiguous_cells += 1;
            }
            _ => {}
        }
    }

    fn decimal_comma(&self, path: &Path, separator: u8) -> Result<bool> {
        if self.points + self.commas > 0 {
            return Ok(self.commas > self.points);
        }
        // 1.813 beside 666 is how spreadsheets write whole numbers. Decimals seldom all have three places or none.
        let is_mixed = self.kinds.values().any(|[whole, either]| *whole && (*either || separator == b';'));
        let cell = match (&self.ambiguous, &self.ambiguous_point) {
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            (Some(_), _) if separator == b';' && !is_mixed => return Ok(true),
            (Some(cell), _) => cell,
            (_, Some(cell)) if is_mixed && (separator != b',' || self.ambiguous_cells > 2) => cell,
            _ => return Ok(false),
        };
        let cause = format!("{cell} may hold decimals or thousands");
        Err(Error::new(ErrorKind::AmbiguousDecimals, cause).in_file(path))
    }
}

fn is_comment(row: &Row, layout: &Layout) -> bool {
    let first = row.get(0);
    // Spectrometers end their data with the last two.
    first == "```"
        || first.starts_with(">>>>")
        || first == "[EndOfFile]"
        || (first.starts_with('#') && !cell::is_missing(first) && (row.len() != layout.width || first == "#"))
}

fn fill(path: &Path, records: Records<'_>, layout: Layout, survey: &Survey, decimal_comma: bool) -> Result<Table> {
    let columns: Vec<usize> = layout.columns(survey.end).collect();
    let mut values = Vec::with_capacity(survey.rows * columns.len());
    let mut names = Names::default();
    // Text right after the row names may be their second half, as in a mutation's type and its context.
    let second_column = layout.names.map(|column| column + 1).filter(|column| layout.skipped.contains(column));
    let mut joined = Vec::new();
    records.try_for_each(|row| {
        if row.line < layout.first_line || row.is_blank() || is_comment(row, &layout) {
            return Ok(());
        }
        let fault = |column: usize, cause: &str| Error::malformed(path, format!("{} {cause}", place(row, column)));
        if let Some(&column) = layout.skipped.iter().find(|&&column| cell::is_number(row.get(column))) {
            return Err(fault(column, "is a number, in a column that starts with none"));
        }
        if let Some(column) = layout.names {
            names.rows.push(as_name(row.get(column)));
            joined.extend(second_column.map(|second| format!("{} {}", as_name(row.get(column)), row.get(second))));
        }
        for &column in &columns {
            match cell::value(row.get(column), decimal_comma) {
                Some(value) if !value.is_infinite() => values.push(value),
                Some(_) => return Err(fault(column, "is infinite")),
                None if cell::is_number(row.get(column)) => {
                    return Err(fault(column, "has another decimal mark than the rest"));
                }
                None if row.line == layout.first_line && layout.header.is_empty() => {
                    let cause = format!("{} is not a number", place(row, column));
                    return Err(Error::new(ErrorKind::PossibleHeader, cause).in_file(path));
                }
                None => return Err(fault(column, "is not a number")),
            }
        }
        Ok(())
    })?;
    if let Some(heading) = layout.names.and_then(|column| layout.header.get(column)) {
        names.corner.clone_from(heading);
    }
    names.columns = columns.iter().filter_map(|&column| layout.header.get(column).cloned()).collect();

    let mut notices = layout.notices;
    if let Some(column) = second_column.filter(|_| distinct(&joined) > distinct(&names.rows)) {
        names.rows = joined;
        notices.retain(|notice| *notice != Notice::TextSkipped(column + 1));
        notices.push(Notice::NamesJoined(column + 1));
    }
    notices.extend(survey.skipped.map(Notice::EmptyRowsSkipped));
    let values = Array2::from_shape_vec((survey.rows, columns.len()), values);
    let values = values.map_err(|error| Error::malformed(path, error))?;
    let values = Values::Dense(totals::remove(values, &mut names, &mut notices));
    Ok(Table { values, names, grid: None, notices })
}

/// Where a cell is, and the start of its text.
fn place(row: &Row, column: usize) -> String {
    format!("line {}, column {}: {:?}", row.line, column + 1, row.get(column).chars().take(40).collect::<String>())
}
