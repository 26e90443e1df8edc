//! Plain transcripts that give only the start of each turn. A turn lasts until the next one starts.
//!
//! The name comes first in `Anna Lee  0:12` and `Anna (00:12): Hello`, and the time in `[00:12] Anna: Hello`.

use separate_base::Result;

use super::label::{Label, on_line};
use super::speakers::{self, Cue};
use super::times::{Times, is_time, leading_clock};

/// The pace of speech by which the length of the last turn is guessed.
const SECONDS_A_WORD: f64 = 0.4;

pub(super) struct Transcript {
    pub labels: Vec<Label>,
    /// Whether the last label's end is a guess.
    pub open_ended: bool,
}

/// A line that opens a turn, and the lines under it.
struct Paragraph<'a> {
    line: usize,
    heading: Heading<'a>,
    text: Vec<&'a str>,
}

#[derive(Clone, Copy)]
struct Heading<'a> {
    shape: Shape,
    time: &'a str,
    name: &'a str,
    rest: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A name, then a time that is in brackets or follows a wide space.
    NameApart,
    /// A name, one space and a time. A sentence can look like this too.
    NameClose,
    TimeFirst,
}

/// A table's rows can look like headings, but have a second time in them, or no text.
pub(super) fn recognises(text: &str) -> bool {
    let is_turn = |paragraph: &&Paragraph<'_>| {
        let mut cells = paragraph.heading.rest.split([' ', '\t', ',', ';', '|']).filter(|cell| !cell.is_empty());
        let has_end = cells.next().is_some_and(is_time) || cells.any(|cell| leading_clock(cell).is_some());
        !paragraph.text.is_empty() && !has_end
    };
    let paragraphs = split(text);
    let turns = paragraphs.iter().filter(is_turn).count();
    turns >= 2 && 2 * turns > paragraphs.len()
}

pub(super) fn parse(text: &str, times: &Times) -> Result<Transcript> {
    let paragraphs = split(text);
    let mut cues: Vec<Cue> = Vec::new();
    for paragraph in &paragraphs {
        let start = times.seconds(paragraph.heading.time).map_err(on_line(paragraph.line))?;
        if let Some(before) = cues.last_mut() {
            before.end = start;
        }
        let words: usize = paragraph.text.iter().map(|line| line.split_whitespace().count()).sum();
        let end = start + (words as f64 * SECONDS_A_WORD).max(1.0);
        let lines = paragraph.text.iter().map(|line| (*line).to_owned()).collect();
        cues.push(Cue { place: format!("line {}", paragraph.line), start, end, lines });
    }

    let mut labels = Vec::new();
    if paragraphs.iter().all(|paragraph| paragraph.heading.shape == Shape::TimeFirst) {
        labels = speakers::labels(&cues)?;
    } else {
        for (cue, paragraph) in cues.iter().zip(&paragraphs) {
            labels.extend(Label::new(cue.start, cue.end, paragraph.heading.name).map_err(on_line(paragraph.line))?);
        }
    }
    let open_ended = labels.last().zip(cues.last()).is_some_and(|(label, cue)| label.span.start == cue.start);
    Ok(Transcript { labels, open_ended })
}

/// The paragraphs under the headings of the commonest shape.
fn split(text: &str) -> Vec<Paragraph<'_>> {
    let lines: Vec<(&str, Option<Heading<'_>>)> =
        text.lines().map(str::trim).map(|line| (line, heading(line))).collect();
    let shapes: Vec<Shape> = lines.iter().filter_map(|(_, heading)| Some(heading.as_ref()?.shape)).collect();
    let count = |shape: Shape| shapes.iter().filter(|other| **other == shape).count();
    let time_is_first = count(Shape::TimeFirst) > count(Shape::NameApart).max(count(Shape::NameClose));
    let mostly_apart = count(Shape::NameApart) >= count(Shape::NameClose);
    let names_apart: std::collections::HashSet<&str> = lines
        .iter()
        .filter_map(|(_, heading)| Some(heading.filter(|heading| heading.shape == Shape::NameApart)?.name))
        .collect();
    let opens_turn = |heading: &Heading<'_>| match heading.shape {
        Shape::TimeFirst => time_is_first,
        Shape::NameApart => !time_is_first,
        Shape::NameClose => !time_is_first && (!mostly_apart || names_apart.contains(heading.name)),
    };

    let mut paragraphs: Vec<Paragraph<'_>> = Vec::new();
    for (number, (line, heading)) in (1..).zip(&lines) {
        let mut text = *line;
        if let Some(heading) = heading.filter(opens_turn) {
            paragraphs.push(Paragraph { line: number, heading, text: Vec::new() });
            text = heading.rest;
        }
        if let Some(paragraph) = paragraphs.last_mut().filter(|_| !text.is_empty()) {
            paragraph.text.push(text);
        }
    }
    paragraphs
}

fn heading(line: &str) -> Option<Heading<'_>> {
    let (start, length) = first_clock(line)?;
    let (before, time, after) = (&line[..start], &line[start..start + length], &line[start + length..]);
    let rest = after.trim_start_matches([']', ')', '*', ':', '-', '–', '—', '|', ',', ';', ' ', '\t']);
    let mut name = before.trim_end_matches(['[', '(', '*', ':', '-', '–', '—', '|', ' ', '\t']).trim_start_matches('*');
    if name.is_empty() {
        return Some(Heading { shape: Shape::TimeFirst, time, name, rest });
    }
    if let Some(inside) = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        name = inside;
    }
    let in_brackets = before.ends_with(['[', '(']) && after.starts_with([']', ')']);
    if !speakers::could_be_name(name) || !(rest.is_empty() || in_brackets) {
        return None;
    }
    let stands_apart = before.ends_with("  ") || before.ends_with('\t');
    // Transcribers also put times within the text: `and then [00:01:30] we left`.
    let is_plainly_a_name = speakers::is_capitalised(name) || !name.contains(' ');
    let is_marked_off = rest.is_empty() || before.contains(':') || after[1..].starts_with(':');
    let shape = if stands_apart || (in_brackets && is_plainly_a_name && is_marked_off) {
        Shape::NameApart
    } else {
        is_plainly_a_name.then_some(Shape::NameClose)?
    };
    Some(Heading { shape, time, name, rest })
}

/// Where the line's first time with a colon starts, and its length.
fn first_clock(line: &str) -> Option<(usize, usize)> {
    let mut may_start = true;
    for (index, letter) in line.char_indices() {
        if may_start && let Some(length) = leading_clock(&line[index..]) {
            return Some((index, length));
        }
        may_start = letter.is_whitespace() || letter == '[' || letter == '(';
    }
    None
}
