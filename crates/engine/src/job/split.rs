//! What a job takes its stems from.

use separate_audio::Format;
use separate_base::Result;

use super::tracks::Tracks;
use crate::separator::Recipe;
use crate::{Separator, Stems};

/// Turns a stream into stems. The methods are as those of [`Separator`].
pub trait Split: Send {
    fn names(&self) -> &[String];
    /// That of the stems.
    fn format(&self) -> Format;
    /// The frames that each of [`Stems::misfits`] stands for.
    fn hop(&self) -> usize;
    /// The frames to push at a time.
    fn block(&self) -> usize;
    fn seek(&mut self, frame: u64) -> u64;
    fn push(&mut self, samples: &[f32], stems: &mut Stems) -> Result<()>;
    fn finish(&mut self, stems: &mut Stems);
}

impl Recipe<'_> {
    /// What splits sound of this `format`.
    pub fn splitter(self, format: Format) -> Result<Box<dyn Split>> {
        Ok(match self.turns.zip(self.microphones) {
            Some((turns, gated)) => Box::new(Tracks::new(turns, gated, &self.stems(), format)),
            None => Box::new(Separator::from_recipe(self, format)?),
        })
    }
}

impl Split for Separator {
    fn names(&self) -> &[String] {
        self.names()
    }

    fn format(&self) -> Format {
        self.format()
    }

    fn hop(&self) -> usize {
        self.hop()
    }

    fn block(&self) -> usize {
        self.block()
    }

    fn seek(&mut self, frame: u64) -> u64 {
        self.seek(frame)
    }

    fn push(&mut self, samples: &[f32], stems: &mut Stems) -> Result<()> {
        self.push(samples, stems)
    }

    fn finish(&mut self, stems: &mut Stems) {
        self.finish(stems);
    }
}
