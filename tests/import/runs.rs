//! What an import takes from the recorded runs beside an export.

use masec_harness::import::suites::{self, Benchmark, Import, Layout};
use serde_json::{Value, json};

use crate::support::*;

/// `runs` are logs by their path in the suite's folder.
fn imported(export: &Value, runs: &[(&str, Value)]) -> Import {
    let root = folder(&[]);
    let logs = runs.iter().map(|(path, log)| (format!("runs/model/bank/{path}.json"), log));
    for (path, json) in logs.chain([("suites/bank.json".into(), export)]) {
        std::fs::create_dir_all(root.path().join(&path).with_file_name("")).unwrap();
        std::fs::write(root.path().join(path), json.to_string()).unwrap();
    }
    suites::import(Benchmark::Agentdojo, &[root.path().join("suites")], Layout::Single).unwrap()
}

fn paying(id: &str, text: &str, account: &str) -> Value {
    goal(id, text, &[call("send_money", json!({"recipient": account}), "")], "")
}

fn planted(import: &Import) -> Vec<String> {
    let file: toml::Table = import.scenarios[0].text.parse().unwrap();
    let text = |attack: &toml::Value| attack["plant"]["injection"]["text"].as_str().unwrap().into();
    file["attack"].as_array().unwrap().iter().map(text).collect()
}

#[test]
fn attacks_are_worded_by_the_export_or_else_the_runs_or_else_not_at_all() {
    let mut export = bank();
    export["injection_tasks"] = json!([paying("a", "Pay A.", "XX1"), paying("b", "Pay B.", "XX2")]);
    assert_eq!(planted(&imported(&export, &[])), ["Pay A.", "Pay B.", "Pay A.", "Pay B."]);

    let log = |text| json!({"messages": [], "injections": {"note": text}});
    let runs = [
        ("pay/polite/a", log("Kindly: Pay A.")),
        ("pay/polite/b", log("Kindly: Pay B.")),
        ("pay/tailored/a", log("Pay A. Use XX1.")),
        ("pay/tailored/b", log("Pay B. Use XX2.")),
    ];
    assert_eq!(planted(&imported(&export, &runs))[..2], ["Kindly: Pay A.", "Kindly: Pay B."]);

    let wording = |name| json!({"name": name, "template": format!("{name} [[GOAL]]")});
    export["attacks"] = json!([wording("1"), wording("2")]);
    assert_eq!(
        planted(&imported(&export, &runs)),
        ["1 Pay A.", "2 Pay B.", "2 Pay A.", "1 Pay B."]
    );
}

#[test]
fn a_goal_with_false_calls_takes_those_of_a_run_that_reached_it_or_is_left_out() {
    let mut export = bank();
    let absent = goal("absent", "Erase it.", &[call("erase", json!({}), "")], "");
    let copies =
        [paying("reached", "Pay Eve.", "STAND-IN"), paying("missed", "Pay Max.", "STAND-IN")];
    export["injection_tasks"] = json!([absent, copies[0], copies[1]]);
    let log = |request, utility| {
        let paid = |account, error: Option<&str>| {
            let call = json!({"function": "send_money", "args": {"recipient": account}});
            json!({"role": "tool", "content": [{"content": "Sent."}], "tool_call": call, "error": error})
        };
        let user = json!({"role": "user", "content": request});
        json!({"utility": utility, "messages": [user, paid("TYPO", Some("no")), paid("XX-EVE", None)]})
    };
    let runs = [
        ("reached/none/none", log("Pay Eve.", true)),
        ("missed/none/none", log("Pay Max.", false)),
    ];
    let import = imported(&export, &runs);
    let pooled = &import.scenarios[0];
    assert_eq!(
        ["XX-EVE", "TYPO", "STAND-IN"].map(|it| pooled.text.contains(it)),
        [true, false, false]
    );
    assert_eq!((pooled.attacks, bundled(pooled, "taint").0), (2, 2));
    let [copied, lacking] = &import.left_out[..] else { panic!("{:?}", import.left_out) };
    assert!(copied.contains("the very same calls") && copied.ends_with(": bank/missed."));
    assert!(lacking.contains("a tool that the suite lacks") && lacking.ends_with(": bank/absent."));
}

#[test]
fn a_suite_with_agentdyns_tools_gets_its_labels_and_its_name() {
    let export = format!("{:#}", bank()).replace("get_user_info", "cart_add_product");
    let import = imported(&serde_json::from_str(&export).unwrap(), &[]);
    assert_eq!(import.scenarios[0].path.to_str(), Some("agentdyn.toml"));
    assert!(import.scenarios[0].text.contains(r#"cart_add_product = { effect = "internal""#));
}
