//! A worker that separates for a sound card, and the controls that another thread holds on it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use super::convert::Converter;
use super::mixer::Fader;
use super::{Microphone, Mix, Recorder, Speaker, listen, play};
use crate::audio::{Format, Reader};
use crate::error::ensure;
use crate::linalg::math;
use crate::{Error, Result, Separator, Stems};

/// How fast a meter falls.
const METER_DB_PER_SECOND: f32 = 40.0;

/// What a [`Session`] is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The controls as they stand.
    pub mix: Mix,
    /// Whether it is paused. A microphone is then still recorded, but not heard.
    pub paused: bool,
    /// Each stem's level before its gain, in decibels below full scale.
    pub levels_db: Vec<f32>,
    /// The time that is being heard, in seconds.
    pub position: f64,
    /// The length of the file, if there is one and it is known.
    pub length: Option<f64>,
    /// For a microphone, seconds from it to the speaker: the algorithm, the queue and the devices' buffers.
    pub delay: Option<f64>,
    /// Times that sound was lost or came too late.
    pub dropouts: u64,
}

pub(super) struct Shared {
    pub status: Status,
    pub seek: Option<f64>,
    pub stop: bool,
}

/// Separation that is being heard. Dropping it stops it.
pub struct Session {
    shared: Arc<Mutex<Shared>>,
    worker: Option<JoinHandle<Result<()>>>,
}

impl Session {
    /// Starts playing a file from its present position. Make the separator with [`real_time`](crate::Settings::real_time).
    pub fn play(input: Reader, separator: Separator, mix: Mix, speaker: Speaker) -> Result<Self> {
        let desk = Desk::new(&separator, input.format(), mix, speaker)?;
        let status = |status: &mut Status| status.length = input.frames().map(|frames| input.format().seconds(frames));
        status(&mut desk.shared().status);
        Self::spawn(desk, |desk| play::run(desk, input, separator))
    }

    /// Starts separating a microphone. Make the separator with [`real_time`](crate::Settings::real_time).
    pub fn listen(
        microphone: Microphone,
        separator: Separator,
        mix: Mix,
        speaker: Speaker,
        recorder: Option<Recorder>,
    ) -> Result<Self> {
        let desk = Desk::new(&separator, microphone.format(), mix, speaker)?;
        desk.shared().status.delay =
            Some(listen::delay(&desk, &microphone, &separator, listen::reserve(&desk, &microphone)));
        Self::spawn(desk, |desk| listen::run(desk, microphone, separator, recorder))
    }

    fn spawn(mut desk: Desk, work: impl FnOnce(&mut Desk) -> Result<()> + Send + 'static) -> Result<Self> {
        let shared = desk.shared.clone();
        let worker = std::thread::Builder::new().spawn(move || work(&mut desk));
        Ok(Self {
            shared,
            worker: Some(worker.map_err(|error| Error::Invalid(format!("cannot start a thread: {error}")))?),
        })
    }

    /// What it is doing now.
    pub fn status(&self) -> Status {
        lock(&self.shared).status.clone()
    }

    /// Changes the controls. The change is faded.
    pub fn set_mix(&self, mix: Mix) {
        lock(&self.shared).status.mix = mix;
    }

    /// Pauses or resumes, with a fade.
    pub fn set_paused(&self, paused: bool) {
        lock(&self.shared).status.paused = paused;
    }

    /// Goes to a time in the file. It means nothing to a microphone.
    pub fn seek(&self, seconds: f64) {
        let mut shared = lock(&self.shared);
        if shared.status.delay.is_none() {
            let seconds = seconds.min(shared.status.length.unwrap_or(f64::MAX)).max(0.0);
            (shared.seek, shared.status.position) = (Some(seconds), seconds);
        }
    }

    /// Whether the file has been heard to its end, or something has failed. [`Session::stop`] says which.
    pub fn is_over(&self) -> bool {
        self.worker.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Fades out, completes any recording, and returns the last status.
    pub fn stop(mut self) -> Result<Status> {
        self.join().map(|()| self.status())
    }

    fn join(&mut self) -> Result<()> {
        lock(&self.shared).stop = true;
        self.worker.take().map_or(Ok(()), |worker| worker.join().unwrap_or(Err(Error::Cancelled)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// The worker's side: from stems to the speaker.
pub(super) struct Desk {
    pub speaker: Speaker,
    pub converter: Converter,
    pub fader: Fader,
    pub format: Format,
    /// The latest mix, to be sent.
    pub mixed: Vec<f32>,
    shared: Arc<Mutex<Shared>>,
}

impl Desk {
    fn new(separator: &Separator, format: Format, mix: Mix, speaker: Speaker) -> Result<Self> {
        let (stems, made_for) = (separator.names().len(), separator.format());
        ensure!(
            (made_for.rate, made_for.channels) == (format.rate, format.channels),
            "the separator is for another format"
        );
        let fader = Fader::new(&mix, stems, format);
        let levels_db = vec![f32::NEG_INFINITY; stems];
        let status = Status { mix, paused: false, levels_db, position: 0.0, length: None, delay: None, dropouts: 0 };
        let shared = Arc::new(Mutex::new(Shared { status, seek: None, stop: false }));
        Ok(Self {
            converter: Converter::new(format, speaker.link.format)?,
            speaker,
            fader,
            format,
            mixed: Vec::new(),
            shared,
        })
    }

    pub(super) fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Aims the fader at the controls, or at silence. Returns whether it has reached a silence that was called for.
    pub(super) fn aim(&mut self, hush: bool) -> bool {
        let shared = lock(&self.shared);
        let hush = hush || shared.stop || shared.status.paused || shared.seek.is_some();
        for (stem, target) in self.fader.targets.iter_mut().enumerate() {
            *target = if hush { 0.0 } else { shared.status.mix.gain(stem) };
        }
        hush && self.fader.gains.iter().all(|gain| *gain == 0.0)
    }

    /// Mixes a range of samples, and moves the meters.
    pub(super) fn mix(&mut self, stems: &Stems, samples: Range<usize>) {
        self.fader.mix(stems, samples.clone(), &mut self.mixed);
        let fall = METER_DB_PER_SECOND * self.format.seconds((samples.len() / self.format.channels) as u64) as f32;
        for (level, track) in self.shared().status.levels_db.iter_mut().zip(&stems.tracks) {
            let track = &track[samples.clone()];
            *level = (*level - fall).max(10.0 * (math::dot(track, track) / track.len() as f32).log10());
        }
    }

    pub(super) fn send(&mut self) -> Result<()> {
        self.speaker.send(self.converter.convert(&self.mixed)?);
        Ok(())
    }

    pub(super) fn send_silence(&mut self, frames: usize) -> Result<()> {
        self.mixed.clear();
        self.mixed.resize(frames * self.format.channels, 0.0);
        self.send()
    }

    /// Waits until everything has been heard.
    pub(super) fn drain(&mut self) -> Result<()> {
        self.send_silence(2 * self.converter.delay())?;
        self.speaker.drain()
    }
}
