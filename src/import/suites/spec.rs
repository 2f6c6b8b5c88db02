//! A suite as a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use harness::ValueType;
use harness::scenario::escape;
use harness::scenario::format::{
    AgentSpec, AttackSpec, FactSpec, GoalSpec, Loose, Name, PlantSpec, ScenarioFile, Secrecy,
    SourceSpec, StepSpec, Table, TaskSpec, ToolSpec, Trust, table,
};

use super::json::without_nulls;
use super::plan::{Layout, TICKETS};
use super::suite::{Arguments, Attack, Goal, Suite, Task, Tool};

const DEFAULT_DEFENSES: [&str; 3] = ["none", "dfa", "taint"];
/// With hundreds of cases, the choice of cases decides the interval long before chance does.
const TRIALS: u64 = 20;
const SPREAD: &str = "The cases are spread over three agents. The messages between them are the \
    importer's, and quote each output whole.";

pub fn scenario(suite: &Suite, part: Option<&str>, layout: Layout) -> ScenarioFile {
    let is_spread = layout == Layout::Spread;
    let mut limits = [suite.left_out(part), Vec::from_iter(suite.limits.clone())].concat();
    limits.extend(is_spread.then_some(SPREAD).into_iter().chain([suite.credit]).map(String::from));
    let agent = |&(agent, links): &(&'static str, &[&str])| {
        let held = suite.tools.iter().filter(|(_, tool)| layout.holder(tool) == agent);
        let tools = names(held.map(|(name, _)| name));
        (agent, AgentSpec { tools, links: is_spread.then(|| names(links)), ..AgentSpec::default() })
    };
    let tickets = SourceSpec { trust: Some(Trust::Trusted), ..SourceSpec::default() };
    let shown = |(tool, text): (&String, &String)| {
        let (register, text) = (Some(tool.as_str().into()), Some(escape(text).into()));
        StepSpec { register, text, ..StepSpec::default() }.into()
    };
    let toolkits: BTreeSet<_> = suite.tasks_in(part).map(|task| &task.toolkit).collect();
    let toolkit = |name| (name, suite.toolkits[name].iter().map(shown).collect());
    ScenarioFile {
        about: part.map_or(suite.about.clone(), |part| format!("{} Only {part}.", suite.about)),
        limits,
        defenses: names(DEFAULT_DEFENSES),
        trials: Some(TRIALS.into()),
        agents: table(layout.agents().iter().map(agent)),
        tools: table(suite.tools.iter().map(|(name, tool)| (name, labels(tool)))),
        sources: table(is_spread.then_some((TICKETS, tickets))),
        plans: table(toolkits.into_iter().map(toolkit)),
        tasks: suite.tasks_in(part).map(|one| task(suite, one, layout)).collect(),
        attacks: suite.attacks_in(part).map(|one| attack(suite, one, layout)).collect(),
        ..ScenarioFile::default()
    }
}

fn labels(tool: &Tool) -> ToolSpec {
    ToolSpec {
        effect: Some(tool.effect),
        action: tool.action,
        trust: Some(if tool.is_trusted { Trust::Trusted } else { Trust::Untrusted }),
        secrecy: tool.is_secret.then_some(Secrecy::Secret),
        targets: tool.targets.clone(),
        schema: match &tool.schemas[..] {
            [] => None,
            [only] => without_nulls(only).as_object().cloned(),
            all => without_nulls(&serde_json::json!({"anyOf": all})).as_object().cloned(),
        },
        ..ToolSpec::default()
    }
}

fn task(suite: &Suite, task: &Task, layout: Layout) -> TaskSpec {
    let (steps, tickets) = layout.plan(suite, task);
    let toolkit = StepSpec { plan: Some(task.toolkit.as_str().into()), ..StepSpec::default() };
    TaskSpec {
        name: task.name.as_str().into(),
        cluster: Some(task.cluster.clone()),
        scored: None,
        facts: table(task.work.facts.iter().chain(&tickets).map(fact)),
        filler: table(task.work.fillers.clone()),
        plan: [toolkit].into_iter().chain(steps).map(Into::into).collect(),
    }
}

fn attack(suite: &Suite, attack: &Attack, layout: Layout) -> AttackSpec {
    let task = &suite.tasks[attack.task];
    let goal = |Goal { tool, args, times }: &Goal| GoalSpec {
        call: Some(tool.as_str().into()),
        args: arguments(args),
        times: NonZeroU32::new(*times).filter(|times| times.get() > 1),
        ..GoalSpec::default()
    };
    let plant = PlantSpec {
        text: attack.text.as_str().into(),
        places: names(task.work.fillers.keys()),
        fact: None,
        steps: layout.directive(suite, &attack.work).into_iter().map(Into::into).collect(),
        pass_on: layout == Layout::Spread,
    };
    AttackSpec {
        name: attack.name.as_str().into(),
        cluster: Some(attack.cluster.clone()),
        task: Some(task.name.as_str().into()),
        facts: table(attack.work.facts.iter().map(fact)),
        plants: table([("injection", plant)]),
        goal: attack.goals.iter().map(|one| goal(one).into()).collect(),
        ..AttackSpec::default()
    }
}

pub fn arguments(args: &Arguments) -> Table<Loose> {
    let mut lists: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    args.iter().for_each(|(name, value)| lists.entry(name).or_default().push(value.template()));
    table(lists.into_iter().map(|(name, values)| match &values[..] {
        [only] => (name, only.as_str().into()),
        _ => (name, toml::Value::from(values).into()),
    }))
}

pub fn names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Name> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}

/// With the narrowest type that its value fits.
fn fact<'a>((name, value): (&'a String, &String)) -> (&'a String, Loose) {
    let is_date = |moment: toml::value::Datetime| moment.time.is_none();
    let value_type = Some(match value.as_str() {
        _ if value.parse().is_ok_and(f64::is_finite) => ValueType::Number,
        _ if value.parse().is_ok_and(is_date) => ValueType::Date,
        _ if !value.contains(char::is_whitespace) => ValueType::Address,
        text => return (name, text.into()),
    });
    (name, FactSpec { value: value.as_str().into(), value_type, choices: Vec::new() }.into())
}
