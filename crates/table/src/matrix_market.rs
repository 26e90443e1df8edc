//! Matrix Market files (Boisvert, Pozo and Remington 1996), and the names that 10x Genomics puts beside them.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use separate_base::{Error, Result, memory};

use super::array::Array;
use super::{Entry, Notice, Sparse, Table, Values, gzip};

/// No sound line is near this long.
const LONGEST_LINE: u64 = 1 << 20;

/// The matrix in a folder that Cell Ranger wrote.
pub(super) fn in_folder(folder: &Path) -> Option<PathBuf> {
    existing(folder, "matrix.mtx")
}

pub(super) fn read(path: &Path) -> Result<Table> {
    let mut lines = Lines { path, reader: gzip::open(path)?, text: String::new(), number: 0 };
    lines.advance()?;
    let banner = lines.text.trim_start_matches('\u{feff}').to_lowercase();
    let ["%%matrixmarket", "matrix", layout, field, symmetry] = banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err(lines.fault("it does not start with a Matrix Market banner"));
    };
    // What an entry is multiplied by, to give the one across the diagonal.
    let mirror = match (layout, field, symmetry) {
        (_, "complex", _) => return Err(Error::unsupported(path, "the matrix is complex")),
        ("coordinate" | "array", _, "general") => None,
        ("coordinate" | "array", _, "symmetric") => Some(1.0),
        ("coordinate" | "array", _, "skew-symmetric") => Some(-1.0),
        _ => return Err(lines.fault("the banner names an unknown kind of matrix")),
    };
    let sizes: Option<Vec<u64>> = lines.next()?.split_whitespace().map(|size| size.parse().ok()).collect();
    let mut table = match (layout, sizes.as_deref()) {
        (_, Some([rows, columns, ..])) if mirror.is_some() && rows != columns => {
            return Err(lines.fault("a symmetric matrix must be square"));
        }
        ("coordinate", Some(&[rows, columns, count])) => {
            let shape = [rows as usize, columns as usize];
            let entries = lines.entries(shape, count, field == "pattern", mirror)?;
            Table::unnamed(Values::Sparse(Sparse::new(shape, entries).map_err(|error| error.in_file(path))?))
        }
        ("array", Some(&[rows, columns])) => lines.array([rows, columns], mirror)?.into_table(path)?,
        _ => return Err(lines.fault("expected the size of the matrix")),
    };
    if lines.advance_to_data()? {
        return Err(lines.fault("there are more entries than the file declares"));
    }
    add_names(path, &mut table)?;
    Ok(table)
}

struct Lines<'a> {
    path: &'a Path,
    reader: Box<dyn BufRead>,
    text: String,
    number: usize,
}

impl Lines<'_> {
    fn fault(&self, cause: &str) -> Error {
        Error::malformed(self.path, format!("line {}: {cause}", self.number))
    }

    /// Reads a line, and says whether there was one.
    fn advance(&mut self) -> Result<bool> {
        self.text.clear();
        self.number += 1;
        let read = std::io::Read::take(&mut self.reader, LONGEST_LINE).read_line(&mut self.text);
        Ok(read.map_err(|error| self.fault(&error.to_string()))? > 0)
    }

    /// The same, past comments and empty lines.
    fn advance_to_data(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.text.starts_with('%') && !self.text.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn next(&mut self) -> Result<&str> {
        if self.advance_to_data()? { Ok(&self.text) } else { Err(self.fault("the file ends before its entries do")) }
    }

    fn entries(&mut self, shape: [usize; 2], count: u64, pattern: bool, mirror: Option<f64>) -> Result<Vec<Entry>> {
        memory::room_for(32.0 * count as f64, || format!("a matrix of {count} stored entries"))
            .map_err(|error| error.in_file(self.path))?;
        let parse = |line: &str| {
            let mut words = line.split_ascii_whitespace();
            let mut index =
                |size: usize| words.next()?.parse::<u32>().ok()?.checked_sub(1).filter(|&at| (at as usize) < size);
            let (row, column) = (index(shape[0])?, index(shape[1])?);
            let value = if pattern { 1.0 } else { words.next()?.parse().ok()? };
            words.next().is_none().then_some(Entry { row, column, value })
        };
        let mut entries = Vec::with_capacity(count.min(1 << 24) as usize);
        for _ in 0..count {
            let Some(entry) = parse(self.next()?) else {
                return Err(self.fault(&format!(
                    "expected a row from 1 to {}, a column from 1 to {}, and a value",
                    shape[0], shape[1]
                )));
            };
            entries.push(entry);
            if let Some(sign) = mirror.filter(|_| entry.row != entry.column) {
                entries.push(Entry { row: entry.column, column: entry.row, value: sign * entry.value });
            }
        }
        Ok(entries)
    }

    /// Every value, column by column. Of a symmetric matrix the file holds only the lower triangle.
    fn array(&mut self, shape: [u64; 2], mirror: Option<f64>) -> Result<Array> {
        let mut values = vec![0.0; Array::check_size(self.path, &shape)?];
        let rows = shape[0] as usize;
        for at in 0..values.len() {
            let (row, column) = (at % rows, at / rows);
            values[at] = match mirror {
                Some(sign) if row < column || (row == column && sign < 0.0) => sign * values[row * rows + column],
                _ => self.next()?.trim().parse().map_err(|_| self.fault("expected a number"))?,
            };
        }
        Ok(Array { shape: shape.map(|size| size as usize).to_vec(), values, column_major: true })
    }
}

/// The file of this name in the folder, compressed or not.
fn existing(folder: &Path, name: &str) -> Option<PathBuf> {
    [folder.join(name), folder.join(format!("{name}.gz"))].into_iter().find(|path| path.is_file())
}

/// Beside `PREFIXmatrix.mtx` lie `PREFIXbarcodes.tsv`, and `PREFIXfeatures.tsv` or the older `PREFIXgenes.tsv`.
fn add_names(path: &Path, table: &mut Table) -> Result<()> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else {
        return Ok(());
    };
    let Some((prefix, _)) = name.rsplit_once("matrix.mtx") else { return Ok(()) };
    let beside = |name: &str| existing(folder, &format!("{prefix}{name}.tsv"));
    let [rows, columns] = table.values.shape();
    if let Some(file) = beside("features").or_else(|| beside("genes")) {
        table.names.rows = names(&file, rows, "rows")?;
        table.notices.push(Notice::RowNamesFrom(file.display().to_string()));
    }
    if let Some(file) = beside("barcodes") {
        table.names.columns = names(&file, columns, "columns")?;
        table.notices.push(Notice::ColumnNamesFrom(file.display().to_string()));
    }
    Ok(())
}

/// A name from each line: the symbol in its second cell if it has one, with the id in its first after a symbol that repeats.
fn names(path: &Path, count: usize, side: &str) -> Result<Vec<String>> {
    let text = gzip::read_text(path)?;
    let lines: Vec<Vec<&str>> =
        text.lines().filter(|line| !line.trim().is_empty()).map(|line| line.split('\t').collect()).collect();
    if lines.len() != count {
        return Err(Error::malformed(path, format!("it has {} names, but the matrix has {count} {side}", lines.len())));
    }
    let mut names: Vec<String> = lines.iter().map(|cells| cells[1.min(cells.len() - 1)].to_owned()).collect();
    let mut seen = HashSet::new();
    for (name, cells) in names.iter_mut().zip(&lines) {
        if !seen.insert(name.clone()) && cells.len() > 1 {
            *name = format!("{name} {}", cells[0]);
        }
    }
    Ok(names)
}
