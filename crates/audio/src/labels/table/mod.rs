//! Labels as a table, from a spreadsheet, a DAW or a text editor.

mod columns;
mod rows;

use std::collections::BTreeMap;

use separate_base::{Result, name_key};

use self::columns::Columns;
use self::rows::Row;
use super::label::{Label, on_line};
use super::tiers::{self, Tier};
use super::times::Times;

/// A header is believed this far down, even if a title above it looks like a label.
const TITLE_ROWS: usize = 10;

/// Whether the text is plainly a table: with a real separator, and a header just above its first label.
pub(super) fn has_header(text: &str) -> bool {
    let (rows, separator) = rows::split(text);
    let is_header = |pair: &[Row]| Columns::by_header(&pair[0]).is_some() && pair[1].is_plausible();
    separator != b' ' && rows.windows(2).take(TITLE_ROWS).any(is_header)
}

pub(super) fn parse(text: &str, times: &Times) -> Result<Vec<Label>> {
    let (mut rows, _) = rows::split(text);
    rows::drop_empty_columns(&mut rows);
    let rows = join_units_to_header(rows);
    let Some((columns, body)) = find_body(&rows)? else { return Ok(Vec::new()) };
    let (mut labels, mut tiers) = (Vec::new(), BTreeMap::new());
    // Tables that were joined end to end repeat their header.
    for row in body.iter().filter(|row| !row.is_comment() && Columns::by_header(row).is_none()) {
        let Some(interval) = columns.read(row, times).map_err(on_line(row.line))? else { continue };
        match columns.tier.and_then(|column| row.cells.get(column)) {
            Some(name) => {
                let new = || Tier { name: name.clone(), intervals: Vec::new() };
                tiers.entry(name_key(name)).or_insert_with(new).intervals.push(interval);
            }
            None => labels.extend(Label::new(interval.start, interval.end, &interval.text).map_err(on_line(row.line))?),
        }
    }
    if !tiers.is_empty() {
        labels.extend(tiers::labels(tiers.into_values().collect())?);
    }
    Ok(labels)
}

/// Which column is which, and the rows below any title and header.
fn find_body(rows: &[Row]) -> Result<Option<(Columns, &[Row])>> {
    let first_label = rows.iter().position(|row| row.times() >= 2 && !row.is_comment()).unwrap_or(rows.len());
    for (index, row) in rows.iter().enumerate().take(first_label.max(TITLE_ROWS)) {
        if let Some(columns) = Columns::by_header(row) {
            return Ok(Some((columns, &rows[index + 1..])));
        }
    }
    let Some(first) = rows.get(first_label) else { return Ok(None) };
    let columns = Columns::by_position(first).map_err(on_line(first.line))?;
    // A title or an unknown header may come first, but a label with a slip in it must not pass for one.
    let has_slip = |row: &Row| row.cells.len() >= 3 && row.times() > 0 && !row.is_comment();
    let start = rows[..first_label].iter().position(has_slip).unwrap_or(first_label);
    Ok(Some((columns, &rows[start..])))
}

/// Moves a row of units, such as `ms,ms,-`, into the header above it.
fn join_units_to_header(rows: Vec<Row>) -> Vec<Row> {
    let could_be_unit = |cell: &String| cell.len() <= 14 && !cell.contains(char::is_numeric);
    let mut joined: Vec<Row> = Vec::new();
    for row in rows {
        let is_units = row.cells.iter().all(could_be_unit) && !row.is_comment();
        match joined.last_mut() {
            Some(header) if is_units && Columns::by_header(header).is_some() => {
                for (heading, unit) in header.cells.iter_mut().zip(&row.cells) {
                    *heading = format!("{heading} {unit}");
                }
            }
            _ => joined.push(row),
        }
    }
    joined
}
