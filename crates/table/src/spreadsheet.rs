//! Excel's and OpenDocument's workbooks. A sheet is read as the text that it would be exported to.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Range, Reader, SheetType};
use separate_base::records::Records;
use separate_base::{Error, Result};

use super::{Notice, Reading, Table, gzip, text, variables};

const DAY_SECONDS: f64 = 86_400.0;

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
    let (mut ranges, mut uncomputed) = (Vec::new(), Vec::new());
    for name in &names {
        let range = workbook.worksheet_range(name).map_err(damaged)?;
        uncomputed.push(without_values(&workbook.worksheet_formula(name).unwrap_or_default(), &range));
        ranges.push(range);
    }
    let numbers =
        |range: &Range<Data>| range.used_cells().filter(|cell| matches!(cell.2, Data::Float(_) | Data::Int(_))).count();
    let parts: Vec<_> = (0..names.len()).map(|at| (&*names[at], numbers(&ranges[at]) + uncomputed[at].len())).collect();
    let chosen = variables::pick(path, &parts, None)?;
    if let Some((row, column)) = uncomputed[chosen].first() {
        let cause = "a formula with no stored value; open the file in a spreadsheet program and save it again";
        return Err(Error::malformed(path, format!("line {}, column {}: {cause}", row + 1, column + 1)));
    }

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

/// The places of the formulas that were never worked out. Libraries store nothing for them, or zero for all.
fn without_values(formulas: &Range<String>, values: &Range<Data>) -> Vec<(u32, u32)> {
    let (top, left) = formulas.start().unwrap_or_default();
    let mut places: Vec<_> =
        formulas.used_cells().map(|(row, column, _)| (top + row as u32, left + column as u32)).collect();
    let value = |place: &(u32, u32)| values.get_value(*place).unwrap_or(&Data::Empty);
    if places.len() < 2 || !places.iter().all(|place| matches!(value(place), Data::Float(0.0) | Data::Int(0))) {
        places.retain(|place| *value(place) == Data::Empty);
    }
    places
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
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => clock(time.as_f64() * DAY_SECONDS),
        Data::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            match time.as_f64().fract() {
                0.0 => format!("{year}-{month:02}-{day:02}"),
                part => format!("{year}-{month:02}-{day:02} {}", clock(part * DAY_SECONDS)),
            }
        }
        // OpenDocument writes `PT10H30M00S`.
        Data::DurationIso(time) => time.trim_start_matches("PT").trim_end_matches('S').replace(['H', 'M'], ":"),
        Data::Bool(value) => u8::from(*value).to_string(),
        other => other.to_string().replace(['\r', '\n'], " "),
    }
}

/// Such as `09:30:00`, or `09:30:00.250`.
fn clock(seconds: f64) -> String {
    let (sign, all) = (if seconds < 0.0 { "-" } else { "" }, (seconds.abs() * 1000.0).round() as u64);
    let text =
        format!("{sign}{:02}:{:02}:{:02}.{:03}", all / 3_600_000, all / 60_000 % 60, all / 1000 % 60, all % 1000);
    text.trim_end_matches(".000").to_owned()
}
