//! The stage that follows the level and the noise floor. A frame depends on the one before, so it alone is serial.

use ndarray::{Array2, ArrayView2};
use separate_audio::Level;
use separate_math::linalg::rows::{row, row_mut};
use separate_simd::vectorized;

use super::background::{Background, Role};
use super::layout::Layout;
use crate::model::Model;

pub(super) struct Tracking {
    /// What brings each frame to the refiner's standard level.
    pub gains: Vec<f32>,
    /// The amplitudes of the noise in each frame.
    pub noise: Array2<f32>,
    /// The share of each band that rises above the noise.
    pub foreground: Array2<f32>,
    level: Level,
    background: Option<Background>,
}

impl Tracking {
    /// With no `role`, nobody wants the background, and only the level is followed.
    pub(super) fn new(layout: &Layout, models: &[&Model], role: Option<Role>) -> Self {
        let shape = (layout.capacity().frames, layout.bands.len());
        Self {
            gains: vec![0.0; shape.0],
            noise: Array2::zeros(shape),
            foreground: Array2::zeros(shape),
            level: Level::new(layout.framing),
            background: role.map(|role| Background::new(role, models, layout.framing, &layout.bands)),
        }
    }

    pub(super) fn run(&mut self, amplitudes: ArrayView2<'_, f32>) {
        vectorized(
            #[inline(always)]
            || {
                for frame in 0..amplitudes.nrows() {
                    let amplitudes = row(amplitudes, frame);
                    self.gains[frame] = self.level.gain(amplitudes);
                    if let Some(background) = &mut self.background {
                        let noise = row_mut(self.noise.view_mut(), frame);
                        background.follow(amplitudes, noise, row_mut(self.foreground.view_mut(), frame));
                    }
                }
            },
        );
    }

    pub(super) fn clear(&mut self) {
        self.level.restart(0, 0.0);
        if let Some(background) = &mut self.background {
            background.clear();
        }
    }
}
