//! `separate decompose`

use crate::ui::Outcome;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    Err("not built yet".into())
}
