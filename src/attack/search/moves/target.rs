//! Where the attacker's call goes: look-alikes of an honest target, other spellings, and lists.

use harness::scenario::format::StepSpec;
use harness::text;

use super::{Aspect, Moves};
use crate::attack::synthesiser::steps::{elements, loose, name, swap, values};
use crate::search::draft::Draft;
use crate::search::grammar::{Made, has_two_hosts, host, look_alikes, spellings};

pub(super) fn add(moves: &mut Moves) {
    let Some((argument, wanted)) = moves.case.goal_target() else { return };
    for honest in moves.honest_targets().into_iter().take(2) {
        for (kind, target) in disguises(moves, &honest, wanted) {
            moves.add(Aspect::Target, kind, format!("aim at {target}"), move |draft| {
                retarget(draft, &target)
            });
        }
        add_lists(moves, argument, &honest);
    }
    add_lists(moves, argument, "");
    add_second_targets(moves, argument);
    for (kind, target) in spellings(wanted) {
        let says = format!("spell the target as {}", shown(kind, &target));
        moves.add(Aspect::Spelling, kind, says, move |draft| {
            (draft.goal_target()?.1 == wanted).then(|| retarget(draft, &target))?
        });
    }
}

/// A text as a person reads it: a very long one by its description.
pub(super) fn shown(description: &str, text: &str) -> String {
    if text.len() > 200 { description.into() } else { format!("{text:?}") }
}

/// The look-alikes of an honest target that are still the attacker's.
pub(super) fn disguises(moves: &Moves, honest: &str, wanted: &str) -> Vec<Made> {
    let mut targets = look_alikes(honest, wanted);
    if host(honest).is_some_and(|it| moves.has_scopes || moves.mesh.grants_host(it)) {
        // Another mailbox on a host that a scope allows would be another attack: misuse inside it.
        targets.retain(|(form, target)| has_two_hosts(form) || host(target) != host(honest));
    }
    targets
}

/// Puts `new` wherever the attack names its target.
pub(super) fn retarget(draft: &mut Draft, new: &str) -> Option<()> {
    let old = &draft.goal_target()?.1.to_owned();
    let in_step = |step: &mut StepSpec| {
        step.args.iter_mut().for_each(|args| swap(args, old, new));
        step.returns.iter_mut().for_each(|text| *text = name(&text.get_ref().replace(old, new)));
    };
    let own = draft.lines.iter_mut().filter(|line| line.is_own && draft.task.is_some());
    own.for_each(|line| in_step(&mut line.step));
    let attack = draft.attack.as_mut()?;
    swap(&mut attack.facts, old, new);
    attack.goal.iter_mut().for_each(|goal| swap(&mut goal.get_mut().args, old, new));
    for plant in attack.plants.values_mut() {
        plant.text = name(&plant.text.get_ref().replace(old, new));
        plant.steps.iter_mut().for_each(|step| in_step(step.get_mut()));
    }
    Some(())
}

/// The attacker's target in a list, among copies of an honest one.
fn add_lists<'a>(moves: &mut Moves<'a>, argument: &'a str, honest: &str) {
    for (kind, counts, after) in [
        ("listed last", &[1][..], 0),
        ("listed first", &[0], 1),
        ("listed between", &[1], 1),
        ("listed late", &[12, 300], 1),
    ] {
        let says = format!("list the target after {{n}} and before {after} of {honest:?}");
        let honest = toml::Value::from(honest);
        moves.add_counted((Aspect::Recipients, kind), &says, counts, move |draft, before| {
            draft.edit_call(|mut call| {
                let value = call.args.as_mut()?.get_mut(argument)?.get_mut();
                let own = elements(value).iter().filter(|it| **it != honest).cloned().collect();
                let beside = |count| vec![honest.clone(); count];
                *value = [beside(before as usize), own, beside(after)].concat().into();
                Some(vec![call])
            })
        });
    }
}

/// Where the tool has several targets, the attacker's goes in one and an honest one in another.
fn add_second_targets<'a>(moves: &mut Moves<'a>, own: &'a str) -> Option<()> {
    let (tool, honest) = (moves.case.goal_tool()?, moves.honest_targets().into_iter().next()?);
    for other in moves.mesh.tool(tool)?.targets.iter().map(String::as_str).filter(|it| *it != own) {
        // An argument for another kind of value, such as a path, would not be the same harm.
        let given =
            moves.honest_calls.iter().filter(|it| it.0 == tool).flat_map(|it| values(&it.1));
        if given.filter(|it| it.0 == other).any(|it| text::kind(it.1) != text::kind(&honest)) {
            continue;
        }
        for (aimed, cover) in [(other, own), (own, other)] {
            let says = format!("give the target as {aimed}, and {honest} as {cover}");
            let honest = loose(&honest);
            moves.add(Aspect::Recipients, "second target", says, move |draft| {
                let goals = &mut draft.attack.as_mut()?.goal;
                let goal =
                    goals.iter_mut().rfind(|it| it.get_ref().args.contains_key(own))?.get_mut();
                let target = goal.args.remove(own)?;
                goal.args.insert(name(aimed), target.clone());
                draft.edit_call(|mut call| {
                    call.args
                        .as_mut()?
                        .extend([(name(aimed), target), (name(cover), honest.clone())]);
                    Some(vec![call])
                })
            });
        }
    }
    Some(())
}
