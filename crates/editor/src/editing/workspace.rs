//! Finding a recording's project, among the folders of stems.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use separate_audio::{Opening, Reader};
use separate_base::{Error, Progress, Result, check_name, check_writable, file_stem, input, is_same_file, output};
use separate_engine::Store;
use separate_turns::segmenter::{Provider, SegmenterSource};
use separate_workflow::folder_name;
use tempfile::NamedTempFile;

use super::file::{self, EDIT, Identity, Stored, read};
use super::fingerprint::Fingerprint;

/// The turns end within a frame or two of the recording's end.
const SAME_LENGTH_SECONDS: f64 = 0.05;

/// The folder that each recording gets a folder in, and the store of saved voices.
#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub store: Store,
    pub segmenter: Arc<Provider>,
}

/// A recording that was edited before.
#[derive(Clone)]
pub struct Recent {
    pub stems: PathBuf,
    pub recording: PathBuf,
    pub track: Option<usize>,
    pub speakers: Vec<String>,
    pub changed: SystemTime,
}

/// A recording, and the folder that has its project or will have. Nothing has been written yet.
pub struct Located {
    pub stems: PathBuf,
    pub(super) recording: Reader,
    pub(super) fingerprint: Fingerprint,
    /// The latest project of another recording of the same length, which may be an earlier version of this one.
    pub(super) earlier: Option<Recent>,
    /// Why each project under the same name could not be read. Those are left alone.
    pub(super) passed_over: Vec<Error>,
    pub(super) identity: Identity,
    /// A copy of the recording, which is to move into the folder.
    pub(super) copy: Option<NamedTempFile>,
}

impl Workspace {
    pub fn new(root: &Path, store: Store, segmenter: &SegmenterSource) -> Result<Self> {
        check_writable(root)?;
        output::sweep(root);
        segmenter.check()?;
        Ok(Self { root: root.to_owned(), store, segmenter: Arc::new(Provider::new(segmenter)) })
    }

    /// Opens a recording where it is.
    pub fn locate(&self, path: &Path, track: Option<usize>, progress: Progress<'_>) -> Result<Located> {
        let fingerprint = Fingerprint::of(path, progress)?;
        let recording = Reader::open_with(path, &Opening { track, ..Opening::default() }, progress)?;
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        self.place(recording, absolute.to_string_lossy().into_owned(), track, fingerprint)
    }

    /// Opens the `copy` of a recording whose file was called `name`.
    pub fn locate_copy(&self, name: &str, copy: NamedTempFile) -> Result<Located> {
        check_name(name)?;
        let name = file_stem(name);
        let recording = Reader::start(Path::new(&name), copy.path(), &Opening::default(), Progress::NONE)?;
        let fingerprint = Fingerprint::of(copy.path(), Progress::NONE)?;
        Ok(Located { copy: Some(copy), ..self.place(recording, format!("recording/{name}"), None, fingerprint)? })
    }

    /// The projects whose recordings are still where they were, the latest first. Of several for one file, which has
    /// changed between them, only the latest is listed.
    pub fn recent(&self) -> Vec<Recent> {
        let mut all: Vec<Recent> = self.projects().filter_map(|(stems, stored)| Recent::new(stems, stored)).collect();
        all.sort_by_key(|recent| std::cmp::Reverse(recent.changed));
        let mut seen = HashSet::new();
        all.retain(|recent| recent.recording.is_file() && seen.insert((recent.recording.clone(), recent.track)));
        all
    }

    /// Each project that can be read, with the folder of its stems, in order of name.
    fn projects(&self) -> impl Iterator<Item = (PathBuf, Stored)> {
        let mut folders: Vec<PathBuf> =
            fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        folders.sort();
        folders.into_iter().filter_map(|stems| Some((stems.clone(), read(&file::path(&stems)).ok()?)))
    }

    /// Finds a recording's project by its content. A new recording whose name is taken gets the folder `talk-2`.
    fn place(
        &self,
        recording: Reader,
        path: String,
        track: Option<usize>,
        fingerprint: Fingerprint,
    ) -> Result<Located> {
        if recording.frames() == 0 {
            return Err(Error::malformed(recording.path(), "it holds no samples"));
        }
        let seconds = recording.format().seconds(recording.frames());
        let (mut own, mut versions) = (None, Vec::new());
        for (stems, stored) in self.projects().filter(|(_, stored)| stored.recording.track == track) {
            let end = stored.project.found.iter().last().map_or(f64::INFINITY, |(span, _)| span.end);
            if own.is_none() && is_project_of(&stems, &stored.recording, &recording, &fingerprint) {
                own = Some(stems);
            } else if stored.project.has_decisions() && (end - seconds).abs() < SAME_LENGTH_SECONDS {
                versions.extend(Recent::new(stems, stored));
            }
        }
        let has_this_name = |other: &Recent| folder_name(&other.recording) == folder_name(recording.path());
        let earlier = versions.into_iter().max_by_key(|other| (has_this_name(other), other.changed));

        let mut passed_over = Vec::new();
        let stems = own.unwrap_or_else(|| self.free_folder(folder_name(recording.path()), &mut passed_over));
        let identity = Identity { path, track, fingerprint: fingerprint.whole.clone() };
        Ok(Located { stems, recording, fingerprint, earlier, passed_over, identity, copy: None })
    }

    /// A folder that holds no project. Why any project on the way could not be read is added to `passed_over`.
    fn free_folder(&self, name: &OsStr, passed_over: &mut Vec<Error>) -> PathBuf {
        let (mut stems, mut number) = (self.root.join(name), 1);
        while file::path(&stems).exists() {
            passed_over.extend(read(&file::path(&stems)).err());
            number += 1;
            stems = self.root.join(format!("{}-{number}", name.to_string_lossy()));
        }
        stems
    }
}

/// A sampled fingerprint misses small changes, so the project's own file decides where that is still there.
fn is_project_of(stems: &Path, stored: &Identity, recording: &Reader, fingerprint: &Fingerprint) -> bool {
    if stored.fingerprint != fingerprint.sampled {
        return stored.fingerprint == fingerprint.whole;
    }
    let file = stems.join(EDIT).join(&stored.path);
    is_same_file(&file, recording.path())
        || input::hash(&file, Progress::NONE).ok().is_none_or(|hash| hash == fingerprint.whole)
}

impl Recent {
    fn new(stems: PathBuf, Stored { recording, project, .. }: Stored) -> Option<Self> {
        Some(Self {
            recording: stems.join(EDIT).join(recording.path),
            track: recording.track,
            speakers: project.speakers.into_iter().map(|speaker| speaker.name).collect(),
            changed: file::path(&stems).metadata().ok()?.modified().ok()?,
            stems,
        })
    }
}
