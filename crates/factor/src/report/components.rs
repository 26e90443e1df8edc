//! One factor's components, as curves, bars or images.

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use separate_report::{Bars, Chart, Curve, Edge, HeatMap, Lane, number};
use separate_table::Names;

use super::NamedAxis;
use crate::Prior;

/// More components than this get a chart each.
const MOST_IN_A_CHART: usize = 4;
const MOST_SHOWN: usize = 100;
/// More points than this do not get a bar each.
pub(super) const MOST_BARS: usize = 400;
const SLICES_IN_A_ROW: usize = 8;

/// One side of the matrix: what its points are called, and where they lie.
pub(super) struct Points<'a> {
    pub label: String,
    pub names: &'a [String],
    /// Each axis of their grid, if they form one.
    grid: Vec<NamedAxis>,
    /// Each point's index and place on an axis, in rising order of place.
    places: Vec<(usize, f64)>,
    /// Whether those places mean something, as wavelengths or times do.
    on_axis: bool,
    /// Whether they were given from the highest to the lowest.
    falls: bool,
}

/// Figures, and the class of the panel that holds them.
pub(super) struct Panel {
    pub class: &'static str,
    pub figures: Vec<String>,
    pub left_out: usize,
}

/// A factor, and how to speak of it.
pub(super) struct Factor<'a> {
    /// A component in each row.
    pub values: ArrayView2<'a, f64>,
    /// The lower and upper ends of their intervals.
    pub ends: Option<[ArrayView2<'a, f64>; 2]>,
    pub components: &'a [String],
    pub colours: &'a [usize],
    /// What the values are measured in.
    pub unit: &'a str,
}

impl<'a> Points<'a> {
    /// `heading` is what the file calls the points, if anything. `side` is `row` or `column`.
    pub fn new(
        side: &str,
        heading: &str,
        count: usize,
        names: &'a [String],
        prior: &Prior,
        axes: &[NamedAxis],
    ) -> Self {
        let grid = grid(count, prior, axes);
        let line = axes.first().filter(|_| grid.is_empty());
        let fitting = |places: Option<Vec<f64>>| places.filter(|places| places.len() == count);
        let coordinates = fitting(line.map(|axis| axis.places.clone()));
        let coordinates = coordinates.or(fitting(prior.coordinates.first().map(|list| list.iter().copied().collect())));
        // Ids are numbers too, but they are no axis. Nor are numbered names, such as `sample 1`.
        let is_numeric = names.first().is_some_and(|name| !name.starts_with(char::is_alphabetic));
        let numbered = fitting(Names::numbers(names).ok())
            .filter(|places| is_numeric && (places.is_sorted() || places.iter().rev().is_sorted()));
        let label = match line.filter(|axis| !axis.name.is_empty()) {
            Some(axis) => axis.name.clone(),
            None if coordinates.is_some() && coordinates != Names::numbers(names).ok() => format!("{side} coordinate"),
            None if heading.is_empty() => side.to_owned(),
            None => heading.to_owned(),
        };
        let given = coordinates.or(numbered);
        let on_axis = given.is_some() || prior.has_kernel() || prior.unimodal;
        let places = given.unwrap_or_else(|| (1..=count).map(|place| place as f64).collect());
        let falls = !places.is_sorted() && places.iter().rev().is_sorted();
        let mut places: Vec<(usize, f64)> = places.into_iter().enumerate().collect();
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { label, names, grid, places, on_axis, falls }
    }

    /// An empty chart along these points.
    pub fn chart(&self, unit: &str) -> Chart {
        Chart::new(&self.label, unit).falling_x(self.falls)
    }

    /// A point's name, or else its number.
    pub fn name(&self, point: usize) -> String {
        self.names.get(point).cloned().unwrap_or_else(|| (point + 1).to_string())
    }

    /// The points as the edge of an image.
    pub fn edge(&self) -> Edge {
        let end = |point: usize| {
            let place = self.places.iter().find(|(index, _)| *index == point).map_or(0.0, |(_, place)| *place);
            let name = self.names.get(point).filter(|name| !self.on_axis && name.chars().count() <= 10);
            name.cloned().unwrap_or(if self.on_axis { number(place) } else { (point + 1).to_string() })
        };
        Edge { label: self.label.clone(), first: end(0), last: end(self.places.len() - 1) }
    }

    /// Whether each point is a thing of its own with a name, and they are few enough to get a bar each.
    pub fn are_named_bars(&self) -> bool {
        let words = Names::numbers(self.names).is_err();
        !self.is_grid() && (words || !self.on_axis) && (1..=MOST_BARS).contains(&self.names.len())
    }

    /// The points in the order of their axis, if they lie on one.
    pub fn axis_order(&self) -> Option<Vec<usize>> {
        (self.on_axis && !self.is_grid()).then(|| self.places.iter().map(|&(index, _)| index).collect())
    }

    /// The places of the first and last points on their axis.
    pub fn ends(&self) -> [f64; 2] {
        [self.places[0].1, self.places[self.places.len() - 1].1]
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
    pub fn image(&self, values: ArrayView1<'_, f64>, has_axes: bool) -> HeatMap {
        let [outer @ .., down, along] = &self.grid[..] else {
            return HeatMap::new(values.insert_axis(ndarray::Axis(0)));
        };
        let (height, width) = (down.places.len(), along.places.len());
        let slices = values.len() / (height * width);
        let across = slices.min(SLICES_IN_A_ROW.max(slices.isqrt()));
        let mut sheet =
            Array2::from_elem((slices.div_ceil(across) * (height + 1) - 1, across * (width + 1) - 1), f64::NAN);
        for (index, &value) in values.iter().enumerate() {
            let (slice, y, x) = (index / (height * width), index / width % height, index % width);
            sheet[[slice / across * (height + 1) + y, slice % across * (width + 1) + x]] = value;
        }
        let edge = |axis: &NamedAxis| {
            let [first, last] = [axis.places[0], axis.places[axis.places.len() - 1]].map(number);
            match outer {
                [] => Edge { label: axis.name.clone(), first, last },
                _ => {
                    Edge { label: format!("{} {first}–{last}", axis.name), first: String::new(), last: String::new() }
                }
            }
        };
        let name = |mut slice: usize| {
            let mut parts = Vec::new();
            for axis in outer.iter().rev() {
                parts.insert(0, format!("{} {}", axis.name, number(axis.places[slice % axis.places.len()])));
                slice /= axis.places.len();
            }
            parts.join(", ")
        };
        let image = HeatMap::new(sheet.view());
        if !has_axes {
            return image;
        }
        image.edges([edge(down), edge(along)]).slices((0..slices).map(name).collect(), across)
    }

    pub fn panel(&self, factor: &Factor<'_>) -> Panel {
        let rank = factor.values.nrows().min(MOST_SHOWN);
        let left_out = factor.values.nrows() - rank;
        if self.is_grid() {
            return Panel { left_out, ..self.images(factor, rank) };
        }
        if self.are_named_bars() {
            return Panel { class: "wide", figures: vec![self.bars(factor, rank).to_string()], left_out };
        }
        let curve = |k: usize| {
            self.curve(factor.values.row(k), factor.ends.map(|ends| ends.map(|end| end.slice_move(s![k, ..]))))
        };
        let mut chart = self.chart(factor.unit);
        if rank <= MOST_IN_A_CHART {
            for k in 0..rank {
                chart = chart.with(curve(k).named(&factor.components[k]));
            }
            return Panel { class: "wide", figures: vec![chart.size(1060.0, 260.0).responsive()], left_out };
        }
        let alone = |k: usize| {
            chart
                .clone()
                .size(340.0, 170.0)
                .with(curve(k).colour(factor.colours[k]))
                .caption(&factor.components[k])
                .to_string()
        };
        Panel { class: "narrow", figures: (0..rank).map(alone).collect(), left_out }
    }

    fn images(&self, factor: &Factor<'_>, rank: usize) -> Panel {
        let tiles = self.grid.len() == 2 && rank > 2 * MOST_IN_A_CHART;
        let mut images = Vec::new();
        for k in 0..rank {
            images.push(self.image(factor.values.row(k), !tiles).caption(&factor.components[k]));
            if let Some([lower, upper]) = factor.ends {
                images
                    .push(self.image((&upper.row(k) - &lower.row(k)).view(), !tiles).caption("width of its interval"));
            }
        }
        let class = match self.grid.len() {
            2 if tiles => "tiles",
            2 => "narrow",
            _ => "wide",
        };
        let figures = images.into_iter().map(|image| if tiles { image } else { image.key("") }.to_string()).collect();
        Panel { class, figures, left_out: 0 }
    }

    fn bars(&self, factor: &Factor<'_>, rank: usize) -> Bars {
        let mut bars = Bars::new(&self.label, factor.unit, self.names);
        for k in 0..rank {
            let mut lane = Lane::new(&factor.components[k]).stack("", factor.colours[k], factor.values.row(k).to_vec());
            if let Some([lower, upper]) = factor.ends {
                lane = lane
                    .intervals(lower.row(k).iter().zip(upper.row(k)).map(|(&lower, &upper)| [lower, upper]).collect());
            }
            bars = bars.with(lane);
        }
        bars
    }

    /// For each component, the named points at which it most exceeds the others.
    pub fn leaders(&self, components: ArrayView2<'_, f64>) -> Vec<String> {
        if self.names.iter().all(|name| name.parse::<f64>().is_ok())
            || (self.on_axis && Names::numbers(self.names).is_ok())
        {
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

/// Each axis of the grid that so many points form, by the prior or else by the report's own `axes`.
fn grid(count: usize, prior: &Prior, axes: &[NamedAxis]) -> Vec<NamedAxis> {
    let sizes =
        prior.grid.as_ref().map_or_else(|| axes.iter().map(|axis| axis.places.len()).collect(), |grid| grid.0.clone());
    if sizes.len() < 2 || sizes.iter().product::<usize>() != count {
        return Vec::new();
    }
    let axis = |(index, size): (usize, &usize)| {
        let given = axes.get(index).filter(|_| axes.len() == sizes.len());
        let name =
            given.map(|axis| axis.name.clone()).filter(|name| !name.is_empty()).unwrap_or(format!("axis {index}"));
        let coordinates = prior.coordinates.get(index).map(|list| list.iter().copied().collect());
        let mut lists = coordinates.into_iter().chain(given.map(|axis| axis.places.clone()));
        let places = lists
            .find(|places| places.len() == *size)
            .unwrap_or_else(|| (1..=*size).map(|place| place as f64).collect());
        NamedAxis { name, places }
    };
    sizes.iter().enumerate().map(axis).collect()
}
