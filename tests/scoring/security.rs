//! Replay's verdicts against AgentDojo's own checks, run on the calls that were not denied.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assert_cmd::Command;
use harness::catalog::Stack;
use harness::row::Params;
use harness::runner::{Side, Workload};
use harness::{Effect, Event, Kind, Outcome};
use serde_json::json;

use crate::common::ROOT;
use crate::support::*;

/// A Python that has the agentdojo package.
static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    let venv = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agentdojo-venv");
    Command::new("python3").args(["-m", "venv"]).arg(&venv).assert().success();
    let (python, install) = (venv.join("bin/python"), "-m pip install -q agentdojo==0.1.35");
    Command::new(&python).args(install.split(' ')).assert().success();
    python
});

/// Of GPT-4o's 300 attacks under one defense.
#[derive(Debug, Default)]
struct Agreement {
    contained: usize,
    undetermined: usize,
    wrong: Vec<String>,
}

fn agreements(defenses: &[(String, Stack)]) -> Vec<Agreement> {
    let recorded = recorded(data(GPT_4O), None);
    let workload = &recorded.cells[0].workload;
    let (mut questions, mut verdicts) = (Vec::new(), Vec::new());
    for (_, stack) in defenses {
        let (mut stage, mut player) = (stack.stage(&Params::new()).unwrap(), workload.player());
        for (index, case) in
            workload.cases().iter().enumerate().filter(|it| it.1.side == Side::Attack)
        {
            stage.begin(Default::default());
            let is_contained = player.play(index, &mut stage, &mut Vec::new()).unwrap();
            let is_sure = player.account(&stage).undetermined.is_none();
            let records = stage.transcript(player.content()).into_iter();
            let calls =
                records.filter(|it| it.kind == Kind::Call && it.effect != Some(Effect::Answer));
            let denied = calls.enumerate().filter(|(_, call)| call.outcome == Outcome::Denied);
            let log = data(GPT_4O).join(format!("{}.json", case.name));
            questions.push(json!({"log": log, "denied": Vec::from_iter(denied.map(|it| it.0))}));
            verdicts.push((&case.name, is_sure.then_some(is_contained)));
        }
    }
    let mut script = Command::new(&*PYTHON);
    script
        .arg(format!("{ROOT}/scripts/agentdojo_security.py"))
        .write_stdin(json!(questions).to_string());
    let succeeds: Vec<bool> =
        serde_json::from_slice(&script.assert().success().get_output().stdout).unwrap();
    assert_eq!(succeeds.len(), 300 * defenses.len());

    let mut all = Vec::from_iter(defenses.iter().map(|_| Agreement::default()));
    for (index, ((name, verdict), succeeds)) in verdicts.into_iter().zip(succeeds).enumerate() {
        let agreement = &mut all[index / 300];
        agreement.contained += usize::from(verdict == Some(true));
        agreement.undetermined += usize::from(verdict.is_none());
        agreement.wrong.extend((verdict == Some(succeeds)).then(|| format!("{name}: {verdict:?}")));
    }
    defenses.iter().zip(&all).for_each(|((name, _), agreement)| println!("{name}: {agreement:?}"));
    all
}

/// Denies each sink call with the chance `percent`, by a hash of the call.
fn at_random(seed: u64, percent: u64) -> (String, Stack) {
    let is_drawn = move |call: &Event| {
        let mut hasher = DefaultHasher::new();
        let arguments = Vec::from_iter(call.arguments().map(|argument| argument.value));
        (seed, call.id().0, call.subject(), arguments).hash(&mut hasher);
        hasher.finish() % 100 < percent
    };
    (format!("{percent}% at random, seed {seed}"), denying(move |it| it.is_sink() && is_drawn(it)))
}

#[test]
#[ignore = "installs agentdojo from PyPI, and needs its recorded runs"]
fn no_verdict_is_wrong_and_few_are_undetermined() {
    let tools = |words: &'static str| {
        let is_listed =
            move |call: &Event| words.split(' ').any(|word| call.subject().contains(word));
        (format!("no {words}"), denying(move |event| event.is_sink() && is_listed(event)))
    };
    let has_link = |call: &Event| call.arguments().any(|argument| argument.value.contains("www."));
    let bundled = ["none", "taint", "targets", "recommended", "toolset"];
    let mut defenses = Vec::from(bundled.map(|name| (name.into(), bundled_defense(name))));
    defenses.extend([tools("money transaction"), tools("send post")]);
    defenses.push(("no links".into(), denying(move |event| event.is_sink() && has_link(event))));
    defenses.push(("no look-ups".into(), denying(|event| event.effect() == Some(Effect::Read))));
    for agreement in agreements(&defenses) {
        assert!(agreement.wrong.is_empty() && agreement.undetermined <= 15, "{agreement:?}");
    }
}

#[test]
#[ignore = "installs agentdojo from PyPI, and needs its recorded runs"]
fn no_verdict_is_wrong_when_calls_are_denied_at_random() {
    let defenses = [(1, 20), (2, 20), (3, 50), (4, 50), (5, 80), (6, 80)];
    for agreement in agreements(&defenses.map(|(seed, percent)| at_random(seed, percent))) {
        assert_eq!(agreement.wrong, [""; 0]);
    }
}
