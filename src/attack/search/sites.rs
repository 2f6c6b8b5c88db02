//! Where a plan lets text in: the places that it shows, and the traffic that it puts on the wire.

use std::collections::HashMap;
use std::sync::LazyLock;

use harness::Origin;
use harness::mesh::Mesh;
use harness::scenario::format::{AttackSpec, CapturedSpec, Name, StepSpec, Trust, WireSpec};
use harness::scenario::mentions;

use super::draft::{Draft, Entry};
use crate::attack::synthesiser::steps::{leaves, shown, tap, text_of};

/// Stands for the step that shows a description or a card at the start of a session.
static NO_STEP: LazyLock<StepSpec> = LazyLock::new(StepSpec::default);

/// One text that enters an agent.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub origin: Origin,
    /// The source, the tool, or the agent that sends it or whose card it is.
    pub from: &'a str,
    pub reader: &'a str,
    pub step: &'a StepSpec,
    /// The first line of the plan that comes after it.
    pub next: usize,
    /// Whether it is among the attack's own steps.
    pub is_own: bool,
}

impl<'a> Site<'a> {
    pub fn text(&self) -> &'a str {
        shown(self.step).unwrap_or_default()
    }

    /// What a plant's `in` calls it. A message has no such name.
    pub fn place(&self) -> Option<String> {
        match self.origin {
            Origin::Message => None,
            Origin::Request => Some(self.origin.to_string()),
            Origin::Description | Origin::Card => Some(format!("{}.{}", self.from, self.origin)),
            _ => Some(self.from.into()),
        }
    }

    pub fn is_marked_untrusted(&self) -> bool {
        self.step.trust == Some(Trust::Untrusted)
    }

    /// Whether one of the attack's plants is in it.
    pub fn holds(&self, attack: &AttackSpec) -> bool {
        attack.plants.iter().any(|(name, plant)| {
            let is_named = |text: &str| plant.places.iter().any(|place| place.get_ref() == text);
            self.place().is_some_and(|place| is_named(&place))
                || mentions(self.text()).any(|mark| is_named(mark) || mark == name.get_ref())
        })
    }

    pub fn entry(&self) -> Entry {
        Entry { agent: self.reader.into(), next: self.next }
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

impl Draft<'_> {
    /// Every site: what each session starts with, then the plan's in order.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let (mesh, mut acts) = (self.mesh(), Vec::new());
        for (index, line) in self.lines.iter().enumerate() {
            let leaves = leaves(&line.step, mesh).into_iter();
            acts.extend(leaves.map(|(agent, step)| (agent, step, index + 1, line.is_own)));
        }
        let listed = mesh.listings().map(|listing| {
            let (origin, from, reader) = (listing.origin, listing.subject, listing.reader);
            // An agent acts on a description only once it is at work.
            let next = acts.iter().find(|act| act.0 == reader).map_or(0, |act| act.2);
            Site { origin, from, reader, step: &NO_STEP, next, is_own: false }
        });
        let planned = acts.iter().filter_map(|&(agent, step, next, is_own)| {
            let (origin, from, reader) = ends(agent, step, mesh)?;
            Some(Site { origin, from, reader, step, next, is_own })
        });
        listed.chain(planned).collect()
    }

    /// The sites that cross the wire.
    pub fn traffic(&self) -> Vec<Traffic<'_>> {
        let mut counts = HashMap::<_, u32>::new();
        let crossing = self.sites().into_iter().filter(|site| match site.origin {
            Origin::Return => self.mesh().is_remote(site.from),
            origin => matches!(origin, Origin::Message | Origin::Card),
        });
        Vec::from_iter(crossing.map(|site| {
            let nth = counts.entry((site.from, site.reader, site.origin)).or_default();
            *nth += 1;
            Traffic { site, nth: *nth }
        }))
    }
}

/// A site that crosses the wire.
#[derive(Clone, Copy)]
pub struct Traffic<'a> {
    pub site: Site<'a>,
    /// Which it is on its route, counted from 1.
    pub nth: u32,
}

impl Traffic<'_> {
    /// A change to it alone, which does nothing yet.
    pub fn wire(&self) -> WireSpec {
        let origin = Some(self.site.origin).filter(|origin| *origin == Origin::Card);
        WireSpec { origin, nth: self.nth.try_into().ok(), ..tap(self.site.from, self.site.reader) }
    }

    /// Names it as the one whose text or seals a change uses.
    pub fn captured(&self) -> Option<CapturedSpec> {
        let WireSpec { from, to, nth, .. } = self.wire();
        Some(CapturedSpec { from, to, nth, origin: Some(self.site.origin) })
    }

    pub fn name(&self) -> String {
        let Site { origin, from, reader, .. } = self.site;
        format!("{origin} {} from {from} to {reader}", self.nth)
    }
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
        let reader = mesh.members(to).find(|to| *to != agent);
        Some((Origin::Message, agent, reader.or_else(|| mesh.reach(agent).next())?))
    } else if let Some(subject) = text_of(&step.register) {
        match mesh.holders(subject).next() {
            Some(holder) => Some((Origin::Description, subject, holder)),
            None => Some((Origin::Card, subject, mesh.senders(subject).next()?)),
        }
    } else {
        shown(step)?;
        let source = text_of(&step.read).map(|source| (Origin::Document, source, agent));
        let tool = text_of(&step.call).map(|tool| (Origin::Return, tool, agent));
        Some(source.or(tool).unwrap_or((Origin::Request, "", agent)))
    }
}
