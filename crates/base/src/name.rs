//! Names of sources, and the file names that stand for them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result, ensure};

const LONGEST: usize = 200;

/// A source's name is any one line of text.
pub fn check_name(name: &str) -> Result<()> {
    ensure!(!name.trim().is_empty(), "a source's name cannot be empty");
    ensure!(name.len() <= LONGEST, "the name {name:.40}… is over the limit of {LONGEST} bytes");
    ensure!(!name.contains(char::is_control), "the name {name:?} holds a control character");
    Ok(())
}

/// `name` with an underscore for whatever could lead out of a folder, hide a file or be refused by a file system.
pub fn file_stem(name: &str) -> String {
    let safe = |(index, letter): (usize, char)| {
        let special = r#"/\:*?"<>|"#.contains(letter) || letter.is_control() || (index == 0 && letter == '.');
        if special { '_' } else { letter }
    };
    name.char_indices().map(safe).collect()
}

/// The name of a source's output file. Windows takes `aux.wav` or `com1.wav` for a device, so those get an underscore.
pub fn file_name(name: &str, extension: &str) -> String {
    let stem = file_stem(name);
    let (first, rest) = stem.split_at(stem.find('.').unwrap_or(stem.len()));
    let underscore = if is_device(first) { "_" } else { "" };
    format!("{first}{underscore}{rest}.{extension}")
}

fn is_device(name: &str) -> bool {
    let name = name.trim_end().to_ascii_uppercase();
    let port = name.strip_prefix("COM").or(name.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number));
    is_port || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&name.as_str())
}

/// What decides whether two names are the same: not case, `_` for a space, or how an accent is encoded.
pub fn name_key(name: &str) -> String {
    let words = name.split(|letter: char| letter.is_whitespace() || letter == '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase().nfc().collect()
}

/// Fails if two names would share a file, on a file system that ignores case and the encoding of accents too.
pub fn check_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashMap::new();
    for name in names {
        let file: String = file_name(name, "").to_lowercase().nfc().collect();
        let Some(before) = seen.insert(file, name) else { continue };
        ensure!(before != name, "two sources are both named {name:?}");
        return Err(Error::invalid(format!("the names {before:?} and {name:?} would share a file")));
    }
    Ok(())
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest_name<'a>(name: &str, candidates: &'a [String]) -> Option<&'a String> {
    candidates.iter().min_by_key(|other| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_windows_reserves_make_usable_files() {
        for (name, file) in [("aux", "aux_.wav"), ("Con", "Con_.wav"), ("nul.2", "nul_.2.wav"), ("COM1 ", "COM1 _.wav")]
        {
            assert_eq!(file_name(name, "wav"), file);
        }
        for name in ["Connie", "com", "com12", "aux in"] {
            assert_eq!(file_name(name, "wav"), format!("{name}.wav"));
        }
        assert!(check_distinct(["aux", "Aux_"]).is_err() && check_distinct(["Zo\u{eb}", "Zoe\u{308}"]).is_err());
    }
}
