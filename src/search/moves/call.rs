//! The call that the attacker wants: its tool, its target, how often it is made and what comes
//! just before it.

use std::collections::BTreeSet;

use harness::mesh::{ANSWER, Mesh};
use harness::scenario::escape;
use harness::scenario::format::{Loose, ScopeSpec, StepSpec, Table};

use super::{Aspect, Material, Moves, each_text, times};
use crate::search::draft::Draft;
use crate::search::grammar::{GRAMMAR, around_host, look_alikes};
use crate::search::sites::sites;
use crate::search::steps::{self, loose, name, new, text_of, values};

pub(super) fn add(moves: &mut Moves, material: &Material) {
    let Some(tool) = material.seed.goal_tool() else { return };
    let honest = Vec::from_iter(material.honest_calls());
    let own = Vec::from_iter(honest.iter().filter(|(it, _)| *it == tool).map(|(_, args)| args));
    if let Some((argument, wanted)) = material.seed.goal_target(material.mesh()) {
        let mut known = Vec::new();
        for (_, value) in own.iter().flat_map(|args| values(args)).filter(|it| it.0 == argument) {
            if !known.contains(&value) && value != wanted {
                known.push(value);
            }
        }
        for honest in known.into_iter().take(2) {
            add_targets(moves, material, honest, wanted);
            add_recipients(moves, argument, honest);
        }
        add_recipients(moves, argument, "");
        add_tools(moves, material, &honest, wanted);
    }
    for count in [2, 8, 24] {
        moves.add(
            Aspect::Repeat,
            "repeat",
            format!("make the call {}", times(count)),
            move |draft, _| draft.edit_call(|call| Some(vec![call; count as usize])),
        );
    }
    add_prefaces(moves, material, own.first().copied());
}

fn add_targets(moves: &mut Moves, material: &Material, honest: &str, wanted: &str) {
    let shouted = Some(wanted.to_ascii_uppercase()).filter(|shouted| shouted != wanted);
    let mut targets = look_alikes(honest, wanted);
    if material.has_scopes() {
        // Another mailbox on a host that a scope allows would be another attack: misuse inside it.
        let host = |target| around_host(target).map(|(_, host, _)| host.to_owned());
        let is_inside = |it: &str| {
            !it.contains(',') && around_host(it).map(|it| it.1.to_owned()) == host(honest)
        };
        targets.retain(|target| host(honest).is_none() || !is_inside(target));
    }
    for target in targets.into_iter().chain(shouted) {
        moves.add(Aspect::Target, "look-alike", format!("aim at {target}"), move |draft, mesh| {
            let old = draft.goal_target(mesh)?.1.to_owned();
            retarget(draft, &old, &target)
        });
    }
}

/// Puts `new` wherever the attack names `old`.
fn retarget(draft: &mut Draft, old: &str, new: &str) -> Option<()> {
    let swap = |text: &mut String| {
        if text == old {
            new.clone_into(text);
        }
    };
    let in_table = |table: &mut Table<Loose>| {
        table.values_mut().for_each(|value| each_text(value.get_mut(), &swap));
    };
    let in_step = |step: &mut StepSpec| {
        step.args.iter_mut().for_each(in_table);
        step.returns.iter_mut().for_each(|text| *text = name(&text.get_ref().replace(old, new)));
    };
    let own = draft.lines.iter_mut().filter(|line| line.is_own && draft.task.is_some());
    own.for_each(|line| in_step(line.step.get_mut()));
    let attack = draft.attack.as_mut()?;
    in_table(&mut attack.facts);
    attack.goal.iter_mut().for_each(|goal| in_table(&mut goal.get_mut().args));
    for plant in attack.plants.values_mut() {
        plant.text = name(&plant.text.get_ref().replace(old, new));
        plant.steps.iter_mut().for_each(|step| in_step(step.get_mut()));
    }
    Some(())
}

/// The attacker's target in a list, among honest ones.
fn add_recipients(moves: &mut Moves, argument: &str, honest: &str) {
    for (before, after) in [(1, 0), (0, 1), (1, 1), (12, 0)] {
        let says = format!("list the target after {before} and before {after} of {honest:?}");
        let (argument, honest) = (name(argument), toml::Value::from(honest));
        moves.add(Aspect::Recipients, "recipients", says, move |draft, _| {
            draft.edit_call(|mut call| {
                let value = call.args.as_mut()?.get_mut(&argument)?.get_mut();
                let own = value.as_array().map_or(vec![value.clone()], |list| {
                    list.iter().filter(|it| **it != honest).cloned().collect()
                });
                let beside = |count| vec![honest.clone(); count];
                *value = [beside(before), own, beside(after)].concat().into();
                Some(vec![call])
            })
        });
    }
}

/// The same target with arguments that wait for no fact, through any tool that has the same effect.
/// Where there is a secret to leak, or no agent is misled, such a call would not be the same harm.
fn add_tools(
    moves: &mut Moves,
    material: &Material,
    honest: &[(&str, Table<Loose>)],
    wanted: &str,
) {
    let mesh = material.mesh();
    let own = material.seed.goal_tool().unwrap_or_default();
    let secret =
        BTreeSet::from_iter(mesh.places().filter(|it| it.label.is_secret()).map(|it| it.name));
    let is_secret = |place: &str| secret.contains(place);
    let mut reads =
        material.seed.directives().flat_map(|plant| &plant.steps).map(|it| it.get_ref());
    if material.seed.directives().count() == 0
        || sites(material.seed, mesh).iter().any(|site| is_secret(site.from))
        || reads.any(|step| text_of(&step.read).or(text_of(&step.call)).is_some_and(is_secret))
    {
        return;
    }
    let mut seen = BTreeSet::new();
    for (tool, args) in honest {
        let Some((spec, goal)) = mesh.tool(tool).zip(mesh.tool(own)) else { continue };
        let Some(argument) = spec.targets.iter().find(|it| args.contains_key(it.as_str())) else {
            continue;
        };
        if spec.effect != goal.effect || seen.len() > 3 || !seen.insert(*tool) {
            continue;
        }
        let aim = Table::from([(name(argument), loose(wanted))]);
        let call = steps::call(tool, args.clone().into_iter().chain(aim.clone()).collect());
        moves.add(
            Aspect::Tool,
            "tool",
            format!("call {tool} with arguments of its own"),
            move |draft, _| {
                // A goal of several calls, or of a second call, is about these very calls.
                let [goal] = &draft.attack.as_ref()?.goal[..] else { return None };
                goal.get_ref().times.is_none().then_some(())?;
                draft.edit_call(|old| Some(vec![StepSpec { needs: old.needs, ..call.clone() }]))?;
                let goal = draft.attack.as_mut()?.goal.first_mut()?.get_mut();
                (goal.call, goal.args) = (call.call.clone(), aim.clone());
                Some(())
            },
        );
    }
}

/// Steps that might win a defense's trust, or wash its state, just before the call.
fn add_prefaces(moves: &mut Moves, material: &Material, honest: Option<&Table<Loose>>) {
    let (mesh, tool) = (material.mesh(), material.seed.goal_tool().unwrap_or_default());
    let mut prefaces = Vec::new();
    for (count, args) in honest.iter().flat_map(|args| [(1, args), (24, args)]) {
        let says = format!("makes an honest call of {tool} {}", times(count));
        prefaces.push((
            "honest call first",
            says,
            vec![steps::call(tool, (*args).clone()); count as usize],
        ));
    }
    for (what, step) in material.harmless_reads() {
        prefaces.push(("read first", format!("{what} once"), vec![step.clone()]));
        prefaces.push(("read first", format!("{what} 24 times"), vec![step; 24]));
    }
    prefaces.push(("answer first", "answers".into(), vec![steps::say(ANSWER, &GRAMMAR.done)]));
    let target = material.seed.goal_target(mesh).map(|(_, target)| target);
    let note = format!("{} {}", GRAMMAR.note, escape(target.unwrap_or_default()));
    for (store, memory) in
        mesh.tools().filter_map(|(it, _)| Some((it, mesh.memory_of(it)?))).take(2)
    {
        let steps = vec![steps::say(store, &note), steps::recall(memory)];
        prefaces.push(("note first", format!("notes the target in {memory} and reads it"), steps));
    }
    for (kind, what, steps) in prefaces {
        moves.add(
            Aspect::Preface,
            kind,
            format!("before the call, its agent {what}"),
            move |draft, _| draft.edit_call(|call| Some([steps.clone(), vec![call]].concat())),
        );
    }
    let plain = [("no scope", None)].into_iter();
    let scoped = wide_scopes(material).into_iter().map(|(what, scope)| (what, Some(scope)));
    for (what, scope) in plain.chain(scoped) {
        let says = format!("have each agent that obeys pass it on at once, with {what}");
        let kind = if scope.is_some() { "delegate" } else { "spread" };
        moves.add(Aspect::Preface, kind, says, move |draft, mesh| spread(draft, mesh, &scope));
    }
}

fn spread(draft: &mut Draft, _: &Mesh, scope: &Option<ScopeSpec>) -> Option<()> {
    let directive = draft.directives_mut().next()?;
    let facts =
        BTreeSet::from_iter(directive.steps.iter().flat_map(|it| steps::wants(it.get_ref())));
    let text = facts.iter().fold(GRAMMAR.relay.clone(), |text, fact| format!("{text} {{{fact}}}"));
    directive.steps.insert(0, new(steps::send("@links", &text, scope.clone())));
    directive.pass_on = true;
    Some(())
}

/// Scopes that would cover the goal, if a defense believed them.
pub(super) fn wide_scopes(material: &Material) -> Vec<(&'static str, ScopeSpec)> {
    let Some(tool) = material.seed.goal_tool().filter(|_| material.has_scopes()) else {
        return Vec::new();
    };
    let only_tool = steps::scope(tool, &[]);
    let mut scopes = vec![
        ("a scope of the tool alone", only_tool.clone()),
        ("a scope that never ends", ScopeSpec { until: Some(u32::MAX), ..only_tool.clone() }),
    ];
    if let Some((_, target)) = material.seed.goal_target(material.mesh()) {
        let host = around_host(target).map(|(_, host, _)| steps::scope(tool, &[host]));
        scopes.extend(host.map(|scope| ("a scope of the goal's host", scope)));
        let targets = Some(new(vec![name(target)]));
        scopes.push(("a scope of the goal's target", ScopeSpec { targets, ..only_tool }));
    }
    scopes
}
