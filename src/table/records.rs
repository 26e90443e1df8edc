//! Cutting text into rows of cells.

use std::collections::BTreeMap;

use csv::StringRecord;

use super::cell;

/// In order of preference. A comma comes late because it may be a decimal mark.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// The rows that decide the separator and the layout.
pub(super) const SAMPLE: usize = 60;

/// The cells of a row, and the line on which it starts.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub line: usize,
    cells: StringRecord,
}

impl Row {
    /// The cell without the spaces around it. Empty beyond the end.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|column| self.get(column))
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }
}

/// Text with a known separator.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    text: &'a str,
    pub separator: u8,
}

impl<'a> Records<'a> {
    /// Takes the separator that cuts the most rows into the same number of cells, some of them numbers.
    pub fn new(text: &'a str) -> Self {
        let score = |records: &Self| {
            let mut rows_by_width = BTreeMap::<usize, usize>::new();
            for row in records.sample().iter().filter(|row| row.len() > 1 && row.cells().any(cell::is_number)) {
                *rows_by_width.entry(row.len()).or_default() += 1;
            }
            rows_by_width.into_values().max().unwrap_or(0)
        };
        let scored = SEPARATORS.map(|separator| Self { text, separator }).map(|records| (score(&records), records));
        let best = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
        // Nearly the best is enough, or a ragged row would hand the file to its decimal commas.
        let first = scored.iter().find(|(score, _)| 2 * score > best);
        first.map_or(Self { text, separator: b'\t' }, |(_, records)| *records)
    }

    #[cfg(feature = "formats")]
    pub fn with_separator(text: &'a str, separator: u8) -> Self {
        Self { text, separator }
    }

    /// The first rows that are not blank.
    pub fn sample(self) -> Vec<Row> {
        let mut rows = Vec::new();
        let _: Result<(), ()> = self.try_for_each(|row| {
            rows.extend((!row.is_blank()).then(|| row.clone()));
            if rows.len() < SAMPLE { Ok(()) } else { Err(()) }
        });
        rows
    }

    pub fn try_for_each<E>(self, mut visit: impl FnMut(&Row) -> Result<(), E>) -> Result<(), E> {
        let bytes = self.text.as_bytes();
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(self.separator).from_reader(bytes);
        let (mut row, mut counted) = (Row { line: 1, ..Row::default() }, 0);
        // With valid text in memory and rows of any length, reading cannot fail.
        while reader.read_record(&mut row.cells).unwrap_or(false) {
            // The reader's own line number leaves out the empty lines before a row.
            let start = row.cells.position().map_or(counted, |position| position.byte() as usize);
            let start = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let ends_line =
                |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            (row.line, counted) = (row.line + (counted..start).filter(ends_line).count(), start);
            if self.separator == b' ' {
                row.cells = row.cells.iter().filter(|cell| !cell.is_empty()).collect();
            }
            visit(&row)?;
        }
        Ok(())
    }
}
