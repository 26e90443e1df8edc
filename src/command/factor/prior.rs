//! The flags of the two priors.

use std::path::PathBuf;

use super::input::{Input, shown};
use crate::Result;
use crate::factor::{Grid, Kernel, Link, Mirror, Prior};

/// Defines the flags of one factor's prior.
macro_rules! prior_flags {
    ($name:ident, $heading:literal, $kernel:ident, $link:ident, $grid:ident, $coordinates:ident, $mirror:ident, $scale:ident, $l1:ident, $l2:ident, $unimodal:ident) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = $heading)]
        pub struct $name {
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
            /// Plain NMF: each component has one peak, as an elution profile has
            #[arg(long)]
            $unimodal: bool,
        }

        impl $name {
            pub fn coordinates(&self) -> &[PathBuf] {
                &self.$coordinates
            }

            pub fn coordinate_files(&self) -> Option<String> {
                let files: Vec<String> =
                    self.$coordinates.iter().filter_map(|path| shown(&Some(path.clone()))).collect();
                (!files.is_empty()).then(|| files.join(", "))
            }

            pub fn read(&self, input: &Input) -> Result<Prior> {
                let mut prior = Prior {
                    kernel: self.$kernel.clone(),
                    link: self.$link,
                    grid: self.$grid.clone(),
                    mirror: self.$mirror,
                    scale: self.$scale,
                    l1: self.$l1.unwrap_or(0.0),
                    l2: self.$l2.unwrap_or(0.0),
                    unimodal: self.$unimodal,
                    ..Prior::default()
                };
                let coordinates = self.$coordinates.iter().map(|path| input.list(path).map(|table| table.values));
                prior.coordinates = coordinates.collect::<Result<_>>()?;
                Ok(prior)
            }
        }
    };
}

prior_flags! {
    RowPrior, "Prior on D, over the rows",
    row_kernel, row_link, row_grid, row_coordinates, row_mirror, row_scale, row_l1, row_l2, row_unimodal
}
prior_flags! {
    ColumnPrior, "Prior on H, over the columns",
    column_kernel, column_link, column_grid, column_coordinates, column_mirror, column_scale, column_l1, column_l2,
    column_unimodal
}
