//! One factor's components, as curves or as images.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::factor::Prior;
use crate::report::plot::{Chart, Curve, HeatMap};

/// More components than this get a chart each.
const MOST_IN_A_CHART: usize = 4;
const MOST_SHOWN: usize = 100;
const SLICES_IN_A_ROW: usize = 8;

/// One side of the matrix: what its points are called, and where they lie.
pub(super) struct Points<'a> {
    pub label: &'a str,
    pub names: &'a [String],
    grid: &'a [usize],
    /// Each point's index and place on an axis, in rising order of place.
    places: Vec<(usize, f64)>,
}

/// Figures, and the class of the panel that holds them.
pub(super) struct Panel {
    pub class: &'static str,
    pub figures: Vec<String>,
    pub left_out: usize,
}

impl<'a> Points<'a> {
    pub fn new(label: &'a str, count: usize, names: &'a [String], prior: &'a Prior) -> Self {
        let coordinates = prior.coordinates.first().map(|list| list.iter().copied().collect());
        let numbered = names.iter().map(|name| name.parse().ok().filter(|place: &f64| place.is_finite())).collect();
        let given = [coordinates, numbered].into_iter().flatten().find(|places: &Vec<f64>| places.len() == count);
        let places = given.unwrap_or_else(|| (1..=count).map(|place| place as f64).collect());
        let mut places: Vec<(usize, f64)> = places.into_iter().enumerate().collect();
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { label, names, grid: prior.grid.as_ref().map_or(&[], |grid| &grid.0), places }
    }

    pub fn is_grid(&self) -> bool {
        self.grid.len() > 1
    }

    /// A value at each point, with the ends of its interval if there are any.
    pub fn curve(&self, values: ArrayView1<'_, f64>, ends: Option<[ArrayView1<'_, f64>; 2]>) -> Curve {
        let curve = Curve::new(self.places.iter().map(|&(index, place)| (place, values[index])));
        let curve = if self.places.len() <= 40 { curve.dotted() } else { curve };
        match ends {
            Some([lower, upper]) => curve.band(self.places.iter().map(|&(index, _)| (lower[index], upper[index]))),
            None => curve,
        }
    }

    /// The values on the grid's last two axes. The slices along any others are set side by side.
    pub fn image(&self, values: ArrayView1<'_, f64>) -> HeatMap {
        let &[.., height, width] = self.grid else { return HeatMap::new(values.insert_axis(ndarray::Axis(0))) };
        let slices = values.len() / (height * width);
        let across = slices.min(SLICES_IN_A_ROW.max(slices.isqrt()));
        let mut sheet =
            Array2::from_elem((slices.div_ceil(across) * (height + 1) - 1, across * (width + 1) - 1), f64::NAN);
        for (index, &value) in values.iter().enumerate() {
            let (slice, y, x) = (index / (height * width), index / width % height, index % width);
            sheet[[slice / across * (height + 1) + y, slice % across * (width + 1) + x]] = value;
        }
        HeatMap::new(sheet.view())
    }

    /// `components` has one in each row, as do the ends of their intervals.
    pub fn panel(&self, components: ArrayView2<'_, f64>, ends: Option<[ArrayView2<'_, f64>; 2]>) -> Panel {
        let (rank, name) = (components.nrows().min(MOST_SHOWN), |k: usize| format!("component {}", k + 1));
        let curve =
            |k: usize| self.curve(components.row(k), ends.map(|ends| ends.map(|end| end.slice_move(s![k, ..]))));
        let (class, figures) = if self.is_grid() {
            let tiles = self.grid.len() == 2 && rank > 2 * MOST_IN_A_CHART;
            let images = (0..rank).flat_map(|k| {
                let width = ends.map(|[lower, upper]| {
                    self.image((&upper.row(k) - &lower.row(k)).view()).caption("width of its interval")
                });
                [self.image(components.row(k)).caption(name(k))].into_iter().chain(width)
            });
            let class = if tiles {
                "tiles"
            } else if self.grid.len() == 2 {
                "narrow"
            } else {
                "wide"
            };
            (class, images.map(|image| if tiles { image } else { image.key("") }.to_string()).collect())
        } else if rank <= MOST_IN_A_CHART {
            let chart = (0..rank)
                .fold(Chart::new(self.label, "").size(1060.0, 260.0), |chart, k| chart.with(curve(k).named(name(k))));
            ("wide", vec![chart.to_string()])
        } else {
            let chart = |k| Chart::new(self.label, "").size(340.0, 150.0).with(curve(k)).caption(name(k)).to_string();
            ("narrow", (0..rank).map(chart).collect())
        };
        Panel { class, figures, left_out: components.nrows() - rank }
    }

    /// For each component, the named points at which it most exceeds the others.
    pub fn leaders(&self, components: ArrayView2<'_, f64>) -> Vec<String> {
        if self.names.iter().all(|name| name.parse::<f64>().is_ok()) {
            return Vec::new();
        }
        let totals = components.sum_axis(ndarray::Axis(0));
        let lead = |component: ArrayView1<'_, f64>| {
            let excess = &component - (&totals - &component) / (components.nrows() - 1).max(1) as f64;
            let mut order: Vec<usize> = (0..excess.len()).filter(|&point| excess[point] > 0.0).collect();
            order.sort_by(|&a, &b| excess[b].total_cmp(&excess[a]));
            order.iter().take(8).map(|&point| self.names[point].as_str()).collect::<Vec<_>>().join(", ")
        };
        components.outer_iter().take(MOST_SHOWN).map(lead).collect()
    }
}
