//! The stems of a recording in which each channel holds one person already.

use separate_audio::Format;
use separate_base::{Result, Span};
use separate_turns::{SpeakerSet, Turns};

use super::split::Split;
use crate::Stems;

/// Seconds over which a track is silenced. The fade lies inside the silent stretch.
const FADE: f64 = 0.02;

pub(super) struct Tracks {
    names: Vec<String>,
    format: Format,
    /// Where each person is silenced, and where that is because nobody has the floor. The last stem then has the sound.
    silenced: Vec<Vec<Span>>,
    rest: Vec<Span>,
    position: u64,
}

impl Tracks {
    /// Within the `gated` stretches, only those who have the floor are heard.
    pub fn new(turns: &Turns, gated: &[Span], names: &[&str], format: Format) -> Self {
        let floor = turns.floor();
        let unless = |holds: &dyn Fn(SpeakerSet) -> bool| {
            let turns = floor.iter().filter(|(_, speaking)| holds(*speaking));
            Span::subtract(gated.to_vec(), turns.map(|(span, _)| *span).collect())
        };
        Self {
            names: names.iter().map(|name| (*name).to_owned()).collect(),
            format: Format { channels: 1, ..format },
            silenced: (0..format.channels).map(|speaker| unless(&|speaking| speaking.has(speaker))).collect(),
            rest: unless(&|speaking| speaking != SpeakerSet::NOBODY),
            position: 0,
        }
    }

    /// How far each of the next `frames` is inside one of the `spans`, from 0 to 1.
    fn depths(&self, spans: &[Span], frames: usize) -> Vec<f32> {
        let (mut next, mut depths) =
            (spans.partition_point(|span| span.end <= self.format.seconds(self.position)), Vec::new());
        for frame in self.position..self.position + frames as u64 {
            let time = self.format.seconds(frame);
            while spans.get(next).is_some_and(|span| span.end <= time) {
                next += 1;
            }
            let inside = spans.get(next).map_or(0.0, |span| (time - span.start).min(span.end - time));
            depths.push((inside / FADE).clamp(0.0, 1.0) as f32);
        }
        depths
    }
}

impl Split for Tracks {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn format(&self) -> Format {
        self.format
    }

    fn hop(&self) -> usize {
        self.block()
    }

    fn block(&self) -> usize {
        self.format.rate as usize
    }

    fn seek(&mut self, frame: u64) -> u64 {
        self.position = frame;
        frame
    }

    fn push(&mut self, samples: &[f32], stems: &mut Stems) -> Result<()> {
        let people = self.silenced.len();
        stems.clear(self.names.len());
        for (channel, (track, silenced)) in stems.tracks.iter_mut().zip(&self.silenced).enumerate() {
            let own = samples.iter().skip(channel).step_by(people);
            track.extend(
                own.zip(self.depths(silenced, samples.len() / people)).map(|(sample, depth)| sample * (1.0 - depth)),
            );
        }
        if let Some(rest) = stems.tracks.get_mut(people) {
            let all = samples.chunks_exact(people).map(|frame| frame.iter().sum::<f32>());
            rest.extend(all.zip(self.depths(&self.rest, samples.len() / people)).map(|(sample, depth)| sample * depth));
        }
        stems.mixture.resize(samples.len() / people, 0.0);
        for track in &stems.tracks {
            stems.mixture.iter_mut().zip(track).for_each(|(sum, sample)| *sum += sample);
        }
        self.position += stems.mixture.len() as u64;
        Ok(())
    }

    fn finish(&mut self, stems: &mut Stems) {
        stems.clear(self.names.len());
    }
}
