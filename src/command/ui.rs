//! What every command shares: results, notices and the progress bar.

use std::fmt::Display;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::audio::{Opening, Reader};
use crate::{Existing, Progress, Step};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub use super::signals::interrupted;

/// A command's outcome. The error is printed, and sets the exit status.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A wrong command line, which exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

pub fn usage(cause: impl Display) -> Box<dyn std::error::Error + Send + Sync> {
    Box::new(Usage(cause.to_string()))
}

/// A failure whose cause has been printed already.
#[derive(Debug, thiserror::Error)]
#[error("failed")]
pub struct Reported;

/// The bar that is showing, which a notice must not be written into.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
/// Why a result could not be printed.
static LOST: OnceLock<String> = OnceLock::new();

/// Prints a result. A closed pipe is not an error, and any other is kept for [`all_said`].
pub fn say(line: impl Display) {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => drop(LOST.set(error.to_string())),
        _ => {}
    }
}

/// Fails if a result was lost, as on a full disk.
pub fn all_said() -> Outcome {
    LOST.get().map_or(Ok(()), |cause| Err(format!("stdout: {cause}").into()))
}

/// Prints a notice on stderr.
pub fn notice(line: impl Display) {
    let print = || drop(writeln!(std::io::stderr(), "{line}"));
    match &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Prints an error on stderr, with a hint if there is one.
pub fn error(error: &(dyn std::error::Error + 'static)) {
    notice(format_args!("error: {}", super::hints::with_hint(error)));
}

/// Rows in aligned columns. A column of numbers is set to the right.
pub fn table(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, title) in header.iter().enumerate() {
        let cells = || std::iter::once(*title).chain(rows.iter().map(|row| row[column].as_str()));
        let width = cells().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let numbers =
            column > 0 && cells().skip(1).all(|cell| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        for (line, cell) in lines.iter_mut().zip(cells()) {
            *line += &if numbers { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") };
        }
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

/// The values of `--format`.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Container {
    #[default]
    Wav,
    Flac,
}

impl From<Container> for crate::audio::Container {
    fn from(container: Container) -> Self {
        match container {
            Container::Wav => Self::Wav,
            Container::Flac => Self::Flac,
        }
    }
}

/// Opens a recording, or the `track` of a video, in a way that Ctrl-C can cancel.
pub fn open(path: &Path, track: Option<usize>) -> Outcome<Reader> {
    let opening = Opening { track, ..Opening::default() };
    Ok(with_progress(|progress| Reader::open_with(path, &opening, progress))?)
}

/// What `--force` means to the library.
pub fn existing(force: bool) -> Existing {
    if force { Existing::Replace } else { Existing::Keep }
}

/// Runs `work` with a progress bar, when stderr is a terminal, and cancels it on Ctrl-C.
pub fn with_progress<T>(work: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = |template: &str| ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(8)).with_style(style(""));
    let callback = |step: Step<'_>| {
        if !bar.is_hidden() {
            if bar.prefix() != step.stage || step.done < bar.position() {
                let known = "{prefix} {wide_bar} {percent:>3}%  {eta} left {msg}";
                bar.set_style(style(if step.total > 0 { known } else { "{prefix} {spinner} {elapsed}" }));
                bar.update(|state| state.set_pos(step.done));
                bar.reset_eta();
                bar.set_prefix(step.stage.to_owned());
            }
            bar.set_length(step.total);
            bar.set_position(step.done);
            bar.set_message(step.score.map_or(String::new(), |score| format!(" {score:+.1} dB")));
        }
        if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let show = |bar: Option<ProgressBar>| *BAR.lock().unwrap_or_else(PoisonError::into_inner) = bar;
    show(Some(bar.clone()));
    let result = work(Progress::new(&callback));
    show(None);
    bar.finish_and_clear();
    result
}
