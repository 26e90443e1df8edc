//! From the best fit to draws from the posterior, with the lengths and link shapes that are `auto` among them.

use separate_base::{Progress, Result};
use separate_math::nmf::solve::Pair;

use crate::gp::{self, Covariance, Family, Hierarchy, Hyperparameter, Mode, Sampler};
use crate::intervals::{Posterior, align, summarise};
use crate::model::{Candidate, Model, length_name, start_from_mode};
use crate::{Length, Link, Settings, closure};

/// A sampled setting stays within this factor of the value that the search found.
const RATIO: f64 = 3.0;
/// The Weibull shape that is nearest to the half-normal.
const HALF_NORMAL_SHAPE: f64 = 1.3;

/// `mode` is that of `posterior`, which `best` describes. The draws are matched to the `reference` factors.
pub(super) fn sample(
    model: &Model<'_>,
    best: &Candidate,
    posterior: &gp::Posterior<'_>,
    mode: &Mode,
    reference: &Pair,
    progress: Progress<'_>,
) -> Result<Posterior> {
    let Settings { chains, samples, seed, iterations, tolerance, .. } = *model.settings;
    let sampled = hyperparameters(model, best);
    let names: Vec<String> = sampled.iter().map(|setting| name(model, setting)).collect();
    let families = [families(model, best, &sampled, 0)?, families(model, best, &sampled, 1)?];
    let hierarchy = Hierarchy::new(posterior, sampled, families);
    let mode = if names.is_empty() {
        mode.clone()
    } else {
        let start = start_from_mode(hierarchy.middle(), &posterior.factors(mode.latent.view()));
        let tick = |iteration: usize| progress.report("fitting", iteration as u64, 0);
        model.descent(iterations, tolerance).run(hierarchy.middle(), start, &tick)?
    };
    let sampler = Sampler { chains, draws: samples.div_ceil(chains), noise_unknown: model.dispersion.is_none(), seed };
    let mut chains = sampler.run(&hierarchy, &mode, progress)?;
    let (held, sum_to_one) = (posterior.held(), model.settings.sum_to_one);
    for draw in chains.iter_mut().flat_map(|chain| &mut chain.factors) {
        align(draw, reference, model.settings.ordered(posterior.rank));
        if sum_to_one {
            closure::scale(draw, held);
            closure::normalise(&mut draw[1]);
        }
    }
    summarise(chains, &names, progress)
}

fn hyperparameters(model: &Model<'_>, best: &Candidate) -> Vec<Hyperparameter> {
    let mut sampled = Vec::new();
    for side in (0..2).filter(|&side| model.learns(side, best.rank)) {
        let prior = model.settings.priors()[side];
        // Settings of single components stay as the search found them.
        for (axis, &middle) in best.lengths[side][0].iter().enumerate().filter(|_| prior.kernels.is_empty()) {
            if prior.each_kernel()[0].length(axis) == Length::Auto {
                sampled.push(Hyperparameter { side, axis: Some(axis), middle, ratio: RATIO });
            }
        }
        if prior.each_link() == [Link::Auto] {
            let middle = match best.links[side][0] {
                Link::Weibull(shape) => shape,
                Link::HalfNormal => HALF_NORMAL_SHAPE,
                Link::Exponential | Link::Auto => 1.0,
            };
            let ratio = RATIO.min(middle / Link::SHAPES.start()).min(Link::SHAPES.end() / middle);
            sampled.push(Hyperparameter { side, axis: None, middle, ratio });
        }
    }
    sampled
}

fn name(model: &Model<'_>, setting: &Hyperparameter) -> String {
    match setting.axis {
        Some(axis) => length_name(model, setting.side, 0, axis),
        None => format!("{} link shape", ["row", "column"][setting.side]),
    }
}

/// The roots along each axis of a side, or none if no length of that side is sampled.
fn families(model: &Model<'_>, best: &Candidate, sampled: &[Hyperparameter], side: usize) -> Result<Vec<Family>> {
    let axes: Vec<usize> =
        sampled.iter().filter(|setting| setting.side == side).filter_map(|setting| setting.axis).collect();
    if axes.is_empty() {
        return Ok(Vec::new());
    }
    let kernel: Covariance = model.settings.priors()[side].each_kernel()[0].parts().0;
    let geometry = &model.geometries[side];
    let family = |(axis, &length): (usize, &f64)| match axes.contains(&axis) {
        true => geometry.family(axis, kernel, length, RATIO),
        false => geometry.fixed_family(axis, kernel, length),
    };
    best.lengths[side][0].iter().enumerate().map(family).collect()
}
