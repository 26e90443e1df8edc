//! SRT, WebVTT, and transcripts that give each cue a start and an end in the same way.

use separate_base::Result;

use super::Labels;
use super::label::on_line;
use super::line::Line;
use super::speakers::{self, Cue};
use super::times::{Times, is_time, leading_clock};

const ARROW: &str = "-->";

/// A line that opens a cue.
pub(super) struct Timing<'a> {
    pub start: &'a str,
    pub end: &'a str,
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

pub(super) fn parse(text: &str, times: &Times) -> Result<Labels> {
    let has_arrows = text.lines().any(|line| arrow_timing(line).is_some());
    let timing = |line| if has_arrows { arrow_timing(line) } else { dash_timing(line) };
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let (mut cues, mut in_note) = (Vec::<Cue>::new(), false);
    for (index, line) in lines.iter().enumerate() {
        if let Some(timing) = timing(line) {
            let start = times.seconds(timing.start).map_err(on_line(index + 1))?;
            let end = times.seconds(timing.end).map_err(on_line(index + 1))?;
            let lines = Vec::from_iter((!timing.text.is_empty()).then(|| Line::new(timing.text)));
            cues.push(Cue { place: format!("line {}", index + 1), start, end, lines, ..Cue::default() });
            in_note = false;
        } else if let Some(cue) = cues.last_mut() {
            // A blank line does not end a cue, since some programs put one before a second speaker.
            let opens_block = lines[index - 1].is_empty() && !cue.lines.is_empty();
            let is_id = opens_block && lines.get(index + 1).is_some_and(|next| timing(next).is_some());
            in_note |= opens_block && line.split(' ').next() == Some("NOTE");
            if !(is_id || in_note || line.bytes().all(|byte| byte.is_ascii_digit())) {
                cue.lines.push(Line::new(line));
            }
        }
    }
    speakers::labels(&cues)
}

/// `00:00:01,000 --> 00:00:04,000`. The times may be wrong, so that a slip in one is reported.
pub(super) fn arrow_timing(line: &str) -> Option<Timing<'_>> {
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
