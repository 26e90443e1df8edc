//! A matrix as a coloured image, embedded as a PNG data URI.

use askama::Template;
use base64::Engine;
use ndarray::{Array2, ArrayView2, s};

use crate::{longest, number, shortened};

/// From dark to light, with lightness rising evenly.
const RAMP: [[u8; 3]; 6] = [[8, 8, 32], [58, 24, 108], [142, 40, 122], [218, 78, 88], [250, 160, 84], [252, 246, 196]];
/// The palette's last entry, for values that are not numbers. The others follow the ramp.
const BLANK: u8 = 255;
/// Larger matrices are averaged down to this many rows and columns.
const MOST_PIXELS: (usize, usize) = (512, 1200);

/// The side in pixels of a cell that has a name.
const CELL: f64 = 11.0;

/// What runs along one edge of an image.
#[derive(Clone)]
pub struct Edge {
    pub label: String,
    /// The name or place of the first point, and of the last.
    pub first: String,
    pub last: String,
}

/// A matrix as an image, with its first row at the top. NaN is grey.
#[derive(Template)]
#[template(path = "heat.html")]
pub struct HeatMap {
    pixels: Array2<f64>,
    low: f64,
    high: f64,
    aspect: f64,
    caption: String,
    key: Option<String>,
    edges: Option<[Edge; 2]>,
    names: Vec<String>,
    /// The names of the slices that the image is a sheet of, and how many of them are in a row.
    slices: (Vec<String>, usize),
}

impl HeatMap {
    /// Square cells, coloured from the least value to the greatest.
    pub fn new<T: Copy + Into<f64>>(values: ArrayView2<'_, T>) -> Self {
        let pixels = shrink(values);
        let (low, high) = (pixels.fold(f64::NAN, |a, &b| a.min(b)), pixels.fold(f64::NAN, |a, &b| a.max(b)));
        let aspect = values.ncols().max(1) as f64 / values.nrows().max(1) as f64;
        Self {
            pixels,
            low,
            high,
            aspect,
            caption: String::new(),
            key: None,
            edges: None,
            names: Vec::new(),
            slices: (Vec::new(), 1),
        }
    }

    /// The values at the two ends of the colour ramp.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { low, high, ..self }
    }

    /// Stretches the image to this width over height.
    pub fn aspect(self, aspect: f64) -> Self {
        Self { aspect, ..self }
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Shows the colour ramp and its ends, in this unit, after the caption.
    pub fn key(self, unit: &str) -> Self {
        Self { key: Some(unit.to_owned()), ..self }
    }

    /// Says what runs down the image, and across it.
    pub fn edges(self, edges: [Edge; 2]) -> Self {
        Self { edges: Some(edges), ..self }
    }

    /// Names each row and each column of a square matrix. The figure then keeps its size, but on a phone.
    pub fn names(self, names: &[String]) -> Self {
        Self { names: shortened(names), ..self }
    }

    /// Names the slices of which the image has so many `across`.
    pub fn slices(self, names: Vec<String>, across: usize) -> Self {
        Self { slices: (names, across), ..self }
    }

    pub fn gradient(&self) -> String {
        RAMP.map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}")).join(",")
    }

    pub fn data_uri(&self) -> String {
        // Encoding into memory fails only for an image with no pixels, which then shows its caption.
        let png = self.png().unwrap_or_default();
        format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png))
    }

    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let top = f64::from(BLANK - 1);
        let shade = |value: &f64| match value.is_nan() {
            true => BLANK,
            false => ((value - self.low) / (self.high - self.low) * top).round().clamp(0.0, top) as u8,
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.pixels.ncols() as u32, self.pixels.nrows() as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette((0..BLANK).flat_map(colour).chain([216, 222, 228]).collect::<Vec<u8>>());
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels.iter().map(shade).collect::<Vec<u8>>())?;
        writer.finish()?;
        Ok(bytes)
    }
}

fn colour(shade: u8) -> [u8; 3] {
    let along = f64::from(shade) / f64::from(BLANK) * (RAMP.len() - 1) as f64;
    let (from, to, part) = (RAMP[along as usize], RAMP[along as usize + 1], along.fract());
    std::array::from_fn(|i| (f64::from(from[i]) * (1.0 - part) + f64::from(to[i]) * part).round() as u8)
}

/// The mean of the finite values under each pixel.
fn shrink<T: Copy + Into<f64>>(values: ArrayView2<'_, T>) -> Array2<f64> {
    let (rows, columns) = values.dim();
    let (height, width) = (rows.min(MOST_PIXELS.0), columns.min(MOST_PIXELS.1));
    Array2::from_shape_fn((height, width), |(y, x)| {
        let under = s![y * rows / height..(y + 1) * rows / height, x * columns / width..(x + 1) * columns / width];
        let finite = values.slice(under).into_iter().map(|&value| value.into()).filter(|value: &f64| value.is_finite());
        let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        sum / count
    })
}
