//! Where a text table's numbers start: after any title and header, and between its columns of text.

use std::collections::HashSet;

use separate_base::quantile;
use separate_base::records::{Row, as_name};

use super::cell::{any_value, is_missing, is_number, is_word};
use super::heading::{bare, is_label, is_location};
use super::levels::Levels;
use super::{Notice, Reading};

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
    /// The other columns that hold ids or the like, which may be numbers.
    labels: Vec<usize>,
    /// A heading for each column, or nothing.
    pub header: Vec<String>,
    /// Whether the first line of numbers may just as well be a header of ids.
    pub is_header_in_doubt: bool,
    pub notices: Vec<Notice>,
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
        let mut notices = Vec::new();
        let width = usual_width(sample)?;
        let titles = sample.windows(2).take_while(|pair| is_title(&pair[0], &pair[1], width)).count();
        let rows = &sample[titles..];
        let (first, below) = rows.split_first()?;
        if titles > 0 {
            notices.push(Notice::TitleSkipped(first.line));
        }
        let mut top = Top { first, below, width, margin: margin(rows, width) };

        // The last line of a header that has several.
        let mut header_end = None;
        let levels = Levels::find(first, below, top.margin).filter(|_| reading.header != Some(false));
        if let Some(Levels { rows, .. }) = levels {
            notices.push(Notice::HeaderJoined(below[rows - 1].line));
            (header_end, top.below) = (Some(below[rows - 1].line), &below[rows..]);
        }
        if let [units, _, ..] = top.below
            && is_units(units, top.margin)
            && top.is_worded()
            && reading.header != Some(false)
        {
            notices.push(Notice::UnitsSkipped(units.line));
            (header_end, top.below) = (Some(units.line), &top.below[1..]);
        }
        let headed = reading.header.unwrap_or_else(|| levels.is_some() || top.has_header(&mut notices));
        let is_header_in_doubt = !headed && reading.header.is_none() && top.may_be_ids();
        let header = match levels {
            Some(levels) => levels.headings,
            None if headed => top.headings(),
            None => Vec::new(),
        };
        let first_line = header_end.map_or(first.line + usize::from(headed), |line| line + 1);

        let body = if headed { top.below } else { rows };
        let mut skipped: Vec<usize> = (top.margin + 1..width).filter(|&column| is_text(body, column)).collect();
        let mut names = None;
        if reading.row_names.unwrap_or_else(|| top.has_names(headed, &mut notices)) {
            names = Some(top.margin);
        } else if reading.row_names.is_none() && !skipped.is_empty() {
            let column = skipped.remove(0);
            notices.push(Notice::TextAsRowNames(column + 1));
            names = Some(column);
        }
        for column in &skipped {
            notices.push(Notice::TextSkipped(column + 1));
        }
        skipped.extend(0..top.margin);
        let mut layout =
            Self { first_line, width, names, skipped, labels: Vec::new(), header, is_header_in_doubt, notices };
        if reading.row_names.is_none() {
            layout.find_labels(top.margin);
            layout.doubt_labels(body, top.margin);
        }
        Some(layout)
    }

    /// Takes the columns at either end of the numbers that are headed as labels out of the data.
    fn find_labels(&mut self, margin: usize) {
        let first_holds_names = self.names == Some(margin);
        let columns: Vec<usize> = self.columns(self.headed_width()).collect();
        // pandas leaves the heading empty over each level of its index.
        let in_index = |column: usize| self.header[..=column].iter().all(String::is_empty) && first_holds_names;
        let leading = columns.iter().take_while(|&&column| self.is_headed_as_label(column) || in_index(column)).count();
        let trailing = columns.iter().rev().take_while(|&&column| self.is_headed_as_label(column)).count();
        if leading + trailing >= columns.len() {
            return;
        }
        for &column in columns[..leading].iter().chain(&columns[columns.len() - trailing..]) {
            let heading = self.header[column].clone();
            // A column of remarks names the rows only for want of anything better.
            if let Some(text) = self.names.filter(|&names| !first_holds_names && !self.is_headed_as_label(names)) {
                self.notices.retain(|notice| *notice != Notice::TextAsRowNames(text + 1));
                self.notices.push(Notice::TextSkipped(text + 1));
                self.skipped.push(text);
                self.names = None;
            }
            if self.names.is_none() {
                self.names = Some(column);
                self.notices.retain(|notice| *notice != Notice::PossibleRowNames);
                self.notices.push(Notice::NumbersAsRowNames(heading));
            } else {
                self.labels.push(column);
                self.notices.push(Notice::LabelsSkipped { heading, first_holds_names });
            }
        }
    }

    /// Gives notice of the columns of data that may be labels all the same: by their heading, or by their look.
    fn doubt_labels(&mut self, body: &[Row], margin: usize) {
        let end = if self.header.is_empty() { self.width } else { self.headed_width() };
        let columns: Vec<usize> = self.columns(end).collect();
        let cells = |column: usize| body.iter().map(|row| row.get(column)).collect::<Vec<_>>();
        let headed: Vec<usize> = columns.iter().copied().filter(|&column| self.is_headed_as_label(column)).collect();
        for (at, &column) in columns.iter().enumerate() {
            let neighbour = match at {
                0 => columns.get(1),
                _ if at + 1 == columns.len() => columns.get(at - 1),
                _ => None,
            };
            let by_look = neighbour.is_some_and(|&neighbour| looks_like_labels(&cells(column), &cells(neighbour)));
            let notice = if column == margin { Notice::PossibleRowNames } else { Notice::PossibleLabels(column + 1) };
            if (by_look || (2 * headed.len() <= columns.len() && headed.binary_search(&column).is_ok()))
                && !self.notices.contains(&notice)
            {
                self.notices.push(notice);
            }
        }
    }

    /// One past the last column with a heading.
    pub fn headed_width(&self) -> usize {
        self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_headed_as_label(&self, column: usize) -> bool {
        let Some(heading) = self.header.get(column) else { return false };
        // "Sample (1)" and "Sample (2)" are data.
        let is_alone = || self.header.iter().filter(|other| bare(other) == bare(heading)).nth(1).is_none();
        (is_label(heading) && is_alone()) || is_location(heading, &self.header)
    }

    /// The columns of numbers before `end`.
    pub fn columns(&self, end: usize) -> impl Iterator<Item = usize> {
        (0..end).filter(|column| {
            self.names != Some(*column) && !self.skipped.contains(column) && !self.labels.contains(column)
        })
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

    /// A heading for each column.
    fn headings(&self) -> Vec<String> {
        let mut headings: Vec<String> = self.first.cells().map(as_name).collect();
        if self.lacks_corner() {
            headings.insert(0, String::new());
        }
        headings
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

    fn has_header(&self, notices: &mut Vec<Notice>) -> bool {
        let corner = self.corner();
        let named = mostly_words(&self.down(0));
        if self.is_worded() || (corner.is_empty() && named) {
            return true;
        }
        let cells = self.across(self.first);
        let spacing = Spacing::of(&cells);
        let under = self.below.first().map_or(Spacing::Irregular, |row| Spacing::of(&self.across(row)));
        let numbered = match corner {
            "" => spacing >= Spacing::Ordered && Spacing::of(&self.down(0)) >= Spacing::Ordered,
            _ if self.first.cells().any(|cell| is_word(cell) && is_label(cell)) => true,
            _ if Self::holds_ids(self.first) && self.below.len() >= 3 && self.share_below(has_fractions) == 1.0 => true,
            _ if is_word(corner) && !named => spacing >= Spacing::Ordered && cells.len() >= 5,
            _ => spacing == Spacing::Even && under == Spacing::Irregular && (named || counts_up(self.first)),
        };
        if numbered {
            notices.push(Notice::NumbersAsHeader(self.first.line));
        } else if spacing > under && cells.len() >= 5 {
            notices.push(Notice::PossibleHeader(self.first.line));
        }
        numbered
    }

    /// Whether a row has a name, and then whole numbers that all differ.
    fn holds_ids(row: &Row) -> bool {
        let (numbers, words): (Vec<&str>, Vec<&str>) = row.cells().partition(|cell| is_number(cell));
        let ids: HashSet<u64> = numbers.iter().filter_map(|cell| cell.parse().ok()).collect();
        ids.len() == numbers.len() && ids.len() >= 3 && words.into_iter().any(is_word)
    }

    /// Whether the first row could be ids, and is unlike the rows below: by its order, its size or its digits.
    fn may_be_ids(&self) -> bool {
        let numbers =
            |row: &Row| -> Vec<f64> { row.cells().filter_map(any_value).filter(|value| !value.is_nan()).collect() };
        let rises = |row: &Row| numbers(row).len() >= 5 && numbers(row).is_sorted();
        let is_narrow = |row: &Row| {
            let digits: HashSet<u32> = numbers(row).iter().map(|number| number.log10() as u32).collect();
            Self::holds_ids(row) && digits.len() == 1 && digits.iter().all(|digits| *digits >= 2)
        };
        let least = numbers(self.first).into_iter().fold(f64::INFINITY, f64::min);
        Self::holds_ids(self.first)
            && self.below.len() >= 3
            && ((rises(self.first) && self.share_below(rises) < 0.2)
                || (is_narrow(self.first) && self.share_below(is_narrow) < 0.05)
                || self.share_below(|row| numbers(row).iter().all(|number| 2.0 * number < least)) == 1.0)
    }

    fn share_below(&self, holds: impl Fn(&Row) -> bool) -> f64 {
        self.below.iter().filter(|row| holds(row)).count() as f64 / self.below.len() as f64
    }

    /// Whether the first column holds names.
    fn has_names(&self, headed: bool, notices: &mut Vec<Notice>) -> bool {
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
        let spacing = Spacing::of(&self.down(0));
        let beside = Spacing::of(&self.down(1));
        let axis = !self.is_worded() || (spacing == Spacing::Even && beside == Spacing::Irregular);
        let numbered = headed && (is_label(corner) || (is_word(corner) && axis));
        if numbered {
            notices.push(Notice::NumbersAsRowNames(corner.to_owned()));
        } else if spacing > beside && self.below.len() >= 5 {
            notices.push(Notice::PossibleRowNames);
        }
        numbered
    }
}

/// The most common number of cells among rows with numbers. Of several, the first.
fn usual_width(rows: &[Row]) -> Option<usize> {
    let widths: Vec<usize> = rows.iter().filter(|row| row.cells().any(is_number)).map(Row::len).collect();
    let count = |width: &usize| widths.iter().filter(|&other| other == width).count();
    widths.iter().copied().rev().max_by_key(count)
}

/// The number of empty columns on the left.
fn margin(rows: &[Row], width: usize) -> usize {
    // Without names, nothing tells an empty column from one of missing values.
    if !rows[0].cells().any(is_word) {
        return 0;
    }
    (0..width).take_while(|&column| rows.iter().all(|row| row.get(column).is_empty())).count()
}

/// Whether a column holds words and no numbers.
fn is_text(body: &[Row], column: usize) -> bool {
    let cells = || body.iter().map(|row| row.get(column));
    body.len() > 1 && cells().any(is_word) && !cells().any(is_number)
}

/// Whether the row under a header is a second header. A row of missing values would have a name, or no words.
fn is_units(row: &Row, margin: usize) -> bool {
    let worded = row.cells().skip(margin + 1).any(is_word);
    !row.cells().any(is_number) && (worded || (is_missing(row.get(margin)) && row.cells().all(|cell| cell.len() <= 1)))
}

/// Whether `row` is a title or a comment, in a table `width` cells wide.
fn is_title(row: &Row, next: &Row, width: usize) -> bool {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    let Some(first) = row.cells().find(|cell| !cell.is_empty()).filter(|first| is_word(first)) else { return false };
    let over_header = !next.cells().any(is_number);
    let short = row.len() + 1 < width || filled(row) < filled(next).min(3);
    let misfit = row.len() != width && row.len() + 1 != width;
    let comment = first.starts_with('#') && (misfit || over_header || first == "#");
    let lone_cell = filled(row) == 1 && width > 1 && (row.len() == 1 || !row.get(0).is_empty());
    comment || lone_cell || (over_header && (short || misfit || width == 1))
}

fn has_fractions(row: &Row) -> bool {
    row.cells().any(|cell| any_value(cell).is_some_and(|value| value.fract().abs() > 0.0))
}

fn mostly_words(cells: &[&str]) -> bool {
    let words = cells.iter().filter(|cell| is_word(cell)).count();
    words > cells.iter().filter(|cell| is_number(cell)).count()
}

/// Whether a column looks like an axis or like ids, beside a neighbour that does not.
fn looks_like_labels(cells: &[&str], neighbour: &[&str]) -> bool {
    let median = |cells: &[&str]| {
        let mut sizes: Vec<f64> = cells.iter().filter_map(|cell| any_value(cell)).map(f64::abs).collect();
        quantile(&mut sizes, 0.5).unwrap_or(0.0)
    };
    let all_ids = |cells: &[&str]| {
        let ids: HashSet<u64> = cells.iter().filter_map(|cell| cell.parse().ok()).collect();
        ids.len() == cells.len()
    };
    let has_fractions = neighbour.iter().any(|cell| any_value(cell).is_some_and(|value| value.fract().abs() > 0.0));
    let ids = all_ids(cells) && (has_fractions || median(cells) > 20.0 * median(neighbour).max(1.0));
    cells.len() >= 5 && (ids || Spacing::of(cells) > Spacing::of(neighbour))
}

/// Whether the row is 0, 1, 2…, as pandas heads columns that have no names.
fn counts_up(row: &Row) -> bool {
    row.cells().enumerate().all(|(index, cell)| cell == index.to_string())
}

/// How much some cells look like the marks on an axis.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spacing {
    Irregular,
    /// Numbers that only rise or only fall.
    Ordered,
    /// At least four of them, in equal steps.
    Even,
}

impl Spacing {
    fn of(cells: &[&str]) -> Self {
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let values: Vec<f64> = cells[..filled].iter().map(|cell| any_value(cell).unwrap_or(f64::NAN)).collect();
        let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        if steps.is_empty() || !steps.iter().all(|step| step / steps[0] > 0.0) {
            Self::Irregular
        } else if steps.len() >= 3 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.02) {
            Self::Even
        } else {
            Self::Ordered
        }
    }
}
