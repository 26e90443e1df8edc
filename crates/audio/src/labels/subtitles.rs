//! SRT, WebVTT, and transcripts that give each cue a start and an end in the same way.

use separate_base::Result;

use super::label::{Label, on_line};
use super::speakers::{self, Cue};
use super::times::{Times, is_time, leading_clock};

const ARROW: &str = "-->";

/// A line that opens a cue.
struct Timing<'a> {
    start: &'a str,
    end: &'a str,
    /// Whisper prints the text after its times, which are then in brackets. WebVTT has settings there.
    text: &'a str,
}

/// One range with a dash may be a table's title.
pub(super) fn recognises(text: &str) -> bool {
    let has_arrow = |line: &str| arrow_timing(line).is_some_and(|timing| is_time(timing.start));
    text.trim_start().starts_with("WEBVTT")
        || text.lines().any(has_arrow)
        || text.lines().filter_map(dash_timing).count() > 1
}

pub(super) fn parse(text: &str, times: &Times) -> Result<Vec<Label>> {
    let has_arrows = text.lines().any(|line| arrow_timing(line).is_some());
    let mut cues: Vec<Cue> = Vec::new();
    let mut in_cue = false;
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim();
        if let Some(timing) = if has_arrows { arrow_timing(line) } else { dash_timing(line) } {
            let start = times.seconds(timing.start).map_err(on_line(number))?;
            let end = times.seconds(timing.end).map_err(on_line(number))?;
            let lines = Vec::from_iter((!timing.text.is_empty()).then(|| timing.text.to_owned()));
            cues.push(Cue { place: format!("line {number}"), start, end, lines });
            in_cue = true;
        } else if let Some(cue) = cues.last_mut().filter(|_| in_cue) {
            if line.is_empty() {
                // What follows a cue's text is the next one's number, or a note.
                in_cue = cue.lines.is_empty();
            } else if !line.bytes().all(|byte| byte.is_ascii_digit()) {
                cue.lines.push(line.to_owned());
            }
        }
    }
    speakers::labels(&cues)
}

/// `00:00:01,000 --> 00:00:04,000`. The times may be wrong, so that a slip in one is reported.
fn arrow_timing(line: &str) -> Option<Timing<'_>> {
    let (before, after) = line.split_once(ARROW)?;
    let start = before.trim_matches(['[', ' ', '\t']);
    if !start.starts_with(|letter: char| letter.is_ascii_digit()) || start.contains(' ') {
        return None;
    }
    let after = after.trim_start();
    let (end, rest) = after.split_at(after.find([' ', '\t', ']']).unwrap_or(after.len()));
    let is_setting = |word: &str| word.split_once(':').is_some_and(|(_, value)| !value.is_empty());
    let text = if rest.split_whitespace().all(is_setting) { "" } else { rest.trim_start_matches([']', ' ', '\t']) };
    Some(Timing { start, end, text })
}

/// `[0:01 - 0:04] Anna: Hello`, or the same times on a line of their own, as Premiere writes them.
fn dash_timing(line: &str) -> Option<Timing<'_>> {
    let line = line.trim_start_matches(['[', '(', ' ']);
    let (start, rest) = line.split_at(leading_clock(line)?);
    let rest = rest.trim_start().strip_prefix(['-', '–', '—'])?.trim_start();
    let (end, text) = rest.split_at(leading_clock(rest)?);
    Some(Timing { start, end, text: text.trim_start_matches([']', ')', ':', ',', ';', ' ', '\t']) })
}
