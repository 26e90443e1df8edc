//! `separate MIX`, the main command.

use std::path::{Path, PathBuf};

use crate::workflow::{Request, Source, Speaker, Speakers};
use crate::{Clock, ErrorKind, Job, Separated, Transcript};
use serde_json::json;

use super::refine::Effort;
use super::sources::{Segmenter, Selection};
use super::train::Learning;
use super::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// Recordings or folders to separate, or - for standard input
    #[arg(required = true, value_name = "MIX")]
    mixtures: Vec<PathBuf>,
    /// Use this audio track of a video, counting from 1 [default: the file's default track]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
    /// Each file, or each channel of one file, is one person's microphone: take the others out of it
    #[arg(long, conflicts_with_all = ["speakers", "no_turns", "models", "rest", "guide", "source", "labels", "save"])]
    microphones: bool,
    /// Find this many people in all, or as many as there are [default: auto, if no source is named]
    #[arg(long, value_name = "N|auto")]
    speakers: Option<Speakers>,
    /// What to call those who are found, in order of first speech, or in the order of the microphones
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    names: Vec<String>,
    /// Give each solo turn whole to its speaker [default: when learning from the recording]
    #[arg(long, overrides_with = "no_turns")]
    turns: bool,
    /// Use masks throughout
    #[arg(long)]
    no_turns: bool,
    #[command(flatten)]
    segmenter: Segmenter,
    #[command(flatten)]
    selection: Selection,
    /// Where this label file names one source alone, give it the sound whole
    #[arg(long, value_name = "FILE")]
    guide: Option<PathBuf>,
    /// The same, from the detected activity
    #[arg(long, conflicts_with = "guide")]
    gate: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    enrolment: Enrolment,
    /// Train a refiner for this long. A conversation otherwise gets as long as its overlaps are worth
    #[arg(long, value_enum, ignore_case = true, help_heading = "Learning")]
    effort: Option<Effort>,
    #[command(flatten)]
    learning: Learning,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Learning")]
struct Enrolment {
    /// Learn a source from stretches of the mixture, as anna=0:05-0:50,3:10-3:40, or from a file or folder
    #[arg(long, short, value_name = "NAME=WHERE")]
    source: Vec<Source>,
    /// Learn each source from the stretches in which this label file or transcript has it alone
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The frame rate of timecode in --labels or --guide, such as 25 or 29.97
    #[arg(long, value_name = "RATE")]
    fps: Option<f64>,
    /// Keep what is learned, and the refiner, in the store
    #[arg(long)]
    save: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Output {
    /// Each recording's stems go in a folder of its name, inside this one
    #[arg(long, short, default_value = "separated", value_name = "DIR")]
    output: PathBuf,
    /// The kind of file
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: ui::Container,
    /// Write only these stems
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// Start at this time, in seconds, m:ss or h:mm:ss
    #[arg(long, value_name = "TIME")]
    start: Option<Clock>,
    /// Separate only this much
    #[arg(long, value_name = "TIME")]
    duration: Option<Clock>,
    /// Write who is active when, as Audacity labels, RTTM, CSV and a TextGrid
    #[arg(long)]
    activity: bool,
    /// Write those files, and no sound
    #[arg(long, conflicts_with_all = ["only", "level", "report"])]
    no_stems: bool,
    /// Also write a mix in which every voice is equally loud, at this loudness [default: -16]
    #[arg(long, value_name = "LUFS", allow_negative_numbers = true)]
    level: Option<Option<f64>>,
    /// Also write this SRT, WebVTT or Whisper JSON file with the speakers' names
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Write report.html, a page to look at the stems and listen to them
    #[arg(long)]
    report: bool,
    /// Replace the results of an earlier run, if you have not changed them
    #[arg(long)]
    force: bool,
    /// Leave finished recordings alone, and do the others
    #[arg(long)]
    resume: bool,
    /// Print a line of JSON for each recording
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let json = arguments.output.json;
    let request = arguments.into_request()?;
    let mut notify = |notice| super::notices::tell_about(&request, &notice);
    let plan = ui::with_progress(|progress| request.plan(progress, &mut notify))?;
    plan.refused().iter().for_each(|error| ui::error(error));

    let can_resume = plan.refused().iter().any(|error| error.kind() == ErrorKind::Exists);
    let advice = if can_resume { "; --resume leaves those that are finished alone" } else { "" };

    // One bad recording does not stop the others.
    let (mut failed, mut done) = (plan.refused().len(), 0);
    let mut batch = ui::with_progress(|progress| plan.learn(progress, &mut notify))?;
    loop {
        let recording = batch.next_recording().filter(|_| request.is_batch()).map(Path::to_owned);
        let mut notify = |notice| super::notices::tell_during(&request, recording.as_deref(), &notice);
        let Some(outcome) = ui::with_progress(|progress| batch.separate_next(progress, &mut notify)) else { break };
        match outcome {
            Ok(separated) => {
                if json {
                    ui::say(to_json(&separated))
                } else if !separated.resumed {
                    separated.files().iter().for_each(|file| ui::say(file.display()))
                }
                done += 1;
            }
            Err(error) if ui::interrupted() => return Err(error.into()),
            Err(error) => {
                ui::error(&error);
                failed += 1;
            }
        }
    }
    if let Some(table) = batch.finish()?.filter(|_| !json) {
        ui::say(table.display());
    }
    match (failed, done) {
        (0, _) => Ok(()),
        (1, 0) => Err(ui::Reported.into()),
        _ => Err(format!("{failed} of {} recordings failed{advice}", failed + done).into()),
    }
}

impl Arguments {
    fn into_request(self) -> Outcome<Request> {
        let mut request = Request::new(self.mixtures);
        request.track = self.track;
        request.microphones = self.microphones;
        request.frame_rate = self.enrolment.fps;
        request.speakers = self.speakers;
        request.names = self.names;
        request.turns = (self.turns || self.no_turns).then_some(self.turns);
        request.segmenter = self.segmenter.into();
        request.settings = self.selection.settings()?;
        request.quality =
            self.selection.quality.map(Into::into).or(self.effort.map(|_| crate::workflow::Quality::Best));
        request.models = self.selection.models;
        request.sources = self.enrolment.source;
        request.labels = self.enrolment.labels;
        request.save = self.enrolment.save;
        request.guide = self.guide;
        request.effort = self.effort.unwrap_or_default().into();
        request.learning = self.learning.settings()?;
        request.resume = self.output.resume;
        request.job = self.output.into_job()?;
        request.job.gate = self.gate;
        Ok(request)
    }
}

impl Output {
    fn into_job(self) -> Outcome<Job> {
        let mut job = Job::new(self.output);
        job.container = self.format.into();
        job.existing = ui::existing(self.force);
        job.only = self.only;
        job.start = self.start.map_or(0.0, |time| time.0);
        job.duration = self.duration.map(|time| time.0);
        job.activity = self.activity;
        job.for_report = self.report;
        job.no_stems = self.no_stems;
        job.level = self.level.map(|lufs| lufs.unwrap_or(Job::USUAL_LUFS));
        job.transcript = self.transcript.map(Transcript::open).transpose()?;
        Ok(job)
    }
}

fn to_json(separated: &Separated) -> serde_json::Value {
    let text = |path: &Path| json!(path.to_string_lossy());
    let stems: serde_json::Map<_, _> = separated.stems.iter().map(|(name, file)| (name.clone(), text(file))).collect();
    let speaker = |speaker: &Speaker| {
        let heard_at: Vec<f64> = speaker.heard_at.iter().map(|time| time.0).collect();
        json!({ "name": speaker.name, "seconds": speaker.seconds, "heard_at": heard_at })
    };
    let levelled = separated.levelled.as_ref().map(|levelled| {
        let voices: serde_json::Map<_, _> =
            levelled.voices.iter().map(|(name, lufs)| (name.clone(), json!(lufs))).collect();
        json!({ "file": levelled.file.as_deref().map(text), "loudness": levelled.loudness, "voices": voices })
    });
    json!({
        "input": text(&separated.input),
        "quality": if separated.refined { "best" } else { "fast" },
        "stems": stems,
        "activity": separated.label_files.iter().map(|file| text(file)).collect::<Vec<_>>(),
        "report": separated.report.as_deref().map(text),
        "levelled": levelled,
        "transcript": separated.transcript_file.as_deref().map(text),
        "resumed": separated.resumed,
        "start": separated.start,
        "seconds": separated.seconds,
        "clipped_samples": separated.clipped,
        "lost_samples": separated.lost,
        "unlike_examples": separated.unlike_examples,
        "speakers": separated.speakers.iter().map(speaker).collect::<Vec<_>>(),
        "doubts": separated.doubts.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}
