//! `separate eval`

use crate::studio::*;

/// References, and estimates with an echo, a leak and some clipping.
fn studio() -> Studio {
    let studio = Studio::empty();
    for (name, own, other, leak) in [("woman", &*WOMAN, &*MAN, 0.3), ("man", &*MAN, &*WOMAN, 0.1)] {
        let sample = |n: usize| own[n].clamp(-0.1, 0.1) + 0.25 * own[n.saturating_sub(40)] + leak * other[n];
        studio.save(&format!("true/{name}.wav"), own);
        studio.save(&format!("stems/{name}.wav"), &(0..own.len()).map(sample).collect::<Vec<_>>());
    }
    studio
}

/// SDR, SIR and SAR are from `bss_eval_sources` of mir_eval 0.8, and SI-SDR from its definition in NumPy.
#[test]
fn scores_agree_with_mir_eval() {
    let expected = [[7.3941, 7.3467, 11.3506, 18.3132, 12.3901], [6.1522, 6.1048, 8.0815, 9.2557, 14.8228]];
    let result = studio().json("eval --references true --estimates stems/woman.wav,stems/man.wav --json");
    for (source, expected) in result["sources"].as_array().unwrap().iter().zip(expected) {
        for (name, expected) in ["si_sdr", "si_sdr_improvement", "sdr", "sir", "sar"].iter().zip(expected) {
            assert!((source[name].as_f64().unwrap() - expected).abs() < 1e-3, "{name}: {source}");
        }
    }
}

#[test]
fn files_that_do_not_match_are_named() {
    let studio = studio();
    assert!(studio.run("eval -r true -e true").contains("150.0 dB"));
    studio.save("short.wav", &MAN[..RATE]);
    studio.save("silent.wav", &vec![0.0; MAN.len()]);
    studio.refuses("eval -r true/man.wav -e short.wav", 1, &["short.wav", "length"]);
    studio.refuses("eval -r silent.wav -e true/man.wav", 1, &["silent.wav", "silent"]);
    studio.refuses("eval -r true/man.wav true/woman.wav -e short.wav", 1, &["2 references but 1"]);
}
