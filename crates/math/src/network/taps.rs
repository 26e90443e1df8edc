//! Which three frames a block of the network sees, in training and in use.

use separate_simd::math;

/// The frames that a block sees at once.
pub(super) const TAPS: usize = 3;

/// Stretches of sound that lie one after another in the rows of a matrix. No tap sees from one into another.
#[derive(Clone, Copy)]
pub struct Excerpts {
    /// The length of each.
    pub frames: usize,
    /// Whether each is a loop, whose last frame leads into its first. Otherwise there is nothing past its ends.
    pub looped: bool,
}

impl Excerpts {
    /// The frame that lies `offset` after `frame` in the same excerpt, if any.
    #[inline(always)]
    fn shift(self, frame: usize, offset: isize) -> Option<usize> {
        let within = frame % self.frames;
        let shifted = within as isize + offset;
        let wrapped = shifted.rem_euclid(self.frames as isize);
        (self.looped || wrapped == shifted).then_some(frame - within + wrapped as usize)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Taps {
    /// The frames from one tap to the next.
    dilation: usize,
    /// The tap that is the present frame: the middle one, or the last if the network is causal.
    present: usize,
}

impl Taps {
    pub fn new(dilation: usize, causal: bool) -> Self {
        Self { dilation, present: if causal { TAPS - 1 } else { TAPS / 2 } }
    }

    /// The frames from the first tap to the present.
    pub fn behind(self) -> usize {
        self.present * self.dilation
    }

    /// The frames from the present to the last tap.
    pub fn ahead(self) -> usize {
        (TAPS - 1 - self.present) * self.dilation
    }

    pub fn present(self) -> usize {
        self.present
    }

    /// The frame that each tap of `frame` sees, if any.
    #[inline(always)]
    pub fn seen(self, frame: usize, excerpts: Excerpts) -> [Option<usize>; TAPS] {
        std::array::from_fn(|tap| excerpts.shift(frame, self.offset(tap)))
    }

    /// The frame that sees `frame` through each tap, if any.
    #[inline(always)]
    pub fn seeing(self, frame: usize, excerpts: Excerpts) -> [Option<usize>; TAPS] {
        std::array::from_fn(|tap| excerpts.shift(frame, -self.offset(tap)))
    }

    #[inline(always)]
    fn offset(self, tap: usize) -> isize {
        (tap * self.dilation) as isize - self.behind() as isize
    }
}

/// Writes the sum of some `frames` of the `values`, one for each tap, each times that tap's part of the `weights`.
#[inline(always)]
pub(super) fn weigh(values: &[f32], frames: [Option<usize>; TAPS], weights: &[f32], out: &mut [f32]) {
    let size = out.len();
    if let [Some(first), Some(second), Some(third)] = frames {
        let (early, rest) = weights.split_at(size);
        let (middle, late) = rest.split_at(size);
        let values = values[first * size..].iter().zip(&values[second * size..]).zip(&values[third * size..]);
        let weights = early.iter().zip(middle).zip(late);
        for ((out, ((first, second), third)), ((early, middle), late)) in out.iter_mut().zip(values).zip(weights) {
            *out = early * first + middle * second + late * third;
        }
        return;
    }
    out.fill(0.0);
    for (frame, weights) in frames.into_iter().zip(weights.chunks_exact(size)) {
        if let Some(frame) = frame {
            math::add_products(out, weights, &values[frame * size..]);
        }
    }
}
