//! Where works are kept: each in a folder `edit`, beside the stems that it will give.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::fingerprint;
use super::work::Work;
use crate::audio::{Opening, Reader};
use crate::input::read_bytes;
use crate::model::{EXTENSION, file_stem};
use crate::segmenter::{Provider, SegmenterSource};
use crate::turns::Turns;
use crate::workflow::inputs::folder_name;
use crate::workflow::outputs::check_writable;
use crate::{Error, Existing, Model, Progress, Refiner, Result, Store, output};

const EDIT: &str = "edit";
const WORK: &str = "work.json";
const KIND: &str = "work";
const VERSION: u32 = 2;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Deserialize)]
struct Heading {
    kind: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    kind: String,
    version: u32,
    recording: Identity,
    work: Work,
}

/// Which recording a work belongs to.
#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    /// Where it was last opened. The path of a copy starts at the work's folder.
    path: String,
    track: Option<usize>,
    fingerprint: String,
}

/// The folder that each recording gets a folder in, and the store of saved voices.
#[derive(Clone)]
pub(crate) struct Workspace {
    pub root: PathBuf,
    pub store: Store,
    pub segmenter: Arc<Provider>,
}

/// A recording that was edited before.
pub(crate) struct Recent {
    /// The name of its folder.
    pub folder: String,
    pub recording: PathBuf,
    pub track: Option<usize>,
    pub speakers: Vec<String>,
    pub changed: SystemTime,
}

/// A recording, and the folder that has its work or will have. Nothing has been written yet.
pub(crate) struct Located {
    pub stems: PathBuf,
    pub(super) recording: Reader,
    pub(super) work: Work,
    /// Why each work under the same name could not be read. Those are left alone.
    pub(super) passed_over: Vec<Error>,
    identity: Identity,
    /// A copy of the recording, which is to move into the folder.
    copy: Option<NamedTempFile>,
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
        crate::model::check_name(name)?;
        let name = file_stem(name);
        let recording = Reader::start(Path::new(&name), copy.path(), &Opening::default(), Progress::NONE)?;
        let fingerprint = fingerprint::of(copy.path())?;
        let located =
            self.place(recording, Identity { path: format!("recording/{name}"), track: None, fingerprint })?;
        Ok(Located { copy: Some(copy), ..located })
    }

    /// The works whose recordings are still where they were, the latest first.
    pub fn recent(&self) -> Vec<Recent> {
        let recent = |(stems, Stored { recording, work, .. }): (PathBuf, Stored)| {
            let edit = stems.join(EDIT);
            Some(Recent {
                folder: stems.file_name()?.to_str()?.to_owned(),
                recording: Some(edit.join(recording.path)).filter(|path| path.is_file())?,
                track: recording.track,
                speakers: work.speakers.into_iter().map(|speaker| speaker.name).collect(),
                changed: edit.join(WORK).metadata().ok()?.modified().ok()?,
            })
        };
        let mut all: Vec<Recent> = self.works().filter_map(recent).collect();
        all.sort_by_key(|recent| std::cmp::Reverse(recent.changed));
        all
    }

    /// Each work that can be read, with the folder of its stems, in order of name.
    fn works(&self) -> impl Iterator<Item = (PathBuf, Stored)> {
        let mut folders: Vec<PathBuf> =
            fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        folders.sort();
        folders.into_iter().filter_map(|stems| Some((stems.clone(), read(&stems.join(EDIT).join(WORK)).ok()?)))
    }

    /// Finds a recording's work by its content. A new recording whose name is taken gets the folder `talk-2`.
    fn place(&self, recording: Reader, identity: Identity) -> Result<Located> {
        if recording.frames().is_none() {
            return Err(Error::malformed(recording.path(), "it holds no samples"));
        }
        let is_same = |other: &Identity| (&other.fingerprint, other.track) == (&identity.fingerprint, identity.track);
        if let Some((stems, Stored { work, .. })) = self.works().find(|(_, stored)| is_same(&stored.recording)) {
            return Ok(Located { stems, recording, work, passed_over: Vec::new(), identity, copy: None });
        }
        let name = folder_name(recording.path()).to_owned();
        let (mut stems, mut number, mut passed_over) = (self.root.join(&name), 1, Vec::new());
        while stems.join(EDIT).join(WORK).exists() {
            passed_over.extend(read(&stems.join(EDIT).join(WORK)).err());
            number += 1;
            stems = self.root.join(format!("{}-{number}", name.to_string_lossy()));
        }
        Ok(Located { stems, recording, work: Work::default(), passed_over, identity, copy: None })
    }
}

fn read(path: &Path) -> Result<Stored> {
    let damaged =
        |cause: &dyn std::fmt::Display| Error::malformed(path, format!("not a work, or a damaged one: {cause}"));
    let bytes = read_bytes(path, LARGEST_FILE)?;
    let Heading { kind, version } = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    let stored: Stored = match (kind.as_str(), version) {
        (KIND, 1..=VERSION) => serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?,
        (KIND, _) => {
            return Err(Error::unsupported(path, format!("a work of format {version}; upgrade separate to open it")));
        }
        _ => return Err(damaged(&format_args!("it is a {kind:?}"))),
    };
    stored.work.check().map_err(|error| damaged(&error))?;
    Ok(stored)
}

/// The folder of one work. No other process can open it while this exists.
pub(super) struct Folder {
    /// Where the stems go.
    pub stems: PathBuf,
    /// The file of the recording.
    pub recording: PathBuf,
    /// Holds the models under their ids, and their refiners.
    pub learned: Store,
    identity: Identity,
    _lock: File,
}

impl Folder {
    pub fn claim(located: &mut Located) -> Result<Self> {
        let edit = located.stems.join(EDIT);
        fs::create_dir_all(&edit).map_err(Error::io(&edit))?;
        let lock = File::create(edit.join("lock")).map_err(Error::io(&edit))?;
        // Some network drives have no locks, and that is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Invalid(format!("{} is open in another editor", located.recording.path().display())));
        }
        let mut recording = located.recording.path().to_owned();
        if let Some(copy) = located.copy.take() {
            recording = edit.join(&located.identity.path);
            fs::create_dir_all(recording.with_file_name("")).map_err(Error::io(&edit))?;
            output::sync(copy.as_file()).map_err(Error::io(&recording))?;
            copy.persist(&recording).map_err(|failure| Error::io(&recording)(failure.error))?;
        }
        let (stems, identity) = (located.stems.clone(), located.identity.clone());
        Ok(Self { stems, recording, learned: Store::at(edit), identity, _lock: lock })
    }

    pub fn track(&self) -> Option<usize> {
        self.identity.track
    }

    pub fn save(&self, work: &Work) -> Result<()> {
        let path = self.learned.folder().join(WORK);
        let stored =
            Stored { kind: KIND.into(), version: VERSION, recording: self.identity.clone(), work: work.clone() };
        let text = serde_json::to_vec(&stored).map_err(|error| Error::malformed(&path, error))?;
        output::write(&path, &text, Existing::Replace).map(drop)
    }

    /// Returns the model's id.
    pub fn keep_model(&self, model: &Model) -> Result<String> {
        model.save(self.file(&model.info.id), Existing::Replace)?;
        Ok(model.info.id.clone())
    }

    pub fn model(&self, id: &str) -> Result<Model> {
        Model::open(self.file(id))
    }

    /// Keeps what the turns were found with, and returns its hash.
    pub fn keep_hearing(&self, turns: &Turns) -> Result<String> {
        let bytes = turns.seal_hearing()?;
        let hash = blake3::hash(&bytes).to_string();
        output::write(&self.file(&hash), &bytes, Existing::Replace)?;
        Ok(hash)
    }

    pub fn hearing(&self, work: &Work, recording: &Reader) -> Result<Turns> {
        Turns::open_hearing(&self.file(work.hearing.as_deref().unwrap_or_default()), recording)
    }

    /// Deletes what earlier passes learned, and only undoing could have brought back.
    pub fn tidy(&self, work: &Work) -> Result<()> {
        let used: Vec<&String> = work.sources().map(|source| &source.model).chain(&work.hearing).collect();
        let mut unused = Store::files_in(self.learned.folder(), crate::model::EXTENSION)?;
        unused.retain(|file| file.file_stem().is_some_and(|stem| stem.len() == 64));
        unused.retain(|file| !used.iter().any(|hash| self.file(hash) == *file));
        for file in self.learned.refiner_files()? {
            let is_stale = |refiner: Refiner| refiner.info.sources.iter().any(|source| !used.contains(&&source.id));
            if Refiner::open(&file).is_ok_and(is_stale) {
                unused.push(file);
            }
        }
        unused.iter().try_for_each(|file| fs::remove_file(file).map_err(Error::io(file)))
    }

    fn file(&self, hash: &str) -> PathBuf {
        self.learned.folder().join(format!("{hash}.{EXTENSION}"))
    }
}
