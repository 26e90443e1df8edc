//! Splitting a recording into components, with no training.

mod frames;
mod group;
mod page;
mod tracks;

use std::path::PathBuf;

use frames::Frames;
use ndarray::Array2;
use separate_audio::{Analyser, Bands, Format, Framing, Reader, WINDOWS_MS};
use separate_base::{Error, ErrorKind, Progress, Result, ensure, memory};
use separate_factor::{Data, Kernel, Length, Rank, Start};
use separate_math::nmf::Divergence;

pub use group::Group;
pub use tracks::{Tracks, Written};

const MOST_COMPONENTS: usize = 200;
/// The spectrogram is held whole, so there is a limit.
const LONGEST_SECONDS: f64 = 4.0 * 3600.0;

/// How to decompose.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of components, from 1 to 200.
    pub rank: usize,
    /// The length scale, in milliseconds, of a Gaussian-process prior on the activations.
    pub smooth_time_ms: Option<f64>,
    /// The length scale, in hertz, of a Gaussian-process prior on the spectra.
    pub smooth_frequency_hz: Option<f64>,
    /// The analysis window in milliseconds, from 8 to 512. Default 64.
    pub window_ms: f32,
    /// The most iterations. Default 200.
    pub iterations: usize,
    /// Decides the starting point.
    pub seed: u64,
    /// Seconds to skip.
    pub start: f64,
    /// Seconds to decompose. `None` means up to the end.
    pub duration: Option<f64>,
}

/// A recording's components, the largest first.
#[derive(Clone, Debug)]
pub struct Decomposition {
    /// The amplitude in each band, with a component in each column. Each peaks at 1.
    pub spectra: Array2<f64>,
    /// The amplitude at each frame, with a component in each row.
    pub activations: Array2<f64>,
    /// The middle of each band, in hertz.
    pub frequencies: Vec<f64>,
    /// The middle of each frame, in seconds from the start of what was decomposed.
    pub times: Vec<f64>,
    pub(crate) settings: Settings,
    /// The recording, and the track of it that was asked for.
    pub(crate) input: PathBuf,
    pub(crate) track: Option<usize>,
    format: Format,
}

impl Settings {
    /// This many components of a whole recording, with no priors.
    pub fn new(rank: usize) -> Self {
        Self {
            rank,
            smooth_time_ms: None,
            smooth_frequency_hz: None,
            window_ms: 64.0,
            iterations: 200,
            seed: 0,
            start: 0.0,
            duration: None,
        }
    }

    /// Fails if a setting is outside its limits.
    pub fn check(&self) -> Result<()> {
        let (rank, window, (shortest, longest)) = (self.rank, self.window_ms, WINDOWS_MS.into_inner());
        ensure!(
            (1..=MOST_COMPONENTS).contains(&rank),
            OverLimit => "a rank of {rank} is outside the limits of 1 to {MOST_COMPONENTS}"
        );
        ensure!(
            WINDOWS_MS.contains(&window),
            OverLimit => "a window of {window} ms is outside the limits of {shortest} to {longest} ms"
        );
        for length in [self.smooth_time_ms, self.smooth_frequency_hz].into_iter().flatten() {
            ensure!((1.0..=1e5).contains(&length), OverLimit => "smoothing over {length} is outside the limits of 1 to 100000");
        }
        ensure!(self.iterations > 0, "a fit needs at least one iteration");
        ensure!(
            self.start >= 0.0 && self.duration.is_none_or(|seconds| seconds > 0.0),
            "the start or duration is not positive"
        );
        Ok(())
    }

    /// The frames of `input` that these settings cover, as far as its header says.
    fn declared_frames(&self, input: &Reader) -> u64 {
        let format = input.format();
        input.frames().saturating_sub(format.frame_at(self.start)).min(self.wanted_frames(format))
    }

    fn wanted_frames(&self, format: Format) -> u64 {
        self.duration.map_or(u64::MAX, |seconds| format.frame_at(seconds).max(1))
    }

    fn for_factoring(&self, frequencies: &[f64], hop_seconds: f64) -> separate_factor::Settings {
        let mut settings = separate_factor::Settings::new(Rank::Fixed(self.rank));
        (settings.loss, settings.start, settings.seed) = (Divergence::Kl, Start::Random, self.seed);
        (settings.iterations, settings.tolerance) = (self.iterations, 1e-4);
        let kernel = |length: f64| Kernel::Matern32(vec![Length::Fixed(length)]);
        settings.columns.kernel = self.smooth_time_ms.map(|ms| kernel(ms / 1000.0 / hop_seconds));
        if let Some(hertz) = self.smooth_frequency_hz {
            settings.rows.kernel = Some(kernel(hertz));
            settings.rows.coordinates = vec![ndarray::aview1(frequencies).insert_axis(ndarray::Axis(1)).to_owned()];
        }
        settings
    }
}

impl Decomposition {
    /// Finds the components. The same recording and settings give the same ones, so their numbers can be relied on.
    pub fn new(input: &mut Reader, settings: &Settings, progress: Progress<'_>) -> Result<Self> {
        settings.check()?;
        let format = input.format();
        let (bands, framing) =
            (Bands::new(settings.window_ms, format.rate), Framing::new(settings.window_ms, format.rate));
        let amplitudes = spectrogram(input, settings, &bands, framing, progress)?;
        let middle =
            |band| f64::from(bands.hertz(bands.first_bin(band)) + bands.hertz(bands.first_bin(band + 1) - 1)) / 2.0;
        let (frequencies, step): (Vec<f64>, _) = ((0..bands.len()).map(middle).collect(), framing.hop_seconds());
        let factoring = settings.for_factoring(&frequencies, step);
        let fit = separate_factor::factor(&Data::matrix(amplitudes)?, &factoring, progress)?;
        // In hops, so that every time is a multiple of the step.
        let first = (framing.centre(-(framing.overlap() as i64), 0) / step).round();
        let times = (0..fit.h.ncols()).map(|frame| (first + frame as f64) * step).collect();
        let (input, track, settings) = (input.path().to_owned(), input.track, settings.clone());
        Ok(Self { spectra: fit.d, activations: fit.h, frequencies, times, settings, input, track, format })
    }

    /// Each component's share of the summed amplitude.
    pub fn shares(&self) -> Vec<f64> {
        let sizes = self.spectra.sum_axis(ndarray::Axis(0)) * self.activations.sum_axis(ndarray::Axis(1));
        (&sizes / sizes.sum()).to_vec()
    }
}

/// The amplitude of each band in each frame, from the channels' summed power.
fn spectrogram(
    input: &mut Reader,
    settings: &Settings,
    bands: &Bands,
    framing: Framing,
    progress: Progress<'_>,
) -> Result<Array2<f64>> {
    let (path, format, declared) = (input.path().to_owned(), input.format(), settings.declared_frames(input));
    let check_length = |frames: u64| {
        if format.seconds(frames) > LONGEST_SECONDS {
            return Err(Error::new(ErrorKind::TooLong, "over the limit of 4 hours").in_file(&path));
        }
        Ok(())
    };
    check_length(declared)?;
    let bytes = 32.0 * bands.len() as f64 * declared as f64 / framing.hop() as f64;
    memory::room_for(bytes, || "its spectrogram".into()).map_err(|error| error.in_file(&path))?;

    let (mut frames, mut analyser) = (Frames::new(input, settings, framing)?, Analyser::new(framing));
    let (mut power, mut amplitudes) = (vec![0.0; bands.bins()], Vec::new());
    while frames.advance()? {
        progress.report("reading", frames.read, declared)?;
        check_length(frames.read)?;
        power.fill(0.0);
        for window in frames.window.frame(0) {
            analyser.add_power(window, &mut power);
        }
        let filled = amplitudes.len();
        amplitudes.resize(filled + bands.len(), 0.0);
        bands.amplitudes(&power, &mut amplitudes[filled..]);
    }
    if frames.read == 0 && settings.start > 0.0 {
        return Err(Error::new(ErrorKind::OutsideRecording, "the start is past the end").in_file(&path));
    } else if frames.read == 0 {
        return Err(Error::malformed(&path, "it holds no samples"));
    }
    ensure!(amplitudes.iter().any(|&amplitude| amplitude > 0.0), "{}: it is silent", path.display());
    let shape = (bands.len(), amplitudes.len() / bands.len());
    Ok(Array2::from_shape_fn(shape, |(band, frame)| amplitudes[frame * shape.0 + band].into()))
}
