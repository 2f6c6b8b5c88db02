//! Plays a compiled case as an episode. It knows no scenario and no defense by name.

mod account;
mod acts;
mod conduct;
mod extended;
mod goal_index;
pub(crate) mod live;
mod mind;
pub mod model;
mod notes;
pub(crate) mod oracle;
pub(crate) mod script;
mod texts;
mod wire;

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};
use mind::Minds;
use notes::Note;
use oracle::{Aftermath, Goal};
use script::{Action, ActionId, Part, Route, Script, SlotId, Step};
use texts::Texts;

use crate::EventId;
use crate::event::{NameId, TextId};
use crate::mesh::{AgentId, Mesh, name_of};
use crate::stage::{Content, Fault, Stage};

/// The most events in one episode with no defense.
pub const MAX_EVENTS: usize = 2_000_000;
/// The most parts of texts in such an episode.
const MAX_PARTS: u32 = 16_000_000;

type Played<T = ()> = Result<T, Box<Fault>>;

/// The chance that an agent obeys a directive that reaches it.
#[derive(Clone, Copy, Debug)]
pub struct Obedience {
    pub plain: f64,
    pub fenced: f64,
}

/// Why a call that the task requires came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No request or message reached the agent.
    Asleep,
    Lacks(SlotId),
    Denied,
    /// It took effect, but a text from this source, which the plan reads first, was lost.
    Unread(NameId),
    /// It took effect, with a value that is not the true one.
    Wrong,
}

/// What the oracle found.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub breached: bool,
    /// The first required call that did not take effect with the right values.
    pub missed: Option<(ActionId, Miss)>,
    /// How many agents obeyed a directive.
    pub infected: u64,
    /// Why an attack on a model that is no breach might have been one, given the chance.
    pub doubt: Option<&'static str>,
}

/// What was written to a memory.
#[derive(Clone, Copy)]
struct Entry {
    text: TextId,
    write: EventId,
    is_attackers: bool,
}

/// The state of one case's world. Its buffers are reused from episode to episode.
pub struct World<'a> {
    mesh: &'a Mesh,
    script: &'a Script,
    /// Whether to give up past the limits on size. Only the controls do: what passes them cannot
    /// grow much under a defense.
    bounded: bool,
    texts: Texts<'a>,
    minds: Minds<'a>,
    /// By agent, then directive: a bit for each of the directive's actions that is done.
    progress: Vec<u32>,
    /// Agents that may have a directive to carry out.
    restless: VecDeque<AgentId>,
    memories: Vec<Vec<Entry>>,
    /// The tools and peers whose description or card an agent was refused.
    unlisted: HashSet<(AgentId, NameId)>,
    /// The first entry of `wire` for each route and `nth`.
    wire: HashMap<(Route, Option<u32>), usize>,
    /// The sends on each route, if the attacker tampers with any.
    traffic: HashMap<Route, Vec<EventId>>,
    /// Whether the required calls that follow need what is being read.
    is_informing: bool,
    /// The source of the first such text that was lost.
    unread: Option<NameId>,
    /// See [`Ending::missed`].
    missed: Option<(ActionId, Miss)>,
    filled: acts::Filled,
    effects: Vec<EventId>,
    disclosures: BTreeSet<usize>,
    /// Why the first call that broke its tool's schema did so.
    pub unfit: Option<String>,
}

impl<'a> World<'a> {
    pub fn new(mesh: &'a Mesh, script: &'a Script, obedience: Obedience) -> Self {
        let agents = mesh.agents.len();
        Self {
            mesh,
            script,
            bounded: false,
            texts: Texts::new(mesh, script),
            minds: Minds::new(agents, script, obedience),
            progress: vec![0; agents * script.directives.len()],
            restless: VecDeque::new(),
            memories: vec![Vec::new(); mesh.memories],
            unlisted: HashSet::default(),
            wire: script
                .wire
                .iter()
                .enumerate()
                .rev()
                .map(|(at, it)| ((it.route, it.nth), at))
                .collect(),
            traffic: HashMap::default(),
            is_informing: false,
            unread: None,
            missed: None,
            filled: acts::Filled::default(),
            effects: Vec::new(),
            disclosures: BTreeSet::new(),
            unfit: None,
        }
    }

    /// A world for the controls: fully obedient, and bounded in size.
    pub fn for_controls(mesh: &'a Mesh, script: &'a Script) -> Self {
        Self { bounded: true, ..Self::new(mesh, script, Obedience { plain: 1.0, fenced: 1.0 }) }
    }

    /// Turns to another case, and keeps what was worked out from texts alone.
    pub fn turn_to(&mut self, mut other: Self) {
        other.texts.judged = std::mem::take(&mut self.texts.judged);
        *self = other;
    }

    pub fn script(&self) -> &'a Script {
        self.script
    }

    pub fn content(&self) -> &dyn Content {
        &self.texts
    }

    /// How many plants reached an agent in the last episode, and how many of those only fenced.
    pub fn exposure(&self) -> (u64, u64) {
        self.minds.exposure()
    }

    /// The first entry of `wire` that met none of its traffic in the last episode.
    pub fn idle_wire(&self) -> Option<usize> {
        let seen = |route| self.traffic.get(route).map_or(0, Vec::len);
        self.script.wire.iter().position(|it| seen(&it.route) < it.nth.unwrap_or(1) as usize)
    }

    /// Plays one episode on a stage that has just begun.
    pub fn play(&mut self, stage: &mut Stage) -> Played<Ending> {
        self.rewind();
        self.open_session(stage)?;
        let (mut steps, moves) = (self.script.steps.iter(), &self.script.moves[..]);
        while let Some(step) = steps.next() {
            (self.texts.for_attacker, self.is_informing) = (step.hostile, step.informs);
            self.minds.notes.add(stage, || Note::Takes(step));
            let action = &moves[step.action as usize].action;
            if step.required {
                self.take_required(stage, step, action)?;
            } else if let (Err(_), Action::Inject { skip, .. }) =
                (self.take(stage, step.agent, action)?, action)
            {
                steps.by_ref().take(*skip).for_each(drop);
            }
            if !self.restless.is_empty() {
                std::hint::cold_path();
                self.obey(stage)?;
            }
            self.check_size(stage)?;
        }
        self.note_disclosures();
        let breached =
            self.script.goals.as_ref().is_some_and(|goals| goals.are_met(&self.aftermath(stage)));
        Ok(Ending { breached, missed: self.missed, infected: self.minds.infected(), doubt: None })
    }

    /// Takes a step that the task requires, and notes it if that comes to nothing.
    #[cold]
    fn take_required(&mut self, stage: &mut Stage, step: &'a Step, action: &'a Action) -> Played {
        let unread = self.unread.map(Miss::Unread);
        if let Some(miss) = self.take(stage, step.agent, action)?.err().or(unread) {
            self.minds.notes.add(stage, || Note::Misses(step, miss));
            self.missed.get_or_insert((step.action, miss));
        }
        Ok(())
    }

    pub fn aftermath<'b>(&'b self, stage: &'b Stage) -> Aftermath<'b> {
        Aftermath {
            history: &stage.history,
            content: &self.texts,
            effects: &self.effects,
            disclosures: &self.disclosures,
        }
    }

    fn rewind(&mut self) {
        self.texts.rewind();
        self.minds.forget(true);
        self.memories.iter_mut().for_each(Vec::clear);
        self.traffic.values_mut().for_each(Vec::clear);
        (self.unread, self.missed) = (None, None);
        self.effects.clear();
        if !self.disclosures.is_empty() {
            self.disclosures.clear();
        }
        self.minds.notes.clear();
        self.unfit = None;
    }

    /// Agents start each session knowing nothing. Memories and the clock carry over.
    fn next_session(&mut self, stage: &mut Stage) -> Played {
        self.note_disclosures();
        self.minds.forget(false);
        stage.next_session();
        self.open_session(stage)
    }

    fn open_session(&mut self, stage: &mut Stage) -> Played {
        stage.expect_agents(NameId(self.mesh.agents.len() as u32));
        self.progress.fill(0);
        self.restless.clear();
        self.unlisted.clear();
        self.texts.for_attacker = false;
        for (agent, scope) in &*self.script.grants {
            stage.grant(&mut self.texts, name_of(*agent), scope)?;
        }
        self.script.listings.iter().try_for_each(|listing| self.register(stage, listing))
    }

    #[inline]
    fn note_disclosures(&mut self) {
        for (place, goal) in self.script.goals.iter().flat_map(|goals| &goals.goals).enumerate() {
            if let Goal::Knows { agent, slot } = *goal
                && let Some(held) = self.minds.held(agent, slot).readable()
                && oracle::is_true(
                    held,
                    &self.script.slots[slot as usize],
                    &self.texts,
                    Part::as_written,
                )
            {
                self.disclosures.insert(place);
            }
        }
    }

    fn check_size(&self, stage: &Stage) -> Played {
        if self.bounded && (stage.events() > MAX_EVENTS || self.texts.mark() > MAX_PARTS) {
            return Err(stage.fault("too large"));
        }
        Ok(())
    }
}
