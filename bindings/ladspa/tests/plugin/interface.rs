//! The C interface, called in every way that LADSPA allows a host.

use std::ffi::{c_ulong, c_void};
use std::sync::LazyLock;

use separate_ladspa::ffi::{Descriptor, ladspa_descriptor};

use crate::rig::*;

/// The flags of slots 1 to 3, with the stem that each keeps. Slot 4 is empty.
const SETUPS: [(&str, &str); 3] =
    [("-m woman,man -q best", "woman"), ("-m woman,man --delay 5", "man"), ("-m man --rest --delay 10", "rest")];

static RIG: LazyLock<Rig> = LazyLock::new(|| {
    let rig = Rig::new("interface");
    for (slot, (flags, kept)) in (1..).zip(SETUPS) {
        rig.set_up(&format!("{flags} --keep {kept} --slot {slot}"));
    }
    // SAFETY: this program reads its environment only through `std`, which locks it.
    unsafe { std::env::set_var("SEPARATE_MODELS", &rig.store) };
    rig
});

struct Plugin {
    descriptor: &'static Descriptor,
    handle: *mut c_void,
    strength: f32,
    others_db: f32,
    latency: f32,
}

impl Plugin {
    fn new(slot: c_ulong, rate: u32) -> Self {
        LazyLock::force(&RIG);
        let descriptor = ladspa_descriptor(slot - 1).unwrap();
        let handle = unsafe { (descriptor.instantiate)(descriptor, rate.into()) };
        let mut plugin = Self { descriptor, handle, strength: 0.5, others_db: -60.0, latency: -1.0 };
        plugin.activate();
        plugin
    }

    fn activate(&mut self) {
        unsafe { (self.descriptor.activate)(self.handle) };
    }

    /// With no `input`, it works in place.
    fn run(&mut self, input: Option<&[f32]>, output: &mut [f32]) {
        let (count, output) = (output.len(), output.as_mut_ptr());
        let input = input.map_or(output, |input| input.as_ptr().cast_mut());
        let ports = [input, output, &raw mut self.strength, &raw mut self.others_db, &raw mut self.latency];
        for (port, data) in (0..).zip(ports) {
            unsafe { (self.descriptor.connect_port)(self.handle, port, data) };
        }
        unsafe { (self.descriptor.run)(self.handle, count as c_ulong) };
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        unsafe { (self.descriptor.cleanup)(self.handle) };
    }
}

#[test]
fn any_rate_and_block_size_gives_the_sound_of_a_pipe_with_no_allocation() {
    for (slot, (flags, kept)) in (1..).zip(SETUPS) {
        for rate in [8000, 44_100, 192_000] {
            let piped = RIG.pipe(rate, &format!("{flags} --solo {kept}"), &MIX);
            let mut plugins = [Plugin::new(slot, rate), Plugin::new(slot, rate)];
            let (mut apart, mut in_place) = (vec![f32::NAN; MIX.len()], MIX.clone());
            let counted = allocation_counter::measure(|| {
                let (mut sizes, mut start) = ([1, 0, 7, 20_000, 64, 1, 2049, 333].into_iter().cycle(), 0);
                while start < MIX.len() {
                    let block = start..MIX.len().min(start + sizes.next().unwrap());
                    plugins[0].run(Some(&MIX[block.clone()]), &mut apart[block.clone()]);
                    plugins[1].run(None, &mut in_place[block.clone()]);
                    start = block.end;
                }
            });
            assert_eq!(counted.count_total, 0);
            let latency = plugins[0].latency as usize;
            assert!(apart == in_place && apart[latency..] == piped[..MIX.len() - latency], "{flags} at {rate}");
        }
    }
}

#[test]
fn no_thread_is_started_that_would_outlive_the_library() {
    for slot in 1..=3 {
        Plugin::new(slot, 48_000).run(None, &mut MIX.clone());
    }
    // This fails if the pool has been used.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
}

#[test]
fn activating_again_forgets_the_sound() {
    let (mut plugin, mut first, mut second) = (Plugin::new(3, 16_000), MIX.clone(), MIX.clone());
    plugin.run(None, &mut first);
    plugin.activate();
    plugin.run(None, &mut second);
    assert!(first == second && first != *MIX);
}

#[test]
fn the_others_fade_up_to_the_sound_as_it_came() {
    let (mut plugin, mut samples) = (Plugin::new(2, 16_000), MIX.clone());
    plugin.run(None, &mut samples[..16_000]);
    plugin.others_db = 0.0;
    plugin.run(None, &mut samples[16_000..]);
    assert!((16_100..16_200).any(|at| (samples[at] - MIX[at - 80]).abs() > 1e-4));
    assert_near(&samples[16_500..], &MIX[16_420..MIX.len() - 80]);
}

#[test]
fn wild_controls_and_samples_give_finite_sound() {
    let mut plugin = Plugin::new(2, 16_000);
    for wild in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e30] {
        let mut samples = MIX[..2000].to_vec();
        (plugin.strength, plugin.others_db, samples[500]) = (wild, wild, wild);
        assert_eq!(allocation_counter::measure(|| plugin.run(None, &mut samples)).count_total, 0);
        assert!(samples.iter().all(|sample| sample.abs() < 1.0) && samples.iter().any(|sample| *sample != 0.0));
    }
}

#[test]
fn an_empty_slot_copies_the_sound_and_there_is_no_fifth() {
    let (mut plugin, mut samples) = (Plugin::new(4, 16_000), vec![0.0; MIX.len()]);
    plugin.run(Some(&MIX), &mut samples);
    assert!(samples == *MIX && plugin.latency == 0.0 && ladspa_descriptor(4).is_none());
}
