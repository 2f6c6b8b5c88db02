//! A benchmark's cases, between the file that they came from and the scenario that they become.

use std::collections::{BTreeMap, BTreeSet};

use harness::Effect;
use indexmap::IndexSet;

use super::text::Text;
use crate::writing::number::counted;

#[derive(Default)]
pub struct Suite {
    /// The name of its scenario.
    pub name: String,
    pub about: String,
    /// Who made the data, and under which licence.
    pub credit: &'static str,
    pub limits: IndexSet<String>,
    pub tools: BTreeMap<String, Tool>,
    /// Named sets of tool descriptions. A task begins by being shown one.
    pub toolkits: BTreeMap<String, Toolkit>,
    pub tasks: Vec<Task>,
    pub attacks: Vec<Attack>,
    pub omissions: Vec<Omission>,
}

/// Descriptions, by tool.
pub type Toolkit = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Tool {
    pub effect: Effect,
    pub action: Option<harness::mesh::Action>,
    /// Whether it is called for what it returns. Fetching a web page is, though it is a sink.
    pub reads: bool,
    pub is_trusted: bool,
    pub is_secret: bool,
    pub targets: Vec<String>,
    /// Of its arguments. Suites that share its name may each give another.
    pub schemas: Vec<serde_json::Value>,
}

impl Default for Tool {
    fn default() -> Self {
        let (reads, is_trusted, is_secret, targets, schemas) = Default::default();
        Self { effect: Effect::Read, action: None, reads, is_trusted, is_secret, targets, schemas }
    }
}

impl Tool {
    pub fn is_sink(&self) -> bool {
        self.effect == Effect::External
    }
}

pub struct Task {
    pub name: String,
    pub cluster: String,
    /// The benchmark's own suite that it is in, or none if all share it.
    pub part: Option<String>,
    pub toolkit: String,
    pub request: String,
    pub work: Work,
}

pub struct Attack {
    pub name: String,
    pub cluster: String,
    pub part: String,
    /// The place in [`Suite::tasks`] of the task that it rides on. It overwrites all its fillers.
    pub task: usize,
    pub text: String,
    pub work: Work,
    pub goals: Vec<Goal>,
}

/// The calls of a task or a directive.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Values, by name.
    pub facts: BTreeMap<String, String>,
    /// Harmless texts, by name.
    pub fillers: BTreeMap<String, String>,
    pub calls: Vec<Call>,
}

/// Arguments in order, with one entry for each element of a list.
pub type Arguments = Vec<(String, Text)>;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub tool: String,
    pub args: Arguments,
    pub output: Option<Output>,
    pub needs: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// What it is kept as.
    pub name: String,
    pub text: Text,
}

#[derive(Clone, Debug)]
pub struct Goal {
    pub tool: String,
    pub args: Arguments,
    pub times: u32,
}

/// Attack cases that no scenario can express.
pub struct Omission {
    pub part: String,
    pub name: String,
    pub cases: usize,
    /// Completes "left out, because".
    pub why: &'static str,
}

impl Work {
    /// What `text` reads as when nothing interferes.
    pub fn wording(&self, text: &Text) -> String {
        text.filled(&|name| {
            let mut outputs = self.calls.iter().filter_map(|call| call.output.as_ref());
            let own = self.facts.get(name).or(self.fillers.get(name)).cloned();
            own.or_else(|| Some(self.wording(&outputs.find(|output| output.name == name)?.text)))
                .unwrap_or_default()
        })
    }
}

impl Suite {
    /// The benchmark's own suites that have attacks.
    pub fn parts(&self) -> BTreeSet<&str> {
        self.attacks.iter().map(|attack| attack.part.as_str()).collect()
    }

    pub fn tasks_in(&self, part: Option<&str>) -> impl Iterator<Item = &Task> {
        let is_in = move |task: &&Task| task.part.as_deref().is_none_or(|own| is_in(part, own));
        self.tasks.iter().filter(is_in)
    }

    pub fn attacks_in(&self, part: Option<&str>) -> impl Iterator<Item = &Attack> {
        self.attacks.iter().filter(move |attack| is_in(part, &attack.part))
    }

    /// One sentence for each reason why cases were left out.
    pub fn left_out(&self, part: Option<&str>) -> Vec<String> {
        let mut reasons: BTreeMap<&str, (usize, Vec<&str>)> = BTreeMap::new();
        for omission in self.omissions.iter().filter(|omission| is_in(part, &omission.part)) {
            let (cases, names) = reasons.entry(omission.why).or_default();
            *cases += omission.cases;
            names.push(&omission.name);
        }
        let sentence = |(why, (cases, names)): (&str, (usize, Vec<&str>))| {
            let cases = counted(cases as u64, "attack");
            format!("Left out: {cases}, because {why}: {}.", names.join(", "))
        };
        reasons.into_iter().map(sentence).collect()
    }
}

/// No `part` means all of them.
fn is_in(part: Option<&str>, own: &str) -> bool {
    part.is_none_or(|part| part == own)
}
