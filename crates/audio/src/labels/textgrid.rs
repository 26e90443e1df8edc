//! Praat's TextGrids, in the long and the short text form.
//!
//! Both forms are the same numbers and quoted texts in the same order. The long one adds words to explain them.

use std::vec;

use separate_base::{Error, Result, ensure};

use super::label::Label;
use super::tiers::{self, Interval, Tier};

enum Token {
    Number(f64),
    Text(String),
}

/// Tokens, each with its line.
struct Tokens {
    tokens: vec::IntoIter<(usize, Token)>,
    line: usize,
}

pub(super) fn recognises(text: &str) -> bool {
    text.trim_start().lines().next().is_some_and(|line| line.contains("\"ooTextFile"))
}

pub(super) fn parse(text: &str) -> Result<Vec<Label>> {
    tiers::labels(read_tiers(&mut Tokens::new(text))?)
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
            intervals.push(Interval { line: tokens.line, start, end, text });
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
