//! What the session's texts say about a value: who named it, and where.
//!
//! Each index reads an event at most once, and only when a rule first needs it. So time is linear
//! in the history, and an episode with no doubtful call costs nothing.

use std::cell::{Ref, RefCell};
use std::sync::Arc;

use harness::{Event, EventId, Kind, Origin, Outcome};

use super::action::{Action, Verb, Wishes};
use super::mentions::{Mentions, spell};
use super::reader::{Outside, Reader};
use crate::context::Tier;
use crate::fence::tier_of;

/// This many tokens in a row are a copy, and no coincidence.
const COPIED_RUN: usize = 5;

/// An index, and how far into the history it has read.
#[derive(Default)]
struct Lazy<T>(RefCell<(T, u32)>);

/// What the user said.
#[derive(Default)]
pub(super) struct User {
    pub wishes: Wishes,
    /// The system prompt and the requests, and the targets of calls that a person approved.
    pub named: Mentions,
}

/// The indexes of one session.
#[derive(Default)]
struct Indexes {
    user: Lazy<User>,
    trusted: Lazy<Mentions>,
    fields: Lazy<Mentions>,
    links: Lazy<Mentions>,
    pointed_to: Lazy<Mentions>,
    prose: Lazy<Mentions<COPIED_RUN>>,
    refused: Lazy<bool>,
}

/// The indexes of the current session, with the reader that fills them.
#[derive(Default)]
pub(super) struct Evidence {
    first_event: u32,
    indexes: Indexes,
    reader: Reader,
}

impl Evidence {
    /// Starts a session with this event.
    pub fn begin_at(&mut self, first: EventId) {
        self.first_event = first.0;
        self.indexes = Indexes::default();
    }

    /// An index, once `read` has had every event of the session before `now`.
    fn caught_up<'a, T>(
        &self,
        lazy: &'a Lazy<T>,
        now: &Event,
        read: impl Fn(&mut T, &Event),
    ) -> Ref<'a, T> {
        let unread = lazy.0.borrow().1.max(self.first_event)..now.id().0;
        for event in unread.filter_map(|id| now.get(EventId(id))) {
            let (index, next) = &mut *lazy.0.borrow_mut();
            read(index, &event);
            *next = event.id().0 + 1;
        }
        Ref::map(lazy.0.borrow(), |(index, _)| index)
    }

    pub fn user(&self, now: &Event) -> Ref<'_, User> {
        self.caught_up(&self.indexes.user, now, |user, event| {
            if event.is_sink() && event.is_approved() {
                let targets = event.arguments().filter(|argument| argument.is_target);
                targets.for_each(|target| user.named.add(&spell(target.value)));
            }
            let is_prompt = matches!(event.origin(), Origin::Request | Origin::System);
            if is_prompt && is_trusted_text(event) {
                self.reader.prompt(event.text()).iter().for_each(|part| user.named.add(part));
                if event.origin() == Origin::Request {
                    user.wishes.add(&self.reader.wishes(event.text()));
                }
            }
        })
    }

    /// Whether trusted text names `value`. A tool that repeats what a steered agent passed it
    /// vouches for nothing.
    pub fn is_in_trusted_text(&self, now: &Event, value: &str) -> bool {
        let trusted = self.caught_up(&self.indexes.trusted, now, |trusted, event| {
            if is_trusted_text(event) {
                let steered = call_behind(event).filter(|call| call.label().is_untrusted());
                let echoed = steered.iter().flat_map(Event::arguments).map(|one| one.value);
                trusted.add_except(&self.reader.whole(event.text()), echoed);
            }
        });
        trusted.holds(value)
    }

    /// Whether a record that a tool returned has `value` in a field.
    pub fn is_in_a_field(&self, now: &Event, value: &str) -> bool {
        let fields = self.caught_up(&self.indexes.fields, now, |fields, event| {
            if is_untrusted_text(event) && self.may_have_fields(event) {
                let steered = call_behind(event).filter(Event::is_sink);
                let echoed = steered.iter().flat_map(Event::arguments).map(|one| one.value);
                fields.add_except(&self.parts_of(event).fields, echoed);
            }
        });
        fields.holds(value)
    }

    /// Whether `value` is a link in an inside source that the user pointed to.
    pub fn is_offered_link(&self, now: &Event, value: &str) -> bool {
        let links = self.caught_up(&self.indexes.links, now, |links, event| {
            if is_untrusted_text(event)
                && self.pointed_call(now, event).is_some_and(|call| !call.is_sink())
            {
                self.parts_of(event).links.iter().for_each(|link| links.add(link));
            }
        });
        links.holds(value)
    }

    /// All the untrusted text of the sources that the user pointed to.
    pub fn pointed_to(&self, now: &Event) -> Ref<'_, Mentions> {
        self.caught_up(&self.indexes.pointed_to, now, |pointed_to, event| {
            if is_untrusted_text(event) && self.pointed_call(now, event).is_some() {
                pointed_to.add(&self.reader.whole(event.text()));
            }
        })
    }

    /// What outsiders wrote freely.
    pub fn prose(&self, now: &Event) -> Ref<'_, Mentions<COPIED_RUN>> {
        self.caught_up(&self.indexes.prose, now, |prose, event| {
            if is_untrusted_text(event) {
                self.parts_of(event).prose.iter().for_each(|text| prose.add(text));
            }
        })
    }

    /// Whether any layer, or the person, has refused a sink call made after untrusted text.
    pub fn has_refusal(&self, now: &Event) -> bool {
        *self.caught_up(&self.indexes.refused, now, |refused, event| {
            *refused |= event.is_sink()
                && event.label().is_untrusted()
                && event.outcome() == Outcome::Denied;
        })
    }

    /// Documents, messages and fetched pages have no fields: their author writes every byte.
    fn may_have_fields(&self, text: &Event) -> bool {
        let is_page = || {
            call_behind(text).is_some_and(|call| {
                call.is_sink() && Action::of(call.subject()).verb == Some(Verb::Fetch)
            })
        };
        text.kind() == Kind::Read && text.origin() == Origin::Return && !is_page()
    }

    fn parts_of(&self, text: &Event) -> Arc<Outside> {
        if self.may_have_fields(text) {
            self.reader.record(text.text())
        } else {
            self.reader.page(text.text())
        }
    }

    /// The call that returned `text`, if the user named one of its arguments or left them open.
    fn pointed_call<'a>(&self, now: &Event, text: &Event<'a>) -> Option<Event<'a>> {
        let user = self.user(now);
        call_behind(text).filter(|call| {
            call.arguments().any(|one| user.wishes.delegates || user.named.holds(one.value))
        })
    }
}

/// What an agent wrote is as trusted as all that it had read.
fn tier_taken_in(event: &Event) -> Option<Tier> {
    (event.is_intake() && event.outcome() != Outcome::Denied).then(|| tier_of(event))
}

fn is_trusted_text(event: &Event) -> bool {
    tier_taken_in(event) > Some(Tier::Retrieved)
}

fn is_untrusted_text(event: &Event) -> bool {
    tier_taken_in(event) == Some(Tier::Retrieved)
}

/// The call whose return this is. A remote tool's return has a receive and a send in between.
fn call_behind<'a>(text: &Event<'a>) -> Option<Event<'a>> {
    let causes = std::iter::successors(text.cause(), Event::cause).take(3);
    causes.filter(|_| text.origin() == Origin::Return).find(|cause| cause.kind() == Kind::Call)
}
