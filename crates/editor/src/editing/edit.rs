//! The changes to a project that need nothing learned.

use separate_base::{Clock, Error, ErrorKind, Result, Span, ensure};
use separate_turns::SpeakerSet;
use serde::Deserialize;

use super::project::{Mark, Project, Warning};

/// Times are in seconds. Speakers are numbered from 0, and the noise comes after them.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "edit", rename_all = "snake_case")]
pub enum Edit {
    /// These speak in the stretch, and nobody else. With none, it goes to the rest.
    Give {
        span: [f64; 2],
        speakers: SpeakerSet,
    },
    /// This one speaks in it too.
    Add {
        span: [f64; 2],
        speaker: usize,
    },
    /// It is right as it is.
    Confirm {
        span: [f64; 2],
    },
    /// This one is alone in it, and sounds as they usually do.
    Example {
        span: [f64; 2],
        speaker: usize,
    },
    /// Nothing may be learned from it.
    Exclude {
        span: [f64; 2],
    },
    /// Forgets all that the user has said of it.
    Clear {
        span: [f64; 2],
    },
    /// The change of speakers at one time happens at another.
    Move {
        from: f64,
        to: f64,
    },
    Rename {
        source: usize,
        name: String,
    },
    /// The two are one person, who keeps the name of `into` unless only the other has been named.
    Merge {
        speaker: usize,
        into: usize,
    },
    /// Whether the steady background gets a stem. Either way, a noise that has a model loses its own.
    Rest {
        on: bool,
    },
    Refined {
        on: bool,
    },
    Gate {
        on: bool,
    },
}

impl Edit {
    /// What undoing it would undo.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Give { .. } | Self::Add { .. } => "the correction",
            Self::Confirm { .. } => "the confirmation",
            Self::Example { .. } => "the example",
            Self::Exclude { .. } => "the exclusion",
            Self::Clear { .. } => "the reset",
            Self::Move { .. } => "the moved boundary",
            Self::Rename { .. } => "the new name",
            Self::Merge { .. } => "the merge",
            Self::Rest { .. } => "the choice of noise",
            Self::Refined { .. } | Self::Gate { .. } => "the setting",
        }
    }
}

impl Project {
    /// The project after an edit, in a recording of so many `seconds`. [`Project::check`] says whether it makes sense.
    pub fn edited(&self, edit: Edit, seconds: f64) -> Result<Self> {
        let changes_sources = matches!(edit, Edit::Merge { .. } | Edit::Rest { .. });
        ensure!(!(self.microphones && changes_sources), "each microphone keeps its own track");
        let (mut project, floor) = (self.clone(), self.floor());
        let known = |speaker: usize| -> Result<usize> {
            ensure!(speaker < self.speakers.len(), "there is no speaker {}", speaker.saturating_add(1));
            Ok(speaker)
        };
        match edit {
            Edit::Give { span, speakers } => project.corrections.set(inside(span, seconds)?, Some(speakers)),
            Edit::Add { span, speaker } => {
                let added = SpeakerSet::only(known(speaker)?);
                project.correct(floor.within(inside(span, seconds)?), |speaking| speaking.with(added));
            }
            Edit::Confirm { span } => project.correct(floor.within(inside(span, seconds)?), |speaking| speaking),
            Edit::Example { span, speaker } => project.add_example(inside(span, seconds)?, known(speaker)?),
            Edit::Exclude { span } => project.marks.set(inside(span, seconds)?, Some(Mark::Excluded)),
            Edit::Clear { span } => {
                project.corrections.set(inside(span, seconds)?, None);
                project.marks.set(inside(span, seconds)?, None);
            }
            Edit::Move { from, to } => project.move_boundary(from, to, seconds)?,
            Edit::Rename { source, name } => {
                let source = project.speakers.iter_mut().chain(&mut project.noise).nth(source);
                source.ok_or_else(|| Error::invalid("there is no such source"))?.name = name.trim().to_owned();
            }
            Edit::Merge { speaker, into } => project.merge(known(speaker)?, known(into)?)?,
            Edit::Rest { on } => (project.noise, project.rest) = (None, on),
            Edit::Refined { on } => project.refined = on,
            Edit::Gate { on } => project.gate = on,
        }
        project.needs_learning |= (&project.corrections, &project.marks) != (&self.corrections, &self.marks);
        Ok(project)
    }

    pub(super) fn add_example(&mut self, span: Span, speaker: usize) {
        self.corrections.set(span, Some(SpeakerSet::only(speaker)));
        self.marks.set(span, Some(Mark::Example));
    }

    fn correct(&mut self, parts: impl Iterator<Item = (Span, SpeakerSet)>, change: impl Fn(SpeakerSet) -> SpeakerSet) {
        for (span, speaking) in parts {
            self.corrections.set(span, Some(change(speaking)));
        }
    }

    /// Only those who start or stop at the boundary are moved, so the edge of an overlap leaves the other voice alone.
    fn move_boundary(&mut self, from: f64, to: f64, seconds: f64) -> Result<()> {
        let floor = self.floor();
        let mut changes = floor.iter().zip(floor.iter().skip(1));
        let Some(((_, before), (_, after))) = changes.find(|(_, (next, _))| (next.start - from).abs() < 5e-4) else {
            return Err(Error::invalid(format!("no turn starts or ends at {}", Clock(from))));
        };
        let (growing, shrinking) = if to > from { (before, after) } else { (after, before) };
        let (joining, leaving) = (growing.without(shrinking), shrinking.without(growing));
        self.correct(floor.within(inside([from.min(to), from.max(to)], seconds)?), |speaking| {
            let moved = speaking.without(leaving).with(joining);
            if moved == SpeakerSet::NOBODY { growing } else { moved }
        });
        Ok(())
    }

    fn merge(&mut self, speaker: usize, into: usize) -> Result<()> {
        ensure!(speaker != into, "a speaker cannot be merged with themselves");
        let renumbered = |old: usize| {
            let kept = if old == speaker { into } else { old };
            kept - usize::from(kept > speaker)
        };
        self.found = self.found.map(|speaking| speaking.speakers().map(renumbered).collect());
        self.corrections = self.corrections.map(|speaking| speaking.speakers().map(renumbered).collect());
        if self.speakers[speaker].is_named() && !self.speakers[into].is_named() {
            self.speakers[into].name = self.speakers[speaker].name.clone();
        }
        self.speakers.remove(speaker);
        self.detected.remove(speaker);
        self.warnings.retain(|warning| warning.speakers().is_empty() && *warning != Warning::Fewer);
        if self.speakers.len() == 1 {
            self.doubtful = Default::default();
        }
        self.needs_learning = true;
        Ok(())
    }
}

/// The part of a stretch that is inside a recording of so many `seconds`.
pub(super) fn inside([start, end]: [f64; 2], seconds: f64) -> Result<Span> {
    let span = Span::new(start.max(0.0), end)?;
    if span.start >= seconds {
        return Err(Error::new(ErrorKind::OutsideRecording, format!("{span} is past the end, at {}", Clock(seconds))));
    }
    Ok(Span { end: end.min(seconds), ..span })
}
