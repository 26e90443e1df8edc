//! Separating one recording by ear: a result is heard, corrected and learned from, until it is worth exporting.
//!
//! | File | Holds |
//! |---|---|
//! | `project`, `stretches` | All that the user and the searches have decided, which is what is saved and undone |
//! | `edit` | The changes that take no time |
//! | `learning`, `voices` | The changes that have to learn something |
//! | `learned`, `heirs` | How a project takes those in |
//! | `mix`, `deliver` | The sound of a project: any few seconds of it, or all of it in files |
//! | `folder`, `file`, `workspace`, `fingerprint` | Where a project is kept, and which recording it belongs to |
//! | `session`, `task` | One open recording: its history, and what runs in the background |
//! | `peaks`, `command` | The outline of the waveform, and the command that does the same |

mod command;
mod deliver;
mod edit;
mod file;
mod fingerprint;
mod folder;
mod heirs;
mod learned;
mod learning;
mod mix;
mod peaks;
mod project;
mod session;
mod stretches;
mod task;
mod voices;
mod workspace;

pub use deliver::Delivery;
pub use edit::Edit;
pub use peaks::PEAKS_PER_SECOND;
pub use session::{Session, Snapshot};
pub use task::{Kind, Outcome, Task};
pub use workspace::{Located, Recent, Workspace};
