//! A file of what turns were found with: each frame's level, and the detector. `docs/stored-files.md` describes it.

use std::path::Path;

use ndarray::{Array1, Dim, aview1};
use separate_audio::Reader;
use separate_base::Result;
use separate_base::archive::{Archive, Contents, Kind, Load};
use serde::{Deserialize, Serialize};

use crate::detector::{Detections, Detector, Features};
use crate::loudness::Loudness;
use crate::speaker_set::MOST_SPEAKERS;
use crate::spectra::Grid;
use crate::timeline::Turns;

const KIND: Kind = Kind { name: "hearing", version: 1 };

#[derive(Serialize, Deserialize)]
struct Header {
    loudness: Loudness,
    /// How many the detector knows, if there is one.
    speakers: Option<usize>,
}

impl Turns {
    /// The bytes of the file.
    pub fn seal_detector(&self) -> Result<Vec<u8>> {
        let mut contents = Contents::default();
        contents.add_numbers("levels", aview1(&self.detections.levels));
        if let Some(detector) = &self.detector {
            contents.add_numbers("weights", detector.state.weights.entries().copied().collect::<Array1<f32>>().view());
            contents.add_numbers("means", aview1(&detector.features.means));
        }
        let speakers = self.detector.as_ref().map(|detector| detector.speakers);
        contents.seal(KIND, &Header { loudness: self.loudness, speakers })
    }

    /// What was heard in `recording`, with nobody given the floor yet.
    pub fn open_detector(path: &Path, recording: &Reader) -> Result<Self> {
        let archive = Archive::open(path, KIND, Load::Numbers)?;
        let Header { loudness, speakers } = archive.content()?;
        let (grid, mut heard) = (Grid::new(recording.format()), Detections::new(0));
        heard.levels = archive.numbers("levels", Dim([grid.frames_in(recording.frames())]))?.to_vec();
        let Some(speakers) = speakers else { return Ok(Self::undecided(grid, loudness, heard, None)) };
        if !(2..=MOST_SPEAKERS).contains(&speakers) {
            return Err(archive.damaged("its description is wrong"));
        }

        let mut features = Features::uncentred(grid, loudness);
        features.means = archive.numbers("means", Dim([features.bands()]))?.to_vec();
        let mut detector = Detector::new(features, speakers, 0);
        let all = detector.state.weights.entries_mut();
        let stored = archive.numbers("weights", Dim([all.len()]))?;
        all.into_iter().zip(stored).for_each(|(weight, stored)| *weight = stored);
        detector.learner.set(&detector.state.weights);
        Ok(Self::undecided(grid, loudness, heard, Some(detector)))
    }
}
