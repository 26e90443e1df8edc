//! Reading a table from text: one pass to measure it, and one to fill it.

use std::path::Path;

use ndarray::Array2;

use super::layout::Layout;
use super::records::{Records, Row};
use super::{Names, Reading, Table, cell};
use crate::input::read_text;
use crate::{Error, Result};

const MOST_BYTES: u64 = 4 << 30;

/// A fault, in words for the user.
type Checked<T> = std::result::Result<T, String>;

pub(super) fn read(path: &Path, reading: &Reading) -> Result<Table> {
    let size = path.metadata().map_err(Error::io(path))?.len();
    crate::memory::room_for(2.0 * size as f64, || "reading it".into())
        .map_err(|cause| Error::unsupported(path, cause))?;
    let text = read_text(path, MOST_BYTES)?;
    let (records, fault) = (Records::new(&text), |cause: String| Error::malformed(path, cause));
    let layout = Layout::new(&records.sample(), reading).ok_or_else(|| fault(NO_TABLE.into()))?;
    let survey = Survey::new(records, &layout).map_err(fault)?;
    super::check_size(path, survey.rows as u64, survey.end as u64)?;
    let decimal_comma =
        reading.decimal_comma.map_or_else(|| survey.decimal_comma(records.separator), Ok).map_err(fault)?;
    fill(records, layout, &survey, decimal_comma).map_err(fault)
}

const NO_TABLE: &str = "found no table of numbers";

/// What the first pass learns.
#[derive(Default)]
struct Survey {
    rows: usize,
    /// One past the last column that holds anything.
    end: usize,
    /// Cells that are numbers only with a decimal point, and only with a decimal comma.
    votes: [usize; 2],
    /// The first cell with a comma that could be either.
    ambiguous: Option<String>,
    /// The first line between rows of numbers that holds only separators.
    skipped: Option<usize>,
}

impl Survey {
    fn new(records: Records<'_>, layout: &Layout) -> Checked<Self> {
        let end = layout.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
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
            (survey.rows, survey.end, survey.skipped) = (survey.rows + 1, survey.end.max(last + 1), blank);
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
        if self.votes[0] + self.votes[1] < 100 && text.contains([',', '.']) {
            match [false, true].map(|comma| cell::value(text, comma).is_some()) {
                [true, false] => self.votes[0] += 1,
                [false, true] => self.votes[1] += 1,
                [true, true] if text.contains(',') && self.ambiguous.is_none() => {
                    self.ambiguous = Some(place(row, column))
                }
                _ => {}
            }
        }
    }

    fn decimal_comma(&self, separator: u8) -> Checked<bool> {
        match (self.votes, &self.ambiguous) {
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            ([0, 0], Some(_)) if separator == b';' => Ok(true),
            ([0, 0], Some(cell)) => {
                Err(format!("{cell} may hold decimals or thousands; pass --decimal comma or --decimal point"))
            }
            ([points, commas], _) => Ok(commas > points),
        }
    }
}

fn is_comment(row: &Row, layout: &Layout) -> bool {
    row.get(0).starts_with('#') && !cell::is_missing(row.get(0)) && (row.len() != layout.width || row.get(0) == "#")
}

fn fill(records: Records<'_>, layout: Layout, survey: &Survey, decimal_comma: bool) -> Checked<Table> {
    let columns: Vec<usize> = layout.columns(survey.end).collect();
    let (mut values, mut names) = (Vec::with_capacity(survey.rows * columns.len()), Names::default());
    records.try_for_each(|row| {
        if row.line < layout.first_line || row.is_blank() || is_comment(row, &layout) {
            return Ok(());
        }
        if let Some(&column) = layout.skipped.iter().find(|&&column| cell::is_number(row.get(column))) {
            return Err(format!("{} is a number, in a column that starts with none", place(row, column)));
        }
        names.rows.extend(layout.names.map(|column| cell::name(row.get(column))));
        for &column in &columns {
            match cell::value(row.get(column), decimal_comma) {
                Some(value) if !value.is_infinite() => values.push(value),
                Some(_) => return Err(format!("{} is infinite", place(row, column))),
                None if cell::is_number(row.get(column)) => {
                    return Err(format!("{} has another decimal mark than the rest", place(row, column)));
                }
                None if row.line == layout.first_line && layout.header.is_empty() => {
                    return Err(format!(
                        "{} is not a number; pass --header yes if this line names the columns",
                        place(row, column)
                    ));
                }
                None => return Err(format!("{} is not a number", place(row, column))),
            }
        }
        Ok(())
    })?;
    names.corner = layout.names.and_then(|column| layout.header.get(column).cloned()).unwrap_or_default();
    names.columns = columns.iter().filter_map(|&column| layout.header.get(column).cloned()).collect();
    let mut notices = layout.notices;
    notices.extend(
        survey.skipped.map(|line| format!("empty rows, as on line {line}, were skipped; write NaN to keep one")),
    );
    let totals = |names: &[String]| {
        names.last().filter(|name| ["total", "totals", "sum", "grand total"].contains(&&*name.to_lowercase())).cloned()
    };
    notices.extend(
        [totals(&names.rows), totals(&names.columns)]
            .into_iter()
            .flatten()
            .map(|name| format!("{name:?} was read as data; remove it if it sums the others")),
    );
    let values = Array2::from_shape_vec((survey.rows, columns.len()), values).map_err(|error| error.to_string())?;
    Ok(Table { values, names, notices })
}

/// Where a cell is, and the start of its text.
fn place(row: &Row, column: usize) -> String {
    format!("line {}, column {}: {:?}", row.line, column + 1, row.get(column).chars().take(40).collect::<String>())
}
