//! Demands on whole components, which tie all of a factor's points together.

use ndarray::Axis;

use super::volume::Volume;
use super::{Pair, unimodal};

/// What the factors must do, beyond being non-negative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Constraint {
    #[default]
    None,
    /// For each side, whether its components have one peak.
    Unimodal([bool; 2]),
    /// The volume of D's components is a penalty, with this weight.
    Volume(f64),
}

impl Constraint {
    /// The part of it that bears on one side.
    pub(super) fn on(self, side: usize) -> Self {
        match self {
            Self::Unimodal(sides) if sides[side] => self,
            Self::Volume(_) if side == 0 => self,
            _ => Self::None,
        }
    }

    /// What it adds to the loss.
    pub(super) fn penalty(self, factors: &Pair<f32>) -> f64 {
        match self {
            Self::Volume(weight) => Volume::new(factors[0].view(), weight).value,
            _ => 0.0,
        }
    }

    /// Moves factors to where a sweep can start from. The first `held` components of D stay as they are.
    pub(super) fn enforce(self, factors: &mut Pair<f32>, held: usize) {
        match self {
            Self::None => {}
            Self::Unimodal(sides) => {
                for side in (0..2).filter(|&side| sides[side]) {
                    let weights = vec![1.0; factors[side].ncols()];
                    for mut component in factors[side].outer_iter_mut().skip(if side == 0 { held } else { 0 }) {
                        let mut values: Vec<f64> = component.iter().copied().map(f64::from).collect();
                        unimodal::project(&mut values, &weights);
                        component.iter_mut().zip(values).for_each(|(out, value)| *out = value as f32);
                    }
                }
            }
            Self::Volume(_) => {
                let [d, h] = factors;
                for (mut d, mut h) in d.axis_iter_mut(Axis(0)).zip(h.axis_iter_mut(Axis(0))) {
                    let mean = d.sum() / d.len() as f32;
                    h *= mean;
                    d.mapv_inplace(|value| if mean > 0.0 { value / mean } else { 1.0 });
                }
            }
        }
    }
}
