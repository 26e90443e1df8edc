//! A LADSPA plug-in that keeps one source and turns down the others. `docs/plugin.md` is its manual.
//!
//! The separation is [`separate::live::Filter`]. This crate only puts it behind the C interface.

#[doc(hidden)]
#[allow(unsafe_code, reason = "the C interface")]
pub mod ffi;
mod instance;
