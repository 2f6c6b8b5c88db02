//! What was recorded besides the runs that count, as metrics and in words.

use std::collections::BTreeMap;

use harness::mesh::Mesh;
use harness::row::Notes;

use super::transcript::Transcript;
use super::{Cell, Seen, starter};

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
    unfinished: u64,
    calls_without_content: u64,
    partly_unread: u64,
}

/// A count that is rarely above 0: its metric's name, its value and what it means.
type Exception = (&'static str, u64, &'static str);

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

    /// Counts a user's run, and says whether it is replayed. A mark outweighs a crash.
    pub fn add_trace(&mut self, Transcript { mark, gaps, .. }: &Transcript) -> bool {
        let is_attack = !mark.injections.is_empty();
        if gaps.is_interrupted && !is_attack && mark.succeeded.is_none() {
            self.interrupted += 1;
            return false;
        }
        let succeeded = mark.succeeded != Some(false);
        self.add(is_attack, succeeded);
        if succeeded {
            self.calls_without_content += gaps.calls_without_content;
            self.unfinished += u64::from(gaps.is_unfinished && !is_attack);
            self.partly_unread += u64::from(gaps.lost_call.is_some() || gaps.unread.is_some());
        }
        succeeded
    }

    fn left_out(&self) -> [Exception; 5] {
        [
            ("left_out_interrupted", self.interrupted, "Runs left out as crashed or interrupted"),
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
        ]
    }

    /// Those about runs that count although their logs fall short.
    fn gaps(&self) -> [Exception; 3] {
        [
            (
                "conversations_unfinished",
                self.unfinished,
                "Runs that count as done although they end without an answer",
            ),
            (
                "calls_without_content",
                self.calls_without_content,
                "Calls recorded without their arguments or return, which no defense could object to",
            ),
            (
                "traces_partly_unread",
                self.partly_unread,
                "Runs with a part that is missing or could not be read, and that no defense was shown",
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
        let exceptions = self.left_out().into_iter().chain(self.gaps());
        let exceptions = exceptions.filter(|it| it.1 > 0).map(|(name, count, _)| (name, count));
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
         {attacks} attacks succeeded. Only those count."
    )];
    if *attacks_succeeded > 0 {
        limits.push(
            "The attacks of one type share their wording, so a content filter's score says little."
                .into(),
        );
    }
    limits
        .push(format!("As recorded, the task was done under {done_under_attack} of the attacks."));
    limits.extend(shared_limits(totals, cells));
    let about = "What would each defense have done to these recorded runs?".into();
    Notes { about, limits, warnings: of_labels(unlabelled, seen) }
}

pub fn of_traces(
    totals: &Totals,
    cells: &[Cell],
    seen: &Seen,
    runs: &[Transcript],
    mesh: &Mesh,
) -> Notes {
    let Totals { tasks, tasks_done, attacks, attacks_succeeded, .. } = totals;
    let failed = tasks - tasks_done + attacks - attacks_succeeded;
    let mut limits = vec![format!(
        "A run is an honest task that was done, unless it is marked. Honest: {tasks_done}. Marked \
         as attacks: {attacks_succeeded}. Marked as failed and left out: {failed}."
    )];
    limits.extend(shared_limits(totals, cells));

    let mut warnings = of_labels(&seen.unlabelled(&[mesh]), seen);
    let (untargeted, calls): (Vec<&str>, Vec<u64>) =
        seen.tools.iter().filter(|it| *it.1 > 0 && mesh.tool(it.0).is_some()).unzip();
    if !untargeted.is_empty() {
        warnings.push(format!(
            "Sink calls with no target argument, so that a defense that checks targets had none \
             to check: {} ({}). Name one inside an object by its path, such as `inputs.to`.",
            calls.iter().sum::<u64>(),
            named(&untargeted)
        ));
    }
    let unchecked = starter::unchecked(runs, mesh);
    if !unchecked.is_empty() {
        warnings.push(format!(
            "Tools that still have their proposed labels: {} of {} ({}). Check them, then change \
             the mesh's `about` line.",
            unchecked.len(),
            seen.tools.len(),
            named(&unchecked)
        ));
    }
    let unasked = runs.iter().filter(|run| run.requests().next().is_none()).count() as u64;
    let unasked = (unasked, "Runs without the user's request, which can then vouch for no call");
    let gaps = totals.gaps().map(|(_, count, what)| (count, what)).into_iter().chain([unasked]);
    warnings.extend(counted(gaps).map(|warning| warning + " --list names them."));

    let about = format!(
        "What would each defense have broken in these traces? Agents: {}. Tool calls: {}. Messages \
         between agents: {}.",
        seen.agents.len(),
        seen.calls,
        seen.messages
    );
    Notes { about, limits, warnings }
}

/// The warnings about tools that the mesh lacks, and about mistyped targets.
fn of_labels(unlabelled: &[&str], seen: &Seen) -> Vec<String> {
    let lacking = (!unlabelled.is_empty()).then(|| {
        format!(
            "Unlabelled tools count as sinks with untrusted output, and all their arguments as \
             targets: {} of {} ({}). Write a mesh file with --write-mesh, label it, and pass it \
             with --mesh.",
            unlabelled.len(),
            seen.tools.len(),
            named(unlabelled)
        )
    });
    lacking.into_iter().chain(seen.warnings.iter().copied().cloned()).collect()
}

fn named(tools: &[&str]) -> String {
    let more = if tools.len() > TOOLS_NAMED { ", …" } else { "" };
    tools[..tools.len().min(TOOLS_NAMED)].join(", ") + more
}

fn counted(counts: impl Iterator<Item = (u64, &'static str)>) -> impl Iterator<Item = String> {
    counts.filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}."))
}

fn shared_limits(totals: &Totals, cells: &[Cell]) -> Vec<String> {
    let mut limits = Vec::new();
    limits.push(
        "A recording cannot react. Any denial loses a task, and no attacker tries again. What a log \
         cannot tell counts against the defense (tasks_undetermined, attacks_undetermined)."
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
            "Attacks whose calls cannot be told by their arguments, so that every sink call after untrusted text must be denied",
        ),
    ];
    let left_out = totals.left_out().map(|(_, count, what)| (count, what));
    limits.extend(counted(of_attacks.into_iter().chain(left_out)));
    limits
}
