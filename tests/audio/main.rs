//! The audio side, driven through the real binary and the public library, on real speech.

#[cfg(all(target_os = "linux", feature = "live"))]
mod card;
mod channels;
mod conversation;
mod delay;
mod delivery;
#[cfg(all(unix, feature = "editor"))]
mod editor;
mod episodes;
mod eval;
mod formats;
mod kinds;
mod labels;
#[cfg(all(target_os = "linux", feature = "live"))]
mod live;
mod microphones;
mod models;
mod mutation;
mod one_recording;
mod outputs;
mod parsers;
mod plugin;
mod readme;
mod recorder;
mod recordings;
mod refiner;
mod segmenter;
mod stems;
mod stored;
mod stream;
mod studio;
mod transcripts;
