//! What is unsure about the turns. A wrong answer given with confidence is the worst outcome.

use std::fmt;

use separate_base::{Clock, Span};

/// A reason not to trust the turns, or a part of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// A range that was marked or labelled as one person's sounds like another's. It was not learned from.
    /// `sounds_like` is `None` if it sounds like several people's.
    WrongMark { name: String, span: Span, sounds_like: Option<String> },
    /// Two speakers are hard to tell apart, and may be one person.
    Alike { names: [String; 2] },
    /// One speaker seems to be two people. The other is heard in the `spans`.
    TwoPeople { name: String, spans: Vec<Span> },
    /// There is a voice that is none of those that were named. It was not learned from.
    UnknownVoice { spans: Vec<Span> },
    /// A speaker that was named or counted is hardly heard alone.
    Unheard { name: String },
    /// Fewer people can be told apart than there were said to be. Only they get stems.
    Fewer { asked: usize, found: usize },
    /// A voice that is known from elsewhere is not heard in this recording.
    Absent { name: String },
    /// There is too little speech to tell voices apart reliably.
    LittleSpeech { seconds: f64 },
    /// The recording holds no speech, so its sounds were taken for voices.
    NotTalk,
    /// The sources mostly sound at once, or cannot be told apart in time, so masks were used throughout.
    NoTurns,
    /// Some stretches may have gone to the wrong person.
    Stretches { spans: Vec<Span> },
}

impl Doubt {
    /// As far as it bears on a `part` of the recording.
    #[doc(hidden)]
    pub fn within(mut self, part: Span) -> Option<Self> {
        let cut = |span: &Span| {
            Some(Span { start: span.start.max(part.start), end: span.end.min(part.end) })
                .filter(|cut| cut.start < cut.end)
        };
        match &mut self {
            Self::WrongMark { span, .. } => *span = cut(span)?,
            Self::TwoPeople { spans, .. } | Self::UnknownVoice { spans } | Self::Stretches { spans } => {
                *spans = Some(spans.iter().filter_map(cut).collect::<Vec<_>>()).filter(|spans| !spans.is_empty())?;
            }
            _ => {}
        }
        Some(self)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongMark { name, span, sounds_like } => {
                let like = sounds_like.as_deref().unwrap_or("more than one person");
                write!(out, "{span} is marked as {name}, but sounds like {like}; it is left out of the examples")
            }
            Self::Alike { names: [one, other] } => {
                write!(out, "{one} and {other} are hard to tell apart, and may be one person")
            }
            Self::TwoPeople { name, spans } => {
                write!(out, "{name} seems to be two people; the second is heard at {}", longest(spans))
            }
            Self::UnknownVoice { spans } => write!(out, "the voice at {} matches none of the sources", longest(spans)),
            Self::Unheard { name } => write!(out, "{name} is hardly heard alone"),
            Self::Fewer { asked, found } => write!(out, "only {found} of the {asked} people can be told apart"),
            Self::Absent { name } => write!(out, "nobody sounds like {name}"),
            Self::LittleSpeech { seconds } => {
                write!(out, "{seconds:.0} s of speech is too little to tell voices apart reliably")
            }
            Self::NotTalk => write!(out, "this does not sound like talk, so the speakers may mean nothing"),
            Self::NoTurns => write!(out, "no clear turns were found, so masks are used throughout"),
            Self::Stretches { spans } => {
                let (count, plural) = (spans.len(), if spans.len() == 1 { "" } else { "es" });
                write!(out, "{count} stretch{plural} may have gone to the wrong person: listen at {}", longest(spans))
            }
        }
    }
}

/// The longest few, in order of time, to the second.
fn longest(spans: &[Span]) -> String {
    const SHOWN: usize = 5;
    let mut shown = spans.to_vec();
    shown.sort_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start)));
    shown.truncate(SHOWN);
    shown.sort_by(|a, b| a.start.total_cmp(&b.start));
    let times: Vec<String> =
        shown.iter().map(|span| format!("{}-{}", Clock(span.start.floor()), Clock(span.end.ceil()))).collect();
    times.join(", ") + if spans.len() > SHOWN { " and elsewhere" } else { "" }
}
