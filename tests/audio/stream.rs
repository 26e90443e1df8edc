//! The rules of the one separator.

use proptest::prelude::*;
use separate::audio::Format;
use separate::eval::si_sdr;
use separate::{Refiner, Separator, Settings, Stems};

use crate::studio::*;

#[derive(Clone, Copy)]
struct Kind {
    refiner: Option<&'static Refiner>,
    rest: bool,
    delay_ms: Option<f32>,
}

impl Kind {
    fn for_format(self, format: Format, real_time: bool) -> Separator {
        let mut settings = Settings::default();
        (settings.rest, settings.delay_ms, settings.real_time) = (self.rest, self.delay_ms, real_time);
        Separator::new(&MODELS, self.refiner, format, &settings).unwrap()
    }
}

fn separator(kind: Kind, real_time: bool) -> Separator {
    kind.for_format(mono(), real_time)
}

fn kinds() -> [Kind; 6] {
    let kind = |refiner, rest, delay_ms| Kind { refiner, rest, delay_ms };
    [
        kind(None, false, None),
        kind(None, true, None),
        kind(Some(&*REFINER), true, None),
        kind(Some(&*CAUSAL), false, None),
        kind(None, true, Some(10.0)),
        kind(Some(&*FOR_20_MS), false, Some(20.0)),
    ]
}

fn in_blocks(separator: &mut Separator, samples: &[f32], block: usize) -> Vec<f32> {
    let (mut stems, mut first) = (Stems::default(), Vec::new());
    for block in samples.chunks(block) {
        separator.push(block, &mut stems).unwrap();
        first.extend(&stems.tracks[0]);
    }
    separator.finish(&mut stems);
    [first, stems.tracks.swap_remove(0)].concat()
}

#[test]
fn the_size_of_blocks_changes_nothing() {
    let samples = [&MIX[..2 * RATE], &[0.0; RATE], &MIX[2 * RATE..][..12_345]].concat();
    for kind in kinds() {
        let whole = separator(kind, false).split(&samples).unwrap();
        for block in [1, 32, 1000] {
            assert!(in_blocks(&mut separator(kind, true), &samples, block) == whole[0], "{block}");
        }
    }
}

#[test]
fn a_seek_gives_the_stems_of_a_run_from_the_start() {
    let samples = MIX.repeat(2);
    for kind in kinds() {
        let mut separator = separator(kind, false);
        let whole = separator.split(&samples).unwrap();
        let from = separator.seek(190_001) as usize;
        assert!(
            from > 0
                && largest_difference(&in_blocks(&mut separator, &samples[from..], 5000), &whole[0][190_001..]) < 1e-7
        );
    }
}

#[test]
fn level_changes_nothing() {
    for kind in kinds() {
        let mut separator = separator(kind, false);
        let usual = separator.split(&MIX).unwrap();
        for gain in [1e-6, 0.01, 30_000.0] {
            assert!(si_sdr(&separator.split(&scaled(&MIX, gain)).unwrap()[0], &usual[0]) > 40.0, "{gain}");
        }
    }
}

#[test]
fn in_real_time_nothing_is_allocated_and_the_delay_is_kept() {
    for kind in kinds() {
        let (mut separator, mut stems) = (separator(kind, true), Stems::default());
        let asked = (16.0 * kind.delay_ms.unwrap_or(64.0)) as usize;
        assert_eq!(separator.delay() == asked, kind.refiner.is_none_or(|refiner| refiner.info().causal));
        separator.push(&MIX[..2 * RATE], &mut stems).unwrap();
        let mut lag = 2 * RATE - stems.mixture.len();
        let counted = allocation_counter::measure(|| {
            for block in MIX[2 * RATE..].chunks(300) {
                separator.push(block, &mut stems).unwrap();
                lag = lag + block.len() - stems.mixture.len();
                assert!(lag < separator.delay());
            }
        });
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn bad_samples_do_not_poison_what_follows() {
    let clean = MIX.repeat(2);
    let mut dirty = clean.clone();
    dirty[RATE..RATE + 4].copy_from_slice(&[f32::NAN, f32::INFINITY, 1e30, 1e9]);
    dirty[2 * RATE..3 * RATE].fill(0.0);
    for kind in kinds() {
        let [clean, dirty] =
            [&clean, &dirty].map(|samples| separator(kind, true).split(samples).unwrap().swap_remove(0));
        assert!(dirty.iter().all(|sample| sample.is_finite()));
        assert!(si_sdr(&dirty[9 * RATE..], &clean[9 * RATE..]) > 40.0);
    }
}

#[test]
fn each_stem_holds_its_own_source_in_any_order_rate_and_channel() {
    let hiss = noise(MIX.len(), -36.0);
    for (rate, reversed) in [(16_000, false), (22_050, true), (8000, true)] {
        let mut models = MODELS.clone();
        let mut truths = [&*WOMAN, &*MAN, &hiss].map(|track| resampled(track, rate));
        if reversed {
            models.reverse();
            truths.swap(0, 1);
        }
        let mixture = add(&add(&truths[0], &truths[1]), &truths[2]);
        let stereo: Vec<f32> = mixture.iter().flat_map(|sample| [*sample, -0.5 * sample]).collect();
        let settings = Settings { rest: true, ..Settings::default() };
        for refiner in [None, Some(&*REFINER)] {
            let mut separator =
                Separator::new(&models, refiner, Format::new(rate as u32, 2).unwrap(), &settings).unwrap();
            for (index, (stem, truth)) in separator.split(&stereo).unwrap().iter().zip(&truths).enumerate() {
                for (channel, gain) in [1.0, -0.5].into_iter().enumerate() {
                    let heard: Vec<f32> = stem.iter().skip(channel).step_by(2).map(|sample| sample / gain).collect();
                    let error_db = level_db(&add(&heard, &scaled(truth, -1.0)));
                    let before_db = level_db(&add(&mixture, &scaled(truth, -1.0)));
                    assert!(error_db < before_db - 5.0, "{rate} {index} {channel}: {error_db} against {before_db}");
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn stems_add_up_at_any_rate_channels_and_length(
        rate in 4000..100_000_u32, channels in 1..4_usize, frames in 0..9000_usize, kind in 0..6_usize,
    ) {
        let samples = &MIX[RATE..][..frames * channels];
        let mut separator = kinds()[kind].for_format(Format::new(rate, channels).unwrap(), false);
        let sum = separator.split(samples).unwrap().into_iter().reduce(|sum, stem| add(&sum, &stem)).unwrap();
        prop_assert!(largest_difference(&sum, samples) < 1e-6);
    }
}
