//! Everything that can be refused before any work.

use super::{Data, Rank, Settings};
use crate::error::ensure;
use crate::nmf::solve::Shrink;
use crate::{Divergence, Error, ErrorKind, Result};

const MOST_COMPONENTS: usize = 10_000;
const MOST_RESTARTS: usize = 100_000;

pub(super) fn check(data: &Data, settings: &Settings) -> Result<()> {
    settings.check()?;
    memory(data, settings)?;
    settings.rows.geometry(data.shape()[0], "row")?;
    settings.columns.geometry(data.shape()[1], "column")?;
    let plain = settings.dictionary.is_some() || penalised(settings);
    ensure!(!plain || data.as_matrix().is_some(), "penalties and a fixed dictionary need a plain matrix");
    ensure!(settings.rank != Rank::Pruned || data.as_matrix().is_some(), CannotPrune => "pruning needs a plain matrix");
    if let Some(dictionary) = &settings.dictionary {
        let ((rows, rank), features) = (dictionary.dim(), data.shape()[0]);
        ensure!(rows == features, "the dictionary has {rows} rows, but the data have {features}");
        ensure!(settings.rank == Rank::Fixed(rank), "the dictionary has {rank} columns, so the rank must be {rank}");
        ensure!(
            dictionary.iter().all(|value| (0.0..1e50).contains(value)),
            "the dictionary has a negative or missing value"
        );
        ensure!(dictionary.sum() > 1e-50, "the dictionary is all zero");
    }
    signs(data, settings.loss)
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
        !(process && settings.dictionary.is_some()),
        "a fixed dictionary is for plain NMF, with no kernel, link, noise or samples"
    );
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
    if let Some(at) = data.flat().iter().position(|&value| value < least) {
        let (row, column, value) = (at / data.values().ncols() + 1, at % data.values().ncols() + 1, data.flat()[at]);
        let cause = format!("the {loss} loss takes {needs}, but feature {row} of sample {column} is {value}");
        return Err(Error::of(ErrorKind::WrongSign, cause));
    }
    ensure!(!data.is_signed(), WrongSign => "the {loss} loss takes no negative weights");
    Ok(())
}

/// Refuses a job whose arrays, counted roughly, exceed the memory.
fn memory(data: &Data, settings: &Settings) -> Result<()> {
    let ([rows, columns], rank) = (data.shape(), settings.largest_rank(data.shape()));
    let (observed, entries) = (data.values().len() as f64, rows as f64 * columns as f64);
    let factors = rank as f64 * (rows as f64 + columns as f64) + (rank as f64).powi(2);
    let at_once = settings.restarts().min(rayon::current_num_threads()) as f64;
    let copies = if settings.has_priors() || data.as_matrix().is_none() { 50.0 } else { 12.0 };
    let sampled = if settings.samples > 0 { 3.0 * entries + settings.samples as f64 * factors } else { 0.0 };
    let numbers = 4.0 * observed + at_once * copies * factors + sampled + settings.restarts() as f64 * columns as f64;
    let what = || {
        let samples = if settings.samples > 0 { format!(" with {} samples", settings.samples) } else { String::new() };
        format!("a {rows} × {columns} matrix at rank {rank}{samples}")
    };
    crate::memory::room_for(8.0 * numbers, what).map_err(|cause| Error::of(ErrorKind::OutOfMemory, cause))
}
