//! Headers of several rows, such as a row of groups over a row of replicates.

use separate_base::records::{Row, as_name};

use super::cell::{is_number, is_word};
use super::heading::{bare, is_label};
use super::variables::distinct;

/// Rows of this name hold no measurements.
const LEVELS: [&str; 6] = ["replicate", "replicates", "rep", "batch", "id", "sample id"];
/// Nor do these, under headings that repeat.
const CONDITIONS: [&str; 11] =
    ["concentration", "condition", "day", "dose", "group", "hour", "repeat", "run", "temperature", "trial", "week"];
const MOST_LEVELS: usize = 4;

/// A header that goes on below its first row.
pub(super) struct Levels {
    /// The rows below the first that belong to it.
    pub rows: usize,
    /// For each column, its headings side by side.
    pub headings: Vec<String>,
}

impl Levels {
    /// `None` if the header is the `first` row at most. `margin` is the column that would hold the names of rows.
    pub(super) fn find(first: &Row, below: &[Row], margin: usize) -> Option<Self> {
        let last = below.last()?;
        let has_numbers = |column: &usize| below.iter().any(|row| is_number(row.get(*column)));
        let has_names = [first.get(margin), last.get(margin)].into_iter().any(|cell| !is_number(cell))
            && !is_number(below[0].get(margin));
        let columns: Vec<usize> = (margin + usize::from(has_names)..last.len()).filter(has_numbers).collect();
        let mut headings = spread(first, &columns);
        let repeats = |headings: &[String]| distinct(headings) < headings.len();

        // pandas ends the header with a row that holds only the heading of the names.
        let is_closing = |row: &Row| {
            let name = row.get(margin);
            let is_heading = is_label(name) || (repeats(&headings) && is_word(name) && !is_label(first.get(margin)));
            is_heading && columns.iter().all(|column| row.get(*column).is_empty())
        };
        let closing = below[..below.len() - 1].iter().take(MOST_LEVELS).position(is_closing);
        let mut rows = 0;
        for row in below[..below.len() - 1].iter().take(closing.unwrap_or(MOST_LEVELS)) {
            let (name, cells) = (bare(row.get(margin)), spread(row, &columns));
            let joined: Vec<String> =
                headings.iter().zip(&cells).map(|(above, cell)| format!("{above} {cell}").trim().to_owned()).collect();
            let is_worded = headings.iter().any(|heading| is_word(heading));
            let is_unnamed = name.is_empty() && has_names && (is_worded || is_word(last.get(margin)));
            let is_named_as_level = is_label(&name) || LEVELS.contains(&&*name) || CONDITIONS.contains(&&*name);
            let has_words = cells.iter().all(|cell| is_word(cell));
            let is_level = match distinct(&joined) > distinct(&headings) {
                _ if closing.is_some() => true,
                true => {
                    is_unnamed || is_named_as_level || (is_worded && (has_words || counts_within(&headings, &cells)))
                }
                false => is_worded && LEVELS.contains(&&*name),
            };
            if !is_level {
                break;
            }
            (rows, headings) = (rows + 1, joined);
        }
        let rows = closing.map_or(rows, |closing| closing + 1);
        let mut all: Vec<String> = (0..last.len()).map(|column| as_name(first.get(column))).collect();
        for (column, heading) in all.iter_mut().enumerate().take(*columns.first()?) {
            let lowest = below[..rows].iter().rev().map(|row| row.get(column)).find(|cell| !cell.is_empty());
            *heading = lowest.filter(|_| closing.is_some() || heading.is_empty()).map_or(heading.clone(), as_name);
        }
        columns.into_iter().zip(headings).for_each(|(column, heading)| all[column] = heading);
        (rows > 0).then_some(Self { rows, headings: all })
    }
}

/// The cells in some columns. An empty one has the text before it, as a merged cell does.
fn spread(row: &Row, columns: &[usize]) -> Vec<String> {
    let mut text = "";
    let mut cells = Vec::new();
    for cell in columns.iter().map(|column| row.get(*column)) {
        text = if cell.is_empty() { text } else { cell };
        cells.push(as_name(text));
    }
    cells
}

/// Whether the cells count 1, 2, 3 under each run of one heading.
fn counts_within(headings: &[String], cells: &[String]) -> bool {
    let counts = headings.chunk_by(|a, b| a == b).flat_map(|run| 1..=run.len());
    cells.len() >= 4 && counts.zip(cells).all(|(count, cell)| count.to_string() == *cell)
}
