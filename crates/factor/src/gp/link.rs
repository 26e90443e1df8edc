//! Links: increasing maps from a standard normal to a positive variable of mean 1.
//!
//! Q is the normal's upper tail and φ its density. Everything goes through −ln Q, which stays accurate in both tails
//! where the textbook ½ − ½ erf does not.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, PI};

use errorfunctions::RealErrorFunctions;

/// An increasing map from a standard normal to a positive variable of mean 1.
pub trait Link: Send + Sync {
    /// The value at `g`, and its derivative.
    fn warp(&self, g: f64) -> (f64, f64);

    /// Roughly the `g` that gives `value`, kept among likely ones. For starting points.
    fn unwarp(&self, value: f64) -> f64 {
        let (mut low, mut high) = (-3.0, 9.0);
        for _ in 0..12 {
            let middle = 0.5 * (low + high);
            if self.warp(middle).0 < value { low = middle } else { high = middle }
        }
        0.5 * (low + high)
    }
}

/// −ln Q(g).
pub struct Exponential;

impl Link for Exponential {
    fn warp(&self, g: f64) -> (f64, f64) {
        let scaled_tail = 0.5 * (g.abs() * FRAC_1_SQRT_2).erfcx();
        let peak = (2.0 * PI).sqrt().recip();
        if g > 0.0 {
            return (0.5 * g * g - scaled_tail.ln(), peak / scaled_tail);
        }
        let bell = (-0.5 * g * g).exp();
        let below = scaled_tail * bell;
        (-(-below).ln_1p(), peak * bell / (1.0 - below))
    }
}

/// The u with Q(u) = Q(g)/2: the paper's rectified Gaussian.
pub struct HalfNormal;

impl Link for HalfNormal {
    fn warp(&self, g: f64) -> (f64, f64) {
        let u = if g > 0.0 { upper_half(g) } else { lower_half(g) };
        let width = FRAC_PI_2.sqrt();
        (width * u, 0.5 * width * (0.5 * (u - g) * (u + g)).exp())
    }
}

/// Solves −ln Q(u) = −ln Q(g) + ln 2 by Halley's method, from a guess that is right at zero and at infinity.
fn upper_half(g: f64) -> f64 {
    let target = Exponential.warp(g).0 + LN_2;
    (0..2).fold((g * g + 2.0 * LN_2 - 0.931 / (1.0 + 0.8 * g + 0.5 * g * g)).sqrt(), |u, _| {
        let (value, hazard) = Exponential.warp(u);
        let step = (value - target) / hazard;
        u - step / (1.0 - 0.5 * step * (hazard - u))
    })
}

/// Solves erf(u/√2) = 1 − Q(g) by Halley's method, from the series of the inverse.
fn lower_half(g: f64) -> f64 {
    let below = 0.5 * libm::erfc(-g * FRAC_1_SQRT_2);
    let first = below * FRAC_PI_2.sqrt();
    (0..2).fold(first * (1.0 + first * first / 6.0), |u, _| {
        let step = (libm::erf(u * FRAC_1_SQRT_2) - below) / (FRAC_2_PI.sqrt() * (-0.5 * u * u).exp());
        u - step / (1.0 + 0.5 * step * u)
    })
}

/// (−ln Q(g))^(1/shape). Shape 1 is the exponential; a smaller one is sparser, and a larger one avoids zero.
pub struct Weibull {
    power: f64,
    scale: f64,
}

impl Weibull {
    pub fn new(shape: f64) -> Self {
        Self { power: shape.recip(), scale: libm::tgamma(1.0 + shape.recip()).recip() }
    }

    /// The derivative of a `value` of this link by the logarithm of the shape, at the same Gaussian.
    pub(super) fn by_log_shape(&self) -> impl Fn(f64) -> f64 {
        const STEP: f64 = 1e-5;
        let digamma = (libm::lgamma(1.0 + self.power + STEP) - libm::lgamma(1.0 + self.power - STEP)) / (2.0 * STEP);
        move |value| if value > 0.0 { value * (self.power * digamma - (value / self.scale).ln()) } else { 0.0 }
    }
}

impl Link for Weibull {
    fn warp(&self, g: f64) -> (f64, f64) {
        let (base, derivative) = Exponential.warp(g);
        let value = self.scale * base.powf(self.power);
        (value, self.power * value * (derivative / base.max(f64::MIN_POSITIVE)))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::sync::Arc;

    use super::*;

    pub fn every_link() -> [Arc<dyn Link>; 4] {
        [Arc::new(Exponential), Arc::new(HalfNormal), Arc::new(Weibull::new(0.6)), Arc::new(Weibull::new(2.5))]
    }

    fn close(a: f64, b: f64, tolerance: f64) -> bool {
        (a - b).abs() <= tolerance * b.abs()
    }

    /// Checks the defining equations through libm's erf and erfc, each on the side where it is accurate.
    #[test]
    fn links_give_their_marginals_far_into_the_tails() {
        let upper = |x: f64| 0.5 * libm::erfc(x * FRAC_1_SQRT_2);
        for g in (-140..=140).map(|i| f64::from(i) / 4.0) {
            let (e, u) = (Exponential.warp(g).0, HalfNormal.warp(g).0 / FRAC_PI_2.sqrt());
            assert!(close((-e).exp(), upper(g), 1e-11) && close(-(-e).exp_m1(), upper(-g), 1e-11), "{g}");
            assert!(close(2.0 * upper(u), upper(g), 1e-11), "{g}");
            assert!(close(libm::erf(u * FRAC_1_SQRT_2), upper(-g), 1e-11), "{g}");
        }
    }

    #[test]
    fn derivatives_agree_with_finite_differences_and_stay_finite() {
        for link in every_link() {
            for g in [-20.0, -8.0, -1.0, 0.0, 0.3, 8.5, 40.0] {
                assert!(close(link.warp(g).1, (link.warp(g + 1e-5).0 - link.warp(g - 1e-5).0) / 2e-5, 1e-6), "{g}");
            }
            for (value, derivative) in [-1e4, -39.0, 1e4].map(|g| link.warp(g)) {
                assert!(value.is_finite() && value >= 0.0 && derivative.is_finite());
            }
        }
    }

    #[test]
    fn links_have_mean_one_and_can_be_undone() {
        for link in every_link() {
            let weighted = |g: f64| link.warp(g).0 * (-0.5 * g * g).exp() / (2.0 * PI).sqrt();
            assert!(close((-100..100).map(|i| 0.1 * weighted(f64::from(i) / 10.0)).sum(), 1.0, 1e-8));
            assert!((link.unwarp(link.warp(1.3).0) - 1.3).abs() < 0.01);
        }
    }
}
