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
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TitleSkipped(line) => write!(f, "the table starts on line {line}; what is above it was skipped"),
            Self::UnitsSkipped(line) => write!(f, "line {line} holds no numbers, and was skipped as units"),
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
        }
    }
}
