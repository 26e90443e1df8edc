//! Labels for other programs: spreadsheets, Praat and ELAN.

use std::collections::HashSet;
use std::fmt::Write;

use separate_base::records::csv_line;
use separate_base::{Span, name_key};
use serde::{Deserialize, Serialize};

use super::{DOUBTFUL, Labels};

/// How much one person speaks in a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    pub speaker: String,
    /// Without their pauses.
    pub seconds: f64,
    /// A turn goes on through pauses, until someone else starts to speak.
    pub turns: usize,
    /// Those of their seconds in which someone else speaks too.
    pub overlap_seconds: f64,
    /// Those that may be someone else's.
    pub doubtful_seconds: f64,
}

impl Labels {
    /// How much each source is heard.
    pub fn totals(&self) -> Vec<Totals> {
        let mut sources: Vec<_> = self.labels.iter().filter(|label| !label.is_remark()).collect();
        sources.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
        let mut turns: Vec<String> = sources.iter().map(|label| name_key(&label.name)).collect();
        turns.dedup();
        let totals = |name: &str| {
            let (key, own) = (name_key(name), Span::merge(self.spans_of(name)));
            let others = sources.iter().filter(|label| name_key(&label.name) != key).map(|label| label.span);
            let length = |spans: &[Span]| spans.iter().map(|span| span.end - span.start).sum::<f64>();
            let within = |spans: Vec<Span>| length(&own) - length(&Span::subtract(own.clone(), spans));
            Totals {
                speaker: name.to_owned(),
                seconds: rounded(length(&own)),
                turns: turns.iter().filter(|turn| **turn == key).count(),
                overlap_seconds: rounded(within(others.collect())),
                doubtful_seconds: rounded(within(self.spans_of(DOUBTFUL))),
            }
        };
        self.names().into_iter().map(totals).collect()
    }

    /// The text of a table with the columns `start`, `end` and `speaker`. It has no remarks.
    pub fn to_csv(&self) -> String {
        let mut text = csv_line(&["start", "end", "speaker"]);
        for label in self.labels.iter().filter(|label| !label.is_remark()) {
            text += &csv_line(&[&format!("{:.3}", label.span.start), &format!("{:.3}", label.span.end), &label.name]);
        }
        text
    }

    /// The text of a Praat TextGrid for a recording of so many `seconds`: a tier for each source, then for each remark.
    pub fn to_textgrid(&self, seconds: f64) -> String {
        let (mut tiers, mut seen) = (self.names(), HashSet::new());
        let remarks = self.labels.iter().filter(|label| label.is_remark()).map(|label| label.name.as_str());
        tiers.extend(remarks.filter(|name| seen.insert(name_key(name))));
        let end = rounded(self.iter().map(|(span, _)| span.end).fold(seconds, f64::max));
        let mut text = format!(
            "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {end}\ntiers? <exists>\n\
             size = {}\nitem []:\n",
            tiers.len()
        );
        for (number, name) in (1..).zip(tiers) {
            // A tier has no holes: silence is an interval with no text.
            let (mut intervals, mut time, quoted) = (Vec::new(), 0.0, name.replace('"', "\"\""));
            for span in Span::merge(self.spans_of(name)) {
                intervals.extend([(time, rounded(span.start), ""), (rounded(span.start), rounded(span.end), &quoted)]);
                time = rounded(span.end);
            }
            intervals.push((time, end, ""));
            intervals.retain(|(start, end, _)| start < end);
            // Writing to a string cannot fail.
            let _ = write!(
                text,
                "    item [{number}]:\n        class = \"IntervalTier\"\n        name = \"{quoted}\"\n        xmin = 0\n        \
                 xmax = {end}\n        intervals: size = {}\n",
                intervals.len()
            );
            for (number, (start, end, words)) in (1..).zip(intervals) {
                let _ = write!(
                    text,
                    "        intervals [{number}]:\n            xmin = {start}\n            xmax = {end}\n            \
                     text = \"{words}\"\n"
                );
            }
        }
        text
    }
}

/// To the millisecond.
fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round().abs() / 1000.0
}
