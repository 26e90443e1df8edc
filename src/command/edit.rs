//! `separate edit`

use std::ops::ControlFlow;
use std::path::PathBuf;

use super::sources::Segmenter;
use super::ui::{self, Outcome};
use crate::editor::{Editor, Options};
use crate::{Progress, Step};

#[derive(clap::Args)]
pub struct Arguments {
    /// The recording or video to open [default: choose one in the page]
    #[arg(value_name = "MIX")]
    mixture: Option<PathBuf>,
    /// The files of more microphones
    #[arg(value_name = "MORE", requires = "microphones")]
    more: Vec<PathBuf>,
    /// Each file, or each channel of one file, is one person's microphone
    #[arg(long, requires = "mixture")]
    microphones: bool,
    /// Use this audio track of a video, counting from 1 [default: the file's default track]
    #[arg(long, value_name = "N", requires = "mixture")]
    track: Option<usize>,
    /// Each recording's work and stems go in a folder of its name, inside this one
    #[arg(long, short, default_value = "separated", value_name = "DIR")]
    output: PathBuf,
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    segmenter: Segmenter,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut options = Options::default();
    (options.recording, options.track) = (arguments.mixture, arguments.track);
    if arguments.microphones {
        options.microphones = options.recording.take().into_iter().chain(arguments.more).collect();
    }
    (options.folder, options.port) = (arguments.output, arguments.port.unwrap_or(0));
    options.segmenter = arguments.segmenter.into();
    let editor = ui::with_progress(|progress| Editor::start(&options, progress))?;

    ui::say(editor.address());
    ui::notice("the editor is at that address, on this computer only; work is saved as you go, and Ctrl-C ends it");
    if !arguments.no_open && open::that_detached(editor.ticket()?).is_err() {
        ui::notice("no browser could be started, so paste the address into one");
    }
    let until_interrupted =
        |_: Step<'_>| if ui::interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    Ok(editor.serve(Progress::new(&until_interrupted))?)
}
