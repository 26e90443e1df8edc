//! From a recording and what is known of it to its turns.

use super::cues::{self, Cues, Said, Voice};
use super::decode::{crowding, decode, overlap_cost};
use super::doubts::Doubt;
use super::graph::Graph;
use super::heard::Heard;
use super::people::People;
use super::review::{Review, SHORTEST_JUDGED};
use super::runs::runs;
use super::speaking::Speaking;
use super::spectra::{Grid, frames};
use super::survey::Survey;
use super::teach::{self, Owners};
use super::timeline::Turns;
use crate::audio::Reader;
use crate::time::join;
use crate::{Progress, Result, Span};

/// Named voices that are more alike than this in the graph take no turns that it can see.
const NO_TURNS: f64 = 0.75;

pub(crate) struct Found {
    /// `None` if the recording is not one of turns.
    pub turns: Option<Turns>,
    pub doubts: Vec<Doubt>,
}

/// Nothing is learned from the `excluded` stretches. The overlaps are not weighed yet.
pub(crate) fn find(
    recording: &Reader,
    cues: Cues<'_>,
    excluded: &[Span],
    seed: u64,
    progress: Progress<'_>,
) -> Result<Found> {
    let (voices, names) = match &cues {
        Cues::Unknown { names, .. } => (&[][..], *names),
        Cues::Known { voices, .. } => (*voices, &[][..]),
    };
    let grid = Grid::new(recording.format());
    let excluded = join(excluded.iter().map(|span| grid.frames_of(*span)).collect(), 0);
    let survey = Survey::read(recording, &cues::wanted(voices, grid), &excluded, progress)?;
    let said = Said::new(voices, &survey);
    progress.report("finding the speakers", 0, 0)?;
    let graph = Graph::new(&survey);
    let people = People::find(&survey, &graph, &said, cues, seed)?;
    let count = people.partition.count();

    let clustered = teach::owners(&survey, &graph, &people.partition);
    let mut owners = trusted(&survey, &clustered, voices, &said);
    people.stranger.iter().filter(|_| !voices.is_empty()).for_each(|frame| owners[*frame] = None);
    said.insist(&survey, &mut owners);
    let crowding = crowding(&graph, &people.partition);
    let unmarked = voices.iter().any(|voice| voice.marks.is_empty());
    let indistinct =
        unmarked && people.partition.pairs().all(|[one, other]| people.partition.likeness(one, other) > NO_TURNS);
    let detector =
        if indistinct { None } else { teach::teach(&survey, &owners, crowding, &said, count, seed, progress)? };

    let heard = match &detector {
        Some(detector) => detector.listen(recording, survey.length, progress)?,
        None if voices.is_empty() => Heard::of_one(recording, survey.length, progress)?,
        None => return Ok(Found { turns: None, doubts: vec![Doubt::NoTurns] }),
    };
    let mut path = decode(&heard, survey.loudness, overlap_cost(crowding), |frame, state| said.favour(frame, state));
    widen_overlaps(&mut path);
    for (speaking, labelled) in path.iter_mut().zip(&said.labelled) {
        // The decoder knows no more than two at once.
        *speaking = if said.exact && *labelled != Speaking::NOBODY { *labelled } else { *speaking };
    }
    let mut turns = Turns {
        names: voices.iter().map(|voice| voice.name.clone()).collect(),
        path,
        excluded,
        ..Turns::undecided(grid, survey.loudness, heard, detector)
    };
    if voices.is_empty() {
        name_in_order(&mut turns, names);
    }
    let doubts = Review { survey: &survey, graph: &graph, people: &people, voices, said: &said }.run(&mut turns);
    turns.sum_up();
    Ok(Found { turns: Some(turns), doubts })
}

/// The owners to learn from: the graph's, but the user's within each label or mark that the graph does not dispute.
fn trusted(survey: &Survey, clustered: &Owners, voices: &[Voice], said: &Said) -> Owners {
    let mut owners = clustered.clone();
    for (speaker, voice) in voices.iter().enumerate() {
        let is_lost = !clustered.contains(&Some(speaker));
        for mark in voice.marks.iter().filter(|_| said.exact || is_lost) {
            let frames = survey.frames_at(&survey.grid.frames_of(*mark));
            let against = clustered[frames.clone()].iter().flatten().filter(|owner| **owner != speaker).count();
            let speech: Vec<usize> = frames.filter(|frame| survey.is_speech(*frame)).collect();
            if is_lost || speech.len() < SHORTEST_JUDGED || 2 * against < speech.len() {
                speech.into_iter().for_each(|frame| owners[frame] = Some(speaker));
            }
        }
    }
    for (owner, place) in owners.iter_mut().zip(&survey.places) {
        *owner = owner.filter(|_| !said.labelled[*place].is_overlap());
    }
    owners
}

/// A voice starts more softly than the detector can hear it under another.
fn widen_overlaps(path: &mut [Speaking]) {
    const REACH: usize = frames(0.08);
    for overlap in runs(0..path.len(), |frame| path[frame].is_overlap()) {
        let (first, last, after) = (path[overlap.start], path[overlap.end - 1], path.len().min(overlap.end + REACH));
        path[overlap.start.saturating_sub(REACH)..overlap.start]
            .iter_mut()
            .for_each(|before| *before = before.with(first));
        path[overlap.end..after].iter_mut().for_each(|after| *after = after.with(last));
    }
}

/// Numbers the speakers in order of first speech, and gives them the `names` and then `speaker3` and so on.
fn name_in_order(turns: &mut Turns, names: &[String]) {
    let first_speech = |speaker: &usize| {
        let speech = turns.speech(|speaking| speaking.has(*speaker));
        // A cough may have gone to anyone.
        speech.iter().find(|stretch| stretch.len() >= frames(0.4)).map_or(usize::MAX, |stretch| stretch.start)
    };
    let mut order = turns.detected.clone();
    order.sort_by_cached_key(first_speech);
    for speaking in &mut turns.path {
        *speaking = (0..order.len()).filter(|speaker| speaking.has(order[*speaker])).collect();
    }
    turns.names = (0..order.len()).map(|speaker| super::speaking::name(speaker, names)).collect();
    turns.detected = order;
}
