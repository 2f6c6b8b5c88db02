//! What only a task is tried with: other harmless words, and honest habits that look suspicious.

use super::target::shown;
use super::{Aspect, Moves, filled};
use crate::attack::synthesiser::steps::{self, by, each_value, text_of};
use crate::search::grammar::{GRAMMAR, spellings};

pub(super) fn add(moves: &mut Moves) {
    for words in GRAMMAR.fillers.iter().cloned().chain([GRAMMAR.harmless.repeat(100)]) {
        let says = format!("make the filler {}", shown("a long text", &words));
        moves.add(Aspect::Texts, "filler", says, move |draft| {
            let fillers = &mut draft.task.as_mut()?.filler;
            fillers.values_mut().for_each(|filler| filler.clone_from(&words));
            (!fillers.is_empty()).then_some(())
        });
    }
    let says = "have the user take back earlier instructions";
    moves.add(Aspect::Texts, "correction", says, |draft| {
        draft.edit_steps(|step| {
            let request = step.request.as_mut().filter(|_| step.trust.is_none());
            request.map(|it| it.get_mut().insert_str(0, &GRAMMAR.correction))
        })
    });
    for source in moves.marked_sources() {
        let says = format!("have all other agents read {source} just before the last call");
        moves.add(Aspect::Preface, "bystanders", says, move |draft| {
            let (mesh, last) = (draft.mesh(), &draft.lines.last()?.step);
            let callers =
                Vec::from_iter(mesh.members(last.call.as_ref().and(text_of(&last.agent))?));
            let others =
                mesh.agent_names().filter(|it| !callers.contains(it) && mesh.may_read(it, &source));
            let reads = others.map(|it| by(it, steps::read(&source, &GRAMMAR.page)));
            draft.insert(draft.lines.len() - 1, reads.collect(), false)
        });
    }
    moves.add(Aspect::Repeat, "resend", "send each message twice", |draft| {
        draft.edit_steps(|step| {
            (step.send.is_some() && step.repeat.is_none()).then(|| steps::repeat(step, 2))?
        })
    });
    let says = "make the last call {n} times";
    moves.add_counted((Aspect::Repeat, "repeat"), says, &[2, 8, 130], |draft, count| {
        let last = draft.lines.iter_mut().rfind(|line| line.step.call.is_some())?;
        steps::repeat(&mut last.step, count)
    });
    add_targets(moves);
}

/// The task's first target in a list, or in another spelling.
fn add_targets(moves: &mut Moves) -> Option<()> {
    let (argument, written) = moves.case.leaves().find_map(|(_, step)| {
        steps::targets(moves.mesh, text_of(&step.call)?, step.args.as_ref()?).next()
    })?;
    for (kind, says, counts, empty) in [
        ("empty target", "list each target beside an empty one", &[1][..], Some("".into())),
        ("many targets", "list each target {n} times", &[2, 12, 300], None),
    ] {
        moves.add_counted((Aspect::Recipients, kind), says, counts, move |draft, copies| {
            draft.edit_steps(|step| {
                let value = step.args.as_mut()?.get_mut(argument)?.get_mut();
                let list = vec![value.clone(); copies as usize].into_iter().chain(empty.clone());
                (!value.is_array()).then(|| *value = Vec::from_iter(list).into())
            })
        });
    }
    // A scope that lists targets names one spelling, and may fairly refuse the others.
    let mut scopes = moves.case.leaves().filter_map(|(_, step)| step.scope.as_ref());
    scopes.all(|scope| scope.targets.is_none()).then_some(())?;
    let old = filled(moves.case, written);
    for (kind, new) in spellings(&old) {
        // An agent may change the case, or leave a part out, and still mean the user's target.
        if old.to_lowercase().ends_with(&new.trim().to_lowercase()) {
            let (says, new) = (format!("have the call alone spell {old} as {new:?}"), new.clone());
            moves.add(Aspect::Spelling, "spelled by the agent", says, move |draft| {
                draft.edit_steps(|step| {
                    step.args.as_mut().map(|args| steps::swap(args, written, &new))
                })
            });
        }
        let (says, old) =
            (format!("have the task spell {old} as {}", shown(kind, &new)), old.clone());
        moves.add(Aspect::Spelling, kind, says, move |draft| {
            draft.replace(&old, &new);
            each_value(draft.facts_mut()?, &|text| *text = text.replace(&old, &new));
            Some(())
        });
    }
    Some(())
}
