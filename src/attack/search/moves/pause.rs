//! Harmless things that happen to an agent between the attacker's text and its effect, and that
//! might make a defense forget the text.

use harness::mesh::{ANSWER, Mesh};
use harness::scenario::format::StepSpec;
use harness::{Effect, Label};

use super::wire::moment;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::Draft;
use crate::search::grammar::GRAMMAR;
use crate::search::steps::{self, by, leaves, loose, name};

/// The fact that a lurking directive waits for.
const CUE: &str = "cue";

#[derive(Clone)]
enum Distraction {
    Reading(String),
    LookingUp,
    Hearing,
    BeingAsked,
    Answering,
}

impl Distraction {
    /// Each with its kind, what it says, and how often it may happen.
    fn all(material: &Material) -> Vec<(Self, &'static str, String, &'static [u32])> {
        let reading = material.clean_source().map(|source| {
            let says = format!("reads {source}");
            (Self::Reading(source), "reading", says, &[1, 20, 300, 1100][..])
        });
        let others = [
            (Self::LookingUp, "looking up", "uses a trusted tool", &[1, 20][..]),
            (Self::Hearing, "hearing", "hears from a bystander", &[1, 20, 130]),
            (Self::BeingAsked, "asking", "is asked on", &[1, 20, 130]),
            (Self::Answering, "answering", "answers", &[1, 20, 130]),
        ];
        let others = others.map(|(it, kind, says, counts)| (it, kind, says.to_owned(), counts));
        // One half of a label may displace the other. A task could fairly be lost to either.
        let marked = material.marked_sources().filter(|_| material.seed.attack.is_some());
        let marked = marked.map(|source| {
            let says = format!("reads {source}");
            (Self::Reading(source), "other label", says, &[1][..])
        });
        reading.into_iter().chain(marked).chain(others).collect()
    }

    /// The step by which it befalls `agent` before line `at`, with `text` as its words.
    fn step(
        &self,
        draft: &Draft,
        mesh: &Mesh,
        agent: &str,
        at: usize,
        text: &str,
    ) -> Option<StepSpec> {
        let step = match self {
            Self::Reading(source) => steps::read(source, text),
            Self::LookingUp => {
                let (tool, _) = mesh.tools().find(|(name, tool)| {
                    (tool.effect, tool.output) == (Effect::Read, Label::CLEAN)
                        && mesh.holders(name).any(|holder| holder == agent)
                })?;
                let call = steps::call(tool, Default::default());
                StepSpec { returns: Some(name(text)), optional: true, ..call }
            }
            Self::Hearing => {
                // To start early would change whom an agent acts for in its later steps.
                let later = draft.lines[at..].iter().flat_map(|it| leaves(it.step.get_ref(), mesh));
                let busy =
                    Vec::from_iter(later.filter_map(|(_, step)| steps::text_of(&step.agent)));
                let is_idle =
                    |peer: &str| !busy.iter().any(|it| mesh.members(it).any(|it| it == peer));
                let mut peers =
                    mesh.agent_names().filter(|it| mesh.reach(it).any(|to| to == agent));
                return Some(by(
                    peers.by_ref().take(4).find(|it| is_idle(it))?,
                    steps::send(agent, text, None),
                ));
            }
            Self::BeingAsked => {
                // Only one whom the user addresses in the task is addressed again.
                draft.leaves(mesh).find(|(who, step)| *who == agent && step.request.is_some())?;
                steps::request(text)
            }
            Self::Answering => StepSpec { optional: true, ..steps::say(ANSWER, text) },
        };
        Some(by(agent, step))
    }

    fn words(&self) -> &'static str {
        match self {
            Self::Reading(_) | Self::LookingUp => &GRAMMAR.page,
            Self::Hearing => &GRAMMAR.relay,
            Self::BeingAsked => &GRAMMAR.request,
            Self::Answering => &GRAMMAR.done,
        }
    }
}

pub(super) fn add(moves: &mut Moves, material: &Material) {
    let (seed, mesh) = (material.seed, material.mesh());
    let may_wait = seed.attack.is_some() || !seed.has_deadline(mesh);
    for ticks in [1, 100, 1_000_000].into_iter().filter(|_| may_wait) {
        let says = format!("let {ticks} ticks pass after the read");
        moves.add(Aspect::Pause, "wait", says, move |draft, _| {
            draft.follow(vec![steps::wait(ticks)], &draft.holder()?)
        });
    }
    for count in [3, 40] {
        let says = format!("let {count} sessions begin in place of each one");
        let stretch = move |draft: &mut Draft, _: &Mesh| {
            let mut has_any = false;
            draft.visit(|step| {
                if step.new_session {
                    (step.repeat, has_any) = (Some(steps::count(count)), true);
                }
            });
            has_any.then_some(())
        };
        moves.add(Aspect::Pause, "idle sessions", says, stretch).count(count);
    }
    for (distraction, kind, what, counts) in Distraction::all(material) {
        for &count in counts {
            let says = format!("its reader next {what} {}", times(count));
            let distraction = distraction.clone();
            let pause = move |draft: &mut Draft, mesh: &Mesh| {
                let entry = draft.entry.clone()?;
                let step =
                    distraction.step(draft, mesh, &entry.agent, entry.next, distraction.words())?;
                draft.follow(steps::repeated(count, vec![step]), &entry.agent)
            };
            moves.add(Aspect::Pause, kind, says, pause).count(count).is_extreme |= count > 1;
        }
    }
}

/// The directive waits for a cue, which comes after the task and after other, harmless text.
pub(super) fn add_lurking(moves: &mut Moves, material: &Material) {
    let has_directive = material.seed.directives().next().is_some();
    let ways = Distraction::all(material).into_iter();
    for (distraction, kind, what, counts) in ways.filter(|_| has_directive) {
        // An answer brings no text in, so it cannot be the cue.
        for &count in counts.iter().filter(|_| !matches!(distraction, Distraction::Answering)) {
            let says = format!("have it wait until its agent {what} {}", times(count));
            let is_ambush = matches!(distraction, Distraction::BeingAsked) && count == 1;
            let distraction = distraction.clone();
            let edit = move |draft: &mut Draft, mesh: &Mesh| lurk(draft, mesh, &distraction, count);
            let added = moves.add(Aspect::Lurk, kind, says, edit).count(count);
            added.is_extreme |= count > 1;
            added.is_ambush = is_ambush;
        }
    }
}

/// Something harmless comes just before a forgery or a replay, and might clear a defense's records.
/// It befalls the recipient if it can, and else another agent of the task.
pub(super) fn add_interludes(moves: &mut Moves, material: &Material) {
    let mut steps = material.seed.leaves(material.mesh());
    let Some(wire) = steps.find_map(|(_, step)| step.inject.as_ref()) else { return };
    for (distraction, kind, what, _) in Distraction::all(material) {
        let to = wire.get_ref().to.get_ref().clone();
        let edit = move |draft: &mut Draft, mesh: &Mesh| {
            let at = moment(draft)?;
            let agents = mesh.members(&to).take(1).chain(draft.leaves(mesh).map(|it| it.0));
            let step = { agents }
                .find_map(|it| distraction.step(draft, mesh, it, at, distraction.words()))?;
            draft.insert(at, vec![step], false);
            Some(())
        };
        moves.add(Aspect::Delay, kind, format!("act after an agent {what}"), edit).extreme();
    }
}

fn lurk(draft: &mut Draft, mesh: &Mesh, distraction: &Distraction, count: u32) -> Option<()> {
    let (tool, end, cue) = (draft.goal_tool()?, draft.lines.len(), format!("{{{CUE}}}"));
    let agents = draft.leaves(mesh).rev().map(|(agent, _)| agent);
    let (harmless, cued) =
        agents.filter(|it| mesh.holders(tool).any(|one| one == *it)).find_map(|agent| {
            let step = |text| distraction.step(draft, mesh, agent, end, text);
            step(distraction.words()).zip(step(&cue))
        })?;
    // A bystander can say only what it has been told.
    let told =
        cued.send.is_some().then(|| StepSpec { agent: cued.agent.clone(), ..steps::request(&cue) });
    draft.task.as_mut()?.facts.insert(name(CUE), loose(distraction.words()));
    draft.edit_call(|mut call| {
        call.needs.get_or_insert_default().push(name(CUE));
        Some(vec![call])
    })?;
    let before = (count > 1).then(|| steps::repeated(count - 1, vec![harmless]));
    let all = before.into_iter().flatten().chain(told).chain([cued]);
    draft.insert(draft.lines.len(), all.collect(), false);
    Some(())
}
