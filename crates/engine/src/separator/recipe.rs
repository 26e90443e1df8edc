//! All that a separator is made from.

use std::sync::Arc;

use separate_base::Span;
use separate_turns::{REST, Turns};

use super::settings::Settings;
use crate::{Model, Refiner};

#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub models: &'a [Model],
    pub refiner: Option<&'a Refiner>,
    /// Who speaks when in the recording, which then decides where masks are used at all.
    pub turns: Option<&'a Arc<Turns>>,
    pub settings: &'a Settings,
    /// If each channel holds one of the speakers already, and there are no models: the stretches in which those who do
    /// not have the floor are silenced.
    pub microphones: Option<&'a [Span]>,
}

impl<'a> Recipe<'a> {
    /// The name of the last stem, if one was asked for or the turns give something to nobody.
    pub fn rest(self) -> Option<&'a str> {
        (self.settings.rest || self.turns.is_some_and(|turns| turns.needs_rest())).then_some(REST)
    }

    pub fn stems(self) -> Vec<&'a str> {
        let people = self.turns.filter(|_| self.microphones.is_some()).into_iter().flat_map(|turns| &turns.names);
        self.models.iter().map(Model::name).chain(people.map(String::as_str)).chain(self.rest()).collect()
    }
}
