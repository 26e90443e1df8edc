//! The worker that plays a file.

use separate_audio::Reader;
use separate_base::Result;
use separate_engine::{Separator, Stems};

use super::monitor::Monitor;
use super::stream::NAP;

/// Seconds kept queued. This is how long the worker may stall, and how late the controls act.
const QUEUE: f64 = 0.2;
/// Seconds mixed at a time.
const SLICE: f64 = 0.005;

pub(super) fn run(monitor: &mut Monitor, mut input: Reader, mut separator: Separator) -> Result<()> {
    let format = monitor.format;
    let (queue, slice) = (QUEUE.max(3.0 * monitor.playback.link.period), format.frame_at(SLICE) as usize);
    let (mut samples, mut stems, mut used, mut ended) = (Vec::new(), Stems::default(), 0, false);
    let mut position = input.position();
    input.seek(separator.seek(position));
    monitor.playback.set_reserve(0.75 * queue);
    monitor.playback.link.start()?;
    loop {
        if monitor.playback.queued() >= queue {
            std::thread::sleep(NAP);
            monitor.check()?;
            continue;
        }
        let (hushed, mut shared) = (monitor.aim(false), monitor.controls.lock());
        shared.status.dropouts = monitor.playback.link.dropouts();
        if shared.seek.is_none() && !hushed {
            let heard = format.seconds(position) - monitor.playback.queued();
            shared.status.position = shared.status.position.max(heard);
        }
        let (stop, seek) = (shared.stop, shared.seek.take_if(|_| hushed));
        drop(shared);
        if hushed && stop {
            break;
        } else if let Some(seconds) = seek {
            (position, used, ended) = (format.frame_at(seconds), stems.mixture.len(), false);
            input.seek(separator.seek(position));
        } else if hushed {
            monitor.send_silence(slice)?;
        } else if used < stems.mixture.len() {
            let end = stems.mixture.len().min(used + slice * format.channels);
            monitor.mix(&stems, used..end);
            monitor.send()?;
            (position, used) = (position + ((end - used) / format.channels) as u64, end);
        } else if ended {
            monitor.controls.lock().status.position = format.seconds(position);
            break;
        } else {
            (ended, used) = (input.read(6 * separator.hop(), &mut samples)? == 0, 0);
            if ended { separator.finish(&mut stems) } else { separator.push(&samples, &mut stems)? }
        }
    }
    monitor.drain()
}
