//! What to expect of a refiner, measured on mixtures of examples that it has not seen.

use separate_audio::Format;
use separate_audio::eval::si_sdr;
use separate_base::Result;
use separate_simd::math;

use crate::model::in_order;
use crate::refiner::pool::Trial;
use crate::refiner::train::Trained;
use crate::{Model, Refiner, Separator, Settings};

/// Mixtures, each with the sources shifted differently against one another. One alone strays by a decibel.
const MIXTURES: usize = 6;

/// The refiner, with each source's expected improvement filled in.
pub(super) fn measure(models: &[Model], Trained { mut refiner, trials, rate }: Trained) -> Result<Refiner> {
    let ordered: Vec<Model> = in_order(models)?.into_iter().cloned().collect();
    let (format, settings) =
        (Format::new(rate, 1)?, Settings { delay_ms: refiner.info.delay_ms, ..Settings::default() });
    let mut fast = Separator::new(&ordered, None, format, &settings)?;
    let mut best = Separator::new(&ordered, Some(&refiner), format, &settings)?;
    for number in 1..=MIXTURES {
        let tracks = tracks(&trials, number);
        let mut mixture = vec![0.0; tracks[0].len()];
        for track in &tracks {
            math::add_scaled(&mut mixture, 1.0, track);
        }
        let (fast, best) = (fast.split(&mixture)?, best.split(&mixture)?);
        for (index, (forecast, track)) in refiner.info.sources.iter_mut().zip(&tracks).enumerate() {
            let before = si_sdr(&mixture, track);
            forecast.fast_db += (si_sdr(&fast[index], track) - before) as f32 / MIXTURES as f32;
            forecast.best_db += (si_sdr(&best[index], track) - before) as f32 / MIXTURES as f32;
        }
    }
    refiner.info.optimistic = !trials.iter().all(|trial| trial.held_out);
    Ok(refiner)
}

/// The sources of one mixture: of one length and one power, each from another starting point.
fn tracks(trials: &[Trial], number: usize) -> Vec<Vec<f32>> {
    let length = trials.iter().map(|trial| trial.samples.len()).max().unwrap_or(0);
    let mut tracks = Vec::new();
    for (source, Trial { samples, .. }) in trials.iter().enumerate() {
        let level = (math::dot(samples, samples) / samples.len() as f32).sqrt().max(1e-9);
        let shift = samples.len() * (number * source % (MIXTURES + 1)) / (MIXTURES + 1);
        tracks.push(samples.iter().cycle().skip(shift).take(length).map(|sample| sample / level).collect());
    }
    tracks
}
