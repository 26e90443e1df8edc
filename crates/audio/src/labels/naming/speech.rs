//! Who speaks in a stretch of a transcript.

use separate_base::Span;

use crate::labels::Labels;

/// Words in a pause go to the nearest speech, if that is within so many seconds.
const REACH: f64 = 1.0;
/// Someone shares a cue who is alone in it for so many seconds, or speaks this share of what its main speaker does.
/// Less is a murmur of assent, or a slip in the cue's times.
const SHARED_SECONDS: f64 = 0.7;
const SHARED_PART: f64 = 0.34;
/// A transcript's pauses of these lengths are compared with the recording, if it has enough of them.
const PAUSE_SECONDS: std::ops::Range<f64> = 0.4..10.0;
const LEAST_PAUSES: usize = 10;
/// Parts that are shorter than this on average are single words. Their times may be off by the slack.
const WORD_SECONDS: f64 = 1.0;
const SLACK: f64 = 0.15;

pub(super) struct Speech<'a> {
    speakers: Vec<Speaker<'a>>,
    /// When anyone is heard, and when just one person is.
    any: Vec<Span>,
    solo: Vec<Span>,
}

struct Speaker<'a> {
    name: &'a str,
    heard: Vec<Span>,
    alone: Vec<Span>,
}

impl<'a> Speech<'a> {
    pub(super) fn new(activity: &'a Labels) -> Self {
        let speaker = |name| Speaker { name, heard: Span::merge(activity.spans_of(name)), alone: activity.alone(name) };
        let speakers: Vec<Speaker<'_>> = activity.names().into_iter().map(speaker).collect();
        let any = Span::merge(speakers.iter().flat_map(|speaker| speaker.heard.clone()).collect());
        let solo = Span::merge(speakers.iter().flat_map(|speaker| speaker.alone.clone()).collect());
        Self { speakers, any, solo }
    }

    /// Who speaks from `start` to `end`: the main speaker, then any who share it.
    ///
    /// A word has one speaker. Where several are heard, it is the `usual` one of its segment.
    pub(super) fn speakers(&self, start: f64, end: f64, usual: Option<&str>) -> Vec<&'a str> {
        for reach in [0.0, REACH / 8.0, REACH / 2.0, REACH] {
            let span = Span { start: start - reach, end: end + reach };
            let weight = |speaker: &Speaker<'_>| {
                seconds_in(&speaker.heard, span) * if usual == Some(speaker.name) { 1.5 } else { 1.0 }
            };
            let mut heard: Vec<&Speaker<'a>> = self.speakers.iter().filter(|speaker| weight(speaker) > 0.0).collect();
            heard.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
            let Some((main, others)) = heard.split_first() else { continue };
            let shares = |other: &&&Speaker<'_>| {
                let is_heard =
                    seconds_in(&other.alone, span) >= SHARED_SECONDS || weight(other) >= SHARED_PART * weight(main);
                is_heard && usual.is_none() && reach == 0.0
            };
            return [main].into_iter().chain(others.iter().filter(shares)).map(|speaker| speaker.name).collect();
        }
        Vec::new()
    }

    /// Why a transcript with `parts` at these times cannot be of this speech, if it cannot.
    pub(super) fn mismatch(&self, parts: &[Span]) -> Option<&'static str> {
        let spoken = &Span::merge(parts.to_vec())[..];
        let length = |spans: &[Span]| spans.iter().map(|span| span.end - span.start).sum::<f64>();
        let share = |heard: &[Span], spans: &[Span]| {
            spans.iter().map(|span| seconds_in(heard, *span)).sum::<f64>() / length(spans)
        };
        let whole = spoken.first().zip(spoken.last()).map(|(first, last)| Span { start: first.start, end: last.end });
        let pauses = spoken.windows(2).map(|pair| Span { start: pair[0].end, end: pair[1].start });
        let pauses: Vec<Span> = pauses.filter(|pause| PAUSE_SECONDS.contains(&(pause.end - pause.start))).collect();
        if whole.map_or(0.0, |whole| seconds_in(&self.any, whole)) + 10.0 < 0.5 * length(&self.any) {
            Some("most of the speech lies before its start or after its end")
        } else if length(spoken) > 10.0 && share(&self.any, spoken) < 0.25 {
            Some("nobody speaks where most of its words are")
        } else if pauses.len() >= LEAST_PAUSES && share(&self.solo, &pauses) > 0.85 * share(&self.solo, spoken) {
            Some("people speak as much in its pauses as during its words")
        } else if length(parts) < WORD_SECONDS * parts.len() as f64
            && whole.is_some_and(|whole| self.ignores_silence(parts, whole))
        {
            Some("its words end in silence as often as chance would have them")
        } else {
            None
        }
    }

    /// Only the ends of `words` tell, since Whisper counts a pause to the word after it.
    fn ignores_silence(&self, words: &[Span], whole: Span) -> bool {
        let near = Span::merge(
            self.any.iter().map(|span| Span { start: span.start - SLACK, end: span.end + SLACK }).collect(),
        );
        let by_chance = words.len() as f64 * (1.0 - seconds_in(&near, whole) / (whole.end - whole.start));
        let in_silence =
            words.iter().filter(|word| seconds_in(&near, Span { start: word.end - 0.01, ..**word }) == 0.0);
        by_chance >= 10.0 && in_silence.count() as f64 > 0.7 * by_chance
    }
}

/// The seconds of a `span` that lie in some `spans`, which are in order and apart.
fn seconds_in(spans: &[Span], span: Span) -> f64 {
    let near = spans[spans.partition_point(|other| other.end <= span.start)..].iter();
    let common = |other: &Span| (other.end.min(span.end) - other.start.max(span.start)).max(0.0);
    near.take_while(|other| other.start < span.end).map(common).sum()
}
