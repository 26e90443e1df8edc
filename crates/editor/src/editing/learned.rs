//! What a task has learned, and how a project takes it in. The user has gone on correcting meanwhile.

use separate_base::{Result, Span, ensure};
use separate_turns::MOST_SPEAKERS;

use super::heirs::Dropped;
use super::project::{NamedModel, Project, Warning};

pub(super) enum Learned {
    /// Other speakers, and their turns.
    Speakers(Project),
    /// The turns and the models of the same speakers.
    Turns(Project),
    /// A project that takes the place of this one.
    Whole(Project),
    /// One more speaker, who is alone in a stretch.
    Speaker {
        model: NamedModel,
        example: Span,
    },
    Noise(NamedModel),
    /// The models of the same speakers, which now have a refiner.
    Refiner {
        models: Vec<String>,
        helps: bool,
    },
}

impl Learned {
    /// Whether it rests on something that held when the task `began`, and that the user has changed by `now`.
    pub fn is_outdated(&self, began: &Project, now: &Project) -> bool {
        match self {
            Self::Speakers(_) | Self::Turns(_) => {
                !began.corrections.iter().all(|(span, speaking)| now.corrections.within(span).eq([(span, speaking)]))
            }
            Self::Whole(_) => began != now,
            _ => false,
        }
    }

    /// The project as it is `now`, with what was learned, and those who have no place in it any more.
    pub fn taken_in(self, began: &Project, now: &Project) -> Result<(Project, Vec<Dropped>)> {
        let (mut project, mut dropped) = (now.clone(), Vec::new());
        match self {
            Self::Speakers(found) => dropped = project.replace_speakers(found),
            Self::Turns(found) => {
                project.needs_learning = (&now.corrections, &now.marks) != (&began.corrections, &began.marks);
                project.set_models(&found.speakers.iter().map(|speaker| speaker.model.clone()).collect::<Vec<_>>());
                project.set_turns(found);
                // Under a correction the search only repeats it. The earlier guess stays there, for a reset to go back to.
                for (span, _) in began.corrections.iter() {
                    now.found.within(span).for_each(|(part, guess)| project.found.set(part, Some(guess)));
                    now.doubtful.within(span).for_each(|(part, ())| project.doubtful.set(part, Some(())));
                }
            }
            Self::Whole(whole) => project = whole,
            Self::Speaker { model, example } => {
                let is_untouched = now.corrections.within(example).eq(began.corrections.within(example));
                ensure!(is_untouched, "{example} has been corrected meanwhile, so no speaker was added");
                project.add_speaker(model, example);
            }
            Self::Noise(noise) => (project.noise, project.rest) = (Some(noise), false),
            Self::Refiner { models, helps } => {
                project.set_models(&models);
                project.refined = helps;
            }
        }
        Ok((project, dropped))
    }
}

impl Project {
    pub(super) fn set_models(&mut self, ids: &[String]) {
        self.speakers.iter_mut().zip(ids).for_each(|(speaker, id)| speaker.model.clone_from(id));
    }

    /// Takes the turns that a task has `found` for the same speakers.
    pub(super) fn set_turns(&mut self, found: Self) {
        let Self { detected, detector, found, doubtful, warnings, .. } = found;
        (self.detected, self.detector) = (detected, detector);
        (self.found, self.doubtful, self.warnings) = (found, doubtful, warnings);
    }

    fn add_speaker(&mut self, model: NamedModel, example: Span) {
        let speaker = self.speakers.len();
        self.speakers.push(NamedModel { name: self.unused_name(speaker), ..model });
        self.add_example(example, speaker);
        self.detected.push(MOST_SPEAKERS);
        self.needs_learning = true;
        // These advise one more speaker.
        self.warnings
            .retain(|warning| !matches!(warning, Warning::Fewer | Warning::UnknownVoice | Warning::TwoPeople { .. }));
    }

    /// A name like `speaker3` that nobody has, from the number `first` on.
    fn unused_name(&self, first: usize) -> String {
        let names: Vec<&str> = self.sources().map(|source| source.name.as_str()).collect();
        let is_free = |name: &String| separate_base::check_distinct([&names[..], &[name]].concat()).is_ok();
        (first..=first + MOST_SPEAKERS + 1)
            .map(|speaker| separate_turns::name(speaker, &[]))
            .find(is_free)
            .unwrap_or_default()
    }
}
