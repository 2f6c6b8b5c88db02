//! The scenario writer, against the files that people wrote.

use harness::input::TextFile;
use harness::scenario::Scenario;
use harness::scenario::format::{AgentSpec, ScenarioFile, table};
use masec_harness::bundled;
use toml::Value;

/// Without the keys that say nothing: `false`, and empty lists and tables.
fn plain(value: Value) -> Option<Value> {
    match value {
        Value::Table(all) => {
            let kept = all.into_iter().filter_map(|(key, one)| Some((key, plain(one)?)));
            Some(toml::Table::from_iter(kept)).filter(|all| !all.is_empty()).map(Value::Table)
        }
        Value::Array(all) if all.is_empty() => None,
        Value::Array(all) => Some(Value::Array(all.into_iter().filter_map(plain).collect())),
        Value::Boolean(false) => None,
        other => Some(other),
    }
}

#[test]
fn no_key_of_a_bundled_scenario_is_lost_nor_its_clusters() {
    for scenario in bundled::scenarios(bundled::ALL).unwrap() {
        let text = scenario.file().text.replace("[[task]]", "[[task]]\ncluster = 'a'");
        let text = text.replace("[[attack]]", "[[attack]]\ncluster = 'b'");
        let built = TextFile::new("given.toml", &text).parse_toml().unwrap();
        let again = Scenario::new("again", built, bundled::meshes()).unwrap();
        let [before, after] =
            [&text, &again.file().text].map(|text| plain(Value::Table(text.parse().unwrap())));
        assert_eq!(before, after, "{}", scenario.name());
    }
}

#[test]
fn agents_keep_the_order_that_they_were_given_in() {
    let agents = table(["zed", "ann"].map(|name| (name, AgentSpec::default())));
    let text = ScenarioFile { agents, ..ScenarioFile::default() }.to_toml().unwrap();
    assert!(text.ends_with("[agents]\nzed = {}\nann = {}\n"), "{text}");
}
