//! Recordings that have a microphone for each person.

use std::path::PathBuf;

use separate_audio::Reader;
use separate_base::{Progress, Result, ensure};
use separate_engine::Strength;
use separate_microphones::{Cleaned, Microphones};
use separate_turns::Turns;

use crate::learn::Learned;
use crate::notice::{Notice, Notify};
use crate::request::Request;

/// The recording of some `microphones`, with a channel for each person and the others taken out of it.
pub fn clean_microphones(
    microphones: &Microphones,
    strength: Strength,
    progress: Progress<'_>,
    notify: Notify<'_>,
) -> Result<Reader> {
    let Cleaned { recording, tracks } = microphones.clean(strength.power(), progress)?;
    microphones.files().iter().flat_map(Notice::about).for_each(&mut *notify);
    let files = microphones.files();
    for (index, track) in tracks.iter().enumerate() {
        let file = files.get(index).unwrap_or(&files[0]).path().to_owned();
        let (start, drift) = (track.placement.start, track.placement.drift);
        if !track.shares_sound {
            notify(Notice::NoBleed { file, channel: (files.len() == 1).then_some(index + 1) });
        } else if start != 0.0 || drift != 0.0 {
            notify(Notice::LinedUp { file, start, drift });
        }
    }
    Ok(recording)
}

impl Request {
    /// Fails if it has microphones, and asks for anything that is about learning or masking.
    pub(super) fn check_microphones(&self) -> Result<()> {
        let is_plain = !self.names_sources() && self.speakers.is_none() && self.guide.is_none();
        ensure!(
            !self.microphones || (is_plain && !self.save && !self.settings.rest && self.turns != Some(false)),
            "with a microphone for each person nothing is learned, so there are no models, sources, labels, guide, \
             number of speakers or rest to give, no voices to save, and always turns"
        );
        Ok(())
    }

    pub(super) fn open_microphones(&self, files: &[PathBuf], progress: Progress<'_>) -> Result<Microphones> {
        Microphones::open(files, |file| self.open(file, progress))
    }

    /// Their recording, and its turns.
    pub(super) fn hear_microphones(
        &self,
        microphones: Microphones,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<(Reader, Learned)> {
        let recording = clean_microphones(&microphones, self.settings.strength, progress, notify)?;
        let turns = Turns::of_microphones(&recording, microphones.names(&self.names)?, progress)?;
        notify(Notice::speakers(recording.path(), &turns));
        Ok((recording, Learned { turns: Some(turns), ..Learned::default() }))
    }
}
