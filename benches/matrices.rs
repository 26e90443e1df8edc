//! The speed and memory of `factor`.
//!
//! ```sh
//! cargo bench --bench matrices                 # generated data
//! cargo bench --bench matrices -- peer.json    # against scikit-learn: see matrices_peer.py
//! ```

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use separate::factor::{Data, Example, Fit, Rank, Settings, factor};
use separate::table::{Reading, Table, Values};
use separate::{Divergence, Progress};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const REPEATS: usize = 5;
/// Losses that differ by less than this share are the same to single precision.
const SAME: f64 = 1e-6;

/// One fit of scikit-learn's.
#[derive(serde::Deserialize)]
struct Peer {
    path: PathBuf,
    rank: usize,
    loss: Divergence,
    seconds: f64,
    /// The processor time of all its threads.
    processor_seconds: f64,
    misfit: f64,
    iterations: usize,
}

fn main() -> Outcome {
    if let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        return serde_json::from_slice::<Vec<Peer>>(&std::fs::read(path)?)?.iter().try_for_each(against);
    }
    // First, so that the process's peak is its own.
    large_grid()?;
    let (toy, phantom) = (Data::matrix(Example::Toy.generate(0).x)?, Data::matrix(Example::Phantom.generate(0).x)?);
    let mut settings = smooth("rbf:7.07", "rbf:7.07", None)?;
    println!("toy: {:.3} s", timed(&toy, &settings)?.0);
    settings = smooth("rbf:auto", "rbf:auto", None)?;
    (settings.rank, settings.rows.link, settings.columns.link) =
        (Rank::Auto, Some("auto".parse()?), Some("auto".parse()?));
    println!("toy, everything learned: {:.2} s", timed(&toy, &settings)?.0);
    settings = smooth("rbf:3", "rbf:1.3", Some("8x8x8"))?;
    println!("phantom: {:.2} s", timed(&phantom, &settings)?.0);
    settings.samples = 400;
    println!("phantom, 400 samples: {:.1} s", timed(&phantom, &settings)?.0);
    Ok(())
}

fn timed(data: &Data, settings: &Settings) -> Outcome<(f64, Fit)> {
    let start = Instant::now();
    let fit = factor(data, settings, Progress::NONE)?;
    Ok((start.elapsed().as_secs_f64(), fit))
}

/// The time that all threads have run for, to a hundredth of a second. Known only on Linux.
fn processor_seconds() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
}

fn smooth(rows: &str, columns: &str, grid: Option<&str>) -> Outcome<Settings> {
    let mut settings = Settings::new(Rank::Fixed(2));
    (settings.rows.kernel, settings.columns.kernel) = (Some(rows.parse()?), Some(columns.parse()?));
    settings.columns.grid = grid.map(str::parse).transpose()?;
    settings.columns.mirror = grid.map(|_| "0".parse()).transpose()?;
    Ok(settings)
}

/// Times a whole fit, its start included, that stops at the first iteration as good as the peer's last.
fn against(peer: &Peer) -> Outcome {
    let data = match Table::read(&peer.path, &Reading::default(), None)?.values {
        Values::Dense(values) => Data::matrix(values)?,
        Values::Sparse(values) => Data::sparse(values)?,
    };
    let mut settings = Settings::new(Rank::Fixed(peer.rank));
    settings.loss = peer.loss;
    let (whole, converged) = timed(&data, &settings)?;
    let name = format!("{} at rank {}, {}", peer.path.file_name().unwrap_or_default().display(), peer.rank, peer.loss);
    println!("{name}\n  scikit-learn: {:.6e} in {} iterations, {:.4} s", peer.misfit, peer.iterations, peer.seconds);
    if let Some(needed) = converged.history.iter().position(|&loss| loss <= peer.misfit * (1.0 + SAME)) {
        settings.iterations = needed.max(1);
        let before = processor_seconds();
        let runs = (0..REPEATS).map(|_| timed(&data, &settings)).collect::<Outcome<Vec<_>>>()?;
        let seconds = runs.iter().map(|run| run.0).fold(f64::MAX, f64::min);
        let (misfit, ratio) = (runs[0].1.misfit, peer.seconds / seconds);
        println!("  to that loss: {misfit:.6e} in {needed} iterations, {seconds:.4} s: {ratio:.1} times as fast");
        if let (Some(before), Some(after)) = (before, processor_seconds()) {
            let (ours, theirs) = ((after - before) / REPEATS as f64, peer.processor_seconds);
            println!("  processor time: {ours:.3} s against {theirs:.3} s: {:.1} times as fast", theirs / ours);
        }
    } else {
        println!("  that loss was not reached");
    }
    println!("  to the end:   {:.6e} in {} iterations, {whole:.4} s", converged.misfit, converged.history.len() - 1);
    Ok(())
}

/// The phantom with each voxel cut into 4 × 4 × 4, under fresh noise.
fn large_grid() -> Outcome {
    let phantom = Example::Phantom.generate(0);
    let (clean, mut random) = (phantom.d.dot(&phantom.h), rand_pcg::Pcg64Mcg::seed_from_u64(0));
    let values = Array2::from_shape_fn((369, 32 * 32 * 32), |(row, at)| {
        clean[[row, at / 4096 * 64 + at / 128 % 8 * 8 + at % 32 / 4]] + random.random_range(-1.0..1.0)
    });
    let (seconds, fit) = timed(&Data::matrix(values)?, &smooth("rbf:3", "rbf:3", Some("32x32x32"))?)?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("known only on Linux").trim();
    println!("369 × (32 × 32 × 32): {seconds:.1} s, {} iterations, peak memory {peak}", fit.history.len() - 1);
    Ok(())
}
