//! The sound that a source is learned from.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use separate_audio::labels::{Labels, SHORTEST_SPAN};
use separate_audio::{Format, Mixdown, Reader};
use separate_base::{Clock, Error, ErrorKind, Progress, Result, Span, ensure, name_key};

use super::Recording;
use super::reservoir::Reservoir;

const CLIP_SECONDS: usize = 5;
/// How far a range may pass the end, since players round the length that they show.
const GRACE_SECONDS: f64 = 0.5;

/// Files, stretches of files and samples in which one source is heard alone.
#[derive(Default)]
pub struct Examples {
    items: Vec<Item>,
    files: HashSet<PathBuf>,
    /// The item that is kept out of training. Without one, a random part of long examples is.
    kept_out: Option<usize>,
    /// What reading each file found, by its place in `items`.
    notices: Mutex<BTreeMap<usize, Vec<separate_audio::Notice>>>,
}

enum Item {
    File(PathBuf),
    Spans(Box<Mutex<Reader>>, Vec<Span>, Strictness),
    Samples(Vec<f32>, Format),
}

/// Whether a silent stretch is a mistake, as it is in a range that someone typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    Typed,
    Labelled,
}

impl Examples {
    /// No examples yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or every audio file in a folder. A file that is added twice counts once.
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<&mut Self> {
        for file in separate_audio::find(path.as_ref())? {
            if self.files.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                self.items.push(Item::File(file));
            }
        }
        Ok(self)
    }

    /// Adds the whole of a recording that is open, such as a chosen track of a video.
    pub fn add_recording(&mut self, recording: &Reader) -> Result<&mut Self> {
        let end = recording.seconds();
        self.add_stretches(recording, &[Span { start: 0.0, end }], Strictness::Labelled)
    }

    /// Adds stretches of a recording. One that is too short, silent or past the end is an error that names it.
    pub fn add_spans(&mut self, recording: &Reader, spans: &[Span]) -> Result<&mut Self> {
        for span in spans {
            ensure!(span.end - span.start >= SHORTEST_SPAN, TooFewExamples => "the range {span} is too short: under {SHORTEST_SPAN} s");
        }
        self.add_stretches(recording, spans, Strictness::Typed)
    }

    #[doc(hidden)]
    pub fn add_stretches(&mut self, recording: &Reader, spans: &[Span], how: Strictness) -> Result<&mut Self> {
        let reader = Mutex::new(recording.reopen());
        self.items.push(Item::Spans(Box::new(reader), Span::merge(spans.to_vec()), how));
        Ok(self)
    }

    /// Adds stretches that are only for trying a refiner on, in place of a random part of the examples.
    #[doc(hidden)]
    pub fn keep_out(&mut self, recording: &Reader, spans: &[Span]) -> Result<&mut Self> {
        if spans.is_empty() {
            return Ok(self);
        }
        self.kept_out = Some(self.items.len());
        self.add_stretches(recording, spans, Strictness::Labelled)
    }

    /// Adds the stretches of a recording in which the labels have `name` alone.
    pub fn add_labelled(&mut self, recording: &Reader, labels: &Labels, name: &str) -> Result<&mut Self> {
        let names = labels.names();
        let known = names.iter().any(|known| name_key(known) == name_key(name));
        ensure!(known, "no label is named {name:?}; the names are {}", names.join(", "));
        let spans = labels.usable(name);
        ensure!(!spans.is_empty(), "the labels never have {name} alone for {SHORTEST_SPAN} s");
        self.add_stretches(recording, &spans, Strictness::Labelled)
    }

    /// Adds interleaved samples.
    pub fn add_samples(&mut self, samples: Vec<f32>, format: Format) -> Result<&mut Self> {
        ensure!(
            samples.iter().all(|sample| sample.abs() <= separate_audio::LOUDEST),
            "the examples hold NaN or infinity"
        );
        self.items.push(Item::Samples(samples, format));
        Ok(self)
    }

    /// The files that were added.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter()
    }

    /// What reading the files found, with the file of each.
    #[doc(hidden)]
    pub fn notices(&self) -> Vec<(PathBuf, separate_audio::Notice)> {
        let mut all = Vec::new();
        for (index, notices) in self.notices.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            if let Item::File(path) = &self.items[*index] {
                all.extend(notices.iter().map(|notice| (path.clone(), notice.clone())));
            }
        }
        all
    }

    /// Reads everything, and keeps a sample of it that fits in bounded memory.
    pub(super) fn gather(&self, seed: u64, progress: Progress<'_>) -> Result<Recording> {
        let (reservoir, done) = (Reservoir::new(seed), AtomicU64::new(0));
        let total = if self.items.len() > 1 { self.items.len() as u64 } else { 0 };
        let failure = self.items.par_iter().enumerate().find_map_first(|(index, item)| {
            let mut clips = 0..;
            let outcome = item.read(&mut |clip, rate| {
                progress.report("reading", done.load(Ordering::Relaxed), total)?;
                reservoir.offer((index, clips.next().unwrap_or(0)), clip, rate)
            });
            done.fetch_add(1, Ordering::Relaxed);
            let keep =
                |notices| drop(self.notices.lock().unwrap_or_else(PoisonError::into_inner).insert(index, notices));
            outcome.map(keep).err()
        });
        failure.map_or_else(|| reservoir.into_recording(self.kept_out), Err)
    }
}

/// Takes a mono clip and its sample rate.
type Take<'a> = dyn FnMut(Vec<f32>, u32) -> Result<()> + 'a;

impl Item {
    /// Returns what there is to know of a file. Whoever gave a recording's stretches can ask its reader.
    fn read(&self, take: &mut Take<'_>) -> Result<Vec<separate_audio::Notice>> {
        match self {
            Self::File(path) => {
                let mut reader = Reader::open(path)?;
                read_until(&mut reader, u64::MAX, take)?;
                return Ok(reader.notices());
            }
            Self::Samples(samples, format) => {
                let clip = CLIP_SECONDS * format.rate as usize * format.channels;
                let mixdown = Mixdown::new(samples, format.channels);
                samples.chunks(clip).try_for_each(|clip| take(mixdown.mono(clip), format.rate))?;
            }
            Self::Spans(reader, spans, strictness) => {
                let mut reader = reader.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
                spans.iter().try_for_each(|span| read_span(&mut reader, *span, *strictness, take))?;
            }
        }
        Ok(Vec::new())
    }
}

fn read_span(reader: &mut Reader, span: Span, strictness: Strictness, take: &mut Take<'_>) -> Result<()> {
    let format = reader.format();
    reader.seek(format.frame_at(span.start));
    let peak = read_until(reader, format.frame_at(span.end), take)?;
    let (end, file) = (format.seconds(reader.position()), reader.path().display());
    if span.end > end + GRACE_SECONDS || (span.start >= end && strictness == Strictness::Typed) {
        return Err(Error::new(
            ErrorKind::OutsideRecording,
            format!("{file}: the range {span} is past the end, at {}", Clock(end)),
        ));
    }
    // The dither on integer silence reaches one step.
    let step = if format.encoding == separate_audio::Encoding::Float {
        0.0
    } else {
        0.5_f32.powi(format.encoding.bits().into()) * 2.0
    };
    ensure!(peak > step || strictness == Strictness::Labelled, TooFewExamples => "{file}: the range {span} is silent");
    Ok(())
}

/// Hands over clips up to the frame `end`, and returns their peak.
fn read_until(reader: &mut Reader, end: u64, take: &mut Take<'_>) -> Result<f32> {
    let (format, mut clip, mut peak) = (reader.format(), Vec::new(), 0.0_f32);
    let (longest, mixdown) = (CLIP_SECONDS as u64 * u64::from(format.rate), reader.mixdown()?);
    while reader.read(end.saturating_sub(reader.position()).min(longest) as usize, &mut clip)? > 0 {
        peak = clip.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
        take(mixdown.mono(&clip), format.rate)?;
    }
    Ok(peak)
}
