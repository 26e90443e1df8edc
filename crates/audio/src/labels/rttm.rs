//! NIST's RTTM: `SPEAKER recording channel start duration <NA> <NA> name <NA> <NA>`.

use std::collections::BTreeMap;
use std::path::Path;

use separate_base::{Clock, Error, Result, Span, ensure, name_key};

use super::label::{Label, on_line};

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

pub(super) fn parse(text: &str, recording: &Path) -> Result<Vec<Label>> {
    let mut recordings: BTreeMap<String, Vec<Label>> = BTreeMap::new();
    for (line, text) in (1..).zip(text.lines()) {
        let Some(fields) = fields(text) else { continue };
        let (recording, label) = read_turn(&fields).map_err(on_line(line))?;
        recordings.entry(name_key(&recording)).or_default().extend(label);
    }
    let count = recordings.len();
    if count <= 1 {
        return Ok(recordings.into_values().flatten().collect());
    }
    let wanted = identifier(recording);
    let labels = recordings.remove(&name_key(&wanted));
    labels.ok_or_else(|| Error::invalid(format!("it labels {count} recordings, and none is named {wanted:?}")))
}

/// The recording's name, and the turn.
fn read_turn(fields: &[&str]) -> Result<(String, Option<Label>)> {
    ensure!(fields.len() >= 8, "a SPEAKER line needs eight fields or more, and this has {}", fields.len());
    // Tools write a recording's or a speaker's name with its spaces, so the fields are found from the first <NA>.
    let is_empty = |field: &&str| field.eq_ignore_ascii_case("<NA>");
    let after_times = fields.iter().position(is_empty).filter(|at| (5..fields.len() - 2).contains(at)).unwrap_or(5);
    let Clock(start) = fields[after_times - 2].parse()?;
    let Clock(duration) = fields[after_times - 1].parse()?;
    let rest = &fields[after_times + 2..];
    let mut name = rest[..rest.len().saturating_sub(2).max(1)].to_vec();
    name.retain(|word| !is_empty(word));
    Ok((fields[1..after_times - 3].join(" "), Label::new(start, start + duration, &name.join(" "))?))
}

pub(super) fn line(recording: &Path, span: Span, name: &str) -> String {
    let (recording, name) = (identifier(recording), name.replace(char::is_whitespace, "_"));
    format!("SPEAKER {recording} 1 {:.3} {:.3} <NA> <NA> {name} <NA> <NA>\n", span.start, span.end - span.start)
}

fn identifier(recording: &Path) -> String {
    recording.file_stem().map_or("audio".into(), |stem| stem.to_string_lossy().replace(char::is_whitespace, "_"))
}
