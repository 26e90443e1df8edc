//! How loud each frame is and who the detector hears in it, in a few bytes.

/// Steps of a stored logarithm in one neper.
pub(super) const STEPS: f32 = 16.0;

#[derive(Clone, Debug)]
pub struct Detections {
    pub speakers: usize,
    /// Each frame's level in decibels.
    pub levels: Vec<f32>,
    /// For each frame, the log-odds that each speaker is heard.
    odds: Vec<i8>,
}

impl Detections {
    pub fn new(speakers: usize) -> Self {
        Self { speakers, levels: Vec::new(), odds: Vec::new() }
    }

    /// Frames of these `levels`, in which nothing tells one of the `speakers` from another.
    pub fn undecided(levels: Vec<f32>, speakers: usize) -> Self {
        Self { speakers, odds: vec![0; levels.len() * speakers], levels }
    }

    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// Adds a frame, with the log-odds that each speaker is heard.
    pub fn push(&mut self, level: f32, odds: &[f32]) {
        self.levels.push(level);
        self.odds.extend(odds.iter().map(|odds| (odds * STEPS).round() as i8));
    }

    /// The log-odds that a speaker is heard in a frame.
    pub fn odds(&self, frame: usize, speaker: usize) -> f32 {
        f32::from(self.odds[frame * self.speakers + speaker]) / STEPS
    }
}
