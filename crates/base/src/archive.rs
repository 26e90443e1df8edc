//! The file that holds a model or a refiner: safetensors, with a kind, a version and a checksum.
//!
//! Several metadata keys would be written in random order, so there is one, `separate`, and it holds JSON.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use ndarray::{Array, ArrayView, Dimension};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, ErrorKind, Result};

const KEY: &str = "separate";
const LARGEST_FILE: u64 = 1 << 30;
const LARGEST_HEADER: u64 = 1 << 20;

/// What a file holds, and the latest version of its format.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    kind: String,
    version: u32,
    content: Box<RawValue>,
    /// BLAKE3 of the text of `content`, then of each tensor's name, shape and bytes, in the order of the file.
    checksum: String,
}

/// Tensors on their way to a file.
#[derive(Default)]
pub struct Contents {
    /// Keyed as safetensors orders them: numbers before bytes, then by name.
    tensors: BTreeMap<(bool, String), (Vec<usize>, Vec<u8>)>,
}

impl Contents {
    pub fn add_numbers<D: Dimension>(&mut self, name: &str, values: ArrayView<'_, f32, D>) {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.tensors.insert((false, name.into()), (values.shape().into(), bytes));
    }

    pub fn add_bytes(&mut self, name: &str, bytes: Vec<u8>) {
        self.tensors.insert((true, name.into()), (vec![bytes.len()], bytes));
    }

    /// The checksum of these tensors after `text`.
    pub fn digest(&self, text: &str) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(text.as_bytes());
        for ((_, name), (shape, bytes)) in &self.tensors {
            label(&mut hasher, name, shape).update(bytes);
        }
        hasher.finalize().to_string()
    }

    /// The bytes of the file.
    pub fn seal(&self, kind: Kind, content: &impl Serialize) -> Result<Vec<u8>> {
        let seal = || -> std::result::Result<Vec<u8>, Box<dyn std::error::Error>> {
            let content = serde_json::value::to_raw_value(content)?;
            let checksum = self.digest(content.get());
            let envelope = Envelope { kind: kind.name.into(), version: kind.version, content, checksum };
            let mut views = Vec::new();
            for ((raw, name), (shape, bytes)) in &self.tensors {
                views.push((name, TensorView::new(if *raw { Dtype::U8 } else { Dtype::F32 }, shape.clone(), bytes)?));
            }
            Ok(safetensors::serialize(views, Some(HashMap::from([(KEY.into(), serde_json::to_string(&envelope)?)])))?)
        };
        seal().map_err(|error| Error::invalid(format!("cannot encode the {}: {error}", kind.name)))
    }
}

fn label<'a>(hasher: &'a mut blake3::Hasher, name: &str, shape: &[usize]) -> &'a mut blake3::Hasher {
    shape.iter().fold(hasher.update(name.as_bytes()), |hasher, size| hasher.update(&(*size as u64).to_le_bytes()))
}

/// Which tensors to hold in memory. All are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Numbers,
    Everything,
}

/// A file that has passed its checksum.
pub struct Archive {
    path: PathBuf,
    kind: Kind,
    version: u32,
    content: String,
    tensors: HashMap<String, (Vec<usize>, Vec<u8>)>,
}

impl Archive {
    /// Refuses a version that is later than that of `kind`. The caller reads each earlier one in its own way.
    pub fn open(path: &Path, kind: Kind, load: Load) -> Result<Self> {
        let mut archive =
            Self { path: path.to_owned(), kind, version: 0, content: String::new(), tensors: HashMap::new() };
        let file = File::open(path).map_err(Error::io(path))?;
        let size = file.metadata().map_err(Error::io(path))?.len();
        if size > LARGEST_FILE {
            let cause = format!("over the limit of 1 GiB for a {}", kind.name);
            return Err(Error::new(ErrorKind::OverLimit, cause).in_file(path));
        }
        let mut file = BufReader::with_capacity(1 << 16, file);
        let (layout, envelope) = read_header(&mut file).ok_or_else(|| archive.damaged("its header cannot be read"))?;
        if envelope.kind != kind.name {
            return Err(Error::malformed(path, format!("not a {} but a {:?}", kind.name, envelope.kind)));
        }
        archive.version = envelope.version;
        if !(1..=kind.version).contains(&archive.version) {
            return Err(archive.unknown_version());
        }
        if size.checked_sub(file.stream_position().map_err(Error::io(path))?) != Some(layout.data_len() as u64) {
            return Err(archive.damaged("it has the wrong size"));
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(envelope.content.get().as_bytes());
        let mut tensors: Vec<_> = layout.tensors().into_iter().collect();
        tensors.sort_by_key(|(_, info)| info.data_offsets);
        for (name, info) in tensors {
            let (mut part, mut bytes) = ((&mut file).take((info.data_offsets.1 - info.data_offsets.0) as u64), vec![]);
            if info.dtype == Dtype::F32 || load == Load::Everything {
                part.read_to_end(&mut bytes).map_err(Error::io(path))?;
            }
            label(&mut hasher, &name, &info.shape).update(&bytes).update_reader(part).map_err(Error::io(path))?;
            archive.tensors.insert(name, (info.shape.clone(), bytes));
        }
        if hasher.finalize().to_string() != envelope.checksum {
            return Err(archive.damaged("its checksum is wrong"));
        }
        archive.content = envelope.content.get().to_owned();
        Ok(archive)
    }

    /// The version of the file's format.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The error for a version that this release cannot read.
    pub fn unknown_version(&self) -> Error {
        let cause = format!("a {} of format {}; upgrade separate to open it", self.kind.name, self.version);
        Error::unsupported(&self.path, cause)
    }

    /// The file's description, read as the type that its version has.
    pub fn content<C: DeserializeOwned>(&self) -> Result<C> {
        serde_json::from_str(&self.content).map_err(|error| self.damaged(error))
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// A tensor of this shape, with every value in a range that the arithmetic can bear.
    pub fn numbers<D: Dimension>(&self, name: &str, shape: D) -> Result<Array<f32, D>> {
        let tensor = self.tensors.get(name).filter(|(found, _)| found == shape.slice());
        let values = tensor.map(|(_, bytes)| bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)));
        let array = values.and_then(|values| Array::from_shape_vec(shape, values.collect()).ok());
        let sound = array.filter(|array| array.iter().all(|value| value.abs() < 1e6));
        sound.ok_or_else(|| self.damaged(format!("the tensor {name:?} is missing or wrong")))
    }

    pub fn take_bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let tensor = self.tensors.remove(name);
        tensor.map(|(_, bytes)| bytes).ok_or_else(|| self.damaged(format!("the tensor {name:?} is missing")))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::malformed(&self.path, format!("not a {}, or a damaged one: {cause}", self.kind.name))
    }
}

fn read_header(file: &mut impl Read) -> Option<(Metadata, Envelope)> {
    let mut length = [0; 8];
    file.read_exact(&mut length).ok()?;
    let mut header = vec![0; Some(u64::from_le_bytes(length)).filter(|length| *length <= LARGEST_HEADER)? as usize];
    file.read_exact(&mut header).ok()?;
    let layout: Metadata = serde_json::from_slice(&header).ok()?;
    let envelope = serde_json::from_str(layout.metadata().as_ref()?.get(KEY)?).ok()?;
    Some((layout, envelope))
}
