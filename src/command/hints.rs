//! What to do about each kind of error, in the words of the command line.

use crate::{Error, ErrorKind};

/// The error's message, and a hint if it is one of the library's and there is something to try.
pub fn with_hint(error: &(dyn std::error::Error + 'static)) -> String {
    match error.downcast_ref::<Error>().and_then(|error| hint(error.kind())) {
        Some(hint) => format!("{error}; {hint}"),
        None => error.to_string(),
    }
}

/// Whether the error means that the command line itself is wrong.
pub fn is_usage(error: &(dyn std::error::Error + 'static)) -> bool {
    let kind = error.downcast_ref::<Error>().map(Error::kind);
    matches!(kind, Some(ErrorKind::SpeakersAndSources | ErrorKind::SeveralRecordings))
}

fn hint(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::Exists => "pass --force to replace what is there",
        ErrorKind::Protected => "--force does not replace that, so move or delete it, or choose another folder",
        ErrorKind::TooLong => "choose a part with --start and --duration",
        ErrorKind::NoFrameRate => "give it with --fps, such as --fps 25",
        ErrorKind::NeedsWav => "use --format wav",

        ErrorKind::NoSuchModel => "`separate models` lists them all, and `separate train NAME AUDIO` makes one",
        ErrorKind::TooFewSources => "add another source, or --rest",
        ErrorKind::NoSpeech => "to split other sounds, name them with --source or --models",
        ErrorKind::NoSpeakers => "to put the names on it, give it to --transcript instead",
        ErrorKind::SpeakersAndSources => "leave out --speakers and --names, or --labels",
        ErrorKind::SeveralRecordings => "use --save, then --models for the others",
        ErrorKind::SharedOutput => "give each its own -o",
        ErrorKind::ExamplesNotKept => {
            "supply them with `separate train NAME AUDIO --force`, or import a file that was exported with --with-audio"
        }
        ErrorKind::IncompatibleModels => "train them with the same --window and --divergence",
        ErrorKind::Diverged => "try another --seed",

        ErrorKind::AmbiguousDecimals => "pass --decimal comma or --decimal point",
        ErrorKind::PossibleHeader => "pass --header yes if this line names the columns, and --header no if it is data",
        ErrorKind::WrongSign => "--loss squares takes any",
        ErrorKind::CannotPrune => "use --rank auto",

        ErrorKind::SoundDevice => {
            "`separate devices` lists the devices; `separate MIX --models NAMES` writes the stems to files and needs none"
        }
        _ => return None,
    })
}
