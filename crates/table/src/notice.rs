//! What a reader skipped, or had to guess.

use std::fmt;

/// Something that the user should know about how a file was read. Lines and columns count from 1.
///
/// It displays as a sentence that names no flag or button. A front end adds its own advice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The table starts on this line, under a title.
    TitleSkipped(usize),
    /// This line was skipped as a row of units.
    UnitsSkipped(usize),
    /// The header has several rows, and ends on this line.
    HeaderJoined(usize),
    /// This row or column, such as `row "Total"`, sums or averages the others, and was skipped.
    TotalSkipped(String),
    /// Empty rows, such as this line, were skipped.
    EmptyRowsSkipped(usize),
    /// This column holds text, and was skipped.
    TextSkipped(usize),
    /// This column holds text, and was read as row names.
    TextAsRowNames(usize),
    /// This line holds numbers, and was read as column names. See [`Reading::header`](super::Reading::header).
    NumbersAsHeader(usize),
    /// This line might name the columns, and was read as data.
    PossibleHeader(usize),
    /// The column with this heading holds numbers, and was read as row names. See
    /// [`Reading::row_names`](super::Reading::row_names).
    NumbersAsRowNames(String),
    /// The first column might name the rows, and was read as data.
    PossibleRowNames,
    /// The row or column with this name might sum the others, and was read as data.
    PossibleTotal(String),
    /// The column with this heading holds labels such as ids, and was skipped. To read it as data, say whether the
    /// first column holds names, with [`Reading::row_names`](super::Reading::row_names).
    LabelsSkipped { heading: String, first_holds_names: bool },
    /// This column might hold labels such as ids or wavelengths, and was read as data.
    PossibleLabels(usize),
    /// The points in this cell and others like it might mark thousands, and were read as decimal points. See
    /// [`Reading::decimal_comma`](super::Reading::decimal_comma).
    PossibleThousands(String),
    /// The row names repeat, so those in this column were added to them.
    NamesJoined(usize),
    /// So many files in a folder of spectra are of another kind than most, and were skipped.
    FilesSkipped { first: String, count: usize },
    /// An array of this shape was read as a cube, whose last axis is the spectrum.
    Cube(Vec<usize>),
    /// The file holds several matrices, and none was asked for, so the one called `name` was read.
    VariableChosen { name: String, others: Vec<String> },
    /// The workbook has several sheets, and none was asked for, so the one called `name` was read.
    SheetChosen { name: String, others: Vec<String> },
    /// The row names are those in this variable or file.
    RowNamesFrom(String),
    /// The column names are those in this variable or file.
    ColumnNamesFrom(String),
    /// AnnData's observations, such as cells, were read as columns.
    ObservationsAsColumns,
    /// A table was transposed to match the data.
    Transposed,
    /// This many of a table's rows or columns are not in the data, and were dropped.
    NamesUnused(usize),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TitleSkipped(line) => write!(f, "the table starts on line {line}; what is above it was skipped"),
            Self::UnitsSkipped(line) => write!(f, "line {line} holds no numbers, and was skipped as units"),
            Self::HeaderJoined(line) => write!(f, "the lines up to {line} were read together as column names"),
            Self::TotalSkipped(which) => write!(f, "{which} is a total or a mean of the others, and was skipped"),
            Self::EmptyRowsSkipped(line) => {
                write!(f, "empty rows, as on line {line}, were skipped; write NaN to keep one")
            }
            Self::TextSkipped(column) => write!(f, "column {column} holds text, and was skipped"),
            Self::TextAsRowNames(column) => write!(f, "column {column} holds text, and was read as row names"),
            Self::NumbersAsHeader(line) => write!(f, "line {line} was read as column names"),
            Self::PossibleHeader(line) => write!(f, "line {line} was read as data"),
            Self::NumbersAsRowNames(heading) => write!(f, "column {heading:?} was read as row names"),
            Self::PossibleRowNames => write!(f, "the first column was read as data"),
            Self::PossibleTotal(name) => write!(f, "{name:?} was read as data; remove it if it sums the others"),
            Self::LabelsSkipped { heading, .. } => write!(f, "column {heading:?} holds labels, and was skipped"),
            Self::PossibleLabels(column) => {
                write!(f, "column {column} was read as data; if it holds labels, remove it or head it \"id\"")
            }
            Self::NamesJoined(column) => {
                write!(f, "the row names repeat, so those in column {column} were added to them")
            }
            Self::PossibleThousands(cell) => write!(f, "{cell} was read with a decimal point"),
            Self::FilesSkipped { first, count } => {
                write!(f, "files of another kind were skipped: {count}, such as {first}")
            }
            Self::Cube(shape) => {
                let sizes: Vec<String> = shape.iter().map(usize::to_string).collect();
                write!(f, "the {} array was read as a cube whose last axis is the spectrum", sizes.join(" × "))
            }
            Self::VariableChosen { name, others } => write!(f, "read {name:?}, and not {}", listed(others)),
            Self::SheetChosen { name, others } => write!(f, "read the sheet {name:?}, and not {}", listed(others)),
            Self::RowNamesFrom(source) => write!(f, "the row names are from {source:?}"),
            Self::ColumnNamesFrom(source) => write!(f, "the column names are from {source:?}"),
            Self::ObservationsAsColumns => {
                write!(f, "its variables were read as rows, and its observations as columns")
            }
            Self::Transposed => write!(f, "it was transposed to match the data"),
            Self::NamesUnused(count) => write!(f, "{count} of its names are not in the data, and were left out"),
        }
    }
}

/// The first few names, in quotes.
pub(super) fn listed(names: &[String]) -> String {
    const MOST: usize = 12;
    let quoted: Vec<String> = names.iter().take(MOST).map(|name| format!("{name:?}")).collect();
    let more = if names.len() > MOST { format!(" and {} more", names.len() - MOST) } else { String::new() };
    quoted.join(", ") + &more
}
