//! Open devices. Their callbacks touch only a lock-free ring buffer and some atomic counters.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{ErrorKind, FromSample, Sample, SampleFormat, SizedSample};
use rtrb::{Consumer, Producer, RingBuffer};
use separate_audio::Format;
use separate_base::Result;

use super::convert::Converter;
use super::device::{Configured, DeviceChoice, Direction};

/// How long the worker sleeps when it has nothing to do.
pub(super) const NAP: Duration = Duration::from_millis(2);
/// Naps without a callback, after which a device is taken for gone. Time would also count a suspended process.
const PATIENCE: u32 = 1500;
/// Tries at reopening a device, and the wait after each. One that has just changed its settings is not ready at once.
const REOPENINGS: u32 = 10;
const REOPENING_WAIT: Duration = Duration::from_millis(200);
/// What a ring holds beyond its device's buffers.
const RING_SECONDS: usize = 2;

/// Calls `$build::<T>` for the Rust type of a sample format.
macro_rules! for_sample_format {
    ($format:expr, $build:ident $arguments:tt) => {
        for_sample_format!($format, $build $arguments; I8 i8, I16 i16, I24 cpal::I24, I32 i32, I64 i64,
            U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    ($format:expr, $build:ident $arguments:tt; $($name:ident $type:ty),+) => {
        match $format {
            $(SampleFormat::$name => $build::<$type> $arguments,)+
            _ => Err(cpal::Error::from(ErrorKind::UnsupportedConfig)),
        }
    };
}

#[derive(Default)]
struct Counters {
    callbacks: AtomicU64,
    dropouts: AtomicU64,
    /// Samples that must be queued before playing starts, or resumes after running dry.
    reserve: AtomicU64,
    /// No more is coming, so running dry is no dropout.
    ending: AtomicBool,
    failure: OnceLock<cpal::Error>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Health {
    Running,
    /// The device has a new stream, and perhaps another format.
    Reopened,
}

/// What both directions share.
pub(super) struct Link {
    pub format: Format,
    /// Seconds in one of the device's buffers.
    pub period: f64,
    direction: Direction,
    choice: DeviceChoice,
    stream: Option<cpal::Stream>,
    counters: Arc<Counters>,
    callbacks_seen: u64,
    naps: u32,
    /// Tries at reopening since sound last flowed.
    reopenings: u32,
}

impl Link {
    fn new(
        choice: &DeviceChoice,
        configured: &Configured,
        direction: Direction,
        stream: cpal::Stream,
        counters: Arc<Counters>,
    ) -> Self {
        let (format, period) = (configured.format, configured.format.seconds(configured.period as u64));
        let (choice, stream) = (choice.clone(), Some(stream));
        Self { format, period, direction, choice, stream, counters, callbacks_seen: 0, naps: 0, reopenings: 0 }
    }

    pub(super) fn start(&self) -> Result<()> {
        self.stream.iter().try_for_each(StreamTrait::play).map_err(|error| self.direction.device_error(error))
    }

    pub(super) fn dropouts(&self) -> u64 {
        self.counters.dropouts.load(Relaxed)
    }

    /// If the system has invalidated the stream, as when the device's rate is changed, closes it and opens another.
    fn reopen_if_invalid<T>(&mut self, open: fn(&DeviceChoice) -> Result<T>) -> Result<Option<T>> {
        if !self.counters.failure.get().is_some_and(|error| error.kind() == ErrorKind::StreamInvalidated) {
            return Ok(None);
        }
        if self.counters.callbacks.load(Relaxed) > 0 {
            self.reopenings = 0;
        }
        self.close();
        while self.reopenings < REOPENINGS {
            self.reopenings += 1;
            match open(&self.choice) {
                Ok(opened) => return Ok(Some(opened)),
                Err(error) if self.reopenings == REOPENINGS => return Err(error),
                Err(_) => std::thread::sleep(REOPENING_WAIT),
            }
        }
        Ok(None)
    }

    /// Takes over from the link to the same device that has been closed. The break counts as a dropout.
    fn replace(&mut self, old: &Self) -> Result<()> {
        self.reopenings = old.reopenings;
        self.counters.dropouts.fetch_add(old.dropouts() + 1, Relaxed);
        self.start()
    }

    /// Closing waits for the device's thread, which a dead device may hold forever.
    fn close(&mut self) {
        let (stream, (closed, wait)) = (self.stream.take(), std::sync::mpsc::channel::<()>());
        let _ = std::thread::Builder::new().spawn(move || drop((stream, closed)));
        let _ = wait.recv_timeout(Duration::from_millis(500));
    }

    /// Fails if the device has reported a failure, or has stopped.
    fn check(&mut self) -> Result<()> {
        let callbacks = self.counters.callbacks.load(Relaxed);
        self.naps = if callbacks == self.callbacks_seen { self.naps + 1 } else { 0 };
        self.callbacks_seen = callbacks;
        let cause = match self.counters.failure.get() {
            Some(error) => format!("the device went away ({error})"),
            None if self.naps > PATIENCE => "the device stopped responding".to_owned(),
            None => return Ok(()),
        };
        Err(self.direction.device_error(cause))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
    }
}

fn on_error(counters: &Arc<Counters>) -> impl FnMut(cpal::Error) + Send + use<> {
    let counters = counters.clone();
    move |error| match error.kind() {
        ErrorKind::Xrun => drop(counters.dropouts.fetch_add(1, Relaxed)),
        ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => {}
        _ => drop(counters.failure.set(error)),
    }
}

fn ring(Configured { format, period, .. }: &Configured) -> (Producer<f32>, Consumer<f32>) {
    RingBuffer::new((RING_SECONDS * format.rate as usize + 8 * period) * format.channels)
}

/// An open device to play on.
pub struct Playback {
    pub(super) link: Link,
    ring: Producer<f32>,
}

impl Playback {
    /// Opens a device at its own rate, channels and sample format.
    pub fn open(choice: &DeviceChoice) -> Result<Self> {
        let configured = choice.configure(Direction::Output)?;
        let (counters, (ring, queue)) = (Arc::default(), ring(&configured));
        let stream = for_sample_format!(configured.sample, output(&configured, queue, &counters));
        let stream = stream.map_err(|error| Direction::Output.device_error(error))?;
        Ok(Self { link: Link::new(choice, &configured, Direction::Output, stream, counters), ring })
    }

    /// Call after each nap.
    pub(super) fn check(&mut self) -> Result<Health> {
        let Some(mut fresh) = self.link.reopen_if_invalid(Self::open)? else {
            return self.link.check().map(|()| Health::Running);
        };
        let reserve = self.link.counters.reserve.load(Relaxed) / self.link.format.channels as u64;
        fresh.set_reserve(self.link.format.seconds(reserve));
        fresh.link.replace(&self.link)?;
        *self = fresh;
        Ok(Health::Reopened)
    }

    pub(super) fn set_reserve(&self, seconds: f64) {
        let format = self.link.format;
        self.link.counters.reserve.store(format.frame_at(seconds) * format.channels as u64, Relaxed);
    }

    /// Seconds that wait to be played.
    pub(super) fn queued(&self) -> f64 {
        self.link
            .format
            .seconds(((self.ring.buffer().capacity() - self.ring.slots()) / self.link.format.channels) as u64)
    }

    /// Queues whole frames, or counts a dropout if there is no room.
    pub(super) fn send(&mut self, samples: &[f32]) {
        if self.ring.push_entire_slice(samples).is_err() {
            self.count_dropout();
        }
    }

    pub(super) fn count_dropout(&self) {
        self.link.counters.dropouts.fetch_add(1, Relaxed);
    }

    /// Waits until all that is queued has been heard.
    pub(super) fn drain(&mut self) -> Result<()> {
        self.link.counters.ending.store(true, Relaxed);
        self.set_reserve(0.0);
        // Silence pushes the last of the sound through the device's own buffers.
        let frames = self.link.format.frame_at(4.0 * self.link.period + 0.05) as usize;
        self.send(&vec![0.0; frames * self.link.format.channels]);
        while self.queued() > 0.0 {
            std::thread::sleep(NAP);
            self.check()?;
        }
        Ok(())
    }
}

fn output<T: SizedSample + FromSample<f32>>(
    configured: &Configured,
    mut queue: Consumer<f32>,
    counters: &Arc<Counters>,
) -> std::result::Result<cpal::Stream, cpal::Error> {
    let (shared, mut dry) = (counters.clone(), true);
    // A 24-bit sample has no room for exactly one.
    let top = if T::FORMAT.is_float() { 1.0 } else { 1.0 - f32::EPSILON };
    let callback = move |out: &mut [T], _: &cpal::OutputCallbackInfo| {
        shared.callbacks.fetch_add(1, Relaxed);
        let ready = if dry && (queue.slots() as u64) < shared.reserve.load(Relaxed) { 0 } else { queue.slots() };
        out.fill(T::EQUILIBRIUM);
        if let Ok(samples) = queue.read_chunk(ready.min(out.len())) {
            out.iter_mut().zip(samples).for_each(|(out, sample)| *out = T::from_sample(sample.clamp(-1.0, top)));
        }
        shared.dropouts.fetch_add(u64::from(!dry && ready < out.len() && !shared.ending.load(Relaxed)), Relaxed);
        dry = ready < out.len();
    };
    configured.device.build_output_stream(configured.config, callback, on_error(counters), None)
}

/// An open device to record from. Its channels are averaged.
pub struct Microphone {
    pub(super) link: Link,
    ring: Consumer<f32>,
    format: Format,
    /// Back to `format`, if the device has been reopened at another rate.
    converter: Option<Converter>,
}

impl Microphone {
    /// Opens a device at its own rate, channels and sample format.
    pub fn open(choice: &DeviceChoice) -> Result<Self> {
        let configured = choice.configure(Direction::Input)?;
        let (counters, (queue, ring)) = (Arc::default(), ring(&configured));
        let stream = for_sample_format!(configured.sample, input(&configured, queue, &counters));
        let stream = stream.map_err(|error| Direction::Input.device_error(error))?;
        let link = Link::new(choice, &configured, Direction::Input, stream, counters);
        Ok(Self { format: Format { channels: 1, ..link.format }, link, ring, converter: None })
    }

    /// What it delivers: mono, at the device's rate.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Call after each nap. Reopens a stream that was invalidated, and fails if the device has gone for good.
    pub(super) fn check(&mut self) -> Result<()> {
        let Some(mut fresh) = self.link.reopen_if_invalid(Self::open)? else { return self.link.check() };
        if fresh.format != self.format {
            fresh.converter = Some(Converter::new(fresh.format, self.format)?);
            fresh.format = self.format;
        }
        fresh.link.replace(&self.link)?;
        *self = fresh;
        Ok(())
    }

    /// Replaces `samples` with what has been recorded, up to `most` frames.
    pub(super) fn take(&mut self, most: usize, samples: &mut Vec<f32>) -> Result<()> {
        let channels = self.link.format.channels;
        samples.clear();
        for _ in 0..most.min(self.ring.slots() / channels) {
            samples.push((0..channels).filter_map(|_| self.ring.pop().ok()).sum::<f32>() / channels as f32);
        }
        if let Some(converter) = &mut self.converter {
            let converted = converter.convert(samples)?;
            converted.clone_into(samples);
        }
        Ok(())
    }
}

fn input<T: SizedSample>(
    configured: &Configured,
    mut queue: Producer<f32>,
    counters: &Arc<Counters>,
) -> std::result::Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let shared = counters.clone();
    let callback = move |samples: &[T], _: &cpal::InputCallbackInfo| {
        shared.callbacks.fetch_add(1, Relaxed);
        match queue.write_chunk_uninit(samples.len()) {
            Ok(room) => drop(room.fill_from_iter(samples.iter().map(|sample| f32::from_sample(*sample)))),
            Err(_) => drop(shared.dropouts.fetch_add(1, Relaxed)),
        }
    };
    configured.device.build_input_stream(configured.config, callback, on_error(counters), None)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// ALSA never invalidates a stream, so the test does what another host would. It runs in a process of its own,
    /// whose only card is a silent one.
    #[test]
    fn an_invalidated_stream_is_reopened() {
        if std::env::var_os("SEPARATE_TEST_CARD").is_none() {
            let config = tempfile::NamedTempFile::new().unwrap();
            let card = "pcm.!default { type plug; slave { pcm { type null }; rate 48000; channels 2 } }";
            std::fs::write(&config, card).unwrap();
            let mut again = std::process::Command::new(std::env::current_exe().unwrap());
            again.arg("an_invalidated_stream_is_reopened").env("SEPARATE_TEST_CARD", "1");
            let output = again.env("ALSA_CONFIG_PATH", config.path()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stdout);
            return assert!(said.contains("1 passed"), "{said}");
        }
        let fail = |link: &Link, kind: ErrorKind| on_error(&link.counters)(kind.into());

        let mut playback = Playback::open(&DeviceChoice::default()).unwrap();
        fail(&playback.link, ErrorKind::StreamInvalidated);
        assert_eq!(playback.check().unwrap(), Health::Reopened);
        playback.drain().unwrap();
        assert!(playback.link.dropouts() > 0);
        fail(&playback.link, ErrorKind::DeviceNotAvailable);
        assert_eq!(playback.check().unwrap_err().kind(), separate_base::ErrorKind::SoundDevice);

        // As if it had been at another rate before.
        let mut microphone = Microphone::open(&DeviceChoice::default()).unwrap();
        microphone.format.rate = microphone.link.format.rate / 2;
        let before = microphone.format();
        fail(&microphone.link, ErrorKind::StreamInvalidated);
        while microphone.ring.slots() < 4096 * microphone.link.format.channels {
            microphone.check().unwrap();
            std::thread::sleep(NAP);
        }
        let mut samples = Vec::new();
        microphone.take(4096, &mut samples).unwrap();
        assert!(microphone.format() == before && (1950..=2050).contains(&samples.len()), "{}", samples.len());
    }
}
