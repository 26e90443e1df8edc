//! What a user should be told about a file that was read.

use std::fmt;

use separate_base::{Clock, Error, ErrorKind, Result, Span};

/// Stretches that the wording of a notice lists.
const LISTED: usize = 5;

/// Something about a recording that did not stop it from being read. `Display` words it, without the file's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The file has several audio tracks. The `chosen` one counts from 1.
    OtherTracks { chosen: usize, count: usize },
    /// The sound was decoded by ffmpeg.
    UsedFfmpeg { codec: String },
    /// ffmpeg met damage, and did not say at what time.
    FfmpegFoundDamage { message: String },
    /// These stretches are damaged, and are read as silence.
    Damaged(Vec<Span>),
    /// The file stores no sound for these stretches, and they are read as silence.
    Gaps(Vec<Span>),
    /// The sound starts so many `seconds` before the picture. If they are not `cut`, frame 0 is where the sound starts.
    SoundBeforePicture { seconds: f64, cut: bool },
    /// The header counts fewer seconds than the file holds. All of it is read.
    StaleHeader { declared: f64, found: f64 },
    /// The file ends before its header says that it should. Both lengths are in seconds.
    CutOff { declared: f64, found: f64 },
    /// Another file has been joined to the end of this one, and is not read.
    JoinedFile { bytes: u64 },
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::OtherTracks { chosen, count } => format!("it has {count} audio tracks, and track {chosen} is used"),
            Self::UsedFfmpeg { codec } => format!("its sound ({codec}) was decoded by ffmpeg"),
            Self::FfmpegFoundDamage { message } => format!("ffmpeg found damage in it ({message})"),
            Self::Damaged(spans) => format!("damaged at {}, which is read as silence", list(spans)),
            Self::Gaps(spans) => format!("its sound has a gap at {}, which is read as silence", list(spans)),
            Self::SoundBeforePicture { seconds, cut } => {
                let outcome = if *cut { "which are left out" } else { "so the stems start that much before it" };
                format!("it has {seconds:.2} s of sound before its picture, {outcome}")
            }
            Self::StaleHeader { declared, found } => {
                format!(
                    "its header counts only {}, but it holds {}, which is all read",
                    Clock(*declared),
                    Clock(*found)
                )
            }
            Self::CutOff { declared, found } => {
                format!("cut off or damaged: its header counts {}, but it ends at {}", Clock(*declared), Clock(*found))
            }
            Self::JoinedFile { bytes } => {
                format!("another file of {bytes} bytes is joined to its end, and is not read")
            }
        };
        formatter.write_str(&words)
    }
}

fn list(spans: &[Span]) -> String {
    let listed: Vec<String> = spans.iter().take(LISTED).map(Span::to_string).collect();
    match spans.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// Chooses among audio tracks, each of which is marked as a default or not. Returns an index.
pub(super) fn choose_track(
    path: &std::path::Path,
    defaults: &[bool],
    wanted: Option<usize>,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let count = defaults.len();
    if count == 0 {
        return Err(Error::new(ErrorKind::NoSuchTrack, "it has no audio track").in_file(path));
    }
    let index = match wanted {
        None => defaults.iter().position(|default| *default).unwrap_or(0),
        Some(number) if (1..=count).contains(&number) => number - 1,
        Some(number) => {
            let cause = format!("it has no audio track {number}; tracks count from 1, and it has {count}");
            return Err(Error::new(ErrorKind::NoSuchTrack, cause).in_file(path));
        }
    };
    if count > 1 && wanted.is_none() {
        notices.push(Notice::OtherTracks { chosen: index + 1, count });
    }
    Ok(index)
}
