//! Holding the delay steady between two devices whose clocks differ.

/// The mean queue may stray by this share of the cushion before frames slip. Within it the sound is untouched.
const SLACK: f64 = 0.4;
/// A queue that is this much too long has built up in a stall, and is cut at once.
const STALL: f64 = 0.06;

/// What to do with the next block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Correction {
    None,
    /// Play it a little shorter, or longer.
    Shorten,
    Lengthen,
    /// Leave it out.
    Skip,
}

pub(super) struct Pace {
    /// The queue to aim for, as seen just before a block is added.
    target: f64,
    slack: f64,
    /// Blocks come this many times as often as usual, so each counts for less, and only one in so many slips.
    density: usize,
    blocks: usize,
    mean: f64,
    skipping: bool,
}

impl Pace {
    /// `cushion` is the part of the `target` that the devices' buffers do not need.
    pub(super) fn new(target: f64, cushion: f64, density: usize) -> Self {
        Self { target, slack: SLACK * cushion, density, blocks: 0, mean: target, skipping: false }
    }

    pub(super) fn judge(&mut self, queued: f64) -> Correction {
        self.skipping = queued > self.target + if self.skipping { self.slack } else { STALL };
        let weight = 0.02 / self.density as f64;
        self.mean = if self.skipping { self.target } else { self.mean + weight * (queued - self.mean) };
        self.blocks = (self.blocks + 1) % self.density;
        match self.mean - self.target {
            _ if self.skipping => Correction::Skip,
            _ if self.blocks > 0 => Correction::None,
            excess if excess > self.slack => Correction::Shorten,
            excess if excess < -self.slack => Correction::Lengthen,
            _ => Correction::None,
        }
    }
}

/// Leaves out or repeats one mono sample in five hundred, each where the signal moves least.
pub(super) fn slip(block: &mut Vec<f32>, correction: Correction) {
    for start in (0..block.len().saturating_sub(1)).step_by(500).rev() {
        let movement = |at: &usize| (block[*at + 1] - block[*at]).abs().to_bits();
        let Some(at) = (start..(start + 500).min(block.len() - 1)).min_by_key(movement) else { continue };
        match correction {
            Correction::Shorten => drop(block.remove(at)),
            Correction::Lengthen => block.insert(at, block[at]),
            Correction::None | Correction::Skip => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_queue_returns_to_its_target_after_a_stall_and_under_drift() {
        let kinds = [-1e-3, 0.0, 1e-3].into_iter().flat_map(|drift| [(drift, 0.02, 1), (drift, 0.005, 6)]);
        for (drift, cushion, density) in kinds {
            let (mut pace, mut queued, mut untouched) = (Pace::new(0.03, cushion, density), 0.03, 0);
            for hop in 0..20_000 {
                let (correction, mut block) = (pace.judge(queued), vec![0.0; 768 / density]);
                slip(&mut block, correction);
                untouched += usize::from(correction == Correction::None);
                queued += if correction == Correction::Skip { 0.0 } else { block.len() as f64 / 48e3 };
                queued += if hop == 5000 { 1.0 } else { -0.016 / density as f64 * (1.0 + drift) };
                let steady = (queued - 0.03).abs() < 0.75 * cushion;
                assert!((5000..5000 + 100 * density).contains(&hop) || steady, "{drift} {hop} {queued}");
            }
            assert!(drift != 0.0 || untouched > 20_000 - 100 * density);
        }
    }
}
