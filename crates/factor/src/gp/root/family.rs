//! Roots of one kernel at a range of lengths, among which a sampler can move smoothly.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::Root;

/// Roots of one shape, at lengths in equal ratios. A single root stands for a length that is fixed.
pub struct Family(pub Vec<Arc<dyn Root>>);

impl Family {
    /// The root at a `place` from 0, the shortest length, to 1, the longest. It is linear between neighbours.
    pub(in crate::gp) fn at(&self, place: f64) -> Box<dyn Root> {
        if let [only] = &self.0[..] {
            return Box::new(Sum(vec![(1.0, only.clone())]));
        }
        let (below, part) = self.locate(place);
        Box::new(Sum(vec![(1.0 - part, self.0[below].clone()), (part, self.0[below + 1].clone())]))
    }

    /// The derivative of that root by the place.
    pub(in crate::gp) fn derivative(&self, place: f64) -> Box<dyn Root> {
        let (below, steps) = (self.locate(place).0, (self.0.len() - 1) as f64);
        Box::new(Sum(vec![(-steps, self.0[below].clone()), (steps, self.0[below + 1].clone())]))
    }

    /// The root below a place, and how far the place is from there to the next.
    fn locate(&self, place: f64) -> (usize, f64) {
        let along = place * (self.0.len() - 1) as f64;
        let below = (along as usize).min(self.0.len() - 2);
        (below, along - below as f64)
    }
}

/// A weighted sum of roots.
struct Sum(Vec<(f64, Arc<dyn Root>)>);

impl Sum {
    fn of(&self, map: impl Fn(&dyn Root) -> Array2<f64>) -> Array2<f64> {
        self.0.iter().map(|(weight, root)| map(&**root) * *weight).reduce(|sum, term| sum + term).expect("a root")
    }
}

impl Root for Sum {
    fn shape(&self) -> (usize, usize) {
        self.0[0].1.shape()
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        self.of(|root| root.apply(latent))
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        self.of(|root| root.adjoint(values))
    }
}
