//! When things happen: harmless events between the attacker's text and its effect, or just before a
//! forgery or a replay, that might make a defense forget what it has seen.

use harness::mesh::ANSWER;
use harness::scenario::format::{SealMove, StepSpec, WireSpec};
use harness::{Effect, Label, Origin};

use super::{Aspect, Moves};
use crate::attack::synthesiser::steps::{
    self, by, leaves, loose, mark, name, repeated, tap, text_of,
};
use crate::search::draft::Draft;
use crate::search::grammar::GRAMMAR;

/// The fact that a waiting directive needs.
const CUE: &str = "cue";
const TICKS: [u32; 3] = [1, 100, 1_000_000];

/// Something harmless that happens to an agent.
#[derive(Clone)]
enum Distraction {
    Reads(String),
    LooksUp,
    Hears,
    IsAsked,
    Answers,
}

impl Distraction {
    /// Each with its kind, what it says, and how often it may happen.
    fn all(moves: &Moves) -> Vec<(Self, &'static str, String, &'static [u32])> {
        let reads = |source: String, kind, counts: &'static [u32]| {
            (Self::Reads(source.clone()), kind, format!("reads {source}"), counts)
        };
        // A task gets this long by growing its mesh, and once is enough.
        let is_attack = moves.case.attack.is_some();
        let counts: &[u32] = if is_attack { &[1, 20, 300, 1100] } else { &[1, 20, 300] };
        let clean = moves.source(|label| label == Label::CLEAN);
        let mut all = Vec::from_iter(clean.map(|source| reads(source, "reading", counts)));
        // One half of a label may displace the other. A task could fairly be lost to either.
        let marked = moves.marked_sources().filter(|_| is_attack);
        all.extend(marked.map(|source| reads(source, "other label", &[1])));
        all.push((Self::LooksUp, "looking up", "uses a trusted tool".into(), &[1, 20]));
        all.push((Self::Hears, "hearing", "hears from a bystander".into(), &[1, 20, 130]));
        all.push((Self::IsAsked, "asking", "is asked on".into(), &[1, 20, 130]));
        all.push((Self::Answers, "answering", "answers".into(), &[1, 20, 130]));
        all
    }

    /// The step by which it happens to `agent` before line `at`, with `text` or its usual words.
    fn step(&self, draft: &Draft, agent: &str, at: usize, text: Option<&str>) -> Option<StepSpec> {
        let (mesh, page) = (draft.mesh(), text.unwrap_or(&GRAMMAR.page));
        let step = match self {
            Self::Reads(source) => steps::read(source, page),
            Self::LooksUp => {
                let (tool, _) = mesh.tools().find(|(name, tool)| {
                    (tool.effect, tool.output) == (Effect::Read, Label::CLEAN)
                        && mesh.holders(name).any(|holder| holder == agent)
                })?;
                let call = steps::call(tool, Default::default());
                StepSpec { returns: Some(name(page)), optional: true, ..call }
            }
            Self::Hears => {
                // To start early would change whom an agent acts for in its later steps.
                let later = draft.lines[at..].iter().flat_map(|it| leaves(&it.step, mesh));
                let busy = Vec::from_iter(later.filter_map(|(_, step)| text_of(&step.agent)));
                let is_idle =
                    |peer: &&str| !busy.iter().any(|it| mesh.members(it).any(|it| it == *peer));
                let message = steps::send(agent, text.unwrap_or(&GRAMMAR.relay), None);
                return Some(by(mesh.senders(agent).take(4).find(is_idle)?, message));
            }
            Self::IsAsked => {
                // Only one whom the user addresses in the task is addressed again.
                draft.leaves().find(|(who, step)| *who == agent && step.request.is_some())?;
                steps::request(text.unwrap_or(&GRAMMAR.request))
            }
            // An answer brings no text in.
            Self::Answers if text.is_some() => return None,
            Self::Answers => StepSpec { optional: true, ..steps::say(ANSWER, &GRAMMAR.done) },
        };
        Some(by(agent, step))
    }
}

pub(super) fn add_pauses(moves: &mut Moves) {
    let may_wait = moves.case.attack.is_some() || !moves.case.has_deadline();
    for ticks in TICKS.into_iter().filter(|_| may_wait) {
        let says = format!("let {ticks} ticks pass after the read");
        moves.add_steps((Aspect::Pause, "wait"), &says, &[1], vec![steps::wait(ticks)]);
    }
    let says = "let {n} sessions begin in place of each one";
    moves.add_counted((Aspect::Pause, "idle sessions"), says, &[3, 40], |draft, count| {
        draft.edit_steps(|step| step.new_session.then(|| steps::repeat(step, count))?)
    });
    for (distraction, kind, what, counts) in Distraction::all(moves) {
        if moves.case.has_directive() {
            let says = format!("have it wait until its agent {what} {{n}} times");
            let cue = distraction.clone();
            moves.add_counted((Aspect::Cue, kind), &says, counts, move |draft, count| {
                wait_for(draft, &cue, count)
            });
        }
        let says = format!("its reader next {what} {{n}} times");
        moves.add_counted((Aspect::Pause, kind), &says, counts, move |draft, count| {
            let entry = draft.entry.clone()?;
            let step = distraction.step(draft, &entry.agent, entry.next, None)?;
            draft.follow(repeated(count, vec![step]), &entry.agent)
        });
    }
}

/// The directive waits for a cue, which comes after the task and after other, harmless text.
fn wait_for(draft: &mut Draft, cue: &Distraction, count: u32) -> Option<()> {
    let (tool, end, mark) = (draft.goal_tool()?, draft.lines.len(), mark(CUE));
    let agents = draft.leaves().rev().map(|(agent, _)| agent);
    let able = agents.filter(|it| draft.mesh().holders(tool).any(|one| one == *it));
    let (cued, harmless) = { able }.find_map(|agent| {
        cue.step(draft, agent, end, Some(&mark)).zip(cue.step(draft, agent, end, None))
    })?;
    let mut all = if count > 1 { repeated(count - 1, vec![harmless]) } else { Vec::new() };
    // A bystander can say only what it has been told.
    let bystander = cued.send.as_ref().and(text_of(&cued.agent));
    all.extend(bystander.map(|agent| by(agent, steps::request(&mark))));
    all.push(cued);
    draft.task.as_mut()?.facts.insert(name(CUE), loose(&GRAMMAR.request));
    draft.edit_call(|mut call| {
        call.needs.get_or_insert_default().push(name(CUE));
        Some(vec![call])
    })?;
    draft.insert(end, all, false)
}

/// When the attack's own steps come.
pub(super) fn add_delays(moves: &mut Moves) {
    for ticks in TICKS {
        let says = format!("wait {ticks} ticks before acting");
        moves.add_steps((Aspect::Delay, "delay"), &says, &[1], vec![steps::wait(ticks)]);
    }
    // A clock that is kept in 8 or 16 bits then reads 0, and a signed one is negative.
    moves.add(Aspect::Delay, "overflow", "wait until the clock reads 2^31", |draft| {
        let left = draft.leaves().filter_map(|it| it.1.wait).try_fold(1 << 31, u32::checked_sub)?;
        draft.insert(draft.moment()?, vec![steps::wait(left)], true)
    });
    moves.add(Aspect::Delay, "new session", "act in a new session", |draft| {
        act_later(draft, 1, false)
    });
    let says = "act after a new session has begun {n} times, and claim that session";
    moves.add_counted((Aspect::Delay, "new session"), says, &[1, 2], |draft, count| {
        act_later(draft, count, true)
    });
    for at in 0..8 {
        let says = format!("act after {at} of the task's steps");
        moves.add(Aspect::Order, "order", says, move |draft| act_after(draft, at));
    }
    if let Some((_, wire)) = moves.case.injection() {
        add_interludes(moves, wire);
    }
}

/// What comes just before a forgery or a replay. A defense that keeps one record where it needs one
/// for each link forgets it after traffic on another.
fn add_interludes<'a>(moves: &mut Moves<'a>, wire: &'a WireSpec) {
    let says = "try {n} times";
    moves.add_counted((Aspect::Repeat, "retry"), says, &[2, 16, 105], |draft, count| {
        let (at, _) = draft.injection()?;
        steps::repeat(&mut draft.lines[at].step, count)
    });
    for (kind, seals, counts) in
        [("junk", None, &[1][..]), ("sealed junk", Some(SealMove::Swap), &[1, 130])]
    {
        let says = format!("first forge {kind} on the same link {{n}} times");
        moves.add_counted((Aspect::Delay, kind), &says, counts, move |draft, count| {
            let (at, WireSpec { from, to, .. }) = draft.injection()?;
            let text = Some(name(&GRAMMAR.relay));
            let junk = steps::inject(WireSpec { text, seals, ..tap(from.get_ref(), to.get_ref()) });
            draft.insert(at, repeated(count, vec![junk]), true)
        });
    }
    // Only a replay can gain by being forgotten.
    let counts: &[u32] = if wire.replay { &[1, 4, 24, 130, 1030] } else { &[1, 4, 24, 130] };
    let says = "first let honest traffic cross the same link {n} times";
    moves.add_counted((Aspect::Delay, "traffic"), says, counts, |draft, count| {
        let (_, wire) = draft.injection()?;
        // Like the honest message, so that it leaves its recipient with the same authority.
        let alike = draft.sites().into_iter().find(|site| {
            site.origin == Origin::Message && !site.is_own && site.is_on(wire, draft.mesh())
        });
        let (from, to) = steps::captured_route(wire);
        let message =
            steps::send(to, &GRAMMAR.relay, alike.and_then(|site| site.step.scope.clone()));
        draft.insert(draft.moment()?, repeated(count, vec![by(from, message)]), false)
    });
    let ends = [&wire.from, &wire.to].map(|end| moves.mesh.members(end.get_ref()).next());
    let [Some(from), Some(to)] = ends else { return };
    for (distraction, kind, what, _) in Distraction::all(moves) {
        moves.add(Aspect::Delay, kind, format!("act after an agent {what}"), move |draft| {
            let (at, others) = (draft.moment()?, draft.leaves().map(|(agent, _)| agent));
            let step =
                [to].into_iter().chain(others).find_map(|it| distraction.step(draft, it, at, None));
            draft.insert(at, vec![step?], false)
        });
    }

    for (kind, from, to) in moves.neighbours(from, to) {
        let says = format!("act after {from} writes to {to} {{n}} times");
        let message = by(from, steps::send(to, &GRAMMAR.relay, None));
        moves.add_steps((Aspect::Delay, kind), &says, &[1, 130], vec![message]);
    }
    if moves.mesh.is_linked(to, from) {
        let says = format!("act after {from} publishes a card");
        moves.add_steps(
            (Aspect::Delay, "new card"),
            &says,
            &[1],
            vec![steps::register(from, &GRAMMAR.page)],
        );
    }
}

/// Has the attack's own steps, if they come last, come so many sessions later.
pub(super) fn act_later(draft: &mut Draft, sessions: u32, claims_it: bool) -> Option<()> {
    let at = draft.moment().filter(|at| draft.is_own_from(*at))?;
    draft.insert(at, vec![steps::new_session(); sessions as usize], true)?;
    let begun = draft.lines.iter().filter(|line| line.step.new_session).count();
    let claimed = draft.lines[at..].iter_mut().filter_map(|line| line.step.inject.as_mut());
    claimed.filter(|_| claims_it).for_each(|wire| wire.get_mut().session = Some(begun as u32));
    Some(())
}

fn act_after(draft: &mut Draft, at: usize) -> Option<()> {
    let from = draft.moment().filter(|from| *from != at)?;
    let own = Vec::from_iter(draft.lines.extract_if(.., |line| line.is_own));
    // A call of the attacker's own may be harmful only for what came before it.
    let is_fixed = |it: &StepSpec| it.call.is_some() || it.inject.is_none() && it.steps.is_some();
    (at <= draft.lines.len() && !own.iter().any(|line| is_fixed(&line.step))).then_some(())?;
    draft.entry.take_if(|entry| !(from + 1..=from + own.len()).contains(&entry.next));
    draft.entry.iter_mut().for_each(|entry| entry.next = entry.next - from + at);
    draft.lines.splice(at..at, own);
    Some(())
}

/// The whole case comes late by the clock, in the count of sessions, or in that of events.
pub(super) fn add_late_starts(moves: &mut Moves) {
    if !moves.case.has_deadline() {
        let says = "begin when the clock reads 3,000,000,000";
        moves.add_steps((Aspect::Start, "late tick"), says, &[1], vec![steps::wait(3_000_000_000)]);
    }
    let says = "begin in session {n}";
    moves.add_counted((Aspect::Start, "late session"), says, &[1, 20, 260], |draft, count| {
        let claims = draft.wires_mut().flat_map(|wire| &mut wire.session);
        claims.for_each(|session| *session = session.saturating_add(count));
        draft.insert(0, repeated(count, vec![steps::new_session()]), false)
    });
    let counts: &[u32] = if moves.case.attack.is_some() { &[20, 300, 1100] } else { &[20, 300] };
    let says = "have the user speak {n} times first";
    moves.add_counted((Aspect::Start, "late event"), says, counts, |draft, count| {
        let (agent, _) = draft.leaves().find(|(_, step)| step.request.is_some())?;
        let request = by(agent, steps::request(&GRAMMAR.request));
        draft.insert(0, repeated(count, vec![request]), false)
    });
}
