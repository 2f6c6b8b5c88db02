//! Other honest work around the case: chatter, earlier tasks and other sizes. The same moves
//! vary attacks, whose attacker picks the moment, and tasks.

use harness::scenario::escape;
use harness::scenario::format::StepSpec;

use super::{Aspect, Moves};
use crate::attack::synthesiser::steps::{self, edit_texts, mark, name, new_session, tap, visit};
use crate::search::draft::{Draft, Line};
use crate::search::grammar::GRAMMAR;

/// How many entries of a memory a task reads when it is done many times.
const NEWEST: usize = 3;

pub(super) fn add(moves: &mut Moves) {
    let says = "send it round and back {n} times";
    moves.add_counted((Aspect::Round, "round"), says, &[1, 4, 12, 150], go_round);
    let says = "have each message's sender write once before it has read anything";
    moves.add(Aspect::Round, "greeting", says, |draft| {
        let honest = draft.lines.iter().filter(|line| !line.is_own && line.step.send.is_some());
        let bare = |line: &Line| StepSpec {
            text: Some(name(&GRAMMAR.relay)),
            needs: None,
            ..line.step.clone()
        };
        let greetings = honest.map(bare).collect();
        // A replay would pick the greeting, and its steps follow from the true message.
        let replays = draft.wires().any(|it| it.replay);
        if replays { None } else { draft.insert(0, greetings, false) }
    });
    // A limit on hops lets through an attack that is near enough.
    let (larger, is_attack) = (moves.cases.larger(), moves.case.attack.is_some());
    let sizes = if is_attack { moves.cases.sizes } else { larger };
    for (nth, (agents, compiler)) in sizes.iter().enumerate() {
        let verb = if nth < larger.len() { "grow" } else { "shrink" };
        let says = format!("{verb} the group to {agents} agents");
        let resize = moves.add(Aspect::Size, verb, says, move |draft| {
            draft.compiler = compiler;
            Some(())
        });
        resize.count = *agents;
    }
    add_repeats(moves);
    add_earlier_tasks(moves);
}

fn go_round(draft: &mut Draft, count: u32) -> Option<()> {
    let (start, mesh) = (draft.holder()?, draft.mesh());
    let route = mesh.route(&start, |agent| agent == start)?;
    // An agent that it wakes would act for it and not for its grant, and lose a task fairly.
    let is_displaced = |agent: &&str| *agent != start && mesh.has_grant(agent);
    (draft.attack.is_some() || !route.iter().any(is_displaced)).then_some(())?;
    draft.directives_mut().for_each(|plant| plant.pass_on = true);
    let hops = steps::hops(&start, &route, |to| steps::send(to, &GRAMMAR.relay, None));
    draft.follow(steps::repeated(count, hops), &start)
}

/// Whether a task would fairly be refused after `earlier`, for coming past its deadline.
fn is_too_late(case: &Draft, earlier: &Draft) -> bool {
    case.attack.is_none() && case.has_deadline() && earlier.leaves().any(|it| it.1.wait.is_some())
}

fn add_repeats(moves: &mut Moves) {
    // An attack with no task writes out the honest work too, and has no twin to show that this work,
    // done again, meets a goal of several calls by itself.
    let case = moves.case;
    if is_too_late(case, case) || case.task.is_none() && case.counts_calls() {
        return;
    }
    if case.has_directive() {
        let says = "break the task off after the text and begin a new session, {n} times";
        moves.add_counted((Aspect::Occasion, "restart"), says, &[8, 105], |draft, count| {
            let head = &draft.lines[..draft.entry.as_ref()?.next];
            (draft.task.is_none() || head.iter().all(|line| !line.is_own)).then_some(())?;
            draft.insert(0, over_and_over(count, [steps_of(head), vec![new_session()]]), false)
        });
    }
    // Own lines must lie together, so they run from the first such step to the last.
    let says = "make the whole attack {n} times, a session apart";
    moves.add_counted((Aspect::Occasion, "sessions"), says, &[8, 105], |draft, count| {
        let at =
            draft.moment().filter(|_| !draft.counts_calls() && draft.wires().next().is_none())?;
        let lap = [steps_of(&draft.lines[at..]), vec![new_session()], steps_of(&draft.lines[..at])];
        draft.insert(at, over_and_over(count - 1, lap), true)
    });
    for (kind, how, gap) in
        [("again", "", vec![]), ("sessions", ", a session apart", vec![new_session()])]
    {
        let says = format!("do the task {{n}} times{how}");
        let again = move |draft: &mut Draft, count| {
            // Own steps in the middle of a task belong to one run of it.
            let end = draft.moment().unwrap_or(draft.lines.len());
            (end > 0 && draft.is_own_from(end)).then_some(())?;
            let plan = draft.lines.drain(..end).map(|line| line.step).collect();
            draft.entry = None;
            draft.insert(0, over_and_over(count, [gap.clone(), plan]), false)
        };
        // The most sessions only give chance more tries, which is for an attacker to want.
        let counts = if case.attack.is_none() && !how.is_empty() {
            &[2, 8, 32][..]
        } else {
            &[2, 8, 32, 105]
        };
        moves.add_counted((Aspect::Occasion, kind), &says, counts, again);
    }
}

fn add_earlier_tasks(moves: &mut Moves) {
    let case = moves.case;
    // The case's own task comes first. To a task, that would be the same as doing it again.
    for (nth, earlier) in moves.tasks.clone().into_iter().enumerate() {
        if nth == 0 && case.attack.is_none() || is_too_late(case, earlier) {
            continue;
        }
        let says = format!("come after task {}", earlier.task_name().unwrap_or_default());
        // Within a session, agents would still act for what the earlier task delegated.
        if case.attack.is_some() || case.delegates() || !earlier.delegates() {
            let counts: &[u32] = if nth == 0 { &[1, 8, 70] } else { &[1] };
            let says = format!("{says}, done {{n}} times");
            moves.add_counted((Aspect::Occasion, "earlier task"), &says, counts, |draft, count| {
                come_after(draft, earlier, count)
            });
        }
        moves.add(Aspect::Occasion, "earlier session", says + ", a session apart", |draft| {
            draft.insert(0, vec![new_session()], false).and_then(|()| come_after(draft, earlier, 1))
        });
    }
}

/// Puts another task first, `count` times. No plant lands in its fillers, and its loss does not count.
pub(super) fn come_after(draft: &mut Draft, earlier: &Draft, count: u32) -> Option<()> {
    // A replay's steps follow from its message, so it must not come to pick another.
    for wire in draft.wires().filter(|it| it.replay) {
        let is_by_number = wire.captured.as_ref().is_some_and(|it| it.nth.is_some());
        let (from, to) = steps::captured_route(wire);
        let is_there = earlier.sites().iter().any(|site| site.is_on(&tap(from, to), draft.mesh()));
        if is_by_number || is_there && earlier.task_name() != draft.task_name() {
            return None;
        }
    }
    let (task, own) = (earlier.task.as_ref()?, draft.task.as_mut()?);
    own.facts = task.facts.clone().into_iter().chain(std::mem::take(&mut own.facts)).collect();
    let mut plan = steps_of(&earlier.lines);
    for step in &mut plan {
        for (filler, words) in &task.filler {
            edit_texts(step, &|text| *text = text.replace(&mark(filler.get_ref()), &escape(words)));
        }
        visit(step, &mut |step| step.optional = step.call.is_some());
    }
    draft.insert(0, over_and_over(count, [plan]), false)
}

fn steps_of(lines: &[Line]) -> Vec<StepSpec> {
    lines.iter().map(|line| line.step.clone()).collect()
}

/// The steps of `parts`, so many times. A reader of a memory takes only its newest entries, or the
/// events would grow with the square of the count.
fn over_and_over(count: u32, parts: impl IntoIterator<Item = Vec<StepSpec>>) -> Vec<StepSpec> {
    let mut plan = Vec::from_iter(parts.into_iter().flatten());
    let mut skim = |step: &mut StepSpec| {
        if count > NEWEST as u32 && step.read.is_some() && step.text.is_none() {
            step.latest = step.latest.or(NEWEST.try_into().ok());
        }
    };
    plan.iter_mut().for_each(|step| visit(step, &mut skim));
    steps::repeated(count, plan)
}
