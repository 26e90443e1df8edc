//! Training the detector, in rounds: each learns from the solo speech that the round before was sure of.

use separate_audio::Reader;
use separate_base::{Progress, Result, around, runs};

use super::Detector;
use super::features::Features;
use super::scenes::{Known, Scenes};
use super::survey::Survey;
use crate::cues::Annotations;
use crate::evidence::Evidence;
use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;
use crate::viterbi::viterbi;

/// Whose each frame of speech in the survey is, as far as that is known.
type Owners = Vec<Option<usize>>;

/// What a detector is trained on.
pub struct DetectorTraining<'a> {
    pub recording: &'a Reader,
    pub evidence: &'a Evidence,
    pub annotations: &'a Annotations,
    /// Whether the speakers are known to take turns.
    pub take_turns: bool,
    /// The speaker of each frame of the recording, as far as that is known.
    pub owners: &'a [Option<usize>],
    pub speakers: usize,
    /// How readily they talk over each other, from 0 to 1, and what an overlap costs in each frame.
    pub crowding: f32,
    pub overlap_costs: &'a [f32],
    pub seed: u64,
}

pub enum Trained {
    Detector(Box<Detector>),
    /// Fewer than two are ever alone.
    TooFew,
    /// Outside their marks, the speakers mostly sound at once.
    NoTurns,
}

impl DetectorTraining<'_> {
    pub fn run(&self, progress: Progress<'_>) -> Result<Trained> {
        let Self { annotations, speakers, crowding, .. } = *self;
        let first = self.owners.iter().flatten().next();
        if self.owners.iter().flatten().all(|owner| Some(owner) == first) {
            return Ok(Trained::TooFew);
        }
        let survey = &Survey::read(self.recording, self.evidence, annotations, self.owners, progress)?;
        let (features, owners) =
            (Features::new(survey), &survey.places.iter().map(|place| self.owners[*place]).collect());
        let mut detector = Detector::new(features.clone(), speakers, self.seed);
        let material_of = |owners: &Owners| Scenes::new(survey, &features, with_pauses(survey, owners), speakers);

        // With no segmenter, what is not marked might all be overlap, so the first round keeps to the marks.
        let has_segmenter = self.evidence.segments.is_some();
        let marked =
            narrowed(owners, |frame, speaker| annotations.marked[survey.places[frame]] == SpeakerSet::only(speaker));
        let all_marked = (0..speakers).all(|speaker| marked.contains(&Some(speaker)));
        let from_marks = all_marked && !annotations.has_labels() && !has_segmenter;
        let Some(mut material) = material_of(if from_marks { &marked } else { owners }) else {
            return Ok(Trained::TooFew);
        };

        // A short recording is soon learned. And the longer a round, the more the detector learns by heart: overlaps
        // that were taken for solos, which it then misses, but also odd solos, which it would take for overlaps.
        let (steps, first_round) = ((survey.len() / 15).clamp(180, 450), 0.3 - 0.1 * crowding);
        for (round, until) in [first_round, 2.5 * first_round].into_iter().enumerate() {
            detector.learn(&material, until, steps, progress)?;
            let detections = detector.listen_to_survey(survey);
            let turns = |overlap_cost: &dyn Fn(usize) -> f32| {
                viterbi(&detections, survey.loudness, (0..speakers).collect(), |frame, state| {
                    let place = survey.places[frame];
                    -annotations.cost(place, state) - if state.is_overlap() { overlap_cost(place) } else { 0.0 }
                })
            };
            // Without the segmenter, these rounds are all that keeps overlaps out of the solos.
            let mut path = turns(&|place| if has_segmenter { (self.overlap_costs[place] + 1.0).max(0.2) } else { 0.2 });
            if round == 0 && all_marked && !self.take_turns && is_mostly_overlap(survey, annotations, &path) {
                return Ok(Trained::NoTurns);
            }
            // A detector that has heard only the marks finds much that is new, and is not trusted to overrule the graph.
            let is_trusted = round > 0 || !from_marks;
            if !is_trusted {
                path = turns(&|place| self.overlap_costs[place] + 1.0 - crowding);
            }
            let undisturbed = |frame: usize, speaker: usize| {
                let near = &path[around(frame, frames(0.08), path.len())];
                !near.iter().any(|speaking| speaking.is_overlap()) && (!is_trusted || path[frame].has(speaker))
            };
            material = material_of(&narrowed(owners, undisturbed)).unwrap_or(material);
        }
        detector.learn(&material, 1.0, steps, progress)?;
        Ok(Trained::Detector(Box::new(detector)))
    }
}

fn narrowed(owners: &Owners, keep: impl Fn(usize, usize) -> bool) -> Owners {
    owners.iter().enumerate().map(|(frame, owner)| owner.filter(|speaker| keep(frame, *speaker))).collect()
}

/// Whether most of the sound that the user has said nothing of is overlap. Exact labels and corrections vouch for turns.
fn is_mostly_overlap(survey: &Survey, annotations: &Annotations, path: &[SpeakerSet]) -> bool {
    let is_open =
        |frame: &usize| survey.is_speech(*frame) && annotations.marked[survey.places[*frame]] == SpeakerSet::NOBODY;
    let open: Vec<usize> = (0..survey.len()).filter(is_open).collect();
    let overlapped = open.iter().filter(|frame| path[**frame].is_overlap()).count();
    open.len() > frames(3.0)
        && 2 * overlapped > open.len()
        && survey.places.iter().all(|place| annotations.law(*place).is_none())
}

/// What is known of every frame, from the owners of the speech.
fn with_pauses(survey: &Survey, owners: &Owners) -> Vec<Known> {
    // Quiet frames this near to someone's speech are theirs: the breath before a word, and its echo.
    let reach = frames(0.24);
    let of_speech = |frame: usize| owners[frame].map_or(Known::Nothing, Known::Alone);
    let mut known: Vec<Known> = (0..survey.len()).map(of_speech).collect();
    for pause in runs(0..survey.len(), |frame| !survey.is_speech(frame)) {
        for frame in pause.clone() {
            let (since, until) = (frame + 1 - pause.start, pause.end - frame);
            known[frame] = if since <= until.min(reach) && pause.start > 0 {
                of_speech(pause.start - 1)
            } else if until <= reach && pause.end < survey.len() {
                of_speech(pause.end)
            } else {
                Known::Pause
            };
        }
    }
    known
}
