//! Lining up the files of separate recorders by the sound that they share.

use separate_base::{Clock, Progress, Result, ensure};

use crate::delays::{self, Delay, Line};
use crate::envelope::Envelope;
use crate::microphone::{Microphone, Placement};

/// The pairs of delays that must agree before a file is moved. Four windows give six.
const LEAST_SUPPORT: usize = 6;
/// The most starts that are tried for a file, and the seconds within which two of them are one.
const MOST_TRIED: usize = 6;
const SAME_START: f64 = 0.5;
/// Between files of one length, less drift than this is rather someone who slowly leans away.
const LEANING: f64 = 1e-6;
/// The echo of a call is at least this many decibels under the voice.
const LOUDEST_ECHO_DB: f32 = 6.0;
/// If a delay's two gains add up to less, under a twentieth of the power is shared, and they are mostly chance.
const CLEAR_DB: f32 = -26.0;

/// Whether two microphones have the same sounds at the same times, as they are placed now.
pub(super) fn share_sound(one: &Microphone, other: &Microphone, rate: u32, progress: Progress<'_>) -> Result<bool> {
    let mut delays = delays::measure(one, other, rate, progress)?;
    delays.retain(|delay| Line::default().explains(*delay));
    // A short recording has few windows, and so few that agree by chance.
    let least = if one.end().min(other.end()) < 15.0 { 1 } else { 3 };
    Ok(Line::with_drift(&delays, 0.0).support >= least)
}

/// Where `other` belongs beside `one`, if they share any sound. It fails if no one place suits all of it.
pub(super) fn place(
    [one, other]: [&Microphone; 2],
    envelopes: [&Envelope; 2],
    rate: u32,
    progress: Progress<'_>,
) -> Result<Option<Placement>> {
    let mut starts = vec![0.0];
    for start in envelopes[0].starts_of(envelopes[1]) {
        if starts.len() < MOST_TRIED && starts.iter().all(|tried: &f64| (tried - start).abs() > SAME_START) {
            starts.push(start);
        }
    }
    // From here on, times are those of the first file.
    let (own, mut trials) = (&one.at(Placement::default()), Vec::new());
    for start in starts {
        let mut delays = delays::measure(own, &other.at(Placement { start, drift: 0.0 }), rate, progress)?;
        delays.iter_mut().for_each(|delay| delay.delay -= start);
        trials.push((Line::through(&delays), delays));
    }
    // A sound that is played twice matches in two places. The true one holds for longest.
    let most = trials.iter().map(|(line, _)| line.support).max().unwrap_or(0);
    let good = trials.iter().rev().filter(|(line, _)| line.support >= LEAST_SUPPORT.max(most / 2));
    let best = good.max_by_key(|(line, delays)| {
        let (first, last) = line.extent(delays);
        (last - first) as u64
    });
    let Some((line, delays)) = best else { return Ok(None) };

    let (first, last) = line.extent(delays);
    for (_, delays) in &trials {
        let is_stray = |delay: &Delay| !line.explains(*delay) && !(first..=last).contains(&delay.time);
        let strays: Vec<Delay> = delays.iter().copied().filter(is_stray).collect();
        let stray = Line::with_drift(&strays, line.drift);
        let is_later = strays.iter().any(|delay| stray.explains(*delay) && delay.time > last);
        ensure!(
            stray.support < LEAST_SUPPORT,
            "{} slips by {:.2} s against {} near {}, so one was paused or cut; separate the parts one by one",
            other.file.path().display(),
            (stray.delay - line.delay).abs(),
            one.file.path().display(),
            Clock(if is_later { last } else { first }.round())
        );
    }

    // Files of one recorder stay where they are. So do the two sides of a call, of which one has an echo of the other.
    let [own_length, length] = [one, other].map(|microphone| (microphone.file.frames(), microphone.file.format().rate));
    let is_echo = own_length == length && !goes_both_ways(*line, delays, envelopes);
    let is_steady = line.drift == 0.0 || (own_length == length && line.drift.abs() < LEANING);
    if is_echo || (is_steady && line.explains(Delay::default())) {
        return Ok(Some(one.placement));
    }
    let mut placement = Placement::default().corrected(*line);
    // Drift blurs each delay, so they are measured again without it.
    if line.drift != 0.0 {
        placement = placement.corrected(Line::through(&delays::measure(own, &other.at(placement), rate, progress)?));
    }
    Ok(Some(placement.inside(one.placement)))
}

/// Whether each microphone is at times the fainter one to have the sound on a `line`.
fn goes_both_ways(line: Line, delays: &[Delay], envelopes: [&Envelope; 2]) -> bool {
    (0..2).all(|side| {
        let even = 10.0 * (envelopes[1 - side].loud / envelopes[side].loud).log10();
        let clear = delays.iter().filter(|delay| line.explains(**delay) && delay.gains.iter().sum::<f32>() > CLEAR_DB);
        // One window may be chance, and it overlaps the next.
        clear.filter(|delay| delay.gains[side] > even - LOUDEST_ECHO_DB).count() > 2
    })
}

impl Placement {
    /// The place in which a file's sounds are no longer late by the `line`.
    fn corrected(self, line: Line) -> Self {
        self.inside(Self { start: -line.delay / (1.0 + line.drift), drift: line.drift })
    }

    /// The place in the recording, of a file that has this place in an `outer` one.
    fn inside(self, outer: Self) -> Self {
        let drift = self.drift + outer.drift + self.drift * outer.drift;
        Self { start: outer.start + self.start / (1.0 + outer.drift), drift }
    }
}
