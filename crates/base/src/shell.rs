//! Commands that a page shows, for the user to paste into a shell.

/// The words as one line of a POSIX shell, each quoted if it needs that.
pub fn line(words: &[String]) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/.,:=_+-".contains(letter);
    let quoted = |word: &String| {
        if !word.is_empty() && word.chars().all(is_plain) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// A path as a word of a command, which cannot be taken for a flag.
pub fn path(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
}
