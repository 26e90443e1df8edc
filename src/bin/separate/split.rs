//! `separate MIX`, the main command.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use separate::audio::{self, Reader};
use separate::report::stems_page;
use separate::{Clock, Error, Job, Labels, Model, Refiner, Separated, Separator, Settings, Store};
use serde_json::json;

use crate::enrol::Enrolment;
use crate::refine::{self, Effort};
use crate::sources::{self, Quality, Selection};
use crate::train::Learning;
use crate::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// Recordings or folders to separate, or - for standard input
    #[arg(required = true, value_name = "MIX")]
    mixtures: Vec<PathBuf>,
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
    /// How long to train a refiner, if one is needed
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Learning")]
    effort: Effort,
    #[command(flatten)]
    learning: Learning,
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
    /// Write who is active when, as Audacity labels and RTTM
    #[arg(long)]
    activity: bool,
    /// Write report.html, a page to look at the stems and listen to them
    #[arg(long)]
    report: bool,
    /// Replace existing files
    #[arg(long)]
    force: bool,
    /// Print a line of JSON for each recording
    #[arg(long)]
    json: bool,
}

/// One recording, checked and ready for work.
struct Task {
    path: PathBuf,
    /// Held open only for input that cannot be opened again.
    piped: Option<Reader>,
    job: Job,
    settings: Settings,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { selection, enrolment, output, .. } = &arguments;
    if selection.models.is_empty() && enrolment.is_empty() {
        return Err(ui::usage("name the sources with --models, --source or --labels"));
    }
    let (store, settings) = (Store::of_user()?, selection.settings()?);
    let mut models = sources::load(&store, &selection.models)?;
    let training = arguments.learning.training(models.first());
    training.check().map_err(ui::usage)?;
    let mut failures = Failures::default();
    let inputs = inputs(&arguments.mixtures, &output.output, &mut failures)?;
    if inputs.len() > 1 && enrolment.has_times() {
        return Err(ui::usage("ranges and --labels are about one recording; use --save, then --models for the others"));
    }
    let mut timed = inputs.first().filter(|_| enrolment.has_times()).map(|input| Reader::open(&input.0)).transpose()?;
    let new = enrolment.examples(timed.as_ref(), &models)?;
    if enrolment.save {
        new.iter().try_for_each(|(name, _)| store.path(name).map(drop))?;
    }

    let names: Vec<&str> = models.iter().map(Model::name).chain(new.iter().map(|source| source.0.as_str())).collect();
    let prepare = |(path, folder): (PathBuf, PathBuf)| {
        failures.note(arguments.prepare(path, timed.take(), folder, &names, &settings))
    };
    let tasks: Vec<Task> = inputs.into_iter().filter_map(prepare).collect();
    if tasks.is_empty() {
        return failures.outcome(0);
    }
    models.extend(enrolment.learn(&new, &training, &store, ui::existing(output.force))?);
    // Models that cannot work together are refused here, once, and before a refiner is trained.
    Separator::new(&models, None, audio::Format::new(16_000, 1)?, &settings)?;
    let refiner = arguments.refiner(&store, &models)?;

    let mut done = 0;
    for task in tasks {
        let outcome = arguments.separate(task, &models, refiner.as_ref());
        if ui::interrupted() {
            return outcome;
        }
        done += usize::from(failures.note(outcome).is_some());
    }
    failures.outcome(done)
}

/// Each recording with its output folder. Fails if two would share one.
fn inputs(paths: &[PathBuf], root: &Path, failures: &mut Failures) -> Outcome<Vec<(PathBuf, PathBuf)>> {
    let (mut inputs, mut taken) = (Vec::new(), HashMap::new());
    let output = root.canonicalize().ok();
    for path in paths {
        // Stems from an earlier run may lie inside the folder that is given.
        let within = |file: &Path| {
            output.as_ref().is_some_and(|root| file.canonicalize().is_ok_and(|file| file.starts_with(root)))
        };
        let files = failures.note(audio::find(path).map_err(Into::into)).unwrap_or_default();
        for file in files.into_iter().filter(|file| within(path) || !within(file)) {
            let name = file.file_stem().filter(|stem| stem.as_encoded_bytes().iter().any(|byte| *byte != b'.'));
            let name = if file == Path::new("-") {
                "stdin".as_ref()
            } else {
                name.or(file.file_name()).unwrap_or("_".as_ref())
            };
            let folder = root.join(name);
            if let Some(other) = taken.insert(name.to_string_lossy().to_lowercase(), file.clone()) {
                let (other, file, folder) = (other.display(), file.display(), folder.display());
                return Err(
                    format!("{other} and {file} would both be written to {folder}; give each its own -o").into()
                );
            }
            inputs.push((file, folder));
        }
    }
    Ok(inputs)
}

impl Arguments {
    fn prepare(
        &self,
        path: PathBuf,
        open: Option<Reader>,
        folder: PathBuf,
        names: &[&str],
        settings: &Settings,
    ) -> Outcome<Task> {
        let (output, reader) = (&self.output, open.map_or_else(|| Reader::open(&path), Ok)?);
        let (mut job, mut settings) = (Job::new(folder), settings.clone());
        settings.guide = self.guide.as_ref().map(|guide| Labels::open(guide, &path)).transpose()?;
        job.container = output.format.into();
        (job.existing, job.only) = (ui::existing(output.force), output.only.clone());
        (job.start, job.duration) = (output.start.map_or(0.0, |time| time.0), output.duration.map(|time| time.0));
        (job.activity, job.gate, job.for_report) = (output.activity, self.gate, output.report);
        job.check(&reader, names, &settings)?;
        let corrected =
            self.guide.as_ref().and_then(|guide| guide.parent()?.canonicalize().ok().zip(guide.file_stem()));
        if output.activity
            && corrected
                .is_some_and(|(at, stem)| stem == "activity" && job.folder.canonicalize().is_ok_and(|own| own == at))
        {
            return Err("--activity would overwrite the guide; leave it out, or move the guide".into());
        }
        Ok(Task { piped: (!path.is_file()).then_some(reader), path, job, settings })
    }

    fn refiner(&self, store: &Store, models: &[Model]) -> Outcome<Option<Refiner>> {
        let train = || -> Outcome<Refiner> {
            ui::notice("training a refiner for these sources; --quality fast does without");
            let refining = self.effort.refining(self.learning.seed);
            let refiner = if self.enrolment.is_empty() || self.enrolment.save {
                refine::train(store, models, &refining, separate::Existing::Keep)?
            } else {
                ui::notice("pass --save to keep it, with the models, for the next run");
                ui::with_progress(|progress| Refiner::train(models, &refining, progress))?
            };
            ui::notice(refine::forecast(refiner.info(), models));
            refine::advice(refiner.info(), models).iter().for_each(ui::notice);
            Ok(refiner)
        };
        let by_default =
            !self.enrolment.is_empty() && models.len() > 1 && self.selection.quality != Some(Quality::Fast);
        if by_default && store.refiner(models, false)?.is_none() {
            return Ok(self.selection.accept(train()?));
        }
        self.selection.refiner(store, models, &[false, true], train)
    }

    fn separate(&self, task: Task, models: &[Model], refiner: Option<&Refiner>) -> Outcome {
        let Task { path, piped, job, settings } = task;
        let mut reader = piped.map_or_else(|| Reader::open(&path), Ok)?;
        let result = ui::with_progress(|progress| job.run(&mut reader, models, refiner, &settings, progress));
        let separated = result.inspect_err(|_: &Error| {
            // These only succeed on folders that the job made and left empty.
            let _ = [job.folder.join("report"), job.folder.clone()].map(std::fs::remove_dir);
        })?;
        let report = self.output.report.then(|| job.report_path());
        if report.is_some() {
            ui::with_progress(|progress| stems_page(&job, &separated, models, refiner, &settings, progress))?;
        }
        self.tell(&separated, refiner.is_some(), report.as_deref());
        Ok(())
    }

    fn tell(&self, separated: &Separated, refined: bool, report: Option<&Path>) {
        let Separated { input, stems, label_files, clipped, unlike_examples, .. } = separated;
        let input = input.display();
        if *clipped > 0 {
            ui::notice(format_args!(
                "{input}: a stem would have clipped at {clipped} samples; its excess is in the others"
            ));
        }
        if *unlike_examples {
            ui::notice(format_args!(
                "{input}: this is unlike the examples (another source, noise, room or line), so expect less; \
                 --source with stretches of it, or --rest, may help"
            ));
        }
        if !self.output.json {
            let files = stems.iter().map(|stem| stem.1.as_path()).chain(label_files.iter().map(PathBuf::as_path));
            return files.chain(report).for_each(|file| ui::say(file.display()));
        }
        let stems: serde_json::Map<_, _> =
            stems.iter().map(|(name, file)| (name.clone(), json!(file.to_string_lossy()))).collect();
        ui::say(json!({
            "input": input.to_string(),
            "quality": if refined { "best" } else { "fast" },
            "stems": stems,
            "activity": label_files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>(),
            "report": report.map(Path::to_string_lossy),
            "start": separated.start,
            "seconds": separated.seconds,
            "clipped_samples": clipped,
            "unlike_examples": unlike_examples,
        }));
    }
}

/// One bad recording does not stop the others.
#[derive(Default)]
struct Failures(usize);

impl Failures {
    fn note<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.0 += usize::from(outcome.is_err());
        outcome.inspect_err(|error| ui::notice(format_args!("error: {}", crate::hints::with_hint(error.as_ref())))).ok()
    }

    fn outcome(self, done: usize) -> Outcome {
        match (self.0, done) {
            (0, _) => Ok(()),
            (1, 0) => Err(ui::Reported.into()),
            (failed, _) => Err(format!("{failed} of {} recordings failed", failed + done).into()),
        }
    }
}
