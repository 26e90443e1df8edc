//! A worker that separates for a sound card, and the controls that another thread holds on it.

use std::thread::JoinHandle;

use separate_audio::Reader;
use separate_base::Result;
use separate_engine::Separator;

use super::controls::Controls;
use super::monitor::Monitor;
use super::{listen, play};
use crate::live::{Microphone, Mix, Playback, Recorder, Status, worker};

/// Separation that is being heard. Dropping it stops it.
pub struct Session {
    controls: Controls,
    worker: Option<JoinHandle<Result<()>>>,
}

impl Session {
    /// Starts playing a file from its present position. Make the separator with [`real_time`](crate::Settings::real_time).
    pub fn play(input: Reader, separator: Separator, mix: Mix, playback: Playback) -> Result<Self> {
        let monitor = Monitor::new(&separator, input.format(), mix, playback)?;
        monitor.controls.lock().status.length = Some(input.seconds());
        Self::spawn(monitor, |monitor| play::run(monitor, input, separator))
    }

    /// Starts separating a microphone. Make the separator with [`real_time`](crate::Settings::real_time).
    pub fn listen(
        microphone: Microphone,
        separator: Separator,
        mix: Mix,
        playback: Playback,
        recorder: Option<Recorder>,
    ) -> Result<Self> {
        let monitor = Monitor::new(&separator, microphone.format(), mix, playback)?;
        let reserve = listen::reserve(&monitor, &microphone, &separator);
        let delay = listen::delay(&monitor, &microphone, &separator, reserve);
        monitor.controls.lock().status.delay = Some(delay);
        Self::spawn(monitor, |monitor| listen::run(monitor, microphone, separator, recorder))
    }

    fn spawn(mut monitor: Monitor, work: impl FnOnce(&mut Monitor) -> Result<()> + Send + 'static) -> Result<Self> {
        let controls = monitor.controls.clone();
        Ok(Self { controls, worker: Some(worker::spawn(move || work(&mut monitor))?) })
    }

    /// What it is doing now.
    pub fn status(&self) -> Status {
        self.controls.lock().status.clone()
    }

    /// Changes the controls. The change is faded.
    pub fn set_mix(&self, mix: Mix) {
        self.controls.lock().status.mix = mix;
    }

    /// Pauses or resumes, with a fade.
    pub fn set_paused(&self, paused: bool) {
        self.controls.lock().status.paused = paused;
    }

    /// Goes to a time in the file. It means nothing to a microphone.
    pub fn seek(&self, seconds: f64) {
        let mut shared = self.controls.lock();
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
        self.controls.lock().stop = true;
        self.worker.take().map_or(Ok(()), worker::join)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.join();
    }
}
