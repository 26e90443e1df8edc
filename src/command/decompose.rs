//! `separate decompose`

use std::path::{Path, PathBuf};

use crate::audio::Container;
use crate::decompose::{Decomposition, Group, Settings, Tracks, Written};
use crate::workflow::Notice;
use crate::{Clock, Examples, Model, Store, Training};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use separate_base::check_writable;
use separate_engine::model::Origin;
use serde_json::json;

use super::notices;
use super::ui::{self, Outcome};

const EXAMPLES: &str = "\
Examples:
  separate decompose duet.wav --rank 12
  separate decompose duet.wav --rank 12 --group violin=1,3,5-8 --group guitar=2,4,9-12 --save-models";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The recording, or - for standard input
    audio: PathBuf,
    /// Use this audio track of a video, counting from 1 [default: the file's default track]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
    /// The number of components
    #[arg(short = 'k', long, value_name = "K")]
    rank: usize,
    /// Favour activations that are smooth over this many milliseconds
    #[arg(long, value_name = "MS")]
    smooth_time: Option<f64>,
    /// Favour spectra that are smooth over this many hertz
    #[arg(long, value_name = "HZ")]
    smooth_frequency: Option<f64>,
    /// Write these components as one track, such as violin=1,3,5-8. Repeat it for each source
    #[arg(long, value_name = "NAME=LIST")]
    group: Vec<Group>,
    /// Learn a model from each group, under its name
    #[arg(long, requires = "group")]
    save_models: bool,
    /// The folder to write [default: decomposed/<AUDIO's stem>]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The kind of audio file
    #[arg(long, default_value = "wav", ignore_case = true, value_parser = container())]
    format: Container,
    /// Skip to this time
    #[arg(long, value_name = "TIME")]
    start: Option<Clock>,
    /// Stop after this long
    #[arg(long, value_name = "TIME")]
    duration: Option<Clock>,
    /// The analysis window in milliseconds
    #[arg(long, value_name = "MS", default_value_t = Settings::new(1).window_ms)]
    window: f32,
    /// The most iterations
    #[arg(long, value_name = "N", default_value_t = Settings::new(1).iterations)]
    iterations: usize,
    /// Another seed finds other components
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Replace the unchanged results of an earlier run, and stored models
    #[arg(long)]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn container() -> impl TypedValueParser<Value = Container> {
    let named = |word: String| if word.eq_ignore_ascii_case("flac") { Container::Flac } else { Container::Wav };
    PossibleValuesParser::new(["wav", "flac"]).map(named)
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut settings = Settings::new(arguments.rank);
    (settings.smooth_time_ms, settings.smooth_frequency_hz) = (arguments.smooth_time, arguments.smooth_frequency);
    (settings.window_ms, settings.iterations, settings.seed) = (arguments.window, arguments.iterations, arguments.seed);
    (settings.start, settings.duration) =
        (arguments.start.map_or(0.0, |time| time.0), arguments.duration.map(|time| time.0));
    settings.check().map_err(ui::usage)?;

    let mut input = ui::open(&arguments.audio, arguments.track)?;
    let default_folder = Path::new("decomposed").join(input.path().file_stem().unwrap_or_default());
    let mut tracks = Tracks::new(arguments.output.unwrap_or(default_folder));
    (tracks.container, tracks.existing, tracks.groups) =
        (arguments.format, ui::existing(arguments.force), arguments.group);
    tracks.report = true;
    tracks.check(&input, &settings)?;
    let store = arguments.save_models.then(Store::of_user).transpose()?;
    if let Some(store) = &store {
        tracks.groups.iter().try_for_each(|group| tracks.existing.check(&store.path(&group.name)?))?;
        check_writable(store.folder())?;
    }

    let (found, written) = ui::with_progress(|progress| -> crate::Result<_> {
        let found = Decomposition::new(&mut input, &settings, progress)?;
        tracks.write(&found, &mut input, progress).map(|written| (found, written))
    })?;
    let clipping = Notice::about_clipping(input.path(), written.clipped, written.lost);
    for notice in Notice::about(&input).iter().chain(&clipping).chain(&Notice::about_earlier(&written.earlier)) {
        notices::advise(notices::words(notice, &[]), notices::on_container(notice, tracks.container));
    }
    let models = store.map_or(Ok(Vec::new()), |store| save_models(&store, &tracks, &written, input.path()))?;
    print(&found, &written, &models, arguments.json);
    Ok(())
}

/// Trains on each named group's track, as `separate train` would.
fn save_models(store: &Store, tracks: &Tracks, written: &Written, input: &Path) -> crate::Result<Vec<PathBuf>> {
    let train = |(group, file): (&Group, &PathBuf)| {
        let mut examples = Examples::new();
        examples.add_path(file)?;
        ui::with_progress(|progress| Model::train(&group.name, &examples, &Training::default(), progress))
    };
    let models = tracks.groups.iter().zip(&written.files).map(train).collect::<crate::Result<Vec<_>>>()?;
    models.iter().map(|model| store.save_from(model, &Origin::new(input), tracks.existing)).collect()
}

fn print(found: &Decomposition, written: &Written, models: &[PathBuf], as_json: bool) {
    let (shares, page) = (found.shares(), written.report.clone().unwrap_or_default());
    let tracks = written.groups.iter().zip(&written.files).map(|(group, file)| {
        (group, file.display().to_string(), group.components.iter().map(|number| shares[number - 1]).sum::<f64>())
    });
    let models = models.iter().map(|path| path.display().to_string());
    if as_json {
        let track = |(group, file, share): (&Group, _, _)| json!({ "name": group.name, "components": group.components, "share": share, "file": file });
        let (tracks, models): (Vec<_>, Vec<_>) = (tracks.map(track).collect(), models.collect());
        ui::say(json!({ "tracks": tracks, "report": page.display().to_string(), "models": models }));
        return;
    }
    let rows = tracks.map(|(group, file, share)| vec![group.name.clone(), format!("{:.1}%", 100.0 * share), file]);
    ui::say(ui::table(&["track", "share", "file"], rows.collect()));
    ui::say(format_args!("report: {}", page.display()));
    models.for_each(|path| ui::say(format_args!("model: {path}")));
}
