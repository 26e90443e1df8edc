//! Telling what is always there from what comes and goes, for the rest and for room tone.

use ndarray::{Array1, s};
use separate_audio::{Bands, Framing, Level};
use separate_simd::math;

use super::floor::Floor;
use crate::model::Model;

/// Pauses louder than this, against their source, hold a noise that the dictionary has learned too.
const AUDIBLE_PAUSE_DB: f32 = -33.0;
/// Pauses that differ by less than this in colour are of one room.
const SAME_ROOM_DB: f32 = 2.5;

/// The noise's power is taken to be this many times its estimate, so that its peaks are not mistaken for a source.
const MARGIN: f32 = 1.8;
/// Room tone is only shared, not removed, so a wide margin costs little and steadies it.
const ROOM_TONE_MARGIN: f32 = 6.0;
/// The weight of the frame before in the foreground's expected power, at the even window's hop.
const SMOOTHING: f32 = 0.75;

/// Who gets the background, and how it is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The rest gets it. The floor is one more atom beside dictionaries that do not know the noise.
    UnknownNoise,
    /// The rest gets it. The dictionaries hold the noise too, so the floor alone decides.
    NoiseInExamples,
    /// The known sources are the noise, and the rest gets what rises above the floor.
    KnownNoise,
    /// There is no rest, and the sources share it equally, so that it does not follow whoever talks.
    RoomTone,
}

impl Role {
    pub(super) fn of(models: &[&Model], rest: bool) -> Option<Self> {
        let noisy = |model: &&Model| {
            // Music has no pauses: its quietest frames are loud, but they are not always there.
            let (pauses, floor) = (model.profile.pause_db(), model.info.steadiness_db);
            !model.is_steady() && pauses > AUDIBLE_PAUSE_DB && pauses < floor + 8.0
        };
        let one_room = |model: &&Model| model.profile.pause_difference_db(&models[0].profile) < SAME_ROOM_DB;
        match rest {
            true if models.iter().all(|model| model.is_steady()) => Some(Self::KnownNoise),
            true if models.iter().any(noisy) => Some(Self::NoiseInExamples),
            true => Some(Self::UnknownNoise),
            false => (models.iter().all(noisy) && models.iter().all(one_room)).then_some(Self::RoomTone),
        }
    }
}

pub(super) struct Background {
    role: Role,
    floor: Floor,
    /// The floor takes one frame in this many.
    floor_stride: usize,
    /// The frames since it last took one.
    phase: usize,
    smoothing: f32,
    /// The noise's power over the floor's in each band, were it Gaussian: a wide band varies less than a bin.
    bias: Vec<f32>,
    /// The amplitudes of a known noise.
    colour: Option<Array1<f32>>,
    /// The foreground's power in the frame before.
    previous: Vec<f32>,
}

impl Background {
    pub(super) fn new(role: Role, models: &[&Model], framing: Framing, bands: &Bands) -> Self {
        let bias = |band: usize| {
            // The 20th percentile of a gamma variable, after Wilson and Hilferty (1931).
            let ninth = 1.0 / (9.0 * (bands.width(band) as f32 * 0.6).max(1.0));
            (1.0 - ninth - 0.842 * ninth.sqrt()).powi(-3)
        };
        let colour = match (role, models) {
            (Role::KnownNoise, [noise]) => {
                Some(noise.profile.mean.slice(s![..bands.len()]).mapv(|power| power.sqrt() + 1e-6))
            }
            _ => None,
        };
        let floor_stride = Self::floor_stride(framing);
        Self {
            role,
            floor: Floor::new(Level::memory(framing) / floor_stride, bands.len()),
            floor_stride,
            phase: 0,
            smoothing: SMOOTHING.powf(1.0 / framing.density()),
            bias: (0..bands.len()).map(bias).collect(),
            colour,
            previous: vec![0.0; bands.len()],
        }
    }

    /// The frames of a short delay overlap so much that a few tell the floor as well as all, for far less work.
    pub(super) fn floor_stride(framing: Framing) -> usize {
        framing.density() as usize
    }

    pub(super) fn clear(&mut self) {
        self.floor.clear();
        self.phase = 0;
        self.previous.fill(0.0);
    }

    /// Takes a frame, and writes the noise's amplitudes and the foreground's share of each band.
    ///
    /// The share is the decision-directed Wiener gain of Ephraim and Malah (1984).
    #[inline(always)]
    pub(super) fn follow(&mut self, amplitudes: &[f32], noise: &mut [f32], foreground: &mut [f32]) {
        if self.phase == 0 {
            self.floor.follow(amplitudes, noise);
        } else {
            self.floor.write(noise);
        }
        self.phase = (self.phase + 1) % self.floor_stride;
        noise.iter_mut().zip(&self.bias).for_each(|(noise, bias)| *noise *= bias.sqrt());
        if let Some(colour) = self.colour.as_ref().and_then(|colour| colour.as_slice()) {
            // Halfway to the known colour, at the floor's level.
            let logs = math::sum_pairs(noise, colour, |noise, colour| math::ln(noise / colour + 1e-30));
            let level = (logs / noise.len() as f32).exp();
            noise.iter_mut().zip(colour).for_each(|(noise, colour)| *noise = (*noise * level * colour).sqrt());
        }
        let over = if self.role == Role::RoomTone { ROOM_TONE_MARGIN } else { MARGIN };
        let bands = amplitudes.len();
        let (noise, previous, foreground) = (&noise[..bands], &mut self.previous[..bands], &mut foreground[..bands]);
        for band in 0..bands {
            let power = amplitudes[band] * amplitudes[band];
            let noise = over * noise[band] * noise[band] + 1e-36;
            let expected = self.smoothing * previous[band] + (1.0 - self.smoothing) * (power - noise).max(0.0);
            let share = (expected / (expected + noise)).max(1e-3);
            foreground[band] = share;
            previous[band] = share * share * power;
        }
    }
}
