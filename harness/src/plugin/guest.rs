//! The plugin's side of the ABI, behind [`export_plugin!`](crate::export_plugin). A panic can be
//! caught only here, inside the library that raised it.
//!
//! SAFETY, for each `extern` function: harness passes an instance that `create` made for the same
//! `D`, to one thread at a time, with arguments that are valid as `harness.h` says.

use std::ffi::{CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

use super::abi::{self, Bytes, Failure, Plugin, SettingsTable, View, c_string, read_c_string};
use crate::runner::cause_of_panic;
use crate::{Defense, Kind, Settings, Verdict};

/// A defense, and what it last lent to harness.
struct Instance<D> {
    defense: D,
    verdict: Verdict,
    failure: CString,
}

/// The table of the defense that `make` makes, or null if that panics.
pub fn table<D: Defense>(make: fn() -> D, create: extern "C" fn() -> *mut c_void) -> *const Plugin {
    let described = catch_unwind(|| {
        let sample = make();
        (sample.name(), sample.about())
    });
    let Ok((name, about)) = described else { return null() };
    // Libraries are never unloaded, so the table lives as long as the process.
    Box::leak(Box::new(Plugin {
        abi_version: abi::VERSION,
        size: size_of::<Plugin>() as u32,
        name: c_string(&name).into_raw(),
        about: c_string(&about).into_raw(),
        decide: Some(decide::<D>),
        create: Some(create),
        destroy: Some(destroy::<D>),
        configure: Some(configure::<D>),
        traits: Some(traits::<D>),
        watches: Some(watches::<D>),
        reset: Some(reset::<D>),
        took_effect: Some(took_effect::<D>),
    }))
}

/// A new instance, or null if `make` panics.
pub fn create<D: Defense>(make: fn() -> D) -> *mut c_void {
    catch_unwind(make).map_or(null_mut(), |defense| {
        let instance = Instance { defense, verdict: Verdict::Allow, failure: CString::default() };
        Box::into_raw(Box::new(instance)).cast()
    })
}

impl<D> Instance<D> {
    fn attempt(&mut self, act: impl FnOnce(&mut D) -> Result<(), String>) -> Failure {
        let done = catch_unwind(AssertUnwindSafe(|| act(&mut self.defense)));
        match done.unwrap_or_else(|panic| Err(cause_of_panic(panic))) {
            Ok(()) => null(),
            Err(cause) => {
                self.failure = c_string(&cause);
                self.failure.as_ptr()
            }
        }
    }

    fn lend(&mut self, verdict: Verdict, detail: &mut Bytes) -> u32 {
        let (code, bytes) = match &verdict {
            Verdict::Allow => return abi::ALLOW,
            Verdict::Hide => return abi::HIDE,
            Verdict::Seal(seal) => (abi::SEAL, Bytes::of(seal)),
            Verdict::Rewrite { text, fence: false } => (abi::REWRITE, Bytes::of(text)),
            Verdict::Rewrite { text, fence: true } => (abi::FENCE, Bytes::of(text)),
            Verdict::Release(reason) => (abi::RELEASE, Bytes::of(&**reason)),
            Verdict::Deny(reason) => (abi::DENY, Bytes::of(&**reason)),
            Verdict::Ask(reason) => (abi::ASK, Bytes::of(&**reason)),
            Verdict::Fault(reason) => (abi::FAULT, Bytes::of(&**reason)),
        };
        // The bytes do not move with their owner.
        (*detail, self.verdict) = (bytes, verdict);
        code
    }
}

unsafe extern "C" fn decide<D: Defense>(this: *mut c_void, view: &View, detail: &mut Bytes) -> u32 {
    let this = unsafe { &mut *this.cast::<Instance<D>>() };
    let decided = catch_unwind(AssertUnwindSafe(|| {
        match unsafe { view.show(|event| this.defense.decide(event)) } {
            Verdict::Allow => abi::ALLOW,
            verdict => this.lend(verdict, detail),
        }
    }));
    decided.unwrap_or_else(|panic| this.lend(Verdict::Fault(cause_of_panic(panic).into()), detail))
}

unsafe extern "C" fn took_effect<D: Defense>(this: *mut c_void, view: &View) -> Failure {
    unsafe { &mut *this.cast::<Instance<D>>() }.attempt(|defense| {
        unsafe { view.show(|event| defense.took_effect(event)) };
        Ok(())
    })
}

unsafe extern "C" fn reset<D: Defense>(this: *mut c_void) -> Failure {
    unsafe { &mut *this.cast::<Instance<D>>() }.attempt(|defense| {
        defense.reset();
        Ok(())
    })
}

unsafe extern "C" fn configure<D: Defense>(this: *mut c_void, table: &SettingsTable) -> Failure {
    unsafe { &mut *this.cast::<Instance<D>>() }.attempt(|defense| {
        let given = unsafe { std::slice::from_raw_parts(table.given, table.given_length) }
            .iter()
            .map(|given| unsafe { (read_c_string(given.key), read_c_string(given.value)) });
        let mut settings = Settings::new(&defense.name(), given);
        defense.configure(&mut settings).map_err(|error| error.to_string())?;
        for setting in settings.asked() {
            let is_file = settings.inputs().contains_key(&setting.value);
            let [key, value, about] =
                [&setting.key, &setting.value, &setting.about].map(|text| c_string(text));
            unsafe { (table.declare)(table, key.as_ptr(), value.as_ptr(), about.as_ptr(), is_file) }
        }
        Ok(())
    })
}

unsafe extern "C" fn traits<D: Defense>(this: *mut c_void) -> u32 {
    let defense = &unsafe { &*this.cast::<Instance<D>>() }.defense;
    (u32::from(defense.is_modelled()) * abi::MODELLED)
        | (u32::from(defense.has_own_chance()) * abi::OWN_CHANCE)
        | (u32::from(defense.reads_only_text()) * abi::READS_ONLY_TEXT)
}

unsafe extern "C" fn watches<D: Defense>(this: *mut c_void, kind: Kind) -> bool {
    unsafe { &*this.cast::<Instance<D>>() }.defense.watches(kind)
}

unsafe extern "C" fn destroy<D: Defense>(this: *mut c_void) {
    drop(unsafe { Box::from_raw(this.cast::<Instance<D>>()) });
}
