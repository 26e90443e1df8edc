//! Where the segmenter's file comes from: the user, the cache, or a download.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use separate_base::input::read_bytes;
use separate_base::{Error, ErrorKind, Existing, Progress, Result, ensure, output};

use super::download::download;
use super::network::Segmenter;
use super::weights::{FILE_BYTES, Weights};

const HUB: &str = "https://huggingface.co";
const ON_HUB: &str =
    "onnx-community/pyannote-segmentation-3.0/resolve/733a93b6473d019a773298e08cefa686894b1854/onnx/model.onnx";
const IN_CACHE: &str = "pyannote-segmentation-3.0.onnx";

/// Where to get the pretrained network that helps to find who speaks when.
///
/// By default it is downloaded from huggingface.co when it is first needed, and kept in the user's cache. No sound is
/// sent. If it cannot be had, turns are found without it, and a notice says so.
#[derive(Clone, Debug, Default)]
pub struct SegmenterSource {
    /// A copy of the file to use instead. `None` means the one that `SEPARATE_SEGMENTER` names, if any.
    pub file: Option<PathBuf>,
    /// Never uses the network, as with `HF_HUB_OFFLINE=1`. A copy in the cache is still used.
    pub offline: bool,
}

impl SegmenterSource {
    /// Fails if a file is named that is not the segmenter.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        self.named_file().map_or(Ok(()), |file| open(&file).map(drop))
    }

    pub(crate) fn load(&self, progress: Progress<'_>) -> Result<Segmenter> {
        if let Some(file) = self.named_file() {
            return open(&file);
        }
        let folder =
            variable("SEPARATE_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("separate")));
        let cached = folder.map(|folder| folder.join(IN_CACHE));
        // A copy that is damaged is fetched again.
        if let Some(Ok(segmenter)) = cached.as_deref().map(open) {
            return Ok(segmenter);
        }
        let is_set = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
        let offline = self.offline || variable("HF_HUB_OFFLINE").is_some_and(is_set);
        ensure!(!offline, "it has not been downloaded yet, and this run is offline");

        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.into());
        let url = format!("{}/{ON_HUB}", hub.trim_end_matches('/'));
        let failed = |error: Error| error.context("its download failed");
        let bytes = download(&url, FILE_BYTES, "downloading the segmenter (6 MB)", progress).map_err(failed)?;
        let weights = Weights::read(&bytes).ok_or_else(|| failed(Error::invalid("the checksum is wrong")))?;
        if let Some(cached) = cached {
            // A cache that cannot be written only means another download the next time.
            drop(output::write(&cached, &bytes, Existing::Replace));
        }
        Ok(Segmenter(weights))
    }

    fn named_file(&self) -> Option<PathBuf> {
        self.file.clone().or_else(|| variable("SEPARATE_SEGMENTER").map(PathBuf::from))
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn open(file: &Path) -> Result<Segmenter> {
    let weights = Weights::read(&read_bytes(file, 4 * FILE_BYTES)?);
    weights.map(Segmenter).ok_or_else(|| Error::malformed(file, format!("not the segmenter, which is {HUB}/{ON_HUB}")))
}

/// Gets the segmenter once for a whole batch, and only if it is needed.
pub struct Provider {
    source: SegmenterSource,
    loaded: OnceLock<Option<Segmenter>>,
}

impl Provider {
    pub fn new(source: &SegmenterSource) -> Self {
        Self { source: source.clone(), loaded: OnceLock::new() }
    }

    /// `None` if it cannot be had. The first time, `missing` is told why.
    pub fn get(&self, progress: Progress<'_>, missing: impl FnOnce(String)) -> Result<Option<&Segmenter>> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded.as_ref());
        }
        let loaded = match self.source.load(progress) {
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            outcome => outcome.map_err(|error| missing(error.to_string())).ok(),
        };
        Ok(self.loaded.get_or_init(|| loaded).as_ref())
    }
}
