//! The page on a recording's components: each one's sound, spectrum and activation.

use std::path::Path;

use askama::Template;
use separate_base::shell;
use separate_report::{Chart, Curve};

use crate::{Decomposition, Settings, Written};

/// A spectrum is drawn down to this far under its peak.
const DEPTH_DB: f64 = 70.0;

#[derive(Template)]
#[template(path = "decomposition.html")]
struct Page<'a> {
    title: &'a str,
    method: String,
    mixture: &'a str,
    /// The command that gives these components again, if they have not been grouped yet.
    command: Option<String>,
    tracks: Vec<Track<'a>>,
}

struct Track<'a> {
    name: &'a str,
    file: String,
    percent: f64,
    charts: Vec<String>,
}

/// The page that goes to `path`, in the tracks' folder. The `mixture` is in the folder `report` there.
pub(super) fn render(path: &Path, mixture: &Path, found: &Decomposition, written: &Written) -> String {
    let title = &found.input.file_name().unwrap_or_default().to_string_lossy();
    let (settings, shares) = (&found.settings, found.shares());
    let smoothing = [(settings.smooth_time_ms, "ms"), (settings.smooth_frequency_hz, "Hz")];
    let mut method = format!("Rank {}, a window of {} ms, seed {}", settings.rank, settings.window_ms, settings.seed);
    method.extend(smoothing.iter().filter_map(|(length, unit)| Some(format!(", smooth over {} {unit}", (*length)?))));
    let tracks = written.groups.iter().zip(&written.files).map(|(group, file)| {
        let members = || group.components.iter().map(|number| number.wrapping_sub(1)).filter(|&k| k < shares.len());
        Track {
            name: &group.name,
            file: file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            percent: 100.0 * members().map(|k| shares[k]).sum::<f64>(),
            charts: members().flat_map(|k| charts(found, k)).collect(),
        }
    });
    let is_grouped = written.groups.iter().any(|group| !group.name.starts_with("component-"));
    let command = (!is_grouped).then(|| command(path, found, written));
    let mixture = &mixture.file_name().unwrap_or_default().to_string_lossy();
    let page = Page { title, method, mixture, command, tracks: tracks.collect() };
    separate_report::page(&format!("Components of {title}"), &page)
}

/// Other settings would give other components, so it has all that are not the default.
fn command(page: &Path, found: &Decomposition, written: &Written) -> String {
    let (settings, usual) = (&found.settings, Settings::new(1));
    let is_flac = written.files.iter().any(|file| file.extension().is_some_and(|ending| ending == "flac"));
    let flags = [
        ("--track", found.track.map(|track| track.to_string())),
        ("--rank", Some(settings.rank.to_string())),
        ("--smooth-time", settings.smooth_time_ms.map(|length| length.to_string())),
        ("--smooth-frequency", settings.smooth_frequency_hz.map(|length| length.to_string())),
        ("--start", (settings.start != usual.start).then(|| settings.start.to_string())),
        ("--duration", settings.duration.map(|seconds| seconds.to_string())),
        ("--window", (settings.window_ms != usual.window_ms).then(|| settings.window_ms.to_string())),
        ("--iterations", (settings.iterations != usual.iterations).then(|| settings.iterations.to_string())),
        ("--seed", (settings.seed != usual.seed).then(|| settings.seed.to_string())),
        ("--format", is_flac.then(|| "flac".to_owned())),
        ("-o", page.parent().map(shell::path).filter(|folder| !folder.is_empty())),
    ];
    let mut words = vec!["separate".to_owned(), "decompose".to_owned(), shell::path(&found.input)];
    for (flag, value) in flags {
        words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
    }
    shell::line(&words)
}

fn charts(found: &Decomposition, k: usize) -> [String; 2] {
    // A wide band sums the power of its bins, so it is drawn as that of one bin.
    let (hertz, spectrum) = (&found.frequencies, found.spectra.column(k));
    let level = |band: usize| {
        let bins = (hertz[band] - hertz[band - 1]) / (hertz[1] - hertz[0]);
        (hertz[band], (20.0 * spectrum[band].log10() - 10.0 * bins.log10()).max(-DEPTH_DB))
    };
    let audible = (1..hertz.len()).map(level).filter(|point| point.0 >= 40.0);
    let activation = found.activations.row(k);
    let peak = activation.fold(f64::MIN_POSITIVE, |peak, value| value.max(peak));
    let loudness = found.times.iter().zip(activation).map(|(time, value)| (time.max(0.0), value / peak));
    [
        Chart::new("Hz", "dB").log_x().with(Curve::new(audible)).caption(format!("spectrum {}", k + 1)),
        Chart::new("seconds", "amplitude")
            .with(Curve::new(loudness).colour(1))
            .caption(format!("activation {}", k + 1)),
    ]
    .map(|chart| chart.size(520.0, 160.0).responsive())
}
