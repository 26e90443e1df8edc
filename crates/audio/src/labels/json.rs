//! Transcripts in JSON, or in JSON Lines.
//!
//! Every tool has its own layout, but all hold a list of segments, each with a start, an end and a speaker. The list
//! nearest the top of the file is used.

use std::collections::VecDeque;

use separate_base::{Clock, Error, Result, ensure};
use serde_json::{Map, Value};

use super::Labels;
use super::label::Label;
use super::line::Line;
use super::speakers::{self, Cue};

/// Keys, in small letters and without underscores.
const STARTS: [&str; 9] =
    ["start", "starttime", "startoffset", "begin", "from", "ts", "startsec", "startseconds", "offset"];
const ENDS: [&str; 8] = ["end", "endtime", "endoffset", "stop", "to", "endts", "endsec", "endseconds"];
const STARTS_MS: [&str; 3] = ["startms", "starttimems", "offsetmilliseconds"];
const ENDS_MS: [&str; 2] = ["endms", "endtimems"];
const SPEAKERS: [&str; 8] =
    ["speakername", "speaker", "speakerlabel", "speakerid", "speakertag", "spk", "label", "name"];
const TEXTS: [&str; 4] = ["text", "transcript", "content", "body"];
/// Single words of one speaker are joined across pauses of up to this many seconds.
const LONGEST_PAUSE: f64 = 1.0;

struct Segment {
    /// Its place in its list, counting from 1.
    number: usize,
    start: f64,
    end: f64,
    speaker: Option<String>,
    text: String,
}

pub(super) fn recognises(text: &str) -> bool {
    unfenced(text)
        .trim_start_matches(['[', ' ', '\t', '\n'])
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn parse(text: &str) -> Result<Labels> {
    let values: serde_json::Result<Vec<Value>> =
        serde_json::Deserializer::from_str(unfenced(text)).into_iter().collect();
    let root = Value::Array(values.map_err(|error| Error::invalid(format!("damaged JSON ({error})")))?);
    let mut unnamed = Vec::new();
    for list in lists(&root) {
        let segments = read_list(&list)?;
        if segments.iter().any(|segment| segment.speaker.is_some()) {
            return Ok(Labels { labels: labels(&segments)?, ..Labels::default() });
        }
        if unnamed.is_empty() {
            unnamed = segments;
        }
    }
    ensure!(!unnamed.is_empty(), "it holds no list of segments with a start, an end and a speaker");
    // The speakers may be named in the text.
    let cue = |segment: &Segment| Cue {
        place: format!("segment {}", segment.number),
        start: segment.start,
        end: segment.end,
        lines: segment.text.lines().map(Line::new).collect(),
        ..Cue::default()
    };
    speakers::labels(&unnamed.iter().map(cue).collect::<Vec<_>>())
}

/// The text without the Markdown fence that it has if it was copied from a chat.
fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|text| text.strip_suffix("```"));
    inside.map_or(text, |inside| inside.trim_start_matches(char::is_alphabetic))
}

/// The objects of every list, from the top down. Lists with the same path of keys are joined, as are the words of all
/// segments.
fn lists(root: &Value) -> Vec<Vec<&Map<String, Value>>> {
    let mut lists = Vec::new();
    let mut queue = VecDeque::from([vec![root]]);
    while let Some(values) = queue.pop_front() {
        let (mut listed, mut objects) = (Vec::new(), Vec::new());
        for value in values {
            match value {
                Value::Array(items) => listed.extend(items),
                Value::Object(object) => objects.push(object),
                _ => {}
            }
        }
        let mut by_key = std::collections::BTreeMap::<&str, Vec<&Value>>::new();
        for (key, value) in objects.iter().copied().flatten().filter(|(_, value)| value.is_array() || value.is_object())
        {
            by_key.entry(key).or_default().push(value);
        }
        // Whole turns are better than the single words that some tools list beside them.
        let (words, others): (Vec<_>, Vec<_>) =
            by_key.into_iter().partition(|(key, _)| ["words", "items"].contains(key));
        queue.extend(others.into_iter().chain(words).map(|(_, values)| values));
        if !listed.is_empty() {
            queue.push_back(listed);
        }
        lists.push(objects);
    }
    lists
}

fn read_list(objects: &[&Map<String, Value>]) -> Result<Vec<Segment>> {
    let mut segments = Vec::new();
    let mut unreadable = None;
    for (number, object) in (1..).zip(objects) {
        let speaker = field(object, &SPEAKERS).and_then(speaker);
        let Some((start, end)) = times(object) else {
            // One with no times at all is no slip: WhisperX gives none to a word that it cannot align.
            if speaker.is_some() && field(object, &STARTS).or(field(object, &ENDS)).is_some() {
                unreadable.get_or_insert(number);
            }
            continue;
        };
        let text = field(object, &TEXTS).and_then(Value::as_str).unwrap_or("").to_owned();
        segments.push(Segment { number, start, end, speaker, text });
    }
    if let Some(number) = unreadable {
        ensure!(segments.is_empty(), "segment {number}: its start or its end is not a time");
    }
    // AssemblyAI counts whole milliseconds under the same keys as others count seconds.
    let is_whole = |segment: &Segment| segment.start.fract() == 0.0 && segment.end.fract() == 0.0;
    let mean_length = segments.iter().map(|segment| segment.end - segment.start).sum::<f64>() / segments.len() as f64;
    if objects.iter().all(|object| object.contains_key("confidence"))
        && segments.iter().all(is_whole)
        && mean_length >= 100.0
    {
        for segment in &mut segments {
            segment.start /= 1000.0;
            segment.end /= 1000.0;
        }
    }
    Ok(segments)
}

fn labels(segments: &[Segment]) -> Result<Vec<Label>> {
    let are_words =
        segments.iter().map(|segment| segment.end - segment.start).sum::<f64>() < 0.7 * segments.len() as f64;
    let mut labels: Vec<Label> = Vec::new();
    for segment in segments {
        let Some(speaker) = &segment.speaker else { continue };
        let label = Label::new(segment.start, segment.end, speaker);
        let Some(label) = label.map_err(|error| error.context(format_args!("segment {}", segment.number)))? else {
            continue;
        };
        let follows = |last: &Label| (last.span.start..=last.span.end + LONGEST_PAUSE).contains(&label.span.start);
        match labels.last_mut() {
            Some(last) if are_words && last.name == label.name && follows(last) => {
                last.span.end = last.span.end.max(label.span.end)
            }
            _ => labels.push(label),
        }
    }
    Ok(labels)
}

/// The start and the end of a segment, in seconds.
pub(super) fn times(object: &Map<String, Value>) -> Option<(f64, f64)> {
    let time = |keys: &[&str]| field(object, keys).and_then(seconds);
    let thousandths = |keys: &[&str]| time(keys).map(|time| time / 1000.0);
    if let Some(start) = time(&STARTS).or_else(|| thousandths(&STARTS_MS)) {
        let duration = time(&["duration"]).or_else(|| thousandths(&["durationms", "durationmilliseconds"]));
        return Some((start, time(&ENDS).or_else(|| thousandths(&ENDS_MS)).or(duration.map(|length| start + length))?));
    }
    match field(object, &["timestamp", "timestamps", "segment", "elements"])? {
        // whisper.cpp and pyannote.
        Value::Object(inner) => times(inner),
        // Rev lists the words and the punctuation of each turn.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let words: Vec<(f64, f64)> = items.iter().filter_map(Value::as_object).filter_map(times).collect();
            Some((words.first()?.0, words.last()?.1))
        }
        // Hugging Face's pipelines.
        Value::Array(pair) => Some((seconds(pair.first()?)?, seconds(pair.get(1)?)?)),
        _ => None,
    }
}

/// The value of the first of these keys that the object has, in any letter case and with any underscores.
fn field<'a>(object: &'a Map<String, Value>, keys: &[&str]) -> Option<&'a Value> {
    let is = |key: &str, wanted: &str| {
        key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase()).eq(wanted.bytes())
    };
    keys.iter().find_map(|wanted| Some(object.iter().find(|(key, value)| is(key, wanted) && !value.is_null())?.1))
}

fn seconds(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| Some(value.as_str()?.parse::<Clock>().ok()?.0))
}

fn speaker(value: &Value) -> Option<String> {
    match value {
        Value::String(name) if !name.trim().is_empty() => Some(name.clone()),
        Value::Number(number) => Some(format!("speaker{number}")),
        Value::Object(person) => field(person, &["name", "id"]).and_then(speaker),
        _ => None,
    }
}
