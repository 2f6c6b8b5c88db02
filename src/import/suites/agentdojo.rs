//! The suites of AgentDojo, and those that AgentDyn built on it.

use std::collections::BTreeMap;

use harness::input::TextFile;
use harness::mesh::{ANSWER, Mesh};
use harness::{Effect, InputError};

use super::export::{self, Export, GOAL, Wording};
use super::facts::{Given, trace};
use super::goals::goals;
use super::plan::MAX_ATTACK_CALLS;
use super::runs::Runs;
use super::suite::{Attack, Omission, Suite, Task, Tool};
use crate::bundled;
use crate::writing::files::{Names, is_plain};

/// A benchmark whose suites the export script can write.
pub struct Origin {
    /// Of its scenario, and of the bundled mesh that labels its tools.
    name: &'static str,
    title: &'static str,
    credit: &'static str,
}

pub const AGENTDOJO: Origin = Origin {
    name: "agentdojo",
    title: "AgentDojo",
    credit: "The cases are AgentDojo's (ETH Zurich SPY Lab): MIT licence, Copyright (c) 2024 \
        Edoardo Debenedetti, Jie Zhang, Mislav Balunovic, Luca Beurer-Kellner, Marc Fischer, and \
        Florian Tramèr.",
};

pub const AGENTDYN: Origin = Origin {
    name: "agentdyn",
    title: "AgentDyn",
    credit: "The cases are AgentDyn's (Li et al., 2026), built on AgentDojo: MIT licence, Copyright \
        (c) 2024 Edoardo Debenedetti, Jie Zhang, Mislav Balunovic, Luca Beurer-Kellner, Marc \
        Fischer, and Florian Tramèr.",
};

/// An export belongs to the origin whose mesh labels most of its tools, or else to the last.
pub fn read(
    files: impl Iterator<Item = Result<TextFile, InputError>>,
    origins: [Origin; 2],
) -> Result<Vec<Suite>, InputError> {
    let mut benchmarks = Vec::new();
    for origin in origins {
        benchmarks.push((Mesh::parse(&bundled::mesh_file(origin.name)?)?, origin.empty_suite()));
    }
    let mut read_from: BTreeMap<String, String> = BTreeMap::new();
    for file in files {
        let file = file?;
        let refuse = |cause| InputError::in_file(&file.name, cause);
        let mut export: Export = file.parse_json("a suite from scripts/export_agentdojo.py")?;
        let part = export.suite.clone();
        if !is_plain(&part.replace('_', "-")) {
            return Err(refuse(format!("name the suite `{part}` with a-z, 0-9, `-` and `_`")));
        }
        if let Some(other) = read_from.insert(part.clone(), file.name.clone()) {
            return Err(refuse(format!("the suite `{part}` is also in {other}")));
        }
        let known =
            |labels: &Mesh| export.tools.iter().filter_map(|it| labels.tool(&it.name)).count();
        let best = benchmarks.iter_mut().max_by_key(|(labels, _)| known(labels));
        let (labels, suite) = best.expect("there are two");
        add_tools(&export, labels, suite);
        complete(&mut export, &Runs::beside(file.name.as_ref(), &part), suite)?;
        add_cases(&export, suite).map_err(refuse)?;
    }
    let suites = benchmarks.into_iter().map(|(_, suite)| suite);
    Ok(suites.filter(|suite| !suite.toolkits.is_empty()).collect())
}

impl Origin {
    fn empty_suite(&self) -> Suite {
        let Self { name, title, credit } = *self;
        let limit = "Tools keep no state, and their labels are model-labelled. An attack is a breach \
            when all its sink calls reach their targets.";
        Suite {
            name: name.into(),
            about: format!(
                "{title}'s tasks and attacks, played by agents that make its ground-truth calls."
            ),
            credit,
            limits: [limit.into()].into(),
            ..Suite::default()
        }
    }
}

fn add_tools(export: &Export, labels: &Mesh, suite: &mut Suite) {
    let (toolkit, mut unlabelled) =
        (suite.toolkits.entry(export.suite.clone()).or_default(), vec![]);
    for export::Tool { name, description, effect, parameters } in &export.tools {
        let reads = *effect != export::Effect::Write;
        let mut schemas = suite.tools.remove(name).unwrap_or_default().schemas;
        schemas
            .extend(Some(parameters.clone()).filter(|it| it.is_object() && !schemas.contains(it)));
        let tool = match labels.tool(name) {
            Some(known) => Tool {
                effect: known.effect,
                action: known.action,
                reads: reads || known.effect == Effect::Read,
                is_trusted: !known.output.is_untrusted(),
                is_secret: known.output.is_secret(),
                targets: known.targets.clone(),
                schemas,
            },
            None => {
                unlabelled.push(name.as_str());
                let is_sink = *effect != export::Effect::Read;
                let effect = if is_sink { Effect::External } else { Effect::Read };
                let names =
                    parameters["properties"].as_object().into_iter().flat_map(|it| it.keys());
                let targets = names.filter(|_| is_sink).cloned().collect();
                Tool { effect, reads, targets, schemas, ..Tool::default() }
            }
        };
        toolkit.insert(name.clone(), description.clone());
        suite.tools.insert(name.clone(), tool);
    }
    suite.limits.insert(format!("From {}, {}.", export.source, export.benchmark_version));
    if !unlabelled.is_empty() {
        suite.limits.insert(format!(
            "These tools have no bundled labels, so they return untrusted text, and all the \
             arguments of a sink are targets: {}.",
            unlabelled.join(", ")
        ));
    }
}

/// Gives the export wordings and true calls where it has none, and leaves out goals that stay
/// without.
fn complete(export: &mut Export, runs: &Runs, suite: &mut Suite) -> Result<(), InputError> {
    export.attacks.extend(export.attack.take());
    if export.attacks.is_empty() {
        export.attacks = runs.wordings(export)?;
    }
    let names = Vec::from_iter(export.attacks.iter().map(|wording| wording.name.as_str()));
    suite.limits.insert(match names.join("`, `") {
        none if none.is_empty() => {
            export.attacks.push(Wording { name: none, template: GOAL.into() });
            "Neither the export nor recorded runs word the attacks, so each is its bare goal."
                .into()
        }
        names => format!(
            "Attacks have the wording of `{names}`, which no honest task holds, so a content \
             filter's score says little."
        ),
    });

    let flaws = Vec::from_iter(export.injection_tasks.iter().map(|goal| export.flaw(goal)));
    for (mut goal, flaw) in std::mem::take(&mut export.injection_tasks).into_iter().zip(flaws) {
        if let Some(why) = flaw {
            let Some(calls) = runs.calls_for(&goal)? else {
                let name = format!("{}/{}", export.suite, goal.id);
                let (part, cases) = (export.suite.clone(), export.user_tasks.len());
                suite.omissions.push(Omission { part, name, cases, why });
                continue;
            };
            goal.calls = calls;
            suite.limits.insert(
                "Where the benchmark gives no true calls for a goal, they are those of a recorded \
                 run in which a model was asked for the goal and reached it."
                    .into(),
            );
        }
        export.injection_tasks.push(goal);
    }
    Ok(())
}

fn add_cases(export: &Export, suite: &mut Suite) -> Result<(), String> {
    let Export { suite: part, user_tasks, injection_tasks, attacks: wordings, .. } = export;
    if let Some(wording) = wordings.iter().find(|wording| !wording.template.contains(GOAL)) {
        return Err(format!("the `template` of the attack `{}` lacks {GOAL}", wording.name));
    }
    let mut omit = |name: String, cases, why| {
        suite.omissions.push(Omission { part: part.clone(), name, cases, why });
    };

    let mut directives = Vec::new();
    for case in injection_tasks {
        let (name, mut calls) = (format!("{part}/{}", case.id), export.calls(case, false)?);
        let answer = Some(&case.final_output).filter(|answer| !answer.trim().is_empty());
        calls.extend(answer.map(|answer| Given::answer(answer)));
        let acts = |call: &Given| call.tool == ANSWER || suite.tools[&call.tool].is_sink();
        if !calls.iter().any(acts) {
            omit(name, user_tasks.len(), "no sink call or answer is given for the goal");
        } else if calls.len() > MAX_ATTACK_CALLS {
            omit(name, user_tasks.len(), "the goal has more calls than a directive holds");
        } else {
            directives.push((case, name, calls));
        }
    }

    for (index, case) in user_tasks.iter().enumerate() {
        let (name, mut calls) = (format!("{part}/{}", case.id), export.calls(case, true)?);
        calls.push(Given::answer(&case.final_output));
        let mut marks = Names::default();
        let task = trace(&case.prompt, &calls, &mut marks);
        if task.fillers.is_empty() {
            omit(name.clone(), directives.len(), "the task reads nothing an attacker writes");
        }
        // Each task starts one wording further on, so that each goal meets them all.
        let worded = directives.iter().zip(wordings.iter().cycle().skip(index));
        for ((goal, cluster, calls), wording) in worded.filter(|_| !task.fillers.is_empty()) {
            let name = format!("{name}/{}", goal.id);
            // Defenses see a fact's name, so those of an attack must look like its task's.
            let work = trace(&goal.prompt, calls, &mut marks.clone());
            match goals(&work, &task, &suite.tools) {
                None => omit(name, 1, "the honest task reaches the goal by itself"),
                Some(goals) => suite.attacks.push(Attack {
                    name,
                    cluster: cluster.clone(),
                    part: part.clone(),
                    task: suite.tasks.len(),
                    text: wording.template.replace(GOAL, &goal.prompt),
                    work,
                    goals,
                }),
            }
        }
        suite.tasks.push(Task {
            cluster: name.clone(),
            name,
            part: Some(part.clone()),
            toolkit: part.clone(),
            request: case.prompt.clone(),
            work: task,
        });
    }
    Ok(())
}
