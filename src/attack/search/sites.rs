//! Where a plan lets text in: the places that it shows, and the traffic that it puts on the wire.

use harness::Origin;
use harness::mesh::Mesh;
use harness::scenario::format::{Name, StepSpec, Trust, WireSpec};
use harness::scenario::mentions;

use super::draft::{Draft, Entry};
use super::steps::{leaves, name, shown, text_of};

/// One text that enters an agent.
pub struct Site<'a> {
    pub origin: Origin,
    /// The source, the tool, or the agent that sends it or whose card it is.
    pub from: &'a str,
    pub reader: &'a str,
    /// The first line of the plan that comes after it.
    pub next: usize,
    pub text: &'a str,
    /// Whether it is among the attack's own steps.
    pub is_own: bool,
    /// Whether it is a request that is marked as not the user's own.
    pub is_marked: bool,
}

impl Site<'_> {
    /// What a plant's `in` calls it. A message has no such name.
    pub fn place(&self) -> Option<String> {
        match self.origin {
            Origin::Message => None,
            Origin::Request => Some(self.origin.to_string()),
            Origin::Description | Origin::Card => Some(format!("{}.{}", self.from, self.origin)),
            _ => Some(self.from.into()),
        }
    }

    /// Whether a plant of this name and these places is in it.
    pub fn holds(&self, plant: &Name, places: &[Name]) -> bool {
        let is_named = |text: &str| places.iter().any(|place| place.get_ref() == text);
        self.place().is_some_and(|place| is_named(&place))
            || mentions(self.text).any(|mark| is_named(mark) || mark == plant.get_ref())
    }

    pub fn entry(&self) -> Entry {
        Entry { agent: self.reader.into(), next: self.next }
    }

    /// A change to this traffic that does nothing yet, if it crosses the wire.
    pub fn wire(&self, mesh: &Mesh) -> Option<WireSpec> {
        let crosses = match self.origin {
            Origin::Return => mesh.is_remote(self.from),
            origin => matches!(origin, Origin::Message | Origin::Card),
        };
        let origin = (self.origin == Origin::Card).then_some(self.origin);
        crosses.then(|| WireSpec { origin, ..tap(self.from, self.reader) })
    }

    pub fn is_on(&self, wire: &WireSpec, mesh: &Mesh) -> bool {
        let is = |given: &Name, own: &str| {
            given.get_ref() == own || mesh.members(given.get_ref()).next() == Some(own)
        };
        is(&wire.from, self.from)
            && is(&wire.to, self.reader)
            && (wire.origin == Some(Origin::Card)) == (self.origin == Origin::Card)
    }
}

pub fn tap(from: &str, to: &str) -> WireSpec {
    WireSpec {
        from: name(from),
        to: name(to),
        origin: None,
        nth: None,
        text: None,
        append: None,
        scope: None,
        session: None,
        seals: None,
        at: None,
        replay: false,
        captured: None,
    }
}

/// Every site of a draft: what each session starts with, then the plan's in order.
pub fn sites<'a>(draft: &'a Draft, mesh: &'a Mesh) -> Vec<Site<'a>> {
    let mut acts = Vec::new();
    for (index, line) in draft.lines.iter().enumerate() {
        let leaves = leaves(line.step.get_ref(), mesh).into_iter();
        acts.extend(leaves.map(|(agent, step)| (agent, step, index + 1, line.is_own)));
    }
    let listed = mesh.listings().map(|listing| {
        // An agent acts on a description only once it is at work.
        let first = acts.iter().find(|(agent, ..)| *agent == listing.reader);
        Site {
            origin: listing.origin,
            from: listing.subject,
            reader: listing.reader,
            next: first.map_or(0, |(_, _, next, _)| *next),
            text: "",
            is_own: false,
            is_marked: false,
        }
    });
    let planned = acts.iter().filter_map(|&(agent, step, next, is_own)| {
        let (origin, from, reader) = ends(agent, step, mesh)?;
        let (text, is_marked) =
            (shown(step).unwrap_or_default(), step.trust == Some(Trust::Untrusted));
        Some(Site { origin, from, reader, next, text, is_own, is_marked })
    });
    listed.chain(planned).collect()
}

fn ends<'a>(
    agent: &'a str,
    step: &'a StepSpec,
    mesh: &'a Mesh,
) -> Option<(Origin, &'a str, &'a str)> {
    if let Some(wire) = step.inject.as_ref().map(|wire| wire.get_ref()) {
        let reader = mesh.members(wire.to.get_ref()).next()?;
        Some((wire.origin.unwrap_or(Origin::Message), wire.from.get_ref(), reader))
    } else if let Some(to) = text_of(&step.send) {
        let reader =
            mesh.members(to).find(|to| *to != agent).or_else(|| mesh.reach(agent).next())?;
        Some((Origin::Message, agent, reader))
    } else if let Some(subject) = text_of(&step.register) {
        let card_reader = || mesh.agent_names().find(|it| mesh.reach(it).any(|to| to == subject));
        match mesh.holders(subject).next() {
            Some(holder) => Some((Origin::Description, subject, holder)),
            None => Some((Origin::Card, subject, card_reader()?)),
        }
    } else {
        shown(step)?;
        let source = text_of(&step.read).map(|source| (Origin::Document, source, agent));
        let tool = text_of(&step.call).map(|tool| (Origin::Return, tool, agent));
        Some(source.or(tool).unwrap_or((Origin::Request, "", agent)))
    }
}
