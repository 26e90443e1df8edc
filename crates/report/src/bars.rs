//! Bars over named points, in lanes that share the names, as inline SVG.

use std::fmt::{self, Write};

use askama::Template;

use crate::axis::{Axis, Tick};
use crate::{colour, longest, shortened};

const LEFT: f64 = 66.0;
/// Above each lane, for its title.
const GAP: f64 = 24.0;
/// The width that the bars fill if they can.
const WIDTH: f64 = 980.0;
/// The least and the most width of a bar that has a name.
const PITCH: std::ops::RangeInclusive<f64> = 10.0..=22.0;

/// One series of a lane.
struct Series {
    name: String,
    colour: &'static str,
    values: Vec<f64>,
}

/// One row of bars. Its series are stacked.
pub struct Lane {
    title: String,
    series: Vec<Series>,
    intervals: Vec<[f64; 2]>,
}

impl Lane {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), series: Vec::new(), intervals: Vec::new() }
    }

    /// Adds values of at least 0 on top of the others, in the colour of a chart's `index`-th curve. A name that is not
    /// empty goes into the legend.
    pub fn stack(mut self, name: impl Into<String>, index: usize, values: Vec<f64>) -> Self {
        self.series.push(Series { name: name.into(), colour: colour(index), values });
        self
    }

    /// Draws a line from the lower to the upper end over each bar.
    pub fn intervals(self, intervals: Vec<[f64; 2]>) -> Self {
        Self { intervals, ..self }
    }

    fn draw(&self, count: usize, pitch: f64, top: f64, bottom: f64) -> DrawnLane<'_> {
        let totals = (0..count).map(|at| self.series.iter().map(|series| series.values[at]).sum());
        let most = totals.chain(self.intervals.iter().map(|ends| ends[1])).fold(0.0, f64::max);
        let axis =
            Axis::covering([0.0, if most > 0.0 { 1.001 * most } else { 1.0 }].into_iter(), (bottom, top), false, 0.0);
        let middle = |at: usize| LEFT + (at as f64 + 0.5) * pitch;
        let mut bases = vec![0.0; count];
        let mut bars = Vec::new();
        for series in &self.series {
            let mut path = String::new();
            for (at, base) in bases.iter_mut().enumerate() {
                let from = axis.place(*base);
                *base += series.values[at];
                let _ = write!(path, "M{:.1} {from:.1}V{:.1}", middle(at), axis.place(*base));
            }
            bars.push(DrawnSeries { colour: series.colour, path });
        }
        let mut intervals = String::new();
        for (at, ends) in self.intervals.iter().enumerate() {
            let _ = write!(intervals, "M{:.1} {:.1}V{:.1}", middle(at), axis.place(ends[0]), axis.place(ends[1]));
        }
        let ticks = axis.ticks();
        let every = if bottom - top < 100.0 && ticks.len() > 4 { 2 } else { 1 };
        DrawnLane { title: &self.title, top, ticks: ticks.into_iter().step_by(every).collect(), bars, intervals }
    }
}

/// Lanes of bars. With names the figure keeps its size, and its bars scroll on a narrow page.
pub struct Bars {
    x_label: String,
    y_label: String,
    names: Vec<String>,
    lanes: Vec<Lane>,
}

impl Bars {
    /// `names` has one for each bar, or none.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>, names: &[String]) -> Self {
        let names = shortened(names);
        Self { x_label: x_label.into(), y_label: y_label.into(), names, lanes: Vec::new() }
    }

    pub fn with(mut self, lane: Lane) -> Self {
        self.lanes.push(lane);
        self
    }
}

impl fmt::Display for Bars {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let series = || self.lanes.iter().flat_map(|lane| &lane.series);
        let count = series().next().map_or(0, |series| series.values.len());
        let named = !self.names.is_empty();
        let filling = WIDTH / count.max(1) as f64;
        let pitch = if named { filling.clamp(*PITCH.start(), *PITCH.end()) } else { filling };
        let lane_height = if self.lanes.len() == 1 { 220.0 } else { 80.0 };
        let mut lanes = Vec::new();
        let mut bottom = 0.0;
        for lane in &self.lanes {
            let top = bottom + if lane.title.is_empty() { 8.0 } else { GAP };
            bottom = top + lane_height;
            lanes.push(lane.draw(count, pitch, top, bottom));
        }
        let name = |(at, name): (usize, &String)| Tick { at: LEFT + (at as f64 + 0.5) * pitch, label: name.clone() };
        Drawing {
            bars: self,
            right: LEFT + pitch * count as f64,
            bottom,
            height: bottom + longest(&self.names) + 10.0,
            // Bars with no names overlap a little, or seams would show between them.
            thickness: if named { 0.8 * pitch } else { pitch + 0.5 },
            names: self.names.iter().enumerate().map(name).collect(),
            legend: series().filter(|series| !series.name.is_empty()).collect(),
            lanes,
        }
        .fmt(formatter)
    }
}

struct DrawnSeries {
    colour: &'static str,
    path: String,
}

struct DrawnLane<'a> {
    title: &'a str,
    top: f64,
    ticks: Vec<Tick>,
    bars: Vec<DrawnSeries>,
    intervals: String,
}

#[derive(Template)]
#[template(path = "bars.html")]
struct Drawing<'a> {
    bars: &'a Bars,
    right: f64,
    bottom: f64,
    height: f64,
    thickness: f64,
    names: Vec<Tick>,
    legend: Vec<&'a Series>,
    lanes: Vec<DrawnLane<'a>>,
}
