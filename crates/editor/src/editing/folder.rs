//! The folder `edit`, which keeps one project and all that it has learned.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use separate_audio::Reader;
use separate_base::{Error, Existing, Progress, Result, ensure, output};
use separate_engine::model::EXTENSION;
use separate_engine::{Model, Refiner, Refining, Store};
use separate_microphones::Microphones;
use separate_turns::Turns;

use super::file::{self, EDIT, Identity};
use super::fingerprint::Fingerprint;
use super::project::Project;
use super::workspace::Located;

/// The folder of one project. No other process can open it while this exists.
pub(super) struct Folder {
    /// Where the stems go.
    pub stems: PathBuf,
    /// The file of the recording, or those of its microphones, and what it is called.
    pub files: Vec<PathBuf>,
    pub recording: PathBuf,
    microphones: bool,
    /// Holds the models under their ids, and their refiners.
    pub learned: Store,
    identity: Identity,
    _lock: File,
}

impl Folder {
    /// Locks the folder, and only then reads its project, which another editor may have changed until now.
    pub fn claim(located: &mut Located) -> Result<(Self, Project)> {
        let edit = located.stems.join(EDIT);
        fs::create_dir_all(&edit).map_err(Error::io(&edit))?;
        let lock = File::create(edit.join("lock")).map_err(Error::io(&edit))?;
        // Some network drives have no locks, and that is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::invalid(format!("{} is open in another editor", located.recording.path().display())));
        }
        let mut project = Project::default();
        if file::path(&located.stems).exists() {
            let stored = file::read(&file::path(&located.stems))?;
            let is_ours = located.fingerprint.is(&stored.recording.fingerprint);
            ensure!(is_ours, "another editor has just taken the folder {}; try again", located.stems.display());
            project = stored.project;
        }
        let (stems, identity) = (located.stems.clone(), located.identity.clone());
        let files = identity.files(&stems);
        for (copy, file) in located.copies.drain(..).zip(&files) {
            fs::create_dir_all(file.with_file_name("")).map_err(Error::io(&edit))?;
            output::sync(copy.as_file()).map_err(Error::io(file))?;
            copy.persist(file).map_err(|failure| Error::io(file)(failure.error))?;
        }
        let (recording, microphones) = (Microphones::name_of(&files), located.microphones.is_some());
        Ok((Self { stems, files, recording, microphones, learned: Store::at(edit), identity, _lock: lock }, project))
    }

    pub fn track(&self) -> Option<usize> {
        self.identity.track
    }

    /// Whether the recording's file holds something else by now. One that is gone can still be read, since it is open.
    pub fn recording_has_changed(&self, progress: Progress<'_>) -> Result<bool> {
        let is_there = self.files.iter().all(|file| file.exists());
        Ok(is_there && Fingerprint::of(&self.files, self.microphones, progress)?.whole != self.identity.fingerprint)
    }

    /// Copies in the models and the refiner of the project that goes with other `stems`, and returns that project.
    pub fn copy_from(&self, stems: &Path) -> Result<Project> {
        let (project, other) = (file::read(&file::path(stems))?.project, Store::at(stems.join(EDIT)));
        let models: Result<Vec<Model>> =
            project.sources().map(|source| Model::open(other.path(&source.model)?)).collect();
        // What has been lost there is learned again.
        let Ok(models) = models else { return Ok(project) };
        models.iter().try_for_each(|model| self.keep_model(model).map(drop))?;
        if let Some(refiner) = other.refiner(&models, &Refining::default())? {
            self.learned.offer_refiner(&models, &refiner)?;
        }
        Ok(project)
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        file::write(&file::path(&self.stems), self.identity.clone(), project.clone())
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
    pub fn keep_detector(&self, turns: &Turns) -> Result<String> {
        let bytes = turns.seal_detector()?;
        let hash = blake3::hash(&bytes).to_string();
        output::write(&self.file(&hash), &bytes, Existing::Replace)?;
        Ok(hash)
    }

    pub fn detector(&self, project: &Project, recording: &Reader) -> Result<Turns> {
        Turns::open_detector(&self.file(project.detector.as_deref().unwrap_or_default()), recording)
    }

    /// Deletes what earlier tasks learned, and only undoing could have brought back. The user has agreed to lose any
    /// refiner among that.
    pub fn tidy(&self, project: &Project) -> Result<()> {
        let used: Vec<&String> = project.sources().map(|source| &source.model).chain(&project.detector).collect();
        let mut unused = Store::files_in(self.learned.folder(), EXTENSION)?;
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
