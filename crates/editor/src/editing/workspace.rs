//! Finding a recording's project, among the folders of stems.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use separate_audio::{Opening, Reader};
use separate_base::{
    Error, Progress, Result, check_distinct, check_name, check_writable, file_stem, input, is_same_file, output,
};
use separate_engine::{Store, Strength};
use separate_microphones::Microphones;
use separate_turns::segmenter::{Provider, SegmenterSource};
use separate_workflow::{Notice, clean_microphones, folder_name};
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
    /// Its one file, or those of its `microphones`.
    pub files: Vec<PathBuf>,
    pub microphones: bool,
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
    /// Copies of the recording's files, which are to move into the folder.
    pub(super) copies: Vec<NamedTempFile>,
    /// The people's names, if each has a microphone, and what was found of those.
    pub(super) microphones: Option<Vec<String>>,
    pub(super) notices: Vec<Notice>,
}

struct Opened {
    recording: Reader,
    microphones: Option<Vec<String>>,
    notices: Vec<Notice>,
}

impl Opened {
    fn new(
        files: &[PathBuf],
        microphones: bool,
        open: impl Fn(&Path) -> Result<Reader>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        if let ([file], false) = (files, microphones) {
            return Ok(Self { recording: open(file)?, microphones: None, notices });
        }
        let microphones = Microphones::open(files, open)?;
        let recording =
            clean_microphones(&microphones, Strength::NORMAL, progress, &mut |notice| notices.push(notice))?;
        Ok(Self { recording, microphones: Some(microphones.names(&[])?), notices })
    }
}

impl Workspace {
    pub fn new(root: &Path, store: Store, segmenter: &SegmenterSource) -> Result<Self> {
        check_writable(root)?;
        output::sweep(root);
        segmenter.check()?;
        Ok(Self { root: root.to_owned(), store, segmenter: Arc::new(Provider::new(segmenter)) })
    }

    /// Opens a recording where it is: one file, or those of its `microphones`.
    pub fn locate(
        &self,
        files: &[PathBuf],
        microphones: bool,
        track: Option<usize>,
        progress: Progress<'_>,
    ) -> Result<Located> {
        let absolute =
            |file: &PathBuf| Ok(std::path::absolute(file).map_err(Error::io(file))?.to_string_lossy().into_owned());
        let paths = files.iter().map(absolute).collect::<Result<_>>()?;
        let fingerprint = Fingerprint::of(files, microphones, progress)?;
        let open = |file: &Path| Reader::open_with(file, &Opening { track, ..Opening::default() }, progress);
        self.place(Opened::new(files, microphones, open, progress)?, paths, track, fingerprint)
    }

    /// Opens the `copies` of files that had these `names`. Several are a microphone for each person.
    pub fn locate_copies(&self, names: &[String], copies: Vec<NamedTempFile>) -> Result<Located> {
        names.iter().try_for_each(|name| check_name(name))?;
        let names: Vec<String> = names.iter().map(|name| file_stem(name)).collect();
        check_distinct(names.iter().map(String::as_str))?;
        let (called, microphones): (Vec<PathBuf>, _) = (names.iter().map(PathBuf::from).collect(), names.len() > 1);
        let files: Vec<PathBuf> = copies.iter().map(|copy| copy.path().to_owned()).collect();
        let open = |name: &Path| {
            let file = &files[called.iter().position(|other| other == name).unwrap_or(0)];
            Reader::start(name, file, &Opening::default(), Progress::NONE)
        };
        let opened = Opened::new(&called, microphones, open, Progress::NONE)?;
        let paths = names.iter().map(|name| format!("recording/{name}")).collect();
        Ok(Located {
            copies,
            ..self.place(opened, paths, None, Fingerprint::of(&files, microphones, Progress::NONE)?)?
        })
    }

    /// The projects whose recordings are still where they were, the latest first. Of several for one file, which has
    /// changed between them, only the latest is listed.
    pub fn recent(&self) -> Vec<Recent> {
        let mut all: Vec<Recent> = self.projects().filter_map(|(stems, stored)| Recent::new(stems, stored)).collect();
        all.sort_by_key(|recent| std::cmp::Reverse(recent.changed));
        let mut seen = HashSet::new();
        all.retain(|recent| {
            let is_there = recent.files.iter().all(|file| file.is_file());
            is_there && seen.insert((recent.files.clone(), recent.microphones, recent.track))
        });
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
        Opened { recording, microphones, notices }: Opened,
        mut paths: Vec<String>,
        track: Option<usize>,
        fingerprint: Fingerprint,
    ) -> Result<Located> {
        if recording.frames() == 0 {
            return Err(Error::malformed(recording.path(), "it holds no samples"));
        }
        let seconds = recording.seconds();
        let (mut own, mut versions) = (None, Vec::new());
        for (stems, stored) in self.projects().filter(|(_, stored)| stored.recording.track == track) {
            let end = stored.project.found.iter().last().map_or(f64::INFINITY, |(span, _)| span.end);
            if own.is_none() && is_project_of(&stems, &stored.recording, &recording, &fingerprint) {
                own = Some(stems);
            } else if microphones.is_none()
                && !stored.project.microphones
                && stored.project.has_decisions()
                && (end - seconds).abs() < SAME_LENGTH_SECONDS
            {
                versions.extend(Recent::new(stems, stored));
            }
        }
        let has_this_name = |other: &Recent| folder_name(&other.name()) == folder_name(recording.path());
        let earlier = versions.into_iter().max_by_key(|other| (has_this_name(other), other.changed));

        let mut passed_over = Vec::new();
        let stems = own.unwrap_or_else(|| self.free_folder(folder_name(recording.path()), &mut passed_over));
        let identity = Identity { path: paths.remove(0), others: paths, track, fingerprint: fingerprint.whole.clone() };
        Ok(Located {
            stems,
            recording,
            fingerprint,
            earlier,
            passed_over,
            identity,
            copies: Vec::new(),
            microphones,
            notices,
        })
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
    pub fn name(&self) -> PathBuf {
        Microphones::name_of(&self.files)
    }

    fn new(stems: PathBuf, Stored { recording, project, .. }: Stored) -> Option<Self> {
        Some(Self {
            files: recording.files(&stems),
            microphones: project.microphones,
            track: recording.track,
            speakers: project.speakers.into_iter().map(|speaker| speaker.name).collect(),
            changed: file::path(&stems).metadata().ok()?.modified().ok()?,
            stems,
        })
    }
}
