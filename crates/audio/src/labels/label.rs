//! One named stretch, as every reader makes it.

use separate_base::{Error, Result, Span, ensure};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Label {
    pub span: Span,
    pub name: String,
}

impl Label {
    /// `None` for a label that marks a point.
    pub(super) fn new(start: f64, end: f64, name: &str) -> Result<Option<Self>> {
        if start == end {
            return Ok(None);
        }
        let span = Span::new(start, end)?;
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(!name.is_empty(), "the label {span} has no name");
        Ok(Some(Self { span, name }))
    }

    /// Whether it is wholly in one pair of parentheses.
    pub(super) fn is_remark(&self) -> bool {
        let inside = self.name.trim().strip_prefix('(').and_then(|name| name.strip_suffix(')'));
        inside.is_some_and(|inside| inside.find(')').is_none_or(|close| inside[..close].contains('(')))
    }
}

/// For `map_err`: says on which line an error arose.
pub(super) fn on_line(line: usize) -> impl Fn(Error) -> Error {
    move |error| error.context(format_args!("line {line}"))
}
