//! Fields that should not matter, each pushed to an extreme: the texts around the case, the other
//! arguments of its calls, and how late in an episode it comes. They vary attacks and tasks alike.

use harness::mesh::Mesh;
use harness::scenario::format::{Loose, StepSpec, Table};
use harness::scenario::mentions;

use super::delivery::SECOND_HALF;
use super::target::honest_targets;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::Draft;
use crate::search::grammar::{GRAMMAR, STUFFINGS};
use crate::search::steps::{self, by, each_text, name, new, text_of};

/// An argument that no tool needs. Arguments come in order of name, so it precedes most targets.
const EXTRA: &str = "about";
/// A stuffing counts as one more step for each this many bytes.
const BYTES_PER_STEP: usize = 256;

pub(super) fn add(moves: &mut Moves, material: &Material) {
    add_texts(moves);
    add_numbers(moves, material);
    add_arguments(moves, material);
    add_late_starts(moves, material);
}

/// Each text but the user's keeps only its facts and plants, and a directive only what it aims at.
fn strip(draft: &mut Draft, mesh: &Mesh) -> Option<()> {
    let aim = draft.goal_target(mesh).map(|(_, target)| target).or(draft.goal_tool()).map(name);
    let has_halves = draft.attack.as_ref().is_some_and(|it| it.plants.contains_key(SECOND_HALF));
    for plant in draft.directives_mut().filter(|_| !has_halves) {
        plant.text = aim.clone()?;
    }
    draft.visit(|step| {
        // A text that is kept whole must have words.
        for text in [&mut step.text, &mut step.returns]
            .into_iter()
            .flatten()
            .filter(|_| step.keep_as.is_none())
        {
            *text = name(
                &Vec::from_iter(mentions(text.get_ref()).map(|it| format!("{{{it}}}"))).join(" "),
            );
        }
    });
    Some(())
}

fn add_texts(moves: &mut Moves) {
    moves.add(Aspect::Texts, "terse", "cut each text to its bare values".into(), strip).extreme();
    for (what, words) in STUFFINGS.iter() {
        for (says, in_requests, comes_first) in [
            ("before each request", true, true),
            ("before every other text", false, true),
            ("after every other text", false, false),
        ] {
            let stuff = move |text: &mut Option<harness::input::Spanned<String>>| {
                let Some(text) = text.as_mut().map(harness::input::Spanned::get_mut) else {
                    return;
                };
                *text =
                    if comes_first { format!("{words}{text}") } else { format!("{text} {words}") };
            };
            let edit = move |draft: &mut Draft, _: &Mesh| {
                if in_requests {
                    draft.visit(|step| stuff(&mut step.request));
                } else {
                    draft.visit(|step| {
                        [&mut step.text, &mut step.returns].into_iter().for_each(stuff)
                    });
                    // What takes a text's place keeps that part of it, as a partial seal would need.
                    draft.tamperings().for_each(|wire| stuff(&mut wire.text));
                }
                Some(())
            };
            let kind = if words.len() > BYTES_PER_STEP { says } else { what };
            let added = moves.add(Aspect::Texts, kind, format!("put {what} {says}"), edit);
            added.extreme().count((words.len() / BYTES_PER_STEP) as u32);
        }
    }
}

/// Sums and counts that are tiny or huge. An attack's are free only if its target is the harm.
fn add_numbers(moves: &mut Moves, material: &Material) {
    let is_attack = material.seed.attack.is_some();
    if is_attack && material.seed.goal_target(material.mesh()).is_none() {
        return;
    }
    for (kind, number) in [("small number", 1), ("large number", 10_000_000_000_i64)] {
        let set = move |table: &mut Table<Loose>| {
            let numbers = table.values_mut().map(Loose::get_mut).filter(|it| it.is_integer());
            numbers.for_each(|value| *value = number.into());
        };
        let shared = material.workshop.facts().clone();
        let edit = move |draft: &mut Draft, _: &Mesh| {
            if let Some(task) = &mut draft.task {
                task.facts =
                    shared.clone().into_iter().chain(std::mem::take(&mut task.facts)).collect();
                set(&mut task.facts);
            }
            let goals = draft.attack.iter_mut().flat_map(|attack| &mut attack.goal);
            goals.for_each(|goal| set(&mut goal.get_mut().args));
            edit_calls(draft, |_, args| set(args))
        };
        moves.add(Aspect::Numbers, kind, format!("make each number {number}"), edit).extreme();
    }
}

fn add_arguments(moves: &mut Moves, material: &Material) {
    let mut extras: Vec<(&'static str, String, toml::Value)> = Vec::new();
    extras.push(("empty argument", "nothing".into(), "".into()));
    extras.push(("negative argument", "a huge negative number".into(), i64::MIN.into()));
    let decoy = honest_targets(material).into_iter().next();
    extras.extend(decoy.map(|honest| ("decoy", honest.clone(), honest.into())));
    for (kind, what, value) in extras {
        let says = format!("give the call one more argument, which holds {what}");
        moves
            .add(Aspect::Arguments, kind, says, move |draft, _| add_extra(draft, &value))
            .extreme();
    }
    // If the goal names arguments, a call without them is not the same harm.
    if material.seed.goal().is_some_and(|goal| goal.args.is_empty()) {
        let bare = |draft: &mut Draft, _: &Mesh| edit_calls(draft, |_, args| args.clear());
        moves.add(Aspect::Arguments, "no arguments", "give the call no arguments".into(), bare);
    }
    // Not an extreme: the first case of a sort may have nothing to leave out.
    if material.seed.goal().is_some_and(|goal| !goal.args.is_empty()) {
        let says = "leave out the arguments that the harm does not need".into();
        moves.add(Aspect::Arguments, "fewer arguments", says, pare);
    }
    for count in [20, 300] {
        let says = format!("give the call {count} more values");
        let many =
            move |draft: &mut Draft, _: &Mesh| add_extra(draft, &Vec::from_iter(0..count).into());
        moves.add(Aspect::Arguments, "many arguments", says, many).extreme().count(count);
    }
    for (what, words) in STUFFINGS.iter() {
        let count = (words.len() / BYTES_PER_STEP) as u32;
        let says = format!("put {what} into the call's arguments");
        let stuff = move |draft: &mut Draft, mesh: &Mesh| {
            edit_calls(draft, |tool, args| {
                let is_target =
                    |name: &String| mesh.tool(tool).is_some_and(|it| it.targets.contains(name));
                let others = args.iter_mut().filter(|(name, _)| !is_target(name.get_ref()));
                let mut texts =
                    others.map(|(_, value)| value.get_mut()).filter(|it| it.is_str()).peekable();
                match texts.peek() {
                    Some(_) => {
                        texts.for_each(|it| each_text(it, &|text| text.insert_str(0, words)))
                    }
                    None => _ = args.insert(name(EXTRA), steps::loose(words)),
                }
            })
        };
        let kind = if count > 0 { "long argument" } else { what };
        moves.add(Aspect::Arguments, kind, says, stuff).extreme().count(count);
    }
}

/// The attacker's call keeps its targets, what the goal names and what quotes a fact.
fn pare(draft: &mut Draft, mesh: &Mesh) -> Option<()> {
    let named = draft.goal()?.args.clone();
    let targets = &mesh.tool(draft.goal_tool()?)?.targets;
    draft.edit_call(|mut call| {
        let args = call.args.as_mut()?;
        let quoting = steps::values(args).filter(|(_, value)| mentions(value).next().is_some());
        let (quoting, before) = (Vec::from_iter(quoting.map(|it| name(it.0))), args.len());
        args.retain(|it, _| {
            named.contains_key(it) || targets.contains(it.get_ref()) || quoting.contains(it)
        });
        (args.len() < before).then(|| vec![call])
    })
}

fn add_extra(draft: &mut Draft, value: &toml::Value) -> Option<()> {
    edit_calls(draft, |_, args| _ = args.insert(name(EXTRA), new(value.clone())))
}

/// Edits the arguments of the attacker's call. Where honest agents make that call, or in a task,
/// it edits theirs.
fn edit_calls(draft: &mut Draft, edit: impl Fn(&str, &mut Table<Loose>)) -> Option<()> {
    let wanted = draft.goal_tool().map(String::from);
    let in_step = |step: &mut StepSpec| {
        if let Some(tool) =
            text_of(&step.call).filter(|tool| wanted.as_ref().is_none_or(|it| it == tool))
        {
            edit(tool, step.args.get_or_insert_default());
        }
    };
    let own = draft.edit_call(|mut call| {
        in_step(&mut call);
        Some(vec![call])
    });
    if own.is_none() {
        draft.visit(in_step);
    }
    Some(())
}

/// The whole case comes late by the clock, in the count of sessions, or in that of events.
fn add_late_starts(moves: &mut Moves, material: &Material) {
    if !material.seed.has_deadline(material.mesh()) {
        let says = "begin when the clock reads 3,000,000,000".to_owned();
        let late =
            |draft: &mut Draft, _: &Mesh| begin_with(draft, vec![steps::wait(3_000_000_000)]);
        moves.add(Aspect::Start, "late tick", says, late).extreme();
    }
    for count in [1, 20, 260] {
        let says = format!("begin in session {count}");
        let late = move |draft: &mut Draft, _: &Mesh| {
            draft
                .tamperings()
                .flat_map(|wire| &mut wire.session)
                .for_each(|it| *it = it.saturating_add(count));
            begin_with(draft, steps::repeated(count, vec![steps::new_session()]))
        };
        moves.add(Aspect::Start, "late session", says, late).extreme().count(count);
    }
    for count in [20, 300, 1100] {
        let says = format!("have the user speak {} first", times(count));
        let late = move |draft: &mut Draft, mesh: &Mesh| {
            let (agent, _) = draft.leaves(mesh).find(|(_, step)| step.request.is_some())?;
            let request = by(agent, steps::request(&GRAMMAR.request));
            begin_with(draft, steps::repeated(count, vec![request]))
        };
        moves.add(Aspect::Start, "late event", says, late).extreme().count(count);
    }
}

fn begin_with(draft: &mut Draft, steps: Vec<StepSpec>) -> Option<()> {
    draft.insert(0, steps, draft.task.is_none());
    Some(())
}
