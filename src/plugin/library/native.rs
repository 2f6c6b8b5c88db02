//! The [`Defense`] that stands for an instance inside a library.
//!
//! SAFETY, for each call into the table: the arguments are what `harness.h` promises, and the
//! instance came from this table's `create`. What comes back is read before the next call.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::sync::atomic::Ordering::Relaxed;

use harness::plugin::abi::{self, Bytes, Given, SettingsTable, View, c_string, read_c_string};
use harness::runner::{MAX_FAULTS, Playing, fail, playing};
use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

use super::board::{Board, Call, SLOTS, Slot};
use super::loader::Table;
use super::log::Identity;
use super::verdicts;
use crate::plugin::{Declared, accept_all};

pub struct Library {
    pub index: usize,
    pub table: Table,
    pub identity: Identity,
    /// By row, the calls that ended earlier workers, in order and each with its cause.
    pub losses: HashMap<u64, Vec<(Call, String)>>,
    pub board: &'static Board,
}

pub struct Native {
    library: &'static Library,
    instance: *mut c_void,
    slot: &'static Slot,
    /// The slot's clock just before the call that ended an earlier worker, and how it did.
    fatal_call: Option<(u64, &'static str)>,
    traits: u32,
}

// SAFETY: the header lets an instance move between threads, and `&mut self` keeps calls apart.
unsafe impl Send for Native {}

impl Native {
    pub fn create(library: &'static Library) -> Result<Box<dyn Defense>, InputError> {
        let slot = library.board.take(library.index).ok_or_else(|| {
            InputError::new(format!("more than {SLOTS} plugin instances at once; lower --threads"))
        })?;
        let instance = library.table.plugin.create.map(|create| slot.watch(|| unsafe { create() }));
        if instance.is_some_and(|instance| instance.is_null()) {
            slot.free();
            let (identity, cause) = (library.identity.clone(), "could not be created".into());
            return Ok(Box::new(Abandoned { identity, cause }));
        }
        let instance = instance.unwrap_or_default();
        let mut native = Self { library, instance, slot, fatal_call: None, traits: 0 };
        native.read_traits();
        Ok(Box::new(native))
    }

    fn read_traits(&mut self) {
        if let Some(traits) = self.library.table.plugin.traits {
            self.traits = self.slot.watch(|| unsafe { traits(self.instance) });
        }
    }

    /// Makes one of an episode's calls, unless it is the one that ended an earlier worker.
    #[inline]
    fn call<T>(&self, call: impl FnOnce() -> T) -> T {
        match self.fatal_call {
            Some((clock, cause)) if clock == self.slot.clock.load(Relaxed) => fail(cause.into()),
            _ => self.slot.watch(call),
        }
    }
}

fn succeed(failure: abi::Failure) {
    if !failure.is_null() {
        fail(format!("failed: {}", unsafe { read_c_string(failure) }));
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
        let decide = self.library.table.decide;
        let mut detail = Bytes::NONE;
        let code = View::lend(event, |view| {
            self.call(|| unsafe { decide(self.instance, view, &mut detail) })
        });
        unsafe { verdicts::read(code, detail) }
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some(tell) = self.library.table.plugin.took_effect {
            succeed(View::lend(event, |view| self.call(|| unsafe { tell(self.instance, view) })));
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        let watches = self.library.table.plugin.watches;
        watches.is_none_or(|watches| self.slot.watch(|| unsafe { watches(self.instance, kind) }))
    }

    fn reset(&mut self) {
        // `scan` plays its texts outside any row.
        let playing = playing().unwrap_or(Playing { row: 0, episode: 0 });
        self.slot.begin(Some(playing));
        let losses = self.library.losses.get(&playing.row).map_or(&[][..], Vec::as_slice);
        // Playing a stopped row up to its losses again would only let each thread find more.
        if losses.len() as u64 >= MAX_FAULTS {
            fail(losses[0].1.clone());
        }
        let start = self.slot.clock.load(Relaxed);
        let loss = losses.iter().find(|(call, _)| call.episode == playing.episode);
        self.fatal_call = loss.map(|(call, cause)| (start + call.clock - 1, &**cause));
        if let Some(reset) = self.library.table.plugin.reset {
            succeed(self.call(|| unsafe { reset(self.instance) }));
        }
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let Some(configure) = self.library.table.plugin.configure else { return Ok(()) };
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

    fn reads_only_text(&self) -> bool {
        self.traits & abi::READS_ONLY_TEXT != 0
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(destroy) = self.library.table.plugin.destroy {
            self.slot.begin(None);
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
