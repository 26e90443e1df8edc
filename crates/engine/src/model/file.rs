//! A model's file. `docs/stored-files.md` describes it.

use std::path::Path;
use std::sync::Arc;

use ndarray::{Dim, Dimension};
use separate_audio::{Bands, RATES, Reader};
use separate_base::archive::{Archive, Contents, Kind, Load};
use separate_base::{Error, ErrorKind, Existing, Result, check_name, output};

use super::recording::{Compressed, Recording};
use super::{Kept, Model, ModelInfo, Profile};

const KIND: Kind = Kind { name: "model", version: 1 };
const TRAINING: &str = "training.flac";
const HELD_OUT: &str = "held_out.flac";

impl Model {
    /// Reads and checks a model's file. The copy of the examples stays on disk until it is needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let archive = Archive::open(path, KIND, Load::Numbers)?;
        let info = read_info(&archive)?;
        check_name(&info.name).and(info.training.check()).map_err(|error| archive.damaged(error))?;
        let lengths = [info.seconds, info.held_out_seconds];
        let measures = [info.misfit, info.steadiness_db];
        let sound = RATES.contains(&info.rate)
            && lengths.iter().all(|seconds| (0.0..1e6).contains(seconds))
            && measures.iter().all(|measure| measure.is_finite());
        if !sound {
            return Err(archive.damaged("its description is wrong"));
        }
        let bands = Bands::new(info.training.window_ms, info.rate).len();
        let atoms = spectra(&archive, "atoms", Dim([info.training.atoms, bands]))?;
        let spectrum = |name: &str| spectra(&archive, name, Dim([bands]));
        let profile = Profile { mean: spectrum("mean")?, pauses: spectrum("pauses")? };
        let kept = if archive.has(TRAINING) { Kept::InFile(path.to_owned()) } else { Kept::Nowhere };
        Ok(Self { info, atoms, profile, kept })
    }

    /// The same model with the copy of its examples in memory, so that it no longer needs its file.
    pub fn in_memory(self) -> Result<Self> {
        let kept = self.packed()?.map_or(Kept::Nowhere, Kept::InMemory);
        Ok(Self { kept, ..self })
    }

    /// Writes the model to a file, with the copy of its examples if it has one.
    pub fn save(&self, path: impl AsRef<Path>, existing: Existing) -> Result<()> {
        let mut contents = Contents::default();
        contents.add_numbers("atoms", self.atoms.view());
        contents.add_numbers("mean", self.profile.mean.view());
        contents.add_numbers("pauses", self.profile.pauses.view());
        if let Some(Compressed { training, held_out }) = self.packed()?.map(Arc::unwrap_or_clone) {
            contents.add_bytes(TRAINING, training);
            if !held_out.is_empty() {
                contents.add_bytes(HELD_OUT, held_out);
            }
        }
        output::write(path.as_ref(), &contents.seal(KIND, &self.info)?, existing).map(drop)
    }

    /// The copy of the examples.
    pub(crate) fn recording(&self) -> Result<Recording> {
        let unpacked = self.kept_for("a refiner learns from")?.unpack(self.info.rate);
        unpacked.ok_or_else(|| Error::invalid(format!("the examples in the model {} are damaged", self.name())))
    }

    /// The examples that it was trained on, to be read as a file is.
    #[doc(hidden)]
    pub fn examples(&self) -> Result<Reader> {
        Reader::from_stream(Path::new(self.name()), &self.kept_for("its voice is known by")?.training[..])
    }

    fn kept_for(&self, purpose: &str) -> Result<Arc<Compressed>> {
        let cause = format!("the model {} holds no copy of its examples, which {purpose}", self.name());
        self.packed()?.ok_or_else(|| Error::new(ErrorKind::ExamplesNotKept, cause))
    }

    pub(super) fn packed(&self) -> Result<Option<Arc<Compressed>>> {
        let path = match &self.kept {
            Kept::Nowhere => return Ok(None),
            Kept::InMemory(packed) => return Ok(Some(packed.clone())),
            Kept::InFile(path) => path,
        };
        let mut archive = Archive::open(path, KIND, Load::Everything)?;
        if read_info(&archive)?.id != self.info.id {
            return Err(Error::malformed(path, "the model was replaced while it was in use"));
        }
        let held_out = if archive.has(HELD_OUT) { archive.take_bytes(HELD_OUT)? } else { Vec::new() };
        Ok(Some(Arc::new(Compressed { training: archive.take_bytes(TRAINING)?, held_out })))
    }
}

/// The description, from any version of the format.
fn read_info(archive: &Archive) -> Result<ModelInfo> {
    match archive.version() {
        1 => archive.content(),
        _ => Err(archive.unknown_version()),
    }
}

fn spectra<D: Dimension>(archive: &Archive, name: &str, shape: D) -> Result<ndarray::Array<f32, D>> {
    let values = archive.numbers(name, shape)?;
    if values.iter().all(|value| *value >= 0.0) {
        Ok(values)
    } else {
        Err(archive.damaged(format!("{name} is negative")))
    }
}
