//! Where the segments and words of a JSON transcript lie in its text.

use std::collections::BTreeMap;

use separate_base::{Error, Result};
use serde_json::value::RawValue;
use serde_json::{Deserializer, json};

use super::Part;
use crate::labels::json::times;

/// No transcript has its words deeper than this.
const DEEPEST: usize = 8;

pub(super) fn parts(text: &str) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let found = Deserializer::from_str(text)
        .into_iter()
        .try_for_each(|value| Walk { text, parts: &mut parts }.visit(value?, true, None, 0));
    found.map_err(|error| Error::invalid(format!("damaged JSON ({error})")))?;
    Ok(parts)
}

/// What goes in a part's slot. The first of the `names` says the most.
pub(super) fn fields(part: &Part, names: &[&str]) -> String {
    let mut value = json!(names[0]).to_string();
    if names.len() > 1 {
        value += &format!(", \"speakers\": {}", json!(names));
    }
    if part.slot.is_empty() { format!("\"speaker\": {value}, ") } else { value }
}

struct Walk<'a> {
    text: &'a str,
    parts: &'a mut Vec<Part>,
}

impl Walk<'_> {
    /// Only an object that `is_listed` can be a part. `segment` is the part that it lies in, if any.
    fn visit(
        &mut self,
        value: &RawValue,
        is_listed: bool,
        mut segment: Option<usize>,
        depth: usize,
    ) -> serde_json::Result<()> {
        let offset = |inner: &RawValue| inner.get().as_ptr().addr() - self.text.as_ptr().addr();
        if value.get().starts_with('[') && depth < DEEPEST {
            for item in serde_json::from_str::<Vec<&RawValue>>(value.get())? {
                self.visit(item, true, segment, depth + 1)?;
            }
        } else if value.get().starts_with('{') && depth < DEEPEST {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(value.get())?;
            let own = if is_listed { times(&serde_json::from_str(value.get())?) } else { None };
            // WhisperX gives no times to a word that it cannot align.
            let before = self.parts.last().filter(|_| is_listed && fields.contains_key("word"));
            if let Some((start, end)) = own.or(before.map(|before| (before.start, before.end))) {
                let slot = match fields.get("speaker") {
                    Some(old) => offset(old)..offset(old) + old.get().len(),
                    None => offset(value) + 1..offset(value) + 1,
                };
                self.parts.push(Part { start, end, slot, segment });
                segment = segment.or(Some(self.parts.len() - 1));
            }
            for inner in fields.into_values() {
                self.visit(inner, false, segment, depth + 1)?;
            }
        }
        Ok(())
    }
}
