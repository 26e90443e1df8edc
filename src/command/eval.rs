//! `separate eval`

use std::path::{Path, PathBuf};

use crate::audio::{self, Reader};
use crate::eval::{Scores, evaluate};
use serde_json::json;

use super::ui::{self, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The true sources: files, or a folder of them
    #[arg(long, short, required = true, num_args = 1.., value_delimiter = ',', value_name = "AUDIO")]
    references: Vec<PathBuf>,
    /// The stems. They are paired by file name if the names match, and otherwise in the order given
    #[arg(long, short, required = true, num_args = 1.., value_delimiter = ',', value_name = "AUDIO")]
    estimates: Vec<PathBuf>,
    /// What was separated [default: the sum of the references]
    #[arg(long, value_name = "AUDIO")]
    mixture: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let files =
        |paths: &[PathBuf]| Ok(paths.iter().map(|path| audio::find(path)).collect::<Result<Vec<_>, _>>()?.concat());
    let (references, estimates): (Outcome<Vec<PathBuf>>, Outcome<Vec<PathBuf>>) =
        (files(&arguments.references), files(&arguments.estimates));
    let (references, estimates) = (references?, estimates?);
    let namesake = |reference: &PathBuf| {
        let mut alike = estimates.iter().filter(|estimate| estimate.file_stem() == reference.file_stem());
        alike.next().filter(|_| alike.next().is_none()).cloned()
    };
    let estimates = match references.iter().map(namesake).collect() {
        Some(paired) => paired,
        None if arguments.references.iter().chain(&arguments.estimates).any(|path| path.is_dir()) => {
            return Err(
                "in a folder, each reference needs one estimate of the same name; or list the files in order".into()
            );
        }
        None => estimates,
    };
    let scores = score(&references, &estimates, arguments.mixture.as_deref())?;
    if arguments.json {
        let entry = |((reference, estimate), scores): ((&PathBuf, &PathBuf), &Scores)| {
            let mut entry = json!(scores);
            (entry["reference"], entry["estimate"]) =
                (json!(reference.to_string_lossy()), json!(estimate.to_string_lossy()));
            entry
        };
        ui::say(json!({ "sources": references.iter().zip(&estimates).zip(&scores).map(entry).collect::<Vec<_>>() }));
    } else {
        ui::say(table(&estimates, &scores));
    }
    Ok(())
}

pub fn score(references: &[PathBuf], estimates: &[PathBuf], mixture: Option<&Path>) -> Outcome<Vec<Scores>> {
    let open_all = |files: &[PathBuf]| files.iter().map(|file| open(file)).collect::<Outcome<Vec<_>>>();
    let (references, estimates, mixture) =
        (open_all(references)?, open_all(estimates)?, mixture.map(open).transpose()?);
    Ok(ui::with_progress(|progress| evaluate(references, estimates, mixture, progress))?)
}

pub fn table(estimates: &[PathBuf], scores: &[Scores]) -> String {
    let row = |(file, scores): (&PathBuf, &Scores)| {
        let values = [scores.si_sdr, scores.si_sdr_improvement, scores.sdr, scores.sir, scores.sar];
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        std::iter::once(name).chain(values.map(|value| format!("{value:.1} dB"))).collect()
    };
    ui::table(&["stem", "SI-SDR", "improvement", "SDR", "SIR", "SAR"], estimates.iter().zip(scores).map(row).collect())
}

fn open(file: &Path) -> Outcome<Reader> {
    let reader = ui::open(file, None)?;
    crate::workflow::Notice::about(&reader).iter().for_each(ui::notice);
    Ok(reader)
}
