//! The changes to a project that have to learn something first.

use separate_audio::Reader;
use separate_base::{EarlyStop, Error, ErrorKind, Existing, Progress, Result, Span, ensure};
use separate_engine::model::in_order;
use separate_engine::{Effort, Examples, Model, Purpose, Refining, Store};
use separate_turns::segmenter::Provider;
use separate_turns::{Cues, Doubt, MOST_SPEAKERS, SpeakerSet, Turns, Voice};
use separate_workflow::{Conversation, Learning, Notice, Speakers, Wanted};

use super::folder::Folder;
use super::learned::Learned;
use super::mix::{Mix, redrawn};
use super::project::{Mark, NamedModel, Project, Warning};
use super::workspace::Recent;

pub(super) struct Learner<'a> {
    /// The project as it was when the task began.
    pub project: &'a Project,
    pub folder: &'a Folder,
    pub store: &'a Store,
    pub segmenter: &'a Provider,
    /// Hears what the user should know of the task, besides its doubts.
    pub note: &'a (dyn Fn(String) + Sync),
    pub recording: &'a Reader,
    pub progress: Progress<'a>,
}

impl Learner<'_> {
    /// Finds the people afresh: so many, or as many as there are.
    pub fn find(&self, count: Option<usize>) -> Result<Learned> {
        let within = count.is_none_or(|count| (1..=MOST_SPEAKERS).contains(&count));
        ensure!(within, OverLimit => "there can be from 1 to {MOST_SPEAKERS} speakers");
        let mut doubts = Vec::new();
        let wanted = Wanted { speakers: count.map(Speakers::Count), names: &[] };
        let (models, turns) =
            self.converse(None, |conversation| conversation.find_people(wanted, &[], &mut self.listener(&mut doubts)))?;
        let turns = turns.ok_or_else(|| Error::invalid("no clear turns can be found"))?;
        let speakers = models.iter().map(|model| self.keep(model, false)).collect::<Result<_>>()?;
        let found = self.found(speakers, &turns, &doubts)?;
        Ok(Learned::Speakers(found))
    }

    /// Follows voices from the store, and finds everyone else. One of them may be music, which becomes the noise.
    pub fn use_saved(&self, names: &[String]) -> Result<Learned> {
        let (saved, mut doubts) = (&self.saved(names)?, Vec::new());
        in_order(saved)?;
        ensure!(saved.len() <= MOST_SPEAKERS, OverLimit => "there can be at most {MOST_SPEAKERS} speakers");
        let (others, turns) = self.converse(saved.first(), |conversation| {
            conversation.find_people(Wanted::default(), saved, &mut self.listener(&mut doubts))
        })?;
        let turns = match turns {
            Some(turns) => turns,
            None => {
                let mut turns = Turns::throughout(self.recording, saved.len(), self.progress)?;
                turns.names = names.to_vec();
                turns
            }
        };
        ensure!(
            turns.noises.len() < 2,
            "{} are no voices, and there can be only one noise",
            turns.noises.join(" and ")
        );

        let (models, mut speakers, mut noise) = ([saved.clone(), others].concat(), Vec::new(), None);
        for (index, model) in models.iter().enumerate() {
            let source = self.keep(model, index < saved.len())?;
            if turns.noises.contains(&source.name) { noise = Some(source) } else { speakers.push(source) }
        }
        let mut found = Project { noise, ..self.found(speakers, &turns, &doubts)? };
        if let Some(refiner) = self.store.refiner(&models, &Refining::default())? {
            self.folder.learned.offer_refiner(&models, &refiner)?;
            found.refined = refiner.info.helps();
        }
        Ok(Learned::Speakers(found))
    }

    /// Finds the turns again, from all that the user has said.
    pub fn relearn(&self, mix: &Mix) -> Result<Learned> {
        let (turns, doubts) = self.find_turns(&mix.models[..self.project.speakers.len()])?;
        let mut found = self.found(self.project.speakers.clone(), &turns, &doubts)?;
        (found.corrections, found.marks) = (self.project.corrections.clone(), self.project.marks.clone());
        // New models would cost the refiner, and the minutes that it took.
        if mix.refiner().is_none() {
            let models = self.models(&redrawn(turns, &found), &mix.models)?;
            found.set_models(&self.keep_all(&models)?);
        }
        Ok(Learned::Turns(found))
    }

    /// Takes over the project of the `earlier` version of a recording, with its models and its refiner.
    pub fn carry_over(&self, earlier: &Recent) -> Result<Learned> {
        ensure!(!self.project.has_decisions(), "this project has names or corrections of its own by now");
        let project = self.folder.copy_from(&earlier.stems)?;
        // The detector knows the levels of the earlier sound.
        self.restore(Project { detector: None, ..project })
    }

    /// Learns again what a `project` names and the folder lacks. The turns stay as they are.
    pub fn restore(&self, mut project: Project) -> Result<Learned> {
        project.noise.take_if(|noise| self.folder.model(&noise.model).is_err());
        let kept: Result<Vec<Model>> =
            project.speakers.iter().map(|speaker| self.folder.model(&speaker.model)).collect();
        let kept = kept.unwrap_or_default();
        if kept.is_empty() {
            project.speakers.iter_mut().for_each(|speaker| speaker.saved_as = None);
        }
        let learner = Learner { project: &project.clone(), ..*self };
        let turns = match self.folder.detector(&project, self.recording) {
            Ok(turns) => turns,
            Err(_) => {
                let (turns, _) = learner.find_turns(&kept)?;
                (project.detector, project.detected) =
                    (Some(self.folder.keep_detector(&turns)?), turns.detected.clone());
                turns
            }
        };
        if kept.is_empty() {
            let models = learner.models(&redrawn(turns, &project), &[])?;
            project.set_models(&self.keep_all(&models)?);
        }
        Ok(Learned::Whole(project))
    }

    /// Adds a speaker who is alone in `span`.
    pub fn add_speaker(&self, span: Span, mix: &Mix) -> Result<Learned> {
        ensure!(self.project.speakers.len() < MOST_SPEAKERS, OverLimit => "there can be at most {MOST_SPEAKERS} speakers");
        let (mut examples, training) = (Examples::new(), Learning::default().training(mix.models.first()));
        examples.add_spans(self.recording, &[span])?;
        let model = Model::train("the new speaker", &examples, &training, self.progress)?;
        let is_new = mix.models.iter().all(|other| other.info.id != model.info.id);
        ensure!(is_new, "{span} is already the whole example of another speaker");
        Ok(Learned::Speaker { model: self.keep(&model, false)?, example: span })
    }

    /// Takes the noise from the store.
    pub fn use_noise(&self, name: String, mix: &Mix) -> Result<Learned> {
        let models = self.saved(&[name])?;
        in_order(&[&mix.models[..self.project.speakers.len()], &models].concat())?;
        Ok(Learned::Noise(self.keep(&models[0], true)?))
    }

    /// Learns the voices from the turns as they are now, and trains their refiner.
    pub fn refine(&self, mix: &Mix, effort: Effort, early_stop: EarlyStop) -> Result<Learned> {
        ensure!(mix.models.len() > 1, TooFewSources => "there is only one source, and nothing to separate it from");
        let has_solos = (0..self.project.speakers.len()).any(|speaker| !mix.turns.solos(speaker).training.is_empty());
        if !has_solos && let Some(error) = self.too_little_left() {
            return Err(error);
        }
        let mut models = self.models(&mix.turns, &mix.models)?;
        let ids = self.keep_all(&models)?;
        models.extend_from_slice(&mix.models[models.len()..]);
        // It may be saved with the voices, and then serves other recordings too.
        let purpose = if models.len() == self.project.speakers.len() { Purpose::Speakers } else { Purpose::Sources };
        let refining = Refining { effort, early_stop, purpose, ..Refining::default() };
        self.folder.learned.refine(&models, &refining, Existing::Keep, self.progress)?;
        // The store keeps an earlier refiner that an early stop fell short of.
        let helps =
            self.folder.learned.refiner(&models, &Refining::default())?.is_some_and(|refiner| refiner.info.helps());
        Ok(Learned::Refiner { models: ids, helps })
    }

    /// Finds the turns of the project's own speakers. Saved voices are known by their `models`.
    fn find_turns(&self, models: &[Model]) -> Result<(Turns, Vec<Doubt>)> {
        let mut doubts = Vec::new();
        if self.project.speakers.len() == 1 {
            let mut turns = Turns::throughout(self.recording, 1, self.progress)?;
            turns.redraw(self.project.found.iter(), &[], &[]);
            return Ok((turns, doubts));
        }
        let voices: Vec<Voice> = (0..self.project.speakers.len()).map(|speaker| self.project.voice(speaker)).collect();
        let turns = self.converse(None, |conversation| {
            let cues = Cues { take_turns: true, ..conversation.cues(&voices) };
            let turns = conversation.find(&cues, models, &mut self.listener(&mut doubts))?;
            turns.ok_or_else(|| Error::invalid("no clear turns can be found; mark an example of each speaker first"))
        })?;
        Ok((turns, doubts))
    }

    /// A model of each speaker, from their solos. One who is saved, or never alone, keeps their `present` model.
    pub fn models(&self, turns: &Turns, present: &[Model]) -> Result<Vec<Model>> {
        let mut models = Vec::new();
        for (speaker, NamedModel { name, saved_as, .. }) in self.project.speakers.iter().enumerate() {
            let mut solos = turns.solos(speaker);
            solos.training.extend(self.project.examples(speaker));
            match present.get(speaker) {
                Some(model) if saved_as.is_some() || solos.training.is_empty() => models.push(model.clone()),
                _ => models.push(self.converse(None, |conversation| {
                    let examples = conversation.examples(Examples::new(), &solos)?;
                    Model::train(name, &examples, conversation.training, self.progress)
                })?),
            }
        }
        Ok(models)
    }

    fn converse<T>(&self, saved: Option<&Model>, ask: impl FnOnce(&Conversation<'_>) -> Result<T>) -> Result<T> {
        // New models must be able to go with those that stay.
        let partner = self.project.sources().find_map(|source| self.folder.model(&source.model).ok());
        let answer = ask(&Conversation {
            segmenter: self.segmenter,
            training: &Learning::default().training(saved.or(partner.as_ref())),
            recording: self.recording,
            excluded: &self.project.marked(Mark::Excluded),
            rest: &self.project.corrections.spans(|speaking| speaking == SpeakerSet::NOBODY),
            progress: self.progress,
        });
        answer.map_err(|error| match error.kind() {
            ErrorKind::NoSpeech | ErrorKind::TooFewExamples | ErrorKind::Invalid => {
                self.too_little_left().unwrap_or(error)
            }
            _ => error,
        })
    }

    /// Why there is no speech to learn from, if the user has excluded most of the recording.
    fn too_little_left(&self) -> Option<Error> {
        let excluded: f64 = self.project.marked(Mark::Excluded).iter().map(|span| span.end - span.start).sum();
        let is_most = 2.0 * excluded > self.recording.seconds();
        is_most.then(|| {
            Error::invalid("too little speech is left beside what is marked “Don't learn”; reset some of that")
        })
    }

    /// Keeps the `doubts` of a task, and passes on that it had no segmenter.
    fn listener(&self, doubts: &mut Vec<Doubt>) -> impl FnMut(Notice) + Send {
        let note = self.note;
        move |notice| {
            if let notice @ Notice::NoSegmenter { .. } = notice.keep_doubt(doubts) {
                note(notice.to_string());
            }
        }
    }

    /// Models from the store alone: a name is never taken for a path.
    fn saved(&self, names: &[String]) -> Result<Vec<Model>> {
        names.iter().map(|name| Model::open(self.store.path(name)?)?.renamed(name)).collect()
    }

    fn keep(&self, model: &Model, is_saved: bool) -> Result<NamedModel> {
        let name = model.name().to_owned();
        Ok(NamedModel { model: self.folder.keep_model(model)?, saved_as: is_saved.then(|| name.clone()), name })
    }

    fn keep_all(&self, models: &[Model]) -> Result<Vec<String>> {
        models.iter().map(|model| self.folder.keep_model(model)).collect()
    }

    /// A project of nothing but what a task found.
    fn found(&self, speakers: Vec<NamedModel>, turns: &Turns, doubts: &[Doubt]) -> Result<Project> {
        let number = |name: &String| turns.names.iter().position(|other| other == name);
        let warning = |doubt: &Doubt| match doubt {
            Doubt::Alike { names: [one, other] } => Some(Warning::Alike { speakers: [number(one)?, number(other)?] }),
            Doubt::TwoPeople { name, .. } => Some(Warning::TwoPeople { speaker: number(name)? }),
            Doubt::Unheard { name } => Some(Warning::Unheard { speaker: number(name)? }),
            Doubt::Absent { name } => Some(Warning::Absent { speaker: number(name)? }),
            Doubt::Fewer { .. } => Some(Warning::Fewer),
            Doubt::UnknownVoice { .. } => Some(Warning::UnknownVoice),
            Doubt::LittleSpeech { .. } => Some(Warning::LittleSpeech),
            Doubt::NotTalk => Some(Warning::NotTalk),
            Doubt::NoTurns => Some(Warning::NoTurns),
            // These are among the doubtful stretches.
            Doubt::WrongMark { .. } | Doubt::Stretches { .. } => None,
        };
        Ok(Project {
            speakers,
            detected: turns.detected.clone(),
            detector: Some(self.folder.keep_detector(turns)?),
            found: turns.floor().into_iter().collect(),
            doubtful: turns.doubtful().into_iter().map(|span| (span, ())).collect(),
            warnings: doubts.iter().filter_map(warning).collect(),
            ..Project::default()
        })
    }
}
