//! Everything that can be refused before any work.

use ndarray::Array2;
use separate_base::{Error, ErrorKind, Result, ensure, memory};
use separate_math::linalg::sparse::Entry;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Matrix, Shrink};

use crate::data::LARGEST;
use crate::restarts::MOST_COMPARED;
use crate::{Data, Length, Rank, Settings, VolumeWeight};

const MOST_COMPONENTS: usize = 10_000;
const MOST_RESTARTS: usize = 100_000;

/// The observations, and what is known of how they were made.
#[derive(Clone, Copy)]
pub(super) struct Observed<'a> {
    pub values: Matrix<'a>,
    /// That of DH.
    pub shape: [usize; 2],
    /// Whether they are the entries of DH.
    pub is_matrix: bool,
    /// Whether an entry of DH has a negative part in one.
    pub signed: bool,
}

impl<'a> Observed<'a> {
    /// The entries of DH themselves.
    pub fn entries(values: Matrix<'a>) -> Self {
        Self { values, shape: values.shape(), is_matrix: true, signed: false }
    }
}

pub(super) fn check(data: &Data, settings: &Settings) -> Result<()> {
    observed(data.observed(), settings)?;
    let prunes_dictionary = settings.dictionary.is_some() && settings.prunes(data);
    ensure!(!prunes_dictionary, "the rank beside a dictionary cannot be found by pruning; give it as a number");
    Ok(())
}

pub(super) fn observed(data: Observed<'_>, settings: &Settings) -> Result<()> {
    settings.check()?;
    memory(data, settings)?;
    settings.rows.geometry(data.shape[0], "row")?;
    settings.columns.geometry(data.shape[1], "column")?;
    let plain = penalised(settings) || constrained(settings) || settings.initial.is_some();
    ensure!(!plain || data.is_matrix, "penalties, minimum volume and unimodal components need a plain matrix");
    ensure!(settings.baseline.is_none() || data.is_matrix, "a baseline needs a plain matrix");
    let weighted = matches!(data.values, Matrix::Dense { weights: Some(_), .. });
    let squares = settings.loss == Divergence::Squares;
    ensure!(!weighted || squares, "uncertainties are for the squares loss; {} has a noise of its own", settings.loss);
    ensure!(
        !(settings.rows.unimodal && settings.columns.unimodal)
            || (squares && !weighted && data.values.observed() == data.values.len()),
        "both factors can be unimodal only under squares, with no missing values or uncertainties"
    );
    if let Some(dictionary) = &settings.dictionary {
        self::dictionary(dictionary, data.shape[0])?;
        ensure!(dictionary.sum() > 1e-50, "the dictionary is all zero");
    }
    if let Some([d, h]) = &settings.initial {
        let fits = [d.nrows(), h.ncols()] == data.shape && d.ncols() == h.nrows();
        ensure!(
            fits && settings.rank == Rank::Fixed(h.nrows()),
            "the starting factors do not fit the data and the rank"
        );
        ensure!(is_factor(d) && is_factor(h), "a starting factor has a negative or missing value");
        ensure!(d.sum() > 0.0 && h.sum() > 0.0, "a starting factor is all zero");
    }
    signs(data.values, settings.loss)?;
    let loss = settings.loss;
    ensure!(squares || !data.signed, WrongSign => "the {loss} loss takes no negative weights");
    Ok(())
}

/// Checks that the activations of a matrix can be found, and returns the dictionary.
pub(super) fn projection<'a>(matrix: Matrix<'_>, settings: &'a Settings) -> Result<&'a Array2<f64>> {
    let known = settings.dictionary.as_ref().ok_or_else(|| Error::invalid("activations need a dictionary"))?;
    let ([rows, columns], rank) = (matrix.shape(), known.ncols());
    ensure!((1..=MOST_COMPONENTS).contains(&rank), "the rank must be from 1 to {MOST_COMPONENTS}");
    let numbers = rank as f64 * (3.0 * rows as f64 + columns as f64 + rank as f64);
    memory::room_for(8.0 * numbers, || format!("a {rows} × {columns} matrix at rank {rank}"))?;
    dictionary(known, rows)?;
    let Shrink { l1, l2 } = settings.columns.shrink();
    ensure!(l1 >= 0.0 && l2 >= 0.0, "a penalty cannot be negative");
    let largest = matrix.largest();
    ensure!(largest.is_nan() || largest < LARGEST, "the data reach {largest:e}; rescale them to under 1e50");
    signs(matrix, settings.loss)?;
    Ok(known)
}

fn dictionary(dictionary: &Array2<f64>, features: usize) -> Result<()> {
    let rows = dictionary.nrows();
    ensure!(rows == features, "the dictionary has {rows} rows, but the data have {features}");
    ensure!(is_factor(dictionary), "the dictionary has a negative or missing value");
    Ok(())
}

fn is_factor(values: &Array2<f64>) -> bool {
    values.iter().all(|value| (0.0..LARGEST).contains(value))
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
    for (name, prior) in ["row", "column"].into_iter().zip(settings.priors()) {
        for (what, count) in [("kernels", prior.kernels.len()), ("links", prior.links.len())] {
            let fits = count == 0 || settings.rank == Rank::Fixed(count);
            ensure!(fits, "there are {count} {name} {what}, one for each component, so the rank must be {count}");
        }
    }
    if let Some(length) = settings.baseline {
        ensure!(settings.loss == Divergence::Squares, "a baseline is for the squares loss");
        ensure!(
            !matches!(length, Length::Fixed(length) if !(1e-50..1e50).contains(&length)),
            "the baseline's length must be from 1e-50 to 1e50"
        );
    }
    let process = settings.has_priors();
    ensure!(
        !(process && penalised(settings)),
        "L1 and L2 penalties are for plain NMF; with priors, a link does their work"
    );
    ensure!(
        !(process && constrained(settings)),
        "minimum volume and unimodal components are for plain NMF, with no kernel, link, baseline, noise or samples"
    );
    if let Some(weight) = settings.min_volume {
        let alone =
            !(penalised(settings) || settings.rows.unimodal || settings.columns.unimodal || settings.held() > 0);
        ensure!(alone, "minimum volume takes no penalty, dictionary or unimodal components beside it");
        let usable = !matches!(weight, VolumeWeight::Fixed(weight) if !(0.0..=1.0).contains(&weight));
        ensure!(usable, "the volume's weight must be from 0 to 1");
    }
    ensure!(
        settings.initial.is_none() || !(process || settings.min_volume.is_some() || settings.held() > 0),
        "starting factors are for plain NMF, with no priors, minimum volume or dictionary"
    );
    if let held @ 1.. = settings.held() {
        let lowest = if settings.rank == Rank::Auto { most } else { least };
        ensure!(settings.rank != Rank::Pruned, CannotPrune => "a dictionary's components cannot be pruned");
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

fn signs(values: Matrix<'_>, loss: Divergence) -> Result<()> {
    let (least, needs) = match loss {
        Divergence::Squares => return Ok(()),
        Divergence::Kl => (0.0, "no negative data"),
        Divergence::ItakuraSaito => (f64::MIN_POSITIVE, "only data above 0"),
    };
    let too_low = match values {
        Matrix::Sparse(sparse) if loss == Divergence::Kl => sparse.entries().find(|entry| entry.value < least),
        Matrix::Sparse(sparse) => return signs(sparse.to_dense()?.view().into(), loss),
        Matrix::Dense { .. } if values.least() >= least => None,
        Matrix::Dense { values, .. } => {
            let entry =
                |(row, column)| Entry { row: row as u32, column: column as u32, value: values.get(row, column) };
            ndarray::indices(values.dim()).into_iter().map(entry).find(|entry| entry.value < least)
        }
    };
    if let Some(Entry { row, column, value }) = too_low {
        let (row, column) = (row + 1, column + 1);
        let cause = format!("the {loss} loss takes {needs}, but feature {row} of sample {column} is {value}");
        return Err(Error::new(ErrorKind::WrongSign, cause));
    }
    Ok(())
}

/// Refuses a job whose arrays, counted roughly, exceed the memory.
fn memory(data: Observed<'_>, settings: &Settings) -> Result<()> {
    let ([rows, columns], rank) = (data.shape, settings.largest_rank(data.shape));
    let entries = rows as f64 * columns as f64;
    let stays_sparse = !settings.has_priors() && !settings.sum_to_one && settings.loss != Divergence::ItakuraSaito;
    let observed = match data.values {
        Matrix::Sparse(sparse) if stays_sparse => sparse.stored().len() as f64,
        Matrix::Sparse(_) => entries,
        Matrix::Dense { .. } => data.values.len() as f64,
    };
    let factors = rank as f64 * (rows as f64 + columns as f64) + (rank as f64).powi(2);
    let at_once = settings.restarts().min(rayon::current_num_threads()) as f64;
    let copies = if settings.has_priors() || !data.is_matrix { 50.0 } else { 12.0 };
    let sampled = if settings.samples > 0 { 3.0 * entries + 2.0 * settings.samples as f64 * factors } else { 0.0 };
    let compared =
        settings.restarts().min(MOST_COMPARED) as f64 * factors + settings.restarts() as f64 * columns as f64;
    let numbers = 4.0 * observed + at_once * copies * factors + sampled + compared;
    let what = || {
        let samples = if settings.samples > 0 { format!(" with {} samples", settings.samples) } else { String::new() };
        let written_out = matches!(data.values, Matrix::Sparse(_)) && !stays_sparse;
        let dense = if written_out { ", with its zeros written out," } else { "" };
        format!("a {rows} × {columns} matrix at rank {rank}{samples}{dense}")
    };
    memory::room_for(8.0 * numbers, what)
}
