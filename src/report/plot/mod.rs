//! Curves and images. Each displays as an HTML `<figure>` that needs no other file.

mod axis;
mod chart;
mod heat;

pub(crate) use chart::{Chart, Curve};
pub(crate) use heat::HeatMap;

/// A number to four significant digits, without trailing zeros.
pub(crate) fn number(value: f64) -> String {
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
    fn names_stay_text() {
        let chart = Chart::new("<x>", "y").with(Curve::new([(0.0, 1.0), (1.0, 2.0)]).named("<script>"));
        let image = HeatMap::new(array![[0.0, f64::NAN]].view()).caption("\"><script>");
        for html in [chart.to_string(), image.to_string()] {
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
