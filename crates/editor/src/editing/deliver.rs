//! Handing a project's results over: its stems to its folder, and its voices to the store.

use std::path::{Path, PathBuf};

use separate_audio::Container;
use separate_audio::labels::Transcript;
use separate_base::results::{Maker, Obstacle, Results, Standing};
use separate_base::{Existing, Progress, Result, ensure, input};
use separate_engine::Job;
use separate_engine::model::Origin;
use separate_engine::separator::Recipe;
use separate_workflow::{Notice, in_the_way, save_models};
use serde::Deserialize;

use super::learning::Learner;
use super::mix::Mix;

/// What an export writes beside the labels.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Export {
    pub flac: bool,
    pub no_stems: bool,
    /// The loudness of a levelled mix.
    pub level: Option<f64>,
    /// The name and the bytes of a transcript to put the names on.
    pub transcript: Option<(PathBuf, Vec<u8>)>,
}

#[derive(Default)]
pub struct Delivery {
    /// The files that an export wrote.
    pub files: Vec<PathBuf>,
    pub notices: Vec<String>,
    /// If there are any, nothing was written. The user must first agree to lose them all.
    pub obstacles: Vec<Obstacle>,
}

impl Delivery {
    fn question(obstacles: Vec<Obstacle>, agreed: &[Obstacle]) -> Option<Self> {
        obstacles.iter().any(|obstacle| !agreed.contains(obstacle)).then(|| Self { obstacles, ..Self::default() })
    }
}

impl Learner<'_> {
    pub fn export(&self, mix: &Mix, wanted: &Export, agreed: &[Obstacle]) -> Result<Delivery> {
        let (stems, recording) = (&self.folder.stems, &self.folder.recording);
        let is_same = !self.folder.recording_has_changed(self.progress)?;
        ensure!(is_same, "{} has been changed since it was opened; open it again first", recording.display());

        let job = Job {
            container: if wanted.flac { Container::Flac } else { Container::Wav },
            activity: true,
            no_stems: wanted.no_stems,
            level: wanted.level,
            transcript: wanted.transcript.as_ref().map(|(name, bytes)| Transcript::new(name, bytes)).transpose()?,
            ..Job::new(stems)
        };
        let mut results = Results::new(stems, Maker::Editor, Existing::Keep, self.folder.files.iter().collect());
        if let Some(question) = Delivery::question(results.obstacles(&job.paths(&mix.stems()))?, agreed) {
            return Ok(question);
        }
        results.agreed = agreed.to_vec();
        let run = |recipe: Recipe<'_>| {
            job.run_recipe(&mut self.recording.reopen(), recipe, Some(results), self.progress, |_| Ok(None))
        };
        let separated = mix.with_recipe(self.recording, 0.0..f64::INFINITY, self.progress, run)?;

        let mut notices = Notice::about_earlier(&separated.earlier);
        notices.extend(Notice::about_clipping(&separated.input, separated.clipped, separated.lost));
        let name = Path::new(recording.file_name().unwrap_or_default());
        notices.extend(separated.levelled.iter().map(|levelled| Notice::levelled(name, levelled)));
        Ok(Delivery {
            files: separated.files().into_iter().map(Path::to_owned).collect(),
            notices: notices.iter().map(Notice::to_string).collect(),
            obstacles: Vec::new(),
        })
    }

    /// Keeps the voices in the store under their present names, with their refiner if one is in use.
    pub fn save_voices(&self, mix: &Mix, agreed: &[Obstacle]) -> Result<Delivery> {
        mix.models.iter().try_for_each(|model| self.store.path(model.name()).map(drop))?;
        let mut models = if mix.used_refiner().is_some() { Vec::new() } else { self.models(&mix.turns, &mix.models)? };
        models.extend_from_slice(&mix.models[models.len()..]);

        let mut obstacles = Vec::new();
        for name in in_the_way(&models, self.store)? {
            let hash = input::hash(&self.store.path(name)?, Progress::NONE)?;
            obstacles.push(Obstacle { name: name.into(), standing: Standing::Own, stale: false, hash });
        }
        if let Some(question) = Delivery::question(obstacles, agreed) {
            return Ok(question);
        }
        save_models(&models, self.store, &Origin::new(&self.folder.recording), Existing::Replace)?;
        if let Some(refiner) = mix.used_refiner() {
            self.store.offer_refiner(&models, refiner)?;
        }
        Ok(Delivery::default())
    }
}
