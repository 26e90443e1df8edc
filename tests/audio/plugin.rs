//! `separate plugin`, and the filter that it sets up. The plug-in itself is tested in `bindings/ladspa`.

use separate::workflow::{PluginSetup, Quality};
use separate::{ErrorKind, Store};

use crate::studio::*;

#[test]
fn the_command_sets_up_a_filter_that_gives_the_sound_of_a_pipe() {
    let studio = Studio::new();
    let said = studio.run("plugin -m woman,man --keep MAN --delay 10 --slot 2 --library a\"b.so");
    let library = serde_json::json!(studio.path("").canonicalize().unwrap().join("a\"b.so"));
    for part in ["label = separate_2", &format!("plugin = {library}"), "Audio/Source", "is not there yet"] {
        assert!(said.contains(part), "{part}: {said}");
    }
    let setup = PluginSetup::open(&studio.store(), 2).unwrap();
    let (mut filter, mut samples) = (setup.filter(&studio.store(), 16_000, &mut drop).unwrap(), MIX.clone());
    filter.process(&mut samples);
    let piped = studio.pipe("-m woman,man --solo man --delay 10 --pipe 16000", &MIX).0;
    assert!(filter.latency() == 160 && samples[..160] == [0.0; 160] && samples[160..] == piped[..MIX.len() - 160]);
}

#[test]
fn a_bad_choice_or_a_taken_slot_leaves_the_slot_as_it_was() {
    let studio = Studio::new();
    studio.run("plugin -m woman,man --keep man");
    studio.run("plugin -m woman,man --keep man");
    let before = studio.bytes("store/plugin-1.json");
    studio.refuses("plugin -m woman,man --keep woman", 1, &["plugin-1.json", "--force"]);
    studio.refuses("plugin -m woman,man --keep child --force", 1, &["child", "woman, man"]);
    studio.refuses("plugin -m woman,mab --keep woman --force", 1, &["no model named \"mab\""]);
    studio.refuses("plugin -m woman --keep woman --force", 1, &["--rest"]);
    studio.refuses("plugin -m woman,man --keep man --slot 5", 2, &["--slot"]);
    assert_eq!(studio.bytes("store/plugin-1.json"), before);
    assert!(studio.run("plugin -m man --rest --keep rest --force").contains("Microphone without man"));
    assert_eq!(studio.store().names().unwrap(), ["man", "woman"]);
}

#[test]
fn a_model_in_a_file_is_found_from_any_folder() {
    let studio = Studio::new();
    studio.write("voice.safetensors", studio.bytes("store/man.safetensors"));
    studio.run("plugin -m woman,voice.safetensors --keep man");
    assert!(PluginSetup::open(&studio.store(), 1).unwrap().filter(&studio.store(), 48_000, &mut drop).is_ok());
}

#[test]
fn a_setup_of_the_first_format_opens_and_a_later_one_is_refused() {
    let setup = PluginSetup::open(&Store::at(source("tests/fixtures/plugin-1")), 1).unwrap();
    let mut expected = PluginSetup::new(["woman", "man"], "man");
    (expected.rest, expected.quality, expected.delay_ms) = (true, Some(Quality::Fast), Some(10.0));
    assert_eq!(setup, expected);

    let studio = Studio::new();
    let damage =
        [("{\"version\": 2, \"setup\": 0}", ErrorKind::Unsupported), ("{\"version\": 1", ErrorKind::Malformed)];
    for (text, kind) in damage {
        studio.write("store/plugin-1.json", text);
        let error = PluginSetup::open(&studio.store(), 1).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains("plugin-1.json"), "{error}");
    }
}
