//! Names of sources, and the file names that stand for them.

use std::collections::HashMap;

use crate::Result;
use crate::error::ensure;

const LONGEST: usize = 200;

/// A source's name is any one line of text.
pub(super) fn check(name: &str) -> Result<()> {
    ensure!(!name.trim().is_empty(), "a source's name cannot be empty");
    ensure!(name.len() <= LONGEST, "the name {name:.40}… is over the limit of {LONGEST} bytes");
    ensure!(!name.contains(char::is_control), "the name {name:?} holds a control character");
    Ok(())
}

/// `name` with an underscore for whatever could lead out of a folder, hide a file or be refused by a file system.
pub(crate) fn file_stem(name: &str) -> String {
    let safe = |(index, letter): (usize, char)| {
        let special = r#"/\:*?"<>|"#.contains(letter) || letter.is_control() || (index == 0 && letter == '.');
        if special { '_' } else { letter }
    };
    name.char_indices().map(safe).collect()
}

/// Fails if two names would share a file, on a file system that ignores case too.
pub(crate) fn check_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashMap::new();
    for name in names {
        let before = seen.insert(file_stem(name).to_lowercase(), name);
        ensure!(before != Some(name), "two sources are both named {name:?}");
        ensure!(before.is_none(), "the names {:?} and {name:?} would share a file", before.unwrap_or_default());
    }
    Ok(())
}

/// The candidate that `name` is most likely a slip for.
pub(super) fn nearest<'a>(name: &str, candidates: &'a [String]) -> Option<&'a String> {
    candidates.iter().min_by_key(|other| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()))
}
