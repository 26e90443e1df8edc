//! Rounding tracks to integers that add up exactly to the rounded mixture.

pub(super) struct Rounding {
    /// The latest block of each track.
    pub tracks: Vec<Vec<i32>>,
    /// Samples so far at which a track would have clipped, and those at which all tracks together did.
    pub clipped: u64,
    pub lost: u64,
}

impl Rounding {
    pub(super) fn new(tracks: usize) -> Self {
        Self { tracks: vec![Vec::new(); tracks], clipped: 0, lost: 0 }
    }

    pub(super) fn round(&mut self, bits: u16, tracks: &[Vec<f32>], mixture: &[f32]) {
        let scale = (1_u64 << (bits - 1)) as f64;
        let (low, high) = (-scale as i64, scale as i64 - 1);
        let nearest =
            |sample: f32| (f64::from(sample).clamp(-1e3, 1e3) * scale + 0.5_f64.copysign(sample.into())) as i64;
        for rounded in &mut self.tracks {
            rounded.resize(mixture.len(), 0);
        }
        for (index, sample) in mixture.iter().enumerate() {
            let mut owed = nearest(*sample);
            let mut clipped = false;
            for (rounded, track) in self.tracks.iter_mut().zip(tracks) {
                let value = nearest(track[index]);
                clipped |= value < low || value > high;
                rounded[index] = value.clamp(low, high) as i32;
                owed -= i64::from(rounded[index]);
            }
            for rounded in self.tracks.iter_mut().rev() {
                let before = i64::from(rounded[index]);
                rounded[index] = (before + owed).clamp(low, high) as i32;
                owed -= i64::from(rounded[index]) - before;
            }
            self.clipped += u64::from(clipped);
            // A float of exactly 1 is one step too high, which is rounding and no loss.
            self.lost += u64::from(owed.unsigned_abs() > tracks.len() as u64);
        }
    }
}
