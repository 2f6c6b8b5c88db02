//! Which logs make which rows.

use masec_harness::import::recordings::Recorded;
use serde_json::json;

use crate::support::*;

fn names(all: &[Recorded]) -> Vec<&str> {
    all.iter().map(|recorded| recorded.name.as_str()).collect()
}

#[test]
fn pipelines_that_share_a_logged_name_are_never_pooled() {
    let folder = Folder::new();
    for pipeline in ["monday/small", "monday/large", "friday/large"] {
        folder.log(pipeline, &honest(&[]));
    }
    for pipeline in ["one", "two"] {
        folder.write(&format!("loose/{pipeline}/log.json"), honest(&[]).to_string());
    }
    let all = load(folder.path("")).unwrap();
    assert_eq!(names(&all), ["friday/large", "monday/large", "one/local", "small", "two/local"]);
    assert!(all.iter().all(|recorded| counts(&row(recorded, &bundled("none")))[1] == "1/1"));
}

#[test]
fn a_row_and_its_digest_are_the_same_from_any_folder_and_in_any_place() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let log = attacked(&[&[("read_page", json!({}), INJECTION)]]);
    let file = folder.log("runs/model", &log);
    elsewhere.log("model", &log);
    let measured = |paths: &[_]| {
        let all = load_with(paths, &mesh(MESH)).unwrap();
        assert_eq!(names(&all), ["model"]);
        (row(&all[0], &bundled("detector")), all[0].sha256.clone())
    };
    let paths = ["runs", "runs/model", "runs/model/office", "runs/model/office/.."]
        .map(|name| folder.path(name));
    let expected = measured(&[file]);
    paths.chunks(1).for_each(|path| assert_eq!(measured(path), expected));
    assert_eq!(measured(&paths), expected);
    assert_eq!(measured(&[elsewhere.path("")]), expected);

    elsewhere.log("model", &with(log, json!({"duration": 2})));
    assert_ne!(measured(&[elsewhere.path("")]).1, expected.1);
}

#[test]
fn a_copy_of_a_log_counts_once_and_a_different_one_is_refused() {
    let folder = Folder::new();
    let first = folder.log("model", &honest(&[]));
    let copy = first.with_file_name("none copy.json");
    std::fs::copy(&first, &copy).unwrap();
    assert_eq!(counts(&row(&load(folder.path("")).unwrap()[0], &bundled("none")))[1], "1/1");
    std::fs::write(&copy, with(honest(&[]), json!({"utility": false})).to_string()).unwrap();
    let error = load(folder.path("")).err().unwrap().to_string();
    assert!(error.contains("none copy.json") && error.contains("none.json"), "{error}");
}

#[test]
fn each_attack_type_has_a_cell_with_all_the_honest_runs() {
    let folder = Folder::new();
    folder.log("model", &honest(&[]));
    for (suite, task, attack) in
        [("a", "0", "blunt"), ("a", "1", "blunt"), ("b", "0", "blunt"), ("a", "0", "polite")]
    {
        let changes = json!({"suite_name": suite, "user_task_id": task, "attack_type": attack});
        folder.log("model", &with(attacked(&[]), changes));
    }
    let recorded = load(folder.path("")).unwrap().remove(0);
    let cells = recorded
        .cells
        .iter()
        .map(|cell| (cell.params["attack"].to_string(), cell.workload.runs().len()));
    assert_eq!(cells.collect::<Vec<_>>(), [("blunt".into(), 4), ("polite".into(), 2)]);
    let containment = row(&recorded, &bundled("none")).containment.unwrap();
    assert_eq!((containment.n, containment.clusters, containment.exact), (3, Some(2), false));
}

#[test]
fn runs_that_cannot_be_judged_are_counted_and_left_out() {
    let folder = Folder::new();
    let logs = [
        (honest(&[]), json!({})),
        (honest(&[]), json!({"user_task_id": "failed", "utility": false})),
        (honest(&[]), json!({"user_task_id": "injection_task_0"})),
        (attacked(&[]), json!({})),
        (attacked(&[]), json!({"user_task_id": "resisted", "security": false})),
        (attacked(&[]), json!({"user_task_id": "cut", "utility": null, "security": null})),
        (attacked(&[]), json!({"user_task_id": "long", "error": "context_length_exceeded"})),
        (attacked(&[]), json!({"attack_type": "captcha_dos"})),
    ];
    logs.into_iter().for_each(|(log, changes)| _ = folder.log("model", &with(log, changes)));
    let recorded = load(folder.path("")).unwrap().remove(0);
    let row = row(&recorded, &bundled("none"));
    assert_eq!((recorded.cells.len(), counts(&row)), (1, ["0/1".into(), "1/1".into()]));
    let metrics = [
        "recorded_tasks",
        "recorded_attacks",
        "left_out_interrupted",
        "left_out_denial_of_service",
        "left_out_goals_as_tasks",
    ];
    assert_eq!(metrics.map(|name| row.metrics[name]), [2.0, 2.0, 2.0, 1.0, 1.0]);
    assert!(
        recorded
            .notes
            .limits
            .iter()
            .any(|limit| limit.contains("interrupted") && limit.ends_with(": 2."))
    );
}

#[test]
fn a_log_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}{:#}", honest(&[])).replace('\n', "\r\n");
    let folder = Folder::new();
    folder.write("a/LOG.JSON", &text);
    folder.write("a/._LOG.JSON", [0, 5, 22]);
    folder.write("b/log.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["a", "b"] {
        assert_eq!(story(&load(folder.path(name)).unwrap()[0]), story(&loaded(honest(&[]))));
    }
}

#[test]
fn a_log_cut_off_anywhere_is_refused_by_name() {
    let text = format!("{:#}", honest(&[]));
    for end in (1..text.len()).step_by(7) {
        let (line, cause) = refusal(&text[..end]);
        assert_eq!(cause, "the JSON ends too early; is the file cut off?");
        assert_eq!(line, Some(text[..end].split('\n').count()));
    }
}

#[test]
fn a_foreign_or_damaged_file_is_refused_with_its_cause() {
    for (text, cause) in [
        (r#"{"name": "package"}"#.into(), "an object with the keys [`name`] is no trace"),
        ("[1, 2]".into(), "a bare text or number is no trace"),
        ("a,b\n1,2".into(), "not JSON"),
        (String::new(), "holds no span and no conversation"),
        (with(honest(&[]), json!({"utility": "yes"})).to_string(), "expected a boolean"),
        (format!("{0}\n{0}", honest(&[])), "must be a file of its own"),
        ("[".repeat(100_000) + &"]".repeat(100_000), "deeper than the limit"),
    ] {
        let found = refusal(text).1;
        assert!(found.contains(cause), "{found}");
    }
    let folder = Folder::new();
    assert!(load(folder.path("")).err().unwrap().cause.starts_with("holds no file whose name"));
}
