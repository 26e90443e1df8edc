//! What a fit of minimum volume needs beside its solver: columns of equal size, and a weight.

use ndarray::{Array1, Array2, Axis};
use separate_base::Result;
use separate_math::linalg::sparse::Sparse;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Constraint, Matrix, Pair, Plan, Problem, Tick};

use crate::VolumeWeight;

/// A column is raised no more than one of this share of the mean size would be. Its noise is raised with it, and a
/// component would go to how a dark material varies, and not to a rare material.
const FAINT: f64 = 0.5;
/// The bounds of a weight that the data choose. Exact data need some weight, and a poor fit must not collapse.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-7..=3e-3;
/// The weight is halved while it costs more than this share of the misfit that the last component removes. Under
/// squares, a plain fit often spends that component on how a material varies, and the true materials fit much worse.
const MOST_LOST: f64 = 0.15;
const MOST_LOST_UNDER_SQUARES: f64 = 0.5;
const MOST_HALVINGS: usize = 6;

/// The data with every column at about the same size, so that dark samples hold the components apart as firmly as
/// bright ones do.
pub(super) struct Balanced {
    values: Values,
    /// What each column was divided by.
    pub scales: Array1<f64>,
}

enum Values {
    Dense(Array2<f64>),
    Sparse(Sparse),
}

impl Balanced {
    /// `None` for data with weights, which say already how much each value counts.
    pub fn new(matrix: Matrix<'_>) -> Option<Self> {
        match matrix {
            Matrix::Dense { weights: Some(_), .. } => None,
            Matrix::Dense { values, .. } => {
                let values = values.double();
                let scales = relative(values.map_axis(Axis(0), |column| {
                    let observed = || column.iter().filter(|value| !value.is_nan());
                    observed().map(|value| value.abs()).sum::<f64>() / observed().count().max(1) as f64
                }));
                Some(Self { values: Values::Dense(&values / &scales), scales })
            }
            Matrix::Sparse(sparse) => {
                let mut sizes = Array1::zeros(sparse.shape()[1]);
                sparse.entries().for_each(|entry| sizes[entry.column as usize] += entry.value.abs());
                let scales = relative(sizes);
                let values = Sparse(sparse.0.map(|column, value| value / scales[column]));
                Some(Self { values: Values::Sparse(values), scales })
            }
        }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match &self.values {
            Values::Dense(values) => values.view().into(),
            Values::Sparse(values) => Matrix::Sparse(values),
        }
    }
}

fn relative(sizes: Array1<f64>) -> Array1<f64> {
    let mean = sizes.sum() / sizes.len() as f64;
    sizes.mapv(|size| (size / mean).max(FAINT))
}

/// The weight, as a share of the data's size.
///
/// Components spread out to explain what the model lacks, such as a material that varies from place to place. White
/// noise hardly moves them. The misfit that one more component removes measures the first and little of the second.
/// If the next component is nearly as strong as the last, that weight would collapse the last, so it is eased.
pub(super) fn weight(
    asked: VolumeWeight,
    problem: &Problem<'_>,
    loss: Divergence,
    rank: usize,
    tick: Tick<'_>,
) -> Result<f64> {
    if let VolumeWeight::Fixed(weight) = asked {
        return Ok(weight);
    }
    let plan = Plan { iterations: 300, ..Plan::ROUGH };
    let misfit = |rank: usize| problem.solve(&problem.singular_start(rank), &plan, tick).map(|fit| fit.misfit);
    let (at_rank, with_one_more) = rayon::join(|| misfit(rank), || misfit(rank + 1));
    let at_rank = at_rank?;
    let mut weight = (2.0 * (at_rank - with_one_more?) / problem.size()).clamp(*WEIGHTS.start(), *WEIGHTS.end());
    if rank > 1 {
        let share = if loss == Divergence::Squares { MOST_LOST_UNDER_SQUARES } else { MOST_LOST };
        let allowed = at_rank + share * (misfit(rank - 1)? - at_rank);
        let start = with_fitted_h(problem, problem.purest_start(rank), tick)?;
        let under = |weight: f64| Plan { constraint: Constraint::Volume(weight * problem.size()), ..plan };
        for _ in 0..MOST_HALVINGS {
            if weight < 2.0 * WEIGHTS.start() || problem.solve(&start, &under(weight), tick)?.misfit <= allowed {
                break;
            }
            weight /= 2.0;
        }
    }
    // Two digits, so that the weight which is reported gives the same fit again.
    Ok(format!("{weight:.1e}").parse().unwrap_or(weight))
}

/// The start with H fitted to its D. Without that, the first step would draw all the components together.
pub(super) fn with_fitted_h(problem: &Problem<'_>, start: Pair, tick: Tick<'_>) -> Result<Pair> {
    let plan = Plan { held: start[0].nrows(), iterations: 20, ..Plan::ROUGH };
    Ok(problem.solve(&start, &plan, tick)?.factors)
}
