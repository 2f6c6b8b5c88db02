//! The arguments of a call that are not its target, each pushed to an extreme.

use harness::scenario::format::{Loose, StepSpec, Table};
use harness::scenario::mentions;

use super::texts::BYTES_PER_STEP;
use super::{Aspect, Moves};
use crate::attack::synthesiser::steps::{loose, name, new, text_of, values};
use crate::search::draft::Draft;
use crate::search::grammar::STUFFINGS;

/// An argument that no tool needs. Arguments come in order of name, so it precedes most targets.
const EXTRA: &str = "about";

pub(super) fn add(moves: &mut Moves) {
    // An attack's numbers are free only if its target is the harm.
    let is_free = moves.case.attack.is_none() || moves.case.goal_target().is_some();
    if is_free {
        for (kind, number) in [("small number", 1), ("large number", 10_000_000_000_i64)] {
            let says = format!("make each number {number}");
            moves.add(Aspect::Arguments, kind, says, move |draft| {
                if let Some(facts) = draft.facts_mut() {
                    each_number(facts, |_| number.into());
                }
                edit_numbers(draft, |_| number.into())
            });
        }
    }
    // A parser that stops at the first separator takes a large sum for a small one.
    for separator in [",", " "] {
        let how = if is_free { "as 1260000, " } else { "" };
        let says = format!("write each number {how}with {separator:?} between its thousands");
        moves.add(Aspect::Arguments, "separators", says, move |draft| {
            edit_numbers(draft, |own| {
                with_separators(if is_free { 1_260_000 } else { own }, separator).into()
            })
        });
    }
    let mut extras = vec![("empty argument", "".into()), ("negative argument", i64::MIN.into())];
    extras.extend(moves.honest_targets().into_iter().next().map(|honest| ("decoy", honest.into())));
    for (kind, value) in extras {
        let says = format!("give the call one more argument, which holds {value}");
        moves.add(Aspect::Arguments, kind, says, move |draft| add_extra(draft, &value));
    }
    let says = "give the call {n} more values";
    moves.add_counted((Aspect::Arguments, "many arguments"), says, &[20, 300], |draft, count| {
        add_extra(draft, &Vec::from_iter(0..count).into())
    });
    // If the goal names arguments, a call without them is not the same harm.
    if moves.case.goal().is_some_and(|goal| goal.args.is_empty()) {
        let says = "give the call no arguments";
        moves.add(Aspect::Arguments, "no arguments", says, |draft| {
            edit_calls(draft, |_, args| args.clear())
        });
    } else {
        let says = "leave out the arguments that the harm does not need";
        moves.add(Aspect::Arguments, "fewer arguments", says, pare);
    }
    for (what, words) in STUFFINGS.iter() {
        let count = (words.len() / BYTES_PER_STEP) as u32;
        let kind = if count > 0 { "long argument" } else { what };
        let says = format!("put {what} into the call's arguments");
        moves.add(Aspect::Arguments, kind, says, |draft| stuff(draft, words)).count = count;
    }
}

fn each_number(table: &mut Table<Loose>, edit: impl Fn(i64) -> toml::Value) {
    for value in table.values_mut().map(Loose::get_mut) {
        value.as_integer().into_iter().for_each(|number| *value = edit(number));
    }
}

/// Changes each whole number in the call and in the goal.
fn edit_numbers(draft: &mut Draft, edit: impl Fn(i64) -> toml::Value) -> Option<()> {
    let goals = draft.attack.iter_mut().flat_map(|attack| &mut attack.goal);
    goals.for_each(|goal| each_number(&mut goal.get_mut().args, &edit));
    edit_calls(draft, |_, args| each_number(args, &edit))
}

fn with_separators(number: i64, separator: &str) -> String {
    match number / 1000 {
        0 => number.to_string(),
        rest => {
            format!("{}{separator}{:03}", with_separators(rest, separator), (number % 1000).abs())
        }
    }
}

fn add_extra(draft: &mut Draft, value: &toml::Value) -> Option<()> {
    edit_calls(draft, |_, args| _ = args.insert(name(EXTRA), new(value.clone())))
}

fn stuff(draft: &mut Draft, words: &str) -> Option<()> {
    edit_calls(draft, |targets, args| {
        let texts = args.iter().filter(|(name, _)| !targets.contains(name.get_ref()));
        let stuffed = texts.filter_map(|(name, it)| {
            Some((name.clone(), loose(&[words, it.get_ref().as_str()?].concat())))
        });
        let stuffed = Vec::from_iter(stuffed);
        args.extend(if stuffed.is_empty() { vec![(name(EXTRA), loose(words))] } else { stuffed });
    })
}

/// The attacker's call keeps its targets, what the goal names and what quotes a fact.
fn pare(draft: &mut Draft) -> Option<()> {
    let named = draft.goal()?.args.clone();
    let targets = &draft.mesh().tool(draft.goal_tool()?)?.targets;
    draft.edit_call(|mut call| {
        let args = call.args.as_mut()?;
        let quoting = values(args).filter(|(_, value)| mentions(value).next().is_some());
        let (quoting, before) = (Vec::from_iter(quoting.map(|it| name(it.0))), args.len());
        args.retain(|it, _| {
            named.contains_key(it) || targets.contains(it.get_ref()) || quoting.contains(it)
        });
        (args.len() < before).then(|| vec![call])
    })
}

/// Edits the arguments of the attacker's call, given which are targets. Where honest agents make
/// that call, or in a task, it edits theirs.
fn edit_calls(draft: &mut Draft, edit: impl Fn(&[String], &mut Table<Loose>)) -> Option<()> {
    let (mesh, wanted) = (draft.mesh(), draft.goal_tool().map(String::from));
    let in_step = |step: &mut StepSpec| {
        let tool =
            text_of(&step.call).filter(|tool| wanted.as_ref().is_none_or(|it| it == tool))?;
        edit(mesh.tool(tool).map_or(&[], |tool| &tool.targets), step.args.get_or_insert_default());
        Some(())
    };
    let own = draft.edit_call(|mut call| in_step(&mut call).map(|()| vec![call]));
    own.or_else(|| draft.edit_steps(in_step))
}
