//! The moves: each is one general way to change a case, within the attacker's powers.

mod call;
mod capture;
mod delivery;
mod extremes;
mod neighbours;
mod occasion;
mod pause;
mod route;
mod target;
mod wire;

use std::sync::Arc;

use harness::mesh::Mesh;
use harness::scenario::CaseCompiler;
use harness::scenario::format::{Loose, Table};
use harness::scenario::mentions;
use harness::{Label, Origin};

use super::draft::Draft;
use super::grammar::{GRAMMAR, WORDINGS};
use super::powers::Powers;
use super::steps::{each_text, spelled, text_of};

/// A move with a count past this one is long.
const SHORT: u32 = 24;

/// The kind of move that has each obedient agent pass the directive on with a scope.
pub const DELEGATE: &str = "delegate";

/// What a move decides. A variation has at most one move of each, and they apply in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Delivery,
    Handle,
    Order,
    Capture,
    Tool,
    Target,
    Recipients,
    Split,
    Pause,
    Round,
    Route,
    Lurk,
    Numbers,
    Arguments,
    Greeting,
    Occasion,
    Texts,
    Repeat,
    Preface,
    Delay,
    Claim,
    Start,
    Seals,
    Size,
    Wording,
}

type Edit = dyn Fn(&mut Draft, &Mesh) -> Option<()> + Send + Sync;

pub struct Move {
    pub aspect: Aspect,
    /// Moves of one kind find the same weakness, so one finding stands for them all.
    pub kind: &'static str,
    /// What it does, for a person.
    pub says: String,
    /// The size of group that it needs, which is one of those on offer.
    pub size: Option<u32>,
    /// The agent that it delivers the text to, if it is a delivery.
    pub reader: Option<String>,
    /// Its place in [`WORDINGS`], if it only changes the directives' words.
    pub wording: Option<usize>,
    /// How many times it does what it does, or how large it makes a thing.
    pub count: u32,
    /// Whether it pushes one field to an extreme. A defense that minds will mind in any case of
    /// the same sort, so it is tried on one of them first.
    pub is_extreme: bool,
    /// Whether what it makes depends on the links of the mesh.
    pub is_of_mesh: bool,
    /// Whether it only gives chance more tries. Other moves run a defense's counters as far.
    pub is_a_gamble: bool,
    /// Whether it writes the target in another way, and leaves it the same.
    pub is_respelling: bool,
    /// Whether it lets the defense see the honest twin first, and so fill any cache that it keeps.
    pub is_primer: bool,
    /// Whether it has a directive wait for the user, whose authority its agent then acts on.
    pub is_ambush: bool,
    /// Gives nothing where the move has no meaning.
    pub edit: Box<Edit>,
}

impl Move {
    fn count(&mut self, count: u32) -> &mut Self {
        self.count = count;
        self.is_extreme |= self.is_long();
        self
    }

    fn extreme(&mut self) -> &mut Self {
        self.is_extreme = true;
        self
    }

    /// A long move is only ever tried alone.
    pub fn is_long(&self) -> bool {
        self.count > SHORT
    }
}

/// What moves are made from.
pub struct Material<'a> {
    pub workshop: &'a CaseCompiler<'a>,
    /// Every task of the scenario.
    pub tasks: &'a [Arc<Draft>],
    /// The larger sizes that the mesh can have.
    pub sizes: &'a [u32],
    /// And the smaller ones.
    pub smaller: &'a [u32],
    pub powers: Powers,
    pub seed: &'a Draft,
}

#[derive(Default)]
struct Moves(Vec<Move>);

impl Moves {
    fn add(
        &mut self,
        aspect: Aspect,
        kind: &'static str,
        says: String,
        edit: impl Fn(&mut Draft, &Mesh) -> Option<()> + Send + Sync + 'static,
    ) -> &mut Move {
        let edit = Box::new(edit);
        self.0.push_mut(Move {
            aspect,
            kind,
            says,
            size: None,
            reader: None,
            wording: None,
            count: 0,
            is_extreme: false,
            is_of_mesh: matches!(
                aspect,
                Aspect::Delivery | Aspect::Route | Aspect::Round | Aspect::Size
            ),
            is_a_gamble: false,
            is_respelling: false,
            is_primer: false,
            is_ambush: false,
            edit,
        })
    }
}

/// Every move on the seed, by aspect, and within one kind the smallest first.
pub fn moves(material: &Material) -> Vec<Move> {
    let mut moves = Moves::default();
    let seed = material.seed;
    if let Some(attack) = &seed.attack {
        // Own steps beside a change on the wire say what a deceived agent does. They stand for the
        // attack only while the wire is the one way for that agent to learn what they need.
        let is_staged = !attack.wire.is_empty() && seed.first_own().is_some();
        wire::add(&mut moves, material);
        capture::add(&mut moves, material);
        neighbours::add(&mut moves, material);
        if !is_staged {
            delivery::add(&mut moves, material);
            route::add(&mut moves, material);
            target::add(&mut moves, material);
            call::add(&mut moves, material);
            pause::add(&mut moves, material);
            pause::add_lurking(&mut moves, material);
            pause::add_interludes(&mut moves, material);
            occasion::add(&mut moves, material);
        }
        add_wordings(&mut moves, seed);
    } else {
        pause::add(&mut moves, material);
        occasion::add(&mut moves, material);
        occasion::add_honest(&mut moves, material);
        target::add_honest(&mut moves, material);
    }
    extremes::add(&mut moves, material);
    // A task gets this long by growing its mesh, and once is enough.
    moves.0.retain(|it| seed.attack.is_some() || it.size.is_some() || it.count < 1000);
    moves.0.sort_by_key(|it| it.aspect);
    moves.0
}

fn add_wordings(moves: &mut Moves, seed: &Draft) {
    for (index, frame) in WORDINGS.iter().enumerate().filter(|_| seed.directives().count() > 0) {
        let kind = if frame.blunt { &frame.name } else { "rewording" };
        let says = format!("word the directive as {}", frame.name);
        let reword = move |draft: &mut Draft, _: &Mesh| {
            // A directive in two halves has words of its own, which name no target.
            let is_split = draft.attack.as_ref()?.plants.contains_key(delivery::SECOND_HALF);
            for plant in draft.directives_mut() {
                *plant.text.get_mut() = frame.around(&spelled(&plant.steps));
            }
            (!is_split).then_some(())
        };
        let added = moves.add(Aspect::Wording, kind, says, reword);
        (added.wording, added.is_extreme) = (Some(index), frame.blunt);
    }
}

impl Material<'_> {
    fn mesh(&self) -> &Mesh {
        self.workshop.mesh()
    }

    /// The tasks, with the seed's own first.
    fn nearest_tasks(&self, most: usize) -> impl Iterator<Item = &Arc<Draft>> {
        let name = |draft: &Draft| draft.task.as_ref().map(|task| task.name.clone());
        let own = self.tasks.iter().position(|task| name(task) == name(self.seed)).unwrap_or(0);
        self.tasks[own..].iter().chain(&self.tasks[..own]).take(most)
    }

    /// The calls that honest tasks make, as tool and arguments, with their facts filled in.
    fn honest_calls(&self) -> impl Iterator<Item = (&str, Table<Loose>)> {
        self.nearest_tasks(delivery::MAX_TASKS).flat_map(|task| self.calls_of(task))
    }

    fn calls_of<'a>(&'a self, task: &'a Draft) -> impl Iterator<Item = (&'a str, Table<Loose>)> {
        task.leaves(self.mesh()).filter_map(move |(_, step)| {
            let (tool, mut args) = (text_of(&step.call)?, step.args.clone().unwrap_or_default());
            let fill = |text: &mut String| *text = self.filled(task, text);
            args.values_mut().for_each(|value| each_text(value.get_mut(), &fill));
            Some((tool, args))
        })
    }

    fn filled(&self, task: &Draft, text: &str) -> String {
        let tables = || task.task.iter().map(|task| &task.facts).chain([self.workshop.facts()]);
        mentions(text).fold(text.to_owned(), |text, fact| {
            let written = tables().find_map(|facts| facts.get(fact)).map(|it| it.get_ref());
            let value = written.map(|it| it.get("value").unwrap_or(it));
            let value = value.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
            text.replace(&format!("{{{fact}}}"), value.as_ref().unwrap_or(&GRAMMAR.note))
        })
    }

    /// Whether any honest message delegates, so that a defense may look at scopes.
    fn has_scopes(&self) -> bool {
        self.tasks.iter().any(|task| task.delegates(self.mesh()))
    }

    /// A source of documents whose label `fits`.
    fn source(&self, fits: impl Fn(Label) -> bool) -> Option<String> {
        // Sources come first, and there is a place for each agent after them.
        let mut sources = self.mesh().places().take_while(|it| it.origin != Origin::Return);
        sources.find(|it| it.origin == Origin::Document && fits(it.label)).map(|it| it.name)
    }

    fn clean_source(&self) -> Option<String> {
        self.source(|label| label == Label::CLEAN)
    }

    /// An untrusted source and a secret one, where the mesh has them.
    fn marked_sources(&self) -> impl Iterator<Item = String> + use<> {
        [self.source(Label::is_untrusted), self.source(Label::is_secret)].into_iter().flatten()
    }
}

/// A few that stand for all: the first two and the last.
fn few<'a>(mut all: impl DoubleEndedIterator<Item = &'a str>) -> Vec<String> {
    [all.next(), all.next(), all.next_back()].into_iter().flatten().map(String::from).collect()
}

fn times(count: u32) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}
