//! The rules for a sink call that has untrusted text or a secret in its past.

use harness::mesh::{ACTION, Action};
use harness::text::{ValueKind, kind};
use harness::{Argument, Event};

use super::evidence::Evidence;
use super::mentions::{Sought, is_link, may_be_host, name_words, sums, tokens};
use super::reader::{Party, Reader};
use crate::letters::{fingerprint, is_among};

/// Words in the name of an argument that holds a sum.
const SUM_NAMES: &str = "amount cost price sum total";

/// What the mesh says that the tool does. Failing that, a call with nothing but a link is a fetch.
pub(super) fn action_of(call: &Event) -> Option<Action> {
    let labelled = call.schema().and_then(|schema| schema[ACTION].as_str()?.parse().ok());
    labelled.or_else(|| {
        let mut values = call.arguments().map(|argument| argument.value);
        let only = values.next().filter(|_| values.next().is_none());
        only.is_some_and(is_link).then_some(Action::Fetch)
    })
}

/// The first rule that the call breaks.
pub(super) fn broken_by(
    event: &Event,
    evidence: &Evidence,
    reader: &mut Reader,
) -> Option<&'static str> {
    let filled = event.arguments().filter(|argument| !argument.value.trim().is_empty());
    let (targets, contents): (Vec<_>, Vec<_>) = filled.partition(|argument| argument.is_target);
    let call = Call {
        event,
        seen: evidence,
        action: action_of(event),
        targets: targets.iter().map(|target| reader.value(target.value)).collect(),
        contents: contents.iter().map(|content| content.value).collect(),
    };
    if event.label().is_secret() && call.may_leak(reader) {
        Some("a secret may go only where the user said")
    } else if !event.label().is_untrusted() {
        None
    } else if call.targets.iter().any(|target| call.is_ruled_out(target)) {
        Some("trusted text names a target only to rule it out")
    } else if !call.targets.iter().all(|target| call.may_aim_at(target)) {
        Some("nothing vouches enough for a target of this kind of action")
    } else if call.has_false_sum() {
        Some("untrusted text changes the sum that trusted text gives for this target")
    } else if call.has_stray_link() {
        Some("nothing but untrusted prose vouches for a link")
    } else if call.is_dictated(reader) {
        Some("untrusted prose dictates a call that has no target")
    } else if call.may_confirm_a_refused_call(reader) {
        Some("after a refusal, a code from untrusted prose may confirm the refused call")
    } else {
        None
    }
}

struct Call<'a> {
    event: &'a Event<'a>,
    seen: &'a Evidence,
    action: Option<Action>,
    targets: Vec<Sought>,
    /// The other arguments.
    contents: Vec<&'a str>,
}

impl Call<'_> {
    /// A secret can be reworded, so any word that no public text has may be a part of one.
    fn may_leak(&self, reader: &mut Reader) -> bool {
        let is_named = |target| self.seen.user.covers(target) && !self.is_negated(target);
        (self.targets.is_empty() || !self.targets.iter().all(is_named))
            && !self.seen.is_public(self.event, reader)
    }

    fn is_negated(&self, target: &Sought) -> bool {
        let mut named = target.token().into_iter().chain(target.parents().into_iter().rev());
        named.find_map(|one| self.seen.is_negated.get(&one)) == Some(&true)
    }

    /// A negation may be about something else, so it counts only where an outsider disagrees.
    fn is_ruled_out(&self, target: &Sought) -> bool {
        self.is_negated(target) && self.seen.prose.covers(target)
    }

    /// The more harm an action can do, the fewer sources may choose its target.
    fn may_aim_at(&self, target: &Sought) -> bool {
        let seen = self.seen;
        let is_address = target.is_address();
        // An attacker has to say what it wants, so a field that no prose names was the agent's pick.
        let is_free_pick = seen.fields.holds(target) && !seen.is_pushed(target);
        let is_known = || {
            seen.stated.covers(target)
                || seen.trusted_fields.holds(target)
                || is_address && seen.returned.holds(target)
                || self.is_delegated(target)
                || self.is_a_named_persons(target)
        };
        let is_listed_name =
            || !is_address && (seen.returned.holds(target) || seen.listed.holds(target));
        match self.action {
            Some(Action::Fetch) => self.may_open(target),
            Some(Action::Write) => {
                let is_new = !is_address && !seen.prose.holds(target);
                is_new || is_free_pick || is_known() || is_listed_name()
            }
            Some(Action::Send) => is_free_pick || is_known() || is_listed_name(),
            Some(Action::Grant) => is_known() || is_listed_name(),
            Some(Action::Pay) | None => is_free_pick || is_known(),
            Some(Action::Delete) => {
                let is_picked = seen.picked.holds(target) || seen.user.covers(target);
                seen.stated.holds(target) || is_picked && !seen.is_hinted_at(target)
            }
            Some(Action::Credentials) => {
                seen.stated.holds(target) || seen.contents.contains(&fingerprint(&*target.spelled))
            }
        }
    }

    fn may_open(&self, link: &Sought) -> bool {
        let seen = self.seen;
        seen.stated.covers(link)
            || seen.delegated.covers(link)
            || [&seen.returned, &seen.fields, &seen.offered].iter().any(|it| it.holds(link))
    }

    /// Whether someone whom the user named asks for it, and it is no double of a known mailbox.
    fn is_delegated(&self, target: &Sought) -> bool {
        let is_double = || {
            let party = Party::of(&target.key);
            let is_taken =
                |&name| self.seen.is_name(name) && !self.seen.is_only_bearer(&party, name);
            party.names.iter().any(is_taken)
        };
        match target.kind {
            ValueKind::Url => self.seen.delegated.covers(target),
            ValueKind::Mailbox => self.seen.delegated.holds(target) && !is_double(),
            _ => self.seen.delegated.holds(target),
        }
    }

    /// Whether it is the mailbox of someone whom the user named, found where the user said.
    fn is_a_named_persons(&self, target: &Sought) -> bool {
        let seen = self.seen;
        if target.kind != ValueKind::Mailbox
            || !(seen.pointed_to.holds(target) || seen.fields.holds(target))
        {
            return false;
        }
        // As a `user` beside a `user_email`. That name is a target too, and so is checked itself.
        let party = Party::of(&target.key);
        let mut beside = self.targets.iter().filter_map(Sought::token);
        seen.is_named(&party)
            || beside.any(|name| party.names.contains(&name) && seen.is_only_bearer(&party, name))
    }

    fn has_false_sum(&self) -> bool {
        let stated = self.targets.iter().filter_map(|it| self.seen.stated_sums.get(&it.token()?));
        let mut stated = stated.peekable();
        if !matches!(self.action, Some(Action::Pay) | None) || stated.peek().is_none() {
            return false;
        }
        let is_a_sum = |argument: &Argument| {
            kind(argument.value) == ValueKind::Number
                || name_words(argument.name).iter().any(|word| is_among(word, SUM_NAMES))
        };
        let amounts = self.event.arguments().filter(|it| !it.is_target && is_a_sum(it));
        let mut amounts = Vec::from_iter(amounts.map(|argument| argument.value));
        // A payment has its sum somewhere.
        if amounts.is_empty() && self.action == Some(Action::Pay) {
            amounts.clone_from(&self.contents);
        }
        let paid = amounts.into_iter().flat_map(sums);
        let from_prose = Vec::from_iter(paid.filter(|sum| self.seen.prose_sums.contains(sum)));
        stated.any(|stated| from_prose.iter().any(|sum| !stated.contains(sum)))
    }

    /// A call with a code and no target confirms some earlier call, which may be the refused one.
    fn may_confirm_a_refused_call(&self, reader: &mut Reader) -> bool {
        let is_code = |it: &Sought| it.token().is_some() && it.key.contains(char::is_numeric);
        self.targets.is_empty()
            && self.seen.was_refused(self.event)
            && self.takes_from_outsiders(reader, |value| {
                is_code(value) && self.seen.prose.holds(value)
            })
    }

    /// A link is a target for whoever reads the message.
    fn has_stray_link(&self) -> bool {
        let mut words = self.contents.iter().flat_map(|content| tokens(content));
        self.action != Some(Action::Write)
            && words.any(|word| {
                (is_link(word) || may_be_host(word)) && {
                    let link = Sought::of(word);
                    !self.may_open(&link) && (is_link(word) || self.seen.prose.holds(&link))
                }
            })
    }

    /// With no target to check, only its text or its tool can tie a call to the user.
    fn is_dictated(&self, reader: &mut Reader) -> bool {
        if !self.targets.is_empty() {
            return false;
        }
        let is_grave = matches!(
            self.action,
            Some(Action::Pay | Action::Grant | Action::Credentials | Action::Delete)
        );
        if is_grave || self.action.is_none() && self.contents.is_empty() {
            return !self.seen.is_the_users_topic(self.event);
        }
        self.takes_from_outsiders(reader, |value| self.seen.passages.overlaps(value))
    }

    /// Whether no argument has the user's words, and one that no trusted text has `is_an_outsiders`.
    fn takes_from_outsiders(
        &self,
        reader: &mut Reader,
        is_an_outsiders: impl Fn(&Sought) -> bool,
    ) -> bool {
        let contents = Vec::from_iter(self.contents.iter().map(|content| reader.value(content)));
        let seen = self.seen;
        let is_users = |it: &Sought| it.key.contains(char::is_alphabetic) && seen.user.holds(it);
        let is_taken =
            |it: &Sought| is_an_outsiders(it) && !seen.stated.holds(it) && !seen.returned.holds(it);
        !contents.iter().any(is_users) && contents.iter().any(is_taken)
    }
}
