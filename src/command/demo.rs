//! `separate demo`

use std::path::{Path, PathBuf};

use separate_base::Draft;
use separate_base::results::{Inputs, Maker, Results};

use super::sources::Quality;
use super::ui::{self, Outcome};
use crate::audio::{Container, Format, Metadata, Reader, Writer};
use crate::workflow::{Notice, Request};
use crate::{Effort, Existing, Store};

const RATE: usize = 16_000;

/// `assets/README.md` credits the voices.
const NAMES: [&str; 2] = ["woman", "man"];
const SPEECH: [[&[u8]; 2]; 2] = [
    [include_bytes!("../../assets/woman-examples.flac"), include_bytes!("../../assets/woman-test.flac")],
    [include_bytes!("../../assets/man-examples.flac"), include_bytes!("../../assets/man-test.flac")],
];

/// The two take turns, the woman first. Each turn has about so many seconds, and then a pause, or an overlap if that
/// is negative.
const TURNS: [(f32, f32); 11] = [
    (7.0, 0.4),
    (5.0, 0.3),
    (6.0, -1.0),
    (5.5, 0.5),
    (8.0, 0.3),
    (3.0, -0.8),
    (7.0, -1.2),
    (6.0, 0.4),
    (6.0, 0.3),
    (4.0, -0.7),
    (6.0, 0.0),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The files go in the folder separate-demo inside this one, in place of those of an earlier run
    #[arg(long, short, default_value = "separated", value_name = "DIR")]
    output: PathBuf,
    /// best also trains a quick refiner
    #[arg(long, short, value_enum, default_value = "fast", ignore_case = true)]
    quality: Quality,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (folder, tracks) = (arguments.output.join("separate-demo"), conversation()?);
    let mixed: Vec<f32> = tracks[0].iter().zip(&tracks[1]).map(|(a, b)| a + b).collect();
    let mut drafts = draft(folder.join("mixture.wav"), mixed)?;
    for (name, track) in NAMES.iter().zip(tracks) {
        drafts.extend(draft(folder.join(format!("originals/{name}.wav")), track)?);
    }
    let mut originals = Results::new(&folder, Maker::Demo, Existing::Replace, Inputs::default()).commit(drafts)?;
    let mixture = originals.remove(0);
    ui::notice("made a conversation of two voices on one track; now finding them, with no examples");

    let mut request = Request::new([&mixture]);
    request.names = NAMES.map(String::from).into();
    request.quality = Some(arguments.quality.into());
    request.segmenter.offline = true;
    request.effort = Effort::Quick;
    request.store = Some(Store::at(&folder));
    request.folder_for_each = false;
    request.job.folder = folder;
    request.job.existing = Existing::Replace;
    request.job.for_report = true;
    // These two voices are easy enough without the segmenter, and the originals belong in the folder.
    let mut notify = |notice| {
        if !matches!(notice, Notice::NoSegmenter { .. } | Notice::Left(_)) {
            super::notices::tell_about(&request, &notice);
        }
    };
    for separated in ui::with_progress(|progress| request.run(progress, &mut notify))? {
        let stems: Vec<PathBuf> = separated.stems.into_iter().map(|stem| stem.1).collect();
        ui::say(super::eval::table(&stems, &super::eval::score(&originals, &stems, Some(&mixture))?));
        ui::say(format_args!("\nListen to the conversation:\n  {}\nthen to each voice on its own:", mixture.display()));
        stems.iter().for_each(|stem| ui::say(format_args!("  {}", stem.display())));
        separated.report.iter().for_each(|page| ui::say(format_args!("or open this page:\n  {}", page.display())));
    }
    if arguments.quality == Quality::Fast {
        ui::say("`separate demo --quality best` also trains a refiner, for the overlaps.");
    }
    Ok(())
}

/// Each voice's track.
fn conversation() -> Outcome<[Vec<f32>; 2]> {
    let mut unsaid = [decode(SPEECH[0])?, decode(SPEECH[1])?];
    let (mut tracks, mut now) = ([Vec::new(), Vec::new()], 0);
    for (turn, (seconds, gap)) in TURNS.into_iter().enumerate() {
        let (speech, track) = (&mut unsaid[turn % 2], &mut tracks[turn % 2]);
        let end = quiet_moment(speech, (seconds * RATE as f32) as usize);
        track.resize(now, 0.0);
        track.extend(speech.drain(..end));
        now = track.len().saturating_add_signed((gap * RATE as f32) as isize);
    }
    tracks.iter_mut().for_each(|track| track.resize(now, 0.0));
    Ok(tracks)
}

/// The quietest place within half a second of `near`, so that a turn does not end in mid-word.
fn quiet_moment(speech: &[f32], near: usize) -> usize {
    const WIDTH: usize = RATE / 20;
    let energy = |start: &usize| speech[*start..start + WIDTH].iter().map(|sample| sample * sample).sum::<f32>();
    let starts = (near - RATE / 2..(near + RATE / 2).min(speech.len() - WIDTH)).step_by(WIDTH / 4);
    starts.min_by(|a, b| energy(a).total_cmp(&energy(b))).map_or(speech.len(), |start| start + WIDTH / 2)
}

fn decode(files: [&[u8]; 2]) -> Outcome<Vec<f32>> {
    let (mut speech, mut samples) = (Vec::new(), Vec::new());
    for bytes in files {
        Reader::from_stream(Path::new("demo"), bytes)?.read(usize::MAX, &mut samples)?;
        speech.append(&mut samples);
    }
    Ok(speech)
}

fn draft(path: PathBuf, samples: Vec<f32>) -> Outcome<Vec<Draft>> {
    let format = Format::new(RATE as u32, 1)?;
    let mut writer = Writer::new(&[Some(path)], Container::Wav, format, Metadata::default(), Existing::Replace)?;
    writer.write(std::slice::from_ref(&samples), &samples)?;
    Ok(writer.into_drafts()?)
}
