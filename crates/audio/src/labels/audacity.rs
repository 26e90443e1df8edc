//! Audacity's label tracks: a start, a tab, an end, a tab, and any text. Nothing is quoted or escaped.

use separate_base::{Clock, Result};

use super::label::{Label, on_line};

/// The times and the text of a line.
fn fields(line: &str) -> Option<(f64, f64, &str)> {
    let mut fields = line.splitn(3, '\t');
    let (Clock(start), Clock(end)) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let text = fields.next().unwrap_or("").trim();
    (!text.contains('\t')).then_some((start, end, text))
}

/// The lines that hold labels. A line that starts with a backslash gives the frequencies of the label above it.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('\\'))
}

pub(super) fn recognises(text: &str) -> bool {
    lines(text).all(|(_, line)| fields(line).is_some())
}

pub(super) fn parse(text: &str) -> Result<Vec<Label>> {
    let mut labels = Vec::new();
    for (number, line) in lines(text) {
        let Some((start, end, text)) = fields(line) else { continue };
        // A spreadsheet that saves the file may put the text in quotes.
        let name = match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(quoted) => quoted.replace("\"\"", "\""),
            None => text.to_owned(),
        };
        // Audacity makes a label at a key press, and many are left without text.
        if !name.trim().is_empty() {
            labels.extend(Label::new(start, end, &name).map_err(on_line(number))?);
        }
    }
    Ok(labels)
}
