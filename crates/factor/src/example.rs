//! Synthetic matrices whose factors are known.

use std::str::FromStr;

use ndarray::{Array2, array};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use separate_base::{Error, Result};
use separate_math::random::{Random, seeded};

use crate::gp::{Covariance, Geometry, Side};
use crate::report::NamedAxis;
use crate::{Fit, Link};

/// The rows and the columns of the reaction.
const SHIFTS: usize = 450;
const TIMES: usize = 50;

/// A matrix to try the method on. Written `plane`, `toy`, `phantom` or `reaction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Example {
    /// 600 points in a plane, along three rays.
    Plane,
    /// The kind of toy problem in Schmidt and Laurberg (2008): 100 × 200, from two components drawn from the prior
    /// (`rbf:7.07`, half-normal rows and exponential columns), with noise of standard deviation 5.
    Toy,
    /// A made-up ³¹P chemical-shift scan of a head: 369 frequencies at each point of an 8 × 8 × 8 grid, from a brain
    /// inside a shell of muscle, at a signal-to-noise ratio of −15 dB.
    Phantom,
    /// Made-up Raman spectra of a reaction A → B → C, at 450 shifts and 50 times, on a fluorescence that fades.
    Reaction,
}

/// An example's data, and the factors that made it.
#[derive(Clone, Debug)]
pub struct Generated {
    /// DH plus noise, and any background.
    pub x: Array2<f64>,
    /// The true D.
    pub d: Array2<f64>,
    /// The true H.
    pub h: Array2<f64>,
}

impl Example {
    /// The same seed gives the same data.
    pub fn generate(self, seed: u64) -> Generated {
        let mut random = seeded(seed, 1 << 34);
        let (d, h) = match self {
            Self::Plane => plane(&mut random),
            Self::Toy => (
                smooth(100, Link::HalfNormal, 0.8, &mut random).reversed_axes(),
                smooth(200, Link::Exponential, 1.0, &mut random),
            ),
            Self::Phantom => (spectra(), tissues()),
            Self::Reaction => (raman(&mut random), kinetics()),
        };
        let clean = d.dot(&h);
        let noise = match self {
            Self::Plane | Self::Reaction => 0.02,
            Self::Toy => 5.0,
            Self::Phantom => root_mean_square(&clean) * 10_f64.powf(15.0 / 20.0),
        };
        let mut x = normal(clean.dim(), &mut random) * noise + clean;
        if self == Self::Reaction {
            x += &fluorescence();
        }
        Generated { x, d, h }
    }

    /// The axes of its rows and of its columns, for [`FactorFolder::axes`](crate::report::FactorFolder::axes).
    pub fn axes(self) -> [Vec<NamedAxis>; 2] {
        let axis = |name: &str, places: Vec<f64>| NamedAxis { name: name.to_owned(), places };
        let space = ["x", "y", "z"].map(|name| axis(name, (1..=8).map(f64::from).collect()));
        match self {
            Self::Phantom => [vec![axis("ppm", (0..369).map(shift).collect())], space.into()],
            Self::Reaction => [
                vec![axis("Raman shift (1/cm)", (0..SHIFTS).map(wavenumber).collect())],
                vec![axis("minutes", (0..TIMES).map(|time| time as f64).collect())],
            ],
            _ => Default::default(),
        }
    }
}

impl Generated {
    /// The root-mean-square difference between a fit of this example and its noiseless matrix.
    ///
    /// # Panics
    /// If the fit is of a matrix of another shape.
    pub fn error(&self, fit: &Fit) -> f64 {
        root_mean_square(&(fit.product() - self.d.dot(&self.h)))
    }
}

fn root_mean_square(values: &Array2<f64>) -> f64 {
    (values.pow2().sum() / values.len() as f64).sqrt()
}

fn normal(shape: (usize, usize), random: &mut Random) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal))
}

fn plane(random: &mut Random) -> (Array2<f64>, Array2<f64>) {
    let angles = array![12.0, 45.0, 78.0].mapv(f64::to_radians);
    let d = Array2::from_shape_fn((2, 3), |(axis, k)| if axis == 0 { angles[k].cos() } else { angles[k].sin() });
    (d, Array2::from_shape_fn((3, 600), |(k, point)| if point % 3 == k { random.sample(Exp1) } else { 0.0 }))
}

/// Two components drawn from the prior.
fn smooth(points: usize, link: Link, mean: f64, random: &mut Random) -> Array2<f64> {
    let line = Geometry::Grid { axes: vec![Geometry::steps(points)], mirror: None };
    let root = line.root(Covariance::Rbf, &[50_f64.sqrt()]).expect("a grid always has a root");
    let latent = normal((2, root.shape().1), random);
    Side { root, links: vec![link.function()], mean }.unfold(latent.view()).0
}

/// From +10 to −20 ppm.
fn shift(bin: usize) -> f64 {
    10.0 - 30.0 * bin as f64 / 368.0
}

/// Lorentzian lines.
fn spectra() -> Array2<f64> {
    // Shift and half-width in ppm, then the height in brain and in muscle: phosphomonoesters, inorganic phosphate,
    // phosphodiesters, phosphocreatine, and the three phosphates of ATP.
    const LINES: [(f64, f64, [f64; 2]); 7] = [
        (6.7, 0.45, [0.45, 0.03]),
        (4.9, 0.3, [0.3, 0.15]),
        (2.9, 0.6, [0.7, 0.05]),
        (0.0, 0.25, [0.8, 2.0]),
        (-2.5, 0.4, [0.45, 0.35]),
        (-7.6, 0.4, [0.55, 0.35]),
        (-16.3, 0.5, [0.3, 0.25]),
    ];
    Array2::from_shape_fn((369, 2), |(bin, tissue)| {
        let shift = shift(bin);
        LINES.iter().map(|(centre, width, heights)| heights[tissue] / (1.0 + ((shift - centre) / width).powi(2))).sum()
    })
}

/// A soft ball inside a shell that is thicker low down and at the back, symmetric along the first axis.
fn tissues() -> Array2<f64> {
    Array2::from_shape_fn((2, 512), |(tissue, voxel)| {
        let [across, along, up] = [voxel / 64, voxel / 8 % 8, voxel % 8].map(|index| index as f64 - 3.5);
        let radius = (across.powi(2) + (along / 1.1).powi(2) + (up - 0.4).powi(2)).sqrt();
        match tissue {
            0 => 1.0 / (1.0 + ((radius - 2.3) / 0.35).exp()),
            _ => (-(radius - 3.6).powi(2)).exp() * (0.6 - 0.08 * up + 0.05 * along),
        }
    })
}

fn wavenumber(row: usize) -> f64 {
    350.0 + 3.0 * row as f64
}

/// Three spectra of seven Lorentzian lines each.
fn raman(random: &mut Random) -> Array2<f64> {
    let mut spectra = Array2::zeros((SHIFTS, 3));
    for line in 0..21 {
        let [centre, width, height] = [400.0..1650.0, 7.0..16.0, 0.2..1.0].map(|range| random.random_range(range));
        for (row, value) in spectra.column_mut(line % 3).iter_mut().enumerate() {
            *value += height / (1.0 + f64::powi((wavenumber(row) - centre) / width, 2));
        }
    }
    spectra
}

/// Two first-order steps, at these rates a minute.
fn kinetics() -> Array2<f64> {
    const RATES: [f64; 2] = [0.15, 0.06];
    Array2::from_shape_fn((3, TIMES), |(substance, minute)| {
        let [first, second] = RATES.map(|rate| (-rate * minute as f64).exp());
        let between = RATES[0] / (RATES[1] - RATES[0]) * (first - second);
        [first, between, (1.0 - first - between).max(0.0)][substance]
    })
}

/// Two broad bands, which fade at different rates.
fn fluorescence() -> Array2<f64> {
    Array2::from_shape_fn((SHIFTS, TIMES), |(row, minute)| {
        let band =
            |centre: f64, rate: f64| (-((wavenumber(row) - centre) / 550.0).powi(2) - rate * minute as f64).exp();
        2.5 * band(750.0, 0.05) + 1.5 * band(1400.0, 0.01)
    })
}

impl FromStr for Example {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "plane" => Ok(Self::Plane),
            "toy" => Ok(Self::Toy),
            "phantom" => Ok(Self::Phantom),
            "reaction" => Ok(Self::Reaction),
            _ => Err(Error::invalid(format!("{text:?} is not plane, toy, phantom or reaction"))),
        }
    }
}
