//! `separate factor`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ndarray::Array2;
use separate::factor::{Data, Example, Fit, Grid, Kernel, Link, Mirror, Prior, Rank, Settings, Start, Weight, factor};
use separate::report::FactorFolder;
use separate::table::{Format, Reading, Table};
use separate::{Divergence, Error, Result};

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
#[command(next_help_heading = "Input")]
struct Input {
    /// The file has a sample in each row. The other flags then speak of the turned matrix
    #[arg(long)]
    transpose: bool,
    /// Whether the first row holds names [default: worked out]
    #[arg(long, value_parser = either("yes", "no"), ignore_case = true)]
    header: Option<bool>,
    /// Whether the first column holds names [default: worked out]
    #[arg(long, value_parser = either("yes", "no"), ignore_case = true)]
    row_names: Option<bool>,
    /// The decimal mark [default: worked out]
    #[arg(long, value_parser = either("comma", "point"), ignore_case = true)]
    decimal: Option<bool>,
    /// The data are A·DH·B', and this is A
    #[arg(long, value_name = "FILE")]
    left: Option<PathBuf>,
    /// The data are A·DH·B', and this is B
    #[arg(long, value_name = "FILE")]
    right: Option<PathBuf>,
    /// The data are weighted sums of DH's entries, listed as observation, row, column (all from 0) and weight
    #[arg(long, value_name = "FILE", conflicts_with_all = ["left", "right", "transpose"])]
    weights: Option<PathBuf>,
    /// The shape of DH [default: as far as the weights reach]
    #[arg(long, value_name = "MxN", requires = "weights")]
    shape: Option<Grid>,
}

/// Defines the flags of one factor's prior.
macro_rules! prior_flags {
    ($name:ident, $heading:literal, $kernel:ident, $link:ident, $grid:ident, $coordinates:ident, $mirror:ident, $scale:ident, $l1:ident, $l2:ident) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = $heading)]
        struct $name {
            /// rbf:L, matern32:L or white. L is in grid steps or auto, once or for each axis: rbf:2,2,auto
            #[arg(long, value_name = "KERNEL")]
            $kernel: Option<Kernel>,
            /// exponential (the default), half-normal, weibull:SHAPE or auto
            #[arg(long, value_name = "LINK")]
            $link: Option<Link>,
            /// The points form this grid, with the last axis changing fastest
            #[arg(long, value_name = "8x8x8")]
            $grid: Option<Grid>,
            /// Where the points lie: a file with one in each row, or one file for each axis of the grid
            #[arg(long, value_name = "FILE")]
            $coordinates: Vec<PathBuf>,
            /// Symmetric along AXIS, counted from 0. A strength under 1 only favours symmetry
            #[arg(long, value_name = "AXIS[:STRENGTH]")]
            $mirror: Option<Mirror>,
            /// The prior mean of the values [default: from the data]
            #[arg(long, value_name = "MEAN")]
            $scale: Option<f64>,
            /// Plain NMF: the penalty on the sum of the values, which makes them sparse
            #[arg(long, value_name = "WEIGHT")]
            $l1: Option<f64>,
            /// Plain NMF: the penalty on half the sum of their squares
            #[arg(long, value_name = "WEIGHT")]
            $l2: Option<f64>,
        }

        impl $name {
            fn read(self, input: &Input) -> Result<Prior> {
                let mut prior = Prior::default();
                (prior.kernel, prior.link, prior.grid) = (self.$kernel, self.$link, self.$grid);
                (prior.mirror, prior.scale) = (self.$mirror, self.$scale);
                (prior.l1, prior.l2) = (self.$l1.unwrap_or(0.0), self.$l2.unwrap_or(0.0));
                let coordinates = self.$coordinates.iter().map(|path| input.list(path));
                prior.coordinates = coordinates.collect::<Result<_>>()?;
                Ok(prior)
            }
        }
    };
}

prior_flags! {
    RowPrior, "Prior on D, over the rows",
    row_kernel, row_link, row_grid, row_coordinates, row_mirror, row_scale, row_l1, row_l2
}
prior_flags! {
    ColumnPrior, "Prior on H, over the columns",
    column_kernel, column_link, column_grid, column_coordinates, column_mirror, column_scale, column_l1, column_l2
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

/// A flag that takes one of two words, and is true for the first.
fn either(first: &'static str, second: &'static str) -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new([first, second]).map(move |word| word.eq_ignore_ascii_case(first))
}

pub fn run(arguments: Arguments) -> Outcome {
    let (input, search) = (&arguments.input, &arguments.search);
    let truth = arguments.example.map(|example| example.generate(search.seed));
    let example = arguments.example.map(|example| format!("{example:?}").to_lowercase().into());
    let source: PathBuf = arguments.matrix.or(example).unwrap_or_default();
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

    let about_source = |error: Error| match error {
        Error::Invalid(cause) => Error::Invalid(format!("{}: {cause}", source.display())),
        other => other,
    };
    let data = input.observe(&mut table).map_err(about_source)?;
    folder.names = table.names;
    folder.check(&data, &settings)?;
    let fit = ui::with_progress(|progress| factor(&data, &settings, progress)).map_err(about_source)?;
    let files = folder.save(&data, &settings, &fit)?;
    fit.warnings.iter().for_each(|warning| ui::notice(format_args!("warning: {warning}")));
    if arguments.json {
        ui::say(serde_json::to_string_pretty(&fit)?);
    } else {
        summarise(&fit, &folder, &files);
    }
    Ok(())
}

impl Input {
    fn table(&self, path: &Path, header: Option<bool>, row_names: Option<bool>) -> Result<Table> {
        let mut reading = Reading::default();
        (reading.header, reading.row_names, reading.decimal_comma) = (header, row_names, self.decimal);
        Table::read(path, &reading)
    }

    fn matrix(&self, path: &Path) -> Result<Table> {
        let table = self.table(path, self.header, self.row_names)?;
        table.notices.iter().for_each(|notice| ui::notice(format_args!("{}: {notice}", path.display())));
        Ok(if self.transpose { table.transposed() } else { table })
    }

    /// A table whose first column may well count up, and is data all the same.
    fn list(&self, path: &Path) -> Result<Array2<f64>> {
        Ok(self.table(path, None, Some(false)).or_else(|_| self.table(path, None, None))?.values)
    }

    fn dictionary(&self, path: &Path, data: &Table) -> Result<Array2<f64>> {
        let dictionary = self.table(path, None, None)?;
        let names = dictionary.names.rows.iter().zip(&data.names.rows);
        match names.enumerate().find(|(_, (theirs, ours))| theirs != ours) {
            Some((row, (theirs, ours))) => Err(Error::Invalid(format!(
                "{}: row {} is {theirs:?}, but in the data it is {ours:?}",
                path.display(),
                row + 1
            ))),
            None => Ok(dictionary.values),
        }
    }

    /// Takes the table's values, and leaves it with the names of DH's rows and columns.
    fn observe(&self, table: &mut Table) -> Result<Data> {
        let (values, names) = (std::mem::take(&mut table.values), &mut table.names);
        if let Some(path) = &self.weights {
            *names = Default::default();
            let weights = self.read_weights(path)?;
            let reach = |index: fn(&Weight) -> usize| weights.iter().map(index).max().unwrap_or(0) + 1;
            return match self.shape.as_ref().map(|shape| &shape.0[..]) {
                None => Data::weighted(values, [reach(|weight| weight.row), reach(|weight| weight.column)], &weights),
                Some(&[rows, columns]) => Data::weighted(values, [rows, columns], &weights),
                Some(_) => Err(Error::Invalid("--shape takes two sizes, such as 100x200".into())),
            };
        }
        let side = |path: &Option<PathBuf>, names: &mut Vec<String>| -> Result<_> {
            let Some(table) = path.as_ref().map(|path| self.table(path, None, None)).transpose()? else {
                return Ok(None);
            };
            *names = table.names.columns;
            Ok(Some(table.values))
        };
        match (side(&self.left, &mut names.rows)?, side(&self.right, &mut names.columns)?) {
            (None, None) => Data::matrix(values),
            (left, right) => Data::bilinear(values, left, right),
        }
    }

    fn read_weights(&self, path: &Path) -> Result<Vec<Weight>> {
        let index = |value: f64| (value >= 0.0 && value.fract() == 0.0).then_some(value.min(1e15) as usize);
        let weight = |row: &[f64]| match *row {
            [observation, row, column, weight] => {
                Some(Weight { observation: index(observation)?, row: index(row)?, column: index(column)?, weight })
            }
            _ => None,
        };
        let wrong = |at: usize| {
            let cause = "is not an observation, a row and a column (whole numbers from 0) and a weight";
            Error::Invalid(format!("{}: entry {} {cause}", path.display(), at + 1))
        };
        self.list(path)?
            .outer_iter()
            .enumerate()
            .map(|(at, row)| weight(&row.to_vec()).ok_or_else(|| wrong(at)))
            .collect()
    }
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
