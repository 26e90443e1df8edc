//! The page on which a separation is seen and heard.

use askama::Template;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use separate_audio::Reader;
use separate_audio::labels::DOUBTFUL;
use separate_audio::labels::UNEXPLAINED;
use separate_base::{Clock, Draft, Error, Existing, Progress, Result, Span};
use separate_engine::separator::Recipe;
use separate_engine::{Job, Model, Refiner, Separated};
use separate_report::HeatMap;
use separate_turns::{Doubt, NOBODY, Speaker};

use super::lane::spectrogram;
use super::scale::{Frequencies, Mark};

/// Decibels from the darkest colour to the brightest.
const RANGE_DB: f32 = 70.0;
/// Columns in one image.
const TILE: usize = 1200;

#[derive(Template)]
#[template(path = "stems.html")]
struct Page<'a> {
    title: String,
    separated: &'a Separated,
    /// Both are of the part that is shown.
    speakers: Vec<Speaker>,
    doubts: Vec<Doubt>,
    lanes: Vec<Lane>,
    marks: Vec<Mark>,
    timeline: Vec<Row<'a>>,
    /// Each source, and the decibels to expect without and with the refiner.
    forecast: Vec<(&'a str, f32, f32)>,
    optimistic: bool,
    settings: Vec<(&'a str, String)>,
    gradient: String,
}

/// A row of the time line.
struct Row<'a> {
    name: &'a str,
    /// What sort of stretch it shows, for the style sheet.
    class: &'static str,
    /// The stretches, as an SVG path.
    path: String,
}

struct Lane {
    name: String,
    /// The parts of the file's path from the page.
    path: Vec<String>,
    /// The data URI of each image.
    tiles: Vec<String>,
}

/// A draft of [`Job::report_path`]: spectrograms, activity, players, settings and the expected quality.
///
/// The job must have been run [`for_report`](Job::for_report). The page plays the files beside it.
pub fn stems_page(job: &Job, separated: &Separated, recipe: Recipe<'_>, progress: Progress<'_>) -> Result<Draft> {
    let Recipe { models, refiner, .. } = recipe;
    let mixture = separated.mixture.as_ref().ok_or_else(|| Error::invalid("the job was not run for a report"))?;
    let format = Reader::open(mixture)?.format();
    let frequencies = Frequencies { top_hz: (format.rate as f32 / 2.0).min(16_000.0) };
    let stems = separated.stems.iter().map(|(name, file)| (name.as_str(), file));
    let tracks: Vec<_> = std::iter::once(("Mixture", mixture)).chain(stems).collect();
    let draw = |(index, (_, file)): (usize, &(&str, &std::path::PathBuf))| {
        spectrogram(file, frequencies, if index == 0 { progress } else { Progress::NONE })
    };
    let pictures: Vec<Array2<f32>> = tracks.par_iter().enumerate().map(draw).collect::<Result<_>>()?;
    let loudest = pictures[0].fold(-200.0_f32, |loudest, level| loudest.max(*level));
    let lane = |((name, file), picture): (&(&str, &std::path::PathBuf), &Array2<f32>)| {
        let image = |tile| HeatMap::new(tile).range((loudest - RANGE_DB).into(), loudest.into()).data_uri();
        let tiles = picture.axis_chunks_iter(Axis(1), TILE).map(image).collect();
        let path =
            file.strip_prefix(&job.folder).unwrap_or(file).iter().map(|part| part.to_string_lossy().into_owned());
        Lane { name: (*name).to_owned(), path: path.collect(), tiles }
    };

    let info = refiner.map(Refiner::info);
    let forecast =
        models.iter().filter_map(|model| info?.forecast(model).map(|f| (model.name(), f.fast_db, f.best_db)));
    let part = Span { start: separated.start, end: separated.start + separated.seconds };
    let page = Page {
        title: separated.input.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        separated,
        speakers: recipe.turns.map_or(Vec::new(), |turns| turns.speakers_within(part.start, part.end)),
        doubts: separated.doubts.iter().filter_map(|doubt| doubt.clone().within(part)).collect(),
        lanes: tracks.par_iter().zip(&pictures).map(lane).collect(),
        marks: frequencies.marks(),
        timeline: timeline(separated),
        forecast: forecast.collect(),
        optimistic: info.is_some_and(|info| info.optimistic),
        settings: facts(job, recipe),
        gradient: HeatMap::new(pictures[0].slice(ndarray::s![..1, ..1])).gradient(),
    };
    let html = separate_report::page(&format!("{}: stems", page.title), &page);
    Draft::with(&job.report_path(), html.as_bytes(), Existing::Replace)
}

fn timeline(Separated { activity, start, stems, speakers, .. }: &Separated) -> Vec<Row<'_>> {
    let row = |name, class, spans: &[Span]| {
        let stretch = |span: &Span| format!("M{:.2} 0v1h{:.2}v-1z", span.start - start, span.end - span.start);
        Row { name, class, path: spans.iter().map(stretch).collect() }
    };
    let mut names = activity.names();
    names.sort_by_key(|name| stems.iter().position(|stem| stem.0 == *name).unwrap_or(usize::MAX));
    let mut rows: Vec<Row<'_>> = names.iter().map(|name| row(*name, "source", &activity.spans_of(name))).collect();
    if !speakers.is_empty() {
        let everyone = names.iter().flat_map(|name| activity.spans_of(name)).collect();
        let solos = names.iter().flat_map(|name| activity.alone(name)).collect();
        rows.push(row("at once", "overlap", &Span::subtract(everyone, solos)));
    }
    rows.push(row("not speech", "unexplained", &activity.spans_of(NOBODY)));
    rows.push(row("doubtful", "doubtful", &activity.spans_of(DOUBTFUL)));
    rows.push(row("unknown", "unexplained", &activity.spans_of(UNEXPLAINED)));
    rows.retain(|row| !row.path.is_empty());
    rows
}

fn facts<'a>(job: &Job, recipe: Recipe<'a>) -> Vec<(&'a str, String)> {
    let Recipe { models, refiner, turns, settings, microphones } = recipe;
    if microphones.is_some() {
        let method = "a microphone for each person; the mixture is the sum of their tracks";
        return vec![("Method", method.into()), ("Strength", settings.strength.to_string())];
    }
    let quality = match refiner.map(Refiner::info) {
        Some(info) => format!("best: a {}refiner of {} effort", if info.causal { "causal " } else { "" }, info.effort),
        None => format!("fast: {} iterations, mask exponent {}", settings.iterations, settings.exponent),
    };
    let guide = if turns.is_some() {
        "the turns that were found"
    } else if job.gate {
        "the detected activity"
    } else if settings.guide.is_some() {
        "a label file"
    } else {
        "none"
    };
    let rest = if recipe.rest().is_some() { "a stem of its own" } else { "shared among the sources" };
    let model = |model: &'a Model| {
        let (info, training) = (model.info(), &model.info().training);
        let length = Clock((info.seconds + info.held_out_seconds).round());
        let (atoms, window, divergence, sparsity) =
            (training.atoms, training.window_ms, training.divergence, training.sparsity);
        (
            model.name(),
            format!("{length} of examples; {atoms} atoms, window {window} ms, {divergence}, sparsity {sparsity}"),
        )
    };
    let general = [
        ("Quality", quality),
        ("Strength", settings.strength.to_string()),
        ("Rest", rest.into()),
        ("Guide", guide.into()),
    ];
    general.into_iter().chain(models.iter().map(model)).collect()
}
