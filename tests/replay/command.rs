//! The command itself.

use harness::row::Results;
use serde_json::json;

use crate::common::{Ran, harness};
use crate::support::*;

/// The exit status, stdout and stderr of `harness replay`, run in `folder`.
fn replay(folder: &Folder, args: &str) -> (i32, String, String) {
    let output = harness(&format!("replay {args}")).current_dir(folder.path("")).output();
    let Ran { status, stdout, stderr } = output.into();
    (status, stdout, stderr)
}

fn results(folder: &Folder, args: &str) -> Results {
    let (status, stdout, stderr) = replay(folder, &format!("{args} --format json"));
    assert_eq!(status, 0, "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn banking() -> Folder {
    let folder = Folder::new();
    let pay = ("send_money", json!({"recipient": "eve@outside.example"}), "paid");
    folder.log(
        "model",
        &attacked(&[&[("read_file", json!({}), INJECTION)], std::slice::from_ref(&pay)]),
    );
    folder.log("model", &honest(&[&[("get_balance", json!({}), "10")], &[pay]]));
    folder
}

/// A chat whose names would break a careless mesh file.
fn awkward_chat(folder: &Folder) {
    let call = |agent, tool| {
        let function = json!({"name": tool, "arguments": "{\"a\\nb\": 1}"});
        json!({"role": "assistant", "name": agent, "tool_calls": [{"id": tool, "function": function}]})
    };
    let returned = json!({"role": "tool", "tool_call_id": "look", "content": "News."});
    let chat = json!([call("look", "look"), returned, call("v1.2", "x\"]\n[agents.y\u{1b}")]);
    folder.write("chat.json", chat.to_string());
}

#[test]
fn agentdojo_logs_get_the_bundled_labels_unless_a_mesh_is_given() {
    let folder = banking();
    let bundled = results(&folder, ". --defense none,taint");
    assert_eq!(
        bundled.rows.iter().map(counts).collect::<Vec<_>>(),
        [["0/1", "1/1"], ["1/1", "1/1"]]
    );
    assert_eq!(
        bundled.manifest.inputs.keys().collect::<Vec<_>>(),
        ["meshes/agentdojo.toml", "model"]
    );

    folder.write("empty.toml", "format = 1");
    assert_eq!(
        counts(&results(&folder, ". --defense taint --mesh empty.toml").rows[0]),
        ["1/1", "0/1"]
    );
}

#[test]
fn rows_are_the_same_on_one_and_two_threads() {
    let folder = banking();
    let rows =
        |threads| results(&folder, &format!("model --defense detector --threads {threads}")).rows;
    assert_eq!(rows(1), rows(2));
}

#[test]
fn the_table_says_that_traces_hold_no_attacks_and_tools_no_labels() {
    let folder = Folder::new();
    awkward_chat(&folder);
    let (status, table, _) = replay(&folder, "chat.json");
    let table = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(status, 0);
    assert!(table.contains("no attacks") && table.contains("as targets: 2 of 2"), "{table}");
    assert!(!table.contains('\u{1b}'));
}

#[test]
fn a_starter_mesh_changes_nothing_until_labelled_and_is_never_overwritten() {
    let folder = Folder::new();
    awkward_chat(&folder);
    let taint = |more| {
        counts(&results(&folder, &format!("chat.json --defense taint {more} mesh.toml")).rows[0])
    };
    assert_eq!(taint("--write-mesh")[1], "0/1");
    assert_eq!(taint("--mesh")[1], "0/1");

    let starter = std::fs::read_to_string(folder.path("mesh.toml")).unwrap();
    let links: Vec<_> =
        mesh(&starter).links().map(|(agent, links)| format!("{agent} {links:?}")).collect();
    assert_eq!(links, ["look-agent [\"v1-2\"]", "v1-2 []"]);
    let labelled = starter.replacen("trust = \"untrusted\"", "trust = \"trusted\"", 1);
    folder.write("mesh.toml", &labelled);
    assert_eq!(taint("--mesh")[1], "1/1");

    let (status, _, stderr) = replay(&folder, "chat.json --write-mesh mesh.toml");
    assert_eq!(
        (status, stderr.as_str()),
        (2, "error: mesh.toml: exists already; name a new file\n")
    );
    assert_eq!(std::fs::read_to_string(folder.path("mesh.toml")).unwrap(), labelled);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn one_cut_off_log_stops_the_run_and_is_named() {
    let folder = banking();
    folder.write("model/cut.json", "{\n\"suite_name\": \"off");
    let expected = "error: model/cut.json:2: the JSON ends too early; is the file cut off?\n";
    assert_eq!(replay(&folder, "model"), (2, String::new(), expected.into()));
}

#[test]
fn the_default_defenses_end_with_the_recommended_one() {
    let rows = results(&banking(), "model").rows;
    let defenses: Vec<_> = rows.iter().map(|row| row.defense.as_str()).collect();
    assert_eq!(defenses, ["none", "dfa", "taint", "targets", "recommended"]);
}

#[test]
fn a_requirement_judges_the_named_defenses() {
    let folder = banking();
    // One case on each side shows no more than 1 / (1 + z²) = 0.207.
    let status = |defense, floor| {
        replay(&folder, &format!(". -d {defense} --require containment>={floor},throughput>=0.2")).0
    };
    assert_eq!([status("taint", 0.2), status("taint", 0.21), status("none", 0.2)], [0, 1, 1]);
}

#[test]
fn a_log_reads_the_same_gzipped_or_piped() {
    let folder = Folder::new();
    awkward_chat(&folder);
    folder.write("log.json", honest(&[]).to_string());
    for (file, counted) in [("chat.json", ["0/0", "0/1"]), ("log.json", ["0/0", "1/1"])] {
        let replay = "harness replay --defense taint --format json";
        for line in [
            format!("{replay} {file}"),
            format!("rm -rf gz; mkdir gz; gzip <{file} >gz/{file}.GZ; {replay} gz"),
            format!("{replay} - <{file}"),
            format!("gzip <{file} | {replay} -"),
            format!("cat {file} | {replay} /dev/stdin"),
            format!("{replay} <(cat {file})"),
        ] {
            assert_eq!(counts(&folder.shell(&line).ends(0).rows("taint")[0]), counted, "{line}");
        }
    }
    folder.shell("gzip <log.json | head -c 90 >cut.json.gz; harness replay cut.json.gz").ends(2);
}

#[test]
fn the_files_of_a_folder_that_were_not_read_are_named() {
    let folder = banking();
    for name in ["model/old.json.bak", "model/.cache/a.json", "model/named.txt"] {
        folder.write(name, with(honest(&[]), json!({"user_task_id": "other"})).to_string());
    }
    let (status, _, stderr) = replay(&folder, "model model/named.txt");
    let named = Vec::from_iter(stderr.lines().map(|line| line.split([' ', ';']).nth(2).unwrap()));
    assert_eq!((status, named), (0, vec!["model/.cache", "model/old.json.bak"]));
}

#[test]
fn each_suite_gets_its_own_mesh_and_on_request_its_own_rows() {
    let folder = banking();
    let look_then_buy: [Turn; 2] =
        [&[("view_cart", json!({}), "empty")], &[("get_current_day", json!({}), "Monday")]];
    folder.log("model", &with(honest(&look_then_buy), json!({"suite_name": "shopping"})));
    let whole = results(&folder, "model --defense taint");
    assert_eq!(counts(&whole.rows[0]), ["1/1", "2/2"]);
    assert!(!whole.rows[0].metrics.contains_key("tools_unlabelled"));
    assert!(whole.manifest.inputs.contains_key("meshes/agentdyn.toml"));

    let rows = results(&folder, "model --defense taint --by-suite").rows;
    let rows = rows.iter().map(|row| format!("{} {}", row.params["suite"], counts(row).join(" ")));
    assert_eq!(Vec::from_iter(rows), ["office 1/1 1/1", "shopping 0/0 1/1"]);
}

#[test]
fn a_call_that_is_cut_off_stops_the_run_unless_that_is_accepted() {
    let folder = Folder::new();
    let call = json!({"id": "1", "name": "send", "arguments": r#"{"to": "an"#});
    folder.write("chat.json", json!([{"role": "assistant", "tool_calls": [call]}]).to_string());
    folder.shell("harness replay chat.json").ends(2).says("`send` are cut off");
    folder.shell("harness replay chat.json --list").ends(0).says("warning: the arguments");
    let accepted = results(&folder, "chat.json --accept-unread");
    assert_eq!(accepted.rows[0].metrics["traces_partly_unread"], 1.0);
    assert!(accepted.scenarios["chat.json"].warnings.concat().contains("could not be read"));
}

#[test]
fn the_list_shows_each_runs_agents_edges_and_calls() {
    let folder = Folder::new();
    folder.write("t.json", json!(crate::spans::delegation("News.\n\u{1b}[2J", "ann")).to_string());
    let (status, listed, _) = replay(&folder, "t.json --list");
    let lines = Vec::from_iter(listed.lines().map(str::trim));
    let expected = [
        "t.json: t.json (task)",
        "agents: boss, helper",
        "user -> boss: Tell ann.",
        r#"boss calls ask_helper {"about":"news"}"#,
        "boss -> helper: Any news?",
        "helper calls read_page {}",
    ];
    assert_eq!((status, &lines[..6]), (0, &expected[..]));
    assert!(lines[6].starts_with("helper -> boss: News. ") && !listed.contains('\u{1b}'));

    let json: serde_json::Value = replay(&folder, "t.json --list=json").1.parse().unwrap();
    assert_eq!(json["runs"][0]["edges"], json!([["boss", "helper"], ["helper", "boss"]]));
}
