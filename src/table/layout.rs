//! Where a text table's numbers start: after any title and header, and between its columns of text.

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
    /// The other columns that hold no numbers: a margin, or remarks.
    pub skipped: Vec<usize>,
    /// A heading for each column, or nothing.
    pub header: Vec<String>,
    pub notices: Vec<String>,
}

/// The top of a table, from its first row on.
struct Top<'a> {
    first: &'a Row,
    below: &'a [Row],
    width: usize,
    /// The empty columns on the left.
    margin: usize,
}

impl Layout {
    /// Works the layout out from the first rows that are not blank. `None` if they hold no table.
    pub fn new(sample: &[Row], reading: &Reading) -> Option<Self> {
        let with_numbers = || sample.iter().rev().filter(|row| row.cells().any(is_number));
        let width = with_numbers()
            .map(Row::len)
            .max_by_key(|&width| with_numbers().filter(|row| row.len() == width).count())?;
        let titles = sample.windows(2).take_while(|pair| is_title(&pair[0], &pair[1], width)).count();
        let (rows, mut notices) = (&sample[titles..], Vec::new());
        let (first, below) = rows.split_first()?;
        notices.extend(
            (titles > 0).then(|| format!("the table starts on line {}; what is above it was skipped", first.line)),
        );
        // Without names, nothing tells an empty column from one of missing values.
        let empty = |&column: &usize| first.cells().any(is_word) && rows.iter().all(|row| row.get(column).is_empty());
        let mut top = Top { first, below, width, margin: (0..width).take_while(empty).count() };

        let units = matches!(below, [units, _, ..] if is_units(units, top.margin))
            && top.is_worded()
            && reading.header != Some(false);
        if units {
            notices.push(format!("line {} holds no numbers, and was skipped as units", below[0].line));
            top.below = &below[1..];
        }
        let headed = reading.header.unwrap_or_else(|| top.has_header(&mut notices));
        let headings = top.lacks_corner().then_some("").into_iter().chain(first.cells());
        let header: Vec<String> = headings.filter(|_| headed).map(super::cell::name).collect();

        let body = if headed { top.below } else { rows };
        let holds = |column: usize, kind: fn(&str) -> bool| body.iter().any(|row| kind(row.get(column)));
        let text = (top.margin + 1..width)
            .filter(|&column| body.len() > 1 && holds(column, is_word) && !holds(column, is_number));
        let mut skipped: Vec<usize> = text.collect();
        let names = match reading.row_names.unwrap_or_else(|| top.has_names(headed, &mut notices)) {
            true => Some(top.margin),
            false => (reading.row_names.is_none() && !skipped.is_empty()).then(|| skipped.remove(0)),
        };
        notices.extend(
            names
                .filter(|&column| column > top.margin)
                .map(|column| format!("column {} holds text, and was read as row names", column + 1)),
        );
        notices.extend(skipped.iter().map(|column| format!("column {} holds text, and was skipped", column + 1)));
        skipped.extend(0..top.margin);
        let first_line = if units { below[0].line + 1 } else { first.line + usize::from(headed) };
        Some(Self { first_line, width, names, skipped, header, notices })
    }

    /// The columns of numbers before `end`.
    pub fn columns(&self, end: usize) -> impl Iterator<Item = usize> {
        (0..end).filter(|column| self.names != Some(*column) && !self.skipped.contains(column))
    }
}

impl<'a> Top<'a> {
    fn corner(&self) -> &'a str {
        self.first.get(self.margin)
    }

    /// A row's cells after the first column.
    fn across(&self, row: &'a Row) -> Vec<&'a str> {
        row.cells().skip(self.margin + 1).collect()
    }

    /// A column's cells after the first row.
    fn down(&self, column: usize) -> Vec<&'a str> {
        self.below.iter().map(|row| row.get(self.margin + column)).collect()
    }

    /// R's write.table leaves the corner out.
    fn lacks_corner(&self) -> bool {
        self.first.len() + 1 == self.width && self.first.cells().any(is_word)
    }

    /// Whether the first row has words where the rows below have numbers.
    fn is_worded(&self) -> bool {
        let over_numbers = |column: &usize| self.below.iter().any(|row| is_number(row.get(*column)));
        let cells: Vec<&str> = (0..self.width).filter(over_numbers).map(|column| self.first.get(column)).collect();
        mostly_words(&cells) || !self.first.cells().any(is_number) && self.first.cells().any(is_word)
    }

    fn has_header(&self, notices: &mut Vec<String>) -> bool {
        let (corner, named, line) = (self.corner(), mostly_words(&self.down(0)), self.first.line);
        if self.is_worded() || (corner.is_empty() && named) {
            return true;
        }
        let cells = self.across(self.first);
        let (ruler, under) =
            (Ruler::of(&cells), self.below.first().map_or(Ruler::None, |row| Ruler::of(&self.across(row))));
        let numbered = match corner {
            "" => ruler >= Ruler::Ordered && Ruler::of(&self.down(0)) >= Ruler::Ordered,
            _ if is_label(corner) => true,
            _ if is_word(corner) && !named => ruler >= Ruler::Ordered && cells.len() >= 5,
            _ => ruler == Ruler::Even && under == Ruler::None && (named || counts_up(self.first)),
        };
        if numbered {
            notices.push(format!("line {line} was read as column names; pass --header no if it is data"));
        } else if ruler > under && cells.len() >= 5 {
            notices.push(format!("line {line} was read as data; pass --header yes if it names the columns"));
        }
        numbered
    }

    /// Whether the first column holds names.
    fn has_names(&self, headed: bool, notices: &mut Vec<String>) -> bool {
        let corner = self.corner();
        if self.width == self.margin + 1 {
            return false;
        }
        if mostly_words(&self.down(0))
            || (headed && (self.lacks_corner() || corner.is_empty()))
            || (self.below.is_empty() && is_word(corner))
        {
            return true;
        }
        let (ruler, beside) = (Ruler::of(&self.down(0)), Ruler::of(&self.down(1)));
        let axis = !self.is_worded() || (ruler == Ruler::Even && beside == Ruler::None);
        let numbered = headed && (is_label(corner) || (is_word(corner) && axis));
        if numbered {
            notices.push(format!("column {corner:?} was read as row names; pass --row-names no if it is data"));
        } else if ruler > beside && self.below.len() >= 5 {
            notices.push("the first column was read as data; pass --row-names yes if it names the rows".into());
        }
        numbered
    }
}

/// Whether the row under a header is a second header. A row of missing values would have a name, or no words.
fn is_units(row: &Row, margin: usize) -> bool {
    let worded = row.cells().skip(margin + 1).any(is_word);
    !row.cells().any(is_number) && (worded || (row.get(margin).is_empty() && row.cells().all(|cell| cell.len() <= 1)))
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
