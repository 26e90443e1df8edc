//! Plain transcripts that give only the start of each turn. A turn lasts until the next time.
//!
//! The name comes first in `Anna Lee  0:12` and `Anna (00:12): Hello`, and the time in `[00:12] Anna: Hello`.

use separate_base::Result;

use super::Labels;
use super::label::on_line;
use super::line::{Line, could_be_name};
use super::names::is_capitalised;
use super::speakers::{self, Cue};
use super::times::{Times, is_time, leading_clock};

/// The pace of speech by which the length of the last turn is guessed.
const SECONDS_A_WORD: f64 = 0.4;
/// After the last heading, a time in the text that needs a longer pause than this before it is a time of day.
const LONGEST_PAUSE: f64 = 60.0;

/// A time, and the text from there to the next.
struct Paragraph<'a> {
    line: usize,
    heading: Heading<'a>,
    /// Whether it has the shape of the file's headings. Other times count only if they are in order.
    is_usual: bool,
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
    /// Words that may be a name, and a time that ends the line or is marked off.
    WordsFirst,
    TimeFirst,
    /// A time in brackets, in the middle of a line.
    Inside,
}

/// A table's rows can look like headings, but have a second time in them, or no text.
pub(super) fn recognises(text: &str) -> bool {
    let paragraphs = split(text);
    let is_turn = |index: &usize| {
        let Paragraph { heading, text, .. } = &paragraphs[*index];
        let mut cells = heading.rest.split([' ', '\t', ',', ';', '|']).filter(|cell| !cell.is_empty());
        let has_end = cells.next().is_some_and(is_time) || cells.any(|cell| leading_clock(cell).is_some());
        // `We meet at 10:30` may be the text, and no heading.
        let may_be_text = paragraphs[*index..].iter().take(2).any(|near| near.heading.shape == Shape::WordsFirst);
        (!text.is_empty() || may_be_text) && !has_end
    };
    let turns = (0..paragraphs.len()).filter(is_turn).count();
    turns >= 2 && 2 * turns > paragraphs.len()
}

pub(super) fn parse(text: &str, times: &Times) -> Result<Labels> {
    let paragraphs = split(text);
    // For each paragraph, the time of the next usual one.
    let mut limits = vec![f64::INFINITY; paragraphs.len() + 1];
    for (index, paragraph) in paragraphs.iter().enumerate().rev() {
        limits[index] = match paragraph.is_usual {
            true => times.seconds(paragraph.heading.time).map_err(on_line(paragraph.line))?,
            false => limits[index + 1],
        };
    }
    let mut cues: Vec<Cue> = Vec::new();
    for (Paragraph { line, heading, is_usual, text }, limit) in paragraphs.iter().zip(limits) {
        let mut lines: Vec<Line> = text.iter().map(|line| Line::new(line)).collect();
        let is_certain = heading.shape == Shape::NameApart || (heading.shape == Shape::NameClose && *is_usual);
        if !is_certain && !heading.name.is_empty() {
            lines.insert(0, Line::new(&format!("{}:", heading.name)));
        }
        // So far, the end of the cue before is a guess from its words.
        let (earliest, guess) = cues.last().map_or((0.0, 0.0), |cue| (cue.start, cue.end - cue.start));
        let limit = if limit.is_finite() { limit } else { earliest + 3.0 * guess + LONGEST_PAUSE };
        let start = times.seconds(heading.time).ok().filter(|start| *is_usual || (earliest..=limit).contains(start));
        let Some(start) = start else {
            cues.last_mut().into_iter().for_each(|cue| cue.lines.append(&mut lines));
            continue;
        };
        if let Some(before) = cues.last_mut() {
            before.end = start;
        }
        let words: usize = text.iter().map(|line| line.split_whitespace().count()).sum();
        let end = start + (words as f64 * SECONDS_A_WORD).max(1.0);
        let speaker = is_certain.then(|| Line::new(heading.name).text);
        cues.push(Cue { place: format!("line {line}"), start, end, speaker, within_turn: !is_usual, lines });
    }
    let labels = speakers::labels(&cues)?;
    let open_ended = labels.labels.last().zip(cues.last()).is_some_and(|(label, cue)| label.span.end == cue.end);
    Ok(Labels { open_ended, ..labels })
}

fn split(text: &str) -> Vec<Paragraph<'_>> {
    let lines: Vec<(&str, Option<Heading<'_>>)> =
        text.lines().map(str::trim).map(|line| (line, heading(line))).collect();
    let count = |shape: Shape| lines.iter().filter(|line| line.1.is_some_and(|heading| heading.shape == shape)).count();
    let usual = [Shape::TimeFirst, Shape::NameClose, Shape::NameApart].into_iter().max_by_key(|shape| count(*shape));

    let mut paragraphs: Vec<Paragraph<'_>> = Vec::new();
    for (line, (mut rest, heading)) in (1..).zip(lines.iter().copied()) {
        if let Some(heading) = heading {
            // `Anna:` on the line above a time belongs to it.
            let is_name = |line: &mut &str| line.trim_end_matches('*').strip_suffix(':').is_some_and(could_be_name);
            let above = paragraphs.last_mut().filter(|_| heading.shape == Shape::TimeFirst);
            let mut first = lines[..line - 1].iter().rev().map(|line| line.0).filter(|line| !line.is_empty());
            let name = match above {
                Some(above) => above.text.pop_if(is_name),
                None if heading.shape == Shape::TimeFirst => first.next().take_if(is_name),
                None => None,
            };
            let is_usual = Some(heading.shape) == usual || heading.shape == Shape::NameApart;
            paragraphs.push(Paragraph { line, heading, is_usual, text: Vec::from_iter(name) });
            rest = heading.rest;
        }
        loop {
            let inside = time_inside(rest);
            let before = inside.map_or(rest, |(before, _)| before).trim();
            paragraphs.last_mut().into_iter().for_each(|last| last.text.extend((!before.is_empty()).then_some(before)));
            let Some((_, heading)) = inside else { break };
            paragraphs.push(Paragraph { line, heading, is_usual: false, text: Vec::new() });
            rest = heading.rest;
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
    let is_marked_off = rest.is_empty() || (in_brackets && (before.contains(':') || after[1..].starts_with(':')));
    if !could_be_name(name) || name.contains(':') || !(rest.is_empty() || in_brackets) {
        return None;
    }
    let stands_apart = before.ends_with("  ") || before.ends_with('\t');
    let is_plainly_a_name = is_capitalised(name) || !name.contains(' ');
    let shape = match (is_plainly_a_name, is_marked_off) {
        _ if stands_apart => Shape::NameApart,
        (true, true) if in_brackets => Shape::NameApart,
        (true, _) => Shape::NameClose,
        (false, true) => Shape::WordsFirst,
        (false, false) => return None,
    };
    Some(Heading { shape, time, name, rest })
}

/// The text before the first time in square brackets, and that time.
fn time_inside(text: &str) -> Option<(&str, Heading<'_>)> {
    text.match_indices('[').find_map(|(at, _)| {
        let (time, after) = text[at + 1..].split_at(leading_clock(&text[at + 1..])?);
        Some((&text[..at], Heading { shape: Shape::Inside, time, name: "", rest: after.strip_prefix(']')? }))
    })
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
