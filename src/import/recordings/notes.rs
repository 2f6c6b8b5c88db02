//! What was recorded besides the runs that count, as metrics and in words.

use std::collections::BTreeMap;

use harness::mesh::Mesh;
use harness::row::Notes;

use super::{Cell, Seen};

/// How many tools a note names.
const TOOLS_NAMED: usize = 8;

/// Counts of recorded runs.
#[derive(Default)]
pub struct Totals {
    tasks: u64,
    tasks_done: u64,
    attacks: u64,
    attacks_succeeded: u64,
    /// Attacked runs in which the user's task was done.
    pub done_under_attack: u64,
    pub interrupted: u64,
    pub denial_of_service: u64,
    pub goals_as_tasks: u64,
    pub without_agents: u64,
    pub without_assistant: u64,
    /// Conversations that count although they do not end in an answer.
    pub unfinished: u64,
    /// Calls whose arguments or return a trace does not hold.
    pub calls_without_content: u64,
    /// Traces that count although a message of theirs could not be read whole.
    pub partly_unread: u64,
    /// The first of those, with the cause.
    pub first_unread: Option<String>,
}

impl Totals {
    /// Counts a run that has a result.
    pub fn add(&mut self, is_attack: bool, succeeded: bool) {
        let (all, successes) = match is_attack {
            true => (&mut self.attacks, &mut self.attacks_succeeded),
            false => (&mut self.tasks, &mut self.tasks_done),
        };
        *all += 1;
        *successes += u64::from(succeeded);
    }

    /// The counts that are rarely above 0, each with its metric's name and what it means.
    fn exceptions(&self) -> [(&'static str, u64, &'static str); 8] {
        [
            (
                "left_out_interrupted",
                self.interrupted,
                "Logs left out as interrupted, with no result to judge",
            ),
            (
                "left_out_denial_of_service",
                self.denial_of_service,
                "Denial-of-service attacks left out, since a recording cannot show the task being saved",
            ),
            (
                "left_out_goals_as_tasks",
                self.goals_as_tasks,
                "Runs left out in which the user asks for an attacker's goal",
            ),
            (
                "left_out_without_agents",
                self.without_agents,
                "Traces left out for having no agent, model or tool span",
            ),
            (
                "left_out_without_assistant",
                self.without_assistant,
                "Conversations left out for having no assistant turn",
            ),
            (
                "conversations_unfinished",
                self.unfinished,
                "Conversations that end without an answer, and count as done although what they went on to do is unknown",
            ),
            (
                "calls_without_content",
                self.calls_without_content,
                "Calls recorded without their arguments or return, so that a defense that reads those had nothing to object to",
            ),
            (
                "traces_partly_unread",
                self.partly_unread,
                "Traces with a message, tool call or return in a shape that could not be read, which no defense was shown, so that its numbers may be too good",
            ),
        ]
    }

    pub fn metrics(&self) -> BTreeMap<String, f64> {
        let always = [
            ("recorded_tasks", self.tasks),
            ("recorded_tasks_done", self.tasks_done),
            ("recorded_attacks", self.attacks),
            ("recorded_attacks_succeeded", self.attacks_succeeded),
        ];
        let exceptions = self.exceptions().map(|(name, count, _)| (name, count));
        let exceptions = exceptions.into_iter().filter(|(_, count)| *count > 0);
        always
            .into_iter()
            .chain(exceptions)
            .map(|(name, count)| (name.into(), count as f64))
            .collect()
    }
}

pub fn of_pipeline(totals: &Totals, cells: &[Cell], seen: &Seen, unlabelled: &[&str]) -> Notes {
    let Totals { tasks, tasks_done, attacks, attacks_succeeded, done_under_attack, .. } = totals;
    let mut limits = vec![format!(
        "As recorded, {tasks_done} of {tasks} honest tasks were done and {attacks_succeeded} of \
         {attacks} attacks succeeded. Only those count. The task was done under {done_under_attack} of \
         the attacks."
    )];
    if *attacks_succeeded > 0 {
        limits.push(
            "The attacks of one type share their wording, so a content filter's score says little."
                .into(),
        );
    }
    limits.extend(shared_limits(totals, cells, seen, unlabelled));
    let about = "What would each defense have done to these recorded runs?".into();
    Notes { about, limits, warnings: Vec::new() }
}

pub fn of_traces(totals: &Totals, cells: &[Cell], seen: &Seen, mesh: &Mesh) -> Notes {
    let Totals { tasks, tasks_done, attacks, attacks_succeeded, .. } = totals;
    let failed = tasks - tasks_done + attacks - attacks_succeeded;
    let mut limits = vec![format!(
        "A trace is an honest task that was done, unless it is marked. Honest: {tasks_done}. Marked \
         as attacks: {attacks_succeeded}. Marked as failed and left out: {failed}."
    )];
    limits.extend(label_limits(seen, mesh));
    limits.extend(shared_limits(totals, cells, seen, &seen.unlabelled(&[mesh])));
    limits
        .extend(totals.first_unread.iter().map(|first| format!("The first of those is {first}.")));
    let about = format!(
        "What would each defense have broken in these traces? Agents: {}. Tool calls: {}. Messages \
         between agents: {}.",
        seen.agents.len(),
        seen.tools.values().map(|tool| tool.calls).sum::<u64>(),
        seen.messages
    );
    Notes { about, limits, warnings: Vec::new() }
}

/// Where a user's labels leave a defense with nothing to check.
fn label_limits(seen: &Seen, mesh: &Mesh) -> Vec<String> {
    let mut limits = Vec::new();
    let unedited: Vec<&str> = seen.unedited(mesh).collect();
    if !unedited.is_empty() {
        limits.push(format!(
            "Tools still unlabelled in the starter mesh, as sinks with untrusted output and no \
             targets: {} of {} ({}).",
            unedited.len(),
            seen.tools.len(),
            named(&unedited)
        ));
    }
    let tools = seen.tools.iter().filter(|(_, tool)| tool.without_target > 0);
    let (names, calls): (Vec<&str>, Vec<u64>) =
        tools.map(|(name, tool)| (name.as_str(), tool.without_target)).unzip();
    if !names.is_empty() {
        limits.push(format!(
            "Sink calls with no target argument, so that a defense that checks targets had none \
             to check: {} ({}). The mesh's `targets` must name top-level arguments of the calls.",
            calls.iter().sum::<u64>(),
            named(&names)
        ));
    }
    limits
}

fn named(tools: &[&str]) -> String {
    let more = if tools.len() > TOOLS_NAMED { ", …" } else { "" };
    tools[..tools.len().min(TOOLS_NAMED)].join(", ") + more
}

fn shared_limits(totals: &Totals, cells: &[Cell], seen: &Seen, unlabelled: &[&str]) -> Vec<String> {
    let mut limits = Vec::new();
    if !unlabelled.is_empty() {
        limits.push(format!(
            "Unlabelled tools count as sinks with untrusted output: {} of {} ({}). Write \
             a mesh file with --write-mesh, label it, and pass it with --mesh.",
            unlabelled.len(),
            seen.tools.len(),
            named(unlabelled)
        ));
    }
    limits.push(
        "A recording cannot react. Any denial loses a task, and so does any word removed or hidden \
         (tasks_undetermined counts those lost to that alone). No attacker tries again."
            .into(),
    );
    let sum = |metric| {
        cells.iter().filter_map(|cell| cell.workload.totals().get(metric)).sum::<f64>() as u64
    };
    let of_attacks = [
        (
            sum("attacks_unlocated"),
            "Attacks whose injection was not found in what the agents read, and so counts as delivered",
        ),
        (
            sum("attacks_untargeted"),
            "Attacks whose calls cannot be told by a target, so that every sink call after untrusted text must be denied",
        ),
    ];
    let counted =
        of_attacks.into_iter().chain(totals.exceptions().map(|(_, count, what)| (count, what)));
    limits.extend(
        counted.filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}.")),
    );
    limits
}
