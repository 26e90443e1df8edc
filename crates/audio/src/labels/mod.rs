//! Who is heard when: label tracks, tables, subtitles and transcripts. Each format has a reader of its own.

mod audacity;
mod json;
mod label;
mod line;
mod names;
mod naming;
mod paragraphs;
mod rttm;
mod speakers;
mod subtitles;
mod table;
mod tables;
mod textgrid;
mod tiers;
mod times;

use std::collections::HashSet;
use std::path::Path;

use separate_base::{Clock, Error, ErrorKind, Result, Span, ensure, input, name_key};

use self::label::Label;
use self::times::Times;

pub use self::naming::Transcript;
pub use self::tables::Totals;

/// The shortest stretch to learn from. Anything less is a slip, such as minutes written as seconds.
pub const SHORTEST_SPAN: f64 = 0.25;
const LARGEST_FILE: u64 = 16 << 20;
/// The label on times that no model explains. It names no source.
pub const UNEXPLAINED: &str = "(unexplained)";
/// The label on stretches that may have gone to the wrong person. It names no source.
pub const DOUBTFUL: &str = "(doubtful)";
/// Whisper works in windows of this many seconds, and its last segment can run to the end of one.
const LONGEST_OVERRUN: f64 = 30.0;

/// Named stretches of a recording.
///
/// Names that differ only in case, in `_` for a space, or in how an accent is encoded, are one name. A label that is
/// wholly in parentheses, such as `(doubtful)`, is a remark and names no source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    labels: Vec<Label>,
    /// Whether the file gave no end for the last turn, so that it was guessed from the number of words.
    open_ended: bool,
    /// If the file was in timecode, the seconds in an hour of it.
    timecode_hour: Option<f64>,
    /// The places of the cues that were left out, since what opens them may or may not be a name.
    unclear: Vec<String>,
}

/// What [`Labels::fit`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fitted {
    /// The seconds by which the labels ran past the end, and were cut.
    pub overrun: f64,
    /// The whole hours that were taken off timecode that starts at 01:00:00:00 or later.
    pub hours_dropped: u32,
}

impl Labels {
    /// Reads a file, whose content says what kind it is. An RTTM file of several recordings gives those of `recording`.
    ///
    /// `frame_rate` is the frames a second of any timecode in the file, such as 25 or 29.97.
    /// Timecode with no rate, here or in the file, is an error of the kind [`ErrorKind::NoFrameRate`].
    pub fn open(path: impl AsRef<Path>, recording: &Path, frame_rate: Option<f64>) -> Result<Self> {
        let path = path.as_ref();
        let text =
            input::text(path, &input::read_bytes(path, LARGEST_FILE)?)?.replace("\r\n", "\n").replace('\r', "\n");
        let times = Times::new(&text, frame_rate)?;
        let labels = Self::parse(&text, recording, &times).map_err(|error| match error.kind() {
            ErrorKind::NoFrameRate | ErrorKind::NoSpeakers => error.in_file(path),
            _ => Error::malformed(path, error),
        })?;
        if labels.labels.is_empty() {
            return Err(Error::malformed(path, "no labelled stretch; a line needs a start, a later end and a name"));
        }
        Ok(labels)
    }

    /// Labels from the start, the end and the name of each, as a file would give them.
    pub fn new(stretches: &[(f64, f64, String)]) -> Result<Self> {
        let labels = stretches.iter().filter_map(|(start, end, name)| Label::new(*start, *end, name).transpose());
        Ok(Self { labels: labels.collect::<Result<_>>()?, ..Self::default() })
    }

    fn parse(text: &str, recording: &Path, times: &Times) -> Result<Self> {
        let plain = |labels: Vec<Label>| Self { labels, ..Self::default() };
        let mut labels = if json::recognises(text) {
            json::parse(text)?
        } else if textgrid::recognises(text) {
            plain(textgrid::parse(text)?)
        } else if rttm::recognises(text) {
            plain(rttm::parse(text, recording)?)
        } else if audacity::recognises(text) {
            plain(audacity::parse(text)?)
        } else if subtitles::recognises(text) {
            subtitles::parse(text, times)?
        } else if paragraphs::recognises(text) && !table::has_header(text) {
            paragraphs::parse(text, times)?
        } else {
            plain(table::parse(text, times)?)
        };
        names::settle(&mut labels.labels);
        Ok(Self { timecode_hour: times.timecode_hour(), ..labels })
    }

    /// The places, such as `line 7`, of the cues that were left out because it is not clear whether they name someone.
    pub fn unclear(&self) -> &[String] {
        &self.unclear
    }

    /// Fits the labels to a recording that lasts `seconds`.
    ///
    /// A last turn that runs a little past the end is cut, and one whose end the file did not give runs to the end.
    /// Labels that go far past it are for another recording, or in another unit, and are an error of the kind
    /// [`ErrorKind::OutsideRecording`]. Its message does not name the file.
    pub fn fit(&mut self, seconds: f64) -> Result<Fitted> {
        let mut labels = self.labels.clone();
        let hours_dropped = self.timecode_hour.map_or(0, |hour| drop_whole_hours(&mut labels, hour, seconds));
        if let Some(last) = labels.last_mut().filter(|last| self.open_ended && last.span.start < seconds) {
            // A transcript that stops early must not give all the rest to its last speaker.
            let guess = last.span.end - last.span.start;
            if seconds - last.span.end <= guess.max(LONGEST_OVERRUN) {
                last.span.end = seconds;
            }
        }

        let latest_start = seconds + (seconds / 100.0).clamp(2.0, LONGEST_OVERRUN);
        let latest_end = seconds + (seconds / 4.0).clamp(5.0, LONGEST_OVERRUN);
        let end = labels.iter().map(|label| label.span.end).fold(0.0, f64::max);
        ensure!(
            end <= latest_end
                && labels.iter().all(|label| label.span.start <= latest_start)
                && (labels.is_empty() || labels.iter().any(|label| label.span.start < seconds)),
            OutsideRecording => "the labels run to {}, which is past the end, at {}; \
            they may be for another recording, or in another unit than seconds",
            Clock(end),
            Clock(seconds)
        );
        labels.retain(|label| label.span.start < seconds);
        for label in &mut labels {
            label.span.end = label.span.end.min(seconds);
        }
        (self.labels, self.open_ended, self.timecode_hour) = (labels, false, None);
        Ok(Fitted { overrun: (end - seconds).max(0.0), hours_dropped })
    }

    /// Adds a stretch.
    pub fn add(&mut self, span: Span, name: &str) {
        self.open_ended = false;
        self.labels.push(Label { span, name: name.to_owned() });
    }

    /// Every stretch, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (Span, &str)> {
        self.labels.iter().map(|label| (label.span, label.name.as_str()))
    }

    /// The sources' names, each as it is first spelled.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let sources = self.labels.iter().filter(|label| !label.is_remark());
        sources.map(|label| label.name.as_str()).filter(|name| seen.insert(name_key(name))).collect()
    }

    /// The stretches that have this name and no other source's, nor `(unexplained)`, in order.
    pub fn alone(&self, name: &str) -> Vec<Span> {
        let key = name_key(name);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for label in &self.labels {
            let label_key = name_key(&label.name);
            if label_key == key {
                own.push(label.span);
            } else if !label.is_remark() || label_key == UNEXPLAINED {
                others.push(label.span);
            }
        }
        Span::subtract(own, others)
    }

    /// The stretches in which `name` is alone for long enough to learn from.
    pub fn usable(&self, name: &str) -> Vec<Span> {
        self.alone(name).into_iter().filter(|span| span.end - span.start >= SHORTEST_SPAN).collect()
    }

    /// Every stretch that has this name.
    #[doc(hidden)]
    pub fn spans_of(&self, name: &str) -> Vec<Span> {
        let key = name_key(name);
        self.iter().filter(|label| name_key(label.1) == key).map(|label| label.0).collect()
    }

    /// Whether they mark the words that are thrown in: whether three labels or more lie wholly inside another source's.
    ///
    /// The cues of a transcript may run into each other, but hardly ever lie inside one another.
    #[doc(hidden)]
    pub fn mark_interjections(&self) -> bool {
        let mut inside = 0;
        for name in self.names() {
            let (key, turns) = (name_key(name), Span::merge(self.spans_of(name)));
            let is_inside = |label: &&Label| {
                let turn = turns.get(turns.partition_point(|turn| turn.end < label.span.end));
                turn.is_some_and(|turn| turn.start <= label.span.start)
                    && !label.is_remark()
                    && name_key(&label.name) != key
            };
            inside += self.labels.iter().filter(is_inside).count();
        }
        inside >= 3
    }

    #[doc(hidden)]
    pub fn sort(&mut self) {
        self.labels.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
    }

    /// The text of an Audacity label track.
    pub fn to_audacity(&self) -> String {
        self.iter().map(|(span, name)| format!("{:.3}\t{:.3}\t{name}\n", span.start, span.end)).collect()
    }

    /// The text of an RTTM file. It has no remarks, which other programs would take for speakers.
    pub fn to_rttm(&self, recording: &Path) -> String {
        let sources = self.labels.iter().filter(|label| !label.is_remark());
        sources.map(|label| rttm::line(recording, label.span, &label.name)).collect()
    }
}

/// Video editors start their time lines at a whole hour. Takes that off labels that all lie past the recording's end.
fn drop_whole_hours(labels: &mut [Label], hour: f64, length: f64) -> u32 {
    let first = labels.iter().map(|label| label.span.start).fold(f64::INFINITY, f64::min);
    if first < length || labels.is_empty() {
        return 0;
    }
    let hours = (first / hour + 1e-9).floor();
    for label in labels {
        label.span = Span { start: (label.span.start - hours * hour).max(0.0), end: label.span.end - hours * hour };
    }
    hours as u32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn alone_is_where_one_name_is_and_no_other(drawn in prop::collection::vec((0..40_u8, 1..9_u8, 0..3_usize), 0..12)) {
            let mut labels = Labels::default();
            for (start, length, name) in &drawn {
                labels.add(Span::new(f64::from(*start), f64::from(start + length)).unwrap(), ["A b", "a_B", "c"][*name]);
            }
            let alone = labels.alone("a b");
            for time in (0..50).map(|second| f64::from(second) + 0.5) {
                let within = |span: &Span| span.start < time && time < span.end;
                let heard: Vec<_> = labels.iter().filter(|label| within(&label.0)).map(|label| label.1).collect();
                prop_assert_eq!(alone.iter().any(within), !heard.is_empty() && !heard.contains(&"c"));
            }
        }
    }
}
