//! NIST's RTTM: `SPEAKER recording channel start duration <NA> <NA> name <NA> <NA>`.

use std::collections::BTreeMap;
use std::path::Path;

use super::{label, name_key, on_line};
use crate::error::ensure;
use crate::time::{Clock, Span};
use crate::{Error, Result};

/// The fields of a line about a speaker's turn. Other lines are comments, or records of other types.
fn fields(line: &str) -> Option<Vec<&str>> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    fields.first()?.eq_ignore_ascii_case("SPEAKER").then_some(fields)
}

/// A table's header or rows can start with "speaker" too, but lack the channel before two times.
pub(super) fn recognises(text: &str) -> bool {
    let numbers = |three: &[&str]| three.iter().all(|field| field.parse::<Clock>().is_ok());
    text.lines().filter_map(fields).any(|fields| fields.len() >= 8 && fields[2..].windows(3).any(numbers))
}

pub(super) fn parse(text: &str, recording: &Path) -> Result<Vec<(Span, String)>> {
    let mut recordings: BTreeMap<String, Vec<(Span, String)>> = BTreeMap::new();
    for (line, fields) in (1..).zip(text.lines()).filter_map(|(line, text)| Some((line, fields(text)?))) {
        ensure!(
            fields.len() >= 8,
            "line {line}: a SPEAKER line needs eight fields or more, and this has {}",
            fields.len()
        );
        // Tools write a recording's or a speaker's name with its spaces, so the fields are found from the first <NA>.
        let empty = |field: &&str| field.eq_ignore_ascii_case("<NA>");
        let after_times = fields.iter().position(empty).filter(|at| (5..fields.len() - 2).contains(at)).unwrap_or(5);
        let time = |at: usize| fields[at].parse::<Clock>().map(|time| time.0).map_err(|error| on_line(line, error));
        let (start, duration) = (time(after_times - 2)?, time(after_times - 1)?);
        let words = &fields[after_times + 2..];
        let name = words[..words.len().saturating_sub(2).max(1)].iter().copied().filter(|word| !empty(word));
        let found = label(line, start, start + duration, &name.collect::<Vec<_>>().join(" "))?;
        recordings.entry(name_key(&fields[1..after_times - 3].join(" "))).or_default().extend(found);
    }
    if recordings.len() <= 1 {
        return Ok(recordings.into_values().flatten().collect());
    }
    let wanted = identifier(recording);
    recordings.remove(&name_key(&wanted)).ok_or_else(|| {
        Error::Invalid(format!("it labels {} recordings, and none is named {wanted:?}", recordings.len()))
    })
}

pub(super) fn line(recording: &Path, span: Span, name: &str) -> String {
    let (recording, name) = (identifier(recording), name.replace(char::is_whitespace, "_"));
    format!("SPEAKER {recording} 1 {:.3} {:.3} <NA> <NA> {name} <NA> <NA>\n", span.start, span.end - span.start)
}

fn identifier(recording: &Path) -> String {
    recording.file_stem().map_or("audio".into(), |stem| stem.to_string_lossy().replace(char::is_whitespace, "_"))
}
