//! The worker that plays a file.

use super::session::Desk;
use super::stream::NAP;
use crate::audio::Reader;
use crate::{Result, Separator, Stems};

/// Seconds kept queued. This is how long the worker may stall, and how late the controls act.
const QUEUE: f64 = 0.2;
/// Seconds mixed at a time.
const SLICE: f64 = 0.005;

pub(super) fn run(desk: &mut Desk, mut input: Reader, mut separator: Separator) -> Result<()> {
    let format = desk.format;
    let (queue, slice) = (QUEUE.max(3.0 * desk.speaker.link.period), format.frame_at(SLICE) as usize);
    let (mut samples, mut stems, mut used, mut ended) = (Vec::new(), Stems::default(), 0, false);
    let mut position = input.position();
    input.seek(separator.seek(position))?;
    desk.speaker.set_reserve(0.75 * queue);
    desk.speaker.link.start()?;
    loop {
        if desk.speaker.queued() >= queue {
            std::thread::sleep(NAP);
            desk.speaker.link.check()?;
            continue;
        }
        let (hushed, mut shared) = (desk.aim(false), desk.shared());
        shared.status.dropouts = desk.speaker.link.dropouts();
        if shared.seek.is_none() && !hushed {
            let heard = format.seconds(position) - desk.speaker.queued();
            shared.status.position = shared.status.position.max(heard);
        }
        let (stop, seek) = (shared.stop, shared.seek.take_if(|_| hushed));
        drop(shared);
        if hushed && stop {
            break;
        } else if let Some(seconds) = seek {
            (position, used, ended) = (format.frame_at(seconds), stems.mixture.len(), false);
            input.seek(separator.seek(position))?;
        } else if hushed {
            desk.send_silence(slice)?;
        } else if used < stems.mixture.len() {
            let end = stems.mixture.len().min(used + slice * format.channels);
            desk.mix(&stems, used..end);
            desk.send()?;
            (position, used) = (position + ((end - used) / format.channels) as u64, end);
        } else if ended {
            desk.shared().status.position = format.seconds(position);
            break;
        } else {
            (ended, used) = (input.read(6 * separator.hop(), &mut samples)? == 0, 0);
            if ended { separator.finish(&mut stems) } else { separator.push(&samples, &mut stems)? }
        }
    }
    desk.drain()
}
