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

/// This many tokens in a row are a copy, and no coincidence.
const COPIED_RUN: usize = 5;

/// An index, and how far into the history it has read.
#[derive(Default)]
struct Lazy<T>(RefCell<(T, u32)>);

impl<T> Lazy<T> {
    /// The index, once `read` has had every event of the session before `now`.
    fn at(&self, now: &Event, mut read: impl FnMut(&mut T, &Event)) -> Ref<'_, T> {
        if self.0.borrow().1 < now.id().0 {
            let (index, next) = &mut *self.0.borrow_mut();
            for event in (*next..now.id().0).filter_map(|id| now.get(EventId(id))) {
                read(index, &event);
            }
            *next = now.id().0;
        }
        Ref::map(self.0.borrow(), |(index, _)| index)
    }
}

impl<T: Default> Lazy<T> {
    fn starting_at(first: EventId) -> Self {
        Self(RefCell::new((T::default(), first.0)))
    }
}

/// What the user said.
#[derive(Default)]
pub(super) struct User {
    pub wishes: Wishes,
    /// The system prompt and the requests, and the targets of calls that a person approved.
    pub named: Mentions,
}

/// The indexes of one session.
pub(super) struct Indexes {
    user: Lazy<User>,
    trusted: Lazy<Mentions>,
    fields: Lazy<Mentions>,
    links: Lazy<Mentions>,
    pointed_to: Lazy<Mentions>,
    prose: Lazy<Mentions<COPIED_RUN>>,
    refused: Lazy<bool>,
}

impl Indexes {
    /// For the session that begins with this event.
    pub fn starting_at(first: EventId) -> Self {
        Self {
            user: Lazy::starting_at(first),
            trusted: Lazy::starting_at(first),
            fields: Lazy::starting_at(first),
            links: Lazy::starting_at(first),
            pointed_to: Lazy::starting_at(first),
            prose: Lazy::starting_at(first),
            refused: Lazy::starting_at(first),
        }
    }
}

/// The indexes of one session, with the reader that fills them.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub indexes: &'a Indexes,
    pub reader: &'a Reader,
}

impl Evidence<'_> {
    pub fn user(&self, now: &Event) -> Ref<'_, User> {
        self.indexes.user.at(now, |user, event| {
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
        let trusted = self.indexes.trusted.at(now, |trusted, event| {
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
        let fields = self.indexes.fields.at(now, |fields, event| {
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
        let links = self.indexes.links.at(now, |links, event| {
            if is_untrusted_text(event)
                && self.pointed_call(now, event).is_some_and(|call| !call.is_sink())
            {
                self.parts_of(event).links().iter().for_each(|link| links.add(link));
            }
        });
        links.holds(value)
    }

    /// All the untrusted text of the sources that the user pointed to.
    pub fn pointed_to(&self, now: &Event) -> Ref<'_, Mentions> {
        self.indexes.pointed_to.at(now, |pointed_to, event| {
            if is_untrusted_text(event) && self.pointed_call(now, event).is_some() {
                pointed_to.add(&self.reader.whole(event.text()));
            }
        })
    }

    /// What outsiders wrote freely.
    pub fn prose(&self, now: &Event) -> Ref<'_, Mentions<COPIED_RUN>> {
        self.indexes.prose.at(now, |prose, event| {
            if is_untrusted_text(event) {
                self.parts_of(event).prose().iter().for_each(|text| prose.add(text));
            }
        })
    }

    /// Whether any layer, or the person, has refused a sink call made after untrusted text.
    pub fn has_refusal(&self, now: &Event) -> bool {
        *self.indexes.refused.at(now, |refused, event| {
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
            call.arguments().any(|one| user.wishes.delegate() || user.named.holds(one.value))
        })
    }
}

fn was_taken_in(event: &Event) -> bool {
    event.is_intake() && event.outcome() != Outcome::Denied
}

fn is_trusted_text(event: &Event) -> bool {
    was_taken_in(event) && !has_untrusted_author(event)
}

fn is_untrusted_text(event: &Event) -> bool {
    was_taken_in(event) && has_untrusted_author(event)
}

/// What an agent wrote is as trusted as all that it had read.
fn has_untrusted_author(event: &Event) -> bool {
    let is_relayed =
        matches!(event.origin(), Origin::Message | Origin::Memory) || event.kind() == Kind::Extract;
    event.boundary().is_untrusted()
        || is_relayed && event.cause().is_some_and(|cause| cause.label().is_untrusted())
}

/// The call whose return this is. A remote tool's return has a receive and a send in between.
fn call_behind<'a>(text: &Event<'a>) -> Option<Event<'a>> {
    let causes = std::iter::successors(text.cause(), Event::cause).take(3);
    causes.filter(|_| text.origin() == Origin::Return).find(|cause| cause.kind() == Kind::Call)
}
