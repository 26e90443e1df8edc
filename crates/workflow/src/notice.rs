//! What a user should know, as values. A front end may word them itself, or show their plain wording.

use std::fmt;
use std::path::{Path, PathBuf};

use separate_audio::Reader;
use separate_base::Clock;
use separate_base::results::Earlier;
use separate_engine::{Examples, Forecast, Levelled, Model, RefinerInfo};
use separate_turns::{Doubt, MOST_SPEAKERS, Speaker, Turns};

/// With less than this, a source's examples hold the refiner back.
const AMPLE_SECONDS: f64 = 240.0;
/// A forecast under this means that the stems will hardly differ.
const USEFUL_DB: f32 = 4.0;

/// Hears each notice as it arises.
pub type Notify<'a> = &'a mut (dyn FnMut(Notice) + Send);

/// Something that a user should know, and that does not stop the job.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// Something about a file that was read, such as damage in it.
    Sound { path: PathBuf, notice: separate_audio::Notice },
    /// The last label ran past the end of the recording, and was cut by so many `seconds`.
    LabelsCut { labels: PathBuf, seconds: f64 },
    /// The cues at these `places` of a transcript were left out, since it is not clear whether they name someone.
    CuesUnclear { labels: PathBuf, places: Vec<String> },
    /// Timecode starts some whole hours after the recording's end, and was moved back by them.
    TimecodeMoved { labels: PathBuf, hours: u32 },
    /// A name in a label file is never alone for long enough to learn, and gets no stem.
    NeverAlone { labels: PathBuf, name: String },
    /// Whether labels are followed exactly, since they mark words that are thrown in. If not, they are evidence.
    LabelsTaken { labels: PathBuf, exact: bool },
    /// The pretrained network cannot be had, so turns are found without it.
    NoSegmenter { cause: String },
    /// A microphone's file has been lined up with the others. It starts so many seconds into the tracks, and its clock
    /// is faster than theirs by the share `drift`.
    LinedUp { file: PathBuf, start: f64, drift: f64 },
    /// A microphone shares no sound with the others, so it is left as it is. Channels count from 1.
    NoBleed { file: PathBuf, channel: Option<usize> },
    /// The turns of a recording have been found.
    Speakers { input: PathBuf, speakers: Vec<Speaker>, overlap_seconds: f64 },
    /// Something about those turns is unsure.
    Doubt { input: PathBuf, doubt: Doubt },
    /// Turns were asked for, or labels given, but the sources take no turns. Masks are used throughout.
    /// The cause is the `noise` that leaves fewer than two voices, or else the number of sources.
    TurnsNotFollowed { input: PathBuf, labels: Option<PathBuf>, noise: Option<String> },
    /// A source has been learned from so many `seconds` of examples.
    Learned { name: String, seconds: f64 },
    /// A refiner is about to be trained, which can take minutes. It is `kept` if it will be stored.
    TrainingRefiner { kept: bool },
    /// What to expect of the refiner that has just been trained. It is `optimistic` if no examples were kept out.
    Forecast { sources: Vec<Forecast>, optimistic: bool },
    /// What that forecast means.
    Advice(Advice),
    /// A refiner is used. A `causal` one needs no look-ahead.
    UsingRefiner { causal: bool },
    /// The dictionaries are used alone.
    UsingDictionaries(WhyFast),
    /// A stem would have clipped, so its excess went to the others.
    Clipped { input: PathBuf, samples: u64 },
    /// The sound is too far above full scale for the files that were written, and some of it was lost.
    Lost { input: PathBuf, samples: u64 },
    /// A levelled mix has been made. Its `loudness` and each voice's in the recording are in LUFS.
    Levelled { input: PathBuf, loudness: Option<f64>, voices: Vec<(String, f64)> },
    /// An earlier run has finished this recording, so it is left alone.
    Finished(PathBuf),
    /// A file of an earlier run, which would have passed for one of this run, has been deleted.
    Deleted(PathBuf),
    /// These files of an earlier run lie beside those of this one.
    Left(Vec<PathBuf>),
    /// The models fit this recording much worse than they fit their examples.
    UnlikeExamples(PathBuf),
}

/// Why no refiner is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhyFast {
    /// None was wanted, or there is only one model.
    Asked,
    /// None is stored for these models.
    NoRefiner,
    /// None that needs no look-ahead is stored for these models.
    NoCausalRefiner,
    /// The speakers hardly overlap, so it would have nothing to do.
    NoOverlap,
    /// It did worse than the dictionaries on the examples.
    RefinerWorse,
    /// None is stored for these models at the delay that was asked for.
    NoRefinerForDelay,
    /// Every channel holds only one speaker, so it would have nothing to do.
    Apart,
    /// People take turns beside a noise, where one is not worth training.
    Noise,
}

/// What a refiner's forecast means for the user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Advice {
    /// The refiner does worse than the dictionaries, and is used only when asked for.
    RefinerWorse,
    /// The sources are too alike to be separated well.
    TooAlike,
    /// More examples of these sources would help.
    MoreExamples(Vec<String>),
}

impl Advice {
    /// The advice on a refiner for `models`.
    pub fn on(info: &RefinerInfo, models: &[Model]) -> Vec<Self> {
        let mut advice = Vec::new();
        if !info.helps() {
            advice.push(Self::RefinerWorse);
        }
        let total: f32 = info.sources.iter().map(|source| source.best_db.max(source.fast_db)).sum();
        if total < USEFUL_DB * info.sources.len() as f32 {
            advice.push(Self::TooAlike);
        }
        let short = models.iter().filter(|model| model.seconds() < AMPLE_SECONDS);
        let short: Vec<String> = short.map(|model| model.name().to_owned()).collect();
        if !short.is_empty() {
            advice.push(Self::MoreExamples(short));
        }
        advice
    }
}

impl Notice {
    /// Whether it gives reason to doubt the input or the result. The others only tell how the work is going.
    pub fn is_warning(&self) -> bool {
        !matches!(
            self,
            Self::Speakers { .. }
                | Self::LinedUp { .. }
                | Self::NoBleed { channel: Some(_), .. }
                | Self::LabelsTaken { .. }
                | Self::Learned { .. }
                | Self::Levelled { .. }
                | Self::Finished(_)
                | Self::TrainingRefiner { .. }
                | Self::Forecast { .. }
                | Self::Advice(Advice::MoreExamples(_))
                | Self::UsingRefiner { .. }
                | Self::UsingDictionaries(_)
        )
    }

    /// The notice that `model` has been learned.
    pub fn learned(model: &Model) -> Self {
        Self::Learned { name: model.name().to_owned(), seconds: model.seconds() }
    }

    /// The notice that a mix of `input` has been `levelled`.
    pub fn levelled(input: &Path, levelled: &Levelled) -> Self {
        Self::Levelled { input: input.to_owned(), loudness: levelled.loudness, voices: levelled.voices.clone() }
    }

    /// What there is to know of a recording. Ask after reading it, since some damage shows only then.
    pub fn about(recording: &Reader) -> Vec<Self> {
        let path = recording.path();
        recording.notices().into_iter().map(|notice| Self::Sound { path: path.to_owned(), notice }).collect()
    }

    pub(super) fn speakers(input: &Path, turns: &Turns) -> Self {
        Self::Speakers {
            input: input.to_owned(),
            speakers: turns.speakers.clone(),
            overlap_seconds: turns.overlap_seconds(),
        }
    }

    /// What the readers found of the files among `examples`, once a model has been trained on them.
    pub fn about_examples(examples: &Examples) -> Vec<Self> {
        examples.notices().into_iter().map(|(path, notice)| Self::Sound { path, notice }).collect()
    }

    /// What there is to know if tracks of `input` would have `clipped` at some samples, and `lost` sound at some.
    pub fn about_clipping(input: &Path, clipped: u64, lost: u64) -> Option<Self> {
        match (clipped, lost) {
            (0, _) => None,
            (samples, 0) => Some(Self::Clipped { input: input.to_owned(), samples }),
            (_, samples) => Some(Self::Lost { input: input.to_owned(), samples }),
        }
    }

    /// What there is to know of the files of earlier runs.
    pub fn about_earlier(Earlier { deleted, left }: &Earlier) -> Vec<Self> {
        let left = (!left.is_empty()).then(|| Self::Left(left.clone()));
        deleted.iter().cloned().map(Self::Deleted).chain(left).collect()
    }

    /// Adds the doubt to `doubts` if it is one, and passes the notice on.
    #[doc(hidden)]
    pub fn keep_doubt(self, doubts: &mut Vec<Doubt>) -> Self {
        if let Self::Doubt { doubt, .. } = &self {
            doubts.push(doubt.clone());
        }
        self
    }

    /// The forecast of a refiner, for `models` or, if none is given, under the names that it was trained with.
    pub fn forecast(info: &RefinerInfo, models: &[Model]) -> Self {
        let renamed = |model: &Model| Some(Forecast { name: model.name().to_owned(), ..info.forecast(model)?.clone() });
        let sources =
            if models.is_empty() { info.sources.clone() } else { models.iter().filter_map(renamed).collect() };
        Self::Forecast { sources, optimistic: info.optimistic }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sound { path, notice } => write!(out, "{}: {notice}", path.display()),
            Self::CuesUnclear { labels, places } => {
                let listed = places[..places.len().min(5)].join(", ");
                let more = if places.len() > 5 { format!(" and {} more", places.len() - 5) } else { String::new() };
                let cause = "it is not clear whether someone new speaks there, so that is left unlabelled";
                write!(out, "{}: {listed}{more}: {cause}", labels.display())
            }
            Self::LabelsCut { labels, seconds } => {
                write!(
                    out,
                    "{}: it runs {seconds:.1} s past the end of the recording, and is cut there",
                    labels.display()
                )
            }
            Self::TimecodeMoved { labels, hours } => {
                write!(out, "{}: timecode {hours:02}:00:00:00 is taken as the start of the recording", labels.display())
            }
            Self::Lost { input, samples } => {
                write!(out, "{}: it is above full scale, and sound was lost at {samples} samples", input.display())
            }
            Self::NeverAlone { labels, name } => {
                write!(out, "{}: {name} is never alone for long enough to learn, and gets no stem", labels.display())
            }
            Self::LabelsTaken { labels, exact: true } => {
                write!(out, "{}: it marks words that are thrown in, so it is followed exactly", labels.display())
            }
            Self::LabelsTaken { labels, exact: false } => {
                write!(out, "{}: it marks few words that are thrown in, so the sound has a say too", labels.display())
            }
            Self::NoSegmenter { cause } => {
                write!(out, "going on without the pretrained segmenter, so expect more mistakes: {cause}")
            }
            Self::LinedUp { file, start, drift } => {
                write!(out, "{}: lined up by its sound, {start:.3} s into the tracks", file.display())?;
                let (parts, way) = (drift.abs() * 1e6, if *drift > 0.0 { "fast" } else { "slow" });
                if *drift == 0.0 { Ok(()) } else { write!(out, "; its clock runs {parts:.1} parts in a million {way}") }
            }
            Self::NoBleed { file, channel: Some(channel) } => {
                write!(
                    out,
                    "{}: channel {channel} shares no sound with another, so it is left as it is",
                    file.display()
                )
            }
            Self::NoBleed { file, channel: None } => {
                let file = file.display();
                write!(
                    out,
                    "{file}: it shares no sound with another microphone, so it is left as it is, and not lined up"
                )
            }
            Self::Speakers { input, speakers, overlap_seconds } => {
                let talks: Vec<String> = speakers
                    .iter()
                    .map(|one| format!("{} talks for {}", one.name, Clock(one.seconds.round())))
                    .collect();
                write!(out, "{}: {}; {overlap_seconds:.0} s is overlap", input.display(), talks.join(", "))
            }
            Self::Doubt { input, doubt } => write!(out, "{}: {doubt}", input.display()),
            Self::TurnsNotFollowed { input, labels, noise } => {
                write!(out, "{}: no turns are followed, since ", input.display())?;
                match noise {
                    Some(noise) => write!(out, "{noise} is a steady noise, and they need two voices")?,
                    None => write!(out, "they need from 2 to {MOST_SPEAKERS} sources")?,
                }
                labels.iter().try_for_each(|labels| write!(out, ", so {} only gives examples", labels.display()))
            }
            Self::Learned { name, seconds } => {
                write!(out, "learned {name} from {} of sound", Clock((seconds * 10.0).round() / 10.0))
            }
            Self::TrainingRefiner { .. } => write!(out, "training a refiner for these sources"),
            Self::Forecast { sources, optimistic } => {
                write!(
                    out,
                    "expected improvement where they overlap{}:",
                    if *optimistic { " (optimistic)" } else { "" }
                )?;
                for Forecast { name, fast_db, best_db, .. } in sources {
                    write!(out, " {name} {best_db:.1} dB ({fast_db:.1} without the refiner)")?;
                }
                Ok(())
            }
            Self::Advice(advice) => advice.fmt(out),
            Self::UsingRefiner { causal: true } => write!(out, "quality best: using the causal refiner"),
            Self::UsingRefiner { causal: false } => write!(out, "quality best: using the refiner"),
            Self::UsingDictionaries(WhyFast::RefinerWorse) => {
                write!(out, "quality fast: the refiner is not used, since it made the examples worse")
            }
            Self::UsingDictionaries(WhyFast::NoOverlap) => {
                write!(out, "quality fast: the speakers hardly overlap, so no refiner is needed")
            }
            Self::UsingDictionaries(WhyFast::Apart) => {
                write!(out, "quality fast: each channel holds one speaker, so no refiner is needed")
            }
            Self::UsingDictionaries(WhyFast::Noise) => {
                write!(out, "quality fast: a refiner gains next to nothing on talk beside a noise, so none is trained")
            }
            Self::UsingDictionaries(_) => write!(out, "quality fast: no refiner is used, so overlaps are rougher"),
            Self::Clipped { input, samples } => {
                let input = input.display();
                write!(out, "{input}: a stem would have clipped at {samples} samples; its excess is in the others")
            }
            Self::Levelled { input, loudness: None, .. } => {
                write!(out, "{}: it is too quiet to level", input.display())
            }
            Self::Levelled { input, loudness: Some(loudness), voices } => {
                write!(out, "{}: levelled to {loudness:.1} LUFS", input.display())?;
                voices.iter().try_for_each(|(name, loudness)| write!(out, "; {name} was at {loudness:.1}"))
            }
            Self::Finished(input) => write!(out, "{}: finished already", input.display()),
            Self::Deleted(file) => write!(out, "deleted {}, which an earlier run wrote", file.display()),
            Self::Left(files) => {
                let names: Vec<_> = files.iter().filter_map(|file| Some(file.file_name()?.to_string_lossy())).collect();
                write!(out, "the folder also holds files of an earlier run: {}", names.join(", "))
            }
            Self::UnlikeExamples(input) => {
                let input = input.display();
                write!(
                    out,
                    "{input}: this is unlike the examples (another source, noise, room or line), so expect less"
                )
            }
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RefinerWorse => write!(out, "the refiner makes the stems worse"),
            Self::TooAlike => write!(out, "the sources are too alike to be separated well"),
            Self::MoreExamples(names) => {
                write!(out, "more examples of {} would help: five minutes each is ample", names.join(" and "))
            }
        }
    }
}
