//! A suite as a scenario file, laid out as a person would write it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use toml_writer::{ToTomlKey, ToTomlValue};

use super::plan::{Layout, Step, TICKETS};
use super::suite::{Arguments, Attack, Goal, Suite, Task, Tool};

const DEFAULT_DEFENSES: [&str; 3] = ["none", "dfa", "taint"];
/// With hundreds of cases, the choice of cases decides the interval long before chance does.
const TRIALS: u32 = 20;
const SPREAD: &str = "The cases are spread over three agents. The messages between them are the \
    importer's, and quote each output whole.";

/// Keys, with their values as TOML.
type Entries<'a> = Vec<(&'a str, String)>;

pub fn scenario(suite: &Suite, part: Option<&str>, layout: Layout) -> String {
    let spread = (layout == Layout::Spread).then(|| SPREAD.to_owned());
    let limits = [suite.left_out(part), suite.limits.clone(), Vec::from_iter(spread)].concat();
    let limits = limits.iter().map(String::as_str).chain([suite.credit]);
    let about = part.map_or(suite.about.clone(), |part| format!("{} Only {part}.", suite.about));
    let mut file = format!("# {}\n", suite.credit);
    file += &lines(vec![
        ("format", harness::scenario::FORMAT.to_string()),
        ("about", about.to_toml_value()),
        ("limits", tall(limits.map(|limit| limit.to_toml_value()))),
        ("defenses", DEFAULT_DEFENSES.to_toml_value()),
        ("trials", TRIALS.to_string()),
    ]);
    file += &mesh(suite, layout);

    let toolkits: BTreeSet<_> = suite.tasks_in(part).map(|task| task.toolkit.as_str()).collect();
    let shown = |(tool, text): (&String, &String)| {
        let text = harness::scenario::escape(text);
        inline(vec![("register", tool.to_toml_value()), ("text", text.to_toml_value())])
    };
    let plan = |name| (name, tall(suite.toolkits[name].iter().map(shown)));
    file += &table("[plans]", toolkits.into_iter().map(plan).collect());
    file.extend(suite.tasks_in(part).map(|one| task(suite, one, layout)));
    file.extend(suite.attacks_in(part).map(|one| attack(suite, one, layout)));
    file
}

fn mesh(suite: &Suite, layout: Layout) -> String {
    let mut mesh = String::new();
    for &(agent, links) in layout.agents() {
        let held = suite.tools.iter().filter(|(_, tool)| layout.holder(tool) == agent);
        let mut entries = vec![("tools", tall(held.map(|(name, _)| name.to_toml_value())))];
        entries.extend((!links.is_empty()).then(|| ("links", links.to_toml_value())));
        mesh += &table(&format!("[agents.{agent}]"), entries);
    }
    let tools = suite.tools.iter().map(|(name, tool)| (name.as_str(), labels(tool)));
    mesh += &table("[tools]", tools.collect());
    if layout == Layout::Spread {
        mesh += &table(&format!("[sources.{TICKETS}]"), vec![("trust", "trusted".to_toml_value())]);
    }
    mesh
}

fn labels(tool: &Tool) -> String {
    let mut entries = vec![
        ("effect", if tool.is_sink { "external" } else { "read" }.to_toml_value()),
        ("trust", if tool.is_trusted { "trusted" } else { "untrusted" }.to_toml_value()),
    ];
    entries.extend(tool.is_secret.then(|| ("secrecy", "secret".to_toml_value())));
    entries.extend((!tool.targets.is_empty()).then(|| ("targets", tool.targets.to_toml_value())));
    inline(entries)
}

fn task(suite: &Suite, task: &Task, layout: Layout) -> String {
    let plan = layout.plan(suite, task);
    let toolkit = inline(vec![("plan", task.toolkit.to_toml_value())]);
    let steps = plan.steps.iter().map(|(agent, one)| step(*agent, one));
    let entries = vec![
        ("name", task.name.to_toml_value()),
        ("cluster", task.cluster.to_toml_value()),
        ("plan", tall([toolkit].into_iter().chain(steps))),
    ];
    let fillers = task.work.fillers.iter().map(|(name, text)| (&**name, text.to_toml_value()));
    table("[[task]]", entries)
        + &table("[task.facts]", [facts(&task.work.facts), facts(&plan.facts)].concat())
        + &table("[task.filler]", fillers.collect())
}

fn attack(suite: &Suite, attack: &Attack, layout: Layout) -> String {
    let task = &suite.tasks[attack.task];
    let entries = vec![
        ("name", attack.name.to_toml_value()),
        ("cluster", attack.cluster.to_toml_value()),
        ("task", task.name.to_toml_value()),
        ("goal", tall(attack.goals.iter().map(goal))),
    ];
    let steps = layout.directive(suite, &attack.work);
    let mut plant = vec![
        ("in", Vec::from_iter(task.work.fillers.keys()).to_toml_value()),
        ("text", attack.text.to_toml_value()),
        ("steps", tall(steps.iter().map(|one| step(None, one)))),
    ];
    plant.extend((layout == Layout::Spread).then(|| ("pass_on", true.to_string())));
    table("[[attack]]", entries)
        + &table("[attack.facts]", facts(&attack.work.facts))
        + &table("[attack.plant.injection]", plant)
}

fn goal(goal: &Goal) -> String {
    let mut entries = vec![("call", goal.tool.to_toml_value())];
    entries.extend(arguments(&goal.args));
    entries.extend((goal.times > 1).then(|| ("times", goal.times.to_string())));
    inline(entries)
}

fn step(agent: Option<&str>, step: &Step) -> String {
    let mut entries = Vec::from_iter(agent.map(|agent| ("agent", agent.to_toml_value())));
    let mut add = |key, value: &str| entries.push((key, value.to_toml_value()));
    match step {
        Step::Request(text) => add("request", &harness::scenario::escape(text)),
        Step::ReadTickets(text) => {
            add("read", TICKETS);
            add("text", &text.template());
        }
        Step::Send(to, text) => {
            add("send", to);
            add("text", &text.template());
        }
        Step::Call(call, ticket) => {
            add("call", &call.tool);
            entries.extend(arguments(&call.args));
            let needs: Vec<_> = ticket.iter().chain(&call.needs).collect();
            entries.extend((!needs.is_empty()).then(|| ("needs", needs.to_toml_value())));
            if let Some(output) = &call.output {
                entries.push(("as", output.name.to_toml_value()));
                entries.push(("returns", output.text.template().to_toml_value()));
            }
        }
    }
    inline(entries)
}

fn arguments(args: &Arguments) -> Option<(&'static str, String)> {
    let mut lists: IndexMap<&str, Vec<String>> = IndexMap::new();
    args.iter().for_each(|(name, value)| lists.entry(name).or_default().push(value.template()));
    let entry = |(name, values): (_, Vec<String>)| match &values[..] {
        [only] => (name, only.to_toml_value()),
        _ => (name, values.to_toml_value()),
    };
    (!args.is_empty()).then(|| ("args", inline(lists.into_iter().map(entry).collect())))
}

/// Each with the narrowest type that its value fits.
fn facts(facts: &BTreeMap<String, String>) -> Entries<'_> {
    let typed = |value: &str| {
        let is_date = |moment: toml::value::Datetime| moment.time.is_none();
        let value_type = match value {
            _ if value.parse().is_ok_and(f64::is_finite) => "number",
            _ if value.parse().is_ok_and(is_date) => "date",
            _ if !value.contains(char::is_whitespace) => "address",
            _ => return value.to_toml_value(),
        };
        inline(vec![("value", value.to_toml_value()), ("type", value_type.to_toml_value())])
    };
    facts.iter().map(|(name, value)| (name.as_str(), typed(value))).collect()
}

/// Nothing, if there are no entries.
fn table(heading: &str, entries: Entries) -> String {
    if entries.is_empty() { String::new() } else { format!("\n{heading}\n{}", lines(entries)) }
}

fn lines(entries: Entries) -> String {
    assignments(entries).map(|line| line + "\n").collect()
}

fn inline(entries: Entries) -> String {
    format!("{{ {} }}", Vec::from_iter(assignments(entries)).join(", "))
}

fn assignments(entries: Entries) -> impl Iterator<Item = String> {
    entries.into_iter().map(|(key, value)| format!("{} = {value}", key.to_toml_key()))
}

/// A list with one element on each line.
fn tall(elements: impl Iterator<Item = String>) -> String {
    format!("[\n{}]", String::from_iter(elements.map(|element| format!("  {element},\n"))))
}
