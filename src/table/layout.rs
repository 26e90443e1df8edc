//! Where a text table's numbers start: after any title, header and column of names.

use super::Reading;
use super::cell::{any_value, is_number, is_word};
use super::records::Row;

/// Headings under which a column of numbers labels its rows.
const LABELS: [&str; 16] = [
    "id",
    "index",
    "name",
    "row",
    "sample",
    "feature",
    "gene",
    "time",
    "year",
    "date",
    "wavelength",
    "wavenumber",
    "frequency",
    "ppm",
    "m/z",
    "unnamed: 0",
];

/// The parts of a text table.
pub(super) struct Layout {
    /// The first line of numbers.
    pub first_line: usize,
    /// The cells in a row, empty ones at the end included.
    pub width: usize,
    /// The column of the row names.
    pub names: Option<usize>,
    /// The first column of numbers.
    pub first_column: usize,
    /// A heading for each column, or nothing.
    pub header: Vec<String>,
    pub notices: Vec<String>,
}

impl Layout {
    /// Works the layout out from the first rows that are not blank. `None` if they hold no table.
    pub fn new(sample: &[Row], reading: &Reading) -> Option<Self> {
        let mut notices = Vec::new();
        let with_numbers = || sample.iter().rev().filter(|row| row.cells().any(is_number));
        let width = with_numbers()
            .map(Row::len)
            .max_by_key(|&width| with_numbers().filter(|row| row.len() == width).count())?;
        let titles = sample.windows(2).take_while(|pair| is_title(&pair[0], &pair[1], width)).count();
        let (top, below) = sample[titles..].split_first()?;
        if titles > 0 {
            notices.push(format!("the table starts on line {}; what is above it was skipped", top.line));
        }
        let margin =
            (0..width).take_while(|&column| sample[titles..].iter().all(|row| row.get(column).is_empty())).count();
        // Columns that are empty from top to bottom are a margin, unless there are no names to tell them from gaps.
        let margin = if top.cells().any(is_word) { margin } else { 0 };
        let first_column: Vec<&str> = below.iter().map(|row| row.get(margin)).collect();
        let top_cells: Vec<&str> = top.cells().skip(margin + 1).collect();
        let (corner, worded_names) = (top.get(margin), mostly_words(&first_column));

        // R's write.table leaves out the corner.
        let no_corner = top.len() + 1 == width && top.cells().any(is_word);
        let worded_header = mostly_words(&top_cells) || (width == margin + 1 && is_word(corner));
        let second_row: Vec<&str> = below.first().map_or(Vec::new(), |row| row.cells().skip(margin + 1).collect());
        let header = reading.header.unwrap_or_else(|| {
            if worded_header || (corner.is_empty() && worded_names) {
                return true;
            }
            let ruler = Ruler::of(&top_cells);
            let numbered = match corner {
                "" => ruler >= Ruler::Ordered && Ruler::of(&first_column) >= Ruler::Ordered,
                _ if is_word(corner) && !worded_names => ruler >= Ruler::Ordered,
                _ if is_label(corner) && !top_cells.is_empty() => true,
                _ => ruler == Ruler::Even && Ruler::of(&second_row) == Ruler::None && (worded_names || counts_up(top)),
            };
            if numbered {
                notices.push(format!("line {} was read as column names; pass --header no if it is data", top.line));
            } else if ruler > Ruler::of(&second_row) && top_cells.len() >= 5 {
                notices.push(format!("line {} was read as data; pass --header yes if it names the columns", top.line));
            }
            numbered
        });

        let named = reading.row_names.unwrap_or_else(|| {
            if width == margin + 1 {
                return false;
            }
            if worded_names || (header && (no_corner || corner.is_empty())) || (below.is_empty() && is_word(corner)) {
                return true;
            }
            let second_column: Vec<&str> = below.iter().map(|row| row.get(margin + 1)).collect();
            let (ruler, beside) = (Ruler::of(&first_column), Ruler::of(&second_column));
            let numbered = header
                && (is_label(corner)
                    || (is_word(corner) && (!worded_header || (ruler == Ruler::Even && beside == Ruler::None))));
            if numbered {
                notices.push(format!("column {corner:?} was read as row names; pass --row-names no if it is data"));
            } else if ruler > beside && below.len() >= 5 {
                notices.push("the first column was read as data; pass --row-names yes if it names the rows".into());
            }
            numbered
        });

        let headings = no_corner.then_some("").into_iter().chain(top.cells());
        Some(Self {
            first_line: top.line + usize::from(header),
            width,
            names: named.then_some(margin),
            first_column: margin + usize::from(named),
            header: if header { headings.map(super::cell::name).collect() } else { Vec::new() },
            notices,
        })
    }
}

/// Whether `row` is a title or a comment, in a table `width` cells wide.
fn is_title(row: &Row, next: &Row, width: usize) -> bool {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    let Some(first) = row.cells().find(|cell| !cell.is_empty()).filter(|first| is_word(first)) else { return false };
    let over_header = !next.cells().any(is_number);
    let short = row.len() + 1 < width || filled(row) < filled(next).min(3);
    let misfit = row.len() != width && row.len() + 1 != width;
    (first.starts_with('#') && (misfit || over_header || first == "#"))
        || (filled(row) == 1 && width > 1 && (row.len() == 1 || !row.get(0).is_empty()))
        || (over_header && (short || misfit || width == 1))
}

fn mostly_words(cells: &[&str]) -> bool {
    let words = cells.iter().filter(|cell| is_word(cell)).count();
    words > cells.iter().filter(|cell| is_number(cell)).count()
}

fn is_label(heading: &str) -> bool {
    let heading = heading.to_lowercase();
    let bare = heading.split(['(', '[']).next().unwrap_or_default().trim();
    LABELS.contains(&bare) || bare.ends_with("_id") || bare.ends_with(" id")
}

/// Whether the row is 0, 1, 2…, as pandas heads columns that have no names.
fn counts_up(row: &Row) -> bool {
    row.cells().enumerate().all(|(index, cell)| cell == index.to_string())
}

/// How much some cells look like the marks on an axis.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ruler {
    None,
    /// Numbers that only rise or only fall.
    Ordered,
    /// At least four of them, in equal steps.
    Even,
}

impl Ruler {
    fn of(cells: &[&str]) -> Self {
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let values: Vec<f64> = cells[..filled].iter().map(|cell| any_value(cell).unwrap_or(f64::NAN)).collect();
        let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        if steps.is_empty() || !steps.iter().all(|step| step / steps[0] > 0.0) {
            Self::None
        } else if steps.len() >= 3 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.02) {
            Self::Even
        } else {
            Self::Ordered
        }
    }
}
