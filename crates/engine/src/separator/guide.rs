//! Giving the sound whole to a source that labels say is alone.

use separate_audio::labels::Labels;
use separate_base::{Error, ErrorKind, Result, Span, name_key};

/// Seconds over which a stretch takes hold. The fade lies just outside it, so that the stretch itself is whole.
const FADE: f64 = 0.05;

/// Stretches in order, none overlapping another, each with its stem.
#[derive(Default)]
pub struct Guide(Vec<(Span, usize)>);

impl Guide {
    pub fn new(labels: &Labels, stems: &[impl AsRef<str>]) -> Result<Self> {
        let mut stretches = Vec::new();
        for name in labels.names() {
            let stem = stems.iter().position(|stem| name_key(stem.as_ref()) == name_key(name)).ok_or_else(|| {
                let stems: Vec<&str> = stems.iter().map(AsRef::as_ref).collect();
                Error::new(
                    ErrorKind::NoSuchStem,
                    format!("the guide names {name:?}, but the stems are {}", stems.join(", ")),
                )
            })?;
            stretches.extend(labels.alone(name).into_iter().map(|span| (span, stem)));
        }
        stretches.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
        Ok(Self(stretches))
    }

    /// The stem that takes the sound at this time, and how fully.
    pub(super) fn at(&self, seconds: f64) -> Option<(usize, f32)> {
        let next = self.0.partition_point(|(span, _)| span.end <= seconds);
        let hold = |(span, stem): &(Span, usize)| {
            (*stem, (1.0 - (span.start - seconds).max(seconds - span.end).max(0.0) / FADE) as f32)
        };
        let around = self.0[next.saturating_sub(1)..].iter().take(2).map(hold);
        around.filter(|(_, hold)| *hold > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
