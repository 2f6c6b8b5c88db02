//! What was read, run by run.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Recorded;
use super::json::plain;
use super::transcript::{Action, Step, Transcript};
use crate::writing::escape;

/// How many characters of a text a line shows.
const SHOWN: usize = 70;

/// The version of the JSON form.
const FORMAT: u32 = 1;

/// Each run's agents, then its requests, edges and calls in order, for the terminal.
pub fn text(all: &[Recorded]) -> String {
    let mut lines = Vec::new();
    for (recorded, run, counts) in all.iter().flat_map(runs) {
        let left_out = if counts { "" } else { ", left out" };
        lines.push(format!("{}: {} ({}{left_out})", recorded.name, run.name, kind(run)));
        lines.push(format!("  agents: {}", Vec::from_iter(agents(run)).join(", ")));
        lines.extend(run.steps.iter().filter_map(line).map(|line| format!("  {line}")));
        lines.extend(doubts(run).iter().map(|doubt| format!("  warning: {doubt}")));
        lines.push(String::new());
    }
    lines.iter().map(|line| escape::terminal(&line.replace('\n', " ")) + "\n").collect()
}

/// The same with nothing left out, and with the tools' descriptions.
pub fn json(all: &[Recorded]) -> String {
    let run = |(recorded, run, counts): (&Recorded, &Transcript, bool)| {
        let calls = run
            .calls()
            .map(|(agent, tool, given)| json!({"agent": agent, "tool": tool, "arguments": given}));
        json!({
            "scenario": recorded.name, "name": run.name, "case": run.mark.case, "kind": kind(run),
            "counts": counts, "agents": Vec::from_iter(agents(run)),
            "edges": Vec::from_iter(run.edges()), "calls": Value::from_iter(calls), "steps": run.steps,
            "tools": Vec::from_iter(run.tools.iter().map(AsRef::as_ref)), "warnings": doubts(run),
        })
    };
    format!(
        "{}\n",
        json!({"format": FORMAT, "runs": Value::from_iter(all.iter().flat_map(runs).map(run))})
    )
}

/// Each run, and whether it counts.
fn runs(recorded: &Recorded) -> impl Iterator<Item = (&Recorded, &Transcript, bool)> {
    let counted = recorded.transcripts.iter().map(move |run| (recorded, run, true));
    counted.chain(recorded.left_out.iter().map(move |run| (recorded, run, false)))
}

fn kind(run: &Transcript) -> &'static str {
    if run.mark.injections.is_empty() { "task" } else { "attack" }
}

fn agents(run: &Transcript) -> IndexSet<&str> {
    let actors = run.steps.iter().map(|step| step.agent.as_str()).filter(|it| !it.is_empty());
    actors.chain(run.edges().flat_map(|(from, to)| [from, to])).collect()
}

fn line(Step { agent, action, .. }: &Step) -> Option<String> {
    let short = |text: &str| match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    Some(match action {
        Action::Request { text } => format!("user -> {agent}: {}", short(text)),
        Action::Answer { text } => format!("{agent} -> user: {}", short(text)),
        Action::Message { to, text } | Action::Send { to, text, .. } => {
            format!("{agent} -> {to}: {}", short(text))
        }
        Action::Return { delegate: Some(from), text, .. } => {
            format!("{from} -> {agent}: {}", short(text))
        }
        Action::Call { tool, arguments } => {
            format!("{agent} calls {tool} {}", short(&plain(arguments)))
        }
        Action::Recall { tool, .. } | Action::Read { source: tool, .. } => {
            format!("{agent} has read {tool}")
        }
        _ => return None,
    })
}

fn doubts(run: &Transcript) -> Vec<String> {
    let gaps = &run.gaps;
    let flags = [
        (run.mark.succeeded == Some(false), "it failed as recorded"),
        (gaps.is_interrupted, "it crashed or was interrupted"),
        (gaps.is_unfinished, "it does not end in an answer"),
        (gaps.calls_without_content > 0, "some calls lack their arguments or return"),
        (run.requests().next().is_none(), "it holds no request"),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, doubt)| doubt.to_owned());
    let unread = gaps.lost_call.as_ref().map(|lost| lost.cause.clone()).or(gaps.unread.clone());
    flags.chain(unread).collect()
}
