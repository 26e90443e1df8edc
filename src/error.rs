//! The library's one error type, and the kinds that a front end can act on.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this library that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job could not be done. Each message names the file or setting, and the cause.
///
/// A message never names a flag or a button. A front end adds its own advice, by [`Error::kind`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system could not read or write a file.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file is damaged, or is not what it should be.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
        /// What [`Error::kind`] returns.
        kind: ErrorKind,
    },
    /// A file is sound, but in a format or of a size that this library does not handle.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What is not handled.
        cause: String,
        /// What [`Error::kind`] returns.
        kind: ErrorKind,
    },
    /// Going on would overwrite this file.
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    /// The settings or the data do not allow the job. [`Error::kind`] says more.
    #[error("{0}")]
    Invalid(String),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Cancelled,
}

/// Defines [`ErrorKind`] with a heading for each kind, so that none can lack one.
macro_rules! kinds {
    ($($(#[$doc:meta])+ $kind:ident = $heading:literal,)+) => {
        /// What sort of thing went wrong. A later release may give an error a more exact kind.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])+ $kind,)+
        }

        impl ErrorKind {
            const ALL: &[Self] = &[$(Self::$kind),+];

            /// The words that open the message of an [`Error::Invalid`] of this kind.
            ///
            /// Programs match on that variant's one field, so the kind has no other place to be kept.
            fn heading(self) -> &'static str {
                match self {
                    $(Self::$kind => concat!($heading, ": "),)+
                }
            }
        }
    };
}

kinds! {
    /// The operating system could not read or write a file.
    Io = "input or output failed",
    /// A file is damaged, or is not what it should be.
    Malformed = "malformed",
    /// A file is in a format that this library does not handle.
    Unsupported = "unsupported",
    /// Going on would overwrite a file.
    Exists = "already there",
    /// The progress callback asked to stop.
    Cancelled = "interrupted",
    /// A setting or some data is wrong, in a way that has no kind of its own.
    Invalid = "invalid",
    /// A fault in this library, and not in what it was given.
    Internal = "internal fault",

    /// A size or a setting is past a stated limit.
    OverLimit = "past a limit",
    /// The job needs more memory than this process may have.
    OutOfMemory = "not enough memory",
    /// A recording is longer than the job can take at once.
    TooLong = "too long",
    /// A time or a range lies outside the recording.
    OutsideRecording = "outside the recording",
    /// A file has no audio track, or none of that number.
    NoSuchTrack = "no such track",
    /// Labels are in timecode, and its frame rate is not known.
    NoFrameRate = "no frame rate",
    /// A FLAC file cannot hold this sound, and a WAV file can.
    NeedsWav = "not for FLAC",

    /// The store has no model of that name.
    NoSuchModel = "no such model",
    /// A name is not that of any stem.
    NoSuchStem = "no such stem",
    /// There is too little sound to learn from, or it is silent.
    TooFewExamples = "too few examples",
    /// The job needs more sources than it was given.
    TooFewSources = "too few sources",
    /// People were to be found in a recording that holds no speech.
    NoSpeech = "no speech",
    /// The request asks both to find the speakers and to take them from labels.
    SpeakersAndSources = "sources given twice",
    /// Times were given, and more than one recording that they could be about.
    SeveralRecordings = "several recordings",
    /// Two recordings would be written to one folder.
    SharedOutput = "one folder for two",
    /// A model keeps no copy of its examples, and a refiner needs them.
    ExamplesNotKept = "examples not kept",
    /// Models differ in window or divergence, and cannot be used together.
    IncompatibleModels = "incompatible models",
    /// Training gave numbers that are not finite. Another seed may not.
    Diverged = "training diverged",

    /// A table's commas could mark decimals or thousands.
    AmbiguousDecimals = "ambiguous decimals",
    /// A table's first line is not all numbers, and does not look like a header.
    PossibleHeader = "possible header",
    /// The loss does not take data or weights of this sign.
    WrongSign = "wrong sign",
    /// These data or settings allow no pruning of components.
    CannotPrune = "cannot prune",

    /// A sound card cannot be opened, or has failed.
    SoundDevice = "no sound",
    /// A change was made to a work in the editor that someone else has changed since.
    Outdated = "out of date",
}

impl Error {
    /// What sort of thing went wrong.
    ///
    /// ```
    /// let error = separate::Store::at("nowhere").load("anna").err().unwrap();
    /// assert_eq!(error.kind(), separate::ErrorKind::NoSuchModel);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Io { .. } => ErrorKind::Io,
            Self::Malformed { kind, .. } | Self::Unsupported { kind, .. } => *kind,
            Self::Exists(_) => ErrorKind::Exists,
            Self::Invalid(message) => split_heading(message).0,
            Self::Cancelled => ErrorKind::Cancelled,
        }
    }

    /// The message without the heading of its kind.
    #[cfg(feature = "editor")]
    pub(crate) fn cause(&self) -> String {
        if let Self::Invalid(message) = self { split_heading(message).1.to_owned() } else { self.to_string() }
    }

    /// An [`Error::Invalid`] of this kind.
    pub(crate) fn of(kind: ErrorKind, cause: impl Display) -> Self {
        match kind {
            ErrorKind::Invalid => Self::Invalid(cause.to_string()),
            _ => Self::Invalid(format!("{}{cause}", kind.heading())),
        }
    }

    /// Gives an error about a file a more exact kind.
    pub(crate) fn with_kind(mut self, exact: ErrorKind) -> Self {
        if let Self::Malformed { kind, .. } | Self::Unsupported { kind, .. } = &mut self {
            *kind = exact;
        }
        self
    }

    /// Says where an [`Error::Invalid`] arose, and keeps its kind. Other errors name their file already.
    pub(crate) fn context(self, place: impl Display) -> Self {
        let Self::Invalid(message) = &self else { return self };
        let (kind, cause) = split_heading(message);
        Self::of(kind, format_args!("{place}: {cause}"))
    }

    /// For `map_err`: attaches the file's name to an I/O error.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn malformed(path: &Path, cause: impl ToString) -> Self {
        Self::Malformed { path: path.to_owned(), cause: cause.to_string(), kind: ErrorKind::Malformed }
    }

    pub(crate) fn unsupported(path: &Path, cause: impl ToString) -> Self {
        Self::Unsupported { path: path.to_owned(), cause: cause.to_string(), kind: ErrorKind::Unsupported }
    }
}

/// The kind that a message opens with, and the rest of it.
fn split_heading(message: &str) -> (ErrorKind, &str) {
    for kind in ErrorKind::ALL {
        if let Some(cause) = message.strip_prefix(kind.heading()) {
            return (*kind, cause);
        }
    }
    (ErrorKind::Invalid, message)
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds. A kind may come before it:
/// `ensure!(atoms <= 4096, OverLimit => "{atoms} atoms is over 4096")`.
macro_rules! ensure {
    ($condition:expr, $kind:ident => $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::of($crate::ErrorKind::$kind, format_args!($($message)+)));
        }
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::error::ensure!($condition, Invalid => $($message)+);
    };
}
pub(crate) use ensure;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_survives_context_and_any_cause() {
        for kind in ErrorKind::ALL {
            let error = Error::of(*kind, "a name like \"no such model: x\"").context("line 3");
            assert_eq!(error.kind(), *kind);
            assert!(matches!(&error, Error::Invalid(message) if message.contains("line 3: a name like")));
        }
    }
}
