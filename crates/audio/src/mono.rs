//! From several channels to one.

/// The polarity with which each channel of a recording joins the mean, so that none cancels another.
#[derive(Clone, Debug)]
pub struct Mixdown {
    /// One for each channel.
    gains: Vec<f32>,
}

impl Mixdown {
    /// Gives each channel the polarity that agrees with those before it in these interleaved `samples`.
    pub fn new(samples: &[f32], channels: usize) -> Self {
        let mut gains = vec![1.0 / channels as f32];
        for channel in 1..channels {
            let agreement = |frame: &[f32]| f64::from(frame[channel]) * f64::from(mix(frame, &gains));
            let is_inverted = samples.chunks_exact(channels).map(agreement).sum::<f64>() < 0.0;
            gains.push(if is_inverted { -gains[0] } else { gains[0] });
        }
        Self { gains }
    }

    pub fn mono(&self, samples: &[f32]) -> Vec<f32> {
        match self.gains.len() {
            1 => samples.to_vec(),
            channels => samples.chunks_exact(channels).map(|frame| mix(frame, &self.gains)).collect(),
        }
    }
}

fn mix(frame: &[f32], gains: &[f32]) -> f32 {
    frame.iter().zip(gains).map(|(sample, gain)| sample * gain).sum()
}
