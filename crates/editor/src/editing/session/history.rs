//! How a session's project changes: by an edit, by a task, or back and forth through its history.
//!
//! Every change comes through [`Session::propose`]. One that would lose a person or a refiner waits for an answer.

use std::sync::Arc;

use separate_base::{Result, ensure};
use serde::Serialize;

use super::{Session, State, lock, next_number};
use crate::editing::edit::Edit;
use crate::editing::heirs::Dropped;
use crate::editing::learned::Learned;
use crate::editing::mix::Mix;
use crate::editing::project::Project;

/// The changes that can be undone.
const HISTORY: usize = 200;

/// What a change would cost.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    pub speakers: Vec<Dropped>,
    pub refiner: bool,
}

/// A change that is ready to be made.
pub(super) struct Proposal {
    pub loss: Loss,
    cause: Cause,
    project: Arc<Project>,
    mix: Arc<Mix>,
}

/// An edit and a task have the name of what undoing them would undo.
#[derive(Clone, Copy)]
enum Cause {
    Edit(&'static str),
    Task { name: &'static str, trained: bool },
    Undo,
    Redo,
}

impl Session {
    pub fn edit(&self, revision: u64, edit: Edit) -> Result<()> {
        let (mut state, name) = (self.state_at(revision)?, edit.name());
        ensure!(state.mix.is_some(), "there is no result to correct yet");
        let project = state.project.edited(edit, self.seconds())?;
        if project == *state.project {
            return Ok(());
        }
        self.propose(&mut state, Cause::Edit(name), Arc::new(project), Vec::new())
    }

    pub fn undo(&self, revision: u64) -> Result<()> {
        let mut state = self.state_at(revision)?;
        let Some((project, _)) = state.past.last().cloned() else { return Ok(()) };
        self.propose(&mut state, Cause::Undo, project, Vec::new())
    }

    pub fn redo(&self, revision: u64) -> Result<()> {
        let mut state = self.state_at(revision)?;
        let Some((project, _)) = state.future.last().cloned() else { return Ok(()) };
        self.propose(&mut state, Cause::Redo, project, Vec::new())
    }

    /// Makes the change that is waiting for an answer, or forgets it.
    pub fn answer(&self, revision: u64, is_agreed: bool) -> Result<()> {
        let mut state = self.state_at(revision)?;
        match state.withdraw_question() {
            Some(proposal) if is_agreed => self.adopt(&mut state, proposal),
            _ => Ok(()),
        }
    }

    /// Takes in what a task has learned since it `began`. Returns false if it must learn again, from the present project.
    pub(super) fn take_in(&self, learned: Learned, began: &Project, name: &'static str) -> Result<bool> {
        let mut state = lock(&self.state);
        if learned.is_outdated(began, &state.project) {
            return Ok(false);
        }
        let cause = Cause::Task { name, trained: matches!(learned, Learned::Refiner { .. }) };
        let (project, dropped) = learned.taken_in(began, &state.project)?;
        self.propose(&mut state, cause, Arc::new(project), dropped).map(|()| true)
    }

    /// If it fails, nothing has changed.
    fn propose(&self, state: &mut State, cause: Cause, project: Arc<Project>, speakers: Vec<Dropped>) -> Result<()> {
        project.check()?;
        let is_task = matches!(cause, Cause::Task { .. });
        let like = state.mix.clone().filter(|_| !is_task && project.has_voices_of(&state.project));
        // The voices that a task is learning from stay as they are.
        if like.is_none() && !is_task {
            state.check_not_learning()?;
        }
        let mix = Arc::new(Mix::new(&project, &self.folder, &self.reader(), like.as_deref())?);
        let refiner = match (state.mix.as_ref().and_then(|mix| mix.refiner()), mix.refiner()) {
            (None, _) => false,
            (Some(_), None) => true,
            // To train again is to ask for another, but not for a lesser one.
            (Some(old), Some(new)) if matches!(cause, Cause::Task { trained: true, .. }) => {
                new.info.steps < old.info.steps
            }
            (Some(old), Some(new)) => {
                !old.info.sources.iter().map(|old| &old.id).eq(new.info.sources.iter().map(|new| &new.id))
            }
        };
        let is_harmless = speakers.is_empty() && !refiner;
        let proposal = Proposal { loss: Loss { speakers, refiner }, cause, project, mix };
        if is_harmless {
            return self.adopt(state, proposal);
        }
        (state.revision, state.by_hand, state.question) = (next_number(), false, Some(proposal));
        Ok(())
    }

    /// Saves a project and makes it the present one.
    fn adopt(&self, state: &mut State, Proposal { cause, project, mix, .. }: Proposal) -> Result<()> {
        self.folder.save(&project)?;
        let (before, had_result) = (std::mem::replace(&mut state.project, project), state.mix.replace(mix).is_some());
        (state.revision, state.by_hand, state.question) = (next_number(), !matches!(cause, Cause::Task { .. }), None);
        match cause {
            Cause::Undo => state.future.extend(state.past.pop().map(|(_, name)| (before, name))),
            Cause::Redo => state.past.extend(state.future.pop().map(|(_, name)| (before, name))),
            Cause::Edit(name) | Cause::Task { name, .. } => {
                state.future.clear();
                state.past.extend(had_result.then_some((before, name)));
                state.past.drain(..state.past.len().saturating_sub(HISTORY));
            }
        }
        Ok(())
    }
}

impl State {
    pub(super) fn withdraw_question(&mut self) -> Option<Proposal> {
        let proposal = self.question.take()?;
        (self.revision, self.by_hand) = (next_number(), false);
        Some(proposal)
    }
}
