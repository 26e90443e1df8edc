//! Putting the speakers' names on a transcript that has none. All its other bytes stay as they are.

mod json;
mod speech;

use std::ops::Range;
use std::path::{Path, PathBuf};

use separate_base::{Error, ErrorKind, Result, Span, input};

use self::speech::Speech;
use super::times::Times;
use super::{LARGEST_FILE, Labels, subtitles};

/// What joins the names of people who share a cue.
pub(super) const SHARED: &str = " + ";

/// Subtitles in SRT or WebVTT, or a speech recogniser's JSON.
#[derive(Clone, Debug)]
pub struct Transcript {
    path: PathBuf,
    kind: Kind,
    text: String,
    /// In the order of the text.
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Srt,
    Vtt,
    Json,
}

/// A cue, a segment or a word.
#[derive(Clone, Debug)]
struct Part {
    start: f64,
    end: f64,
    /// The bytes of the text that its name takes the place of. Mostly there are none.
    slot: Range<usize>,
    /// For a word, the index of its segment.
    segment: Option<usize>,
}

impl Transcript {
    /// Reads a file, whose content says what kind it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), &input::read_bytes(path.as_ref(), LARGEST_FILE)?)
    }

    /// The same from a file's `bytes`. Messages call it `path`.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let text = input::text(path, bytes)?;
        let kind = match text.trim_start() {
            start if start.starts_with("WEBVTT") => Kind::Vtt,
            _ if super::json::recognises(&text.replace('\r', "\n")) => Kind::Json,
            _ => Kind::Srt,
        };
        let parts = if kind == Kind::Json { json::parts(&text) } else { cues(&text) };
        let parts = parts.map_err(|error| Error::malformed(path, error))?;
        if parts.is_empty() {
            return Err(Error::malformed(path, "it has no words with times; give SRT, WebVTT or Whisper's JSON"));
        }
        Ok(Self { path: path.to_owned(), kind, text, parts })
    }

    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the named transcript is called.
    #[doc(hidden)]
    pub fn file_name(&self) -> String {
        format!("transcript.{:?}", self.kind).to_lowercase()
    }

    /// Fails if it runs far past the end of a recording of so many `seconds`.
    #[doc(hidden)]
    pub fn check_length(&self, seconds: f64) -> Result<()> {
        let mut labels = Labels::default();
        self.spans().for_each(|span| labels.add(span, "words"));
        labels.fit(seconds).map(drop).map_err(|_| self.not_its_own("it runs past the end"))
    }

    /// Its text with the names from the `activity`, which tells who is heard when in the stretch `heard`.
    ///
    /// Fails if its words do not lie where people speak, as they would not in another recording.
    pub fn named(&self, activity: &Labels, heard: Span) -> Result<String> {
        let speech = Speech::new(activity);
        let spoken: Vec<Span> = self.spans().filter(|span| span.start < heard.end && span.end > heard.start).collect();
        if let Some(cause) = speech.mismatch(&spoken) {
            return Err(self.not_its_own(cause));
        }
        let mut speakers: Vec<Vec<&str>> = Vec::new();
        for part in &self.parts {
            let usual = part.segment.and_then(|segment| speakers[segment].first().copied());
            speakers.push(speech.speakers(part.start, part.end, usual));
        }
        let mut order: Vec<usize> = (0..self.parts.len()).filter(|part| !speakers[*part].is_empty()).collect();
        order.sort_by_key(|part| self.parts[*part].slot.start);
        let (mut named, mut copied) = (String::new(), 0);
        for (part, names) in order.into_iter().map(|part| (&self.parts[part], &speakers[part])) {
            named += &self.text[copied..part.slot.start];
            named += &match self.kind {
                Kind::Srt => format!("{}: ", names.join(SHARED)),
                Kind::Vtt => format!("<v {}>", html_escape::encode_text(&names.join(SHARED))),
                Kind::Json => json::fields(part, names),
            };
            copied = part.slot.end;
        }
        Ok(named + &self.text[copied..])
    }

    /// When its words are said. A segment that lists its words counts by them.
    fn spans(&self) -> impl Iterator<Item = Span> {
        let has_words = |index: usize| self.parts.get(index + 1).is_some_and(|next| next.segment == Some(index));
        let finest = self.parts.iter().enumerate().filter(move |(index, _)| !has_words(*index));
        finest.filter_map(|(_, part)| Span::new(part.start, part.end).ok())
    }

    fn not_its_own(&self, cause: &str) -> Error {
        Error::new(ErrorKind::OutsideRecording, format!("it seems to be of another recording: {cause}"))
            .in_file(&self.path)
    }
}

/// The cues of subtitles that have any text.
fn cues(text: &str) -> Result<Vec<Part>> {
    let (times, mut cues, mut offset) = (Times::new(text, None)?, Vec::new(), 0);
    let mut timing = None;
    for line in text.split_inclusive(['\n', '\r']) {
        if let Some(found) = subtitles::arrow_timing(line.trim()) {
            let on_line = |error| super::label::on_line(text[..offset].lines().count() + 1)(error);
            timing = Some((times.seconds(found.start).map_err(on_line)?, times.seconds(found.end).map_err(on_line)?));
        } else if !(line == "\n" && text[..offset].ends_with('\r'))
            && let Some((start, end)) = timing.take().filter(|_| !line.trim().is_empty())
        {
            cues.push(Part { start, end, slot: offset..offset, segment: None });
        }
        offset += line.len();
    }
    Ok(cues)
}
