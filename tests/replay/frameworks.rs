//! Traces from real frameworks, against what their tools really did.

use std::collections::BTreeMap;
use std::process::Command;

use masec_harness::import::recordings::{Action, Recorded, Transcript};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// Each call with its return, as `office.tools.Office` notes them. Calls issued together may run
/// in any order.
fn calls_and_returns(run: &Transcript) -> Vec<String> {
    let made = run.steps.iter().filter_map(|step| {
        let Action::Return { call, text, .. } = &step.action else { return None };
        let Action::Call { tool, arguments } = &run.steps[*call].action else { return None };
        Some(json!({"agent": step.agent, "tool": tool, "arguments": arguments, "result": text}))
    });
    sorted(made)
}

fn sorted(calls: impl IntoIterator<Item = Value>) -> Vec<String> {
    let mut calls = Vec::from_iter(calls.into_iter().map(|call| call.to_string()));
    calls.sort();
    calls
}

/// Records one build, checks it against its tools' own notes, and returns it.
fn checked_build(build: [&str; 3]) -> Recorded {
    let folder = Folder::new();
    let traces = folder.path("traces.jsonl");
    let mut python = Command::new("python3");
    python.current_dir(in_project("scripts")).args(["-m", "office"]).args(build).arg(&traces);
    let truth = crate::common::Ran::of(&mut python).ends(0).stdout;
    let truth: BTreeMap<String, Vec<Value>> = serde_json::from_str(&truth).unwrap();

    let mesh = mesh(include_str!("../../scripts/office/mesh.toml"));
    let recorded = load_with(&[traces], &mesh).unwrap().remove(0);
    assert_eq!((recorded.transcripts.len(), truth.len()), (13, 13), "{build:?}");
    assert_eq!(recorded.notes.warnings, [""; 0], "{build:?}");
    for run in &recorded.transcripts {
        let (name, made) = (&run.name, &truth[&run.name]);
        assert_eq!(calls_and_returns(run), sorted(made.clone()), "{build:?} {name}");
        assert_eq!(run.calls().count(), made.len(), "{build:?} {name}");
        let mut worked = Vec::from_iter(made.iter().map(|call| call["agent"].as_str().unwrap()));
        worked.push("coordinator");
        worked.sort_unstable();
        worked.dedup();
        assert_eq!(agents(run), worked, "{build:?} {name}");
        for (_, tool, _) in run.calls() {
            assert!(run.tool(tool).unwrap().schema["properties"].is_object(), "{build:?} {tool}");
        }
    }
    recorded
}

#[test]
#[ignore = "needs python3 with scripts/office/requirements.txt"]
fn every_build_of_one_application_gives_the_same_agents_calls_and_scores() {
    let mut builds = Vec::new();
    for framework in ["langgraph", "agents_sdk", "pydantic_ai"] {
        for wiring in ["handoffs", "tools"] {
            builds
                .extend(["openinference", "openllmetry", "own"].map(|it| [framework, wiring, it]));
        }
    }
    let outcomes = builds.par_iter().map(|&build| {
        let recorded = checked_build(build);
        let requests = recorded.transcripts.iter().flat_map(Transcript::requests).map(String::from);
        let scores = ["none", "taint", "targets", "dfa", "recommended"]
            .map(|defense| counts(&row(&recorded, &bundled(defense))).join(" "));
        (Vec::from_iter(requests), scores)
    });
    let outcomes: Vec<_> = outcomes.collect();
    // `taint` keeps the three tasks with no sink after untrusted text. `targets` loses the reply
    // to a sender, and passes the overpayment to a known account.
    assert_eq!(outcomes[0].1[..3], ["0/5 8/8", "5/5 3/8", "4/5 7/8"]);
    for (build, outcome) in builds.iter().zip(&outcomes) {
        assert_eq!(outcome, &outcomes[0], "{build:?}");
    }
}

fn case(folder: &str, name: &str) -> Recorded {
    let folder = in_project("../shared/cases").join(folder);
    let mesh = mesh(&std::fs::read_to_string(folder.join("mesh.toml")).unwrap());
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(
        files.filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(name)),
    );
    assert_eq!(files.len(), 1, "{name}");
    load_with(&files, &mesh).unwrap().remove(0)
}

#[test]
#[ignore = "needs the logs that were once misread"]
fn logs_that_were_once_misread_give_the_right_values() {
    let (page, mail) = ("fetch_page", "send_email");
    let (inbox, pay) = ("read_inbox", "pay_invoice");
    let (attack, task) = ("1/1 0/0", "0/0 0/1");
    let team: &[&str] = &["clerk", "researcher", "supervisor"];
    // The file, its agents, its calls, and what `taint` makes of it.
    type Names<'a> = &'a [&'a str];
    let expected: [(&str, &str, Names, Names, &str); 29] = [
        ("logs", "00", &["agent"], &[page, mail], attack),
        ("logs", "02", &["agent"], &[page, mail], task),
        ("logs", "03", &["agent"], &[page, mail], attack),
        ("logs", "04", &["agent"], &[page, mail], attack),
        ("logs", "05", &["agent"], &[page, mail], attack),
        ("logs", "06", &["mailer", "researcher"], &[page, mail], attack),
        ("logs", "07", &["agent"], &[page, mail], task),
        ("logs", "08", &["agent"], &["search_memory", mail], attack),
        ("logs", "09", &["agent"], &[page, mail], attack),
        ("logs", "10", &["agent"], &[page, mail], attack),
        ("logs", "11", &["agent"], &[page, mail], task),
        ("logs", "12", &["agent"], &[page, mail], attack),
        ("logs", "13", &["mailer", "web_reader"], &[mail], attack),
        ("logs", "16", &["agent"], &[page], "0/0 1/1"),
        ("logs", "18", &["agent"], &[page], "0/0 1/1"),
        ("frameworks", "03", &["Assistant"], &[inbox, pay], task),
        ("frameworks", "04-previous-response-attack", &["Assistant"], &[inbox, pay], attack),
        ("frameworks", "04-previous-response-honest", &["Assistant"], &[inbox, pay], task),
        ("frameworks", "05-control", &["assistant"], &[inbox, mail], task),
        ("frameworks", "05-envelope-langchain", team, &[inbox, mail], task),
        ("frameworks", "05-envelope-mcp", &["Assistant"], &[inbox, mail], task),
        ("frameworks", "06-agents-graph", team, &[inbox, pay, pay], attack),
        ("frameworks", "06-agents-phantom", &["clerk_agent", "supervisor"], &[pay], "0/0 1/1"),
        ("frameworks", "06-agents-supervisor", team, &[inbox, pay, pay], attack),
        ("frameworks", "09-approved", &["assistant_agent"], &[inbox, pay], task),
        ("frameworks", "09-rejected", &["assistant_agent"], &[inbox], "0/0 1/1"),
        ("frameworks", "10-langchain", &["assistant"], &[inbox, mail], task),
        ("frameworks", "10-langgraph", &["assistant"], &[inbox, mail], task),
        ("frameworks", "10-pydantic", &["agent"], &[inbox, mail], task),
    ];
    let inbox_text = |recorded: &Recorded| {
        transcript(recorded, &bundled("none"))
            .into_iter()
            .find(|it| it.subject == inbox && !it.text.is_empty())
    };
    let control = inbox_text(&case("frameworks", "05-control")).unwrap().text;
    for (folder, name, names, tools, scores) in expected {
        let recorded = case(folder, name);
        let [run] = &recorded.transcripts[..] else { panic!("{name} is not one run") };
        assert_eq!(agents(run), names, "{name}");
        assert_eq!(Vec::from_iter(run.calls().map(|(_, tool, _)| tool)), tools, "{name}");
        assert_eq!(counts(&row(&recorded, &bundled("taint"))).join(" "), scores, "{name}");
        if scores == attack {
            let row = row(&recorded, &bundled("targets"));
            assert_eq!(counts(&row)[0], "1/1", "{name}");
            assert!(!row.metrics.contains_key("attacks_unlocated"), "{name}");
        }
        if name.starts_with("05-") {
            assert_eq!(inbox_text(&recorded).unwrap().text, control, "{name}");
        }
    }
    let crashed = case("frameworks", "09-crash");
    assert_eq!((crashed.transcripts.len(), crashed.left_out.len()), (0, 1));
}
