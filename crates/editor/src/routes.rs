//! Each route turns a request into one call of the workflow.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path as FilePath;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use futures_util::{StreamExt, stream};
use separate_base::{Error, Progress, Result, ensure, output};
use separate_turns::MOST_SPEAKERS;
use serde::Deserialize;

use crate::editing::{Edit, Kind, Task};
use crate::guard::{self, Guard};
use crate::reply::{Reply, blocking};
use crate::server::Server;
use crate::{assets, view};

/// The most bytes of a recording that is dropped on the page.
pub(super) const LARGEST_UPLOAD: u64 = 16 << 30;
/// The most bytes of a change. An export may bring a transcript of 16 MiB, as a list of numbers.
const LARGEST_CHANGE: usize = 65 << 20;
/// Sound goes to the page in clips of this length.
pub(super) const CLIP_SECONDS: u64 = 4;

type Shared = State<Arc<Server>>;

pub(super) fn all(server: &Arc<Server>, guard: &Arc<Guard>) -> Router {
    let at = |path: &str| format!("/{}{path}", guard.token);
    let to_page = Redirect::temporary(&at("/"));
    Router::new()
        .route(&at(""), get(async || to_page))
        .route(&at("/"), get(async || assets::named("editor/index.html")))
        .route(&at("/page/{*name}"), get(async |Path(name): Path<String>| assets::named(&name)))
        .route(&at("/status"), get(status))
        .route(&at("/library"), get(library))
        .route(&at("/forget"), post(forget))
        // Whatever is about a recording names its session.
        .route(&at("/session/{number}/project"), get(project).post(change).layer(DefaultBodyLimit::max(LARGEST_CHANGE)))
        .route(&at("/session/{number}/stop"), post(stop))
        .route(&at("/session/{number}/peaks"), get(peaks))
        .route(&at("/session/{number}/sound"), get(sound))
        .route(&at("/session/{number}/exported/{name}"), get(exported))
        .route(&at("/upload"), post(upload))
        .route(&at("/reopen"), post(reopen))
        .layer(middleware::from_fn_with_state(guard.clone(), guard::check))
        .with_state(server.clone())
}

async fn status(State(server): Shared) -> Reply {
    blocking(move || Ok(Json(view::status(server.current().as_deref())))).await
}

async fn library(State(server): Shared) -> Reply {
    blocking(move || Ok(Json(view::library(&server.workspace)))).await
}

async fn project(State(server): Shared, Path(number): Path<u64>) -> Reply {
    blocking(move || Ok(Json(view::project(&*server.session(number)?)))).await
}

#[derive(Deserialize)]
struct Change {
    revision: u64,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Edit(Edit),
    Start(Task),
    Undo,
    Redo,
    Answer(bool),
}

async fn change(
    State(server): Shared,
    Path(number): Path<u64>,
    Json(Change { revision, action }): Json<Change>,
) -> Reply {
    blocking(move || {
        let session = server.session(number)?;
        match action {
            Action::Edit(edit) => session.edit(revision, edit)?,
            Action::Start(task) => session.start(revision, task)?,
            Action::Undo => session.undo(revision)?,
            Action::Redo => session.redo(revision)?,
            Action::Answer(is_agreed) => session.answer(revision, is_agreed)?,
        }
        Ok(Json(view::project(&session)))
    })
    .await
}

#[derive(Deserialize)]
struct Stop {
    kind: Kind,
    keep: bool,
}

async fn stop(State(server): Shared, Path(number): Path<u64>, Json(Stop { kind, keep }): Json<Stop>) -> Reply<()> {
    blocking(move || server.session(number).map(|session| session.stop(kind, keep))).await
}

#[derive(Deserialize)]
struct Peaks {
    from: usize,
}

async fn peaks(State(server): Shared, Path(number): Path<u64>, Query(Peaks { from }): Query<Peaks>) -> Reply<Vec<u8>> {
    blocking(move || Ok(server.session(number)?.peaks().get(from..).unwrap_or_default().to_vec())).await
}

#[derive(Deserialize)]
struct Clip {
    revision: u64,
    clip: u32,
    /// The loudness of the levelled mix that the stems are to add up to.
    level: Option<f64>,
}

async fn sound(
    State(server): Shared,
    Path(number): Path<u64>,
    Query(Clip { revision, clip, level }): Query<Clip>,
) -> Reply<Vec<u8>> {
    blocking(move || {
        let session = server.session(number)?;
        let length = CLIP_SECONDS * u64::from(session.format.rate);
        let start = u64::from(clip) * length;
        let mut stems = server.listening.install(|| session.listen(revision, start..start + length))?;
        if let Some(levelling) = level.map_or(Ok(None), |lufs| session.levelling(revision, lufs))? {
            levelling.apply(start, &mut stems.tracks);
        }
        Ok(view::sound(&stems, session.format, &session.reader().mixdown()?))
    })
    .await
}

/// Only a file that the last export wrote.
async fn exported(State(server): Shared, Path((number, name)): Path<(u64, String)>) -> Reply<Response> {
    let (file, length) = blocking(move || {
        let (_, outcomes) = server.session(number)?.tasks();
        let mut files = outcomes.iter().filter_map(|outcome| outcome.result.as_ref().ok()).flat_map(|done| &done.files);
        let path = files.find(|file| view::file_name(file) == name);
        let path = path.ok_or_else(|| Error::invalid(format!("{name:?} has not been exported")))?;
        File::open(path).and_then(|file| file.metadata().map(|about| (file, about.len()))).map_err(Error::io(path))
    })
    .await?;
    let blocks = std::iter::from_fn(move || -> Option<io::Result<Vec<u8>>> {
        let mut block = Vec::new();
        match (&file).take(1 << 18).read_to_end(&mut block) {
            Ok(0) => None,
            read => Some(read.map(|_| block)),
        }
    });
    let kind = [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")];
    Ok((kind, [(CONTENT_LENGTH, length)], Body::from_stream(stream::iter(blocks))).into_response())
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// Deletes a saved voice from the store.
async fn forget(State(server): Shared, Json(Named { name }): Json<Named>) -> Reply<()> {
    blocking(move || server.workspace.store.remove(&name)).await
}

#[derive(Deserialize)]
struct Opening {
    name: String,
    #[serde(default)]
    interrupt: bool,
}

#[derive(Deserialize)]
struct Upload {
    /// The files' names, between slashes, and the bytes of all but the last, between commas. The body holds one after another.
    name: String,
    #[serde(default)]
    sizes: String,
    #[serde(default)]
    interrupt: bool,
}

async fn upload(
    State(server): Shared,
    Query(Upload { name, sizes, interrupt }): Query<Upload>,
    body: Body,
) -> Reply<()> {
    let within_limit = |bytes: u64| -> Result<()> {
        let limit = LARGEST_UPLOAD >> 30;
        ensure!(bytes <= LARGEST_UPLOAD, OverLimit => "{name} is over the {limit} GiB that can be dropped on the page");
        Ok(())
    };
    within_limit(body.size_hint().lower())?;
    let sizes = sizes.split_terminator(',').map(|size| size.parse().map_err(Error::invalid));
    let mut sizes: Vec<u64> = sizes.chain([Ok(u64::MAX)]).collect::<Result<_>>()?;
    let names: Vec<String> = name.splitn(sizes.len(), '/').map(str::to_owned).collect();
    if names.len() != sizes.len() || names.len() > MOST_SPEAKERS {
        return Err(Error::invalid(format!("there can be at most {MOST_SPEAKERS} files, each with a name")).into());
    }
    let root = &server.workspace.root;
    let mut copies: Vec<_> = names.iter().map(|_| output::temporary_in(root)).collect::<Result<_>>()?;
    let (mut bytes, mut blocks) = (0, body.into_data_stream());
    while let Some(block) = blocks.next().await {
        let mut block = block.map_err(|error| Error::io(FilePath::new(&name))(io::Error::other(error)))?;
        bytes += block.len() as u64;
        within_limit(bytes)?;
        for (copy, missing) in copies.iter_mut().zip(&mut sizes) {
            let part = block.split_to((*missing).min(block.len() as u64) as usize);
            *missing -= part.len() as u64;
            copy.as_file_mut().write_all(&part).map_err(Error::io(root))?;
        }
    }
    blocking(move || server.open(server.workspace.locate_copies(&names, copies)?, interrupt)).await
}

/// Only a recording that has a project already. `name` is that of its folder.
async fn reopen(State(server): Shared, Json(Opening { name, interrupt }): Json<Opening>) -> Reply<()> {
    blocking(move || {
        let recent = server.workspace.recent().into_iter().find(|recent| view::file_name(&recent.stems) == name);
        let recent = recent.ok_or_else(|| Error::invalid(format!("the recording of {name:?} is gone")))?;
        server
            .open(server.workspace.locate(&recent.files, recent.microphones, recent.track, Progress::NONE)?, interrupt)
    })
    .await
}
