//! The worker between a microphone and a loudspeaker.

use separate_base::Result;
use separate_engine::{Separator, Stems};

use super::monitor::Monitor;
use super::pace::{Correction, Pace, slip};
use super::stream::NAP;
use crate::live::{Microphone, Recorder};

/// The least and the most seconds that the worker may wake late by.
const CUSHIONS: (f64, f64) = (0.005, 0.02);

/// Whoever asks for a short delay gets a thin cushion too.
fn cushion(separator: &Separator) -> f64 {
    let (half_delay, (least, most)) = (separator.format().seconds(separator.delay() as u64) / 2.0, CUSHIONS);
    if separator.framing().is_lopsided() { half_delay.clamp(least, most) } else { most }
}

/// Seconds kept queued against blocks that come in bursts, and a worker that wakes late.
pub(super) fn reserve(monitor: &Monitor, microphone: &Microphone, separator: &Separator) -> f64 {
    monitor.playback.link.period + microphone.link.period + cushion(separator)
}

/// Seconds from the microphone to the loudspeaker, with `queued` seconds waiting. A loudspeaker has two buffers.
pub(super) fn delay(monitor: &Monitor, microphone: &Microphone, separator: &Separator, queued: f64) -> f64 {
    let algorithm = monitor.format.seconds((separator.delay() + monitor.converter.delay()) as u64);
    algorithm + queued + microphone.link.period + 2.0 * monitor.playback.link.period
}

pub(super) fn run(
    monitor: &mut Monitor,
    mut microphone: Microphone,
    mut separator: Separator,
    mut recorder: Option<Recorder>,
) -> Result<()> {
    let outcome = relay(monitor, &mut microphone, &mut separator, &mut recorder);
    drop(microphone);
    if let Some(mut recorder) = recorder {
        let mut last = Stems::default();
        separator.finish(&mut last);
        let added = recorder.add(&last);
        recorder.finish().and(added)?;
    }
    outcome.and_then(|()| monitor.drain())
}

fn relay(
    monitor: &mut Monitor,
    microphone: &mut Microphone,
    separator: &mut Separator,
    recorder: &mut Option<Recorder>,
) -> Result<()> {
    let (target, hop) = (reserve(monitor, microphone, separator), separator.hop());
    let mut pace = Pace::new(target, cushion(separator), separator.framing().density() as usize);
    let (mut samples, mut stems) = (Vec::new(), Stems::default());
    let (mut frames, mut skipping) = (0, false);
    monitor.playback.set_reserve(target + monitor.format.seconds(hop as u64) / 2.0);
    microphone.link.start()?;
    monitor.playback.link.start()?;
    loop {
        microphone.take(hop, &mut samples)?;
        if samples.is_empty() {
            std::thread::sleep(NAP);
            microphone.check()?;
            monitor.check()?;
            continue;
        }
        separator.push(&samples, &mut stems)?;
        if stems.mixture.is_empty() {
            continue;
        }
        recorder.iter_mut().try_for_each(|recorder| recorder.add(&stems))?;
        frames += stems.mixture.len() as u64;

        // Blocks are left out only once the sound has faded, and it fades in after them.
        let queued = monitor.playback.queued();
        let correction = pace.judge(queued);
        let hushed = monitor.aim(correction == Correction::Skip);
        monitor.mix(&stems, 0..stems.mixture.len());
        let skip = hushed && correction == Correction::Skip;
        if !skip {
            slip(&mut monitor.mixed, correction);
            monitor.send()?;
        } else if !skipping {
            monitor.playback.count_dropout();
        }
        skipping = skip;

        let mut shared = monitor.controls.lock();
        shared.status.position = monitor.format.seconds(frames);
        shared.status.dropouts = microphone.link.dropouts() + monitor.playback.link.dropouts();
        shared.status.delay =
            shared.status.delay.map(|shown| 0.9 * shown + 0.1 * delay(monitor, microphone, separator, queued));
        if hushed && shared.stop {
            return Ok(());
        }
    }
}
