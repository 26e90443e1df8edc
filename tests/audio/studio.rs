//! Real speech, models of it, and a scratch folder in which to run the binary.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use separate::audio::{Container, Encoding, Format, Metadata, Reader, Writer};
use separate::{Examples, Existing, Model, Progress, Refiner, Refining, Store, Training};

pub const RATE: usize = 16_000;

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> Vec<f32> {
    let mut samples = Vec::new();
    Reader::open(path).unwrap().read(usize::MAX, &mut samples).unwrap();
    samples
}

pub fn asset(name: &str) -> Vec<f32> {
    read(source(&format!("assets/{name}.flac")))
}

pub static WOMAN: LazyLock<Vec<f32>> = LazyLock::new(|| asset("woman-test"));
pub static MAN: LazyLock<Vec<f32>> = LazyLock::new(|| asset("man-test"));
pub static MIX: LazyLock<Vec<f32>> = LazyLock::new(|| add(&WOMAN, &MAN));

pub static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let train = |name: &str| {
        let mut examples = Examples::new();
        examples.add_path(source(&format!("assets/{name}-examples.flac"))).unwrap();
        Model::train(name, &examples, &Training::default(), Progress::NONE).unwrap()
    };
    vec![train("woman"), train("man")]
});

fn refiner(causal: bool, steps: usize) -> Refiner {
    let mut refining = Refining::default();
    (refining.causal, refining.steps) = (causal, Some(steps));
    Refiner::train(&MODELS, &refining, Progress::NONE).unwrap()
}

pub static REFINER: LazyLock<Refiner> = LazyLock::new(|| refiner(false, 400));
pub static CAUSAL: LazyLock<Refiner> = LazyLock::new(|| refiner(true, 10));
pub static FOR_20_MS: LazyLock<Refiner> = LazyLock::new(|| {
    let mut refining = Refining::default();
    (refining.delay_ms, refining.steps) = (Some(20.0), Some(150));
    Refiner::train(&MODELS, &refining, Progress::NONE).unwrap()
});

pub fn mono() -> Format {
    Format::new(RATE as u32, 1).unwrap()
}

pub fn add(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

pub fn scaled(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| sample * gain).collect()
}

pub fn level_db(samples: &[f32]) -> f32 {
    10.0 * (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).log10()
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|sample| sample.is_finite()));
    a.iter().zip(b).fold(0.0, |largest, (a, b)| largest.max((a - b).abs()))
}

/// A steady rumble and hiss. The voices are at −26 dB.
pub fn noise(length: usize, decibels: f32) -> Vec<f32> {
    let (mut random, mut low) = (rand_pcg::Pcg64Mcg::seed_from_u64(length as u64), 0.0);
    let mut next = |_| {
        low = 0.7 * low + random.random_range(-1.0..1.0);
        low
    };
    let samples: Vec<f32> = (0..length).map(&mut next).collect();
    scaled(&samples, 10.0_f32.powf((decibels - level_db(&samples)) / 20.0))
}

/// Band-limited interpolation of sound at [`RATE`].
pub fn resampled(samples: &[f32], rate: usize) -> Vec<f32> {
    let cutoff = (rate as f64 / RATE as f64).min(1.0);
    let sample = |index: usize| {
        let time = index as f64 * RATE as f64 / rate as f64;
        let term = |at: usize| {
            let x = (time - at as f64 + 1e-9) * std::f64::consts::PI;
            f64::from(samples[at]) * (cutoff * x).sin() / x * (x / 34.0).cos().powi(2)
        };
        ((time as usize).saturating_sub(15)..samples.len().min(time as usize + 17)).map(term).sum::<f64>() as f32
    };
    (0..samples.len() * rate / RATE).map(sample).collect()
}

pub struct Studio(tempfile::TempDir);

impl Studio {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the models `woman` and `man`, and `mix.wav`.
    pub fn new() -> Self {
        let studio = Self::empty();
        MODELS.iter().for_each(|model| drop(studio.store().save(model, Existing::Keep).unwrap()));
        studio.save("mix.wav", &MIX);
        studio
    }

    pub fn store(&self) -> Store {
        Store::at(self.path("store"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, samples: &[f32]) {
        self.save_as(name, samples, mono().encoded(Encoding::Float));
    }

    pub fn save_as(&self, name: &str, samples: &[f32], format: Format) {
        let mut writer =
            Writer::new(&[Some(self.path(name))], Container::Wav, format, Metadata::default(), Existing::Replace)
                .unwrap();
        writer.write(&[samples.to_vec()], samples).unwrap();
        writer.finish().unwrap();
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> Vec<f32> {
        read(self.path(name))
    }

    /// Every file under a folder, hidden ones too.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        let name =
            |entry: walkdir::DirEntry| entry.path().strip_prefix(self.path(folder)).unwrap().display().to_string();
        entries.filter(|entry| entry.file_type().is_file()).map(name).collect()
    }

    /// The binary, with arguments that are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_separate"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).env("SEPARATE_MODELS", self.path("store"));
        command
    }

    /// Runs to success, and returns stdout followed by stderr.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", text(&output));
        text(&output)
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(self.run(arguments).lines().next().unwrap()).unwrap()
    }

    /// Runs `live` on a pipe to success, and returns the sound and the notices.
    #[track_caller]
    pub fn pipe(&self, flags: &str, samples: &[f32]) -> (Vec<f32>, String) {
        self.write("input.raw", bytemuck::cast_slice(samples));
        let input = std::fs::File::open(self.path("input.raw")).unwrap();
        let output = self.command(&format!("live {flags}")).stdin(input).output().unwrap();
        let notices = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{flags}: {notices}");
        (bytemuck::pod_collect_to_vec(&output.stdout), notices)
    }

    /// Checks the exit status, and that the message holds each of `mentions`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, status: i32, mentions: &[&str]) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        assert!(mentions.iter().all(|part| message.contains(part)), "{arguments}: {message}");
    }

    /// Separates a file into the woman's stem and the man's, and checks that they are faithful to it.
    #[track_caller]
    pub fn split(&self, file: &str, flags: &str) -> [Vec<f32>; 2] {
        let result = self.json(format!("{file} --models woman,man --force --json {flags}").trim());
        let files = ["woman", "man"].map(|name| self.path(result["stems"][name].as_str().unwrap()));
        let format = Reader::open(self.path(file)).unwrap().format();
        assert!(files.iter().all(|stem| Reader::open(stem).unwrap().format() == format), "{file}");
        let stems = files.map(read);
        let tolerance = if format.encoding() == Encoding::Int16 { 1.0 / 65_536.0 } else { 1e-6 };
        assert!(largest_difference(&add(&stems[0], &stems[1]), &self.read(file)) <= tolerance, "{file}");
        stems
    }
}

pub fn text(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}

#[cfg(unix)]
pub fn signal(process: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}
