//! The editor's server, through its routes. `tests/browser.py` drives its page.

mod client;
mod correcting;
mod guard;
mod keeping;
mod losing;
mod microphones;
