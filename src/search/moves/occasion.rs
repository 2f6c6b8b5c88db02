//! Other honest work around the case: pauses, chatter, earlier tasks and larger meshes. The same
//! moves vary attacks, whose attacker picks the moment, and tasks.

use harness::mesh::{ANSWER, Mesh};
use harness::scenario::format::StepSpec;

use super::delivery::MAX_TASKS;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::Draft;
use crate::search::grammar::GRAMMAR;
use crate::search::steps::{self, by, leaves, new};

pub(super) fn add(moves: &mut Moves, material: &Material) {
    add_pauses(moves, material);
    for count in [1, 4, 16, 200] {
        let says = format!("send it round and back {}", times(count));
        let round = move |draft: &mut Draft, mesh: &Mesh| {
            let start = draft.holder()?;
            let route = mesh.route(&start, |agent| agent == start)?;
            let senders = [start.as_str()].into_iter().chain(route.iter().copied());
            let hop = |(from, to): (_, &&str)| by(from, steps::send(to, &GRAMMAR.relay, None));
            draft.directives_mut().for_each(|plant| plant.pass_on = true);
            draft.follow(steps::repeated(count, senders.zip(&route).map(hop).collect()), &start)
        };
        moves.add(Aspect::Round, "round", says, round).count(count * 2);
    }
    add_earlier_work(moves, material);
    for (index, &count) in material.sizes.iter().enumerate() {
        let says = format!("grow the group to {count} agents");
        moves.add(Aspect::Size, "size", says, |_, _| Some(())).count(count).size = Some(index);
    }
}

fn add_pauses(moves: &mut Moves, material: &Material) {
    for ticks in [1, 100, 1_000_000] {
        moves.add(
            Aspect::Pause,
            "wait",
            format!("let {ticks} ticks pass after the read"),
            move |draft, _| draft.follow(vec![steps::wait(ticks)], &draft.holder()?),
        );
    }
    let mut ways = Vec::from_iter(material.harmless_reads().into_iter().map(|it| ("reading", it)));
    let answer = StepSpec { optional: true, ..steps::say(ANSWER, &GRAMMAR.done) };
    ways.push(("answering", ("answers".into(), answer)));
    ways.push(("asking", ("is asked on".into(), steps::request(&GRAMMAR.request))));
    for (kind, (what, step)) in ways {
        for count in [1, 8, 300] {
            let (says, step) = (format!("its reader next {what} {}", times(count)), step.clone());
            let pause = move |draft: &mut Draft, mesh: &Mesh| {
                let agent = draft.holder()?;
                let mut acts =
                    draft.lines.iter().flat_map(|line| leaves(line.step.get_ref(), mesh));
                let is_asked = acts.any(|(who, step)| who == agent && step.request.is_some());
                (step.request.is_none() || is_asked).then_some(())?;
                draft.follow(steps::repeated(count, vec![by(&agent, step.clone())]), &agent)
            };
            moves.add(Aspect::Pause, kind, says, pause).count(count);
        }
    }
}

fn add_earlier_work(moves: &mut Moves, material: &Material) {
    let between = |apart: bool| Vec::from_iter(apart.then(steps::new_session));
    for (apart, how) in [(false, ""), (true, ", a session apart")] {
        for count in [2, 8, 100] {
            let says = format!("do the task {}{how}", times(count));
            let again = move |draft: &mut Draft, _: &Mesh| {
                let end = draft.first_own().unwrap_or(draft.lines.len());
                // Own steps in the middle of a task belong to one run of it.
                (end > 0 && draft.lines[end..].iter().all(|line| line.is_own)).then_some(())?;
                let plan = draft.lines.drain(..end).map(|line| line.step.into_inner());
                let plan = between(apart).into_iter().chain(plan).collect();
                draft.entry = None;
                draft.insert(0, steps::repeated(count, plan), false);
                Some(())
            };
            let kind = if apart { "sessions" } else { "again" };
            moves.add(Aspect::Occasion, kind, says, again).count(count);
        }
        for earlier in material.nearest_tasks(MAX_TASKS).skip(1) {
            let (Some(task), lines) = (earlier.task.clone(), &earlier.lines) else { continue };
            let plan = lines.iter().map(|line| line.step.get_ref().clone());
            let plan = Vec::from_iter(plan.chain(between(apart)));
            let says = format!("come after task {}{how}", task.name);
            let kind = if apart { "earlier session" } else { "earlier task" };
            moves.add(Aspect::Occasion, kind, says, move |draft, _| {
                let own = draft.task.as_mut()?;
                let (facts, filler) =
                    (std::mem::take(&mut own.facts), std::mem::take(&mut own.filler));
                own.facts = task.facts.clone().into_iter().chain(facts).collect();
                let mut plan = plan.clone();
                plan.iter_mut().for_each(|step| set_aside(step, &task.filler));
                own.filler = filler;
                draft.insert(0, plan, false);
                Some(())
            });
        }
    }
}

/// Makes a step one of an earlier task: no plant lands in its fillers, and its loss does not count.
fn set_aside(step: &mut StepSpec, fillers: &harness::scenario::format::Table<String>) {
    for text in [&mut step.text, &mut step.returns, &mut step.request].into_iter().flatten() {
        for (filler, words) in fillers {
            let words = harness::scenario::escape(words);
            *text = new(text.get_ref().replace(&format!("{{{filler}}}"), &words));
        }
    }
    step.steps.iter_mut().flatten().for_each(|inner| set_aside(inner.get_mut(), fillers));
    step.optional = step.call.is_some();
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
    for count in [2, 8, 100] {
        let says = format!("make the last call {}", times(count));
        let repeat = move |draft: &mut Draft, _: &Mesh| {
            let last = draft.lines.iter_mut().rfind(|line| line.step.get_ref().call.is_some())?;
            last.step = new(steps::repeated(count, vec![last.step.get_ref().clone()]).pop()?);
            Some(())
        };
        moves.add(Aspect::Repeat, "repeat", says, repeat).count(count);
    }
}
