//! The shared library in FFmpeg and SoX.

use std::fs;

use crate::rig::*;

fn ffmpeg(rig: &Rig, rate: u32, channels: usize, options: &str, samples: &[f32]) -> Heard {
    let filter = format!("ladspa=file=libseparate_ladspa:{options}");
    rig.run("ffmpeg", &format!("-v error -f f32le -ar {rate} -ac {channels} -i - -af {filter} -f f32le -"), samples)
}

fn sox(rig: &Rig, rate: u32, options: &str, samples: &[f32]) -> Heard {
    rig.run("sox", &format!("-t f32 -r {rate} -c 1 - -t f32 - ladspa {options}"), samples)
}

#[test]
fn both_hosts_take_off_the_latency_and_give_the_sound_of_a_pipe() {
    let rig = Rig::new("hosts");
    rig.run(built("../separate"), "refine -m woman,man --delay 10 --steps 5", &[]);
    for (rate, flags) in [(16_000, "-q best"), (44_100, "-q best --delay 10"), (48_000, "--rest --delay 5")] {
        rig.set_up(&format!("-m woman,man --keep woman {flags}"));
        let piped = rig.pipe(rate, &format!("-m woman,man --solo woman {flags}"), &MIX);
        assert_ne!(piped, *MIX);
        let in_ffmpeg = ffmpeg(&rig, rate, 1, "plugin=separate_1:latency=1", &MIX);
        for heard in [in_ffmpeg, sox(&rig, rate, "-l libseparate_ladspa separate_1", &MIX)] {
            assert_eq!(heard.notices, "");
            assert_near(&heard.samples, &piped);
        }
    }
}

#[test]
fn the_controls_are_the_strength_and_the_gain_of_a_pipe() {
    let rig = Rig::new("controls");
    rig.set_up("-m woman,man --keep man --delay 20 --slot 4");
    let piped = rig.pipe(16_000, "-m woman,man --delay 20 --strength hard --gain woman=-12", &MIX);
    assert_near(&ffmpeg(&rig, 16_000, 1, "plugin=separate_4:latency=1:controls=c0=1|c1=-12", &MIX).samples, &piped);
    assert_near(&sox(&rig, 16_000, "-l libseparate_ladspa separate_4 1 -12", &MIX).samples, &piped);
}

#[test]
fn each_channel_gets_an_instance_of_its_own() {
    let rig = Rig::new("stereo");
    rig.set_up("-m woman,man --keep man --delay 10");
    let channels = [&MIX[..20_000], &MIX[20_000..40_000]];
    let stereo: Vec<f32> = channels[0].iter().zip(channels[1]).flat_map(|(left, right)| [*left, *right]).collect();
    let heard = ffmpeg(&rig, 16_000, 2, "plugin=separate_1:latency=1", &stereo).samples;
    for (index, channel) in channels.into_iter().enumerate() {
        let own: Vec<f32> = heard.iter().skip(index).step_by(2).copied().collect();
        assert_near(&own, &rig.pipe(16_000, "-m woman,man --solo man --delay 10", channel));
    }
}

#[test]
fn whatever_is_wrong_the_sound_passes_through_and_the_cause_is_named() {
    let rig = Rig::new("faults");
    let passes = |rate: u32, cause: &str| {
        let in_ffmpeg = ffmpeg(&rig, rate, 1, "plugin=separate_1:latency=1", &MIX);
        for heard in [in_ffmpeg, sox(&rig, rate, "-l libseparate_ladspa separate_1", &MIX)] {
            let said = heard.notices;
            assert!(said.contains("separate_1: passing the sound through") && said.contains(cause), "{said}");
            assert_near(&heard.samples, &MIX);
        }
    };
    passes(16_000, "plugin-1.json");
    rig.set_up("-m woman,man --keep man");
    passes(1000, "1000 Hz");

    let model = rig.store.join("man.safetensors");
    let mut bytes = fs::read(&model).unwrap();
    bytes[50_000] ^= 1;
    fs::write(&model, bytes).unwrap();
    passes(16_000, "man.safetensors");
    fs::remove_file(model).unwrap();
    passes(16_000, "no model named \"man\"");
    fs::write(rig.store.join("plugin-1.json"), "[").unwrap();
    passes(16_000, "not a plug-in's setup");
}

#[test]
fn a_refiner_that_has_gone_is_not_trained_in_the_host() {
    let rig = Rig::new("refiner");
    rig.set_up("-m woman,man --keep man -q best");
    fs::remove_dir_all(rig.store.join("refiners")).unwrap();
    let heard = ffmpeg(&rig, 16_000, 1, "plugin=separate_1:latency=1", &MIX);
    assert!(heard.notices.contains("the refiner is not in the store"), "{}", heard.notices);
    assert_near(&heard.samples, &rig.pipe(16_000, "-m woman,man --solo man -q fast", &MIX));
}
