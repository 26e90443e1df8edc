//! Teaching the detector, in rounds: each learns from the solo speech that the round before was sure of.

use super::cues::Said;
use super::decode::{LEAST_OVERLAP_COST, decode, overlap_cost};
use super::detector::Detector;
use super::features::Features;
use super::graph::Graph;
use super::partition::Partition;
use super::runs::{around, runs};
use super::scenes::{Known, Material};
use super::speaking::Speaking;
use super::spectra::frames;
use super::survey::Survey;
use crate::{Progress, Result};

/// How sure the partition must be of a block for it to be learned from.
const SURE: f64 = 0.8;
/// Quiet frames this near to someone's speech are theirs: the breath before a word, and its echo.
const REACH: usize = frames(0.24);
/// Speech this near to an overlap is not learned from.
const MARGIN: usize = frames(0.08);
/// If more than this share of the unmarked sound is overlap, the recording is not one of turns.
const MOSTLY_OVERLAP: f64 = 0.5;

/// Whose each frame of speech in the survey is, as far as that is known.
pub(super) type Owners = Vec<Option<usize>>;

/// The owners that a partition is sure of. Where the speaker changes with no pause, both may be heard.
pub(super) fn owners(survey: &Survey, graph: &Graph, partition: &Partition) -> Owners {
    let (speakers, mut owners) = (partition.speakers(), vec![None; survey.len()]);
    let abrupt = |block: usize| block > 0 && speakers[block - 1] != speakers[block] && !graph.blocks[block].after_pause;
    for (block, speaker) in speakers.iter().enumerate() {
        let near_change = (block..speakers.len().min(block + 2)).any(abrupt);
        if partition.chances[(block, *speaker)] > SURE && !near_change {
            graph.frames_of(block).iter().for_each(|frame| owners[*frame] = Some(*speaker));
        }
    }
    owners
}

/// The trained detector, or `None` if the recording is not one of turns. `crowding` is as for [`overlap_cost`].
pub(super) fn teach(
    survey: &Survey,
    owners: &Owners,
    crowding: f32,
    said: &Said,
    speakers: usize,
    seed: u64,
    progress: Progress<'_>,
) -> Result<Option<Detector>> {
    let features = Features::new(survey);
    let mut detector = Detector::new(features.clone(), speakers, seed);
    let material_of = |owners: &Owners| Material::new(survey, &features, with_pauses(survey, owners), speakers);

    // What is not marked might all be overlap, so the first round keeps to the marks if everyone has some.
    let marked = narrowed(owners, |frame, speaker| said.marked[survey.places[frame]] == Speaking::only(speaker));
    let all_marked = (0..speakers).all(|speaker| marked.contains(&Some(speaker)));
    let from_marks = all_marked && !said.has_labels();
    let Some(mut material) = material_of(if from_marks { &marked } else { owners }) else { return Ok(None) };

    // The longer a round, the more the detector learns by heart: overlaps that were taken for solos, which it then
    // misses, but also odd solos, which it would take for overlaps. So rounds are short where overlaps are likely.
    let first_round = 0.22 - 0.13 * crowding;
    for (round, until) in [first_round, 2.5 * first_round].into_iter().enumerate() {
        detector.learn(&material, until, progress)?;
        let heard = detector.listen_to_survey(survey);
        let turns =
            |cost: f32| decode(&heard, survey.loudness, cost, |frame, state| said.favour(survey.places[frame], state));
        let mut path = turns(LEAST_OVERLAP_COST);
        if round == 0 && all_marked && !said.vouches_for_turns() && is_mostly_overlap(survey, said, &path) {
            return Ok(None);
        }
        // A detector that has heard only the marks finds much that is new, and is not trusted to overrule the graph.
        let is_trusted = round > 0 || !from_marks;
        if !is_trusted {
            path = turns(overlap_cost(crowding) + (1.0 - crowding));
        }
        let undisturbed = |frame: usize, speaker: usize| {
            let near = &path[around(frame, MARGIN, path.len())];
            !near.iter().any(|speaking| speaking.is_overlap()) && (!is_trusted || path[frame].has(speaker))
        };
        material = material_of(&narrowed(owners, undisturbed)).unwrap_or(material);
    }
    detector.learn(&material, 1.0, progress)?;
    Ok(Some(detector))
}

fn narrowed(owners: &Owners, keep: impl Fn(usize, usize) -> bool) -> Owners {
    owners.iter().enumerate().map(|(frame, owner)| owner.filter(|speaker| keep(frame, *speaker))).collect()
}

fn is_mostly_overlap(survey: &Survey, said: &Said, path: &[Speaking]) -> bool {
    let is_open = |frame: &usize| survey.is_speech(*frame) && said.marked[survey.places[*frame]] == Speaking::NOBODY;
    let open: Vec<usize> = (0..survey.len()).filter(is_open).collect();
    let overlapped = open.iter().filter(|frame| path[**frame].is_overlap()).count();
    open.len() > frames(3.0) && overlapped as f64 > MOSTLY_OVERLAP * open.len() as f64
}

/// What is known of every frame, from the owners of the speech.
fn with_pauses(survey: &Survey, owners: &Owners) -> Vec<Known> {
    let of_speech = |frame: usize| owners[frame].map_or(Known::Nothing, Known::Alone);
    let mut known: Vec<Known> = (0..survey.len()).map(of_speech).collect();
    for pause in runs(0..survey.len(), |frame| !survey.is_speech(frame)) {
        for frame in pause.clone() {
            let (since, until) = (frame + 1 - pause.start, pause.end - frame);
            known[frame] = if since <= until.min(REACH) && pause.start > 0 {
                of_speech(pause.start - 1)
            } else if until <= REACH && pause.end < survey.len() {
                of_speech(pause.end)
            } else {
                Known::Pause
            };
        }
    }
    known
}
