//! What to expect of a refiner, measured on mixtures of examples that it has not seen.

use super::material::Material;
use super::pool::Pool;
use super::{Refiner, RefinerInfo};
use crate::Result;
use crate::audio::Format;
use crate::eval::si_sdr;
use crate::linalg::math;
use crate::model::Model;
use crate::separation::{Separator, Settings};

/// Mixtures, each with the sources shifted differently against one another. One alone strays by a decibel.
const TRIALS: usize = 6;

/// Sets each source's expected improvement in `info`.
pub(super) fn measure(
    models: &[Model],
    ordered: &[&Model],
    refiner: &Refiner,
    material: &Material,
    info: &mut RefinerInfo,
) -> Result<()> {
    let (format, settings) = (Format::new(material.rate, 1)?, Settings::default());
    let mut fast = Separator::new(models, None, format, &settings)?;
    let mut best = Separator::new(models, Some(refiner), format, &settings)?;
    let pools = || material.sources.iter().map(|source| &source.pool);
    let length = pools().map(|pool| pool.trial.len()).max().unwrap_or(0);
    for trial in 0..TRIALS {
        let track = |(source, pool): (usize, &Pool)| -> Vec<f32> {
            let level = (math::dot(&pool.trial, &pool.trial) / pool.trial.len() as f32).sqrt().max(1e-9);
            let shift = pool.trial.len() * ((trial + 1) * source % (TRIALS + 1)) / (TRIALS + 1);
            pool.trial.iter().cycle().skip(shift).take(length).map(|sample| sample / level).collect()
        };
        let tracks: Vec<Vec<f32>> = pools().enumerate().map(track).collect();
        let mut mixture = vec![0.0; length];
        tracks.iter().for_each(|track| math::add_scaled(&mut mixture, 1.0, track));
        let (fast, best) = (fast.split(&mixture)?, best.split(&mixture)?);
        for ((source, model), track) in info.sources.iter_mut().zip(ordered).zip(&tracks) {
            let place = models.iter().position(|given| given.info.id == model.info.id).unwrap_or(0);
            let gain =
                |stems: &[Vec<f32>]| (si_sdr(&stems[place], track) - si_sdr(&mixture, track)) as f32 / TRIALS as f32;
            source.fast_db += gain(&fast);
            source.best_db += gain(&best);
        }
    }
    info.optimistic = !pools().all(|pool| pool.held_out);
    Ok(())
}
