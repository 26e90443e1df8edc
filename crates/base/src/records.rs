//! Text as rows of cells, for tables of numbers and of labels alike.

use csv::StringRecord;

/// In order of preference. A comma comes late because it may be a decimal mark.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// The rows that decide the separator and the layout.
pub const SAMPLE: usize = 60;

/// The cells of a row, and the line on which it starts.
#[derive(Clone, Default)]
pub struct Row {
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
pub struct Records<'a> {
    pub text: &'a str,
    pub separator: u8,
    /// Whether a separator inside quotes is text.
    pub quoting: bool,
}

impl<'a> Records<'a> {
    /// The way of cutting `text` that has the best `score`. Of those above the share `enough` of that score, the one
    /// with the likelier separator is taken. `quotings` lists whether quotes are heeded, in the order to try.
    pub fn sniff(text: &'a str, quotings: &[bool], enough: f64, score: impl Fn(Self) -> usize) -> Self {
        let mut scored = Vec::new();
        for separator in SEPARATORS {
            let ways = quotings.iter().map(|&quoting| Self { text, separator, quoting });
            scored.extend(ways.map(|records| (score(records), records)));
        }
        let best = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
        scored.iter().find(|(score, _)| *score == best || *score as f64 > enough * best as f64).unwrap_or(&scored[0]).1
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
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator)
            .quoting(self.quoting)
            .from_reader(bytes);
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

/// Whether a spreadsheet would run this text as a formula.
fn is_formula(text: &str) -> bool {
    text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse().is_ok_and(f64::is_finite)
}

/// A name as a cell that stays text in a spreadsheet: after an apostrophe, if it would be run.
pub fn as_cell(name: &str) -> String {
    if is_formula(name) { format!("'{name}") } else { name.to_owned() }
}

/// A cell as a name, without that apostrophe.
pub fn as_name(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell).to_owned()
}

/// One line of a CSV file.
pub fn csv_line(cells: &[&str]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = writer.write_record(cells.iter().map(|cell| as_cell(cell)));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
