//! Separating one recording by ear: a result is heard, corrected and learned from, until it is worth exporting.
//!
//! | File | Holds |
//! |---|---|
//! | `work`, `stretches` | All that the user and the passes have decided, which is what is saved and undone |
//! | `edit` | The changes that take no time |
//! | `pass`, `cast` | The changes that have to learn something, and how a work takes them in |
//! | `mix` | The sound of a work: any few seconds of it, or all of it in files |
//! | `folder`, `fingerprint` | Where a work is kept, and which recording it belongs to |
//! | `session`, `task` | One open recording: its history, and what runs in the background |
//! | `peaks`, `command` | The outline of the waveform, and the command that does the same |

mod cast;
mod command;
mod edit;
mod fingerprint;
mod folder;
mod mix;
mod pass;
mod peaks;
mod session;
mod stretches;
mod task;
mod work;

pub(crate) use edit::Edit;
pub(crate) use folder::{Located, Workspace};
pub(crate) use peaks::PEAKS_PER_SECOND;
pub(crate) use session::{Session, Snapshot};
pub(crate) use task::{Kind, Outcome, Task};
