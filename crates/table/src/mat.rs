//! MATLAB's files of versions 5 to 7, after "MATLAB MAT-File Format" (MathWorks).
//!
//! A file is a header and then tagged elements. A variable is an element that holds more of them: its class, its
//! shape, its name, and then its contents.

use std::io::Read;
use std::path::Path;

use flate2::read::ZlibDecoder;
use separate_base::{Error, Result};

use super::array::{Array, CompressedLines};
use super::gzip;
use super::variables::{Content, Variable};

const HEADER: usize = 128;
/// Structures and cells are opened to this depth.
const DEEPEST: usize = 6;

/// The types of elements.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;

/// The classes of variables.
const CELL: u32 = 1;
const STRUCT: u32 = 2;
const OBJECT: u32 = 3;
const CHAR: u32 = 4;
const SPARSE: u32 = 5;
const LAST_NUMERIC: u32 = 15;
/// A flag beside the class.
const COMPLEX: u32 = 0x800;

/// Whether the file is of version 7.3, which is HDF5 behind the same header.
pub(super) fn is_hdf5(path: &Path) -> Result<bool> {
    let mut header = [0; HEADER];
    Ok(gzip::open(path)?.read_exact(&mut header).is_ok() && matches!(&header[124..], b"\0\x02IM" | b"\x02\0MI"))
}

/// Every array, sparse matrix and list of strings. Those inside others have names such as `data.spectra` and `runs{2}`.
pub(super) fn variables(path: &Path) -> Result<Vec<Variable>> {
    let bytes = gzip::read_bytes(path)?;
    let big_endian = match bytes.get(HEADER - 2..HEADER) {
        Some(b"IM") => false,
        Some(b"MI") => true,
        _ => return Err(Error::malformed(path, "not a MAT file of version 5 or later; save it with `save -v7`")),
    };
    let mut file = Elements { path, bytes: &bytes[HEADER..], big_endian };
    let mut found = Vec::new();
    while !file.bytes.is_empty() {
        let (kind, element) = file.next()?;
        if kind == COMPRESSED {
            let unpacked = gzip::unpack(path, ZlibDecoder::new(element.bytes))?;
            let (_, variable) = Elements { bytes: &unpacked, ..element }.next()?;
            variable.collect(None, 0, &mut found)?;
        } else if kind == MATRIX {
            element.collect(None, 0, &mut found)?;
        }
    }
    Ok(found)
}

/// A run of elements.
#[derive(Clone, Copy)]
struct Elements<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    big_endian: bool,
}

impl Elements<'_> {
    fn damaged(&self) -> Error {
        Error::malformed(self.path, "the MAT file is damaged or cut short")
    }

    /// Takes the first element, and returns its type and contents.
    fn next(&mut self) -> Result<(u32, Self)> {
        let tag = self.bytes.get(..8).ok_or_else(|| self.damaged())?;
        let words = Self { bytes: tag, ..*self }.decode(|bytes| u32::from_le_bytes(bytes).into());
        let (kind, size) = (words[0] as u32, words[1] as usize);
        // Up to four bytes are packed into the tag itself, with their number in the upper half of the type.
        let (contents, end) = match kind >> 16 {
            0 if kind == COMPRESSED => (8..8 + size, 8 + size),
            0 => (8..8 + size, 8 + size.next_multiple_of(8)),
            small => (4..4 + small as usize, 8),
        };
        let bytes = self.bytes.get(contents).ok_or_else(|| self.damaged())?;
        self.bytes = &self.bytes[end.min(self.bytes.len())..];
        Ok((kind & 0xffff, Self { bytes, ..*self }))
    }

    fn decode<const SIZE: usize>(&self, from_little_endian: impl Fn([u8; SIZE]) -> f64) -> Vec<f64> {
        let value = |mut bytes: [u8; SIZE]| {
            if self.big_endian {
                bytes.reverse();
            }
            from_little_endian(bytes)
        };
        self.bytes.as_chunks().0.iter().copied().map(value).collect()
    }

    /// Takes the first element as numbers. MATLAB stores them in the smallest type that holds them, whatever the class.
    fn numbers(&mut self) -> Result<Vec<f64>> {
        let (kind, element) = self.next()?;
        Ok(match kind {
            1 => element.decode(|bytes| i8::from_le_bytes(bytes).into()),
            2 => element.decode(|bytes| u8::from_le_bytes(bytes).into()),
            3 => element.decode(|bytes| i16::from_le_bytes(bytes).into()),
            4 | 17 => element.decode(|bytes| u16::from_le_bytes(bytes).into()),
            5 => element.decode(|bytes| i32::from_le_bytes(bytes).into()),
            6 | 18 => element.decode(|bytes| u32::from_le_bytes(bytes).into()),
            7 => element.decode(|bytes| f32::from_le_bytes(bytes).into()),
            9 => element.decode(f64::from_le_bytes),
            12 => element.decode(|bytes| i64::from_le_bytes(bytes) as f64),
            13 => element.decode(|bytes| u64::from_le_bytes(bytes) as f64),
            UTF8 => String::from_utf8_lossy(element.bytes).chars().map(|letter| u32::from(letter).into()).collect(),
            _ => return Err(self.damaged()),
        })
    }

    /// Adds the variable that these elements make up to `found`, or the variables inside it.
    fn collect(mut self, given_name: Option<String>, depth: usize, found: &mut Vec<Variable>) -> Result<()> {
        if self.bytes.is_empty() || depth > DEEPEST {
            return Ok(());
        }
        let flags = *self.numbers()?.first().ok_or_else(|| self.damaged())? as u32;
        let class = flags & 0xff;
        if class > LAST_NUMERIC {
            return Ok(());
        }
        let shape: Vec<usize> = self.numbers()?.into_iter().map(|size| size as usize).collect();
        let own_name = String::from_utf8_lossy(self.next()?.1.bytes).into_owned();
        let name = given_name.unwrap_or(own_name);
        // MATLAB keeps its own bookkeeping in a variable with no name.
        if name.is_empty() || shape.len() < 2 {
            return Ok(());
        }
        let count = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
        let content = match class {
            CELL => return self.collect_cells(&name, depth, found),
            STRUCT | OBJECT if count == 1 => return self.collect_fields(class, &name, depth, found),
            STRUCT | OBJECT => return Ok(()),
            _ if flags & COMPLEX != 0 => {
                let refusal =
                    Error::unsupported(self.path, format!("{name:?} is complex; save its real part or its size"));
                found.push(Variable { name, size: count, is_text: false, load: Box::new(|| Err(refusal)) });
                return Ok(());
            }
            CHAR => Content::Text(strings(&self.numbers()?, shape[0])),
            SPARSE => {
                let (indices, starts) = (self.numbers()?, self.numbers()?);
                // MATLAB writes a logical matrix with one byte for each entry, under the type of doubles.
                let values = if flags & 0x200 != 0 { vec![1.0; indices.len()] } else { self.numbers()? };
                let lines = CompressedLines { shape: [shape[0], shape[1]], by_rows: false, starts, indices, values };
                Content::Sparse(lines.into_sparse(self.path)?)
            }
            _ => {
                Array::check_size(self.path, &shape.iter().map(|&size| size as u64).collect::<Vec<_>>())?;
                Content::Array(Array { shape, values: self.numbers()?, column_major: true })
            }
        };
        found.push(Variable::loaded(name, content));
        Ok(())
    }

    /// A cell array of strings is one list. Other cells are variables of their own.
    fn collect_cells(mut self, name: &str, depth: usize, found: &mut Vec<Variable>) -> Result<()> {
        let (mut cells, mut count) = (Vec::new(), 0);
        while !self.bytes.is_empty() {
            count += 1;
            self.next()?.1.collect(Some(format!("{name}{{{count}}}")), depth + 1, &mut cells)?;
        }
        if cells.len() != count || cells.iter().any(|cell| !cell.is_text || cell.size > 1) {
            found.append(&mut cells);
            return Ok(());
        }
        let mut list = Vec::new();
        for cell in cells {
            if let Content::Text(string) = (cell.load)()? {
                list.push(string.concat());
            }
        }
        found.push(Variable::loaded(name.to_owned(), Content::Text(list)));
        Ok(())
    }

    fn collect_fields(mut self, class: u32, name: &str, depth: usize, found: &mut Vec<Variable>) -> Result<()> {
        if class == OBJECT {
            let _class_name = self.next()?;
        }
        let width = *self.numbers()?.first().ok_or_else(|| self.damaged())? as usize;
        for field in self.next()?.1.bytes.chunks(width.max(1)) {
            let field = String::from_utf8_lossy(field);
            self.next()?.1.collect(Some(format!("{name}.{}", field.trim_end_matches('\0'))), depth + 1, found)?;
        }
        Ok(())
    }
}

/// The rows of a character matrix, whose codes come column by column, without their padding.
pub(super) fn strings(codes: &[f64], rows: usize) -> Vec<String> {
    let letter = |&code: &f64| char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    let row = |row: usize| {
        codes[row..].iter().step_by(rows).map(letter).collect::<String>().trim_end_matches([' ', '\0']).to_owned()
    };
    (0..rows.min(codes.len())).map(row).collect()
}
