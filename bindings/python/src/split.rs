//! The whole job on one recording, as the command does it.

use std::path::PathBuf;

use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use separate::workflow::{Place, Request, Source};
use separate::{Job, Labels, Span, Transcript};

use crate::errors::exception;
use crate::models::{Refiner, Store, unwrapped};
use crate::options::{Options, existing};
use crate::sound::{format_of, to_frames};
use crate::work::run;

/// Where a source is heard alone.
#[derive(FromPyObject)]
enum Where {
    /// As the command reads it: times, or a path.
    Text(String),
    Path(PathBuf),
    Spans(Vec<(f64, f64)>),
}

impl Where {
    fn place(self) -> separate::Result<Place> {
        Ok(match self {
            Self::Text(text) => format!("={text}").parse::<Source>()?.place,
            Self::Path(path) => Place::Path(path),
            Self::Spans(spans) => {
                Place::Spans(spans.into_iter().map(|(start, end)| Span::new(start, end)).collect::<Result<_, _>>()?)
            }
        })
    }
}

fn request(files: Vec<PathBuf>, options: &Options<'_>) -> PyResult<Request> {
    let mut request = Request::new(files);
    options.set("microphones", &mut request.microphones)?;
    request.track = options.get("track")?;
    request.speakers = options.parse("speakers")?;
    request.turns = options.get("turns")?;
    request.segmenter.file = options.get("segmenter")?;
    options.set("offline", &mut request.segmenter.offline)?;
    request.loaded.models = unwrapped(options.get("models")?.unwrap_or_default());
    request.loaded.refiner = options.get::<Refiner>("refiner")?.map(|refiner| refiner.0);
    for (name, place) in options.get::<Vec<(String, Where)>>("sources")?.unwrap_or_default() {
        request.sources.push(Source::new(&name, place.place().map_err(exception)?));
    }
    for (key, file) in [("labels", &mut request.labels), ("guide", &mut request.guide)] {
        *file = options.get(key)?;
        if let (Some(name), Some(stretches)) = (file, options.get::<Vec<_>>(&format!("{key} in memory"))?) {
            request.loaded.labels.insert(name.clone(), Labels::new(&stretches).map_err(exception)?);
        }
    }
    if let Some(frames) = options.get::<PyReadonlyArray2<'_, f32>>("samples")? {
        request.loaded.samples = Some((frames.as_slice()?.into(), format_of(&frames, options)?));
    }
    request.job.in_memory = options.get::<PathBuf>("output")?.is_none();
    request.frame_rate = options.get("fps")?;
    request.store = options.get::<Store>("store")?.map(|store| store.0);
    request.quality = options.quality()?;
    request.effort = options.effort()?;
    request.settings = options.separation()?;
    request.job.existing = existing(options.get("force")?.unwrap_or(false));
    request.job.activity = true;
    request.job.level = options.get("level")?;
    if options.get("usual level")? == Some(true) {
        request.job.level = Some(Job::USUAL_LUFS);
    }
    request.job.transcript =
        options.get::<PathBuf>("transcript")?.map(Transcript::open).transpose().map_err(exception)?;
    request.job.no_stems = options.get("stems")? == Some(false);
    options.set("resume", &mut request.resume)?;
    options.set("names", &mut request.names)?;
    options.set("save", &mut request.save)?;
    options.set("seed", &mut request.learning.seed)?;
    options.set("output", &mut request.job.folder)?;
    options.set("report", &mut request.job.for_report)?;
    Ok(request)
}

#[pyfunction]
pub fn split<'py>(
    files: Vec<PathBuf>,
    options: Options<'_>,
    listener: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let request = request(files, &options)?;
    let separated = run(listener, |progress, notify| request.run(progress, notify))?.pop();
    let separated = separated.ok_or_else(|| PyValueError::new_err("there is no recording to separate"))?;

    let turns: Vec<_> = separated.activity.iter().map(|(span, name)| (span.start(), span.end(), name)).collect();
    let found = PyDict::new(listener.py());
    found.set_item("turns", turns)?;
    let totals = separated.activity.totals().into_iter();
    let totals = totals.map(|one| (one.speaker, one.seconds, one.turns, one.overlap_seconds, one.doubtful_seconds));
    found.set_item("speakers", totals.collect::<Vec<_>>())?;
    found.set_item("transcript", (separated.transcript, separated.transcript_file))?;
    let levelled =
        separated.levelled.map(|mix| (mix.file, to_frames(listener.py(), mix.samples, separated.format), mix.voices));
    found.set_item("levelled", levelled)?;
    found.set_item("resumed", separated.resumed)?;
    let tracks =
        separated.tracks.into_iter().map(|(name, track)| (name, to_frames(listener.py(), track, separated.format)));
    found.set_item("stems", tracks.collect::<Vec<_>>())?;
    found.set_item("format", (separated.format.rate(), separated.format.channels()))?;
    found.set_item("files", separated.stems)?;
    found.set_item("refined", separated.refined)?;
    found.set_item("report", separated.report)?;
    Ok(found)
}
