//! Curves on labelled axes, as inline SVG.

use std::fmt;

use askama::Template;

use crate::axis::{Axis, Tick};
use crate::colour;

/// A curve is drawn through the extremes of at most this many runs of its points.
const MOST_RUNS: usize = 600;
/// The pixels across half of the page.
const HALF_PAGE: f64 = 520.0;

type Point = (f64, f64);

/// One line of a [`Chart`].
#[derive(Clone, Default)]
pub struct Curve {
    name: String,
    points: Vec<Point>,
    lower: Vec<Point>,
    upper: Vec<Point>,
    dotted: bool,
    colour: Option<usize>,
}

impl Curve {
    /// The line through these (x, y). Points that are not finite are left out.
    pub fn new(points: impl IntoIterator<Item = Point>) -> Self {
        Self { points: points.into_iter().collect(), ..Self::default() }
    }

    /// Gives it an entry in the legend.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Shades between a (lower, upper) pair at each point.
    pub fn band(self, bounds: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (lower, upper) = self.points.iter().zip(bounds).map(|(&(x, _), (low, high))| ((x, low), (x, high))).unzip();
        Self { lower, upper, ..self }
    }

    /// Marks each point.
    pub fn dotted(self) -> Self {
        Self { dotted: true, ..self }
    }

    /// Takes the colour of a chart's `index`-th curve.
    pub fn colour(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }
}

/// Curves on shared axes.
#[derive(Clone, Default)]
pub struct Chart {
    x_label: String,
    y_label: String,
    caption: String,
    curves: Vec<Curve>,
    categories: Vec<String>,
    ring: Option<Point>,
    falling_x: bool,
    log_x: bool,
    log_y: bool,
    size: (f64, f64),
}

impl Chart {
    /// An empty chart, sized for half the page's width.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), size: (HALF_PAGE, 230.0), ..Self::default() }
    }

    pub fn with(mut self, curve: Curve) -> Self {
        self.curves.push(curve);
        self
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Width and height in pixels, at which the text is 12 pixels high. The page is about 1,060 wide.
    pub fn size(self, width: f64, height: f64) -> Self {
        Self { size: (width, height), ..self }
    }

    /// Labels x = 0, 1, 2… with these words in place of numbers, and leaves the points unjoined.
    pub fn categories(self, categories: Vec<String>) -> Self {
        Self { categories, ..self }
    }

    /// Draws a ring around a point.
    pub fn ring(self, point: Point) -> Self {
        Self { ring: Some(point), ..self }
    }

    /// Lets x fall from left to right, as a chemical shift does.
    pub fn falling_x(self, falling_x: bool) -> Self {
        Self { falling_x, ..self }
    }

    pub fn log_x(self) -> Self {
        Self { log_x: true, ..self }
    }

    pub fn log_y(self) -> Self {
        Self { log_y: true, ..self }
    }

    /// The chart twice, at its own size and at a phone's, for a page whose styles show the one that fits.
    pub fn responsive(self) -> String {
        let narrow = self.clone().size(350.0, self.size.1.min(220.0));
        let width = if self.size.0 > HALF_PAGE { "whole" } else { "half" };
        format!(
            r#"<div class="sizes"><div class="{width}"><div class="roomy">{self}</div><div class="cramped">{narrow}</div></div></div>"#
        )
    }

    fn axes(&self, frame: &Frame) -> (Axis, Axis) {
        let points = || self.curves.iter().flat_map(|curve| [&curve.points, &curve.lower, &curve.upper]).flatten();
        let margin = if self.curves.iter().any(|curve| curve.dotted) { 0.08 } else { 0.0 };
        let across = if self.falling_x { (frame.right, frame.left) } else { (frame.left, frame.right) };
        (
            Axis::covering(points().map(|point| point.0), across, self.log_x, margin),
            Axis::covering(points().map(|point| point.1), (frame.bottom, frame.top), self.log_y, margin.max(0.02)),
        )
    }
}

impl fmt::Display for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = self.size;
        let frame = Frame { width, height, left: 66.0, right: width - 16.0, top: 8.0, bottom: height - 38.0 };
        let (x, y) = self.axes(&frame);
        let place = |point: &Point| (x.place(point.0), y.place(point.1));
        let placed =
            |points: &[Point]| thin(points.iter().map(place).filter(|(x, y)| x.is_finite() && y.is_finite()).collect());
        let shapes = self.curves.iter().enumerate().map(|(index, curve)| {
            let points = placed(&curve.points);
            Shape {
                name: &curve.name,
                colour: colour(curve.colour.unwrap_or(index)),
                line: path(points.iter().copied().filter(|_| self.categories.is_empty())),
                band: path(placed(&curve.lower).into_iter().chain(placed(&curve.upper).into_iter().rev())),
                dots: points.iter().filter(|_| curve.dotted).map(|(x, y)| format!("M{x:.1} {y:.1}h0")).collect(),
            }
        });
        let words =
            self.categories.iter().zip(0..).map(|(word, i)| Tick { at: x.place(i.into()), label: word.clone() });
        let x_ticks = if self.categories.is_empty() { x.ticks() } else { words.collect() };
        let (shapes, ring) = (shapes.collect(), self.ring.as_ref().map(place));
        Drawing { chart: self, frame, x_ticks, y_ticks: y.ticks(), shapes, ring }.fmt(formatter)
    }
}

/// Keeps the lowest and the highest point of each run, so that no peak is lost.
fn thin(points: Vec<Point>) -> Vec<Point> {
    if points.len() <= 2 * MOST_RUNS {
        return points;
    }
    let extremes = |run: &[Point]| {
        let lowest = run.iter().fold(run[0], |best, &point| if point.1 < best.1 { point } else { best });
        let highest = run.iter().fold(run[0], |best, &point| if point.1 > best.1 { point } else { best });
        if (lowest.0 <= highest.0) == (run[0].0 <= run[run.len() - 1].0) {
            [lowest, highest]
        } else {
            [highest, lowest]
        }
    };
    points.chunks(points.len().div_ceil(MOST_RUNS)).flat_map(extremes).collect()
}

fn path(points: impl Iterator<Item = Point>) -> String {
    points.enumerate().map(|(i, (x, y))| format!("{}{x:.1} {y:.1}", if i == 0 { 'M' } else { ' ' })).collect()
}

struct Frame {
    width: f64,
    height: f64,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

struct Shape<'a> {
    name: &'a str,
    colour: &'a str,
    line: String,
    band: String,
    dots: String,
}

#[derive(Template)]
#[template(path = "chart.html")]
struct Drawing<'a> {
    chart: &'a Chart,
    frame: Frame,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    shapes: Vec<Shape<'a>>,
    ring: Option<Point>,
}
