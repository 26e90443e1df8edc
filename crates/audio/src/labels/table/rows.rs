//! Splitting a table's text into rows of cells.

use std::convert::Infallible;

use separate_base::records::{self, Records};

use crate::labels::times::{is_time, is_timecode};

pub(super) struct Row {
    pub line: usize,
    /// Trimmed, and without empty ones at the end. There is at least one.
    pub cells: Vec<String>,
}

impl Row {
    /// How many of its cells are times.
    pub(super) fn times(&self) -> usize {
        self.cells.iter().filter(|cell| is_time(cell)).count()
    }

    /// Whether it could be a label.
    pub(super) fn is_plausible(&self) -> bool {
        self.cells.len() >= 3 && self.times() >= 2
    }

    /// Also true of a Markdown fence, and of the frequencies that Audacity writes under a label.
    pub(super) fn is_comment(&self) -> bool {
        let first = &self.cells[0];
        let Some(after_hash) = first.strip_prefix('#') else { return first == "\\" || first.starts_with("```") };
        if after_hash.is_empty() || after_hash.starts_with(' ') {
            return true;
        }
        // A spreadsheet's `#VALUE!` is no comment, and neither is a speaker called `#1`: both have times beside them.
        let times_of_a_label = if is_time(after_hash) { 2 } else { 1 };
        self.times() < times_of_a_label
    }
}

/// The rows, split in the way that makes the most of them plausible, and the separator that does it.
pub(super) fn split(text: &str) -> (Vec<Row>, u8) {
    // A quote that is never closed would swallow the rows after it, and then they are better read without quoting.
    let quotings: &[bool] = if text.contains('"') { &[true, false] } else { &[true] };
    // Drop-frame timecode has semicolons in it, so rows that keep it whole count for more.
    let weight = |row: &Row| 1 + usize::from(row.cells.iter().any(|cell| is_timecode(cell)));
    let score = |records| rows(records).iter().filter(|row| row.is_plausible()).map(weight).sum();
    let records = Records::sniff(text, quotings, 1.0, score);
    (rows(records), records.separator)
}

fn rows(records: Records<'_>) -> Vec<Row> {
    let mut rows = Vec::new();
    let Ok(()) = records.try_for_each::<Infallible>(|row| {
        let cells = cells(row, records.separator);
        rows.extend((!cells.is_empty()).then_some(Row { line: row.line, cells }));
        Ok(())
    });
    rows
}

fn cells(row: &records::Row, separator: u8) -> Vec<String> {
    let mut cells = Vec::new();
    for cell in row.cells().filter(|cell| separator != b' ' || !cell.is_empty()) {
        // The reader leaves quotes that follow a space.
        cells.push(cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).to_owned());
    }
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    // After two times, spaces are part of the name.
    if separator == b' ' && cells.len() > 3 && is_time(&cells[0]) && is_time(&cells[1]) {
        let name = cells.split_off(2).join(" ");
        cells.push(name);
    }
    cells
}

pub(super) fn drop_empty_columns(rows: &mut [Row]) {
    let mut used = vec![false; rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    for row in rows.iter() {
        for (used, cell) in used.iter_mut().zip(&row.cells) {
            *used |= !cell.is_empty();
        }
    }
    for row in rows {
        let cells = std::mem::take(&mut row.cells).into_iter().zip(&used);
        row.cells = cells.filter(|(_, used)| **used).map(|(cell, _)| cell).collect();
    }
}
