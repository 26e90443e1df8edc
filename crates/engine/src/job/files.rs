//! The files of a job, which all appear at its end or not at all.

use std::path::{Path, PathBuf};

use separate_audio::labels::Labels;
use separate_audio::{Reader, Writer};
use separate_base::{Draft, Existing, Result};

use super::Job;
use crate::Stems;

pub(super) struct Files {
    pub stems: Writer,
    /// Each stem's name and samples, if the job keeps them in memory.
    pub tracks: Vec<(String, Vec<f32>)>,
    /// The copy of the mixture that a report plays.
    mixture: Option<Writer>,
}

impl Files {
    pub(super) fn start(job: &Job, names: &[String], input: &Reader) -> Result<Self> {
        let format = input.format();
        let metadata = input.metadata().starting_at(format.frame_at(job.start));
        let writer = |paths: &[Option<PathBuf>]| Writer::new(paths, job.container, format, metadata, Existing::Replace);
        let stems = writer(&names.iter().map(|name| job.stem_path(name)).collect::<Vec<_>>())?;
        let tracks = names.iter().filter(|_| job.in_memory).map(|name| (name.clone(), Vec::new())).collect();
        Ok(Self { stems, tracks, mixture: job.mixture_path().map(|path| writer(&[Some(path)])).transpose()? })
    }

    pub(super) fn write(&mut self, stems: &Stems) -> Result<()> {
        if let Some(mixture) = &mut self.mixture {
            mixture.write(std::slice::from_ref(&stems.mixture), &stems.mixture)?;
        }
        self.stems.write(&stems.tracks, &stems.mixture)?;
        for (index, (_, track)) in self.tracks.iter_mut().enumerate() {
            self.stems.read_back(index, &stems.tracks[index], track);
        }
        Ok(())
    }

    /// Completes every file, with the `activity` of the recording `input` if the job wants it.
    pub(super) fn into_drafts(self, job: &Job, activity: &Labels, input: &Path) -> Result<Vec<Draft>> {
        let mut drafts = self.stems.into_drafts()?;
        for (path, text) in job.label_paths().iter().zip([activity.to_audacity(), activity.to_rttm(input)]) {
            drafts.push(Draft::with(path, text.as_bytes(), Existing::Replace)?);
        }
        if let Some(mixture) = self.mixture {
            drafts.extend(mixture.into_drafts()?);
        }
        Ok(drafts)
    }
}
