//! The whole job, for every front end: request, plan, learn, separate.
//!
//! A [`Request`] says what is wanted. [`Request::plan`] checks all that can be known before any work, and gives a
//! [`Plan`]. [`Plan::learn`] learns the sources and gives a [`Batch`], which separates one recording after another.
//! [`Request::run`] does all three. What a user should know on the way arrives as a [`Notice`].

mod archive;
mod batch;
mod conversation;
mod inputs;
mod label_files;
mod learn;
pub mod live;
mod microphones;
mod notice;
mod plan;
mod plugin;
mod refining;
pub mod report;
mod request;
mod saving;
mod sources;

pub use batch::Batch;
pub use conversation::{Conversation, Wanted};
pub use inputs::folder_name;
pub use label_files::open_labels;
pub use microphones::clean_microphones;
pub use notice::{Advice, Notice, Notify, WhyFast};
pub use plan::Plan;
pub use plugin::PluginSetup;
pub use refining::RefinerChoice;
pub use request::{Learning, Loaded, Place, Quality, Request, Source, Speakers};
pub use saving::{in_the_way, save_models};
