//! Who is heard when: Audacity label tracks, RTTM and tables of start, end and name.

mod rttm;
mod table;

use std::collections::HashSet;
use std::path::Path;

use crate::audio::Reader;
use crate::error::ensure;
use crate::input::read_text;
use crate::model::{Examples, SHORTEST_SPAN, Strictness};
use crate::time::Span;
use crate::{Error, Result};

const LARGEST_FILE: u64 = 16 << 20;
/// The label on times that no model explains. It names no source.
pub(crate) const UNEXPLAINED: &str = "(unexplained)";

/// Named stretches of a recording. Names that differ only in case, or in `_` for a space, are one name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels(Vec<(Span, String)>);

/// What decides whether two names are the same.
pub(crate) fn name_key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase()
}

impl Labels {
    /// Reads a file, whose content says what kind it is. An RTTM file of several recordings gives those of `recording`.
    pub fn open(path: impl AsRef<Path>, recording: &Path) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, LARGEST_FILE)?.replace("\r\n", "\n").replace('\r', "\n");
        let labels = if rttm::recognises(&text) { rttm::parse(&text, recording) } else { table::parse(&text) };
        let labels = labels.map_err(|error| Error::malformed(path, error))?;
        if labels.is_empty() {
            return Err(Error::malformed(path, "no labelled stretch; a line needs a start, a later end and a name"));
        }
        Ok(Self(labels))
    }

    /// Adds a stretch.
    pub fn add(&mut self, span: Span, name: &str) {
        self.0.push((span, name.to_owned()));
    }

    /// Every stretch, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (Span, &str)> {
        self.0.iter().map(|(span, name)| (*span, name.as_str()))
    }

    /// The sources' names, each as it is first spelled.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = HashSet::from([name_key(UNEXPLAINED)]);
        self.iter().map(|label| label.1).filter(|name| seen.insert(name_key(name))).collect()
    }

    /// The stretches that have this name and no other, in order.
    pub fn alone(&self, name: &str) -> Vec<Span> {
        let key = name_key(name);
        let (own, others): (Vec<_>, Vec<_>) = self.iter().partition(|label| name_key(label.1) == key);
        let [own, others] = [own, others].map(|labels| Span::merge(labels.into_iter().map(|label| label.0).collect()));
        let mut alone = Vec::new();
        for Span { mut start, end } in own {
            let first = others.partition_point(|other| other.end <= start);
            for other in others[first..].iter().take_while(|other| other.start < end) {
                alone.push(Span { start, end: other.start });
                start = other.end;
            }
            alone.push(Span { start, end });
        }
        alone.retain(|span| span.end - span.start > 1e-6);
        alone
    }

    /// The stretches in which `name` is alone for long enough to learn from.
    pub fn usable(&self, name: &str) -> Vec<Span> {
        self.alone(name).into_iter().filter(|span| span.end - span.start >= SHORTEST_SPAN).collect()
    }

    pub(crate) fn sort(&mut self) {
        self.0.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    }

    /// The text of an Audacity label track.
    pub fn to_audacity(&self) -> String {
        self.iter().map(|(span, name)| format!("{:.3}\t{:.3}\t{name}\n", span.start, span.end)).collect()
    }

    /// The text of an RTTM file.
    pub fn to_rttm(&self, recording: &Path) -> String {
        self.iter().map(|(span, name)| rttm::line(recording, span, name)).collect()
    }
}

impl Examples {
    /// Adds the stretches of a recording in which the labels have `name` alone.
    pub fn add_labelled(&mut self, recording: &Reader, labels: &Labels, name: &str) -> Result<&mut Self> {
        let names = labels.names();
        let known = names.iter().any(|known| name_key(known) == name_key(name));
        ensure!(known, "no label is named {name:?}; the names are {}", names.join(", "));
        let spans = labels.usable(name);
        ensure!(!spans.is_empty(), "the labels never have {name} alone for {SHORTEST_SPAN} s");
        self.add_stretches(recording, &spans, Strictness::Labelled)
    }
}

/// A label from the parts of a line, or nothing for one that marks a point.
fn label(line: u64, start: f64, end: f64, name: &str) -> Result<Option<(Span, String)>> {
    if start == end {
        return Ok(None);
    }
    let span = Span::new(start, end).map_err(|error| on_line(line, error))?;
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    ensure!(!name.is_empty(), "line {line}: the label {span} has no name");
    Ok(Some((span, name)))
}

fn on_line(line: u64, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("line {line}: {cause}"))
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
