//! Rows and columns that sum the others, and so are not data.

use ndarray::{Array1, Array2, Axis};

use super::heading::bare;
use super::{Names, Notice};

const TOTALS: [&str; 10] = ["total", "totals", "totale", "totaal", "sum", "summe", "somme", "suma", "gesamt", "all"];
const MEANS: [&str; 3] = ["mean", "average", "avg"];
/// How far a named total may be off, since what it sums was rounded. One with any other name must be exact.
const ROUNDED: f64 = 0.01;
const EXACT: f64 = 1e-9;
/// One with another name must sum at least this many lines, of at least this many numbers. A mixture can sum two.
const LEAST_SUMMED: usize = 3;

/// Takes the totals and means out of a table.
pub(super) fn remove(mut values: Array2<f64>, names: &mut Names, notices: &mut Vec<Notice>) -> Array2<f64> {
    for (axis, names, kind) in [(Axis(0), &mut names.rows, "row"), (Axis(1), &mut names.columns, "column")] {
        let count = values.len_of(axis);
        let name = |line: usize| names.get(line).map_or("", String::as_str);
        let is_named = |line: &usize| has_word(name(*line), &TOTALS) || has_word(name(*line), &MEANS);
        let named: Vec<usize> = (0..count).filter(is_named).collect();
        let line = |line: usize| values.index_axis(axis, line).mapv(|value| if value.is_nan() { 0.0 } else { value });
        let mut sum = values.fold_axis(axis, 0.0, |sum, value| if value.is_nan() { *sum } else { sum + value });
        let (all, has_gap) = (sum.clone(), values.fold_axis(axis, false, |has_gap, value| *has_gap || value.is_nan()));
        named.iter().for_each(|named| sum -= &line(*named));

        let (others, mut removed) = (count - named.len(), Vec::new());
        for &index in named.iter().filter(|_| others > 1) {
            let scale = if has_word(name(index), &MEANS) { others as f64 } else { 1.0 };
            if agree(&(line(index) * scale), &sum, &has_gap, ROUNDED) {
                removed.push(index);
            } else if ["total", "totals", "sum", "grand total"].contains(&&*bare(name(index))) {
                notices.push(Notice::PossibleTotal(name(index).to_owned()));
            }
        }
        if removed.is_empty() && count > LEAST_SUMMED && all.iter().filter(|sum| **sum != 0.0).count() >= LEAST_SUMMED {
            let is_used = |index: &usize| values.index_axis(axis, *index).iter().any(|value| value.abs() > 0.0);
            let sums_enough = (0..count).filter(is_used).nth(LEAST_SUMMED).is_some();
            removed.extend(
                [count - 1, 0].into_iter().find(|end| sums_enough && agree(&(2.0 * line(*end)), &all, &has_gap, EXACT)),
            );
        }
        for &index in &removed {
            let which = if name(index).is_empty() { (index + 1).to_string() } else { format!("{:?}", name(index)) };
            notices.push(Notice::TotalSkipped(format!("{kind} {which}")));
        }
        if !removed.is_empty() {
            let kept: Vec<usize> = (0..count).filter(|index| removed.binary_search(index).is_err()).collect();
            *names = kept.iter().filter_map(|index| names.get(*index).cloned()).collect();
            values = values.select(axis, &kept).as_standard_layout().into_owned();
        }
    }
    values
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|letter: char| !letter.is_alphabetic())
        .any(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// Whether they are close wherever no value is missing, and in most places.
fn agree(total: &Array1<f64>, sum: &Array1<f64>, has_gap: &Array1<bool>, tolerance: f64) -> bool {
    let is_close = |at: &usize| (total[*at] - sum[*at]).abs() <= tolerance * sum[*at].abs();
    let used: Vec<usize> = (0..sum.len()).filter(|at| sum[*at] != 0.0 || total[*at] != 0.0).collect();
    used.iter().all(|at| has_gap[*at] || is_close(at)) && 2 * used.iter().filter(|at| is_close(at)).count() > used.len()
}
