//! What to expect of a refiner, measured on mixtures of examples that it has not seen.

use separate_audio::Format;
use separate_audio::eval::si_sdr;
use separate_base::Result;
use separate_simd::math;

use crate::model::in_order;
use crate::refiner::settings::Purpose;
use crate::refiner::train::Trained;
use crate::{Model, Refiner, Separator, Settings};

/// Mixtures, each with the sources shifted differently against one another. One alone strays by a decibel.
const MIXTURES: usize = 6;

/// The refiner, with each source's expected improvement filled in.
pub(super) fn measure(models: &[Model], trained: Trained, purpose: Purpose) -> Result<Refiner> {
    let Trained { mut refiner, trials, rate } = trained;
    let ordered: Vec<Model> = in_order(models)?.into_iter().cloned().collect();
    let (format, settings) =
        (Format::new(rate, 1)?, Settings { delay_ms: refiner.info.delay_ms, ..Settings::default() });
    let mut fast = Separator::new(&ordered, None, format, &settings)?;
    let mut best = Separator::new(&ordered, Some(&refiner), format, &settings)?;
    let (count, mut mixtures) = (trials.len(), vec![0.0; trials.len()]);
    for number in 0..if purpose.is_talk() { MIXTURES.max(count) } else { MIXTURES } {
        let pair = [number % count, (number + 1 + number / count % (count - 1)) % count];
        let heard: Vec<usize> = (0..count).filter(|source| !purpose.is_talk() || pair.contains(source)).collect();
        let tracks = tracks(heard.iter().map(|source| &trials[*source][..]).collect(), number + 1);
        let mut mixture = vec![0.0; tracks[0].len()];
        for track in &tracks {
            math::add_scaled(&mut mixture, 1.0, track);
        }
        let (fast, best) = (fast.split(&mixture)?, best.split(&mixture)?);
        for (source, track) in heard.into_iter().zip(&tracks) {
            let (forecast, before) = (&mut refiner.info.sources[source], si_sdr(&mixture, track));
            forecast.fast_db += (si_sdr(&fast[source], track) - before) as f32;
            forecast.best_db += (si_sdr(&best[source], track) - before) as f32;
            mixtures[source] += 1.0;
        }
    }
    for (forecast, mixtures) in refiner.info.sources.iter_mut().zip(mixtures) {
        forecast.fast_db /= mixtures;
        forecast.best_db /= mixtures;
    }
    Ok(refiner)
}

/// The sources of one mixture: of one length and one power, each from another starting point.
fn tracks(trials: Vec<&[f32]>, number: usize) -> Vec<Vec<f32>> {
    let length = trials.iter().map(|samples| samples.len()).max().unwrap_or(0);
    let mut tracks = Vec::new();
    for (source, samples) in trials.into_iter().enumerate() {
        let level = (math::dot(samples, samples) / samples.len() as f32).sqrt().max(1e-9);
        let shift = samples.len() * (number * source % (MIXTURES + 1)) / (MIXTURES + 1);
        tracks.push(samples.iter().cycle().skip(shift).take(length).map(|sample| sample / level).collect());
    }
    tracks
}
