//! Learning from the recording itself: finding its turns, and each person's examples in them.

use std::sync::Arc;

use ndarray::Array2;

use super::notice::{Notice, Notify};
use super::request::{Request, Speakers};
use super::sources::{self, NewSource};
use crate::audio::Reader;
use crate::error::ensure;
use crate::job::pass;
use crate::labels::name_key;
use crate::model::Strictness;
use crate::turns::{self, Cues, Found, MOST_SPEAKERS, Solos, Turns, Voice};
use crate::{Examples, Labels, Model, Progress, Result, Separator, Settings, Span, Training};

/// Updates of a dictionary that only serves to guess the turns.
const ROUGH_ITERATIONS: usize = 40;

/// Finds turns for one request in one recording.
pub(super) struct Conversation<'a> {
    pub request: &'a Request,
    pub training: &'a Training,
    pub recording: &'a Reader,
    /// Stretches that nothing may be learned from.
    pub excluded: &'a [Span],
    pub progress: Progress<'a>,
}

impl Conversation<'_> {
    /// Finds the people with no help, and learns a model of each.
    pub(super) fn find_speakers(&self, notify: Notify<'_>) -> Result<(Vec<Model>, Turns)> {
        let count = match self.request.speakers() {
            Some(Speakers::Count(count)) => Some(count),
            _ => None,
        };
        let turns = self.find(Cues::Unknown { count, names: &self.request.names }, notify)?;
        let (path, found) = (self.recording.path().display(), turns.as_ref().map_or(0, |turns| turns.names.len()));
        let Some(turns) = turns.filter(|_| count.is_none_or(|count| count == found)) else {
            let cause = format!("{path}: only one voice can be found");
            return Err(crate::Error::of(crate::ErrorKind::TooFewSpeakers, cause));
        };
        let mut sources = Vec::new();
        for (speaker, name) in turns.names.iter().enumerate() {
            let solos = turns.solos(speaker);
            ensure!(!solos.training.is_empty(), TooFewSpeakers => "{path}: {name} is never clearly alone");
            sources.push(NewSource {
                name: name.clone(),
                examples: self.examples(Examples::new(), &solos)?,
                ..NewSource::default()
            });
        }
        Ok((sources::learn(&sources, self.training, self.progress, notify)?, turns))
    }

    /// Finds the turns of the `known` models and the `new` sources, and gives each new source that was marked all its
    /// solo speech as examples. `None` if turns do not suit these sources.
    pub(super) fn follow(
        &self,
        known: &[Model],
        new: &mut [NewSource],
        labels: Option<&Labels>,
        notify: Notify<'_>,
    ) -> Result<Option<Turns>> {
        let voice = |name: &str, marks: &[Span]| {
            let mut voice = Voice { name: name.to_owned(), marks: marks.to_vec(), ..Voice::default() };
            if let Some(labels) = labels {
                voice.marks.extend(labels.usable(name));
                let own = labels.iter().filter(|label| name_key(label.1) == name_key(name));
                voice.labelled = own.map(|label| label.0).collect();
            }
            voice
        };
        let mut voices: Vec<Voice> = known.iter().map(|model| voice(model.name(), &[])).collect();
        voices.extend(new.iter().map(|source| voice(&source.name, &source.marks)));
        if !(2..=MOST_SPEAKERS).contains(&voices.len()) {
            self.tell_of_no_turns(None, notify);
            return Ok(None);
        }

        // A noise takes no turns: it goes on under everyone. Rough models are enough to tell, and to guess the turns.
        let rough = Training { iterations: self.training.iterations.min(ROUGH_ITERATIONS), ..self.training.clone() };
        let all_marked = voices.iter().all(|voice| !voice.marks.is_empty());
        let rough = if all_marked { Training { iterations: 1, ..rough } } else { rough };
        let models = [known.to_vec(), sources::learn(new, &rough, self.progress, &mut |_| {})?].concat();
        if let Some(noise) = models.iter().find(|model| model.is_steady()) {
            self.tell_of_no_turns(Some(noise.name()), notify);
            return Ok(None);
        }
        let Some(turns) = self.find_voices(&voices, &models, notify)? else { return Ok(None) };

        for (speaker, source) in (known.len()..).zip(new) {
            let solos = turns.solos(speaker);
            if !voices[speaker].marks.is_empty() && !solos.training.is_empty() {
                source.examples = self.examples(source.other_examples()?, &solos)?;
            }
        }
        Ok(Some(turns))
    }

    /// Finds the turns of named `voices`. Their `models` are listened for if any voice has no marks.
    pub(super) fn find_voices(&self, voices: &[Voice], models: &[Model], notify: Notify<'_>) -> Result<Option<Turns>> {
        if voices.iter().all(|voice| !voice.marks.is_empty()) {
            return self.find(Cues::Known { voices, estimator: None }, notify);
        }
        let mut separator = Separator::new(models, None, self.recording.format(), &Settings::default())?;
        let mut reader = self.recording.reopen()?;
        let mut estimate = |start, step, frames| self.estimate(&mut separator, &mut reader, start, step, frames);
        self.find(Cues::Known { voices, estimator: Some(&mut estimate) }, notify)
    }

    /// The settings with which to separate the recording by its turns.
    pub(super) fn settings(&self, mut turns: Turns, settings: Settings) -> Result<Settings> {
        turns.weigh_overlaps(self.recording, 0.0..f64::INFINITY, self.progress)?;
        // A gate asks for silence.
        if !self.request.job.gate {
            turns.measure_room(self.recording, self.training.window_ms)?;
        }
        Ok(Settings { turns: Some(Arc::new(turns)), ..settings })
    }

    /// Those who gave labels, or asked for turns, expect them to be followed.
    fn tell_of_no_turns(&self, noise: Option<&str>, notify: Notify<'_>) {
        if self.request.labels.is_some() || self.request.turns == Some(true) {
            notify(Notice::TurnsNotFollowed {
                input: self.recording.path().to_owned(),
                labels: self.request.labels.clone(),
                noise: noise.map(str::to_owned),
            });
        }
    }

    fn find(&self, cues: Cues<'_>, notify: Notify<'_>) -> Result<Option<Turns>> {
        let Found { turns, doubts } =
            turns::find(self.recording, cues, self.excluded, self.training.seed, self.progress)?;
        let input = self.recording.path();
        if let Some(turns) = &turns {
            notify(Notice::Speakers {
                input: input.to_owned(),
                speakers: turns.speakers.clone(),
                overlap_seconds: turns.overlap_seconds(),
            });
        }
        for doubt in doubts {
            notify(Notice::Doubt { input: input.to_owned(), doubt });
        }
        Ok(turns)
    }

    pub(super) fn examples(&self, mut examples: Examples, solos: &Solos) -> Result<Examples> {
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
        reader.seek(start)?;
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
