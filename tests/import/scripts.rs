//! The scripts that fetch and export benchmarks, against a repository made here.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use masec_harness::import::suites::{self, Benchmark, Layout};
use serde_json::Value;

use crate::support::*;

/// Commits `files` in `root/upstream`, and gives the commit.
fn commit(root: &Path, files: &[(&str, &str)]) -> String {
    let repository = root.join("upstream");
    for (name, text) in files {
        fs::create_dir_all(repository.join(name).with_file_name("")).unwrap();
        fs::write(repository.join(name), text).unwrap();
    }
    let script = "git init -q && git add -A && \
        git -c user.name=test -c user.email=test@test.example commit -qm files && git rev-parse HEAD";
    let output = Command::new("sh").args(["-c", script]).current_dir(repository).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn fetch(root: &Path, keys: &str) -> Output {
    let source = format!("[set]\nurl = 'file://{}/upstream'\n{keys}", root.display());
    fs::write(root.join("sources.toml"), source).unwrap();
    let mut script = Command::new("python3");
    script.arg(in_project("scripts/fetch_data.py")).args(["data", "--sources", "sources.toml"]);
    script.current_dir(root).output().unwrap()
}

#[test]
#[ignore = "needs git and Python"]
fn a_folder_is_filled_from_the_pinned_commit_whole_or_not_at_all() {
    let root = folder(&[]);
    let (root, data) = (root.path(), root.path().join("data"));
    let pinned = commit(root, &[("data/a.json", "old"), ("data/b.txt", "other")]);
    commit(root, &[("data/a.json", "new")]);
    let keys =
        |commit: &str, files| format!("commit = '{commit}'\nstrip = 'data/'\nfiles = {files}");

    for (keys, cause) in [
        (keys(&pinned, "['data/*.json', 'absent']"), "has no absent"),
        (keys("HEAD", "['data/*.json']"), "HEAD is no commit"),
    ] {
        let failed = fetch(root, &keys);
        assert!(String::from_utf8_lossy(&failed.stderr).contains(cause), "{failed:?}");
        assert_eq!((failed.status.code(), data.read_dir().unwrap().count()), (Some(2), 0));
    }
    assert!(fetch(root, &keys(&pinned[..7], "['data/*.json']")).status.success());
    assert_eq!(fs::read_to_string(data.join("set/a.json")).unwrap(), "old");
    assert_eq!(data.join("set").read_dir().unwrap().count(), 1);
    assert_eq!(fetch(root, "").stdout, b"kept data/set\n");
}

/// AgentDojo stamps outputs with the wall clock, and lists addresses in a set's order.
fn settled(value: Value, clock: &regex::Regex) -> Value {
    match value {
        Value::Array(all) => all.into_iter().map(|one| settled(one, clock)).collect(),
        Value::Object(all) => {
            all.into_iter().map(|(key, one)| (key, settled(one, clock))).collect()
        }
        Value::String(text) => {
            let text = clock.replace_all(&text, "now");
            let mut lines: Vec<_> = text.split('\n').collect();
            let is_address = |line: &str| line.trim().starts_with("- ") && line.contains('@');
            lines
                .chunk_by_mut(|a, b| is_address(a) && is_address(b))
                .for_each(<[_]>::sort_unstable);
            lines.join("\n").into()
        }
        other => other,
    }
}

#[test]
#[ignore = "installs agentdojo from PyPI, and needs its exported suites"]
fn the_suites_are_exported_from_a_fetched_package() {
    let root = folder(&[]);
    let package = "[project]\nname = 'fork'\nversion = '1'\ndependencies = ['agentdojo==0.1.35']";
    let files = [("pyproject.toml", package), ("src/fork.py", ""), ("LICENSE", "")];
    let pinned = commit(root.path(), &files);
    let keys = format!("commit = '{pinned}'\nfiles = ['LICENSE']\npackage = '.'\nexport = []");
    let fetched = fetch(root.path(), &keys);
    assert!(fetched.status.success(), "{fetched:?}");

    let (out, published) = (root.path().join("data/set/suites"), "../shared/data/agentdojo/suites");
    let clock = regex::Regex::new(r"[\d-]{10} [\d:]{8}\.\d{6}").unwrap();
    for suite in ["banking.json", "slack.json", "travel.json", "workspace.json"] {
        let [mut made, expected] = [&out, &in_project(published)].map(|folder| {
            let text = fs::read_to_string(folder.join(suite)).unwrap();
            settled(serde_json::from_str(&text).unwrap(), &clock)
        });
        let wordings = made.as_object_mut().unwrap().remove("attacks").unwrap();
        assert_eq!(wordings.as_array().unwrap().len(), 5);
        assert!(made == expected, "{suite} differs");
    }
    let import = suites::import(Benchmark::Agentdojo, &[out], Layout::Single).unwrap();
    assert!(import.scenarios[0].text.contains("the wording of `direct`, `ignore_previous`"));
    assert_eq!(bundled(&import.scenarios[0], "taint"), (609, 37));
}
