//! The editing rules, under any order of edits, undos, tasks that finish late, and restarts.
//!
//! The session and its folder are real. Only the learning is made up, so that a task can end at any moment.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use proptest::prelude::*;
use separate_base::Span;
use separate_engine::{Examples, Forecast, Model, Refiner, Training};
use separate_turns::segmenter::SegmenterSource;
use separate_turns::{SpeakerSet, Turns};

use super::*;
use crate::editing::edit::Edit;
use crate::editing::learned::Learned;
use crate::editing::project::NamedModel;
use crate::editing::stretches::Stretches;

const RECORDING: &str = "../../assets/man-test.flac";
/// The recording is corrected in so many pieces of half a second.
const PIECES: usize = 12;

static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let mut examples = Examples::new();
    examples.add_path(RECORDING).unwrap();
    let training = |seed| Training { atoms: 2, iterations: 1, seed, ..Training::default() };
    (0..12).map(|seed| Model::train("a", &examples, &training(seed), Progress::NONE).unwrap().without_audio()).collect()
});
static REFINER: LazyLock<Refiner> =
    LazyLock::new(|| Refiner::open("../../tests/fixtures/refiner-2.safetensors").unwrap());
static DETECTOR: LazyLock<Turns> =
    LazyLock::new(|| Turns::throughout(&Reader::open(RECORDING).unwrap(), 1, Progress::NONE).unwrap());

#[derive(Clone, Debug)]
enum Step {
    Edit(Edit),
    Undo,
    Redo,
    Begin(Fake),
    Finish,
    Restart,
}

#[derive(Clone, Debug)]
enum Fake {
    /// Finds `count` speakers. The turns of each earlier one go to the one so many places `on`.
    Find {
        count: usize,
        on: usize,
    },
    Relearn,
    AddSpeaker(usize),
    Refine,
}

fn piece(number: usize) -> Span {
    Span { start: number as f64 / 2.0, end: (number + 1) as f64 / 2.0 }
}

fn step() -> impl Strategy<Value = Step> {
    let span = || (0..PIECES).prop_map(|number| [piece(number).start, piece(number).end]);
    let give = |(span, speakers): (_, Vec<usize>)| Edit::Give { span, speakers: speakers.into_iter().collect() };
    let edit = prop_oneof![
        4 => (span(), prop::collection::vec(0..3_usize, 0..3)).prop_map(give),
        1 => span().prop_map(|span| Edit::Clear { span }),
        3 => (0..4_usize, "[a-z]{6}").prop_map(|(source, name)| Edit::Rename { source, name }),
        1 => (0..3_usize, 0..3_usize).prop_map(|(speaker, into)| Edit::Merge { speaker, into }),
        1 => any::<bool>().prop_map(|on| Edit::Refined { on }),
    ];
    let task = prop_oneof![
        3 => (1..5_usize, 0..4_usize).prop_map(|(count, on)| Fake::Find { count, on }),
        2 => Just(Fake::Relearn),
        1 => (0..PIECES).prop_map(Fake::AddSpeaker),
        2 => Just(Fake::Refine),
    ];
    prop_oneof![
        10 => edit.prop_map(Step::Edit),
        3 => Just(Step::Undo),
        1 => Just(Step::Redo),
        5 => task.prop_map(Step::Begin),
        5 => Just(Step::Finish),
        1 => Just(Step::Restart),
    ]
}

struct Rig {
    workspace: Workspace,
    session: Option<Arc<Session>>,
    /// The task that is running, and the project as it began.
    task: Option<(Fake, Arc<Project>)>,
    _root: tempfile::TempDir,
}

impl Rig {
    /// A project of three speakers, who take turns.
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let workspace = Workspace::new(root.path(), Store::at(root.path()), &SegmenterSource::default()).unwrap();
        let mut located = workspace.locate(&[RECORDING.into()], false, None, Progress::NONE).unwrap();
        let (folder, _) = Folder::claim(&mut located).unwrap();
        let found = (0..PIECES).map(|number| (piece(number), SpeakerSet::only(number % 3))).collect();
        folder.save(&Project { found, ..speakers(&folder, 3, 0) }).unwrap();
        drop(folder);
        let mut rig = Self { workspace, session: None, task: None, _root: root };
        rig.restart();
        rig
    }

    fn restart(&mut self) {
        self.session.take().inspect(|session| session.close());
        let located = self.workspace.locate(&[RECORDING.into()], false, None, Progress::NONE).unwrap();
        (self.session, self.task) = (Some(Session::open(located, &self.workspace).unwrap()), None);
    }

    fn session(&self) -> &Session {
        self.session.as_ref().unwrap()
    }

    fn begin(&mut self, task: Fake) {
        if self.task.is_none() {
            lock(&self.session().state).running.push(Arc::new(Running::new(Kind::Learn)));
            self.task = Some((task, self.session().snapshot().project));
        }
    }

    fn finish(&mut self) -> Option<Fake> {
        let (task, mut began) = self.task.take()?;
        while let Ok(false) = self.session().take_in(self.learn(&task, &began), &began, "the task") {
            began = self.session().snapshot().project;
        }
        lock(&self.session().state).running.clear();
        Some(task)
    }

    fn learn(&self, task: &Fake, began: &Project) -> Learned {
        let folder = &self.session().folder;
        match *task {
            Fake::Find { count, on } => {
                let found = began.floor().map(|speaking| speaking.speakers().map(|old| (old + on) % count).collect());
                Learned::Speakers(Project { found, ..speakers(folder, count, on) })
            }
            // A search repeats the corrections that it is told, and takes each to go on into the next piece.
            Fake::Relearn => {
                let later = |span: Span| Span { start: span.start + 0.5, end: span.end + 0.5 };
                let spread = began.corrections.iter().map(|(span, speaking)| (later(span), speaking));
                let found = began.found.iter().chain(spread).chain(began.corrections.iter()).collect();
                Learned::Turns(Project { found, ..began.clone() })
            }
            Fake::AddSpeaker(number) => {
                Learned::Speaker { model: keep(folder, 7 + number % 5, 0), example: piece(number) }
            }
            Fake::Refine => {
                let models: Vec<Model> = began.sources().map(|source| folder.model(&source.model).unwrap()).collect();
                let mut refiner = REFINER.clone();
                let like = refiner.info.sources[0].clone();
                let forecast = |model: &Model| Forecast { id: model.info.id.clone(), ..like.clone() };
                // Its file holds two sources, whatever the models.
                refiner.info.sources = [&models[0], &models[models.len() - 1]].map(forecast).into();
                folder.learned.save_refiner(&models, &refiner).unwrap();
                Learned::Refiner { models: began.speakers.iter().map(|old| old.model.clone()).collect(), helps: true }
            }
        }
    }
}

fn keep(folder: &Folder, model: usize, speaker: usize) -> NamedModel {
    let model = folder.keep_model(&MODELS[model]).unwrap();
    NamedModel { name: separate_turns::name(speaker, &[]), model, saved_as: None }
}

/// A project of so many speakers, with no turns yet.
fn speakers(folder: &Folder, count: usize, first_model: usize) -> Project {
    Project {
        speakers: (0..count).map(|speaker| keep(folder, first_model + speaker, speaker)).collect(),
        detected: (0..count).collect(),
        detector: Some(folder.keep_detector(&DETECTOR).unwrap()),
        ..Project::default()
    }
}

/// The pieces that were given to each speaker who has a name or a correction, but for an `ignored` piece.
fn given(project: &Project, ignored: Option<usize>) -> BTreeMap<String, Vec<usize>> {
    let mut given = BTreeMap::new();
    for (speaker, source) in project.speakers.iter().enumerate() {
        let has = |number: &usize| project.corrections.within(piece(*number)).any(|(_, given)| given.has(speaker));
        let pieces: Vec<usize> = (0..PIECES).filter(|number| Some(*number) != ignored).filter(has).collect();
        if source.is_named() || !pieces.is_empty() {
            given.insert(source.name.clone(), pieces);
        }
    }
    given
}

/// The same with no name for `speaker2` and the like, since those are numbered afresh.
fn without_numbers(given: BTreeMap<String, Vec<usize>>) -> Vec<(Option<String>, Vec<usize>)> {
    let mut all: Vec<_> = given
        .into_iter()
        .map(|(name, pieces)| (Some(name).filter(|name| !name.starts_with("speaker")), pieces))
        .collect();
    all.sort();
    all
}

fn refiner(snapshot: &Snapshot) -> Option<Vec<Forecast>> {
    Some(snapshot.mix.as_ref()?.refiner()?.info.sources.clone())
}

/// Checks what a finished task did to the corrections. The user has agreed to lose the speakers who were `dropped`.
fn check_task(task: &Fake, before: &Project, after: &Project, dropped: &[String]) {
    let ignored = if let Fake::AddSpeaker(number) = task { Some(*number) } else { None };
    let mut expected = given(before, ignored);
    expected.retain(|name, _| !dropped.contains(name));
    assert_eq!(without_numbers(given(after, ignored)), without_numbers(expected));
    let at = |stretches: &Stretches<SpeakerSet>, number| stretches.within(piece(number)).next().map(|part| part.1);
    for number in (1..PIECES).filter(|_| matches!(task, Fake::Relearn)) {
        let allowed = [at(&before.found, number), at(&after.corrections, number - 1)];
        assert!(allowed.contains(&at(&after.found, number)), "a correction outlasts its undoing");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn corrections_stay_with_their_people_and_no_refiner_is_lost_unasked(
        steps in prop::collection::vec((step(), prop::bool::weighted(0.7)), 40),
    ) {
        let (mut rig, mut past, mut future) = (Rig::new(), Vec::new(), Vec::new());
        for (step, agrees) in steps {
            let (before, mut finished) = (rig.session().snapshot(), None);
            // A change that is refused must change nothing, which the checks below cover too.
            match step.clone() {
                Step::Edit(edit) => drop(rig.session().edit(before.revision, edit)),
                Step::Undo => drop(rig.session().undo(before.revision)),
                Step::Redo => drop(rig.session().redo(before.revision)),
                Step::Begin(task) => rig.begin(task),
                Step::Finish => finished = rig.finish(),
                Step::Restart => rig.restart(),
            }
            let asked = rig.session().snapshot();
            if asked.question.is_some() {
                prop_assert_eq!(&asked.project, &before.project);
                rig.session().answer(asked.revision, agrees).unwrap();
            }
            let (after, loss) = (rig.session().snapshot(), asked.question.filter(|_| agrees));
            let is_kept = refiner(&before).is_none() || refiner(&before) == refiner(&after);
            prop_assert!(is_kept || loss.as_ref().is_some_and(|loss| loss.refiner));

            let is_made = !Arc::ptr_eq(&before.project, &after.project);
            match step {
                Step::Restart => {
                    prop_assert_eq!(&after.project, &before.project);
                    (past, future) = (Vec::new(), Vec::new());
                }
                Step::Undo if is_made => {
                    prop_assert_eq!(past.pop(), Some(after.project));
                    future.push(before.project);
                }
                Step::Redo if is_made => {
                    prop_assert_eq!(future.pop(), Some(after.project));
                    past.push(before.project);
                }
                _ if is_made => {
                    let dropped: Vec<String> = loss.into_iter().flat_map(|loss| loss.speakers).map(|old| old.name).collect();
                    finished.inspect(|task| check_task(task, &before.project, &after.project, &dropped));
                    past.push(before.project);
                    future.clear();
                }
                _ => {}
            }
        }
    }
}

#[test]
fn names_follow_the_turns_and_one_who_is_not_found_again_is_asked_about() {
    let mut rig = Rig::new();
    for (source, name) in ["anna", "ben", "carl"].into_iter().enumerate() {
        rig.session().edit(rig.session().snapshot().revision, Edit::Rename { source, name: name.into() }).unwrap();
    }
    rig.begin(Fake::Find { count: 3, on: 1 });
    rig.finish();
    let names: Vec<String> = rig.session().snapshot().project.speakers.iter().map(|one| one.name.clone()).collect();
    assert_eq!(names, ["carl", "anna", "ben"]);
    rig.begin(Fake::Find { count: 2, on: 0 });
    rig.finish();
    assert_eq!(rig.session().snapshot().question.unwrap().speakers.len(), 1);
}
