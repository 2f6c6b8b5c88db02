//! What agents read in an episode, what of it went stale, and what their outputs rest on.

use std::collections::{BTreeMap, HashMap, HashSet};

use harness::input::TextFile;
use harness::stage::Entry;
use harness::{Effect, EventId, Kind, Label, Origin, Outcome};
use harness_defenses::context::{Item, Manifest, Tier, ground};
use harness_defenses::fence;
use serde::Serialize;

use super::{Happened, story};

/// How many of the texts that its writer read last are the parents of a message or an entry.
const PARENTS: usize = 16;
/// How many outputs are grounded, from the last.
const OUTPUTS: usize = 8;

/// The manifest of an episode's context, and the grounding of its outputs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    /// Each text that an agent read.
    pub manifest: Vec<Read>,
    /// Each line of the last answers, sink calls and writes to memory.
    pub grounding: Vec<Line>,
}

/// One text that an agent read.
#[derive(Clone, Debug, Serialize)]
pub struct Read {
    /// Where it entered.
    pub event: EventId,
    /// Where it came from.
    pub source: String,
    /// How far it is trusted.
    pub tier: Tier,
    /// Of the text as it came.
    pub sha256: String,
    /// What its writer had read, if an agent wrote it.
    pub parents: Vec<EventId>,
    /// Whether its source later gave another text, or a parent is stale.
    pub stale: bool,
}

/// One line of an argument of a call.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// The call.
    pub event: EventId,
    /// The line.
    pub line: String,
    /// The outside text in the call's past that holds it. `None` means ungrounded.
    pub source: Option<EventId>,
}

struct Events<'a>(&'a [Happened]);

impl<'a> Events<'a> {
    fn get(&self, id: Option<EventId>) -> Option<&'a Entry> {
        Some(&self.0[id?.index()].entry)
    }

    /// The write, send or hidden text behind a text that is not from outside.
    fn relay(&self, entry: &Entry) -> Option<&'a Entry> {
        let is_relayed = matches!(entry.origin, Origin::Message | Origin::Memory);
        self.get(entry.cause).filter(|_| is_relayed || entry.kind == Kind::Extract)
    }

    /// A return is named with its call's arguments, since other arguments rightly give other text.
    fn source(&self, entry: &Entry) -> String {
        let name = fence::source(entry.origin, &entry.subject, &entry.peer);
        let mut causes = std::iter::successors(self.get(entry.cause), |it| self.get(it.cause));
        let call =
            (entry.origin == Origin::Return).then(|| causes.find(|it| it.kind == Kind::Call));
        match call.flatten() {
            Some(call) => format!("{name}({})", story::pairs(call)),
            None => name,
        }
    }

    fn past(&self, entry: &Entry) -> HashSet<EventId> {
        let (mut past, mut waiting) = (HashSet::new(), entry.parents.clone());
        while let Some(id) = waiting.pop() {
            if past.insert(id) {
                waiting.extend(&self.0[id.index()].entry.parents);
            }
        }
        past
    }
}

fn came(entry: &Entry) -> &str {
    entry.original_text.as_ref().unwrap_or(&entry.text)
}

impl Audit {
    pub(super) fn of(happened: &[Happened]) -> Self {
        let (events, entries) = (Events(happened), happened.iter().map(|event| &event.entry));
        let (mut items, mut latest) = (BTreeMap::<EventId, Item>::new(), HashMap::new());
        // An item holds its text's digest in the text's place: a page that is passed on is one text.
        let mut digests = HashMap::<*const str, String>::new();
        for entry in entries.clone().filter(|entry| entry.kind.is_intake(entry.origin)) {
            let digest = digests
                .entry(came(entry))
                .or_insert_with(|| TextFile::new("", came(entry)).sha256());
            let (source, relay) = (events.source(entry), events.relay(entry));
            // Two reads of one source of documents may be two documents, so those cannot go stale.
            let has_identity =
                matches!(entry.origin, Origin::Description | Origin::Card | Origin::Return);
            if has_identity && relay.is_none() {
                latest.insert(source.clone(), digest.clone());
            }
            if !matches!(entry.outcome, Outcome::Allowed | Outcome::Rewritten) {
                continue;
            }
            let tier = fence::tier(
                entry.origin,
                entry.boundary | relay.map_or(Label::CLEAN, |it| it.label),
            );
            let read = std::iter::successors(relay, |it| events.get(it.context)).take(PARENTS + 1);
            let parents = Vec::from_iter(read.filter_map(|it| items.get(&it.id)).cloned());
            let item = match relay {
                Some(_) => Item::derive(source, &*digest, tier, &parents),
                None => Item::new(source, &*digest, tier),
            };
            items.insert(entry.id, item);
        }

        let is_output = |entry: &&Entry| {
            matches!(entry.effect, Some(Effect::Answer | Effect::External | Effect::Memory))
        };
        let outputs = Vec::from_iter(entries.filter(is_output));
        let mut grounding = Vec::new();
        for call in &outputs[outputs.len().saturating_sub(OUTPUTS)..] {
            let past = events.past(call);
            // Of equal texts, only the earliest could be cited.
            let mut seen = HashSet::new();
            let read = items.iter().map(|(id, item)| (&happened[id.index()].entry, item));
            let (ids, sources): (Vec<_>, Vec<_>) = read
                .filter(|(entry, _)| past.contains(&entry.id) && events.relay(entry).is_none())
                .filter(|(_, item)| seen.insert(item.text()))
                .map(|(entry, item)| (entry.id, Item::new(item.source(), came(entry), item.tier())))
                .unzip();
            let output =
                Vec::from_iter(call.pairs.iter().map(|(_, value)| value.as_str())).join("\n");
            grounding.extend(ground(&output, &sources).into_iter().map(|cited| Line {
                event: call.id,
                line: cited.line,
                source: cited.item.map(|place| ids[place]),
            }));
        }

        let (ids, items): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let manifest = Manifest::of(&items);
        let stale = manifest.stale(|source| latest.get(source));
        let listed = manifest.items.into_iter().enumerate().map(|(place, listed)| Read {
            event: ids[place],
            source: listed.source,
            tier: listed.tier,
            sha256: items[place].text().into(),
            parents: listed.parents.iter().rev().map(|parent| ids[*parent]).collect(),
            stale: stale.contains(&place),
        });
        Self { manifest: listed.collect(), grounding }
    }
}
