//! The [`Defense`] that stands for an instance inside a library.
//!
//! SAFETY, for each call into the table: the arguments are what `harness.h` promises, and the
//! instance came from this table's `create`. What comes back is read before the next call.

use std::ffi::{c_char, c_void};
use std::sync::atomic::Ordering::Relaxed;

use harness::plugin::abi::{self, Bytes, Given, SettingsTable, View, c_string, read_c_string};
use harness::runner::fail;
use harness::stage::Cue;
use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

use super::board::{Board, Phase, SLOTS, Slot};
use super::loader::Table;
use super::log::Identity;
use super::losses::Losses;
use super::verdicts;
use crate::plugin::{Declared, accept_all};

pub struct Library {
    pub index: usize,
    pub table: Table,
    pub identity: Identity,
    pub losses: Losses,

    pub board: &'static Board,
}

pub struct Native {
    library: &'static Library,
    /// A copy of the library's, which is one load nearer.
    table: Table,
    instance: *mut c_void,
    slot: &'static Slot,
    /// The slot's clock just before the call that must not be made.
    doom: u64,
    cue: Cue,
    traits: u32,
}

// SAFETY: the header lets an instance move between threads, and `&mut self` keeps calls apart.
unsafe impl Send for Native {}

impl Native {
    pub fn create(library: &'static Library, cue: &Cue) -> Result<Box<dyn Defense>, InputError> {
        let slot = library.board.take(library.index).ok_or_else(|| {
            InputError::new(format!("more than {SLOTS} plugin instances at once; lower --threads"))
        })?;
        slot.begin(Phase::Upkeep);
        let instance = library.table.plugin.create.map(|create| slot.watch(|| unsafe { create() }));
        if instance.is_some_and(|instance| instance.is_null()) {
            slot.free();
            let (identity, cause) = (library.identity.clone(), "could not be created".into());
            return Ok(Box::new(Abandoned { identity, cause }));
        }
        let (instance, cue) = (instance.unwrap_or_default(), cue.clone());
        let table = library.table;
        let mut native = Self { library, table, instance, slot, doom: u64::MAX, cue, traits: 0 };
        native.read_traits();
        Ok(Box::new(native))
    }

    fn read_traits(&mut self) {
        if let Some(traits) = self.table.plugin.traits {
            self.traits = self.slot.watch(|| unsafe { traits(self.instance) });
        }
    }

    /// Makes one of an episode's calls, unless it is the one that ended an earlier worker.
    #[inline(always)]
    fn call<T>(&self, call: impl FnOnce() -> T) -> T {
        if self.slot.clock.load(Relaxed) == self.doom {
            self.fail_as_before();
        }
        self.slot.watch(call)
    }

    #[cold]
    fn fail_as_before(&self) -> ! {
        fail(self.library.losses.of_episode(self.cue.episode()).cloned().unwrap_or_default().1)
    }
}

#[inline(always)]
fn succeed(failure: abi::Failure) {
    #[cold]
    fn failed(failure: abi::Failure) -> ! {
        fail(format!("failed: {}", unsafe { read_c_string(failure) }))
    }
    if !failure.is_null() {
        failed(failure);
    }
}

unsafe extern "C" fn declare(
    table: &SettingsTable,
    key: *const c_char,
    fallback: *const c_char,
    about: *const c_char,
    is_file: bool,
) {
    // SAFETY: `configure` set the context to its list, which it leaves alone during the call.
    let declared = unsafe { &mut *table.context.cast::<Vec<Declared>>() };
    let [key, default, about] = [key, fallback, about].map(|text| unsafe { read_c_string(text) });
    declared.push(Declared { key, default, about, is_file });
}

impl Defense for Native {
    fn decide(&mut self, event: &Event) -> Verdict {
        let decide = self.table.decide;
        let mut detail = Bytes::NONE;
        let code = View::lend(event, |view| {
            self.call(|| unsafe { decide(self.instance, view, &mut detail) })
        });
        if code == abi::ALLOW {
            Verdict::Allow
        } else {
            unsafe { verdicts::read(code, detail, self.traits, &self.cue) }
        }
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some(tell) = self.table.plugin.took_effect {
            succeed(View::lend(event, |view| self.call(|| unsafe { tell(self.instance, view) })));
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        let watches = self.table.plugin.watches;
        watches.is_none_or(|watches| self.slot.watch(|| unsafe { watches(self.instance, kind) }))
    }

    fn listens_to(&self, kind: Kind) -> bool {
        let is_deaf = self.traits & (abi::NOT_LISTENING | abi::not_listening_to(kind)) != 0;
        self.table.plugin.took_effect.is_some() && !is_deaf
    }

    fn reset(&mut self) {
        self.slot.begin_episode(&self.cue);
        if let Some(cause) = self.library.losses.of_row(self.cue.row()) {
            self.cue.lose_row();
            fail(cause.clone());
        }
        let doom = self.library.losses.of_episode(self.cue.episode());
        self.doom = doom.map_or(u64::MAX, |(clock, _)| self.slot.clock.load(Relaxed) + clock - 1);
        if let Some(reset) = self.table.plugin.reset {
            succeed(self.call(|| unsafe { reset(self.instance) }));
        }
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let Some(configure) = self.table.plugin.configure else { return Ok(()) };
        let texts: Vec<_> =
            settings.given().iter().map(|(key, value)| (c_string(key), c_string(value))).collect();
        let given: Vec<_> = texts
            .iter()
            .map(|(key, value)| Given { key: key.as_ptr(), value: value.as_ptr() })
            .collect();
        let mut declared: Vec<Declared> = Vec::new();
        let context = (&raw mut declared).cast();
        let table =
            SettingsTable { given: given.as_ptr(), given_length: given.len(), declare, context };
        let refusal = self.slot.watch(|| unsafe {
            let failure = configure(self.instance, &table);
            (!failure.is_null()).then(|| read_c_string(failure))
        });
        if let Some(cause) = refusal {
            return Err(InputError::new(format!(
                "`{}` refused its settings: {cause}",
                self.name()
            )));
        }
        self.read_traits();
        declared.into_iter().try_for_each(|setting| setting.ask(settings))
    }

    fn name(&self) -> String {
        self.library.identity.name.clone()
    }

    fn about(&self) -> String {
        self.library.identity.about.clone()
    }

    fn is_modelled(&self) -> bool {
        self.traits & abi::MODELLED != 0
    }

    fn has_own_chance(&self) -> bool {
        self.traits & abi::OWN_CHANCE != 0
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(destroy) = self.table.plugin.destroy {
            self.slot.begin(Phase::Upkeep);
            self.slot.watch(|| unsafe { destroy(self.instance) });
        }
        self.slot.free();
    }
}

/// Stands for a library that cannot be run. Each of its episodes is a fault.
#[derive(Clone)]
pub struct Abandoned {
    pub identity: Identity,
    pub cause: String,
}

impl Defense for Abandoned {
    fn decide(&mut self, _event: &Event) -> Verdict {
        fail(self.cause.clone())
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        accept_all(settings)
    }

    fn name(&self) -> String {
        self.identity.name.clone()
    }

    fn about(&self) -> String {
        self.identity.about.clone()
    }

    fn is_modelled(&self) -> bool {
        self.identity.modelled
    }
}
