use std::fs;

use tempfile::TempDir;

use super::*;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn results(&self, maker: Maker, existing: Existing) -> Results {
        Results::new(self.0.path(), maker, existing, Inputs::default())
    }

    /// Writes `text` in each of the files that `names` lists.
    fn run(&self, mut results: Results, names: &str, text: &str) -> Result<Earlier> {
        let draft = |name| Draft::with(&self.path(name), text.as_bytes(), Existing::Replace);
        results.commit(names.split(' ').map(draft).collect::<Result<_>>()?)?;
        results.tidy()
    }

    fn force(&self, names: &str, text: &str) -> Result<Earlier> {
        self.run(self.results(Maker::Stems, Existing::Replace), names, text)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn only_unchanged_files_of_the_same_maker_are_replaced() {
    let folder = Folder::new();
    folder.force("own.wav changed.wav", "first").unwrap();
    folder.run(folder.results(Maker::Editor, Existing::Keep), "other.wav", "first").unwrap();
    fs::write(folder.path("unknown.wav"), "first").unwrap();
    // The same length and the same time, as a tag editor leaves them.
    let time = folder.path("changed.wav").metadata().unwrap().modified().unwrap();
    fs::write(folder.path("changed.wav"), "FIRST").unwrap();
    fs::File::options().write(true).open(folder.path("changed.wav")).unwrap().set_modified(time).unwrap();

    for name in ["changed.wav", "other.wav", "unknown.wav"] {
        let error = folder.force(&format!("own.wav {name}"), "second").unwrap_err();
        assert!(error.kind() == ErrorKind::Protected && error.to_string().contains(name), "{error}");
        assert_eq!([folder.read("own.wav"), folder.read(name).to_lowercase()], ["first"; 2]);
    }
    let kept = folder.run(folder.results(Maker::Stems, Existing::Keep), "own.wav", "second");
    assert_eq!(kept.unwrap_err().kind(), ErrorKind::Exists);
    let earlier = folder.force("own.wav", "second").unwrap();
    assert!(earlier.deleted.is_empty() && folder.read("own.wav") == "second");
    assert_eq!(earlier.left, ["changed.wav", "other.wav"].map(|name| folder.path(name)));
}

#[test]
fn stale_files_go_but_for_inputs_spared_ones_and_the_other_format() {
    let folder = Folder::new();
    folder.force("a.wav b.wav c.wav d.wav a.flac report/mixture.wav", "first").unwrap();
    let mut results = folder.results(Maker::Stems, Existing::Replace);
    (results.inputs, results.spared) = ([folder.path("./b.wav")].iter().collect(), vec![folder.path("c.wav")]);
    assert_eq!(results.check(&[folder.path("b.wav")]).unwrap_err().kind(), ErrorKind::Invalid);

    let earlier = folder.run(results, "a.wav", "second").unwrap();
    assert_eq!(earlier.deleted, ["d.wav", "report/mixture.wav"].map(|name| folder.path(name)));
    assert_eq!(earlier.left, ["a.flac", "c.wav"].map(|name| folder.path(name)));
    assert!(folder.read("b.wav") == "first" && !folder.path("report").exists());
}

#[test]
fn an_agreement_holds_for_those_very_files() {
    let (folder, mut results) = (Folder::new(), None);
    folder.run(folder.results(Maker::Editor, Existing::Keep), "a.wav b.wav", "first").unwrap();
    for text in ["mine", "mine again"] {
        fs::write(folder.path("a.wav"), text).unwrap();
        if let Some(outdated) = results.take() {
            assert_eq!(folder.run(outdated, "a.wav", "second").unwrap_err().kind(), ErrorKind::Protected);
        }
        let results = results.insert(folder.results(Maker::Editor, Existing::Keep));
        results.agreed = results.obstacles(&[folder.path("a.wav")]).unwrap();
        let asked: Vec<_> = results.agreed.iter().map(|obstacle| (obstacle.standing, obstacle.stale)).collect();
        assert_eq!(asked, [(Standing::Changed, false), (Standing::Own, true)]);
    }
    assert_eq!(folder.run(results.unwrap(), "a.wav", "second").unwrap().deleted, [folder.path("b.wav")]);
}

#[test]
fn a_list_of_version_1_is_read_and_no_list_leads_out_of_its_folder() {
    let folder = Folder::new();
    for name in ["a.wav", "b.wav"] {
        let file = fs::File::create(folder.path(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000)).unwrap();
    }
    let stamp = r#"{"bytes":0,"modified":{"secs_since_epoch":1700000000,"nanos_since_epoch":0}}"#;
    fs::write(folder.path(".separate-files.json"), format!(r#"{{"a.wav":{stamp},"b.wav":{stamp}}}"#)).unwrap();
    // The editor may have written the other.
    assert_eq!(folder.force("a.wav", "new").unwrap().left, [folder.path("b.wav")]);
    folder.force("b.wav", "new").unwrap();

    let hash = blake3::hash(b"new");
    let list = format!(r#"{{"version":2,"files":[{{"name":"../b.wav","maker":"stems","hash":"{hash}"}}]}}"#);
    fs::create_dir(folder.path("inner")).unwrap();
    fs::write(folder.path("inner/.separate-files.json"), list).unwrap();
    let inner = Results::new(&folder.path("inner"), Maker::Stems, Existing::Replace, Inputs::default());
    assert!(folder.run(inner, "inner/a.wav", "new").unwrap().deleted.is_empty());
}

#[test]
fn a_draft_sweeps_away_those_of_dead_runs_and_no_others() {
    let folder = Folder::new();
    let live = Draft::with(&folder.path("live.wav"), b"live", Existing::Keep).unwrap();
    fs::write(folder.path(".separate-dead.part"), "").unwrap();
    folder.force("a.wav", "new").unwrap();
    assert!(!folder.path(".separate-dead.part").exists());
    live.commit().unwrap();
}
