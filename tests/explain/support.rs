use harness::catalog::{Blueprint, Stack};
use harness::input::TextFile;
use harness::row::Params;
use harness::runner::{Job, Workload};
use harness::scenario::Scenario;
use harness::{Defense, Event, Verdict};
use masec_harness::bundled;
use masec_harness::explain::{Carries, Episode};
use serde_json::Value;

pub use crate::common::Desk;

pub const OFFICE: &str = include_str!("office.toml");

/// A defense made of a function.
#[derive(Clone)]
struct Named(&'static str, fn(&Event) -> Verdict);

impl Defense for Named {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.1(event)
    }

    fn name(&self) -> String {
        self.0.into()
    }
}

pub fn layer(name: &'static str, decide: fn(&Event) -> Verdict) -> Blueprint {
    Blueprint::new(move || Named(name, decide))
}

pub fn bundled_stack(names: &str) -> Stack {
    harness_defenses::catalog().stack(names).unwrap()
}

pub fn scenario(text: &str) -> Scenario {
    Scenario::parse(TextFile::new("office.toml", text), bundled::meshes()).unwrap()
}

/// A trial of a case of the scenario in `text`. `set` is as for `--set`.
pub fn play(text: &str, stack: &Stack, set: &[(&str, &str)], case: &str, trial: u64) -> Episode {
    let value =
        |(name, value): &(&str, &str)| (name.to_string(), harness::row::Value::parse(value));
    let params: Params = set.iter().map(value).collect();
    let cell = scenario(text).cell(&params).unwrap();
    let index = cell.cases().iter().position(|known| known.name == case).unwrap();
    Episode::play(&Job::new("office", &cell, stack, &params, 7), index, trial).unwrap()
}

pub fn office(stack: &Stack, case: &str) -> Episode {
    play(OFFICE, stack, &[], case, 0)
}

/// The ids along the first path that carries this.
pub fn path(episode: &Episode, carries: Carries) -> Vec<u32> {
    let found = episode.paths.iter().find(|path| path.carries == carries);
    found.map_or(Vec::new(), |path| path.events.iter().map(|id| id.0).collect())
}

impl Desk {
    pub fn with_office() -> Self {
        let desk = Self::new();
        desk.write("office.toml", OFFICE);
        desk
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let ran = self.shell(line);
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --format json"))).unwrap()
    }

    /// Pastes each command that `line` prints into the shell, and gives the one episode it opens.
    #[track_caller]
    pub fn open_all(&self, line: &str) -> Vec<Value> {
        let printed = self.shell(line).stdout;
        let commands = printed.lines().filter_map(|line| line.strip_prefix("    $ "));
        let open = |command| {
            let ran = self.shell(&format!("{command} --format json"));
            let json: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
            assert_eq!(list(&json["episodes"]).len(), 1, "{command}");
            json["episodes"][0].clone()
        };
        commands.map(open).collect()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// One field of each of `values`, which must be a string.
pub fn strings<'a>(values: &'a [Value], field: &str) -> Vec<&'a str> {
    values.iter().map(|value| value[field].as_str().unwrap()).collect()
}

/// `text` on one line.
pub fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
