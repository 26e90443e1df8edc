//! `separate factor`

mod advice;
mod input;
mod prior;
mod summary;

use std::path::{Path, PathBuf};

use input::{Input, about, shown};
use prior::{ColumnPrior, RowPrior};

use super::hints;
use super::ui::{self, Outcome};
use crate::Divergence;
use crate::factor::{Example, Grid, Length, Rank, Settings, Start, VolumeWeight, factor};
use crate::report::FactorFolder;
use crate::table::{Format, Table, Values};
use crate::workflow::Notice;

const EXAMPLES: &str = "\
Examples:
  separate factor genes.tsv --rank 3 --loss kl --restarts 30
  separate factor scene.npy --rank 4 --min-volume
  separate factor mutations.xlsx --loss kl --dictionary signatures.csv --rank 6
  separate factor spectra.csv --rank auto --row-kernel rbf:auto --samples 400
  separate factor raman/ --rank 3 --row-kernel rbf:2 --baseline
  separate factor --example toy --rank 2 --row-kernel rbf:7 --column-kernel rbf:7";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A matrix with a feature in each row and a sample in each column: CSV, TSV, XLSX, MAT, NPY, NPZ, MTX or h5ad. Or a folder of spectra
    #[arg(required_unless_present = "example")]
    matrix: Option<PathBuf>,
    /// Factor generated data instead: plane, toy, phantom or reaction
    #[arg(long, value_name = "NAME", conflicts_with_all = ["matrix", "transpose", "variable", "sheet", "left", "right", "weights"])]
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
    /// Prefer the tightest components that enclose the data, as in unmixing [default weight: from the data]
    #[arg(long, value_name = "WEIGHT", num_args = 0..=1, default_missing_value = "auto")]
    min_volume: Option<VolumeWeight>,
    /// Fit a smooth background under each column, apart from the components [default length: from the data]
    #[arg(long, value_name = "LENGTH", num_args = 0..=1, default_missing_value = "auto")]
    baseline: Option<Length>,
    /// Make each column of H add up to one
    #[arg(long)]
    sum_to_one: bool,
    /// Known components, matched to the data by row name. A higher --rank learns more beside them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["row_l1", "row_l2"])]
    dictionary: Option<PathBuf>,
    /// The folder to write [default: factored/<MATRIX's stem>]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// csv, tsv or npy [default: the input's, or csv]
    #[arg(long)]
    format: Option<Format>,
    /// Replace the results of an earlier run, if you have not changed them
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
    let input = &arguments.input;
    let source = match (&arguments.matrix, arguments.example) {
        (Some(path), _) => path.clone(),
        (None, Some(example)) => format!("{example:?}").to_lowercase().into(),
        (None, None) => return Err(ui::usage("name a matrix, or an example")),
    };
    let mut folder = arguments.folder(&source);
    let mut table = match &folder.truth {
        Some(truth) => Table::unnamed(Values::Dense(truth.x.clone())),
        None => input.matrix(&source, &mut folder.axes[1])?,
    };
    let data = input.observe(table.values, &mut table.names, &source)?;
    folder.names = table.names;

    let mut settings = arguments.settings(&mut folder)?;
    if let Some(grid) = table.grid.filter(|_| input.keeps_columns()) {
        settings.columns.grid.get_or_insert(Grid(grid.clone()));
        folder.cube = Some(grid);
    }
    if let Some(path) = &arguments.dictionary {
        let dictionary = input.dictionary(path, &folder.names, data.shape()[0])?;
        settings.rank = arguments.rank.unwrap_or(Rank::Fixed(dictionary.values.ncols()));
        settings.dictionary = Some(dictionary.values);
        folder.components = dictionary.names.columns;
    }
    settings.check().map_err(|error| ui::usage(hints::with_hint(&error)))?;
    folder.check(&data, &settings)?;

    let mut fit = ui::with_progress(|progress| factor(&data, &settings, progress)).map_err(about(&source))?;
    let warnings: Vec<String> = fit.warnings.iter().map(|warning| advice::on_warning(warning, &settings)).collect();
    fit.settings.extend(arguments.files());
    let saved = folder.save(&data, &settings, &fit, &warnings)?;
    Notice::about_earlier(&saved.earlier).iter().for_each(ui::notice);
    warnings.iter().for_each(|warning| ui::notice(format_args!("warning: {warning}")));
    if arguments.json {
        ui::say(fit.to_json(&warnings));
    } else {
        summary::print(&fit, &folder, &saved.files);
    }
    Ok(())
}

impl Arguments {
    fn folder(&self, source: &Path) -> FactorFolder {
        // A path such as `.` has no name of its own.
        let name = Path::new(source.file_name().unwrap_or("matrix".as_ref()));
        let is_gzip = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let stem = if is_gzip { name.with_extension("").with_extension("") } else { name.with_extension("") };
        let path = self.output.clone().unwrap_or_else(|| Path::new("factored").join(stem));
        let mut folder = FactorFolder::new(path, self.format.unwrap_or(Format::of(source)));
        folder.existing = ui::existing(self.force);
        folder.inputs = self.matrix.iter().chain(&self.dictionary).chain(self.input.files()).cloned().collect();
        folder.inputs.extend([self.rows.coordinates(), self.columns.coordinates()].concat());
        folder.transposed = self.input.transpose;
        folder.truth = self.example.map(|example| example.generate(self.search.seed));
        folder.axes = self.example.map(Example::axes).unwrap_or_default();
        folder.title = format!("Factors of {}", name.display());
        folder
    }

    fn settings(&self, folder: &mut FactorFolder) -> crate::Result<Settings> {
        let mut settings = Settings::new(self.rank.unwrap_or(Rank::Auto));
        settings.rows = self.rows.read(&self.input, &folder.names.rows, &mut folder.axes[0])?;
        settings.columns = self.columns.read(&self.input, &folder.names.columns, &mut folder.axes[1])?;
        settings.baseline = self.baseline;
        settings.sum_to_one = self.sum_to_one;
        settings.max_rank = self.max_rank;
        settings.loss = self.loss;
        settings.restarts = self.restarts;
        settings.min_volume = self.min_volume;
        settings.noise = self.search.noise;
        settings.samples = self.search.samples.unwrap_or(0);
        settings.chains = self.search.chains;
        settings.start = self.search.start;
        settings.seed = self.search.seed;
        settings.iterations = self.search.iterations;
        settings.tolerance = self.search.tolerance;
        Ok(settings)
    }

    /// The files that were read and how, for the record. The library sees only their numbers.
    fn files(&self) -> Vec<(String, String)> {
        let mut record = self.input.record();
        record.extend([("matrix", shown(&self.matrix)), ("dictionary", shown(&self.dictionary))]);
        record.extend([
            ("row coordinates", self.rows.coordinate_files()),
            ("column coordinates", self.columns.coordinate_files()),
        ]);
        record.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}
