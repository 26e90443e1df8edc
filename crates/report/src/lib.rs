//! What every report is made of: a page that opens offline, and plots.
//!
//! A curve, bars or an image displays as an HTML `<figure>` that needs no other file.

pub mod assets;
mod axis;
mod bars;
mod chart;
mod heat;
mod page;

pub use bars::{Bars, Lane};
pub use chart::{Chart, Curve};
pub use heat::{Edge, HeatMap};
pub use page::page;

/// The colours of curves and bars. `page/shared/theme.css` gives each for a light page and for a dark one.
pub const COLOURS: [&str; 12] = [
    "var(--series-0)",
    "var(--series-1)",
    "var(--series-2)",
    "var(--series-3)",
    "var(--series-4)",
    "var(--series-5)",
    "var(--series-6)",
    "var(--series-7)",
    "var(--series-8)",
    "var(--series-9)",
    "var(--series-10)",
    "var(--series-11)",
];

/// The colour of the `index`-th curve. Those past the last are all grey.
fn colour(index: usize) -> &'static str {
    COLOURS.get(index).copied().unwrap_or("var(--muted)")
}

/// Names that are short enough to stand beside an axis. Each keeps the part that tells it from the others.
fn shortened(names: &[String]) -> Vec<String> {
    const LONGEST: usize = 24;
    const START: usize = 8;
    let short = |name: &String| -> String {
        let letters: Vec<char> = name.chars().collect();
        let shared = |other: &String| other.chars().zip(&letters).take_while(|(one, own)| one == *own).count();
        let common = names.iter().filter(|other| *other != name).map(shared).max().unwrap_or(0);
        let end = letters.len().min((LONGEST - 1).max(common + 4));
        let more = if end < letters.len() { "…" } else { "" };
        match end {
            _ if letters.len() <= LONGEST => name.clone(),
            ..LONGEST => String::from_iter(&letters[..end]) + more,
            _ => format!(
                "{}…{}{more}",
                String::from_iter(&letters[..START]),
                String::from_iter(&letters[end + START + 2 - LONGEST..end])
            ),
        }
    };
    let all: Vec<String> = names.iter().map(short).collect();
    let is_clear = |index: usize| (0..all.len()).all(|other| all[other] != all[index] || names[other] == names[index]);
    (0..all.len()).map(|index| if is_clear(index) { &all[index] } else { &names[index] }.clone()).collect()
}

/// About the width in pixels of the longest of these names.
fn longest(names: &[String]) -> f64 {
    6.8 * names.iter().map(|name| name.chars().count()).max().unwrap_or(0) as f64
}

/// A number to four significant digits, without trailing zeros.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn numbers_are_short() {
        assert_eq!([0.1 + 0.2, -0.0, 12345.6, 2.5e-7].map(number), ["0.3", "0", "12350", "2.5e-7"]);
    }

    #[test]
    fn long_names_stay_apart() {
        let names = [
            "day1_patient_sample_number_0007_a",
            "day1_patient_sample_number_0012_a",
            "day2_patient_sample_number_0007_a",
        ];
        let short = shortened(&names.map(str::to_owned));
        assert_eq!(short, ["day1_pat…_number_0007_a", "day1_pat…_number_0012_a", "day2_patient_sample_num…"]);
    }

    #[test]
    fn names_stay_text() {
        let chart = Chart::new("<x>", "y").with(Curve::new([(0.0, 1.0), (1.0, 2.0)]).named("<script>"));
        let image = HeatMap::new(array![[0.0, f64::NAN]].view()).caption("\"><script>");
        let names = ["<script>".to_owned()];
        let named = HeatMap::new(array![[1.0]].view()).names(&names);
        let bars = Bars::new("<x>", "<x>", &names).with(Lane::new("<x>").stack("<script>", 0, vec![1.0]));
        for html in [chart.to_string(), image.to_string(), named.to_string(), bars.to_string()] {
            assert!(!html.contains("<script>") && !html.contains("<x>"), "{html}");
        }
    }

    #[test]
    fn flat_and_empty_curves_have_finite_coordinates() {
        for points in [vec![], vec![(1.0, 0.0)], vec![(0.0, 3.0), (1.0, 3.0), (2.0, f64::NAN)]] {
            let chart = Chart::new("x", "y").with(Curve::new(points));
            for html in [chart.to_string(), chart.log_y().to_string()] {
                assert!(!html.contains("NaN") && !html.contains("inf"), "{html}");
            }
        }
    }

    #[test]
    fn a_long_curve_is_thinned_and_keeps_its_peak() {
        let spike = (0..100_000).map(|i| (f64::from(i), if i == 54_321 { 8.0 } else { 0.0 }));
        let html = Chart::new("x", "y").with(Curve::new(spike)).to_string();
        assert!(html.len() < 40_000 && html.contains(">8</text>"));
    }
}
