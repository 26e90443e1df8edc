//! The spectrogram of a file, at a size that does not grow past a limit with its length.

use std::path::Path;

use ndarray::Array2;
use separate_audio::{Analyser, Framing, Reader};
use separate_base::{Progress, Result};

use super::scale::{Frequencies, ROWS};

const MOST_COLUMNS: u64 = 4800;
const WINDOW_MS: f32 = 48.0;
/// The most windows that are averaged into a column.
const WINDOWS: usize = 8;

/// Decibels, a row for each frequency from the top.
pub(super) fn spectrogram(file: &Path, frequencies: Frequencies, progress: Progress<'_>) -> Result<Array2<f32>> {
    let mut reader = Reader::open(file)?;
    let (format, frames) = (reader.format(), reader.frames());
    let framing = Framing::new(WINDOW_MS, format.rate);
    let (hop, size) = (framing.hop(), framing.window());
    let columns = (frames / hop as u64).clamp(1, MOST_COLUMNS);
    let (mut analyser, mut power) = (Analyser::new(framing), vec![0.0; framing.bins()]);
    let mut picture = Array2::zeros((ROWS, columns as usize));
    // The last window's worth of each channel, oldest first. It starts half full, so that windows are centred.
    let (mut recent, mut block) = (vec![vec![0.0; size]; format.channels], Vec::new());
    let windows = ((frames / columns) as usize / hop).clamp(1, WINDOWS) as u64;
    for (column, mut pixels) in (0..).zip(picture.columns_mut()) {
        progress.report("drawing", column, columns)?;
        power.fill(0.0);
        for window in column * windows..(column + 1) * windows {
            let end = (2 * window + 1) * frames / (2 * columns * windows) + size as u64 / 2;
            reader.seek(reader.position().max(end.saturating_sub(size as u64)));
            let wanted = (end.saturating_sub(reader.position()) as usize).min(size);
            reader.read(wanted, &mut block)?;
            block.resize(wanted * format.channels, 0.0);
            for (channel, recent) in recent.iter_mut().enumerate() {
                recent.drain(..wanted);
                recent.extend(block.iter().skip(channel).step_by(format.channels));
                analyser.add_power(recent, &mut power);
            }
        }
        pixels.iter_mut().zip(frequencies.rows(&power, 1000.0 / WINDOW_MS)).for_each(|(pixel, level)| *pixel = level);
    }
    Ok(picture)
}
