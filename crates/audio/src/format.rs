//! The shape of a stream of sound, and its limits.

use std::ops::RangeInclusive;

use separate_base::{Result, ensure};

pub const RATES: RangeInclusive<u32> = 4_000..=384_000;
const CHANNELS: RangeInclusive<usize> = 1..=64;
/// The largest sample. It leaves room for 32-bit integers stored as floats, and its sums of squares stay finite.
pub const LOUDEST: f32 = 1e12;
/// The usual speakers for 1 to 8 channels. Mono is the centre: ffmpeg's AAC encoder refuses a lone left channel.
const USUAL_MASKS: [u32; 8] = [0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];
const DELAYS_MS: RangeInclusive<f32> = 5.0..=512.0;

/// Fails if a delay that was asked for is outside its limits.
pub fn check_delay(delay_ms: Option<f32>) -> Result<()> {
    let (Some(delay_ms), (low, high)) = (delay_ms, DELAYS_MS.into_inner()) else { return Ok(()) };
    ensure!(DELAYS_MS.contains(&delay_ms), OverLimit => "a delay of {delay_ms} ms is outside the limits of {low} to {high} ms");
    Ok(())
}

/// How a sample is stored in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// 8-bit integers.
    Int8,
    /// 16-bit integers, which also stand for lossy and companded formats.
    Int16,
    /// 24-bit integers.
    Int24,
    /// 32-bit integers.
    Int32,
    /// 32-bit floating point, which also stands for 64-bit.
    Float,
}

impl Encoding {
    #[doc(hidden)]
    pub fn bits(self) -> u16 {
        match self {
            Self::Int8 => 8,
            Self::Int16 => 16,
            Self::Int24 => 24,
            Self::Int32 | Self::Float => 32,
        }
    }
}

/// A sample rate, a number of channels and an encoding, all within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    #[doc(hidden)]
    pub rate: u32,
    #[doc(hidden)]
    pub channels: usize,
    #[doc(hidden)]
    pub encoding: Encoding,
}

impl Format {
    /// Floating-point sound of 4 to 384 kHz and 1 to 64 channels.
    pub fn new(rate: u32, channels: usize) -> Result<Self> {
        let (low, high) = RATES.into_inner();
        ensure!(RATES.contains(&rate), "a sample rate of {rate} Hz is outside the limits of {low} to {high} Hz");
        ensure!(CHANNELS.contains(&channels), "{channels} channels is outside the limits of 1 to {}", CHANNELS.end());
        Ok(Self { rate, channels, encoding: Encoding::Float })
    }

    /// The same sound, stored another way.
    pub fn encoded(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Frames a second. A frame is one sample of each channel.
    pub fn rate(self) -> u32 {
        self.rate
    }

    /// The number of channels.
    pub fn channels(self) -> usize {
        self.channels
    }

    /// How a sample is stored.
    pub fn encoding(self) -> Encoding {
        self.encoding
    }

    /// The frame nearest to a time.
    #[doc(hidden)]
    pub fn frame_at(self, seconds: f64) -> u64 {
        (seconds * f64::from(self.rate)).round() as u64
    }

    #[doc(hidden)]
    pub fn seconds(self, frames: u64) -> f64 {
        frames as f64 / f64::from(self.rate)
    }
}

/// What stems carry over from their recording, beside its format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The Broadcast WAV time reference: the frames from midnight to the first frame. A DAW places a file by it.
    pub time_reference: Option<u64>,
    /// The speakers that the channels are for, as the bits of a WAV header's channel mask.
    pub channel_mask: Option<u32>,
}

impl Metadata {
    /// The same for the part of the recording that starts at `frame`.
    pub fn starting_at(self, frame: u64) -> Self {
        Self { time_reference: self.time_reference.map(|first| first.saturating_add(frame)), ..self }
    }

    /// The channel mask of a stem: the recording's, if that has more than two channels and names each, or none at all.
    pub(crate) fn speakers(self, Format { channels, .. }: Format) -> u32 {
        match self.channel_mask {
            Some(mask) if channels > 2 && (mask == 0 || mask.count_ones() as usize == channels) => mask,
            _ => USUAL_MASKS.get(channels - 1).copied().unwrap_or(0),
        }
    }
}
