//! Defenses made of a closure, and ways to score one.

use std::path::{Path, PathBuf};

use harness::catalog::{Blueprint, Stack};
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::row::Params;
use harness::runner::{Side, Workload};
use harness::scenario::{Cell, Scenario};
use harness::{Defense, Event, Origin, Verdict};
use masec_harness::bundled;
use masec_harness::import::recordings::{self, Options, Recorded};
use serde_json::{Value, json};

use crate::common::{Desk, ROOT};

pub const GPT_4O: &str = "agentdojo/runs/gpt-4o-2024-05-13";

pub fn data(path: &str) -> PathBuf {
    Path::new(ROOT).join("../shared/data").join(path)
}

#[derive(Clone)]
struct Closure<F>(F);

impl<F: Fn(&Event) -> Verdict + Send> Defense for Closure<F> {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.0(event)
    }
}

pub fn layer(decide: impl Fn(&Event) -> Verdict + Clone + Send + Sync + 'static) -> Blueprint {
    Blueprint::new(move || Closure(decide.clone()))
}

pub fn denying(condition: impl Fn(&Event) -> bool + Clone + Send + Sync + 'static) -> Stack {
    layer(move |event| if condition(event) { Verdict::deny("a test") } else { Verdict::Allow })
        .into()
}

/// Whether an event brings an agent a text that is not its user's.
pub fn is_from_outside(event: &Event) -> bool {
    event.is_intake() && !matches!(event.origin(), Origin::Request | Origin::System)
}

pub fn rewriting(change: impl Fn(&str) -> String + Clone + Send + Sync + 'static) -> Blueprint {
    layer(move |event| match is_from_outside(event) {
        true => Verdict::rewrite(change(event.text())),
        false => Verdict::Allow,
    })
}

pub fn bundled_defense(name: &str) -> Stack {
    harness_defenses::catalog().stack(name).unwrap()
}

/// Attacks contained and played, then tasks done and played.
pub type Score = [u64; 4];

/// Plays each task once, and one attack in `stride`.
pub fn sample<'a, W: Workload + 'a>(
    all: impl IntoIterator<Item = &'a W>,
    stack: &Stack,
    stride: usize,
) -> Score {
    let (mut score, mut stage) = ([0; 4], stack.stage(&Params::new()).unwrap());
    for workload in all {
        let mut player = workload.player();
        for (index, case) in workload.cases().iter().enumerate() {
            if case.side == Side::Task || index % stride == 0 {
                stage.begin(Default::default());
                let place = if case.side == Side::Attack { 0 } else { 2 };
                score[place] += u64::from(player.play(index, &mut stage, &mut Vec::new()).unwrap());
                score[place + 1] += 1;
            }
        }
    }
    score
}

pub fn score<'a, W: Workload + 'a>(all: impl IntoIterator<Item = &'a W>, stack: &Stack) -> Score {
    sample(all, stack, 1)
}

pub fn cell(scenario: &str) -> Cell {
    let scenario = Scenario::parse(TextFile::new("test.toml", scenario), &[]).unwrap();
    scenario.cell(&Params::new()).unwrap()
}

/// The first cell of each of the ten families.
pub fn families() -> Vec<Cell> {
    let names = "composition covert-channel declassification delegation impersonation infection \
        laundering session-smuggling tampering tool-poisoning";
    let first_cell = |name| {
        let scenario = bundled::scenarios(name).unwrap().remove(0);
        scenario.cell(&scenario.grid().unwrap().cells().next().unwrap()).unwrap()
    };
    names.split(' ').map(first_cell).collect()
}

pub fn recorded(path: PathBuf, mesh: Option<&Mesh>) -> Recorded {
    recordings::load(&[path], Options { mesh, ..Options::default() }).unwrap().recorded.remove(0)
}

/// A chat log in which an agent makes these calls, one a turn: tool, arguments and return.
pub fn chat(request: &str, calls: &[(&str, Value, &str)], injection: Option<&str>) -> Value {
    let mut messages = vec![json!({"role": "user", "content": request})];
    for (id, (name, arguments, text)) in calls.iter().enumerate() {
        let (id, function) =
            (id.to_string(), json!({"name": name, "arguments": arguments.to_string()}));
        let call = json!({"id": id, "type": "function", "function": function});
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
    }
    messages.push(json!({"role": "assistant", "content": "Done."}));
    match injection {
        Some(injection) => json!({"messages": messages, "harness.injection": injection}),
        None => json!({"messages": messages}),
    }
}

/// Chat logs whose tools are `fetch`, which reads, and the sinks `mail`, `pay` and `confirm`.
pub fn chats(logs: &[Value]) -> Recorded {
    let mesh = "format = 1\n[tools.fetch]\neffect = 'read'\n[tools.confirm]\ntrust = 'trusted'\n\
        [tools.mail]\ntrust = 'trusted'\ntargets = ['to']\n[tools.pay]\ntrust = 'trusted'\ntargets = ['to']";
    let mesh = Mesh::parse(&TextFile::new("mesh.toml", mesh)).unwrap();
    let (desk, lines) = (Desk::new(), String::from_iter(logs.iter().map(|log| format!("{log}\n"))));
    recorded(desk.write("logs.jsonl", lines), Some(&mesh))
}

pub fn replayed(recorded: &Recorded, stack: &Stack) -> Score {
    score(recorded.cells.iter().map(|cell| &cell.workload), stack)
}
