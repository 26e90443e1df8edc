//! Who speaks in tiers of intervals, as Praat and ELAN keep them.

use std::collections::HashSet;

use separate_base::{Result, ensure, name_key};

use super::label::{Label, on_line};
use super::line::could_be_name;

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

pub(super) struct Tier {
    pub name: String,
    pub intervals: Vec<Interval>,
}

pub(super) struct Interval {
    pub line: usize,
    pub start: f64,
    pub end: f64,
    pub text: String,
}

/// Either one tier is labelled with names, or each speaker has a tier, labelled with what is said.
pub(super) fn labels(mut tiers: Vec<Tier>) -> Result<Vec<Label>> {
    for Tier { intervals, .. } in &mut tiers {
        intervals
            .retain(|each| each.end != each.start && !SILENCES.contains(&each.text.trim().to_lowercase().as_str()));
    }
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
        let is_name = |text: &String| {
            let is_sentence = text.strip_suffix('.').is_some_and(|bare| !distinct.contains(&name_key(bare)));
            could_be_name(text) && text.split_whitespace().count() <= 6 && !is_sentence
        };
        self.intervals.iter().map(|interval| &interval.text).all(is_name)
            && distinct.len() <= (self.intervals.len() / 2).max(4)
    }
}
