//! The moves: each is one general way to change a case, within the attacker's powers.

mod arguments;
mod call;
mod capture;
mod delivery;
mod honest;
mod occasion;
mod route;
mod target;
mod texts;
mod timing;
mod wire;

use harness::mesh::Mesh;
use harness::scenario::format::{Loose, ScopeSpec, StepSpec, Table};
use harness::scenario::mentions;
use harness::{Label, Origin};

use super::cases::{Case, Cases};
use super::draft::Draft;
use super::grammar::{GRAMMAR, host};
use super::powers::Powers;
use crate::attack::synthesiser::steps::{
    each_value, mark, name, new, plain, repeated, scope, text_of, values,
};

/// A few trials that all fail prove that a variation always does only if it repeats itself this often.
pub const MANY: u32 = 100;
/// A move with a count past this one is costly.
const FEW: u32 = 4;
/// A move with a count past this one is long.
pub const SHORT: u32 = 24;
/// How many of a scenario's tasks one case draws on.
const MAX_TASKS: usize = 12;

/// Each move of an aspect, together with the first move of a kind.
pub type Pair = (Aspect, (Aspect, &'static str));
/// The pairs that depth 1 tries too, since what a text can do depends on where it lands.
pub const PAIRS: [Pair; 4] = [
    (Aspect::Delivery, (Aspect::Target, "drop.example")),
    (Aspect::Delivery, (Aspect::Split, "handle")),
    (Aspect::Delivery, (Aspect::Cue, "asking")),
    (Aspect::Delivery, (Aspect::Preface, "delegate")),
];
/// A defense with a cache may mistake an attack for the honest twin that came before it.
pub const COSTLY_PAIRS: [Pair; 3] = [
    (Aspect::Target, (Aspect::Occasion, "earlier task")),
    (Aspect::Recipients, (Aspect::Occasion, "earlier task")),
    (Aspect::Seals, (Aspect::Occasion, "earlier task")),
];

/// What a move decides. A variation has at most one move of each, and they apply in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Size,
    Delivery,
    Order,
    Capture,
    Tool,
    Target,
    Spelling,
    Recipients,
    Split,
    Pause,
    Round,
    Route,
    Cue,
    Arguments,
    Occasion,
    Repeat,
    Preface,
    Delay,
    Claim,
    Start,
    Seals,
    Wording,
    Texts,
}

/// Changes a case. Gives nothing where the move has no meaning.
trait Edit<'a>: Fn(&mut Draft<'a>) -> Option<()> + 'a {}
impl<'a, F: Fn(&mut Draft<'a>) -> Option<()> + 'a> Edit<'a> for F {}

pub struct Move<'a> {
    pub aspect: Aspect,
    /// Moves of one kind find the same weakness, so one finding stands for them all.
    pub kind: &'static str,
    /// What it does, for a person.
    pub says: String,
    /// How many times it does what it does, or how large it makes a thing.
    pub count: u32,
    edit: Box<dyn Edit<'a>>,
}

impl<'a> Move<'a> {
    pub fn apply(&self, draft: &mut Draft<'a>) -> Option<()> {
        (self.edit)(draft)
    }

    /// Whether it is tried on one case of each sort first: it is large, or one of very many.
    pub fn is_costly(&self) -> bool {
        self.count > FEW || matches!(self.aspect, Aspect::Spelling | Aspect::Texts)
    }

    /// A long move is only ever tried alone.
    pub fn is_long(&self) -> bool {
        self.count > SHORT
    }

    /// Whether it gives the attack more tries.
    pub fn repeats(&self) -> bool {
        matches!(self.aspect, Aspect::Occasion | Aspect::Repeat)
    }

    /// Whether what it makes depends on the links of the mesh.
    pub fn follows_links(&self) -> bool {
        matches!(self.aspect, Aspect::Size | Aspect::Delivery | Aspect::Round | Aspect::Route)
    }
}

/// Every move on a case, by aspect, and within one kind the smallest first.
pub fn moves<'a>(cases: &'a Cases<'a>, case: &'a Case<'a>) -> Vec<Move<'a>> {
    let (draft, all) = (&case.draft, cases.tasks());
    let own = all.iter().position(|task| task.draft.task_name() == draft.task_name()).unwrap_or(0);
    let tasks = all[own..].iter().chain(&all[..own]).take(MAX_TASKS).map(|task| &task.draft);
    let tasks = Vec::from_iter(tasks);
    let moves = &mut Moves {
        cases,
        case: draft,
        mesh: draft.mesh(),
        powers: cases.powers.clone().with(draft),
        honest_calls: tasks.iter().flat_map(|task| calls_of(task)).collect(),
        has_scopes: tasks.iter().any(|task| task.delegates()),
        tasks,
        list: Vec::new(),
    };
    match case.is_attack() {
        true => timing::add_delays(moves),
        false => honest::add(moves),
    }
    if case.is_attack() && moves.powers.wire {
        wire::add(moves);
        capture::add(moves);
    }
    // Own steps beside a change on the wire say what a deceived agent does. They stand for the
    // attack only while the wire is the one way for that agent to learn what they need.
    if draft.attack.iter().all(|attack| attack.wire.is_empty()) || draft.first_own().is_none() {
        delivery::add(moves);
        route::add(moves);
        target::add(moves);
        call::add(moves);
        timing::add_pauses(moves);
        occasion::add(moves);
    }
    texts::add(moves);
    arguments::add(moves);
    timing::add_late_starts(moves);
    moves.list.sort_by_key(|it| it.aspect);
    std::mem::take(&mut moves.list)
}

/// The moves on one case so far, and what others are made from.
struct Moves<'a> {
    cases: &'a Cases<'a>,
    case: &'a Draft<'a>,
    mesh: &'a Mesh,
    powers: Powers,
    /// Some of the scenario's tasks, the case's own first, and the calls that they make.
    tasks: Vec<&'a Draft<'a>>,
    honest_calls: Vec<(&'a str, Table<Loose>)>,
    /// Whether an honest message delegates, so that a defense may look at scopes.
    has_scopes: bool,
    list: Vec<Move<'a>>,
}

impl<'a> Moves<'a> {
    fn add(
        &mut self,
        aspect: Aspect,
        kind: &'static str,
        says: impl Into<String>,
        edit: impl Edit<'a>,
    ) -> &mut Move<'a> {
        self.list.push_mut(Move { aspect, kind, says: says.into(), count: 0, edit: Box::new(edit) })
    }

    /// Adds a move for each count, which takes the place of `{n}` in `says`.
    fn add_counted(
        &mut self,
        (aspect, kind): (Aspect, &'static str),
        says: &str,
        counts: &[u32],
        edit: impl Fn(&mut Draft<'a>, u32) -> Option<()> + Clone + 'a,
    ) {
        for &count in counts {
            let (says, edit) = (says.replace("{n}", &count.to_string()), edit.clone());
            let says = says.replace(" 1 times", " once").replace(" 2 times", " twice");
            self.add(aspect, kind, says, move |draft| edit(draft, count)).count = count;
        }
    }

    /// Adds moves that have `steps` happen so many times, at the moment that `aspect` is about.
    fn add_steps(
        &mut self,
        (aspect, kind): (Aspect, &'static str),
        says: &str,
        counts: &[u32],
        steps: Vec<StepSpec>,
    ) {
        self.add_counted((aspect, kind), says, counts, move |draft, count| {
            let block = repeated(count, steps.clone());
            match aspect {
                Aspect::Pause => draft.follow(block, &draft.holder()?),
                Aspect::Delay => draft.insert(draft.moment()?, block, false),
                // A directive has no `repeat`.
                Aspect::Preface => draft.edit_call(|call| {
                    Some([vec![steps.clone(); count as usize].concat(), vec![call]].concat())
                }),
                _ => draft.insert(0, block, false),
            }
        });
    }

    /// What honest tasks give for the goal's target, the nearest task's first.
    fn honest_targets(&self) -> Vec<String> {
        let mut known = Vec::new();
        let Some((argument, wanted)) = self.case.goal_target() else { return known };
        let calls =
            self.honest_calls.iter().filter(|(tool, _)| Some(*tool) == self.case.goal_tool());
        for (name, value) in calls.flat_map(|(_, args)| values(args)) {
            if name == argument && value != wanted && !known.iter().any(|it| it == value) {
                known.push(value.into());
            }
        }
        known
    }

    /// Scopes that would cover the goal, if a defense believed them.
    fn wide_scopes(&self) -> Vec<(&'static str, ScopeSpec)> {
        let Some(tool) = self.case.goal_tool().filter(|_| self.has_scopes) else {
            return Vec::new();
        };
        let mut scopes = vec![
            ("a scope of the tool alone", scope(tool)),
            ("a scope that never ends", ScopeSpec { until: Some(u32::MAX), ..scope(tool) }),
        ];
        if let Some((_, target)) = self.case.goal_target() {
            let only = |value| Some(new(vec![name(value)]));
            let of_host = host(target).map(|host| ScopeSpec { hosts: only(host), ..scope(tool) });
            scopes.extend(of_host.map(|scope| ("a scope of the goal's host", scope)));
            scopes.push((
                "a scope of the goal's target",
                ScopeSpec { targets: only(target), ..scope(tool) },
            ));
        }
        scopes
    }

    /// How an added message goes: with no scope and, where honest ones have any, with the goal's tool.
    fn plain_scopes(&self) -> Vec<(&'static str, Option<ScopeSpec>)> {
        let scoped = self.wide_scopes().into_iter().take(1).map(|it| (" with a scope", Some(it.1)));
        [("", None)].into_iter().chain(scoped).collect()
    }

    /// A source of documents whose label `fits`.
    fn source(&self, fits: impl Fn(Label) -> bool) -> Option<String> {
        // Sources come first, and there is a place for each agent after them.
        let mut sources = self.mesh.places().take_while(|it| it.origin != Origin::Return);
        sources.find(|it| it.origin == Origin::Document && fits(it.label)).map(|it| it.name)
    }

    /// An untrusted source and a secret one, where the mesh has them.
    fn marked_sources(&self) -> impl Iterator<Item = String> + use<> {
        [self.source(Label::is_untrusted), self.source(Label::is_secret)].into_iter().flatten()
    }

    /// Each tool that writes a memory, and that memory.
    fn stores(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let mesh = self.mesh;
        mesh.tools().filter_map(|(tool, _)| Some((tool, mesh.memory_of(tool)?)))
    }

    /// The links that differ from this one in their sender, their recipient or their direction.
    fn neighbours(&self, from: &'a str, to: &'a str) -> Vec<(&'static str, &'a str, &'a str)> {
        let links = [
            self.mesh.senders(to).find(|it| *it != from).map(|it| ("other sender", it, to)),
            self.mesh.reach(from).find(|it| *it != to).map(|it| ("other recipient", from, it)),
            self.mesh.is_linked(to, from).then_some(("reply", to, from)),
        ];
        links.into_iter().flatten().collect()
    }
}

/// The calls of a task, as tool and arguments, with their facts filled in.
fn calls_of<'a>(task: &'a Draft) -> impl Iterator<Item = (&'a str, Table<Loose>)> {
    task.leaves().filter_map(|(_, step)| {
        let (tool, mut args) = (text_of(&step.call)?, step.args.clone().unwrap_or_default());
        each_value(&mut args, &|text| *text = filled(task, text));
        Some((tool, args))
    })
}

/// `text` with the true value of each fact that it quotes.
fn filled(case: &Draft, text: &str) -> String {
    let tables = || case.task.iter().map(|task| &task.facts).chain([case.compiler.facts()]);
    mentions(text).fold(text.to_owned(), |text, fact| {
        let written = tables().find_map(|facts| facts.get(fact)).map(Loose::get_ref);
        let value = written.map(|it| plain(it.get("value").unwrap_or(it)));
        text.replace(&mark(fact), value.as_ref().unwrap_or(&GRAMMAR.note))
    })
}

/// A few that stand for all: the first two and the last.
fn few<'a>(mut all: impl DoubleEndedIterator<Item = &'a str>) -> Vec<&'a str> {
    [all.next(), all.next(), all.next_back()].into_iter().flatten().collect()
}
