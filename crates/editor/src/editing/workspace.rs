//! Finding a recording's project, among the folders of stems.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use separate_audio::{Opening, Reader};
use separate_base::{Error, Progress, Result, check_name, check_writable, file_stem};
use separate_engine::Store;
use separate_turns::segmenter::{Provider, SegmenterSource};
use separate_workflow::folder_name;
use tempfile::NamedTempFile;

use super::file::{self, EDIT, Identity, Stored, read};
use super::fingerprint;
use super::project::Project;

/// The folder that each recording gets a folder in, and the store of saved voices.
#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub store: Store,
    pub segmenter: Arc<Provider>,
}

/// A recording that was edited before.
pub struct Recent {
    /// The name of its folder.
    pub folder: String,
    pub recording: PathBuf,
    pub track: Option<usize>,
    pub speakers: Vec<String>,
    pub changed: SystemTime,
}

/// A recording, and the folder that has its project or will have. Nothing has been written yet.
pub struct Located {
    pub stems: PathBuf,
    pub(super) recording: Reader,
    pub(super) project: Project,
    /// Why each project under the same name could not be read. Those are left alone.
    pub(super) passed_over: Vec<Error>,
    pub(super) identity: Identity,
    /// A copy of the recording, which is to move into the folder.
    pub(super) copy: Option<NamedTempFile>,
}

impl Workspace {
    pub fn new(root: &Path, store: Store, segmenter: &SegmenterSource) -> Result<Self> {
        check_writable(root)?;
        segmenter.check()?;
        Ok(Self { root: root.to_owned(), store, segmenter: Arc::new(Provider::new(segmenter)) })
    }

    /// Opens a recording where it is.
    pub fn locate(&self, path: &Path, track: Option<usize>, progress: Progress<'_>) -> Result<Located> {
        let fingerprint = fingerprint::of(path)?;
        let recording = Reader::open_with(path, &Opening { track, ..Opening::default() }, progress)?;
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        self.place(recording, Identity { path: absolute.to_string_lossy().into_owned(), track, fingerprint })
    }

    /// An empty file to copy a recording into.
    pub fn start_copy(&self) -> Result<NamedTempFile> {
        fs::create_dir_all(&self.root).map_err(Error::io(&self.root))?;
        let file = tempfile::Builder::new().prefix(".separate-").suffix(".part").tempfile_in(&self.root);
        file.map_err(Error::io(&self.root))
    }

    /// Opens the `copy` of a recording whose file was called `name`.
    pub fn locate_copy(&self, name: &str, copy: NamedTempFile) -> Result<Located> {
        check_name(name)?;
        let name = file_stem(name);
        let recording = Reader::start(Path::new(&name), copy.path(), &Opening::default(), Progress::NONE)?;
        let fingerprint = fingerprint::of(copy.path())?;
        let located =
            self.place(recording, Identity { path: format!("recording/{name}"), track: None, fingerprint })?;
        Ok(Located { copy: Some(copy), ..located })
    }

    /// The projects whose recordings are still where they were, the latest first.
    pub fn recent(&self) -> Vec<Recent> {
        let recent = |(stems, Stored { recording, project, .. }): (PathBuf, Stored)| {
            let edit = stems.join(EDIT);
            Some(Recent {
                folder: stems.file_name()?.to_str()?.to_owned(),
                recording: Some(edit.join(recording.path)).filter(|path| path.is_file())?,
                track: recording.track,
                speakers: project.speakers.into_iter().map(|speaker| speaker.name).collect(),
                changed: file::path(&stems).metadata().ok()?.modified().ok()?,
            })
        };
        let mut all: Vec<Recent> = self.projects().filter_map(recent).collect();
        all.sort_by_key(|recent| std::cmp::Reverse(recent.changed));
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
    fn place(&self, recording: Reader, identity: Identity) -> Result<Located> {
        if recording.frames() == 0 {
            return Err(Error::malformed(recording.path(), "it holds no samples"));
        }
        let is_same = |other: &Identity| (&other.fingerprint, other.track) == (&identity.fingerprint, identity.track);
        if let Some((stems, Stored { project, .. })) = self.projects().find(|(_, stored)| is_same(&stored.recording)) {
            return Ok(Located { stems, recording, project, passed_over: Vec::new(), identity, copy: None });
        }
        let name = folder_name(recording.path()).to_owned();
        let (mut stems, mut number, mut passed_over) = (self.root.join(&name), 1, Vec::new());
        while file::path(&stems).exists() {
            passed_over.extend(read(&file::path(&stems)).err());
            number += 1;
            stems = self.root.join(format!("{}-{number}", name.to_string_lossy()));
        }
        Ok(Located { stems, recording, project: Project::default(), passed_over, identity, copy: None })
    }
}
