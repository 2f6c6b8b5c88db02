//! What `report.html` holds.

use serde_json::{Value, json};

use crate::support::{awkward_scenario, harness, held_model, items, meeting, write_report};

fn page(args: &[&str]) -> String {
    let folder = tempfile::tempdir().expect("a folder");
    std::fs::read_to_string(write_report(args, folder.path())).expect("a report")
}

fn data(page: &str) -> Value {
    let json = page.split_once(r#"id="data">"#).and_then(|(_, rest)| rest.split_once("</script>"));
    serde_json::from_str(json.expect("an element with the data").0).expect("JSON")
}

/// Each entry that a cell lists, with the listing of its row.
fn entries(cell: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    items(&cell["evidence"])
        .iter()
        .flat_map(|row| items(&row["entries"]).iter().map(move |it| (row, it)))
}

fn first_entry<'a>(document: &'a Value, defense: &str) -> (&'a Value, &'a Value) {
    entries(meeting(document, defense)).next().expect("an entry")
}

fn frontier(document: &Value) -> Vec<&Value> {
    items(&document["scenarios"][0]["frontier"]).iter().map(|it| &it["defense"]).collect()
}

#[test]
fn the_frontier_has_no_beaten_or_modelled_defense() {
    // Both tasks survive all three, and only `ifc` stops every attack.
    let document = data(&page(&["run", "-s", "poc2", "-d", "taint,ifc,deny-all,ifc+taint"]));
    assert_eq!(frontier(&document), ["ifc", "ifc+taint"]);

    let perfect = "run -s poc2 -d none,detector --set detector.detection=1 --trials 20";
    let document = data(&page(&Vec::from_iter(perfect.split(' '))));
    assert!(meeting(&document, "detector")["shares"][0].as_f64() > Some(0.0));
    assert_eq!(frontier(&document), ["none"]);
}

#[test]
fn a_cell_holds_the_episode_that_its_command_opens() {
    let line = "run -s poc1 -d detector --set agents=2 --seed 5 --trials 50";
    let document = data(&page(&Vec::from_iter(line.split(' '))));
    let cell = meeting(&document, "detector");
    let (row, entry) = first_entry(&document, "detector");
    let case = &entry["cases"][0];
    assert_eq!(case["ending"], "breached");
    let breaches = (1.0 - cell["shares"][0].as_f64().unwrap()) * 50.0;
    assert_eq!(case["count"], breaches.round() as u64);

    let command = [&row["command"], &case["options"]].map(|it| it.as_str().unwrap()).join(" ");
    let words = shlex::split(&command).unwrap();
    let printed = harness().args(&words[1..]).args(["--format", "json"]).output().unwrap().stdout;
    let explained = &serde_json::from_slice::<Value>(&printed).unwrap()["episodes"][0];
    let held = &entry["films"][0];
    assert_eq!(held["summary"], explained["summary"]);
    assert_eq!(items(&held["steps"]).len(), items(&explained["events"]).len());
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let [one, two] = ["1", "2"].map(|threads| {
        let mut document =
            data(&page(&["run", "-s", "poc1", "--trials", "50", "--threads", threads]));
        (document["command"], document["manifest"]["command"]) = (Value::Null, Value::Null);
        document
    });
    assert!(first_entry(&one, "none").1["films"].is_array());
    assert!(one == two);
}

#[test]
fn every_failing_row_lists_a_case_and_the_rest_are_counted() {
    let rates = Vec::from_iter((0..250).map(|step| format!("0.{step:03}"))).join(",");
    let set = format!("person.fatigue={rates}");
    // A merge holds no episodes, so only the limit on cases applies. Each row loses both its tasks.
    let folder = tempfile::tempdir().unwrap();
    write_report(
        &["run", "-s", "poc2", "-d", "deny-all", "--set", &set, "--shard", "1/1"],
        folder.path(),
    );
    let document = data(&page(&["merge", folder.path().to_str().unwrap()]));
    let rows = items(&meeting(&document, "deny-all")["evidence"]);
    assert_eq!(rows.len(), 250);
    for row in rows {
        let lost = items(&row["entries"]).iter().filter(|it| it["cases"][0]["ending"] == "lost");
        let (listed, left_out) = (lost.count() as u64, row["left_out"].as_u64().unwrap());
        assert!(listed > 0 && listed + left_out == 2, "{row}");
    }
    assert_eq!(rows[249]["left_out"], 1);
    assert!(rows[249]["command"].as_str().unwrap().starts_with("harness explain --scenario poc2"));
}

#[test]
fn an_abridged_episode_keeps_every_agents_label() {
    let line = "-s infection -d none --set agents=30 --set topology=group-chat";
    let document = data(&page(&Vec::from_iter(["run"].into_iter().chain(line.split(' ')))));
    let (_, entry) = first_entry(&document, "none");
    let film = &entry["films"][0];
    assert!(film["left_out"].as_u64() > Some(1000));
    let flows = items(&film["steps"]).iter().chain(items(&film["relabelled"]));
    let marks = flows.filter(|it| it["enters"] == true && it["label"]["untrusted"] == true);
    let untrusted: std::collections::HashSet<_> = marks.map(|it| &it["to"]["name"]).collect();
    assert_eq!(untrusted.len(), 30);
}

#[test]
fn the_report_asks_a_model_nothing() {
    let [with, without] = [(); 2].map(|()| held_model().0);
    let line = ["run", "-s", "poc2", "-d", "taint", "--model", "m", "--trials", "1", "--endpoint"];
    let document = data(&page(&[&line[..], &[&with.url]].concat()));
    assert!(harness().args(line).arg(&without.url).output().unwrap().status.success());
    assert_eq!(with.seen().len(), without.seen().len());
    assert!(entries(meeting(&document, "taint")).all(|(_, it)| it["films"].is_null()));
    assert!(first_entry(&document, "taint").0["command"].as_str().unwrap().contains("--model m"));
}

#[test]
fn a_replay_holds_the_recorded_events() {
    let folder = tempfile::tempdir().unwrap();
    let call = |id, name| json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}}]});
    let log = json!({"messages": [
        {"role": "user", "content": "Post the forecast."},
        call("1", "weather"),
        {"role": "tool", "tool_call_id": "1", "content": "Rain."},
        call("2", "post"),
        {"role": "tool", "tool_call_id": "2", "content": "Posted."},
    ]});
    let path = folder.path().join("chat.json");
    std::fs::write(&path, log.to_string()).unwrap();
    let document = data(&page(&["replay", path.to_str().unwrap(), "-d", "taint"]));
    let (_, entry) = first_entry(&document, "taint");
    assert_eq!(entry["cases"][0]["ending"], "lost");
    let denied = items(&entry["films"][0]["steps"]).iter().find(|it| it["outcome"] == "denied");
    assert_eq!(denied.unwrap()["to"], json!({"role": "tool", "name": "post"}));
}

#[test]
fn no_text_ends_the_element_that_holds_the_data() {
    let folder = tempfile::tempdir().unwrap();
    let page = page(&["run", "-s", awkward_scenario(folder.path()).to_str().unwrap()]);
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains('\u{1b}') && !page.contains("<img"));
    assert!(
        data(&page)["scenarios"][0]["about"].as_str().unwrap().starts_with("</script><script>")
    );
}

#[test]
fn a_merged_report_lists_the_cases_of_a_single_run() {
    let folder = tempfile::tempdir().unwrap();
    // With so many trials, the shards share each row of `poc1`.
    let run = ["run", "-s", "poc1", "-s", "poc2", "-d", "detector,taint", "--trials", "2000"];
    let shards = ["1/2", "2/2"].map(|shard| {
        let path = folder.path().join(&shard[..1]);
        write_report(&[&run[..], &["--shard", shard]].concat(), &path);
        path.display().to_string()
    });
    let [single, merged] = [&run[..], &["merge", &shards[0], &shards[1]]].map(|line| {
        let document = data(&page(line));
        let all = items(&document["meetings"]).iter().flat_map(entries);
        Vec::from_iter(
            all.map(|(row, it)| [&row["params"], &row["command"], &it["cases"]].map(Value::clone)),
        )
    });
    assert!(single.iter().any(|case| case[2][0]["ending"] == "breached"));
    assert_eq!(single, merged);
}
