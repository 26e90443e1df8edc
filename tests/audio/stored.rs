//! Stored files that are wrong behind a right checksum, so that the parsers themselves meet the damage.

use rand::{RngExt, SeedableRng};
use separate::{ErrorKind, Model, Progress, Refiner, Refining, Separator, Settings, Store};
use serde_json::{Value, json};

use crate::studio::*;

/// A file taken apart as `docs/stored-files.md` describes it.
#[derive(Clone)]
struct Parts {
    header: Value,
    envelope: Value,
    data: Vec<u8>,
}

impl Parts {
    fn read(path: &std::path::Path) -> Self {
        let bytes = std::fs::read(path).unwrap();
        let end = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
        let header: Value = serde_json::from_slice(&bytes[8..end]).unwrap();
        let envelope = serde_json::from_str(header["__metadata__"]["separate"].as_str().unwrap()).unwrap();
        Self { header, envelope, data: bytes[end..].to_vec() }
    }

    fn sealed(mut self) -> Vec<u8> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.envelope["content"].to_string().as_bytes());
        let mut tensors: Vec<_> =
            self.header.as_object().unwrap().iter().filter(|entry| entry.0 != "__metadata__").collect();
        let offset = |tensor: &Value, end: usize| tensor["data_offsets"][end].as_u64().unwrap() as usize;
        tensors.sort_by_key(|(_, tensor)| offset(tensor, 0));
        for (name, tensor) in tensors {
            hasher.update(name.as_bytes());
            for size in tensor["shape"].as_array().unwrap() {
                hasher.update(&size.as_u64().unwrap().to_le_bytes());
            }
            hasher.update(&self.data[offset(tensor, 0)..offset(tensor, 1)]);
        }
        self.envelope["checksum"] = json!(hasher.finalize().to_string());
        self.header["__metadata__"]["separate"] = json!(self.envelope.to_string());
        let header = self.header.to_string();
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &self.data].concat()
    }

    /// Copies with each value of the description replaced by each odd one, and with some of the data spoilt.
    fn mutants(&self) -> Vec<Self> {
        let odd = [
            json!(0),
            json!(-1),
            json!(1),
            json!(3),
            json!(1e-30),
            json!(1e30),
            json!(u64::MAX),
            json!(""),
            json!([]),
            json!(null),
        ];
        let mut mutants = Vec::new();
        for pointer in pointers(&self.envelope["content"], "/content") {
            for value in &odd {
                let mut mutant = self.clone();
                *mutant.envelope.pointer_mut(&pointer).unwrap() = value.clone();
                mutants.push(mutant);
            }
        }
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for number in [f32::NAN, f32::INFINITY, -1.0, 0.0, 9e5, 1e-40].repeat(8) {
            let (mut mutant, start) = (self.clone(), random.random_range(0..self.data.len() / 4));
            let words = mutant.data.chunks_exact_mut(4).skip(start).take(1 << random.random_range(0..12));
            words.for_each(|word| word.copy_from_slice(&number.to_le_bytes()));
            mutants.push(mutant);
        }
        mutants
    }
}

/// The JSON pointer to `value` and to everything in it.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let keys: Vec<String> = match value {
        Value::Object(fields) => fields.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => Vec::new(),
    };
    let within = |key: &String| pointers(value.pointer(&format!("/{key}")).unwrap(), &format!("{own}/{key}"));
    keys.iter().flat_map(within).chain([own.to_owned()]).collect()
}

fn fixtures() -> Store {
    Store::at(source("tests/fixtures/store-1"))
}

/// What opens must be refused by the separator, or give sound.
fn assert_harmless(models: &[Model], refiner: Option<&Refiner>) {
    if let Ok(mut separator) = Separator::new(models, refiner, mono(), &Settings::default()) {
        assert!(separator.split(&MIX[RATE..][..4000]).unwrap().iter().flatten().all(|sample| sample.abs() < 10.0));
    }
}

#[test]
fn a_model_with_a_repaired_checksum_is_refused_or_harmless() {
    let (studio, parts) = (Studio::empty(), Parts::read(&fixtures().path("man").unwrap()));
    studio.write("mutant", parts.clone().sealed());
    assert_eq!(Model::open(studio.path("mutant")).unwrap().info(), fixtures().load("man").unwrap().info());
    let (mut refused, mut refining) = (0, Refining::default());
    refining.steps = Some(1);
    for (index, mutant) in parts.mutants().into_iter().enumerate() {
        studio.write("mutant", mutant.sealed());
        match Model::open(studio.path("mutant")) {
            Ok(model) => {
                let models = [model, fixtures().load("woman").unwrap()];
                assert_harmless(&models, None);
                if index % 8 == 0 {
                    assert_harmless(&models, Refiner::train(&models, &refining, Progress::NONE).ok().as_ref());
                }
            }
            Err(error) => {
                assert!(error.kind() == ErrorKind::Malformed && !error.to_string().contains("checksum"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_refiner_with_a_repaired_checksum_is_refused_or_harmless() {
    let studio = Studio::empty();
    let formats = [fixtures().refiner_files().unwrap().pop().unwrap(), source("tests/fixtures/refiner-2.safetensors")];
    let (models, mut refused) = (fixtures().load_all(&["man", "woman"]).unwrap(), 0);
    for mutant in formats.iter().flat_map(|file| Parts::read(file).mutants()) {
        studio.write("mutant", mutant.sealed());
        match Refiner::open(studio.path("mutant")) {
            Ok(refiner) => assert_harmless(&models, Some(&refiner)),
            Err(error) => {
                assert!(error.kind() == ErrorKind::Malformed && !error.to_string().contains("checksum"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_later_version_is_refused_with_advice() {
    let (studio, mut parts) = (Studio::empty(), Parts::read(&fixtures().path("man").unwrap()));
    parts.envelope["version"] = json!(99);
    studio.write("later", parts.sealed());
    let error = Model::open(studio.path("later")).err().unwrap();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("upgrade"), "{error}");
}
