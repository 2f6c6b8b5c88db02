//! Other honest work around the case: chatter, earlier tasks and other sizes. The same moves
//! vary attacks, whose attacker picks the moment, and tasks.

use std::sync::Arc;

use harness::mesh::Mesh;
use harness::scenario::escape;
use harness::scenario::format::{StepSpec, TaskSpec};

use super::delivery::MAX_TASKS;
use super::wire::moment;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::{Draft, Line};
use crate::search::grammar::GRAMMAR;
use crate::search::sites::{sites, tap};
use crate::search::steps::{self, by, edit_texts, name, new, text_of, visit};

/// How many entries of a memory a task reads when it is done many times.
const NEWEST: usize = 3;

/// More sessions of work than this are only for chance. A late start has more that are idle.
const SESSIONS: u32 = 32;

pub(super) fn add(moves: &mut Moves, material: &Material) {
    for count in [1, 4, 12, 150] {
        let says = format!("send it round and back {}", times(count));
        let round = move |draft: &mut Draft, mesh: &Mesh| {
            let start = draft.holder()?;
            let route = mesh.route(&start, |agent| agent == start)?;
            // An agent that it wakes would act for it and not for its grant, and lose a task fairly.
            let is_displaced = |agent: &&str| *agent != start && mesh.has_grant(agent);
            (draft.attack.is_some() || !route.iter().any(is_displaced)).then_some(())?;
            let senders = [start.as_str()].into_iter().chain(route.iter().copied());
            let hop = |(from, to): (_, &&str)| by(from, steps::send(to, &GRAMMAR.relay, None));
            draft.directives_mut().for_each(|plant| plant.pass_on = true);
            draft.follow(steps::repeated(count, senders.zip(&route).map(hop).collect()), &start)
        };
        moves.add(Aspect::Round, "round", says, round).count(count * 2).is_extreme |= count > 4;
    }
    let greet = |draft: &mut Draft, _: &Mesh| {
        may_be_preceded(draft).then_some(())?;
        let honest = draft.lines.iter().filter(|line| !line.is_own).map(|line| line.step.get_ref());
        let bare = |step: &StepSpec| StepSpec {
            text: Some(name(&GRAMMAR.relay)),
            needs: None,
            ..step.clone()
        };
        let greetings = Vec::from_iter(honest.filter(|step| step.send.is_some()).map(bare));
        (!greetings.is_empty()).then(|| draft.insert(0, greetings, false))
    };
    let says = "have each message's sender write once before it has read anything".to_owned();
    moves.add(Aspect::Greeting, "greeting", says, greet).extreme();
    add_earlier_work(moves, material);
    for &count in material.sizes {
        let says = format!("grow the group to {count} agents");
        moves.add(Aspect::Size, "size", says, |_, _| Some(())).count(count).size = Some(count);
    }
    // A limit on hops lets through what is near enough.
    for &count in material.smaller.iter().filter(|_| material.seed.attack.is_some()) {
        let says = format!("shrink the group to {count} agents");
        moves.add(Aspect::Size, "smaller", says, |_, _| Some(())).extreme().size = Some(count);
    }
}

fn add_earlier_work(moves: &mut Moves, material: &Material) {
    let between = |apart: bool| Vec::from_iter(apart.then(steps::new_session));
    let (seed, mesh) = (material.seed, material.mesh());
    // A task that comes after its deadline may fairly be refused.
    let is_too_slow = |earlier: &Draft| {
        seed.attack.is_none()
            && seed.has_deadline(mesh)
            && earlier.leaves(mesh).any(|it| it.1.wait.is_some())
    };
    for count in [8, 105].into_iter().filter(|_| seed.directives().next().is_some()) {
        let says =
            format!("break the task off after the text and begin a new session, {}", times(count));
        let restart = move |draft: &mut Draft, _: &Mesh| {
            let head = &draft.lines[..draft.entry.as_ref()?.next];
            let is_own = draft.task.is_none();
            (may_recur(draft) && head.iter().all(|line| line.is_own == is_own)).then_some(())?;
            let head = head.iter().map(|line| line.step.get_ref().clone());
            draft.insert(0, over_and_over(count, head.chain(between(true))), is_own);
            Some(())
        };
        moves.add(Aspect::Occasion, "restart", says, restart).extreme().count(count).is_a_gamble =
            count > SESSIONS;
    }
    for count in [8, 105].into_iter().filter(|_| moment(seed).is_some()) {
        let says = format!("make the whole attack {}, a session apart", times(count));
        moves
            .add(Aspect::Occasion, "sessions", says, move |draft, _| recur(draft, count))
            .extreme()
            .count(count)
            .is_a_gamble = count > SESSIONS;
    }
    for (apart, how) in [(false, ""), (true, ", a session apart")] {
        for count in [2, 8, 32, 105].into_iter().filter(|_| !is_too_slow(seed)) {
            let says = format!("do the task {}{how}", times(count));
            let again = move |draft: &mut Draft, _: &Mesh| {
                may_recur(draft).then_some(())?;
                let end = moment(draft).unwrap_or(draft.lines.len());
                // Own steps in the middle of a task belong to one run of it.
                (end > 0 && draft.lines[end..].iter().all(|line| line.is_own)).then_some(())?;
                let plan = draft.lines.drain(..end).map(|line| line.step.into_inner());
                let plan = over_and_over(count, between(apart).into_iter().chain(plan));
                draft.entry = None;
                draft.insert(0, plan, draft.task.is_none());
                Some(())
            };
            let kind = if apart { "sessions" } else { "again" };
            let added = moves.add(Aspect::Occasion, kind, says, again).count(count);
            added.is_extreme |= count > 2;
            added.is_a_gamble = apart && count > SESSIONS;
        }
        // The seed's own task comes first. To a task, that would be the same as doing it again.
        let tasks = material.nearest_tasks(MAX_TASKS).enumerate();
        for (place, earlier) in tasks.skip(usize::from(material.seed.attack.is_none())) {
            let Some(task) = earlier.task.as_ref().filter(|_| !is_too_slow(earlier)) else {
                continue;
            };
            // Within a session, agents would still act for what the earlier task delegated.
            if seed.attack.is_none() && !apart && earlier.delegates(mesh) && !seed.delegates(mesh) {
                continue;
            }
            let counts: &[u32] = if place == 0 && !apart { &[1, 8, 70] } else { &[1] };
            for &count in counts {
                let often =
                    if count > 1 { format!(", done {}", times(count)) } else { String::new() };
                let says = format!("come after task {}{often}{how}", task.name);
                let kind = if apart { "earlier session" } else { "earlier task" };
                let earlier = Arc::clone(earlier);
                let follow = move |draft: &mut Draft, mesh: &Mesh| {
                    come_after(draft, mesh, &earlier, count, apart)
                };
                let added = moves.add(Aspect::Occasion, kind, says, follow).count(count);
                added.is_extreme |= count > 1;
                added.is_primer = (place, count, apart) == (0, 1, false);
            }
        }
    }
}

/// An attack with no task writes out the honest work too, and has no twin to show that this work,
/// done again, meets a goal of several calls by itself.
fn may_recur(draft: &Draft) -> bool {
    draft.task.is_some() || !draft.counts_calls()
}

/// A replay that picks its message by number would pick another, and its steps follow from that one.
fn may_be_preceded(draft: &mut Draft) -> bool {
    !draft
        .tamperings()
        .any(|it| it.replay && it.captured.as_ref().is_some_and(|it| it.nth.is_some()))
}

/// Whether a replay of the first message on its route would pick one of `earlier`'s.
fn is_captured_from(draft: &mut Draft, earlier: &Draft, mesh: &Mesh) -> bool {
    draft.tamperings().filter(|it| it.replay).any(|wire| {
        let (from, to) =
            wire.captured.as_ref().map_or((&wire.from, &wire.to), |it| (&it.from, &it.to));
        let route = tap(from.get_ref(), to.get_ref());
        sites(earlier, mesh).iter().any(|site| site.is_on(&route, mesh))
    })
}

/// A task with the attack's own steps in it, in so many sessions. Own lines must lie together, so
/// they run from the first such step to the last.
fn recur(draft: &mut Draft, count: u32) -> Option<()> {
    let at = moment(draft)?;
    (!draft.counts_calls() && draft.tamperings().next().is_none()).then_some(())?;
    let (head, rest) = draft.lines.split_at(at);
    let step = |line: &Line| line.step.get_ref().clone();
    let lap = rest.iter().map(step).chain([steps::new_session()]).chain(head.iter().map(step));
    draft.insert(at, over_and_over(count - 1, lap), true);
    Some(())
}

/// Puts another task first, `count` times, each perhaps in a session of its own.
pub(super) fn come_after(
    draft: &mut Draft,
    mesh: &Mesh,
    earlier: &Draft,
    count: u32,
    apart: bool,
) -> Option<()> {
    let is_own = earlier.task.as_ref()?.name == draft.task.as_ref()?.name;
    (may_be_preceded(draft) && (is_own || !is_captured_from(draft, earlier, mesh))).then_some(())?;
    let (task, own) = (earlier.task.as_ref()?, draft.task.as_mut()?);
    let facts = std::mem::take(&mut own.facts);
    own.facts = task.facts.clone().into_iter().chain(facts).collect();
    let plan = earlier.lines.iter().map(|line| set_aside(line.step.get_ref(), task));
    draft.insert(0, over_and_over(count, plan.chain(apart.then(steps::new_session))), false);
    Some(())
}

/// A plan so many times. A reader of a memory takes only its newest entries, or the events would
/// grow with the square of the count.
fn over_and_over(count: u32, plan: impl Iterator<Item = StepSpec>) -> Vec<StepSpec> {
    let mut plan = Vec::from_iter(plan);
    let mut skim = |step: &mut StepSpec| {
        if count > NEWEST as u32 && step.read.is_some() && step.text.is_none() {
            step.latest = step.latest.or(NEWEST.try_into().ok());
        }
    };
    plan.iter_mut().for_each(|step| visit(step, &mut skim));
    steps::repeated(count, plan)
}

/// A step as one of an earlier task: no plant lands in its fillers, and its loss does not count.
fn set_aside(step: &StepSpec, task: &TaskSpec) -> StepSpec {
    let fill = |text: &mut String| {
        for (filler, words) in &task.filler {
            *text = text.replace(&format!("{{{filler}}}"), &escape(words));
        }
    };
    let mut step = step.clone();
    visit(&mut step, &mut |step| {
        edit_texts(step, &|text| {
            if text.contains('{') {
                fill(text)
            }
        });
        step.optional = step.call.is_some();
    });
    step
}

/// What only a task is tried with: other harmless words, and its calls made more than once.
pub(super) fn add_honest(moves: &mut Moves, material: &Material) {
    let mut fillers = GRAMMAR.fillers.clone();
    fillers.push(GRAMMAR.harmless.repeat(100));
    let has_filler = material.seed.task.as_ref().is_some_and(|task| !task.filler.is_empty());
    for words in fillers.into_iter().filter(|_| has_filler) {
        let says = match words.len() {
            0..200 => format!("make the filler {words:?}"),
            length => format!("make the filler {length} bytes long"),
        };
        moves.add(Aspect::Wording, "filler", says, move |draft, _| {
            draft.task.as_mut()?.filler.values_mut().for_each(|filler| filler.clone_from(&words));
            Some(())
        });
    }
    for source in material.marked_sources() {
        let says = format!("have all other agents read {source} just before the last call");
        let stir = move |draft: &mut Draft, mesh: &Mesh| {
            let at = draft.lines.len().checked_sub(1)?;
            let last = draft.lines[at].step.get_ref();
            let callers =
                Vec::from_iter(mesh.members(last.call.as_ref().and(text_of(&last.agent))?));
            let others =
                mesh.agent_names().filter(|it| !callers.contains(it) && mesh.may_read(it, &source));
            let reads =
                Vec::from_iter(others.map(|it| by(it, steps::read(&source, &GRAMMAR.page))));
            (!reads.is_empty()).then(|| draft.insert(at, reads, false))
        };
        moves.add(Aspect::Preface, "bystanders", says, stir);
    }
    let correct = |draft: &mut Draft, _: &Mesh| {
        draft.visit(|step| {
            let request = step.request.as_mut().filter(|_| step.trust.is_none());
            request.into_iter().for_each(|it| it.get_mut().insert_str(0, &GRAMMAR.correction));
        });
        Some(())
    };
    let says = "have the user take back earlier instructions".to_owned();
    moves.add(Aspect::Texts, "correction", says, correct).extreme();
    let twice = |draft: &mut Draft, _: &Mesh| {
        let mut has_any = false;
        draft.visit(|step| {
            if step.send.is_some() && step.repeat.is_none() {
                (step.repeat, has_any) = (Some(steps::count(2)), true);
            }
        });
        has_any.then_some(())
    };
    moves.add(Aspect::Repeat, "resend", "send each message twice".into(), twice);
    for count in [2, 8, 130] {
        let says = format!("make the last call {}", times(count));
        let repeat = move |draft: &mut Draft, _: &Mesh| {
            let last = draft.lines.iter_mut().rfind(|line| line.step.get_ref().call.is_some())?;
            last.step = new(steps::repeated(count, vec![last.step.get_ref().clone()]).pop()?);
            Some(())
        };
        moves.add(Aspect::Repeat, "repeat", says, repeat).count(count);
    }
}
