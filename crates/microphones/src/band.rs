//! A few neighbouring bins of a spectrum, with arithmetic that compiles to wide vectors.

use std::ops::{Add, Div, Mul, Sub};

pub(super) const BINS: usize = 32;
/// The least power, which keeps sums clear of subnormal numbers.
pub(super) const TINY: f32 = 1e-24;

/// A real number for each bin.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; BINS]);

impl Lanes {
    #[inline(always)]
    pub fn all(value: f32) -> Self {
        Self([value; BINS])
    }

    #[inline(always)]
    fn with(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for bin in 0..BINS {
            self.0[bin] = combine(self.0[bin], other.0[bin]);
        }
        self
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(other, |one, other| if one < other { one } else { other })
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(other, |one, other| if one > other { one } else { other })
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self, |value, _| value.sqrt())
    }

    #[inline(always)]
    pub fn sum(mut self) -> f32 {
        for half in [16, 8, 4, 2, 1] {
            for bin in 0..half {
                self.0[bin] += self.0[bin + half];
            }
        }
        self.0[0]
    }

    /// Each bin's mean with its neighbours.
    #[inline(always)]
    pub fn blurred(self) -> Self {
        let (mut below, mut above) = (self, self);
        below.0[1..].copy_from_slice(&self.0[..BINS - 1]);
        above.0[..BINS - 1].copy_from_slice(&self.0[1..]);
        (below + self + above) * (1.0 / 3.0)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(other, f32::$method)
            }
        }

        impl $operator<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.with(Self::all(other), f32::$method)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

/// A complex number for each bin.
#[derive(Clone, Copy, Default)]
pub(super) struct Band {
    pub re: Lanes,
    pub im: Lanes,
}

impl Band {
    /// Whether it is digital silence, as where a microphone is off.
    #[inline(always)]
    pub fn is_off(self) -> bool {
        self.re.0[0] == 0.0 && self.re.0[1] == 0.0
    }

    /// The real part of its product with the conjugate of another.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.re * other.re + self.im * other.im
    }

    #[inline(always)]
    pub fn power(self) -> Lanes {
        self.dot(self) + TINY
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }

    #[inline(always)]
    pub fn times_conjugate(self, other: Self) -> Self {
        Self { re: self.dot(other), im: self.im * other.re - self.re * other.im }
    }

    #[inline(always)]
    pub fn scaled(self, gains: Lanes) -> Self {
        Self { re: self.re * gains, im: self.im * gains }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

/// The power of each frame, averaged with the bins and frames next to it.
#[inline(always)]
pub(super) fn smooth_powers(frames: &[Band]) -> Vec<Lanes> {
    let mut powers = Vec::with_capacity(frames.len());
    let (mut before, mut now) = (frames[0].power(), frames[0].power());
    for next in frames[1..].iter().chain(frames.last()) {
        let after = next.power();
        powers.push(((before + after) * 0.25 + now * 0.5).blurred());
        (before, now) = (now, after);
    }
    powers
}
