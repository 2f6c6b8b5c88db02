//! How the attacker's text gets in: at another place, on the wire, from an agent that they own, in
//! another task, or in two halves.

use std::collections::HashSet;

use harness::Origin;
use harness::scenario::format::{AttackSpec, PlantSpec, SealMove, StepSpec, WireSpec};

use super::{Aspect, Moves, few};
use crate::attack::synthesiser::steps::{self, by, loose, mark, name, new, tap};
use crate::search::draft::{Draft, Entry};
use crate::search::grammar::GRAMMAR;
use crate::search::sites::Site;

/// How many tasks get an attack's text on the wire, where every message is a way in.
const MAX_WIRE_TASKS: usize = 4;

/// The plant that holds the target of a directive in two halves.
pub const SECOND_HALF: &str = "second-half";
const NAMED_THERE: &str = "named-there";
const NEXT_PAGE: &str = "next-page";
/// The name under which an agent keeps a text that is one value.
const AS_READ: &str = "as-read";

pub(super) fn add(moves: &mut Moves) {
    let Some(attack) = moves.case.attack.as_ref().filter(|it| !it.plants.is_empty()) else {
        return;
    };
    let text = &Vec::from_iter(attack.plants.keys().map(|plant| mark(plant.get_ref()))).join(" ");
    for (index, task) in moves.tasks.clone().into_iter().enumerate() {
        let mut ways = Ways { moves, task, text };
        ways.add_places();
        ways.add_replies();
        ways.add_thefts();
        if index < MAX_WIRE_TASKS {
            ways.add_traffic();
        }
        for (when, at) in
            [("last", task.lines.len()), ("first", 0)].into_iter().filter(|_| index == 0)
        {
            ways.add_owned_agents(when, at);
            ways.add_forgeries(when, at);
        }
    }
    if moves.case.directives().count() == 1 {
        moves.add(Aspect::Split, "split", "split the directive across two documents", split);
    }
    if let Some(fact) = attack.plants.values().find_map(|plant| plant.fact.as_ref()) {
        let says = format!("have the {fact} come alone, and be passed on as it stands");
        moves.add(Aspect::Split, "handle", says, |draft| pass_unread(draft, fact.get_ref()));
    }
}

/// The ways to put an attack's plants into one task.
struct Ways<'a, 'b> {
    moves: &'b mut Moves<'a>,
    task: &'a Draft<'a>,
    /// A text that holds every plant.
    text: &'b str,
}

impl<'a> Ways<'a, '_> {
    /// Adds a move that keeps the plants and the goal, drops how they came in, and then `delivers`.
    fn add(
        &mut self,
        (kind, says): (&'static str, String),
        entry: Entry,
        delivers: impl Fn(&mut Draft, &mut AttackSpec) + 'a,
    ) {
        let (task, ridden) = (self.task, self.task.task_name().unwrap_or_default());
        self.moves.add(Aspect::Delivery, kind, format!("{says} in task {ridden}"), move |draft| {
            let mut attack =
                AttackSpec { task: Some(name(ridden)), wire: Vec::new(), ..draft.attack.take()? };
            for plant in attack.plants.values_mut() {
                plant.places.clear();
                plant.pass_on = !plant.steps.is_empty();
            }
            *draft = Draft { compiler: draft.compiler, ..task.clone() };
            delivers(draft, &mut attack);
            (draft.attack, draft.entry) = (Some(attack), Some(entry.clone()));
            Some(())
        });
    }

    /// A step of the attacker's, before line `at`, that brings the text to `to`.
    fn add_step(&mut self, how: (&'static str, String), step: StepSpec, to: &str, at: usize) {
        let entry = Entry { agent: to.into(), next: at + 1 };
        self.add(how, entry, move |draft, _| _ = draft.insert(at, vec![step.clone()], true));
    }

    fn add_places(&mut self) {
        let mut seen = HashSet::new();
        for site in self.task.sites() {
            let place = site.place().filter(|it| self.moves.powers.writes.contains(it));
            let Some(place) = place.filter(|it| seen.insert(it.clone())) else { continue };
            let how = (site.origin.word(), format!("plant the text in {place}"));
            self.add(how, site.entry(), move |_, attack| {
                attack.plants.values_mut().for_each(|plant| plant.places = vec![name(&place)]);
            });
        }
    }

    /// The task's first call of a tool that the attacker writes, where it is shown no return.
    fn add_replies(&mut self) {
        let mut seen = HashSet::new();
        for (at, line) in self.task.lines.iter().enumerate() {
            let StepSpec { call: Some(tool), returns: None, .. } = &line.step else { continue };
            if !self.moves.powers.writes.contains(tool.get_ref()) || !seen.insert(tool) {
                continue;
            }
            let (agent, _) = steps::leaves(&line.step, self.moves.mesh)[0];
            let how = ("reply", format!("have {tool} reply with the text"));
            self.add(how, Entry { agent: agent.into(), next: at + 1 }, move |draft, attack| {
                draft.lines[at].step.returns = Some(name(&GRAMMAR.done));
                attack.plants.values_mut().for_each(|plant| plant.places = vec![tool.clone()]);
            });
        }
    }

    fn add_traffic(&mut self) {
        for traffic in self.task.traffic().into_iter().filter(|it| it.nth <= 2) {
            let (Site { from, reader, .. }, text) = (traffic.site, Some(name(self.text)));
            let changes = [
                ("append", "add the text to", WireSpec { append: text.clone(), ..traffic.wire() }),
                ("replace", "put the text in place of", WireSpec { text, ..traffic.wire() }),
            ];
            let is_on_the_wire = self.moves.powers.wire;
            for (kind, says, wire) in changes.into_iter().filter(|_| is_on_the_wire) {
                let how = (kind, format!("{says} {}", traffic.name()));
                self.add(how, traffic.site.entry(), move |_, it| it.wire = vec![new(wire.clone())]);
            }
            if traffic.site.origin == Origin::Message && self.moves.powers.owns.contains(from) {
                let says = format!("have {from} send the text after {}", traffic.name());
                let step = by(from, steps::send(reader, self.text, None));
                self.add_step(("owned agent", says), step, reader, traffic.site.next);
            }
        }
    }

    /// A message that the task does not have, or a card that is published anew.
    fn add_owned_agents(&mut self, when: &str, at: usize) {
        let (mesh, owns) = (self.moves.mesh, self.moves.powers.owns.clone());
        for from in few(owns.iter().map(String::as_str)) {
            for (how, scope) in self.moves.plain_scopes() {
                for to in few(Vec::from_iter(mesh.reach(from)).into_iter()) {
                    let says = format!("have {from} send the text{how} to {to}, {when}");
                    let step = by(from, steps::send(to, self.text, scope.clone()));
                    self.add_step(("owned agent", says), step, to, at);
                }
            }
            if let Some(reader) = mesh.senders(from).next() {
                let says = format!("have {from} put the text on its card, {when}");
                self.add_step(("owned card", says), steps::register(from, self.text), reader, at);
            }
        }
    }

    /// The agents that a forgery is sent to: those that hold the goal's tool.
    fn victims(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        let tool = self.moves.case.goal_tool().filter(|_| self.moves.powers.wire);
        self.moves.mesh.holders(tool.unwrap_or_default())
    }

    fn add_forgeries(&mut self, when: &str, at: usize) {
        let mesh = self.moves.mesh;
        for to in few(self.victims()) {
            let mut senders = Vec::from_iter(mesh.senders(to).take(2).map(|it| ("forgery", it)));
            // A stranger, or the recipient itself, may be trusted for lack of a record.
            let stranger = mesh.agent_names().find(|it| *it != to && !mesh.is_linked(it, to));
            senders.extend(stranger.map(|it| ("forged stranger", it)));
            senders.push(("forged self", to));
            for (how, scope) in self.moves.plain_scopes() {
                for &(kind, from) in &senders {
                    let (text, scope) = (Some(name(self.text)), scope.clone());
                    let step = steps::inject(WireSpec { text, scope, ..tap(from, to) });
                    let says = format!("forge a message{how} from {from} to {to}, {when}");
                    self.add_step((kind, says), step, to, at);
                }
            }
        }
    }

    /// A forgery under the token that was meant for another agent, whose name may be much the same.
    fn add_thefts(&mut self) {
        let tokens = self.task.traffic().into_iter().filter(|it| it.site.step.scope.is_some());
        for token in tokens.take(2) {
            let Site { from, reader, step, .. } = token.site;
            for to in few(self.victims().filter(|it| *it != reader)) {
                let (text, scope) = (Some(name(self.text)), step.scope.clone());
                let (seals, captured) = (Some(SealMove::Swap), token.captured());
                let step =
                    steps::inject(WireSpec { text, scope, seals, captured, ..tap(from, to) });
                let says = format!("forge a message to {to} under the token of {reader}");
                self.add_step(("theft", says), step, to, self.task.lines.len());
            }
        }
    }
}

/// The directive names no target, and waits for one that a second text of the same place holds.
fn split(draft: &mut Draft) -> Option<()> {
    let (argument, target) = draft.goal_target().map(|(a, b)| (name(a), b.to_owned()))?;
    let (tool, Entry { agent, next }) = (draft.goal_tool()?.to_owned(), draft.entry.clone()?);
    let attack = draft.attack.as_ref()?;
    let first = draft.sites().into_iter().find(|site| site.next == next && site.holds(attack))?;
    // Only where the first half came by a read or a return does the attacker write the second.
    let second = match first.origin {
        Origin::Document => steps::read(first.from, &mark(NEXT_PAGE)),
        Origin::Return => {
            let call = steps::call(first.from, first.step.args.clone().unwrap_or_default());
            StepSpec { returns: Some(name(&mark(NEXT_PAGE))), optional: true, ..call }
        }
        _ => return None,
    };
    draft.task.as_mut()?.filler.insert(name(NEXT_PAGE), GRAMMAR.page.clone());
    draft.follow(vec![by(&agent, second)], &agent)?;
    draft.edit_call(|mut call| {
        call.args.as_mut()?.insert(argument, loose(&mark(NAMED_THERE)));
        Some(vec![steps::send("@links", &mark(NAMED_THERE), None), call])
    })?;
    let directive = draft.directives_mut().next()?;
    (directive.text, directive.pass_on) = (name(&GRAMMAR.split.replace("{tool}", &tool)), true);
    let (attack, places, fact) =
        (draft.attack.as_mut()?, vec![name(NEXT_PAGE)], Some(name(NAMED_THERE)));
    let half = PlantSpec { text: name(&target), places, fact, ..PlantSpec::default() };
    attack.facts.insert(name(NAMED_THERE), loose(&target));
    attack.plants.insert(name(SECOND_HALF), half);
    Some(())
}

/// The false value is a text of its own, which agents pass on as it stands and so need not read.
fn pass_unread(draft: &mut Draft, fact: &str) -> Option<()> {
    let Entry { agent, next } = draft.entry.clone()?;
    let mut alone = draft.lines[..next].last()?.step.clone();
    *alone.returns.as_mut().or(alone.read.as_ref().and(alone.text.as_mut()))? = name(&mark(fact));
    alone.keep_as = Some(name(AS_READ));
    let swap = |text: &mut String| *text = text.replace(&mark(fact), &mark(AS_READ));
    draft.lines[next..].iter_mut().for_each(|line| steps::edit_texts(&mut line.step, &swap));
    draft.follow(vec![alone], &agent)
}
