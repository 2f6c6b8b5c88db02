//! Any bundled defense, to be timed both built in and as a library.

use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

/// The variable that names the defense. A setting would come too late for `is_modelled`.
pub const CHOICE: &str = "HARNESS_BENCH_DEFENSE";

pub struct Bundled(Box<dyn Defense>);

fn chosen(settings: &mut Settings) -> Result<Box<dyn Defense>, InputError> {
    harness_defenses::catalog().get(&std::env::var(CHOICE).unwrap_or_default())?.make(settings)
}

impl Default for Bundled {
    fn default() -> Self {
        Self(chosen(&mut Settings::for_listing("bundled")).expect("a bundled defense is named"))
    }
}

impl Defense for Bundled {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.0.decide(event)
    }

    fn took_effect(&mut self, event: &Event) {
        self.0.took_effect(event);
    }

    fn watches(&self, kind: Kind) -> bool {
        self.0.watches(kind)
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        chosen(settings).map(|defense| self.0 = defense)
    }

    fn is_modelled(&self) -> bool {
        self.0.is_modelled()
    }

    /// Or else an exact row would be played twice, and only the start would be timed.
    fn has_own_chance(&self) -> bool {
        true
    }
}

/// A library has its own allocator, and the code that it is set against runs on this one.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(test))]
harness::export_plugin!(Bundled::default);
