//! What each container says about time and tracks that Symphonia does not pass on.

pub(super) mod matroska;
pub(super) mod mp4;
pub(super) mod mpeg;
pub(super) mod ogg;
pub(super) mod riff;
pub(super) mod tags;

/// An audio track of a file that can hold several.
#[derive(Clone)]
pub(super) struct AudioTrack {
    pub id: u32,
    /// Whether the file marks it as one to play.
    pub default: bool,
    /// The container's name for the codec.
    pub codec: String,
}
