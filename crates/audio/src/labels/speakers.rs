//! Who speaks in the cues of subtitles or a transcript.
//!
//! A file marks its speakers mostly in one way, so that is chosen first. Then all its possible names are judged
//! together, and only then is each cue read.

use std::collections::HashSet;

use separate_base::{Result, ensure, name_key};

use super::Labels;
use super::label::Label;
use super::line::{Line, Style};
use super::names::{Census, Names, Verdict, bare_key, is_capitalised};

/// A stretch with its text.
#[derive(Default)]
pub(super) struct Cue {
    /// Where it is in the file, for messages: `line 7`.
    pub place: String,
    pub start: f64,
    pub end: f64,
    /// A name that stands apart from the text.
    pub speaker: Option<String>,
    /// Whether its time stood inside a turn, which then goes on.
    pub within_turn: bool,
    pub lines: Vec<Line>,
}

/// Whose a part of a cue is.
#[derive(Clone, Copy, PartialEq)]
enum Voice<'a> {
    Named(&'a str),
    /// Nothing marks it.
    Same,
    /// A dash marks someone else.
    Other,
    Unclear,
}

pub(super) fn labels(cues: &[Cue]) -> Result<Labels> {
    let style = style(cues);
    let names = judge_names(cues, style);
    let voices: Vec<Vec<Voice<'_>>> = cues.iter().map(|cue| voices(cue, style, &names)).collect();
    ensure!(
        cues.is_empty() || voices.iter().flatten().any(|voice| matches!(voice, Voice::Named(_))),
        NoSpeakers => "it does not say who speaks; each turn needs a speaker, such as `Anna: Hello` or `[Anna] Hello`"
    );
    // Some files name a speaker only when the speaker changes. In the others, a cue with no name is nobody's.
    let repeats = |pair: &[Vec<Voice<'_>>]| matches!(pair[0][..], [Voice::Named(_)]) && pair[0] == pair[1];
    let names_only_changes = style != Style::Heading && !voices.windows(2).any(repeats);

    let (mut labels, mut current) = (Labels::default(), None);
    for (cue, voices) in cues.iter().zip(&voices) {
        let mut speakers = Vec::new();
        for voice in voices {
            current = match voice {
                Voice::Named(name) => Some(*name),
                Voice::Same if names_only_changes || cue.within_turn || voices.len() > 1 => current,
                _ => None,
            };
            speakers.push(current);
        }
        if voices.contains(&Voice::Unclear) {
            labels.unclear.push(cue.place.clone());
        }
        // A cue in which someone unknown speaks too is not the others' alone.
        let (speakers, mut seen) = (speakers.into_iter().collect::<Option<Vec<_>>>(), HashSet::new());
        for name in speakers.into_iter().flatten().filter(|name| seen.insert(name_key(name))) {
            match labels.labels.last_mut() {
                Some(last) if cue.within_turn && last.name == name && last.span.end == cue.start => {
                    last.span.end = cue.end.max(cue.start);
                }
                _ => labels
                    .labels
                    .extend(Label::new(cue.start, cue.end, name).map_err(|error| error.context(&cue.place))?),
            }
        }
    }
    Ok(labels)
}

/// The style that the most cues open with.
fn style(cues: &[Cue]) -> Style {
    if cues.iter().any(|cue| cue.certain_names().next().is_some()) {
        return Style::Prefix;
    }
    let openings =
        |style: Style| -> Vec<&str> { cues.iter().filter_map(|cue| Some(cue.possible_name(0, style)?.0)).collect() };
    // Short lines of speech are not names: names recur, or have the speech beneath them.
    let mut headings = openings(Style::Heading);
    let distinct: HashSet<String> = headings.iter().map(|name| bare_key(name)).collect();
    headings.retain(|name| !name.ends_with('.') || cues.iter().all(|cue| cue.lines.len() > 1));
    let have_speech = cues.iter().all(|cue| cue.lines.len() > 1)
        && headings.iter().all(|name| is_capitalised(name) && !name.ends_with('.'));
    let are_names = 10 * headings.len() >= 9 * cues.len() && (2 * distinct.len() <= headings.len() || have_speech);

    let counts = [
        (Style::Heading, if are_names { headings.len() } else { 0 }),
        (Style::Bracket, openings(Style::Bracket).len()),
        (Style::Prefix, openings(Style::Prefix).len()),
    ];
    counts.into_iter().max_by_key(|(_, count)| *count).map_or(Style::Prefix, |(style, _)| style)
}

fn judge_names(cues: &[Cue], style: Style) -> Names {
    let (mut census, mut all_named) = (Census::default(), true);
    for cue in cues {
        cue.certain_names().for_each(|name| census.add_certain(name));
        for (index, line) in cue.lines.iter().enumerate() {
            match cue.possible_name(index, style) {
                Some((name, _)) if style == Style::Heading => census.add_certain(name),
                Some((name, words)) => {
                    let words =
                        if words.is_empty() { cue.lines.get(index + 1).map_or("", |next| &next.text) } else { words };
                    census.add(name, words, index == 0 || line.dashed);
                }
                None if index == 0 && line.is_speech() => all_named = false,
                None => {}
            }
        }
    }
    // Brackets also describe sounds, in cues that name nobody.
    census.judge(all_named && style == Style::Prefix)
}

/// Who speaks in a cue, in order.
fn voices<'a>(cue: &'a Cue, style: Style, names: &Names) -> Vec<Voice<'a>> {
    let named = |name: &'a str| Voice::Named(names.person(name));
    let known =
        |style: Style, text: &'a str| style.split(text).filter(|(name, _)| names.verdict(name) == Verdict::Name);
    let mut voices = Vec::from_iter(cue.speaker.as_deref().map(named));
    for (index, line) in cue.lines.iter().enumerate() {
        // Someone who is known may be marked in another way than the rest.
        let own = cue.possible_name(index, style).filter(|(name, _)| names.verdict(name) != Verdict::Words);
        let other = known(Style::Prefix, &line.text).or(known(Style::Bracket, &line.text));
        let marked = own.or(other).filter(|_| !cue.has_certain_name(index));
        match marked {
            _ if cue.has_certain_name(index) => voices.extend(line.voices.iter().map(|name| named(name))),
            Some((name, _)) if names.verdict(name) == Verdict::Name => voices.push(named(name)),
            Some(_) => voices.push(Voice::Unclear),
            _ if !line.is_speech() => {}
            _ if line.dashed && !(index == 1 && style == Style::Heading) => voices.push(Voice::Other),
            _ if voices.is_empty() => voices.push(Voice::Same),
            _ => {}
        }
        for (rest, dashed) in Line::later_sentences(marked.map_or(&line.text, |(_, words)| words)) {
            match known(Style::Prefix, rest).or_else(|| known(Style::Bracket, rest)) {
                Some((name, _)) => voices.push(named(name)),
                None if dashed && line.voices.len() < 2 => voices.push(Voice::Other),
                None => {}
            }
        }
    }
    voices
}

impl Cue {
    fn certain_names(&self) -> impl Iterator<Item = &String> {
        self.speaker.iter().chain(self.lines.iter().flat_map(|line| &line.voices))
    }

    fn has_certain_name(&self, line: usize) -> bool {
        !self.lines[line].voices.is_empty() || (line == 0 && self.speaker.is_some())
    }

    /// What may be a name at the start of a line, and the words after it.
    fn possible_name(&self, line: usize, style: Style) -> Option<(&str, &str)> {
        let (name, words) = style.split(&self.lines.get(line)?.text)?;
        let is_placed = match style {
            Style::Prefix => true,
            Style::Bracket => !words.is_empty() || line + 1 < self.lines.len(),
            Style::Heading => line == 0,
        };
        (is_placed && !self.has_certain_name(line)).then_some((name, words))
    }
}
