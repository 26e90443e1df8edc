//! What one cell of a text table says.

/// How programs and people write a missing value, in lower case.
const MISSING: [&str; 13] = ["", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none", "missing", "?", "-", "."];
/// Marks that only ever part groups of three digits.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The cell's number, NaN for a missing value, or `None` for anything else.
pub(super) fn value(cell: &str, decimal_comma: bool) -> Option<f64> {
    if !decimal_comma && let Ok(value) = cell.parse::<f64>() {
        return Some(value);
    }
    if is_missing(cell) {
        return Some(f64::NAN);
    }
    let (mark, grouper) = if decimal_comma { (',', '.') } else { ('.', ',') };
    let cell = cell.replace('−', "-");
    let (whole, fraction) = cell.split_once(mark).map_or((cell.as_str(), None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split(|letter| letter == grouper || SPACERS.contains(&letter)).collect();
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let lead = groups[0].trim_start_matches(['-', '+']);
    let grouped = (1..=3).contains(&lead.len())
        && !lead.starts_with('0')
        && digits(lead)
        && groups[1..].iter().all(|group| group.len() == 3 && digits(group));
    if groups.len() > 1 && !grouped {
        return None;
    }
    fraction.map_or(groups.concat(), |fraction| format!("{}.{fraction}", groups.concat())).parse().ok()
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The cell's value under whichever decimal mark gives it one.
pub(super) fn any_value(cell: &str) -> Option<f64> {
    value(cell, false).or_else(|| value(cell, true))
}

pub(super) fn is_word(cell: &str) -> bool {
    any_value(cell).is_none()
}

pub(super) fn is_number(cell: &str) -> bool {
    any_value(cell).is_some_and(|value| !value.is_nan())
}
