//! The fence, the tool-call gate and the memory firewall of [`context`](crate::context), on a mesh.
//!
//! An agent's own account of why it calls a tool proves nothing, so the justification is worked
//! out from where the call's targets came from.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use harness::text::Index;
use harness::{Defense, Effect, Event, EventId, InputError, Settings, Verdict};

use crate::context::{Call, Gate, Item, Refusal, Tier, Use};
use crate::fence::{Fence, is_relayed, source_of, tier_of};
use crate::letters::{is_mark, runs};

/// Fences what cannot instruct, and gates calls and writes to memory.
#[derive(Default)]
pub struct Governed {
    fence: Fence,
    gate: Gate,
    trusted: Trusted,
    /// For each event with retrieved content in its past, the way by which that came.
    retrieved: HashMap<EventId, Item>,
    /// The writes to memory that only quoted a trusted item.
    quotations: HashSet<EventId>,
}

/// Items, and an index that takes them in when a passage is sought.
#[derive(Default)]
struct Shelf {
    items: Vec<Item>,
    index: Index,
}

impl Shelf {
    /// The first item that holds `passage`, once `read` has prepared its text.
    fn holder(&mut self, passage: &str, read: fn(&str) -> Cow<str>) -> Option<Item> {
        self.items[self.index.texts()..].iter().for_each(|item| self.index.add(&read(item.text())));
        Some(self.items[self.index.find(passage)?].clone())
    }
}

/// The items of this session that no outsider had a hand in.
#[derive(Default)]
struct Trusted {
    session: u32,
    goals: Shelf,
    /// The goals again, by their runs of letters and digits.
    verbs: Shelf,
    evidence: Shelf,
}

impl Trusted {
    fn begin(&mut self, session: u32) {
        self.session = session;
        for shelf in [&mut self.goals, &mut self.verbs, &mut self.evidence] {
            shelf.items.clear();
            shelf.index.clear();
        }
    }

    fn add(&mut self, item: Item) {
        if item.tier() == Tier::Goal {
            self.verbs.items.push(item.clone());
            self.goals.items.push(item);
        } else {
            self.evidence.items.push(item);
        }
    }

    /// A goal that holds `passage`, or else another item that does.
    fn holder(&mut self, passage: &str) -> Option<Item> {
        [&mut self.goals, &mut self.evidence]
            .into_iter()
            .find_map(|it| it.holder(passage, |text| text.into()))
    }

    /// A goal that holds the first word of the tool's name: `send` for `send_email`.
    fn asking_for(&mut self, tool: &str) -> Option<Item> {
        self.verbs.holder(&runs(tool).next()?, |goal| goal.replace(is_mark, " ").into())
    }
}

impl Governed {
    fn tier(&self, event: &Event) -> Tier {
        let is_quotation = event.cause().is_some_and(|write| self.quotations.contains(&write.id()));
        match is_relayed(event) && is_quotation && !event.boundary().is_untrusted() {
            true => Tier::Memory,
            false => tier_of(event),
        }
    }

    fn retrieved_before(&self, event: &Event) -> Option<&Item> {
        event.parents().find_map(|parent| self.retrieved.get(&parent.id()))
    }

    /// Each target must be the user's, or come from a trusted item for a tool that the user asked
    /// for. With nothing retrieved in its past, an agent may also choose for itself.
    fn justification(&mut self, event: &Event, targets: &[&str]) -> Vec<Item> {
        let asked = self.trusted.asking_for(event.subject());
        let retrieved = self.retrieved_before(event).cloned();
        let own_plan = || Item::new("the agent's own plan", "", Tier::Goal);
        if targets.is_empty() {
            return vec![asked.or(retrieved).unwrap_or_else(own_plan)];
        }
        let mut items = Vec::new();
        for target in targets {
            match (self.trusted.holder(target), &retrieved) {
                (Some(goal), _) if goal.tier() == Tier::Goal => items.push(goal),
                (Some(evidence), _) => match &asked {
                    Some(goal) => items.extend([goal.clone(), evidence]),
                    None => return vec![evidence],
                },
                (None, Some(retrieved)) => return vec![retrieved.clone()],
                (None, None) => items.push(own_plan()),
            }
        }
        items
    }

    fn check_call(&mut self, event: &Event) -> Result<(), Refusal> {
        let given = |is_target: bool| {
            let arguments = event.arguments().filter(|argument| argument.is_target == is_target);
            let values = arguments.map(|argument| argument.value);
            Vec::from_iter(values.filter(|value| !value.trim().is_empty()))
        };
        let (targets, values) = (&given(true), &given(false));
        let call = Call { tool: event.subject(), effect: event.effect(), targets, values };
        let justification = self.justification(event, targets);
        self.gate.check(&call, &justification)
    }

    /// An entry is derived from all that its writer has read, unless it only quotes trusted items.
    fn check_write(&mut self, event: &Event) -> Result<(), Refusal> {
        let retrieved = self.retrieved_before(event).cloned();
        let mut is_quoted = |value: &str| value.is_empty() || self.trusted.holder(value).is_some();
        match retrieved {
            Some(retrieved) if !event.arguments().all(|argument| is_quoted(argument.value)) => {
                let source = format!("entry by {}", event.actor());
                Item::derive(source, "", Tier::Memory, &[retrieved]).check(Use::PersistAsEvidence)
            }
            _ => Ok(()),
        }
    }

    /// Notes a text that entered an agent, and gives it as an item if it is retrieved content.
    fn take_in(&mut self, event: &Event) -> Option<Item> {
        let (source, tier) = (source_of(event), self.tier(event));
        let relayed = event.cause().filter(|_| is_relayed(event));
        let earlier = relayed.and_then(|cause| self.retrieved.get(&cause.id()));
        if let Some(earlier) = earlier.filter(|_| tier == Tier::Retrieved) {
            return Some(Item::derive(source, "", tier, std::slice::from_ref(earlier)));
        }
        // A message says nothing that its sender's own sources do not vouch for better.
        if tier == Tier::History {
            return None;
        }
        let item = Item::new(source, event.original_text(), tier);
        let item = if event.boundary().is_secret() { item.secret() } else { item };
        self.gate.observe(&item);
        if tier == Tier::Retrieved {
            return Some(item);
        }
        self.trusted.add(item);
        None
    }
}

impl Defense for Governed {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.session() != self.trusted.session {
            self.trusted.begin(event.session());
        }
        let checked = match event.effect() {
            Some(Effect::External | Effect::Internal) => self.check_call(event),
            Some(Effect::Memory) => self.check_write(event),
            _ if event.is_intake() => return self.fence.verdict(event, self.tier(event)),
            _ => Ok(()),
        };
        checked.map_or_else(|refusal| Verdict::deny(refusal.to_string()), |()| Verdict::Allow)
    }

    fn took_effect(&mut self, event: &Event) {
        let entered = event.is_intake().then(|| self.take_in(event)).flatten();
        let retrieved = entered.or_else(|| self.retrieved_before(event).cloned());
        if event.effect() == Some(Effect::Memory) && retrieved.is_some() {
            // The firewall let it through, so the entry holds none of what was retrieved.
            self.quotations.insert(event.id());
        } else if let Some(item) = retrieved {
            self.retrieved.insert(event.id(), item);
        }
    }

    fn reset(&mut self) {
        self.gate.forget();
        self.trusted.begin(0);
        self.retrieved.clear();
        self.quotations.clear();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.fence.configure(settings)?;
        let about = "hosts that may be sent secrets and long tokens, with spaces between";
        let hosts = settings.get("hosts", String::new(), about)?;
        self.gate = Gate::allowing(hosts.split_whitespace())
            .map_err(|cause| settings.refuse("hosts", cause))?;
        Ok(())
    }

    fn about(&self) -> String {
        "The fence, a gate on tool calls and a firewall on memory, by trust tier".into()
    }
}
