//! The flags of the two priors.

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, Axis};

use super::input::{Input, shown};
use crate::factor::{Grid, Mirror, Prior};
use crate::report::NamedAxis;
use crate::table::Names;
use crate::{Error, Result};

/// The value of a flag for coordinates. A file's heading names the `axis`.
fn coordinates(path: &Path, input: &Input, labels: &[String], axis: &mut NamedAxis) -> Result<Array2<f64>> {
    if path.as_os_str().eq_ignore_ascii_case("labels") {
        let places =
            Names::numbers(labels).map_err(|error| Error::invalid(format!("no coordinates can be read: {error}")))?;
        return Ok(Array1::from(places).insert_axis(Axis(1)));
    }
    let table = input.list(path)?;
    axis.places.clear();
    if let [heading] = &table.names.columns[..] {
        axis.name.clone_from(heading);
    }
    Ok(table.values)
}

/// Defines the flags of one factor's prior.
macro_rules! prior_flags {
    ($name:ident, $heading:literal, $kernel:ident, $link:ident, $grid:ident, $coordinates:ident, $mirror:ident, $scale:ident, $l1:ident, $l2:ident, $unimodal:ident, $axes:ident) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = $heading)]
        pub struct $name {
            /// rbf:L, matern32:L or white. L is in grid steps or auto, once or for each axis: rbf:2,2,auto. Or one for each component: rbf:2/rbf:100
            #[arg(long, value_name = "KERNEL", value_parser = |text: &str| Prior::default().set_kernel(text).map(|()| text.to_owned()))]
            $kernel: Option<String>,
            /// exponential (the default), half-normal, weibull:SHAPE or auto. Or one for each component, between slashes
            #[arg(long, value_name = "LINK", value_parser = |text: &str| Prior::default().set_link(text).map(|()| text.to_owned()))]
            $link: Option<String>,
            /// The points form this grid, with the last axis changing fastest
            #[arg(long, value_name = "8x8x8")]
            $grid: Option<Grid>,
            /// Where the points lie: "labels" for their own, a file with one in each row, or a file for each axis of the grid
            #[arg(long, value_name = "labels|FILE")]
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
            /// What the report calls the axis, or each axis of the grid
            #[arg(long, value_delimiter = ',', value_name = "NAMES")]
            $axes: Vec<String>,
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

            /// The points have these `labels`. Their `axes` get the names that were given, or those in the files.
            pub fn read(&self, input: &Input, labels: &[String], axes: &mut Vec<NamedAxis>) -> Result<Prior> {
                let mut prior = Prior {
                    grid: self.$grid.clone(),
                    mirror: self.$mirror,
                    scale: self.$scale,
                    l1: self.$l1.unwrap_or(0.0),
                    l2: self.$l2.unwrap_or(0.0),
                    unimodal: self.$unimodal,
                    ..Prior::default()
                };
                self.$kernel.iter().try_for_each(|text| prior.set_kernel(text))?;
                self.$link.iter().try_for_each(|text| prior.set_link(text))?;
                axes.resize(axes.len().max(self.$coordinates.len()).max(self.$axes.len()), NamedAxis::default());
                for (path, axis) in self.$coordinates.iter().zip(axes.iter_mut()) {
                    prior.coordinates.push(coordinates(path, input, labels, axis)?);
                }
                axes.iter_mut().zip(&self.$axes).for_each(|(axis, name)| axis.name = name.trim().to_owned());
                Ok(prior)
            }
        }
    };
}

prior_flags! {
    RowPrior, "Prior on D, over the rows",
    row_kernel, row_link, row_grid, row_coordinates, row_mirror, row_scale, row_l1, row_l2, row_unimodal, row_axes
}
prior_flags! {
    ColumnPrior, "Prior on H, over the columns",
    column_kernel, column_link, column_grid, column_coordinates, column_mirror, column_scale, column_l1, column_l2,
    column_unimodal, column_axes
}
