//! Whether chains agree, and how much they are worth (Gelman et al., Bayesian Data Analysis, 3rd edition, §11.4–5).

use ndarray::{ArrayView2, Axis, concatenate, s};

/// Diagnostics of one sampled quantity.
#[derive(Clone, Copy, Debug)]
pub struct Mixing {
    /// Split R-hat: the spread of all draws over the spread within half a chain. Near 1 when the chains agree.
    pub r_hat: f64,
    /// The number of independent draws that would estimate the mean as well.
    pub effective: f64,
}

/// `draws` has a chain of at least four draws in each row. `None` for a quantity that never changes.
pub fn mixing(draws: ArrayView2<'_, f64>) -> Option<Mixing> {
    let n = draws.ncols() / 2;
    let halves = concatenate![Axis(0), draws.slice(s![.., ..n]), draws.slice(s![.., n..2 * n])];
    let within = halves.var_axis(Axis(1), 1.0).mean()?;
    let overall = within * (n - 1) as f64 / n as f64 + halves.mean_axis(Axis(1))?.var(1.0);
    if overall <= 0.0 {
        return None;
    }
    let correlation = |lag: usize| {
        let change = &halves.slice(s![.., lag..]) - &halves.slice(s![.., ..n - lag]);
        1.0 - change.pow2().sum() / (change.len() as f64 * 2.0 * overall)
    };
    let pairs = (0..n / 2).map(|pair| correlation(2 * pair) + correlation(2 * pair + 1));
    let time = 2.0 * pairs.take_while(|&sum| sum > 0.0).sum::<f64>() - 1.0;
    Some(Mixing { r_hat: (overall / within).sqrt().min(1e6), effective: halves.len() as f64 / time.max(1.0) })
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use separate_math::testing::noise;

    #[test]
    fn an_autoregression_has_its_known_effective_size() {
        let mut draws = noise((4, 5000), 1);
        draws.accumulate_axis_inplace(Axis(1), |before, now| *now += 0.8 * before);
        let found = mixing(draws.view()).unwrap();
        let expected = 20_000.0 * (1.0 - 0.8) / (1.0 + 0.8);
        assert!(found.r_hat < 1.01 && (found.effective / expected - 1.0).abs() < 0.2, "{found:?}");
    }

    #[test]
    fn a_chain_that_is_elsewhere_shows() {
        let mut draws = noise((4, 200), 2);
        draws.row_mut(0).mapv_inplace(|value| value + 2.0);
        let found = mixing(draws.view()).unwrap();
        assert!(found.r_hat > 1.5 && found.effective < 20.0, "{found:?}");
        assert!(mixing(Array2::ones((4, 10)).view()).is_none());
    }
}
