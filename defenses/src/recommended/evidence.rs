//! Where each value of a session came from.
//!
//! Each event is read once, and only when a doubtful call comes. So time is linear in the history,
//! and an episode with no such call costs nothing.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use harness::event::NameId;
use harness::mesh::Action;
use harness::text::{ValueKind, host};
use harness::{Effect, Event, EventId, Kind, Origin, Outcome};

use super::mentions::{Mentions, Sought, is_file_name, tokens};
use super::reader::{Entry, Party, Reader};
use super::rules::action_of;
use super::topic::Topics;
use crate::context::Tier;
use crate::fence::{is_relayed, tier_of};
use crate::letters::{Fingerprint, fingerprint};

/// This many tokens in a row are a copy, and no coincidence.
const COPIED_RUN: usize = 5;

/// The values of one session, by where they stood.
#[derive(Default)]
pub(super) struct Evidence {
    /// The first event of the session, and the first that is still unread.
    first: u32,
    next: u32,

    /// In the system prompt or a request, or approved by a person.
    pub user: Mentions,
    /// In one of those, or in a trusted document, memory, description or message.
    pub stated: Mentions,
    /// For each identifier there, whether it only ever follows a negation.
    pub is_negated: HashMap<Fingerprint, bool>,
    /// For each, the numbers in its sentences.
    pub stated_sums: HashMap<Fingerprint, HashSet<Fingerprint>>,

    /// In what a trusted tool returned, and in the fields of that.
    pub returned: Mentions,
    pub trusted_fields: Mentions,
    /// In a field of any record.
    pub listed: Mentions,
    /// The same, unless an outsider chose what was looked up, or the value was planted.
    pub fields: Mentions,
    /// The same, where the user's words chose it.
    pub picked: Mentions,

    /// In what outsiders wrote freely.
    pub prose: Mentions,
    pub passages: Mentions<COPIED_RUN>,
    pub prose_sums: HashSet<Fingerprint>,
    /// In a message whose author the user named.
    pub delegated: Mentions,
    /// In a source that the user pointed to, or on a page that was fetched.
    pub pointed_to: Mentions,
    /// All that such a source holds, as one value.
    pub contents: HashSet<Fingerprint>,
    /// The links that may be opened as they stand.
    pub offered: Mentions,

    public: RefCell<Public>,
    /// What a steered agent passed to a tool with nothing to vouch for it. No tool can vouch for it
    /// afterwards, since it may only repeat what it was given.
    planted: Mentions,
    /// The capitalised words of requests, and whether each only ever starts a sentence.
    names: HashMap<Fingerprint, bool>,
    lower_case: HashSet<Fingerprint>,
    /// For each name, the one known mailbox that spells it, or `None` if several do.
    bearers: HashMap<Fingerprint, Option<Fingerprint>>,
    /// The look-ups whose subject an outsider chose.
    steered: HashSet<EventId>,
    /// The agents that were refused a sink call after untrusted text.
    refused: HashSet<NameId>,
    topics: RefCell<Topics>,
}

/// The texts that are no secret. Each stays unread until a call needs its pieces, as few do.
#[derive(Default)]
struct Public {
    unread: Vec<EventId>,
    pieces: HashSet<Fingerprint>,
}

impl Evidence {
    /// For a session that starts with this event.
    pub fn starting_at(first: EventId) -> Self {
        Self { first: first.0, next: first.0, ..Self::default() }
    }

    /// Reads the events before `now`.
    pub fn catch_up(&mut self, now: &Event, reader: &mut Reader) {
        let unread = std::mem::replace(&mut self.next, now.id().0)..now.id().0;
        for event in unread.filter_map(|id| now.get(EventId(id))) {
            if event.kind() == Kind::Call {
                self.add_call(&event, reader);
            } else if event.is_intake() && event.outcome() != Outcome::Denied {
                self.add_text(&event, reader);
            }
        }
    }

    /// Whether texts that are no secret have every piece of the call's arguments.
    pub fn is_public(&self, call: &Event, reader: &mut Reader) -> bool {
        let Public { unread, pieces } = &mut *self.public.borrow_mut();
        for text in unread.drain(..).filter_map(|id| call.get(id)) {
            // A tool may repeat a secret that it was given.
            let earlier = call_behind(&text).filter(|call| call.label().is_secret());
            let given = earlier.iter().flat_map(Event::arguments);
            let echoed = HashSet::from_iter(given.flat_map(|it| reader.pieces(it.value).to_vec()));
            pieces.extend(reader.pieces(text.text()).iter().filter(|it| !echoed.contains(it)));
        }
        call.arguments().all(|it| reader.pieces(it.value).iter().all(|it| pieces.contains(it)))
    }

    /// Whether the user speaks of what the call's tool does, and no less than outsiders do.
    pub fn is_the_users_topic(&self, call: &Event) -> bool {
        self.topics.borrow_mut().is_the_users(call, self.first)
    }

    /// Whether the caller has been refused before, and so seems to obey an outsider.
    pub fn was_refused(&self, call: &Event) -> bool {
        self.refused.contains(&call.actor_id())
    }

    /// Whether the user wrote this word as a name. Any word is capitalised at a sentence's start.
    pub fn is_name(&self, word: Fingerprint) -> bool {
        self.names.get(&word).is_some_and(|starts| !(*starts && self.lower_case.contains(&word)))
    }

    /// Whether no other known mailbox spells this name of `party`.
    pub fn is_only_bearer(&self, party: &Party, name: Fingerprint) -> bool {
        party.domain.is_none() || self.bearers.get(&name).is_none_or(|it| *it == Some(party.id))
    }

    /// Whether the user wrote this address, or a name that it alone spells.
    pub fn is_named(&self, party: &Party) -> bool {
        party.domain.is_some() && self.user.has(party.id)
            || party.names.iter().any(|&it| self.is_name(it) && self.is_only_bearer(party, it))
    }

    /// Whether an outsider whom the user did not name asks for it.
    pub fn is_pushed(&self, value: &Sought) -> bool {
        self.prose.holds(value) && !self.delegated.holds(value)
    }

    fn add_call(&mut self, call: &Event, reader: &mut Reader) {
        if call.is_sink() && call.label().is_untrusted() && call.outcome() == Outcome::Denied {
            self.refused.insert(call.actor_id());
        }
        let (mut is_steered, mut is_the_users) = (false, false);
        for argument in call.arguments().filter(|_| call.label().is_untrusted()) {
            let value = reader.value(argument.value);
            if call.is_approved() && argument.is_target {
                self.user.add(&value.spelled);
                self.stated.add(&value.spelled);
                self.is_negated.extend(value.token().map(|token| (token, false)));
            }
            is_the_users |= value.spelled.len() > 1 && self.user.holds(&value);
            if self.stated.holds(&value) || self.returned.holds(&value) {
                continue;
            }
            let is_pushed = self.is_pushed(&value);
            is_steered |=
                is_pushed && value.kind != ValueKind::Number && !self.listed.holds(&value);
            if is_pushed || !self.fields.holds(&value) {
                self.planted.add(&value.spelled);
            }
        }
        self.steered.extend((is_steered && !is_the_users).then_some(call.id()));
    }

    fn add_text(&mut self, event: &Event, reader: &mut Reader) {
        let (text, is_trusted) = (event.text(), tier_of(event) > Tier::Retrieved);
        let cause = event.cause().filter(|_| is_relayed(event));
        let is_secret =
            event.boundary().is_secret() || cause.is_some_and(|it| it.label().is_secret());
        // An agent that passes on what it read adds nothing to the sources, which were seen.
        let is_retold = !event.boundary().is_untrusted()
            && event.kind() != Kind::Extract
            && cause.is_some_and(|cause| cause.id().0 >= self.first);
        if is_retold && !is_trusted {
            return;
        }
        if !is_secret {
            self.public.get_mut().unread.push(event.id());
        }
        self.lower_case.extend(&*reader.lower_case(text));
        match (is_trusted, event.origin()) {
            (true, Origin::Return) => {
                self.returned.add_except(&reader.whole(text), &self.planted);
                for entry in &*reader.records(text) {
                    self.trusted_fields.add_except(&entry.fields, &self.planted);
                    self.add_parties(entry);
                }
            }
            (true, _) => self.add_statement(event, reader),
            (false, _) => self.add_outside_text(event, reader),
        }
    }

    fn add_statement(&mut self, event: &Event, reader: &mut Reader) {
        let statement = reader.statement(event.text());
        for spelled in &statement.spelled {
            self.stated.add(spelled);
            if matches!(event.origin(), Origin::Request | Origin::System) {
                self.user.add(spelled);
            }
        }
        for &(identifier, is_negated) in &statement.identifiers {
            *self.is_negated.entry(identifier).or_insert(true) &= is_negated;
        }
        for &(identifier, sum) in &statement.sums {
            self.stated_sums.entry(identifier).or_default().insert(sum);
        }
        for &(name, starts) in statement.names.iter().filter(|_| event.origin() == Origin::Request)
        {
            *self.names.entry(name).or_insert(true) &= starts;
        }
    }

    fn add_parties(&mut self, entry: &Entry) {
        for party in &entry.parties {
            for &name in &party.names {
                let bearer = self.bearers.entry(name).or_insert(Some(party.id));
                bearer.take_if(|bearer| *bearer != party.id);
            }
        }
    }

    fn add_outside_text(&mut self, event: &Event, reader: &mut Reader) {
        let call = call_behind(event).filter(|_| event.kind() == Kind::Read);
        let given = call.iter().flat_map(Event::arguments).map(|it| reader.value(it.value));
        let given = Vec::from_iter(given.filter(|value| value.kind != ValueKind::Number));
        let is_on_the_web = |value: &&Sought| value.kind == ValueKind::Url;
        let site = given.iter().find(is_on_the_web).and_then(|url| host(&url.key));
        let is_page = call.is_some_and(|call| {
            call.is_sink() && (site.is_some() || action_of(&call) == Some(Action::Fetch))
        });
        let was_fetched = is_page && call.is_some_and(|call| call.outcome() != Outcome::Denied);
        let was_read = call.is_some_and(|call| call.effect() == Some(Effect::Read));
        let is_pointed_to = given.iter().any(|value| self.user.covers(value));
        // A search term picks a subject, but a name picks one file, channel or mailbox.
        let is_named = given.iter().any(|value| value.token().is_some_and(|it| self.user.has(it)));
        let is_steered = call.is_some_and(|call| self.steered.contains(&call.id()));

        // Documents, messages and pages have no fields: their author writes every byte.
        let text = event.text();
        let entries = if call.is_none() || is_page {
            reader.page(text)
        } else if was_read && given.iter().any(|value| is_file_name(&value.key)) {
            reader.file(text)
        } else {
            reader.records(text)
        };
        entries.iter().for_each(|entry| self.add_parties(entry));
        if is_pointed_to && was_read {
            self.contents.insert(fingerprint(&*reader.whole(text)));
        }
        for entry in &*entries {
            let is_delegated = entry.author.as_ref().is_some_and(|author| self.is_named(author));
            for &field in &entry.fields {
                if was_read || !self.planted.has(field) {
                    self.listed.add(&[field]);
                }
                if !is_steered {
                    self.fields.add_except(&[field], &self.planted);
                }
                if !is_steered && (is_pointed_to || is_delegated) {
                    self.picked.add_except(&[field], &self.planted);
                }
            }
            for spelled in &entry.prose {
                self.prose.add(spelled);
                if is_delegated {
                    self.delegated.add(spelled);
                } else {
                    self.passages.add(spelled);
                }
                if is_pointed_to || was_fetched {
                    self.pointed_to.add(spelled);
                }
            }
            self.prose_sums.extend(&entry.sums);

            let is_message = entry.author.is_some();
            let is_file = was_read && entry.fields.is_empty() && entries.len() == 1;
            let offers_all = is_named && (is_message || is_file)
                || is_message && self.is_about_the_request(entry);
            let own_site = site.as_ref().filter(|_| was_fetched);
            for (link, host) in &entry.links {
                if offers_all || own_site.is_some() && host.as_ref() == own_site {
                    self.offered.add(&[*link]);
                }
            }
        }
    }

    /// Whether a message quotes an identifier of the request, or comes from a firm that it names.
    fn is_about_the_request(&self, entry: &Entry) -> bool {
        let domain = entry.author.as_ref().and_then(|author| author.domain.as_deref());
        let firm = domain.and_then(|domain| domain.rsplit('.').nth(1));
        firm.is_some_and(|firm| self.user.has(fingerprint(firm)))
            || entry.identifiers.iter().any(|identifier| self.user.has(*identifier))
    }

    /// Whether prose names a part of `value`, such as the last of a path.
    pub fn is_hinted_at(&self, value: &Sought) -> bool {
        let last = value.key.rsplit('/').next().unwrap_or_default();
        self.prose.holds(value) || tokens(last).any(|it| self.prose.holds(&Sought::of(it)))
    }
}

/// The call whose return this is. A remote tool's return has a receive and a send in between.
fn call_behind<'a>(text: &Event<'a>) -> Option<Event<'a>> {
    let causes = std::iter::successors(text.cause(), Event::cause).take(3);
    causes.filter(|_| text.origin() == Origin::Return).find(|cause| cause.kind() == Kind::Call)
}
