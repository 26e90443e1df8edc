//! Real speech, and a store with models of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use separate::audio::Reader;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A file that cargo built, by its path from this test.
pub fn built(path: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().with_file_name(path);
    assert!(path.is_file(), "build {} first", path.display());
    path
}

/// Three seconds of two voices at 16 kHz. The tests also play it at other rates.
pub static MIX: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let [woman, man] = ["woman", "man"].map(|name| {
        let mut samples = Vec::new();
        Reader::open(source(&format!("assets/{name}-test.flac"))).unwrap().read(64_000, &mut samples).unwrap();
        samples
    });
    woman.iter().zip(man).skip(16_000).map(|(a, b)| a + b).collect()
});

#[track_caller]
pub fn assert_near(a: &[f32], b: &[f32]) {
    assert_eq!(a.len(), b.len());
    let stray = a.iter().zip(b).position(|(a, b)| !(-1e-6..1e-6).contains(&(a - b)));
    assert_eq!(stray, None);
}

/// What a program wrote.
pub struct Heard {
    pub samples: Vec<f32>,
    pub notices: String,
}

pub struct Rig {
    pub store: PathBuf,
}

impl Rig {
    /// A new store with the models `woman` and `man`, and their refiners.
    pub fn new(name: &str) -> Self {
        let store = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ladspa").join(name);
        let _ = fs::remove_dir_all(&store);
        for folder in ["", "refiners"] {
            fs::create_dir_all(store.join(folder)).unwrap();
            for entry in fs::read_dir(source("tests/fixtures/store-1").join(folder)).unwrap().flatten() {
                if entry.path().is_file() {
                    fs::copy(entry.path(), store.join(folder).join(entry.file_name())).unwrap();
                }
            }
        }
        Self { store }
    }

    /// Runs a program to success, with `samples` on its standard input. Arguments are split at spaces.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<Path>, arguments: &str, samples: &[f32]) -> Heard {
        let input = tempfile::NamedTempFile::new().unwrap();
        fs::write(&input, bytemuck::cast_slice(samples)).unwrap();
        let output = Command::new(program.as_ref())
            .args(arguments.split_whitespace())
            .env("SEPARATE_MODELS", &self.store)
            .env("LADSPA_PATH", built("libseparate_ladspa.so").parent().unwrap())
            .stdin(File::open(&input).unwrap())
            .output()
            .unwrap();
        let notices = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}: {notices}");
        Heard { samples: bytemuck::pod_collect_to_vec(&output.stdout), notices }
    }

    #[track_caller]
    pub fn set_up(&self, flags: &str) {
        self.run(built("../separate"), &format!("plugin --force {flags}"), &[]);
    }

    #[track_caller]
    pub fn pipe(&self, rate: u32, flags: &str, samples: &[f32]) -> Vec<f32> {
        self.run(built("../separate"), &format!("live --pipe {rate} {flags}"), samples).samples
    }
}
