//! Who speaks in the cues of subtitles or a transcript, going by their text.
//!
//! A file marks its speakers in one way throughout, so the way is chosen first. That keeps a colon in a sentence from
//! naming anyone.

use std::collections::{HashMap, HashSet};

use separate_base::{Result, ensure, name_key};

use super::label::Label;

const MOST_WORDS: usize = 6;
/// What subtitles put where a name would be, to describe a sound.
const SOUNDS: [&str; 20] = [
    "applause",
    "blank_audio",
    "chuckles",
    "coughs",
    "coughing",
    "crosstalk",
    "inaudible",
    "laugh",
    "laughing",
    "laughs",
    "laughter",
    "music",
    "music_playing",
    "noise",
    "overlapping",
    "pause",
    "sighs",
    "silence",
    "sound",
    "unintelligible",
];
/// Words of a name that need no capital.
const PARTICLES: [&str; 12] = ["al", "bin", "da", "de", "del", "den", "der", "di", "la", "le", "van", "von"];

/// A stretch with its text.
pub(super) struct Cue {
    /// Where it is in the file, for messages: `line 7`.
    pub place: String,
    pub start: f64,
    pub end: f64,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `<v Anna>Hello`
    VoiceTag,
    /// `Anna: Hello`
    Prefix,
    /// `[Anna] Hello` or `(Anna) Hello`
    Bracket,
    /// The name alone on the cue's first line.
    Heading,
}

pub(super) fn labels(cues: &[Cue]) -> Result<Vec<Label>> {
    let names = names(cues);
    ensure!(
        cues.is_empty() || names.iter().any(|names| !names.is_empty()),
        "it does not say who speaks; each turn needs a speaker, such as `Anna: Hello` or `[Anna] Hello`"
    );
    // Some files name a speaker only when the speaker changes. In the others, a cue with no name is nobody's.
    let names_only_changes = !names.windows(2).any(|pair| !pair[0].is_empty() && pair[0] == pair[1]);
    let mut labels = Vec::new();
    let mut current: Option<&String> = None;
    for (cue, names) in cues.iter().zip(&names) {
        if cue.lines.iter().any(|line| opens_turn(line)) {
            current = None;
        }
        let continues = names.is_empty() && names_only_changes && !describes_sound(cue);
        for name in names.iter().chain(current.filter(|_| continues)) {
            labels.extend(Label::new(cue.start, cue.end, name).map_err(|error| error.context(&cue.place))?);
        }
        current = names.last().or(current);
    }
    Ok(labels)
}

/// The names in each cue, in the style that gives the most cues a name.
fn names(cues: &[Cue]) -> Vec<Vec<String>> {
    let named = |names: &[Vec<String>]| names.iter().filter(|names| !names.is_empty()).count();
    let mut best = names_in(Style::VoiceTag, cues);
    if named(&best) > 0 {
        return best;
    }
    for style in [Style::Prefix, Style::Bracket, Style::Heading] {
        let names = names_in(style, cues);
        if named(&names) > named(&best) {
            best = names;
        }
    }
    best
}

fn names_in(style: Style, cues: &[Cue]) -> Vec<Vec<String>> {
    let mut names: Vec<Vec<String>> = cues.iter().map(|cue| candidates(style, cue)).collect();
    if style == Style::VoiceTag {
        return names;
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    for name in names.iter().flatten() {
        *counts.entry(name_key(name)).or_default() += 1;
    }
    let all_named = names.iter().all(|names| !names.is_empty());
    if style == Style::Heading {
        // Short lines of speech are not names: names recur, or have the speech beneath them.
        let have_speech =
            cues.iter().all(|cue| cue.lines.len() > 1) && names.iter().flatten().all(|name| is_capitalised(name));
        let named = names.iter().flatten().count();
        let are_names = 10 * named >= 9 * cues.len() && (2 * counts.len() <= named || have_speech);
        return if are_names { names } else { vec![Vec::new(); cues.len()] };
    }
    // A name without capitals counts if it recurs, or if nothing else can be the name of its cue.
    for names in &mut names {
        let mut is_first = true;
        names.retain(|name| {
            let is_needed = std::mem::take(&mut is_first) && all_named;
            is_needed || is_capitalised(name) || counts[&name_key(name)] > 1
        });
    }
    names
}

fn candidates(style: Style, cue: &Cue) -> Vec<String> {
    let mut names = Vec::new();
    for (index, line) in cue.lines.iter().enumerate() {
        if style == Style::VoiceTag {
            names.extend(voices(line));
            continue;
        }
        let plain = without_markup(line);
        let text = plain.trim_start_matches(['-', '–', '—', '>', ' ']);
        let name = match style {
            Style::Prefix => prefix(text),
            Style::Bracket => {
                bracket(text).filter(|(_, rest)| !rest.is_empty() || index + 1 < cue.lines.len()).map(|(name, _)| name)
            }
            _ => Some(text).filter(|text| index == 0 && !text.ends_with(['.', ',', '…']) && !text.contains(':')),
        };
        // A later line of a cue is a new speaker's only with a dash or a capital.
        let may_open = |name: &&str| index == 0 || opens_turn(line) || is_capitalised(name);
        names.extend(name.filter(|name| could_be_name(name)).filter(may_open).map(|name| name.trim().to_owned()));
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name_key(name)));
    names
}

/// The names in WebVTT's `<v Anna>` and `<v.loud Anna>`.
fn voices(line: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in line.split("<v").skip(1).filter(|rest| rest.starts_with([' ', '\t', '.'])) {
        let name = rest.split_once('>').and_then(|(tag, _)| tag.split_once([' ', '\t']));
        names.extend(name.map(|(_, name)| unescaped(name.trim())).filter(|name| !name.is_empty()));
    }
    names
}

fn prefix(text: &str) -> Option<&str> {
    let (name, rest) = text.split_once([':', '：'])?;
    // The colon of `at 10:30` or of an address is no prefix.
    let is_time = name.ends_with(|letter: char| letter.is_ascii_digit())
        && rest.starts_with(|letter: char| letter.is_ascii_digit());
    if is_time || rest.starts_with("//") {
        return None;
    }
    match bracket(name) {
        Some((inside, "")) => Some(inside),
        Some((_, after)) => Some(after),
        None => Some(name.trim_matches(['*', ' '])),
    }
}

/// What is in the bracket that opens a text, and what follows it.
fn bracket(text: &str) -> Option<(&str, &str)> {
    let (inside, rest) = match text.strip_prefix('[') {
        Some(opened) => opened.split_once(']')?,
        None => text.strip_prefix('(')?.split_once(')')?,
    };
    Some((inside.trim_end_matches(':'), rest.trim()))
}

pub(super) fn could_be_name(text: &str) -> bool {
    (1..=MOST_WORDS).contains(&text.split_whitespace().count())
        && text.contains(char::is_alphanumeric)
        && !text.contains(['?', '!', '。', '，', '[', '♪'])
        && !SOUNDS.contains(&name_key(text).as_str())
}

/// Whether no word starts with a small letter, but for those like `van` and `(she/her)`.
pub(super) fn is_capitalised(name: &str) -> bool {
    name.split_whitespace().all(|word| !word.starts_with(char::is_lowercase) || PARTICLES.contains(&word))
}

/// Whether a line has the dash or the arrows with which subtitles show that someone else speaks.
fn opens_turn(line: &str) -> bool {
    without_markup(line).starts_with(['-', '–', '—', '>'])
}

fn describes_sound(cue: &Cue) -> bool {
    let text = without_markup(&cue.lines.join(" "));
    text.is_empty() || text.starts_with('♪') || bracket(&text).is_some_and(|(_, rest)| rest.is_empty())
}

/// Leaves out tags like `<i>` and `{\an8}`.
fn without_markup(line: &str) -> String {
    let mut plain = String::new();
    let mut closing = None;
    for letter in line.chars() {
        match (closing, letter) {
            (None, '<') => closing = Some('>'),
            (None, '{') => closing = Some('}'),
            (None, _) => plain.push(letter),
            (Some(close), _) if close == letter => closing = None,
            _ => {}
        }
    }
    unescaped(plain.trim())
}

fn unescaped(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", " "), ("&#39;", "'"), ("&quot;", "\""), ("&amp;", "&")];
    entities.iter().fold(text.to_owned(), |text, (entity, letter)| text.replace(entity, letter))
}
