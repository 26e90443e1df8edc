//! What is believed about one factor.

use std::str::FromStr;

use ndarray::Array2;
use separate_base::{Error, Result, ensure};
use separate_math::nmf::solve::Shrink;

use crate::gp::Geometry;
use crate::{Kernel, Length, Link};

/// Scattered points need the whole kernel matrix, whose root takes cubic time.
const MOST_SCATTERED: usize = 10_000;

/// The prior on D, whose points are the rows of X, or on H, whose points are its columns. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Prior {
    /// Makes the components smooth.
    pub kernel: Option<Kernel>,
    /// The distribution of their values. With a kernel, the default is exponential.
    pub link: Option<Link>,
    /// A kernel for each component, in place of `kernel`. The components then keep this order.
    pub kernels: Vec<Kernel>,
    /// Likewise a link for each, in place of `link`.
    pub links: Vec<Link>,
    /// The points form this grid. Without a kernel it only shapes the report's pictures.
    pub grid: Option<Grid>,
    /// Where the points lie, if not one step apart: one matrix with a point in each row, or a column for each axis
    /// of the grid. Without a kernel or a baseline, they only place the points in the report.
    pub coordinates: Vec<Array2<f64>>,
    /// Makes the components symmetric.
    pub mirror: Option<Mirror>,
    /// The prior mean of the values. The default comes from the data's mean.
    pub scale: Option<f64>,
    /// Plain NMF: adds this times the sum of the values to the loss, which makes them sparse. If the other factor has
    /// no penalty, its components are held at unit length.
    pub l1: f64,
    /// Plain NMF: adds this times half the sum of their squares, in the same way.
    pub l2: f64,
    /// Plain NMF: each component rises to one peak and then falls, in the order of the points.
    pub unimodal: bool,
}

/// The size of each axis of a grid, the last changing fastest. Written `8x8x8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid(pub Vec<usize>);

/// Symmetry about the middle of one axis. Written `AXIS` or `AXIS:STRENGTH`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mirror {
    /// Counted from 0.
    pub axis: usize,
    /// 1 forces symmetry, and less only favours it.
    pub strength: f64,
}

impl Prior {
    /// Reads one kernel for all components, or one for each: `rbf:2/rbf:2/rbf:100`.
    pub fn set_kernel(&mut self, text: &str) -> Result<()> {
        (self.kernel, self.kernels) = one_or_each(text)?;
        Ok(())
    }

    /// Likewise for links: `exponential/exponential/half-normal`.
    pub fn set_link(&mut self, text: &str) -> Result<()> {
        (self.link, self.links) = one_or_each(text)?;
        Ok(())
    }

    /// Whether this asks for a Gaussian process.
    pub(super) fn is_process(&self) -> bool {
        self.has_kernel() || self.link.is_some() || self.differs() || self.mirror.is_some() || self.scale.is_some()
    }

    pub(super) fn has_kernel(&self) -> bool {
        self.kernel.is_some() || !self.kernels.is_empty()
    }

    /// Whether each component has a prior of its own.
    pub(super) fn differs(&self) -> bool {
        !self.kernels.is_empty() || !self.links.is_empty()
    }

    /// The one for all components, or that of each.
    pub(super) fn each_kernel(&self) -> &[Kernel] {
        if self.kernels.is_empty() {
            std::slice::from_ref(self.kernel.as_ref().unwrap_or(&Kernel::White))
        } else {
            &self.kernels
        }
    }

    pub(super) fn each_link(&self) -> &[Link] {
        if self.links.is_empty() {
            std::slice::from_ref(self.link.as_ref().unwrap_or(&Link::Exponential))
        } else {
            &self.links
        }
    }

    pub(super) fn shrink(&self) -> Shrink {
        Shrink { l1: self.l1, l2: self.l2 }
    }

    /// Checks the prior against a side of this many points, whose `name` is `row` or `column`.
    pub(super) fn geometry(&self, points: usize, name: &str) -> Result<Geometry> {
        let sizes = self.grid.as_ref().map_or(vec![points], |grid| grid.0.clone());
        let covered = sizes.iter().map(|&size| size as f64).product::<f64>();
        ensure!(
            covered == points as f64 && !sizes.is_empty(),
            "the {name} grid has {covered} points, but there are {points} {name}s"
        );
        let geometry = self.place(&sizes, name)?;
        let axes = geometry.spacings().len();
        for kernel in self.each_kernel() {
            let lengths = kernel.parts().1.len();
            ensure!(
                [1, axes].contains(&lengths),
                "the {name} kernel has {lengths} lengths, but takes 1 or one for each axis ({axes}); write a fraction as 1.5"
            );
            for (axis, span) in geometry.spacings().into_iter().enumerate() {
                let usable = |length: f64| length.is_finite() && length > 1e-12 * span.extent;
                ensure!(
                    !matches!(kernel.length(axis), Length::Fixed(length) if !usable(length)),
                    "the {name} kernel's length is too near 0"
                );
            }
        }
        ensure!(
            !self.each_link().iter().any(|link| matches!(link, Link::Weibull(shape) if !Link::SHAPES.contains(shape))),
            "a Weibull shape must be from 0.2 to 10"
        );
        ensure!(
            self.scale.is_none_or(|scale| (1e-50..1e50).contains(&scale)),
            "the {name} scale must be from 1e-50 to 1e50"
        );
        ensure!(
            [self.l1, self.l2].iter().all(|weight| (0.0..f64::INFINITY).contains(weight)),
            "a penalty cannot be negative"
        );
        Ok(geometry)
    }

    fn place(&self, sizes: &[usize], name: &str) -> Result<Geometry> {
        let given = &self.coordinates;
        ensure!(given.iter().flatten().all(|x| x.abs() < 1e100), "a {name} coordinate is missing or too large");
        if let Some(Mirror { axis, strength }) = self.mirror {
            ensure!(
                axis < sizes.len(),
                "the {name} mirror's axis is {axis}, but the axes are 0 to {}",
                sizes.len() - 1
            );
            ensure!((0.0..=1.0).contains(&strength), "the {name} mirror's strength must be from 0 to 1");
        }
        if let ([points], [size]) = (&given[..], sizes)
            && points.nrows() == *size
            && points.ncols() > 1
        {
            ensure!(self.mirror.is_none(), "scattered {name} coordinates have no axis to mirror");
            ensure!(
                *size <= MOST_SCATTERED,
                "{size} scattered {name}s are over the limit of {MOST_SCATTERED}; a grid has no limit"
            );
            return Ok(Geometry::Scattered(points.clone()));
        }
        ensure!(
            [0, sizes.len()].contains(&given.len()),
            "give {name} coordinates once for each axis, which is {} times",
            sizes.len()
        );
        let mut axes: Vec<Vec<f64>> = sizes.iter().map(|&size| Geometry::steps(size)).collect();
        for (axis, list) in axes.iter_mut().zip(given) {
            let (fits, (rows, columns)) = (list.len() == axis.len() && list.shape().contains(&1), list.dim());
            ensure!(
                fits,
                "the {name} coordinates are {rows} × {columns}, but there are {} points to place",
                axis.len()
            );
            *axis = list.iter().copied().collect();
        }
        Ok(Geometry::Grid { axes, mirror: self.mirror.map(|mirror| (mirror.axis, mirror.strength)) })
    }
}

fn one_or_each<T: FromStr<Err = Error>>(text: &str) -> Result<(Option<T>, Vec<T>)> {
    let mut each: Vec<T> = text.split('/').map(|part| part.trim().parse()).collect::<Result<_>>()?;
    Ok((if each.len() == 1 { each.pop() } else { None }, each))
}

/// One setting for all components, or one for each, as they are written.
pub(super) fn written(each: impl IntoIterator<Item = impl ToString>) -> String {
    each.into_iter().map(|one| one.to_string()).collect::<Vec<_>>().join("/")
}

impl FromStr for Grid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sizes = text.split(['x', 'X', '×', ',']).map(|size| size.trim().parse().ok().filter(|&size| size > 0));
        sizes
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| Error::invalid(format!("{text:?} is not a shape such as 8x8x8")))
    }
}

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (axis, strength) = text.split_once(':').unwrap_or((text, "1"));
        match (axis.parse(), strength.parse()) {
            (Ok(axis), Ok(strength @ 0.0..=1.0)) => Ok(Self { axis, strength }),
            _ => Err(Error::invalid(format!("{text:?} is not an axis counted from 0, or AXIS:STRENGTH up to 1"))),
        }
    }
}
