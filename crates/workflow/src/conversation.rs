//! Learning from the recording itself: finding its turns, and each person's examples in them.

use std::path::PathBuf;

use ndarray::Array2;
use separate_audio::Reader;
use separate_audio::labels::Labels;
use separate_base::{Progress, Result, Span, ensure};
use separate_engine::job::pass;
use separate_engine::model::Strictness;
use separate_engine::{Examples, Model, Separator, Settings, Training};
use separate_turns::segmenter::{Provider, Segmenter};
use separate_turns::{Cues, Estimator, Found, MOST_SPEAKERS, NOBODY, Others, Solos, Turns, Voice};

use crate::notice::{Notice, Notify};
use crate::request::Speakers;
use crate::sources::{self, NewSource};

/// Updates of a dictionary that only serves to guess the turns.
const ROUGH_ITERATIONS: usize = 40;

/// What the user has said of the people who are to be found.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub speakers: Option<Speakers>,
    pub names: &'a [String],
}

impl Wanted<'_> {
    /// Whether it asks for people beside any that are known.
    pub(super) fn asks(self) -> bool {
        self.speakers.is_some() || !self.names.is_empty()
    }

    /// How many people it says there are, if so many `voices` are known.
    pub(super) fn count(self, voices: usize) -> Option<usize> {
        match self.speakers {
            Some(Speakers::Count(count)) => Some(count),
            None if !self.names.is_empty() => Some(voices + self.names.len()),
            _ => None,
        }
    }
}

/// Who was found in a recording.
pub(super) struct People {
    /// `None` only if turns do not suit the known sources.
    pub turns: Option<Turns>,
    /// How many of the speakers, from the first, have models already.
    known: usize,
}

/// Finds turns in one recording.
pub struct Conversation<'a> {
    pub training: &'a Training,
    pub segmenter: &'a Provider,
    pub recording: &'a Reader,
    /// Stretches that nothing may be learned from, and those that the user has given to nobody.
    pub excluded: &'a [Span],
    pub rest: &'a [Span],
    pub progress: Progress<'a>,
}

impl Conversation<'_> {
    /// Finds the people, and learns a model of each who is not among the `known` sources.
    pub fn find_people(
        &self,
        wanted: Wanted<'_>,
        known: &[Model],
        notify: Notify<'_>,
    ) -> Result<(Vec<Model>, Option<Turns>)> {
        let people = self.find_turns(wanted, known, &[], notify)?;
        Ok((self.learn(&people, notify)?, people.turns))
    }

    /// A known source that is no voice takes no turns. Someone who sounds like an `earlier` model gets its name.
    pub(super) fn find_turns(
        &self,
        wanted: Wanted<'_>,
        known: &[Model],
        earlier: &[Model],
        notify: Notify<'_>,
    ) -> Result<People> {
        let (mut speakers, mut noises) = (Vec::new(), Vec::new());
        for model in known {
            let is_voice = !model.is_steady()
                && (!model.has_audio()
                    || separate_turns::is_voice(&model.examples()?, self.segmenter(notify)?, self.progress)?);
            if is_voice { speakers.push(model.clone()) } else { noises.push(model.name().to_owned()) }
        }
        let can_recognise = (1..=MOST_SPEAKERS).contains(&speakers.len()) && speakers.iter().all(Model::has_audio);
        if !can_recognise && !wanted.asks() && !known.is_empty() {
            return Ok(People { turns: self.follow(known, &mut [], None, notify)?, known: known.len() });
        }

        let mut voices = Vec::new();
        for model in speakers.iter().chain(earlier) {
            let (name, optional) = (model.name().to_owned(), voices.len() >= speakers.len());
            voices.push(Voice { name, examples: Some(model.examples()?), optional, ..Voice::default() });
        }
        let names = if earlier.is_empty() { wanted.names } else { &[] };
        let others = Some(Others { count: wanted.count(speakers.len()), names });
        let listened_for = if earlier.is_empty() && names.is_empty() { &speakers[..] } else { &[] };
        let cues = &Cues { others, ..self.cues(&voices) };
        let mut turns = self.find(cues, listened_for, notify)?;
        if let Some(turns) = &mut turns {
            turns.noises = noises;
        }
        Ok(People { turns, known: speakers.len() })
    }

    /// A model of each of the `people` who has none.
    pub(super) fn learn(&self, people: &People, notify: Notify<'_>) -> Result<Vec<Model>> {
        let Some(turns) = &people.turns else { return Ok(Vec::new()) };
        let mut models = Vec::new();
        for (speaker, name) in turns.names.iter().enumerate().skip(people.known) {
            let (solos, path) = (turns.solos(speaker), self.recording.path().display());
            let seconds: f64 = solos.training.iter().map(|solo| solo.end - solo.start).sum();
            ensure!(seconds > 0.0, NoSpeech => "{path}: nobody is heard for long enough to learn");
            // Little speech is soon learned.
            let training =
                Training { iterations: (20 + seconds as usize).min(self.training.iterations), ..self.training.clone() };
            let examples = self.examples(Examples::new(), &solos)?;
            let source = NewSource { name: name.clone(), examples, ..NewSource::default() };
            models.extend(sources::learn(&[source], &training, self.progress, notify)?);
        }
        Ok(models)
    }

    /// Finds the turns of the `known` models and the `new` sources, and of nobody else. Each new source that was marked
    /// gets all its solo speech as examples. `None` if turns do not suit these sources.
    pub(super) fn follow(
        &self,
        known: &[Model],
        new: &mut [NewSource],
        labels: Option<(&PathBuf, &Labels)>,
        notify: Notify<'_>,
    ) -> Result<Option<Turns>> {
        let (label_file, labels) = labels.unzip();
        let voice = |name: &str, marks: &[Span]| {
            let mut voice = Voice { name: name.to_owned(), marks: marks.to_vec(), ..Voice::default() };
            if let Some(labels) = labels {
                voice.marks.extend(labels.usable(name));
                voice.labelled = labels.spans_of(name);
            }
            voice
        };
        let mut sources: Vec<Voice> = known.iter().map(|model| voice(model.name(), &[])).collect();
        sources.extend(new.iter().map(|source| voice(&source.name, &source.marks)));

        // A noise takes no turns: it goes on under everyone. Rough models are enough to tell, and to guess the turns.
        let all_marked = sources.iter().all(|voice| !voice.marks.is_empty());
        let iterations = if all_marked { 1 } else { self.training.iterations.min(ROUGH_ITERATIONS) };
        let rough = sources::learn(new, &Training { iterations, ..self.training.clone() }, self.progress, &mut |_| {})?;
        let (mut voices, mut models, mut noises) = (Vec::new(), Vec::new(), Vec::new());
        for (source, model) in sources.into_iter().zip(known.iter().cloned().chain(rough)) {
            if model.is_steady() {
                noises.push(source.name);
            } else {
                voices.push(source);
                models.push(model);
            }
        }
        if !(2..=MOST_SPEAKERS).contains(&voices.len()) {
            let (input, noise) = (self.recording.path().to_owned(), noises.first().filter(|_| voices.len() < 2));
            notify(Notice::TurnsNotFollowed { input, labels: label_file.cloned(), noise: noise.cloned() });
            return Ok(None);
        }

        let exact = labels.is_some_and(Labels::mark_interjections);
        if let Some(path) = label_file {
            notify(Notice::LabelsTaken { labels: path.clone(), exact });
        }
        let rest = &labels.map_or_else(|| self.rest.to_vec(), |labels| labels.spans_of(NOBODY));
        let Some(mut turns) = self.find(&Cues { exact, rest, ..self.cues(&voices) }, &models, notify)? else {
            return Ok(None);
        };
        turns.noises = noises;
        for source in new {
            let Some(speaker) = voices.iter().position(|voice| voice.name == source.name) else { continue };
            let solos = turns.solos(speaker);
            if !voices[speaker].marks.is_empty() && !solos.training.is_empty() {
                source.examples = self.examples(source.other_examples()?, &solos)?;
            }
        }
        Ok(Some(turns))
    }

    fn segmenter(&self, notify: Notify<'_>) -> Result<Option<&Segmenter>> {
        self.segmenter.get(self.progress, |cause| notify(Notice::NoSegmenter { cause }))
    }

    /// What is known if only these `voices` are looked for.
    pub fn cues<'a>(&'a self, voices: &'a [Voice]) -> Cues<'a> {
        Cues { voices, others: None, exact: false, take_turns: false, excluded: self.excluded, rest: self.rest }
    }

    /// Finds the turns. If any voice has no marks, the `models` of all are listened for.
    pub fn find(&self, cues: &Cues<'_>, models: &[Model], notify: Notify<'_>) -> Result<Option<Turns>> {
        let mut estimate = None;
        if models.len() > 1 && cues.voices.iter().any(|voice| voice.marks.is_empty()) {
            let mut separator = Separator::new(models, None, self.recording.format(), &Settings::default())?;
            let mut reader = self.recording.reopen();
            estimate = Some(move |start, step, frames| self.estimate(&mut separator, &mut reader, start, step, frames));
        }
        let estimator = estimate.as_mut().map(|estimate| estimate as Estimator<'_>);
        let Found { turns, doubts } = separate_turns::find(
            self.recording,
            cues,
            estimator,
            self.segmenter(notify)?,
            self.training.seed,
            self.progress,
        )?;
        let input = self.recording.path();
        if let Some(turns) = &turns {
            notify(Notice::speakers(input, turns));
        }
        for doubt in doubts {
            notify(Notice::Doubt { input: input.to_owned(), doubt });
        }
        Ok(turns)
    }

    pub fn examples(&self, mut examples: Examples, solos: &Solos) -> Result<Examples> {
        examples.add_stretches(self.recording, &solos.training, Strictness::Labelled)?;
        examples.keep_out(self.recording, &solos.trial)?;
        Ok(examples)
    }

    /// Each stem's power in each of `frames` steps from the sample `start`.
    fn estimate(
        &self,
        separator: &mut Separator,
        reader: &mut Reader,
        start: u64,
        step: usize,
        frames: usize,
    ) -> Result<Array2<f32>> {
        let (channels, mut powers) = (reader.format().channels, Array2::zeros((frames, separator.names().len())));
        separator.seek(0);
        reader.seek(start);
        let (report, mut done) = (|_| self.progress.report("listening for the models", 0, 0), 0);
        pass::stream(reader, separator, (frames * step) as u64, &report, |stems| {
            for (source, track) in stems.tracks.iter().enumerate() {
                for (index, sample) in (done..).zip(track) {
                    powers[(index / (step * channels), source)] += sample * sample;
                }
            }
            done += stems.mixture.len();
            Ok(())
        })?;
        Ok(powers)
    }
}
