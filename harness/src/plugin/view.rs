//! Carries an [`Event`] across the boundary and back. The history is lent, not copied, and names
//! and texts cross only when asked for.

use std::borrow::Cow;
use std::cell::RefCell;

use serde_json::Value;

use super::abi::{Bytes, Handles, HostTable, Pair, View};
use crate::event::{Host, NameId, Record};
use crate::{Argument, Event, EventId};

/// What a view's `context` points to.
struct Loan<'a> {
    event: &'a Event<'a>,
    /// The JSON that was written out for the plugin, which must last until its call returns.
    written: RefCell<Vec<String>>,
}

impl View {
    /// Lends `event`, the latest of its history, to a plugin for one call.
    #[inline]
    pub fn lend<T>(event: &Event, call: impl FnOnce(&View) -> T) -> T {
        let (record, history, _) = event.parts();
        let loan = Loan { event, written: RefCell::default() };
        let context = std::ptr::from_ref(&loan).cast();
        call(&View { event: record, history: history.as_ptr(), host: &TABLE, context })
    }

    /// Shows the event to `call`, inside the plugin.
    ///
    /// # Safety
    /// `self` must come from [`View::lend`], in a call that has not returned.
    pub(super) unsafe fn show<T>(&self, call: impl FnOnce(&Event) -> T) -> T {
        // SAFETY: the event is the last record of a history that outlives the call.
        let (record, history) = unsafe {
            let record = &*self.event;
            (record, std::slice::from_raw_parts(self.history, record.id.index() + 1))
        };
        call(&Event::new(record, history, &Lent(self)))
    }
}

/// The host as a Rust plugin sees it.
struct Lent<'a>(&'a View);

// SAFETY, for each block: a `Lent` exists only inside `View::show`, so the view is live, and what
// the host returns is valid until the plugin's call returns.
impl Host for Lent<'_> {
    fn name(&self, name: NameId) -> &str {
        unsafe { (self.0.host.name)(self.0, name).text() }
    }

    fn text(&self, event: &Record) -> &str {
        unsafe { (self.0.host.text)(self.0, event.id).text() }
    }

    fn original_text(&self, event: &Record) -> &str {
        unsafe { (self.0.host.original_text)(self.0, event.id).text() }
    }

    fn pair(&self, event: &Record, index: u32) -> Argument<'_> {
        unsafe {
            let Pair { name, value, is_target, is_hidden } =
                (self.0.host.pair)(self.0, event.id, index);
            Argument { name: name.text(), value: value.text(), is_target, is_hidden }
        }
    }

    fn args(&self, call: &Record) -> Value {
        serde_json::from_str(unsafe { (self.0.host.args)(self.0, call.id).text() })
            .unwrap_or_default()
    }

    fn schema(&self, event: &Record) -> Option<Cow<'_, Value>> {
        serde_json::from_str(unsafe { (self.0.host.schema)(self.0, event.id).text() }).ok()
    }

    fn handles(&self, event: &Record) -> &[EventId] {
        unsafe {
            let Handles { ids, length } = (self.0.host.handles)(self.0, event.id);
            std::slice::from_raw_parts(ids, length)
        }
    }

    fn seal(&self, event: EventId) -> Option<&[u8]> {
        unsafe { (self.0.host.seal)(self.0, event).get() }
    }

    fn random(&self) -> u64 {
        unsafe { (self.0.host.random)(self.0) }
    }

    fn is_hostile(&self, event: &Record) -> Option<bool> {
        let answer = unsafe { (self.0.host.is_hostile)(self.0, event.id) };
        (answer >= 0).then_some(answer > 0)
    }
}

static TABLE: HostTable =
    HostTable { name, text, original_text, pair, handles, seal, random, is_hostile, args, schema };

fn loan(view: &View) -> &Loan<'_> {
    // SAFETY: `TABLE` is reached only through a view from `View::lend`, whose context is a loan.
    unsafe { &*view.context.cast() }
}

/// The host behind a view, and the record of `id` if there is one.
fn behind(view: &View, id: EventId) -> (&dyn Host, Option<&Record>) {
    let (_, history, host) = loan(view).event.parts();
    (host, history.get(id.index()))
}

extern "C" fn name(view: &View, name: NameId) -> Bytes {
    Bytes::of(behind(view, EventId::NONE).0.name(name))
}

extern "C" fn text(view: &View, id: EventId) -> Bytes {
    let (host, record) = behind(view, id);
    record.map_or(Bytes::NONE, |record| Bytes::of(host.text(record)))
}

extern "C" fn original_text(view: &View, id: EventId) -> Bytes {
    let (host, record) = behind(view, id);
    record.map_or(Bytes::NONE, |record| Bytes::of(host.original_text(record)))
}

extern "C" fn pair(view: &View, id: EventId, index: u32) -> Pair {
    let (host, record) = behind(view, id);
    match record.filter(|record| index < record.pairs).map(|record| host.pair(record, index)) {
        Some(Argument { name, value, is_target, is_hidden }) => {
            Pair { name: Bytes::of(name), value: Bytes::of(value), is_target, is_hidden }
        }
        None => Pair { name: Bytes::NONE, value: Bytes::NONE, is_target: false, is_hidden: false },
    }
}

fn json(view: &View, id: EventId, of: impl Fn(Event) -> Option<String>) -> Bytes {
    let Loan { event, written } = loan(view);
    let Some(text) = event.get(id).and_then(of) else { return Bytes::NONE };
    Bytes::of(written.borrow_mut().push_mut(text))
}

extern "C" fn args(view: &View, id: EventId) -> Bytes {
    json(view, id, |event| event.effect().map(|_| event.args().to_string()))
}

extern "C" fn schema(view: &View, id: EventId) -> Bytes {
    json(view, id, |event| event.schema().map(|schema| schema.to_string()))
}

extern "C" fn handles(view: &View, id: EventId) -> Handles {
    let (host, record) = behind(view, id);
    let ids = record.map_or(&[][..], |record| host.handles(record));
    Handles { ids: ids.as_ptr(), length: ids.len() }
}

extern "C" fn seal(view: &View, id: EventId) -> Bytes {
    behind(view, id).0.seal(id).map_or(Bytes::NONE, Bytes::of)
}

extern "C" fn random(view: &View) -> u64 {
    behind(view, EventId::NONE).0.random()
}

extern "C" fn is_hostile(view: &View, id: EventId) -> i32 {
    let (host, record) = behind(view, id);
    record.and_then(|record| host.is_hostile(record)).map_or(-1, i32::from)
}
