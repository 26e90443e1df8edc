//! From a recording and what is known of it to its turns, stage by stage.

use std::sync::Arc;

use separate_audio::Reader;
use separate_base::{ErrorKind, Progress, Result, join, name_key, quantile, runs};

use crate::balance::Balance;
use crate::cues::{Annotations, Cues, Estimator};
use crate::decode::{Decoder, overlap_costs};
use crate::detector::{Detections, DetectorTraining, Trained};
use crate::doubts::Doubt;
use crate::evidence::Evidence;
use crate::loudness::peak_near;
use crate::parameters::PARAMETERS;
use crate::people::{People, Search};
use crate::review::{Review, SHORTEST_JUDGED};
use crate::segmenter::Segmenter;
use crate::speaker_set::{SpeakerSet, name};
use crate::spectra::frames;
use crate::timeline::{REST, Turns};

pub struct Found {
    /// `None` if the recording is not one of turns.
    pub turns: Option<Turns>,
    pub doubts: Vec<Doubt>,
}

/// Whether some examples are of a voice, and not of music or a noise.
pub fn is_voice(examples: &Reader, segmenter: Option<&Segmenter>, progress: Progress<'_>) -> Result<bool> {
    match Evidence::gather(examples, frames(20.0), segmenter, progress) {
        Err(error) if error.kind() == ErrorKind::NoSpeech => Ok(false),
        evidence => evidence.map(|evidence| evidence.is_talk(0..evidence.len())),
    }
}

/// Unless others are looked for, the `estimator` is needed if any voice has no marks. The overlaps are not weighed yet.
pub fn find(
    recording: &Reader,
    cues: &Cues<'_>,
    estimator: Option<Estimator<'_>>,
    segmenter: Option<&Segmenter>,
    seed: u64,
    progress: Progress<'_>,
) -> Result<Found> {
    let mut evidence = Evidence::gather(recording, usize::MAX, segmenter, progress)?;
    evidence.balance = Balance::measure(recording, progress)?.map(Arc::new);
    let annotations = &Annotations::new(cues, evidence.grid, evidence.len());
    let is_talk = settle_rest(&mut evidence, cues, annotations);

    let people = &Search { recording, cues, evidence: &evidence, annotations, seed, progress }.run(estimator)?;
    hear_everyone(&mut evidence, people);
    let (evidence, speakers) = (&evidence, people.partition.count());

    let (owners, crowding) = (&trusted(evidence, people, cues, annotations), people.crowding(evidence));
    let overlap_costs = &overlap_costs(evidence, crowding);
    let is_guessed = !people.are_heard && cues.voices.iter().any(|voice| voice.marks.is_empty());
    let trained = if is_guessed && people.pairs.iter().all(|pair| pair.distinctness < evidence.counting().told) {
        Trained::NoTurns
    } else {
        DetectorTraining {
            recording,
            evidence,
            annotations,
            take_turns: cues.take_turns,
            owners,
            speakers,
            crowding,
            overlap_costs,
            seed,
        }
        .run(progress)?
    };
    let (detector, takes_turns) = match trained {
        Trained::Detector(detector) => (Some(*detector), true),
        Trained::TooFew if people.are_heard => (None, true),
        _ if annotations.has_labels() => (None, false),
        _ => return Ok(Found { turns: None, doubts: vec![Doubt::NoTurns] }),
    };
    let detections = match &detector {
        Some(detector) => detector.listen(recording, evidence.len(), progress)?,
        None => Detections::undecided(evidence.levels.clone(), speakers),
    };

    let mut turns =
        Decoder { cues, evidence, annotations, owners, overlap_costs, takes_turns }.run(detections, detector);
    name_in_order(&mut turns, cues);
    let doubts = Review { cues, annotations, people, is_talk }.run(&mut turns);
    turns.sum_up();
    Ok(Found { turns: Some(turns), doubts })
}

/// Leaves in the rest only what the user has given to nobody. Returns whether the sources are voices at all.
fn settle_rest(evidence: &mut Evidence, cues: &Cues<'_>, annotations: &Annotations) -> bool {
    let named = |speaker: usize| (0..evidence.len()).filter(move |frame| annotations.named(*frame).has(speaker));
    let is_talk = evidence.has_talk() && (0..cues.voices.len()).all(|speaker| evidence.is_talk(named(speaker)));
    if !is_talk {
        evidence.take_all_for_speech();
    }
    let found = std::mem::take(&mut evidence.rest).into_iter();
    let unnamed = found.flat_map(|rest| runs(rest, |frame| annotations.named(frame) == SpeakerSet::NOBODY));
    // The name of the rest's stem may be taken.
    let mut names =
        cues.voices.iter().map(|voice| &voice.name).chain(cues.others.iter().flat_map(|others| others.names));
    if !names.any(|name| name_key(name) == REST) {
        evidence.rest = join(unnamed.chain(annotations.rest.iter().cloned()).collect(), 0);
    }
    is_talk
}

/// Lowers the level of speech to suit the quieter speech of the quietest person.
fn hear_everyone(evidence: &mut Evidence, people: &People) {
    for frames in people.partition.frames(&people.affinities.blocks) {
        let mut peaks: Vec<f32> = frames.iter().map(|frame| peak_near(&evidence.levels, *frame)).collect();
        if let Some(peak) = quantile(&mut peaks, 0.25) {
            evidence.loudness = evidence.loudness.down_to(peak - PARAMETERS.speech.range_db);
        }
    }
}

/// The owner of each frame to learn from: the partition's, but the user's within each exact label that it does not
/// dispute, within the marks of someone whom it has lost, and within corrections.
fn trusted(evidence: &Evidence, people: &People, cues: &Cues<'_>, annotations: &Annotations) -> Vec<Option<usize>> {
    let (length, clustered) = (evidence.len(), people.owners(evidence.len()));
    let is_speech = |frame: &usize| evidence.levels[*frame] > evidence.loudness.speech;
    let mut owners = clustered.clone();
    for (speaker, voice) in cues.voices.iter().enumerate() {
        let is_lost = !clustered.contains(&Some(speaker));
        for mark in voice.marks.iter().filter(|_| annotations.exact || is_lost) {
            let speech: Vec<usize> =
                evidence.grid.frames_of(*mark).take_while(|frame| *frame < length).filter(is_speech).collect();
            let against =
                speech.iter().filter(|frame| clustered[**frame].is_some_and(|owner| owner != speaker)).count();
            if is_lost || speech.len() < SHORTEST_JUDGED || 2 * against < speech.len() {
                speech.into_iter().for_each(|frame| owners[frame] = Some(speaker));
            }
        }
    }
    people.stranger.iter().filter(|_| !cues.voices.is_empty()).for_each(|frame| owners[*frame] = None);
    for (frame, owner) in owners.iter_mut().enumerate() {
        if annotations.certain[frame] != SpeakerSet::NOBODY && is_speech(&frame) {
            *owner = annotations.certain[frame].alone();
        } else if annotations.labelled[frame].is_overlap() {
            *owner = None;
        }
    }
    owners
}

/// Numbers the voices first, and then the others in order of first speech. Those get their names or `speaker3` and so on.
fn name_in_order(turns: &mut Turns, cues: &Cues<'_>) {
    let first_speech = |speaker: &usize| {
        let speech = turns.speech(|speaking| speaking.has(*speaker));
        // A cough may have gone to anyone.
        let first = speech.iter().find(|stretch| stretch.len() >= frames(0.4));
        (cues.voices.len().min(*speaker), first.map_or(usize::MAX, |stretch| stretch.start))
    };
    let mut order = turns.detected.clone();
    order.sort_by_cached_key(first_speech);
    for speaking in &mut turns.path {
        *speaking = (0..order.len()).filter(|speaker| speaking.has(order[*speaker])).collect();
    }
    turns.names = order.iter().filter_map(|speaker| Some(cues.voices.get(*speaker)?.name.clone())).collect();
    let given = cues.others.map_or(&[][..], |others| others.names);
    let is_free = |name: &String| cues.voices.iter().all(|voice| name_key(&voice.name) != name_key(name));
    let numbered = (turns.names.len() + given.len()..).map(|speaker| name(speaker, &[])).filter(is_free);
    let others = (0..given.len()).map(|other| name(other, given)).chain(numbered).take(order.len() - turns.names.len());
    turns.names.extend(others);
    turns.detected = order;
}
