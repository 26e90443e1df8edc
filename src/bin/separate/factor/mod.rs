//! `separate factor`

mod advice;
mod input;
mod prior;

use std::path::{Path, PathBuf};

use input::{Input, about};
use prior::{ColumnPrior, RowPrior};
use separate::Divergence;
use separate::factor::{Example, Fit, Rank, Settings, Start, factor};
use separate::report::FactorFolder;
use separate::table::{Format, Table};

use crate::ui::{self, Outcome};

const EXAMPLES: &str = "\
Examples:
  separate factor genes.tsv --rank 3 --loss kl --restarts 30
  separate factor spectra.csv --rank auto --row-kernel rbf:auto --samples 400
  separate factor --example toy --rank 2 --row-kernel rbf:7 --column-kernel rbf:7";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A CSV, TSV or NPY file, with a feature in each row and a sample in each column
    #[arg(required_unless_present = "example")]
    matrix: Option<PathBuf>,
    /// Factor generated data instead: plane, toy or phantom
    #[arg(long, value_name = "NAME", conflicts_with_all = ["matrix", "transpose", "left", "right", "weights"])]
    example: Option<Example>,
    /// The number of components, a range such as 2-5 to survey, auto, or ard to prune in one fit
    #[arg(short = 'k', long, value_name = "K", required_unless_present = "dictionary")]
    rank: Option<Rank>,
    /// The most components that auto and ard try
    #[arg(long, value_name = "K", default_value_t = 20)]
    max_rank: usize,
    /// squares (accepts negative data), kl or is
    #[arg(long, default_value = "squares")]
    loss: Divergence,
    /// Keep the best of N fits, and cluster the columns by their consensus [default: 1, or 20 in a survey]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,
    /// Hold D at this matrix, and fit only H
    #[arg(long, value_name = "FILE", conflicts_with_all = ["restarts", "row_l1", "row_l2"])]
    dictionary: Option<PathBuf>,
    /// The folder to write [default: factored/<MATRIX's stem>]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// csv, tsv or npy [default: the input's]
    #[arg(long)]
    format: Option<Format>,
    /// Replace files that are already there
    #[arg(long)]
    force: bool,
    /// Print fit.json instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    rows: RowPrior,
    #[command(flatten)]
    columns: ColumnPrior,
    #[command(flatten)]
    search: Search,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fitting and sampling")]
struct Search {
    /// The noise's standard deviation, for a fit with priors [default: estimated]
    #[arg(long, value_name = "SD")]
    noise: Option<f64>,
    /// Draw N samples from the posterior, and write means and 90% intervals
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// The chains that share those samples
    #[arg(long, value_name = "N", default_value_t = 4, requires = "samples")]
    chains: usize,
    /// Where the first fit starts: nndsvd or random
    #[arg(long, default_value = "nndsvd")]
    start: Start,
    /// Decides everything random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most iterations in a fit
    #[arg(long, value_name = "N", default_value_t = 3000)]
    iterations: usize,
    /// Stop when ten iterations lower the loss by less than this share
    #[arg(long, value_name = "SHARE", default_value = "1e-6")]
    tolerance: f64,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (input, search) = (&arguments.input, &arguments.search);
    let truth = arguments.example.map(|example| example.generate(search.seed));
    let source = match (arguments.matrix, arguments.example) {
        (Some(path), _) => path,
        (None, Some(example)) => format!("{example:?}").to_lowercase().into(),
        (None, None) => return Err(ui::usage("name a matrix, or an example")),
    };
    let mut table =
        truth.as_ref().map_or_else(|| input.matrix(&source), |truth| Ok(Table::unnamed(truth.x.clone())))?;

    let default_path = Path::new("factored").join(source.file_stem().unwrap_or_default());
    let mut folder =
        FactorFolder::new(arguments.output.unwrap_or(default_path), arguments.format.unwrap_or(Format::of(&source)));
    (folder.existing, folder.transposed, folder.truth) = (ui::existing(arguments.force), input.transpose, truth);
    folder.title = format!("Factors of {}", source.file_name().unwrap_or_default().display());

    let dictionary = arguments.dictionary.as_ref().map(|path| input.dictionary(path, &table)).transpose()?;
    let held = dictionary.as_ref().map(|dictionary| Rank::Fixed(dictionary.ncols()));
    let mut settings = Settings::new(arguments.rank.or(held).unwrap_or(Rank::Auto));
    (settings.rows, settings.columns) = (arguments.rows.read(input)?, arguments.columns.read(input)?);
    (settings.max_rank, settings.loss, settings.restarts) = (arguments.max_rank, arguments.loss, arguments.restarts);
    (settings.noise, settings.samples, settings.chains) = (search.noise, search.samples.unwrap_or(0), search.chains);
    (settings.start, settings.seed, settings.dictionary) = (search.start, search.seed, dictionary);
    (settings.iterations, settings.tolerance) = (search.iterations, search.tolerance);

    settings.check().map_err(ui::usage)?;
    let data = input.observe(&mut table, &source)?;
    folder.names = table.names;
    folder.check(&data, &settings)?;
    let mut fit = ui::with_progress(|progress| factor(&data, &settings, progress)).map_err(about(&source))?;
    fit.warnings = fit.warned.iter().map(advice::on_warning).collect();
    let files = folder.save(&data, &settings, &fit)?;
    fit.warnings.iter().for_each(|warning| ui::notice(format_args!("warning: {warning}")));
    if arguments.json {
        ui::say(serde_json::to_string_pretty(&fit)?);
    } else {
        summarise(&fit, &folder, &files);
    }
    Ok(())
}

fn summarise(fit: &Fit, folder: &FactorFolder, files: &[PathBuf]) {
    let short = |value: f64| if (0.1..1e4).contains(&value) { format!("{value:.3}") } else { format!("{value:.3e}") };
    let (rows, columns, iterations) = (fit.d.nrows(), fit.h.ncols(), fit.history.len() - 1);
    for surveyed in &fit.survey {
        ui::say(format_args!(
            "rank {}: cophenetic {:.3}, misfit {}",
            surveyed.rank,
            surveyed.cophenetic,
            short(surveyed.misfit)
        ));
    }
    ui::say(format_args!("{rows} × {columns} at rank {}, after {iterations} iterations", fit.rank));
    ui::say(format_args!("misfit {} ({}), noise {}", short(fit.misfit), fit.loss, short(fit.noise)));
    if let (Some(d), Some(h)) = (&fit.rows, &fit.columns) {
        ui::say(format_args!("rows {} {}, columns {} {}", d.kernel, d.link, h.kernel, h.link));
    }
    if let Some(consensus) = &fit.consensus {
        let size = |cluster| consensus.clusters.iter().filter(|&&other| other == cluster).count().to_string();
        let sizes: Vec<String> = (1..=fit.rank).map(size).collect();
        ui::say(format_args!("clusters of {}, cophenetic {:.3}", sizes.join(", "), consensus.cophenetic));
    }
    if let Some(found) = &fit.posterior {
        ui::say(format_args!(
            "{} samples: R-hat {:.2}, at least {:.0} effective",
            found.samples, found.r_hat, found.effective_samples
        ));
    }
    if let Some(truth) = &folder.truth {
        ui::say(format_args!("RMSE to the noiseless matrix {}", short(truth.error(fit))));
    }
    let names: Vec<_> = files.iter().filter_map(|file| file.file_name()?.to_str()).collect();
    ui::say(format_args!("wrote {} in {}", names.join(", "), folder.path.display()));
}
