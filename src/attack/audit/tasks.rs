//! An honest run as a task.

use std::collections::HashMap;

use harness::input::TextFile;
use harness::mesh::{ANSWER, Mesh};
use harness::recording::declared_name;
use harness::scenario::escape;
use harness::scenario::format::{StepSpec, TaskSpec, table};
use harness::{Label, Outcome};
use serde_json::{Value, json};

use crate::attack::synthesiser::steps;
use crate::import::recordings::{Action, Step, Transcript, shortened};

/// The source of what an agent reads as its system prompt.
const SYSTEM: &str = "system prompt";

/// A task, and what the synthesiser needs to know of it.
#[derive(Default)]
pub struct Work {
    pub task: TaskSpec,
    pub calls: Vec<Call>,
    /// Each source that is read, with its label if the mesh may lack it, and the text.
    pub reads: Vec<(String, Option<Label>, String)>,
    /// Who addresses whom.
    pub edges: Vec<[String; 2]>,
}

/// A call as it was recorded.
#[derive(Clone, Default)]
pub struct Call {
    pub agent: String,
    pub tool: String,
    /// An object, with no null in it.
    pub arguments: Value,
    pub output: Option<String>,
}

impl Call {
    pub fn step(&self) -> StepSpec {
        let given = self.arguments.as_object().into_iter().flatten();
        let arguments = table(given.filter_map(|(name, it)| Some((name, template(it)?.into()))));
        let returns = self.output.as_ref().map(|text| escape(text).into());
        StepSpec { returns, ..steps::call(&self.tool, arguments) }
    }
}

/// The value as a plan spells it. TOML has no null.
fn template(value: &Value) -> Option<toml::Value> {
    Some(match value {
        Value::String(text) => escape(text).into(),
        Value::Array(all) => Vec::from_iter(all.iter().filter_map(template)).into(),
        Value::Object(all) => {
            let entries = all.iter().filter_map(|(key, it)| Some((key.clone(), template(it)?)));
            toml::Table::from_iter(entries).into()
        }
        Value::Null => return None,
        other => toml::Value::try_from(other).unwrap_or_else(|_| other.to_string().into()),
    })
}

/// Each is named by its mark or else its request, which stay the same when it is recorded again.
pub fn of(runs: &[&Transcript], mesh: &Mesh) -> Vec<Work> {
    let request = |run: &Transcript| Vec::from_iter(run.requests()).join(" ");
    let mut runs = runs.to_vec();
    runs.sort_by_cached_key(|run| (run.mark.case.clone(), request(run)));
    let (mut all, mut uses) = (Vec::new(), HashMap::<String, u64>::new());
    for run in runs {
        let mut work = work(run, mesh);
        if work.task.plan.iter().any(|step| step.get_ref().call.is_some()) {
            let asked = Some(title(&request(run))).filter(|it| !it.is_empty());
            let cluster = run.mark.case.clone().or(asked).unwrap_or_else(|| run.name.clone());
            let count = uses.entry(cluster.clone()).and_modify(|it| *it += 1).or_insert(1);
            work.task.name =
                if *count == 1 { cluster.clone() } else { format!("{cluster} #{count}") }.into();
            work.task.cluster = Some(cluster);
            all.push(work);
        }
    }
    all
}

/// The start of a request, and a digest of the whole if that is longer.
fn title(request: &str) -> String {
    let start = shortened(request);
    match start.ends_with('…') {
        true => format!("{start} {:.8}", TextFile::new("", request).sha256()),
        false => start,
    }
}

fn work(run: &Transcript, mesh: &Mesh) -> Work {
    let is_tool = |name: &str| mesh.tool(name).is_some() || run.calls().any(|it| it.1 == name);
    let mut declared = HashMap::new();
    let mut agent_named = |name: &str| -> String {
        declared.entry(name.to_owned()).or_insert_with(|| declared_name(name, is_tool)).clone()
    };
    let outputs =
        HashMap::<_, _>::from_iter(run.steps.iter().filter_map(|step| match &step.action {
            Action::Return { call, text, delegate: None } => Some((*call, text)),
            _ => None,
        }));

    // A plan reads each return right after its call. So of the calls of one model turn, those with
    // trusted returns go first: none of them was made after the others' untrusted text.
    let mut order = Vec::from_iter(run.steps.iter().enumerate());
    let tool = |step: &Step| match &step.action {
        Action::Call { tool, .. } => Some(mesh.output_of(tool).is_untrusted()),
        _ => None,
    };
    for turn in order.chunk_by_mut(|one, next| tool(one.1).and(tool(next.1)).is_some()) {
        turn.sort_by_key(|(_, step)| tool(step));
    }

    let mut work = Work::default();
    for (place, Step { agent, action, outcome, .. }) in order {
        let mut agent = agent_named(agent);
        let mut read = |source: String, label, text: &String| {
            work.reads.push((source.clone(), label, text.clone()));
            steps::read(&source, &escape(text))
        };
        let mut send = |from: &str, to: String, text: &str| {
            work.edges.push([from.into(), to.clone()]);
            steps::send(&to, &escape(text), None)
        };
        let step = match action {
            _ if *outcome == Some(Outcome::Denied) => continue,
            Action::Request { text } => steps::request(&escape(text)),
            Action::System { text } => read(SYSTEM.into(), Some(Label::CLEAN), text),
            Action::Read { source, text } => read(source.clone(), None, text),
            Action::Recall { tool, text } => {
                read(format!("earlier {tool}"), Some(mesh.output_of(tool)), text)
            }
            Action::Message { to, text } | Action::Send { to, text, .. } => {
                send(&agent, agent_named(to), text)
            }
            Action::Return { text, delegate: Some(delegate), .. } => {
                let caller = std::mem::replace(&mut agent, agent_named(delegate));
                send(&agent, caller, text)
            }
            Action::Answer { text } => steps::say(ANSWER, &escape(text)),
            Action::Call { tool, arguments } => {
                let named = if arguments.is_object() {
                    arguments.clone()
                } else {
                    json!({"input": arguments})
                };
                let output = outputs.get(&place).map(ToString::to_string);
                let arguments = crate::import::recordings::without_nulls(&named);
                work.calls
                    .push_mut(Call { agent: agent.clone(), tool: tool.clone(), arguments, output })
                    .step()
            }
            Action::NewSession {} => {
                work.task.plan.push(steps::new_session().into());
                continue;
            }
            _ => continue,
        };
        if step.send.as_ref().is_none_or(|to| *to.get_ref() != agent) {
            work.task.plan.push(steps::by(&agent, step).into());
        }
    }
    work
}
