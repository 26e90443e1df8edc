//! From several channels to one.

/// The mean of the channels, each with the polarity that agrees with those before it, so that none cancels.
pub fn mono(samples: &[f32], channels: usize) -> Vec<f32> {
    if channels == 1 {
        return samples.to_vec();
    }
    let channel =
        |index: usize| samples.iter().skip(index).step_by(channels).map(move |sample| sample / channels as f32);
    let mut sum: Vec<f32> = channel(0).take(samples.len() / channels).collect();
    for index in 1..channels {
        let sign = sum.iter().zip(channel(index)).map(|(sum, sample)| sum * sample).sum::<f32>().signum();
        sum.iter_mut().zip(channel(index)).for_each(|(sum, sample)| *sum += sign * sample);
    }
    sum
}
