//! Learning from the recording itself, the rest, activity and guides.

use separate::eval::si_sdr;
use separate::{Labels, Span};

use crate::studio::*;

/// The woman for 20 s, the man for 17.6 s, then both. Returns where both start.
fn interview(studio: &Studio, noise_db: f32) -> usize {
    let talk = [&asset("woman-examples")[..20 * RATE], &asset("man-examples"), &MIX].concat();
    studio.save("talk.wav", &add(&talk, &noise(talk.len(), noise_db)));
    talk.len() - MIX.len()
}

#[test]
fn ranges_labels_and_training_first_all_give_the_same_stems() {
    let studio = Studio::empty();
    let both = interview(&studio, -120.0);
    studio.run("talk.wav --source anna=0:10-0:20,0-10.0 --source ben=0:00:20-37.5 -q fast --no-turns -o ranges");
    assert!(si_sdr(&studio.read("ranges/talk/ben.wav")[both..], &MAN) > 5.0);
    assert_eq!(studio.files("store"), [""; 0]);

    studio.write("turns.txt", "0\t20\tanna\n20\t44\tben\n37.5\t44\tanna\n");
    studio.run("talk.wav --labels turns.txt -q fast --no-turns -o labels --save");
    studio.run("talk.wav --labels turns.txt -q fast --no-turns -o again --save");
    studio.run("train anna talk.wav --ranges 0-20 --force");
    studio.run("train ben talk.wav --labels turns.txt --force");
    studio.run("talk.wav -m anna,ben -o trained");
    studio.run("talk.wav -m anna --source ben=20-37.5 -q fast --no-turns -o mixed");
    for folder in ["labels", "again", "trained", "mixed"] {
        assert!(studio.bytes(&format!("{folder}/talk/ben.wav")) == studio.bytes("ranges/talk/ben.wav"), "{folder}");
    }
}

#[test]
fn a_bad_range_is_named() {
    let studio = Studio::new();
    studio.save("gap.wav", &[&MIX[..], &[0.0; 3 * RATE]].concat());
    let cases = [
        ("0:05-0:50", 1, "past the end"),
        ("0:05-0:01", 2, "reversed"),
        ("0:08-0:09", 1, "silent"),
        ("0:01-0:01.1", 1, "too short"),
        ("0:01-0:99", 2, "not a time"),
    ];
    for (range, status, cause) in cases {
        studio.refuses(&format!("gap.wav -m man --source anna=0:02-0:03,{range}"), status, &[range, cause]);
    }
    studio.refuses("gap.wav mix.wav -m man --source anna=1-2", 2, &["one recording"]);
}

#[test]
fn the_rest_takes_an_unknown_noise_and_follows_it() {
    let (studio, voice) = (Studio::new(), WOMAN.repeat(2));
    let noisy = add(&voice, &[noise(WOMAN.len(), -40.0), noise(WOMAN.len(), -26.0)].concat());
    studio.save("noisy.wav", &noisy);
    studio.run("noisy.wav -m woman --rest --quality best");
    let late = voice.len() - 4 * RATE;
    let gain = si_sdr(&studio.read("separated/noisy/woman.wav")[late..], &voice[late..])
        - si_sdr(&noisy[late..], &voice[late..]);
    assert!(gain > 6.0, "{gain}");
    assert!(
        largest_difference(
            &add(&studio.read("separated/noisy/woman.wav"), &studio.read("separated/noisy/rest.wav")),
            &noisy
        ) < 1e-6
    );
}

#[test]
fn a_sample_of_noise_makes_a_noise_remover() {
    let (studio, voice) = (Studio::empty(), [&[0.0; 3 * RATE], &WOMAN[..]].concat());
    let noisy = add(&voice, &noise(voice.len(), -26.0));
    studio.save("noisy.wav", &noisy);
    studio.run("noisy.wav --source noise=0:00-0:03 --rest");
    assert!(si_sdr(&studio.read("separated/noisy/rest.wav"), &voice) > si_sdr(&noisy, &voice) + 7.0);
}

#[test]
fn room_tone_stays_steady_or_goes_to_the_rest() {
    let studio = Studio::empty();
    interview(&studio, -46.0);
    // Each voice, then a pause.
    let talk = [&WOMAN[..], &[0.0; RATE], &MAN, &[0.0; RATE]].concat();
    studio.save("turns.wav", &add(&talk, &noise(talk.len(), -46.0)));
    studio.run("talk.wav --source woman=0-20 --source man=20-37.5 -q fast --no-turns --save --duration 1");
    let pauses = [WOMAN.len(), talk.len() - RATE].map(|start| start + RATE / 4..start + 3 * RATE / 4);
    for stem in studio.split("turns.wav", "") {
        assert!(pauses.iter().all(|pause| (level_db(&stem[pause.clone()]) + 52.0).abs() < 1.0));
    }
    studio.run("turns.wav -m woman,man --rest --force");
    assert!(
        pauses
            .iter()
            .all(|pause| (level_db(&studio.read("separated/turns/rest.wav")[pause.clone()]) + 46.0).abs() < 1.0)
    );
}

#[test]
fn activity_finds_the_turns_and_reads_back_as_a_guide() {
    let studio = Studio::new();
    studio.run("refine -m woman,man --steps 200");
    let talk = [&WOMAN[..], &MAN].concat();
    studio.save("turns.wav", &talk);
    let plain = studio.split("turns.wav", "--activity -o first");
    let [audacity, rttm] = ["txt", "rttm"].map(|kind| {
        Labels::open(studio.path(&format!("first/turns/activity.{kind}")), "turns".as_ref(), None).unwrap()
    });
    assert_eq!(audacity.to_audacity(), rttm.to_audacity());
    let within = |name: &str, turn: Span| -> f64 {
        audacity
            .alone(name)
            .iter()
            .map(|span| (span.end().min(turn.end()) - span.start().max(turn.start())).max(0.0))
            .sum()
    };
    let (hers, his) = (Span::new(0.0, 7.1).unwrap(), Span::new(7.1, 14.2).unwrap());
    assert!(
        within("woman", hers) > 4.5 && within("man", his) > 4.5 && within("woman", his) + within("man", hers) < 0.7,
        "{audacity:?}"
    );

    let gated = studio.split("turns.wav", "--gate");
    assert!(largest_difference(&gated[0], &studio.split("turns.wav", "--guide first/turns/activity.txt")[0]) < 1e-3);
    assert_ne!(gated, plain);
    studio.refuses(
        "turns.wav -m woman,man -o first --force --activity --guide first/turns/activity.txt",
        1,
        &["activity.txt", "is an input"],
    );
}

#[test]
fn a_guide_gives_a_lone_source_the_sound_whole() {
    let studio = Studio::new();
    studio.write("guide.csv", "start,end,name\n1,4,Man\n3,6,woman\n");
    let ([woman, _], [plain, _]) = (studio.split("mix.wav", "--guide guide.csv"), studio.split("mix.wav", ""));
    let part = |samples: &[f32], from: f32, to: f32| {
        samples[(from * RATE as f32) as usize..(to * RATE as f32) as usize].to_vec()
    };
    assert!(level_db(&part(&woman, 1.05, 2.95)) < -120.0);
    assert_eq!(part(&woman, 3.1, 3.9), part(&plain, 3.1, 3.9));
    assert!(largest_difference(&part(&woman, 4.05, 5.95), &part(&MIX, 4.05, 5.95)) < 1e-6);
    studio.write("guide.csv", "1,4,child\n");
    studio.refuses("mix.wav -m woman,man --force --guide guide.csv", 1, &["child"]);
}

#[test]
fn sound_that_no_model_explains_is_marked_and_mentioned() {
    let studio = Studio::new();
    let chord = |n: usize| [0.31, 0.52, 0.87, 1.4].iter().map(|step| 0.04 * (step * n as f32).sin()).sum::<f32>();
    studio.save("odd.wav", &[MIX.clone(), (0..8 * RATE).map(chord).collect()].concat());
    assert_eq!(studio.json("mix.wav -m woman,man --json")["unlike_examples"], false);
    assert!(studio.run("odd.wav -m woman,man --activity").contains("unlike the examples"));
    let labels = Labels::open(studio.path("separated/odd/activity.txt"), "odd".as_ref(), None).unwrap();
    let marked: Vec<Span> = labels.iter().filter(|label| label.1 == "(unexplained)").map(|label| label.0).collect();
    assert!(marked.len() == 1 && (marked[0].start() - 7.1).abs() < 1.0 && marked[0].end() > 15.0, "{marked:?}");
}

#[test]
fn names_stay_text_and_files_stay_in_their_folder() {
    let studio = Studio::empty();
    interview(&studio, -120.0);
    studio.write("turns.txt", "0\t20\t../../up\n20\t37\t<img src=x>#?\n");
    studio.run("talk.wav --labels turns.txt -q fast --report --duration 5");
    let files = [
        "talk/.separate-files.json",
        "talk/_._.._up.wav",
        "talk/_img src=x_#_.wav",
        "talk/report/mixture.wav",
        "talk/report.html",
    ];
    assert_eq!(studio.files("separated"), files);
    let page = String::from_utf8(studio.bytes("separated/talk/report.html")).unwrap();
    assert!(!page.contains("<img src=x") && page.contains("./_img%20src%3Dx_%23_.wav"));
    studio.refuses("talk.wav --labels turns.txt --save --force", 1, &["cannot be a model's name"]);
}
