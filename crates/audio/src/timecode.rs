//! SMPTE timecode.

/// `01:02:03:04`: hours, minutes, seconds and frames. A semicolon marks drop-frame counting.
#[derive(Clone, Copy)]
pub(crate) struct Timecode {
    hours: u32,
    minutes: u32,
    seconds: u32,
    pub frames: u32,
    drops_frames: bool,
}

impl Timecode {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut fields = Vec::new();
        for (index, field) in text.trim().split([':', ';']).enumerate() {
            let width = if index == 0 {
                1..=2
            } else if index == 3 {
                2..=3
            } else {
                2..=2
            };
            fields.push(field.parse::<u32>().ok().filter(|_| width.contains(&field.len()))?);
        }
        let [hours, minutes @ 0..60, seconds @ 0..60, frames] = fields[..] else { return None };
        // `00:05;00:50` is two times in a table.
        let separators: String = text.matches([':', ';']).collect();
        let drops_frames = separators.ends_with(';');
        [":::", "::;", ";;;"].contains(&separators.as_str()).then_some(Self {
            hours,
            minutes,
            seconds,
            frames,
            drops_frames,
        })
    }

    /// The seconds in an hour of such timecode.
    pub(crate) fn hour(self, rate: f64) -> f64 {
        Self { hours: 1, minutes: 0, seconds: 0, frames: 0, ..self }.elapsed(rate)
    }

    /// Timecode counts a whole number of frames a second. NTSC video runs slower than that, by one part in 1001.
    pub(crate) fn elapsed(self, rate: f64) -> f64 {
        let nominal = rate.round();
        let minutes = 60 * self.hours + self.minutes;
        let mut frames = f64::from(60 * minutes + self.seconds) * nominal + f64::from(self.frames);
        let drops_frames = self.drops_frames && nominal % 30.0 == 0.0;
        if drops_frames {
            // To keep up with the clock, it skips two numbers in thirty frames at each minute but every tenth.
            frames -= nominal / 15.0 * f64::from(minutes - minutes / 10);
        }
        let ntsc = nominal * 1000.0 / 1001.0;
        frames / if drops_frames || (rate != nominal && (rate - ntsc).abs() < 0.01) { ntsc } else { rate }
    }
}
