//! A microphone for each person, each of which also hears the others.
//!
//! | Stage | In | Gives |
//! |---|---|---|
//! | 1 | `envelope`, `delays`, `align` | Where each file lies in the recording, and how fast its clock runs |
//! | 2 | `bleed` | Who is heard in whose microphone, and how loudly |
//! | 3 | `filter`, `unmix` | Each microphone less the others' voices, by linear filters |
//! | 4 | `mask` | The same without what the filters left |
//!
//! `clean` takes the sound through the last two. The result is one recording with a channel for each person.

mod align;
mod band;
mod bleed;
mod clean;
mod delays;
mod envelope;
mod filter;
mod mask;
mod microphone;
mod set;
mod unmix;

pub use microphone::Placement;
pub use set::{Cleaned, Microphones, Track};
