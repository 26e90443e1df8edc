//! Excel's and OpenDocument's workbooks. A sheet is read as the text that it would be exported to.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Range, Reader, SheetType};
use separate_base::records::Records;
use separate_base::{Error, Result};

use super::{Notice, Reading, Table, gzip, text, variables};

pub(super) fn read(path: &Path, reading: &Reading, wanted: Option<&str>) -> Result<Table> {
    let damaged = |error| Error::malformed(path, format!("cannot be read as a workbook ({error})"));
    let bytes = gzip::read_bytes(path)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if wanted.is_some() {
        let parts: Vec<_> = names.iter().map(|name| (name.as_str(), 0)).collect();
        names = vec![names[variables::pick(path, &parts, wanted)?].clone()];
    }
    let mut ranges = Vec::new();
    for name in &names {
        ranges.push(workbook.worksheet_range(name).map_err(damaged)?);
    }
    let numbers =
        |range: &Range<Data>| range.used_cells().filter(|cell| matches!(cell.2, Data::Float(_) | Data::Int(_))).count();
    let parts: Vec<_> = names.iter().zip(&ranges).map(|(name, range)| (name.as_str(), numbers(range))).collect();
    let chosen = variables::pick(path, &parts, None)?;

    // A number has no decimal mark until it is written out. Only a sheet of nothing but text leaves that open.
    let decimal_comma = if parts[chosen].1 > 0 { Some(false) } else { reading.decimal_comma };
    let exported = export(&ranges[chosen]).map_err(|error| Error::malformed(path, error))?;
    let mut table = text::parse(
        path,
        Records { text: &exported, separator: b'\t', quoting: true },
        &Reading { decimal_comma, ..*reading },
    )?;

    let others: Vec<String> =
        (0..names.len()).filter(|&at| at != chosen && !ranges[at].is_empty()).map(|at| names[at].clone()).collect();
    if !others.is_empty() {
        table.notices.insert(0, Notice::SheetChosen { name: names[chosen].clone(), others });
    }
    Ok(table)
}

/// The sheet with tabs between its cells. Each row is on the line that has its number.
fn export(range: &Range<Data>) -> csv::Result<String> {
    let rows_above = range.start().map_or(0, |(row, _)| row as usize);
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(vec![b'\n'; rows_above]);
    for row in range.rows() {
        writer.write_record(row.iter().map(cell_text))?;
    }
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}

fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if !time.is_duration() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            match (hour, minute, second) {
                (0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
                _ => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
            }
        }
        Data::Bool(value) => u8::from(*value).to_string(),
        other => other.to_string().replace(['\r', '\n'], " "),
    }
}
