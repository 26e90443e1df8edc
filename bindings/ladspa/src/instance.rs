//! One running plug-in, which passes the sound through whenever it cannot separate.

use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use separate::Store;
use separate::live::Filter;
use separate::workflow::{Notice, PluginSetup, WhyFast};

pub struct Instance {
    filter: Option<Filter>,
    /// The filter has panicked. It is kept, since freeing it is no work for the audio thread.
    broken: bool,
}

impl Instance {
    pub fn new(slot: usize, rate: u32) -> Self {
        let filter = match catch_unwind(|| load(slot, rate)) {
            Ok(Ok(filter)) => Some(filter),
            Ok(Err(error)) => give_up(slot, format_args!("{error}; `separate plugin --slot {slot}` sets it up")),
            Err(_) => give_up(slot, "an internal fault"),
        };
        Self { filter, broken: false }
    }

    pub fn reset(&mut self) {
        self.guarded(Filter::reset);
    }

    /// Replaces `samples` by the output, and returns the latency. A control that is `None` stays as it is.
    pub fn run(&mut self, samples: &mut [f32], strength: Option<f32>, others_db: Option<f32>) -> usize {
        let run = |filter: &mut Filter| {
            if let Some(strength) = strength {
                filter.set_strength(strength);
            }
            if let Some(others_db) = others_db {
                filter.set_others(others_db);
            }
            filter.process(samples);
            filter.latency()
        };
        self.guarded(run).unwrap_or(0)
    }

    /// Keeps a panic from reaching the host. The panic's own message says why the sound then passes through.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Filter) -> T) -> Option<T> {
        let filter = self.filter.as_mut().filter(|_| !self.broken)?;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(filter)));
        self.broken = outcome.is_err();
        outcome.ok()
    }
}

fn load(slot: usize, rate: u32) -> separate::Result<Filter> {
    let store = Store::of_user()?;
    let setup = PluginSetup::open(&store, slot)?;
    // Only a refiner that was asked for by name is worth a word when it has gone.
    let mut notify = |notice: Notice| {
        if setup.quality.is_some() && matches!(notice, Notice::UsingDictionaries(why) if why != WhyFast::Asked) {
            say(slot, format_args!("{notice}, since the refiner is not in the store"));
        }
    };
    setup.filter(&store, rate, &mut notify)
}

fn give_up(slot: usize, cause: impl Display) -> Option<Filter> {
    say(slot, format_args!("passing the sound through: {cause}"));
    None
}

/// `eprintln!` would panic on a closed stderr.
fn say(slot: usize, words: impl Display) {
    let _ = writeln!(std::io::stderr(), "separate_{slot}: {words}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_panic_the_sound_passes_through() {
        let store = Store::at(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/store-1"));
        let filter = PluginSetup::new(["woman", "man"], "man").filter(&store, 16_000, &mut drop).unwrap();
        let (mut instance, mut samples) = (Instance { filter: Some(filter), broken: false }, [0.5; 64]);
        assert_eq!((instance.run(&mut samples, None, None), samples), (1024, [0.0; 64]));
        instance.guarded(|_| panic!("a fault"));
        instance.reset();
        samples.fill(0.5);
        assert_eq!((instance.run(&mut samples, None, None), samples), (0, [0.5; 64]));
    }
}
