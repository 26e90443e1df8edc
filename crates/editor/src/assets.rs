//! The page's files, which are built into the program.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

const FILES: &[(&str, &str)] = separate_report::files![
    "editor/api.js",
    "editor/boundaries.js",
    "editor/clips.js",
    "editor/corrections.js",
    "editor/dialogs.css",
    "editor/dialogs.js",
    "editor/engine.js",
    "editor/export.js",
    "editor/icon.svg",
    "editor/index.html",
    "editor/lanes.css",
    "editor/lanes.js",
    "editor/layout.css",
    "editor/main.js",
    "editor/messages.js",
    "editor/paint.js",
    "editor/peaks.js",
    "editor/player.js",
    "editor/question.js",
    "editor/refiner.js",
    "editor/review.js",
    "editor/speakers.js",
    "editor/start.js",
    "editor/store.js",
    "editor/stretches.js",
    "editor/tasks.js",
    "editor/theme.js",
    "editor/voices.js",
    "editor/waveform.js",
];

pub(super) fn named(name: &str) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    match FILES.iter().chain(separate_report::assets::SHARED).find(|(known, _)| *known == name) {
        Some((_, text)) => ([(header::CONTENT_TYPE, kind)], *text).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
