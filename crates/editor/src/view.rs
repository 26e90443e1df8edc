//! What the page is told. `page/editor/types.js` has the same shapes.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use separate_audio::{Container, Format, Mixdown};
use separate_base::{Error, Span};
use separate_engine::{Model, Stems, Store};
use separate_turns::{MOST_SPEAKERS, REST, SpeakerSet};
use serde_json::{Value, json};

use crate::editing::{Delivery, Outcome, PEAKS_PER_SECOND, Recent, Session, Snapshot, Workspace};
use crate::routes::{CLIP_SECONDS, LARGEST_UPLOAD};

pub(super) fn error(error: &Error) -> Value {
    json!({ "kind": format!("{:?}", error.kind()), "message": error.to_string() })
}

/// What changes from moment to moment. It is small, since the page asks often.
pub(super) fn status(session: Option<&Session>) -> Value {
    let Some(session) = session else { return Value::Null };
    // The tasks first, so that the revision is never older than an outcome.
    let (tasks, outcomes) = session.tasks();
    let peaks = session.peaks().len();
    json!({
        "session": session.number,
        "revision": session.snapshot().revision,
        "peaks": peaks,
        "tasks": tasks,
        "outcomes": outcomes.iter().map(|ended| outcome(ended)).collect::<Value>(),
        "notices": session.notices(),
    })
}

fn outcome(Outcome { number, kind, result }: &Outcome) -> Value {
    let nothing = Delivery::default();
    let Delivery { files, notices, obstacles } = result.as_ref().unwrap_or(&nothing);
    json!({
        "number": number,
        "kind": kind,
        "error": result.as_ref().err().map(error),
        "files": files.iter().map(|file| file_name(file)).collect::<Value>(),
        "notices": notices,
        "obstacles": obstacles,
    })
}

pub(super) fn project(session: &Session) -> Value {
    let snapshot = session.snapshot();
    let Snapshot { revision, by_hand, project, mix, undo, redo, question } = &snapshot;
    let (floor, mix) = (project.floor(), mix.as_deref());
    let mut speakers = Vec::new();
    for (source, speaker) in project.speakers.iter().zip(mix.map_or(&[][..], |mix| mix.speakers())) {
        let heard_at: Vec<f64> = speaker.heard_at.iter().map(|time| time.0).collect();
        let saved_as = &source.saved_as;
        speakers
            .push(json!({ "name": source.name, "savedAs": saved_as, "seconds": speaker.seconds, "heardAt": heard_at }));
    }
    let refiner = mix.filter(|mix| mix.refiner().is_some()).map(|mix| {
        let forecasts = mix.forecasts().into_iter().map(|forecast| [forecast.fast_db, forecast.best_db]);
        json!({ "used": project.refined, "forecasts": forecasts.collect::<Vec<_>>() })
    });
    let rest = project.has_rest().then(|| json!({ "name": REST, "savedAs": null }));
    let noise = project.noise.as_ref().map(|noise| json!({ "name": noise.name, "savedAs": noise.saved_as })).or(rest);
    let command = |container| {
        let command = session.command(&snapshot, container);
        json!({ "line": command.line, "readsLabels": command.reads_labels })
    };
    json!({
        "session": session.number,
        "revision": revision,
        "byHand": by_hand,
        "recording": {
            "name": file_name(session.recording()),
            "folder": absolute(session.stems()),
            "seconds": session.seconds(),
            "rate": session.format.rate,
            "channels": played_channels(session.format),
            "clipSeconds": CLIP_SECONDS,
            "peaksPerSecond": PEAKS_PER_SECOND,
        },
        "microphones": project.microphones,
        "speakers": speakers,
        "mostSpeakers": MOST_SPEAKERS,
        "noise": mix.and(noise),
        "rest": project.rest,
        "turns": floor,
        "corrections": project.corrections,
        "marks": project.marks,
        "doubts": spans(&project.doubts()),
        "overlaps": spans(&floor.spans(SpeakerSet::is_overlap)),
        "overlapSeconds": mix.map_or(0.0, |mix| mix.overlap_seconds()),
        "warnings": project.warnings,
        "needsLearning": project.needs_learning,
        "gate": project.gate,
        "refiner": refiner,
        "lineup": project.sources().map(|source| source.model.as_str()).collect::<String>(),
        "question": question,
        "earlier": session.earlier.as_ref().filter(|_| !project.has_decisions()).map(recent),
        "undo": undo,
        "redo": redo,
        "commands": { "wav": command(Container::Wav), "flac": command(Container::Flac) },
    })
}

/// What can be opened or picked.
pub(super) fn library(workspace: &Workspace) -> Value {
    let recent: Value = workspace.recent().iter().map(recent).collect();
    let (mut saved, mut unreadable) = (Vec::new(), Vec::new());
    for name in workspace.store.names().map_err(|error| unreadable.push(error.to_string())).unwrap_or_default() {
        match workspace.store.load(&name) {
            Ok(model) => saved.push(voice(&model, &workspace.store)),
            Err(error) => unreadable.push(error.to_string()),
        }
    }
    let folder = absolute(&workspace.root);
    json!({ "recent": recent, "saved": saved, "unreadable": unreadable, "folder": folder, "largestUpload": LARGEST_UPLOAD })
}

fn recent(recent @ Recent { stems, speakers, changed, .. }: &Recent) -> Value {
    json!({ "folder": file_name(stems), "name": file_name(&recent.name()), "speakers": speakers, "changed": unix_time(*changed) })
}

fn voice(model: &Model, store: &Store) -> Value {
    let saved = store.path(model.name()).ok().and_then(|file| file.metadata().ok()?.modified().ok());
    json!({
        "name": model.name(),
        "seconds": model.seconds(),
        "steady": model.is_steady(),
        "origin": store.origin(model).map(|origin| origin.file),
        "saved": saved.map(unix_time),
    })
}

fn unix_time(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// The recording and then each stem, one channel after another, as this machine's 32-bit floats.
pub(super) fn sound(stems: &Stems, format: Format, mixdown: &Mixdown) -> Vec<u8> {
    let mut samples: Vec<f32> = Vec::new();
    for track in [&stems.mixture].into_iter().chain(&stems.tracks) {
        if format.channels == 1 {
            samples.extend(track);
        } else if played_channels(format) == 1 {
            samples.extend(mixdown.mono(track));
        } else {
            samples.extend(track.iter().step_by(2).chain(track.iter().skip(1).step_by(2)));
        }
    }
    bytemuck::cast_slice(&samples).to_vec()
}

/// More than two channels are played as one.
fn played_channels(format: Format) -> usize {
    if format.channels == 2 { 2 } else { 1 }
}

fn spans(spans: &[Span]) -> Vec<[f64; 2]> {
    spans.iter().map(|span| [span.start, span.end]).collect()
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
