//! Quantiles, by selection.

/// The value that has the `share` of `values` below it, or `None` if there are none. It reorders them.
pub fn quantile<T: Copy + Into<f64>>(values: &mut [T], share: f64) -> Option<T> {
    // A share such as 0.93 is stored a little too low, and must still reach its place.
    let place = ((share * values.len() as f64 + 1e-7) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(place, |one, other| (*one).into().total_cmp(&(*other).into())).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_value_at_that_place_in_order() {
        for length in 1..400 {
            let mut values: Vec<u32> = (0..length).rev().collect();
            for percent in [0, 5, 29, 50, 57, 93, 100] {
                let wanted = (length * percent / 100).min(length - 1);
                assert_eq!(quantile(&mut values, f64::from(percent) / 100.0), Some(wanted));
            }
        }
        assert_eq!(quantile::<f32>(&mut [], 0.5), None);
    }
}
