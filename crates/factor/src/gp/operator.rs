//! How the product DH is observed: whole, through A·DH·B', or through a list of weights.

use ndarray::{Array2, ArrayView2};
use separate_math::linalg::dense::product;

use super::Pair;

/// A linear map from DH to a list of observations. It takes the factors, so that it need not form DH.
pub trait Operator: Send + Sync {
    /// The shape of DH.
    fn shape(&self) -> [usize; 2];
    /// The predicted observations.
    fn apply(&self, factors: &Pair) -> Vec<f64>;
    /// The gradient, for each factor, of the predictions summed with these weights.
    fn adjoint(&self, weights: &[f64], factors: &Pair) -> Pair;
    /// The same operator with each coefficient squared, whose adjoint gives the diagonal of the curvature.
    fn squared(&self) -> Box<dyn Operator>;
    /// The observations as a matrix, if they are the entries of DH themselves.
    fn as_matrix<'a>(&self, _values: &'a [f64]) -> Option<ArrayView2<'a, f64>> {
        None
    }
}

/// Every entry of a matrix of this shape, row by row.
#[derive(Clone, Copy)]
pub struct Identity(pub [usize; 2]);

impl Operator for Identity {
    fn shape(&self) -> [usize; 2] {
        self.0
    }

    fn apply(&self, [d, h]: &Pair) -> Vec<f64> {
        product(d.t(), h.view()).into_raw_vec_and_offset().0
    }

    fn adjoint(&self, weights: &[f64], [d, h]: &Pair) -> Pair {
        let weights = ArrayView2::from_shape(self.0, weights).expect("one weight for each entry");
        [product(h.view(), weights.t()), product(d.view(), weights)]
    }

    fn squared(&self) -> Box<dyn Operator> {
        Box::new(*self)
    }

    fn as_matrix<'a>(&self, values: &'a [f64]) -> Option<ArrayView2<'a, f64>> {
        ArrayView2::from_shape(self.0, values).ok()
    }
}

/// Every entry of A·DH·B'. A missing matrix is the identity.
pub struct Bilinear {
    pub matrices: [Option<Array2<f64>>; 2],
    pub observed: Identity,
}

impl Bilinear {
    fn carry(&self, factors: &Pair, orient: impl Fn(ArrayView2<'_, f64>) -> ArrayView2<'_, f64>) -> Pair {
        [0, 1].map(|side| match &self.matrices[side] {
            Some(matrix) => product(factors[side].view(), orient(matrix.view())),
            None => factors[side].clone(),
        })
    }

    fn forward(&self, factors: &Pair) -> Pair {
        self.carry(factors, |matrix| matrix.reversed_axes())
    }
}

impl Operator for Bilinear {
    fn shape(&self) -> [usize; 2] {
        [0, 1].map(|side| self.matrices[side].as_ref().map_or(self.observed.0[side], Array2::ncols))
    }

    fn apply(&self, factors: &Pair) -> Vec<f64> {
        self.observed.apply(&self.forward(factors))
    }

    fn adjoint(&self, weights: &[f64], factors: &Pair) -> Pair {
        self.carry(&self.observed.adjoint(weights, &self.forward(factors)), |matrix| matrix)
    }

    fn squared(&self) -> Box<dyn Operator> {
        let matrices = self.matrices.each_ref().map(|matrix| matrix.as_ref().map(|matrix| matrix.pow2()));
        Box::new(Self { matrices, observed: self.observed })
    }
}

/// One entry of DH's part in one observation.
#[derive(Clone, Copy)]
pub struct Term {
    pub observation: u32,
    pub row: u32,
    pub column: u32,
    pub weight: f64,
}

/// Observations that are each a weighted sum of a few entries.
pub struct Weighted {
    pub shape: [usize; 2],
    pub observations: usize,
    pub terms: Vec<Term>,
}

impl Operator for Weighted {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn apply(&self, factors: &Pair) -> Vec<f64> {
        let (rank, [d, h]) = (factors[0].nrows(), by_point(factors));
        let mut predicted = vec![0.0; self.observations];
        for term in &self.terms {
            let (d, h) = (&d[term.row as usize * rank..][..rank], &h[term.column as usize * rank..][..rank]);
            predicted[term.observation as usize] += term.weight * d.iter().zip(h).map(|(d, h)| d * h).sum::<f64>();
        }
        predicted
    }

    fn adjoint(&self, weights: &[f64], factors: &Pair) -> Pair {
        let (rank, [d, h]) = (factors[0].nrows(), by_point(factors));
        let mut gradients = [vec![0.0; d.len()], vec![0.0; h.len()]];
        let [for_d, for_h] = &mut gradients;
        for term in &self.terms {
            let weight = term.weight * weights[term.observation as usize];
            let (row, column) = (term.row as usize * rank, term.column as usize * rank);
            for k in 0..rank {
                for_d[row + k] += weight * h[column + k];
                for_h[column + k] += weight * d[row + k];
            }
        }
        [0, 1].map(|side| Array2::from_shape_fn(factors[side].dim(), |(k, point)| gradients[side][point * rank + k]))
    }

    fn squared(&self) -> Box<dyn Operator> {
        let terms = self.terms.iter().map(|&term| Term { weight: term.weight * term.weight, ..term }).collect();
        Box::new(Self { terms, ..*self })
    }
}

/// Each factor with a point's components side by side.
fn by_point(factors: &Pair) -> [Vec<f64>; 2] {
    factors.each_ref().map(|factor| factor.t().iter().copied().collect())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use separate_math::testing::noise;

    /// Operators on a 5 × 6 matrix, with no negative coefficient.
    pub fn every_operator() -> [Box<dyn Operator>; 4] {
        let term =
            |i: u32| Term { observation: i % 7, row: i * 3 % 5, column: i * 5 % 6, weight: 0.2 + f64::from(i % 4) };
        let (a, b) = (noise((3, 5), 1).abs(), noise((8, 6), 2).abs());
        [
            Box::new(Identity([5, 6])),
            Box::new(Bilinear { matrices: [Some(a), Some(b.clone())], observed: Identity([3, 8]) }),
            Box::new(Bilinear { matrices: [None, Some(b)], observed: Identity([5, 8]) }),
            Box::new(Weighted { shape: [5, 6], observations: 7, terms: (0..40).map(term).collect() }),
        ]
    }

    #[test]
    fn each_adjoint_is_its_operator_transposed() {
        let factors = [noise((2, 5), 3), noise((2, 6), 4)];
        for operator in every_operator() {
            assert_eq!(operator.shape(), [5, 6]);
            let predicted = operator.apply(&factors);
            let weights = noise((1, predicted.len()), 5).into_raw_vec_and_offset().0;
            let forward: f64 = predicted.iter().zip(&weights).map(|(a, b)| a * b).sum();
            for (gradient, factor) in operator.adjoint(&weights, &factors).iter().zip(&factors) {
                assert!(((gradient * factor).sum() - forward).abs() < 1e-12);
            }
        }
    }
}
