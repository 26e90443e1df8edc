//! Everything that can be refused before any work.

use super::restarts::MOST_COMPARED;
use super::{Data, Rank, Settings, VolumeWeight};
use crate::error::ensure;
use crate::linalg::sparse::Entry;
use crate::nmf::solve::Shrink;
use crate::{Divergence, Error, ErrorKind, Result};

const MOST_COMPONENTS: usize = 10_000;
const MOST_RESTARTS: usize = 100_000;

pub(super) fn check(data: &Data, settings: &Settings) -> Result<()> {
    settings.check()?;
    memory(data, settings)?;
    settings.rows.geometry(data.shape()[0], "row")?;
    settings.columns.geometry(data.shape()[1], "column")?;
    let plain = penalised(settings) || constrained(settings);
    ensure!(!plain || data.is_matrix(), "penalties, minimum volume and unimodal components need a plain matrix");
    let (weighted, squares) = (data.weights().is_some(), settings.loss == Divergence::Squares);
    ensure!(!weighted || squares, "uncertainties are for the squares loss; {} has a noise of its own", settings.loss);
    ensure!(
        !(settings.rows.unimodal && settings.columns.unimodal) || (squares && !weighted && data.missing() == 0),
        "both factors can be unimodal only under squares, with no missing values or uncertainties"
    );
    if let Some(dictionary) = &settings.dictionary {
        let (rows, features) = (dictionary.nrows(), data.shape()[0]);
        ensure!(rows == features, "the dictionary has {rows} rows, but the data have {features}");
        ensure!(
            dictionary.iter().all(|value| (0.0..1e50).contains(value)),
            "the dictionary has a negative or missing value"
        );
        ensure!(dictionary.sum() > 1e-50, "the dictionary is all zero");
        ensure!(!settings.prunes(data), "the rank beside a dictionary cannot be found by pruning; give it as a number");
    }
    signs(data, settings.loss)
}

fn constrained(settings: &Settings) -> bool {
    settings.min_volume.is_some() || settings.rows.unimodal || settings.columns.unimodal
}

fn penalised(settings: &Settings) -> bool {
    settings.priors().iter().any(|prior| prior.shrink() != Shrink::default())
}

pub(super) fn settings(settings: &Settings) -> Result<()> {
    let (least, most) = match settings.rank {
        Rank::Fixed(rank) => (rank, rank),
        Rank::Survey(least, most) => (least, most),
        Rank::Auto | Rank::Pruned => (1, settings.max_rank),
    };
    ensure!(0 < least && least <= most && most <= MOST_COMPONENTS, "the rank must be from 1 to {MOST_COMPONENTS}");
    ensure!((1..=MOST_RESTARTS).contains(&settings.restarts()), "the restarts must be from 1 to {MOST_RESTARTS}");
    if let Rank::Survey(..) = settings.rank {
        ensure!(
            settings.restarts() > 1 && least > 1,
            "a survey compares clusters, so it needs restarts and ranks from 2"
        );
        ensure!(settings.samples == 0, "sample one rank, not a survey");
    }
    let process = settings.has_priors();
    ensure!(
        !(process && penalised(settings)),
        "L1 and L2 penalties are for plain NMF; with priors, a link does their work"
    );
    ensure!(
        !(process && constrained(settings)),
        "minimum volume and unimodal components are for plain NMF, with no kernel, link, noise or samples"
    );
    if let Some(weight) = settings.min_volume {
        let alone =
            !(penalised(settings) || settings.rows.unimodal || settings.columns.unimodal || settings.held() > 0);
        ensure!(alone, "minimum volume takes no penalty, dictionary or unimodal components beside it");
        let usable = !matches!(weight, VolumeWeight::Fixed(weight) if !(0.0..=1.0).contains(&weight));
        ensure!(usable, "the volume's weight must be from 0 to 1");
    }
    if let held @ 1.. = settings.held() {
        let lowest = if settings.rank == Rank::Auto { most } else { least };
        ensure!(settings.rank != Rank::Pruned, CannotPrune => "a dictionary's components are not pruned");
        ensure!(lowest >= held, "the dictionary has {held} columns, so the rank must be at least {held}");
        ensure!(
            most == held || !penalised(settings),
            "components that are learned beside a dictionary take no penalty"
        );
    }
    ensure!(settings.iterations > 0, "a fit needs at least one iteration");
    ensure!((0.0..1.0).contains(&settings.tolerance), "the tolerance must be at least 0 and under 1");
    ensure!(settings.noise.is_none_or(|noise| (1e-50..1e50).contains(&noise)), "the noise must be from 1e-50 to 1e50");
    let chains = settings.chains;
    ensure!((1..=1000).contains(&chains), "the chains must be from 1 to 1000");
    ensure!(
        settings.samples == 0 || settings.samples >= 4 * chains,
        "{chains} chains need at least {} samples",
        4 * chains
    );
    Ok(())
}

fn signs(data: &Data, loss: Divergence) -> Result<()> {
    let (least, needs) = match loss {
        Divergence::Squares => return Ok(()),
        Divergence::Kl => (0.0, "no negative data"),
        Divergence::ItakuraSaito => (f64::MIN_POSITIVE, "only data above 0"),
    };
    let too_low = match data.as_sparse().filter(|_| loss == Divergence::Kl) {
        Some(sparse) => sparse.entries().find(|entry| entry.value < least),
        None => data.values().indexed_iter().find(|(_, value)| **value < least).map(|((row, column), &value)| Entry {
            row: row as u32,
            column: column as u32,
            value,
        }),
    };
    if let Some(Entry { row, column, value }) = too_low {
        let (row, column) = (row + 1, column + 1);
        let cause = format!("the {loss} loss takes {needs}, but feature {row} of sample {column} is {value}");
        return Err(Error::of(ErrorKind::WrongSign, cause));
    }
    ensure!(!data.is_signed(), WrongSign => "the {loss} loss takes no negative weights");
    Ok(())
}

/// Refuses a job whose arrays, counted roughly, exceed the memory.
fn memory(data: &Data, settings: &Settings) -> Result<()> {
    let ([rows, columns], rank) = (data.shape(), settings.largest_rank(data.shape()));
    let entries = rows as f64 * columns as f64;
    let stays_sparse = !settings.has_priors() && settings.loss != Divergence::ItakuraSaito;
    let observed = match data.as_sparse() {
        Some(sparse) if stays_sparse => sparse.stored().len() as f64,
        Some(_) => entries,
        None => data.values().len() as f64,
    };
    let factors = rank as f64 * (rows as f64 + columns as f64) + (rank as f64).powi(2);
    let at_once = settings.restarts().min(rayon::current_num_threads()) as f64;
    let copies = if settings.has_priors() || !data.is_matrix() { 50.0 } else { 12.0 };
    let sampled = if settings.samples > 0 { 3.0 * entries + settings.samples as f64 * factors } else { 0.0 };
    let compared =
        settings.restarts().min(MOST_COMPARED) as f64 * factors + settings.restarts() as f64 * columns as f64;
    let numbers = 4.0 * observed + at_once * copies * factors + sampled + compared;
    let what = || {
        let samples = if settings.samples > 0 { format!(" with {} samples", settings.samples) } else { String::new() };
        let dense = if data.as_sparse().is_some() && !stays_sparse { ", with its zeros written out," } else { "" };
        format!("a {rows} × {columns} matrix at rank {rank}{samples}{dense}")
    };
    crate::memory::room_for(8.0 * numbers, what).map_err(|cause| Error::of(ErrorKind::OutOfMemory, cause))
}
