//! Praat's TextGrids, in the long and the short text form.
//!
//! Both forms are the same numbers and quoted texts in the same order. The long one adds words to explain them.

use std::collections::HashSet;
use std::vec;

use separate_base::{Error, Result, ensure, name_key};

use super::label::{Label, on_line};
use super::speakers::could_be_name;

/// Names of a tier whose intervals are labelled with speakers.
const SPEAKER_TIERS: [&str; 8] = ["speaker", "speakers", "spk", "who", "turn", "turns", "diarization", "talker"];
/// Names of tiers that are nobody's.
const OTHER_TIERS: [&str; 12] = [
    "words",
    "word",
    "phones",
    "phone",
    "phonemes",
    "syllables",
    "silences",
    "comment",
    "comments",
    "notes",
    "text",
    "transcript",
];
const SILENCES: [&str; 9] = ["", "sil", "sp", "silent", "silence", "<sil>", "<p:>", "#", "-"];

enum Token {
    Number(f64),
    Text(String),
}

/// Tokens, each with its line.
struct Tokens {
    tokens: vec::IntoIter<(usize, Token)>,
    line: usize,
}

struct Tier {
    name: String,
    /// Those that are not silent.
    intervals: Vec<Interval>,
}

struct Interval {
    line: usize,
    start: f64,
    end: f64,
    text: String,
}

pub(super) fn recognises(text: &str) -> bool {
    text.trim_start().lines().next().is_some_and(|line| line.contains("\"ooTextFile"))
}

/// Either one tier is labelled with names, or each speaker has a tier, labelled with what is said.
pub(super) fn parse(text: &str) -> Result<Vec<Label>> {
    let mut tiers = read_tiers(&mut Tokens::new(text))?;
    tiers.retain(|tier| !tier.intervals.is_empty() && !OTHER_TIERS.contains(&name_key(&tier.name).as_str()));
    ensure!(!tiers.is_empty(), "no tier says who speaks; name a tier after each speaker, or one tier `speaker`");
    let by_name = tiers.iter().find(|tier| SPEAKER_TIERS.contains(&name_key(&tier.name).as_str()));
    let of_names = by_name.or(tiers.first().filter(|tier| tiers.len() == 1 && tier.holds_names()));

    let mut labels = Vec::new();
    for tier in of_names.map_or(&tiers[..], std::slice::from_ref) {
        // The Montreal Forced Aligner writes `Anna - words` and `Anna - phones`.
        let owner = tier.name.strip_suffix(" - words").or(tier.name.strip_suffix(" - phones")).unwrap_or(&tier.name);
        for interval in &tier.intervals {
            let name = if of_names.is_some() { &interval.text } else { owner };
            labels.extend(Label::new(interval.start.max(0.0), interval.end, name).map_err(on_line(interval.line))?);
        }
    }
    labels.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
    Ok(labels)
}

impl Tier {
    /// Names are short, and few unless they recur.
    fn holds_names(&self) -> bool {
        let distinct: HashSet<String> = self.intervals.iter().map(|interval| name_key(&interval.text)).collect();
        self.intervals.iter().all(|interval| could_be_name(&interval.text) && !interval.text.ends_with('.'))
            && distinct.len() <= (self.intervals.len() / 2).max(4)
    }
}

fn read_tiers(tokens: &mut Tokens) -> Result<Vec<Tier>> {
    let (_file_type, class) = (tokens.text()?, tokens.text()?);
    ensure!(class == "TextGrid", "it is a Praat {class:?}, and not a TextGrid");
    let (_start, _end) = (tokens.number()?, tokens.number()?);
    let mut tiers = Vec::new();
    for _ in 0..tokens.number()? as u64 {
        let (class, name) = (tokens.text()?, tokens.text()?);
        let (_start, _end) = (tokens.number()?, tokens.number()?);
        let mut intervals = Vec::new();
        for _ in 0..tokens.number()? as u64 {
            let start = tokens.number()?;
            // The other class of tier holds points.
            let end = if class == "IntervalTier" { tokens.number()? } else { start };
            let text = tokens.text()?;
            if end != start && !SILENCES.contains(&text.trim().to_lowercase().as_str()) {
                intervals.push(Interval { line: tokens.line, start, end, text });
            }
        }
        tiers.push(Tier { name, intervals });
    }
    ensure!(tokens.tokens.len() == 0, "line {}: more follows than the file's own counts say", tokens.line);
    Ok(tiers)
}

impl Tokens {
    fn new(text: &str) -> Self {
        let mut tokens = Vec::new();
        let mut line = 1;
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' => {
                    let length = quoted_length(rest);
                    let inside = &rest[1..length];
                    tokens.push((line, Token::Text(inside.strip_suffix('"').unwrap_or(inside).replace("\"\"", "\""))));
                    length
                }
                '!' => rest.find('\n').unwrap_or(rest.len()),
                '[' => rest.find([']', '\n']).unwrap_or(rest.len()),
                _ if first.is_whitespace() || first == '=' => first.len_utf8(),
                _ => {
                    let length = rest
                        .find(|letter: char| letter.is_whitespace() || "=[\"".contains(letter))
                        .unwrap_or(rest.len());
                    tokens.extend(rest[..length].parse().ok().map(|number| (line, Token::Number(number))));
                    length
                }
            };
            line += rest[..length].matches('\n').count();
            rest = &rest[length..];
        }
        Self { tokens: tokens.into_iter(), line: 1 }
    }

    fn next(&mut self) -> Result<Token> {
        let (line, token) = self.tokens.next().ok_or_else(|| Error::invalid("the TextGrid is cut off"))?;
        self.line = line;
        Ok(token)
    }

    fn number(&mut self) -> Result<f64> {
        match self.next()? {
            Token::Number(number) => Ok(number),
            Token::Text(text) => {
                Err(Error::invalid(format!("line {}: {text:?} stands where a number should", self.line)))
            }
        }
    }

    fn text(&mut self) -> Result<String> {
        match self.next()? {
            Token::Text(text) => Ok(text),
            Token::Number(number) => {
                Err(Error::invalid(format!("line {}: {number} stands where a text should", self.line)))
            }
        }
    }
}

/// The length of the text that opens `rest`, with its quotes. A quote within it is doubled.
fn quoted_length(rest: &str) -> usize {
    let mut end = 0;
    while rest[end..].starts_with('"') {
        match rest[end + 1..].find('"') {
            Some(inside) => end += inside + 2,
            None => return rest.len(),
        }
    }
    end
}
