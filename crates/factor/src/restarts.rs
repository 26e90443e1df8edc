//! Fits from several starts: which is best, and whether the others found the same components.

use rayon::prelude::*;
use separate_base::{Error, Result};
use separate_math::nmf::solve::{Pair, labels};
use serde::Serialize;

use crate::Warning;
use crate::arrange::{cosines, matching};

/// The factors of this many restarts, the first ones, are kept to be compared.
pub(super) const MOST_COMPARED: usize = 50;
/// A fit is as good as the best if its loss is higher by at most this share of the misfit.
pub(super) const EQUALLY_GOOD: f64 = 1e-3;
/// A component is not unique if equally good fits differ in it by more than this many degrees.
const MOST_SPREAD: f64 = 5.0;

/// How the components of the other restarts compare with those of the best. Of many restarts, the first 50 count.
///
/// Two components are compared both in D and in H, and the greater difference counts.
#[derive(Clone, Debug, Serialize)]
pub struct Stability {
    /// For each component, its mean cosine with its match in the other restarts: 1 if all found the same.
    pub similarity: Vec<f64>,
    /// For each component, its greatest angle in degrees from its match in the restarts that fit equally well.
    pub spread: Vec<f64>,
    /// The number of other restarts that fit equally well: within 0.1% of the best.
    pub equally_good: usize,
    /// The number of other restarts that were compared.
    pub compared: usize,
}

impl Stability {
    pub(super) fn warning(&self) -> Option<Warning> {
        if self.equally_good == 0 {
            return Some(Warning::BestNotRepeated);
        }
        let components: Vec<usize> = (1..=self.spread.len()).filter(|k| self.spread[k - 1] > MOST_SPREAD).collect();
        let degrees = self.spread.iter().copied().fold(0.0, f64::max);
        (!components.is_empty()).then_some(Warning::NotUnique { components, degrees })
    }
}

/// One fit.
pub(super) struct Restart<T> {
    pub objective: f64,
    pub factors: Pair,
    pub fit: T,
}

/// What is kept of a fit, to compare it with the best.
struct Compared {
    index: usize,
    objective: f64,
    factors: Pair,
}

/// What is known of all the fits, beside the best one itself.
pub(super) struct Restarts {
    best: usize,
    objective: f64,
    /// The clustering labels of each.
    pub labels: Vec<Vec<usize>>,
    compared: Vec<Compared>,
}

/// Runs `count` fits in parallel, and returns the one with the lowest objective.
pub(super) fn best_of<T: Send>(
    count: usize,
    run: impl Fn(usize) -> Result<Restart<T>> + Sync,
) -> Result<(Restart<T>, Restarts)> {
    let alone = |index: usize| -> Result<(Restart<T>, Restarts)> {
        let restart = run(index)?;
        let objective = restart.objective;
        let mut all = Restarts { best: index, objective, labels: vec![labels(&restart.factors)], compared: Vec::new() };
        if count > 1 && index < MOST_COMPARED {
            all.compared.push(Compared { index, objective, factors: restart.factors.clone() });
        }
        Ok((restart, all))
    };
    // Ties go to the earlier fit, so the way that the threads pair them up does not matter.
    let found = (0..count).into_par_iter().map(alone).try_reduce_with(|(earlier, mut all), (later, more)| {
        all.labels.extend(more.labels);
        all.compared.extend(more.compared);
        if later.objective < earlier.objective {
            return Ok((later, Restarts { best: more.best, objective: more.objective, ..all }));
        }
        Ok((earlier, all))
    });
    found.ok_or_else(|| Error::invalid("there must be at least one fit"))?
}

impl Restarts {
    /// Compares the others with the `best` factors, which may be in any order. `slack` is the rise in the objective up
    /// to which a fit is equally good.
    pub fn stability(&self, best: &Pair, held: usize, slack: f64) -> Option<Stability> {
        let others: Vec<&Compared> = self.compared.iter().filter(|other| other.index != self.best).collect();
        if others.is_empty() {
            return None;
        }
        let rank = best[0].nrows();
        let sizes: Vec<f64> = (0..rank).map(|k| best[0].row(k).sum() * best[1].row(k).sum()).collect();
        let least_size = 1e-6 * sizes.iter().sum::<f64>();
        let mut found =
            Stability { similarity: vec![0.0; rank], spread: vec![0.0; rank], equally_good: 0, compared: others.len() };
        for other in others {
            let cosines = cosines(best, &other.factors);
            let equally_good = other.objective <= self.objective + slack;
            found.equally_good += usize::from(equally_good);
            for (k, matched) in matching(&(&cosines[0] * &cosines[1]), held).into_iter().enumerate() {
                let cosine = cosines[0][[k, matched]].min(cosines[1][[k, matched]]).clamp(0.0, 1.0);
                found.similarity[k] += cosine / found.compared as f64;
                // An empty component has no direction to differ in.
                if equally_good && sizes[k] > least_size {
                    found.spread[k] = found.spread[k].max(cosine.acos().to_degrees());
                }
            }
        }
        Some(found)
    }
}
