//! The files of a refiner and of a checkpoint. `docs/stored-files.md` describes them.

use std::path::Path;

use ndarray::{Array1, Dim};
use separate_audio::{Format, check_delay};
use separate_base::archive::{Archive, Contents, Kind, Load};
use separate_base::{Existing, Result, output};
use separate_math::network::{Optimiser, State, Weights};
use serde::{Deserialize, Serialize};

use super::shape::{BlockKind, Shape};
use super::{Refiner, RefinerInfo};
use crate::model::MOST_SOURCES;

const REFINER: Kind = Kind { name: "refiner", version: 3 };
const CHECKPOINT: Kind = Kind { name: "checkpoint", version: 2 };

#[derive(Serialize, Deserialize)]
struct Header<S = Shape> {
    info: RefinerInfo,
    shape: S,
    /// Steps taken.
    step: usize,
}

/// The shape in format 1, whose networks had dense blocks and only masked.
#[derive(Deserialize)]
struct FirstShape {
    sources: usize,
    bands: usize,
    atoms: usize,
    iterations: usize,
    width: usize,
    dilations: Vec<usize>,
    causal: bool,
}

impl From<Header<FirstShape>> for Header {
    fn from(Header { info, shape, step }: Header<FirstShape>) -> Self {
        let FirstShape { sources, bands, atoms, iterations, width, dilations, causal } = shape;
        let (blocks, filtered, rate) = (BlockKind::Dense, 0, None);
        let shape = Shape { sources, bands, atoms, iterations, width, dilations, causal, blocks, filtered, rate };
        Self { info, shape, step }
    }
}

impl Refiner {
    /// Reads and checks a refiner's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let archive = Archive::open(path.as_ref(), REFINER, Load::Numbers)?;
        let Header { info, shape, .. }: Header = match archive.version() {
            1 => archive.content::<Header<FirstShape>>()?.into(),
            2 | 3 => archive.content()?,
            _ => return Err(archive.unknown_version()),
        };
        let sizes = [shape.bands, shape.atoms, shape.width, shape.iterations];
        let sound = (2..=MOST_SOURCES).contains(&shape.sources)
            && sizes.iter().all(|size| (1..=1 << 14).contains(size))
            && shape.dilations.len() <= 32
            && shape.dilations.iter().all(|dilation| (1..=1024).contains(dilation))
            && info.delay_ms.is_none_or(|delay_ms| info.causal && check_delay(Some(delay_ms)).is_ok())
            && shape.filtered < shape.bands
            && shape.filter().reach() <= shape.architecture().look_ahead()
            && shape.rate.is_none_or(|rate| Format::new(rate, 1).is_ok())
            && (info.sources.len(), info.causal) == (shape.sources, shape.causal);
        if !sound {
            return Err(archive.damaged("its description is wrong"));
        }
        Ok(Self { weights: read_weights(&archive, "", &shape)?, info, shape })
    }

    /// Writes the refiner to a file.
    pub fn save(&self, path: impl AsRef<Path>, existing: Existing) -> Result<()> {
        let mut contents = Contents::default();
        add_weights(&mut contents, "", &self.weights);
        let header = Header { info: self.info.clone(), shape: self.shape.clone(), step: self.info.steps };
        output::write(path.as_ref(), &contents.seal(REFINER, &header)?, existing).map(drop)
    }
}

/// The state in a checkpoint of exactly this training. Any other file is of no use, and training starts over.
pub(super) fn open_checkpoint(path: &Path, info: &RefinerInfo, shape: &Shape) -> Option<State> {
    let archive = Archive::open(path, CHECKPOINT, Load::Numbers).ok()?;
    let header: Header = archive.content().ok().filter(|_| archive.version() == CHECKPOINT.version)?;
    let ids = |info: &RefinerInfo| info.sources.iter().map(|source| source.id.clone()).collect::<Vec<_>>();
    if (header.info.steps, header.info.seed, &header.shape) != (info.steps, info.seed, shape)
        || (ids(&header.info), header.info.delay_ms) != (ids(info), info.delay_ms)
    {
        return None;
    }
    let momentum = read_weights(&archive, "momentum.", shape).ok()?;
    let optimiser = Optimiser { momentum, squares: read_vectors(&archive, "squares.", shape).ok()? };
    Some(State { step: header.step, weights: read_weights(&archive, "", shape).ok()?, optimiser })
}

pub(super) fn save_checkpoint(path: &Path, state: &State, info: &RefinerInfo, shape: &Shape) -> Result<()> {
    let mut contents = Contents::default();
    add_weights(&mut contents, "", &state.weights);
    add_weights(&mut contents, "momentum.", &state.optimiser.momentum);
    add_vectors(&mut contents, "squares.", &state.optimiser.squares);
    let header = Header { info: info.clone(), shape: shape.clone(), step: state.step };
    output::write(path, &contents.seal(CHECKPOINT, &header)?, Existing::Replace).map(drop)
}

fn add_weights(contents: &mut Contents, prefix: &str, weights: &Weights) {
    for (index, matrix) in weights.matrices.iter().enumerate() {
        contents.add_numbers(&format!("{prefix}matrix.{index}"), matrix.view());
    }
    add_vectors(contents, prefix, &weights.vectors);
}

fn add_vectors(contents: &mut Contents, prefix: &str, vectors: &[Array1<f32>]) {
    for (index, vector) in vectors.iter().enumerate() {
        contents.add_numbers(&format!("{prefix}vector.{index}"), vector.view());
    }
}

fn read_weights(archive: &Archive, prefix: &str, shape: &Shape) -> Result<Weights> {
    let mut matrices = Vec::new();
    for (index, size) in shape.architecture().matrices().iter().enumerate() {
        matrices.push(archive.numbers(&format!("{prefix}matrix.{index}"), Dim([size.inputs, size.outputs]))?);
    }
    Ok(Weights { matrices, vectors: read_vectors(archive, prefix, shape)? })
}

fn read_vectors(archive: &Archive, prefix: &str, shape: &Shape) -> Result<Vec<Array1<f32>>> {
    let vector = |(index, length)| archive.numbers(&format!("{prefix}vector.{index}"), Dim([length]));
    shape.architecture().vectors().into_iter().enumerate().map(vector).collect()
}
