//! What the segmenter makes of a whole recording, window by window.

use std::ops::Range;

use rayon::prelude::*;
use separate_audio::resample;
use separate_base::Result;

use crate::segmenter::{self, BATCH, CLASSES, Segmenter};
use crate::spectra::{FRAME_RATE, Grid, frames};

/// The segmenter's samples in one frame.
const STEP: usize = segmenter::RATE as usize / FRAME_RATE as usize;
const WINDOW_FRAMES: usize = segmenter::WINDOW / STEP;

pub struct Segments {
    /// In order. They overlap, unless the recording is long.
    pub windows: Vec<Window>,
    /// For each frame, the mean over the windows.
    pub voices: Vec<Voices>,
}

pub struct Window {
    pub frames: Range<usize>,
    /// The chance of each of the segmenter's classes, in each of those frames.
    chances: Vec<[f32; CLASSES]>,
}

/// The chance that one person speaks, and that two do.
#[derive(Clone, Copy, Default)]
pub struct Voices {
    pub one: f32,
    pub two: f32,
}

impl Voices {
    pub fn any(self) -> f32 {
        self.one + self.two
    }
}

impl Window {
    /// The chance that each local speaker is alone in a frame of the recording.
    pub fn alone(&self, frame: usize) -> [f32; 3] {
        std::array::from_fn(|local| self.chances[frame - self.frames.start][1 + local])
    }

    /// Its say in a frame, which is least at its edges, where it has no context.
    fn weight(&self, frame: usize) -> f32 {
        let place = ((frame - self.frames.start) as f32 + 0.5) / WINDOW_FRAMES as f32;
        0.05 + 4.0 * place * (1.0 - place)
    }
}

/// Runs the segmenter on sound as it is read.
pub(super) struct Segmenting<'a> {
    segmenter: &'a Segmenter,
    grid: Grid,
    length: usize,
    /// The first frame of each window.
    starts: Vec<usize>,
    /// The samples from the frame `first` on, at the segmenter's rate.
    samples: Vec<f32>,
    first: usize,
    windows: Vec<Window>,
}

impl<'a> Segmenting<'a> {
    /// For a recording of `length` frames. A short one needs all the evidence that it can get, and a long one speed.
    pub fn new(segmenter: &'a Segmenter, grid: Grid, length: usize) -> Self {
        let (last, hop) = (length.saturating_sub(WINDOW_FRAMES), (length / 120).clamp(frames(2.5), WINDOW_FRAMES));
        let starts = (0..last).step_by(hop).chain([last]).collect();
        Self { segmenter, grid, length, starts, samples: Vec::new(), first: 0, windows: Vec::new() }
    }

    /// Takes the `samples` that lie under the next so many `frames`.
    pub fn push(&mut self, samples: &[f32], frames: usize) -> Result<()> {
        // At some rates a frame is not quite a fiftieth of a second. It is heard as if it were.
        let step = self.grid.step();
        let converted = resample(samples.to_vec(), step as u32 * FRAME_RATE as u32, segmenter::RATE)?;
        let margin = (self.grid.window() - step) / 2 * STEP / step;
        self.samples.extend(&converted[margin..][..frames * STEP]);

        let (read, waiting) = (self.first + self.samples.len() / STEP, &self.starts[self.windows.len()..]);
        let ready = waiting.partition_point(|start| self.length.min(start + WINDOW_FRAMES) <= read);
        let enough = BATCH * rayon::current_num_threads().min(8);
        if ready == waiting.len() || ready >= enough {
            let starts = &waiting[..if ready == waiting.len() { ready } else { enough }];
            let windows: Vec<Window> = starts.par_chunks(BATCH).flat_map_iter(|starts| self.run(starts)).collect();
            self.windows.extend(windows);
            let needed = self.starts.get(self.windows.len()).map_or(read, |next| read.min(*next));
            self.samples.drain(..(needed - self.first) * STEP);
            self.first = needed;
        }
        Ok(())
    }

    pub fn finish(self) -> Segments {
        Segments::new(self.windows, self.length)
    }

    fn run(&self, starts: &[usize]) -> Vec<Window> {
        let frames = |start: &usize| *start..self.length.min(start + WINDOW_FRAMES);
        let samples = |start: &usize| &self.samples[(start - self.first) * STEP..][..frames(start).len() * STEP];
        let mut windows = Vec::new();
        for (start, own) in starts.iter().zip(self.segmenter.segment(&starts.iter().map(samples).collect::<Vec<_>>())) {
            let chances = (0..frames(start).len()).map(|frame| own[segmenter::frame_at(frame * STEP + STEP / 2)]);
            windows.push(Window { frames: frames(start), chances: chances.collect() });
        }
        windows
    }
}

impl Segments {
    fn new(windows: Vec<Window>, length: usize) -> Self {
        let (mut voices, mut weights) = (vec![Voices::default(); length], vec![0.0; length]);
        for window in &windows {
            for (frame, chances) in window.frames.clone().zip(&window.chances) {
                let weight = window.weight(frame);
                voices[frame].one += weight * chances[1..4].iter().sum::<f32>();
                voices[frame].two += weight * chances[4..].iter().sum::<f32>();
                weights[frame] += weight;
            }
        }
        for (voices, weight) in voices.iter_mut().zip(weights) {
            *voices = Voices { one: voices.one / weight, two: voices.two / weight };
        }
        Self { windows, voices }
    }

    /// How many of some `frames` are more likely overlap than not.
    pub fn overlap_within(&self, frames: Range<usize>) -> usize {
        self.voices[frames].iter().filter(|voices| voices.two > 0.5).count()
    }

    pub fn is_mostly_overlap(&self) -> bool {
        self.voices.iter().map(|voices| voices.two - voices.one).sum::<f32>() > 0.0
    }

    /// A window for every ten seconds, in which each frame surely has the class that `classes` gives.
    #[cfg(test)]
    pub fn certain(classes: &[usize]) -> Self {
        let window = |(index, classes): (usize, &[usize])| Window {
            frames: index * WINDOW_FRAMES..index * WINDOW_FRAMES + classes.len(),
            chances: classes.iter().map(|class| std::array::from_fn(|other| f32::from(other == *class))).collect(),
        };
        Self::new(classes.chunks(WINDOW_FRAMES).enumerate().map(window).collect(), classes.len())
    }
}
