//! Properties of the solvers, against losses computed entry by entry in double precision.

use proptest::prelude::*;

use super::penalty::sizes;
use super::*;
use crate::linalg::sparse::{Entry, Sparse};
use crate::random::seeded;
use crate::testing::{distance, noise};

const LOSSES: [Divergence; 3] = [Divergence::Squares, Divergence::Kl, Divergence::ItakuraSaito];

fn low_rank(shape: (usize, usize), rank: usize, seed: u64) -> Array2<f64> {
    (noise((shape.0, rank), seed).pow2() + 0.01).dot(&(noise((rank, shape.1), seed ^ 1).pow2() + 0.01))
}

fn misfit(data: &Array2<f64>, [d, h]: &Pair, loss: Divergence) -> f64 {
    let pairs = data.iter().zip(d.t().dot(h)).filter(|(x, _)| !x.is_nan());
    pairs.map(|(&x, y)| loss.between(x, y).0).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// Looks at bare sweeps: the descent would hide one that rose.
    #[test]
    fn every_sweep_lowers_every_loss_under_every_penalty(
        shape in prop_oneof![(3..30_usize, 3..700_usize), (3..700_usize, 3..30_usize)],
        rank in 1..8_usize, loss in 0..3_usize, penalty in 0..5_usize, gaps: bool, seed: u64,
    ) {
        let (loss, shrink) = (LOSSES[loss], Shrink { l1: 0.3, l2: 0.2 });
        let penalty = [
            Penalty::NONE,
            Penalty::Each([shrink; 2]),
            Penalty::Normalised { side: 0, shrink },
            Penalty::Normalised { side: 1, shrink },
            Penalty::Relevance { strength: 1.0, floor: 0.1 },
        ][penalty];
        let mut data = noise(shape, seed) + if loss == Divergence::Squares { 0.4 } else { 1.01 };
        data.iter_mut().skip(1).step_by(7).filter(|_| gaps).for_each(|value| *value = f64::NAN);
        let unit = Problem::new(data.view(), loss).scaling.unit;
        data /= unit;
        let problem = Problem::new(data.view(), loss);
        let mut factors = problem.random_start(rank, &mut seeded(seed, 0)).map(|factor| narrow(factor.view(), 1.0));
        let weights = |side, factors: &Pair<f32>| {
            Some(penalty.weights(side, &sizes(factors, 1.0)).iter().map(|w| Step { l1: w.l1 as f32, l2: w.l2 as f32, held: false }).collect())
        };
        let (mut last, slack) = (f64::INFINITY, 1e-5 * data.len() as f64);
        for _ in 0..8 {
            let expected = misfit(&data, &factors.each_ref().map(|factor| factor.mapv(f64::from)), loss);
            let total = expected + penalty.value(&sizes(&factors, 1.0));
            let reported = problem.method.sweep(&mut factors, &weights, Constraint::None);
            prop_assert!((reported - expected).abs() < slack, "{reported} for {expected}");
            prop_assert!(total <= last + slack, "{last} rose to {total}");
            last = total;
        }
    }
}

#[test]
fn exact_data_are_fitted_at_any_scale_and_through_gaps() {
    for (loss, scale) in LOSSES.into_iter().flat_map(|loss| [1e-40, 1.0, 1e40].map(|scale| (loss, scale))) {
        for step in [usize::MAX, 7] {
            let truth = low_rank((60, 45), 3, 1) * scale;
            let mut data = truth.clone();
            data.iter_mut().step_by(step).skip(1).for_each(|value| *value = f64::NAN);
            let (problem, plan) = (Problem::new(data.view(), loss), Plan { iterations: 2000, ..Plan::ROUGH });
            let found = problem.solve(&problem.singular_start(3), &plan, &|_| Ok(())).unwrap();
            let error = distance(&found.factors[0].t().dot(&found.factors[1]), &truth) / truth.pow2().sum().sqrt();
            assert!(error < 2e-3, "{loss} at {scale}, gaps every {step}: {error}");
            assert!(found.history.is_sorted_by(|a, b| a >= b));
        }
    }
}

#[test]
fn relevance_finds_the_rank() {
    for (rank, loss) in [2, 5].into_iter().flat_map(|rank| LOSSES.map(|loss| (rank, loss))) {
        let clean = low_rank((150, 120), rank, 3);
        let power = LOSSES.iter().position(|&other| other == loss).unwrap() as f64 / 2.0;
        let data = clean.powf(power) * noise((150, 120), 9) * 0.05 + &clean;
        let data = data.mapv(|value| if loss == Divergence::Squares { value } else { value.max(1e-4) });
        let found = Problem::new(data.view(), loss).relevances(12, &|_| Ok(())).unwrap();
        assert_eq!(found.iter().filter(|&&share| share > 0.0).count(), rank, "{loss}: {found:?}");
    }
}

#[test]
fn the_singular_start_finds_separate_blocks_by_either_route() {
    for shape in [(12, 300), (300, 90), (90, 300)] {
        let data = Array2::from_shape_fn(shape, |(i, j)| if i % 3 == j % 3 { 1e6 * (1 + i % 3) as f64 } else { 0.0 });
        let start = Problem::new(data.view(), Divergence::Squares).singular_start(3);
        assert!(labels(&start).iter().enumerate().all(|(j, &label)| label == 2 - j % 3), "{shape:?}");
    }
}

#[test]
fn sparse_sweeps_report_the_dense_misfit_and_end_as_low_as_dense_ones() {
    let dense = low_rank((70, 300), 3, 1) * noise((70, 300), 2).mapv(|draw| f64::from(draw > 0.6));
    let entries =
        dense.indexed_iter().map(|((row, column), &value)| Entry { row: row as u32, column: column as u32, value });
    let sparse = Sparse::new([70, 300], entries.collect()).unwrap();
    for loss in [Divergence::Squares, Divergence::Kl] {
        for rank in [1, 8, 11, 35] {
            let problems = [Problem::new(dense.view(), loss), Problem::new(Matrix::Sparse(&sparse), loss)];
            let start = problems[0].random_start(rank, &mut seeded(3, 0));
            let plan = Plan { iterations: 10, ..Plan::ROUGH };
            let [from_dense, from_sparse] = problems.map(|problem| problem.solve(&start, &plan, &|_| Ok(())).unwrap());
            let expected = misfit(&dense, &from_sparse.factors, loss);
            assert!((from_sparse.misfit / expected - 1.0).abs() < 1e-4, "{loss} at rank {rank}");
            assert!((from_sparse.misfit / from_dense.misfit - 1.0).abs() < 1e-3, "{loss} at rank {rank}");
        }
    }
}
