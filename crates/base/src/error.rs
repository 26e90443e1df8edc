//! The library's one error type, and the kinds that a front end can act on.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this library that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job could not be done. It displays as a sentence that names the file or setting, and the cause.
///
/// That sentence never names a flag or a button. A front end adds its own advice, by [`Error::kind`].
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
    cause: String,
    system: Option<io::Error>,
}

/// What sort of thing went wrong. A later release may give an error a more exact kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not read or write a file.
    Io,
    /// A file is damaged, or is not what it should be.
    Malformed,
    /// A file is in a format that this library does not handle.
    Unsupported,
    /// Going on would overwrite a file.
    Exists,
    /// Going on would overwrite a file that the user has changed, or that this kind of job did not write.
    /// [`Existing::Replace`](crate::Existing::Replace) does not allow that.
    Protected,
    /// The progress callback asked to stop.
    Cancelled,
    /// A setting or some data is wrong, in a way that has no kind of its own.
    Invalid,
    /// A fault in this library, and not in what it was given.
    Internal,

    /// A size or a setting is past a stated limit.
    OverLimit,
    /// The job needs more memory than this process may have.
    OutOfMemory,
    /// A recording is longer than the job can take at once.
    TooLong,
    /// A time or a range lies outside the recording.
    OutsideRecording,
    /// A file has no audio track, or none of that number.
    NoSuchTrack,
    /// Labels are in timecode, and its frame rate is not known.
    NoFrameRate,
    /// A FLAC file cannot hold this sound, and a WAV file can.
    NeedsWav,

    /// The store has no model of that name.
    NoSuchModel,
    /// A name is not that of any stem.
    NoSuchStem,
    /// There is too little sound to learn from, or it is silent.
    TooFewExamples,
    /// The job needs more sources than it was given.
    TooFewSources,
    /// People were to be found in a recording that holds no speech.
    NoSpeech,
    /// A transcript that was given as labels does not say who speaks.
    NoSpeakers,
    /// The request asks both to find the speakers and to take them from labels.
    SpeakersAndSources,
    /// Times were given, and more than one recording that they could be about.
    SeveralRecordings,
    /// Two recordings would be written to one folder.
    SharedOutput,
    /// A model keeps no copy of its examples, and a refiner needs them.
    ExamplesNotKept,
    /// Models differ in window or divergence, and cannot be used together.
    IncompatibleModels,
    /// Training gave numbers that are not finite. Another seed may not.
    Diverged,

    /// A table's commas could mark decimals or thousands.
    AmbiguousDecimals,
    /// A table's first line is not all numbers, and does not look like a header.
    PossibleHeader,
    /// The loss does not take data or weights of this sign.
    WrongSign,
    /// These data or settings allow no pruning of components.
    CannotPrune,

    /// A sound card cannot be opened, or has failed.
    SoundDevice,
    /// A change was made to a project in the editor that someone else has changed since.
    Outdated,
}

impl Error {
    /// An error that is about no file.
    pub fn new(kind: ErrorKind, cause: impl Display) -> Self {
        Self { kind, path: None, cause: cause.to_string(), system: None }
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that it is about, if any.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Says which file it is about, unless it has its place already.
    #[must_use]
    pub fn in_file(self, path: &Path) -> Self {
        if self.has_place() { self } else { Self { path: Some(path.to_owned()), ..self } }
    }

    /// Whether it names a file, or is an interruption and so needs none.
    fn has_place(&self) -> bool {
        self.path.is_some() || self.kind == ErrorKind::Cancelled
    }

    /// Says where it arose, unless it has its place already.
    #[doc(hidden)]
    pub fn context(self, place: impl Display) -> Self {
        if self.has_place() { self } else { Self { cause: format!("{place}: {}", self.cause), ..self } }
    }

    /// Adds a clause to the cause.
    #[doc(hidden)]
    pub fn and(self, more: impl Display) -> Self {
        Self { cause: format!("{}; {more}", self.cause), ..self }
    }

    /// For `map_err`: attaches the file's name to an I/O error.
    #[doc(hidden)]
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |system| {
            let error = Self::new(ErrorKind::Io, &system).in_file(path);
            Self { system: Some(system), ..error }
        }
    }

    #[doc(hidden)]
    pub fn invalid(cause: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    #[doc(hidden)]
    pub fn malformed(path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Malformed, cause).in_file(path)
    }

    #[doc(hidden)]
    pub fn unsupported(path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, cause).in_file(path)
    }

    #[doc(hidden)]
    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "interrupted")
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.iter().try_for_each(|path| write!(out, "{}: ", path.display()))?;
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {
    /// The [`io::Error`], if the operating system gave one.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.system.as_ref()?)
    }
}

/// Returns an error with the formatted message unless the condition holds. Its kind is `Invalid`, or the one that comes
/// before the message: `ensure!(atoms <= 4096, OverLimit => "{atoms} atoms is over 4096")`.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident => $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)));
        }
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::ensure!($condition, Invalid => $($message)+);
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_and_a_file_keep_the_kind_and_the_first_file_stays() {
        let error = Error::new(ErrorKind::OverLimit, "too big").context("line 3").in_file("a.txt".as_ref());
        let error = error.context("ignored").in_file("b.txt".as_ref());
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::OverLimit, "a.txt: line 3: too big".into()));
        assert_eq!(Error::cancelled().context("line 3").in_file("a.txt".as_ref()).to_string(), "interrupted");
    }
}
