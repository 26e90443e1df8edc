//! A job's files of sound, which all appear at its end or not at all.

use std::path::PathBuf;

use separate_audio::{Encoding, Reader, Writer};
use separate_base::{Draft, Existing, Result};

use super::level::Levelling;
use super::{Job, Separated, Split};
use crate::Stems;

pub(super) struct Files {
    stems: Writer,
    /// Each stem's name and samples, if the job keeps them in memory.
    tracks: Vec<(String, Vec<f32>)>,
    /// The copy of the mixture that a report plays.
    mixture: Option<Writer>,
    levelled: Option<(Levelling, Writer)>,
    channels: usize,
    frames: u64,
}

impl Files {
    pub(super) fn start(
        job: &Job,
        separator: &dyn Split,
        input: &Reader,
        levelling: Option<Levelling>,
    ) -> Result<Self> {
        let (names, format) = (separator.names(), separator.format());
        let metadata = input.metadata().starting_at(format.frame_at(job.start));
        let writer =
            |paths: &[Option<PathBuf>], format| Writer::new(paths, job.container, format, metadata, Existing::Replace);
        let stems = writer(&names.iter().map(|name| job.stem_path(name)).collect::<Vec<_>>(), format)?;
        let tracks = names.iter().filter(|_| job.in_memory).map(|name| (name.clone(), Vec::new())).collect();
        let mixture = job.mixture_path().map(|path| writer(&[Some(path)], format)).transpose()?;
        let mut levelled = None;
        if let Some(mut levelling) = levelling {
            // Eight bits have no room for a voice that is turned down.
            let format = if format.encoding == Encoding::Int8 { format.encoded(Encoding::Int16) } else { format };
            levelling.summary.file = job.levelled_path();
            levelled = Some((levelling, writer(&[job.levelled_path()], format)?));
        }
        Ok(Self { stems, tracks, mixture, levelled, channels: format.channels, frames: 0 })
    }

    pub(super) fn write(&mut self, stems: &Stems) -> Result<()> {
        if let Some(mixture) = &mut self.mixture {
            mixture.write(std::slice::from_ref(&stems.mixture), &stems.mixture)?;
        }
        if let Some((levelling, writer)) = &mut self.levelled {
            let mix = levelling.mix(self.frames, &stems.tracks);
            writer.write(std::slice::from_ref(&mix), &mix)?;
            if levelling.summary.file.is_none() {
                writer.read_back(0, &mix, &mut levelling.summary.samples);
            }
        }
        self.stems.write(&stems.tracks, &stems.mixture)?;
        for (index, (_, track)) in self.tracks.iter_mut().enumerate() {
            self.stems.read_back(index, &stems.tracks[index], track);
        }
        self.frames += (stems.mixture.len() / self.channels) as u64;
        Ok(())
    }

    /// Completes every file, and hands over what was kept in memory.
    pub(super) fn finish(self, separated: &mut Separated) -> Result<Vec<Draft>> {
        (separated.clipped, separated.lost, separated.tracks) = (self.stems.clipped(), self.stems.lost(), self.tracks);
        let (levelling, levelled) = self.levelled.unzip();
        separated.levelled = levelling.map(|levelling| levelling.summary);
        let mut drafts = Vec::new();
        for writer in [self.stems].into_iter().chain(levelled).chain(self.mixture) {
            drafts.extend(writer.into_drafts()?);
        }
        Ok(drafts)
    }
}
